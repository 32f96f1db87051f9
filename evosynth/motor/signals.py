"""The paper's smoothing, and the scaled signals that the network sees."""

from dataclasses import dataclass

import msgspec
import numpy as np

from evosynth.common.errors import EvosynthError
from evosynth.common.types import Floats
from evosynth.motor.trials import FEWEST_SAMPLES, Trial, Trials, channel_columns

SIGNAL_CUTOFF, VELOCITY_CUTOFF = 40.0, 22.0  # Hirayama et al., section 2


class Muscle(msgspec.Struct, frozen=True):
    """Levels of a smoothed EMG channel, in the table's units."""

    name: str
    mean: float
    spread: float
    rest: float
    full: float
    rectified: bool
    """Whether the table had raw EMG, which was rectified before smoothing."""


class Articulator(msgspec.Struct, frozen=True):
    """The mean and standard deviation of a position, and the standard deviation of its velocity."""

    name: str
    mean: float
    spread: float
    speed: float


@dataclass(frozen=True, eq=False)
class Signals:
    """Smoothed trials at the model's rate. Every channel is in standard deviations."""

    rate: float
    muscles: tuple[Muscle, ...]
    articulators: tuple[Articulator, ...]
    names: list[str]
    emg: list[Floats]  # (samples, muscles)
    states: list[Floats]  # (samples, 2 * articulators): positions, then velocities


def smooth(values: Floats, rate: float, cutoff: float) -> Floats:
    """Low-pass (samples, channels) with no delay: the gain of a second-order Butterworth run both ways."""
    if cutoff >= rate / 2:
        return values
    margin, span = round(3 * rate / cutoff), min(round(rate / cutoff), len(values))
    padded = np.pad(values, ((margin, margin), (0, 0)), mode="reflect", reflect_type="odd")
    # Reflect about the trend at each end. About the last sample itself, its noise would pass unsmoothed.
    for outside, inward in ((padded[:margin], values), (padded[-margin:], values[::-1])):
        outside += 2 * (np.polyfit(np.arange(span), inward[:span], 1)[1] - inward[0])
    gain = 1 / (1 + (np.fft.rfftfreq(len(padded), 1 / rate) / cutoff) ** 4)
    return np.fft.irfft(np.fft.rfft(padded, axis=0) * gain[:, None], len(padded), axis=0)[margin:-margin]


def _in_pieces(trials: Trials, count: int) -> list[Trial]:
    """Too few trials are cut up, so that there is something to hold out."""
    pieces = -(-count // len(trials.trials))
    if pieces == 1:
        return list(trials.trials)
    if min(len(trial.emg) for trial in trials.trials) < pieces * FEWEST_SAMPLES:
        raise EvosynthError(f"{trials.name} is too short to be split into {count} folds.")
    return [
        Trial(f"{trial.name}, part {number}", emg, positions)
        for trial in trials.trials
        for number, (emg, positions) in enumerate(
            zip(np.array_split(trial.emg, pieces), np.array_split(trial.positions, pieces), strict=True), 1
        )
    ]


def prepare(trials: Trials, *, rate: float, folds: int) -> Signals:
    """Smooth, differentiate, and keep every nth sample so that at least `rate` a second remain."""
    pieces = _in_pieces(trials, folds)
    recorded = np.vstack([np.hstack([piece.emg, piece.positions]) for piece in pieces])
    for column, values in zip(channel_columns(trials.muscles, trials.articulators), recorded.T, strict=True):
        if not np.ptp(values) > 0:
            raise EvosynthError(f"In {trials.name}, {column} never changes or has a gap; leave it out.")
    raw = recorded[:, : len(trials.muscles)]
    # Raw EMG swings about zero, faster than the smoothing lets through.
    is_raw = ((raw < 0).mean(axis=0) > 0.35) & (np.diff(raw, axis=0).var(axis=0) > 0.1 * raw.var(axis=0))
    is_raw &= smooth(raw, trials.rate, 10.0).var(axis=0) < 0.25 * raw.var(axis=0)
    shortest = min(len(piece.emg) for piece in pieces)
    stride = max(1, min(int(trials.rate / rate + 0.01), shortest // (FEWEST_SAMPLES // 2)))
    emg, states = [], []
    for piece in pieces:
        positions = smooth(piece.positions, trials.rate, SIGNAL_CUTOFF)
        velocities = smooth(np.gradient(positions, axis=0) * trials.rate, trials.rate, VELOCITY_CUTOFF)
        emg.append(
            smooth(np.where(is_raw, np.abs(piece.emg), piece.emg), trials.rate, SIGNAL_CUTOFF)[::stride]
        )
        states.append(np.hstack([positions, velocities])[::stride])

    all_emg, all_states, count = np.vstack(emg), np.vstack(states), len(trials.articulators)
    centre, spread = all_states.mean(axis=0), all_states.std(axis=0) + 1e-30
    centre[count:] = 0
    rest, full = np.maximum(np.percentile(all_emg, 1, axis=0), 0), all_emg.max(axis=0)
    levels = np.column_stack([all_emg.mean(axis=0), all_emg.std(axis=0), rest, full])
    for name in np.array(trials.muscles)[full <= rest]:
        raise EvosynthError(f"In {trials.name}, emg_{name} is never above zero; EMG must be rectified.")
    return Signals(
        trials.rate / stride,
        tuple(
            Muscle(name, mean, deviation, low, high, bool(flag))
            for name, (mean, deviation, low, high), flag in zip(
                trials.muscles, levels.tolist(), is_raw, strict=True
            )
        ),
        tuple(
            Articulator(name, float(centre[index]), float(spread[index]), float(spread[count + index]))
            for index, name in enumerate(trials.articulators)
        ),
        [piece.name for piece in pieces],
        [((values - levels[:, 0]) / levels[:, 1]).astype(np.float32) for values in emg],
        [((values - centre) / spread).astype(np.float32) for values in states],
    )
