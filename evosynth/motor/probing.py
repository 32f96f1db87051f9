"""The paper's two perturbations (section 4): releasing an articulator, and stepping up a muscle."""

from dataclasses import dataclass
from itertools import product

import msgspec
import numpy as np
from scipy.optimize import least_squares

from evosynth.common.showing import Showable
from evosynth.common.types import AnyPath, Floats
from evosynth.motor.model import MotorModel, load_motor

DISTANCES = (-1.0, -0.5, 0.5, 1.0)
"""Where an articulator is released, in standard deviations of its position. The inner two are measured."""
STEP = 0.5
"""Of the way from a muscle's resting level to its highest."""
_SECONDS = 5.0
_STILL = 0.05  # standard deviations


class StepResponse(msgspec.Struct, frozen=True):
    """An articulator's answer to a step in one muscle, in the table's units and seconds."""

    shift: float
    peak: float
    rise_time: float
    """Until it first covers 90% of `shift`."""


class Dynamics(msgspec.Struct, frozen=True):
    """One articulator as a mass on a damped spring."""

    frequency: float
    """The undamped natural frequency."""
    damping: float
    fit: float
    """R² of that spring's motion against the model's."""
    settles: bool
    """If not, the model keeps moving with relaxed muscles, and the figures describe no spring."""
    rest: float
    couplings: dict[str, float]
    """How far each other articulator swings in the release, per unit of this one's displacement."""
    steps: dict[str, StepResponse]


@dataclass(frozen=True, eq=False)
class Probe(Showable):
    articulators: dict[str, Dynamics]
    times: Floats
    releases: Floats
    """(time, released articulator, distance, articulator), measured from rest."""
    steps: Floats
    """(time, muscle, articulator), measured from rest."""


def probe_motor(model: MotorModel | AnyPath) -> Probe:
    """Measure the natural frequency, damping, step responses and couplings of a trained model."""
    model = load_motor(model)
    rate, count, spread = model.record.rate, len(model.articulators), model.position_levels("spread")
    times = np.arange(round(_SECONDS * rate)) / rate
    resting = model.resting()
    is_still = np.ptp(resting[:, -round(2 * rate) :, 0, :count].mean(axis=0), axis=0) < _STILL

    # Side by side: left alone, each release, each step.
    releases = slice(1, 1 + count * len(DISTANCES))
    start = np.repeat(resting[:, -1], releases.stop + len(model.muscles), axis=1)
    start[:, releases, :count] += np.kron(np.eye(count), np.array(DISTANCES)[:, None])
    relaxed = model.emg_levels("rest")
    emg = np.tile(relaxed, (len(times), start.shape[1], 1))
    emg[1:, releases.stop :] += STEP * np.diag(model.emg_levels("full") - relaxed)
    positions = model.positions(np.asarray(model.run(start, emg)))
    moved = positions - positions[:, :1]
    released = moved[:, releases].reshape(len(times), count, len(DISTANCES), count)
    stepped = moved[:, releases.stop :]

    found = {}
    for index, name in enumerate(model.articulators):
        swing = (released[:, index, 2] - released[:, index, 1]) / (
            spread[index] * (DISTANCES[2] - DISTANCES[1])
        )
        found[name] = Dynamics(
            *fit_spring(times, swing[:, index]),
            settles=bool(is_still[index] and np.abs(swing[-len(times) // 5 :, index]).max() < 0.5),
            rest=float(positions[0, 0, index]),
            couplings={
                other: _peak(swing[:, k]) for k, other in enumerate(model.articulators) if other != name
            },
            steps={
                muscle: _step_response(times, stepped[:, k, index]) for k, muscle in enumerate(model.muscles)
            },
        )
    return Probe(found, times, released, stepped)


def _peak(values: Floats) -> float:
    return float(values[np.abs(values).argmax()])


def _step_response(times: Floats, moved: Floats) -> StepResponse:
    shift = float(moved[-len(times) // 5 :].mean())
    return StepResponse(shift, _peak(moved), float(times[(moved * shift >= 0.9 * shift**2).argmax()]))


def fit_spring(times: Floats, swing: Floats) -> tuple[float, float, float]:
    """The natural frequency, damping ratio and R² of the free motion nearest to `swing`."""

    def misses(logs: Floats) -> Floats:
        frequency, damping = np.exp(logs)
        phase, root = 2 * np.pi * frequency * times, np.sqrt(damping**2 - 1 + 1e-12j)
        slow, fast = np.exp((root - damping) * phase), np.exp((-root - damping) * phase)
        basis = np.column_stack([(slow + fast).real, ((slow - fast) / root).real])
        return np.asarray(basis @ np.linalg.lstsq(basis, swing)[0] - swing)

    low, high = np.log([0.02, 0.001]), np.log([0.5 / times[1], 20])
    # An oscillation has many local minima, so the descent starts from the best of a grid.
    grid = product(np.linspace(low[0], high[0], 80)[1:-1], np.log([0.1, 0.7]))
    start = min(map(np.array, grid), key=lambda logs: float((misses(logs) ** 2).sum()))
    best = least_squares(misses, start, bounds=(low, high), gtol=1e-12)
    return float(np.exp(best.x[0])), float(np.exp(best.x[1])), float(1 - 2 * best.cost / (swing @ swing))
