"""A trained forward model, and its folder on disk."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from evosynth import __version__
from evosynth.common.errors import EvosynthError, require_between
from evosynth.common.networks import Array, jax, load_weights, save_weights
from evosynth.common.records import read_record, to_json
from evosynth.common.showing import Showable
from evosynth.common.types import AnyPath, Floats
from evosynth.motor.network import LAGS, Perceptron, run_committee, stack, with_history
from evosynth.motor.signals import Articulator, Muscle

RECORD, WEIGHTS = "motor.json", "weights.npz"
Method = Literal["rollout", "one-step"]


class MotorSettings(msgspec.Struct, frozen=True, kw_only=True):
    method: Method = "rollout"
    """"one-step" is the paper's: one plain perceptron per fold, the present EMG, the next sample."""
    hidden: int = 16
    history: float = 0.1
    """Seconds of past EMG among the inputs, for rollouts."""
    steps: int = 600
    folds: int = 4
    seed: int = 0

    def __post_init__(self) -> None:
        if self.method not in ("rollout", "one-step"):
            raise EvosynthError(f"There is no method {self.method!r}; choose rollout or one-step.")
        require_between("hidden", self.hidden, 1, 512)
        require_between("history", self.history, 0, 0.5)
        require_between("steps", self.steps, 1, 1_000_000)
        require_between("folds", self.folds, 2, 20)
        require_between("seed", self.seed, 0, 2**31 - 1)

    @property
    def members(self) -> int:
        """Networks in each fold."""
        return 3 if self.method == "rollout" else 1

    def span(self, rate: float) -> int:
        """Samples of EMG history."""
        return round(self.history * rate) if self.method == "rollout" else 0


class ExplainedVariance(msgspec.Struct, frozen=True):
    """R² of position, running free on held-out trials."""

    mean: float
    by_articulator: dict[str, float]
    by_fold: list[float]


class Scores(msgspec.Struct, frozen=True):
    network: ExplainedVariance
    linear: ExplainedVariance
    mean_trajectory: ExplainedVariance
    shuffled_emg: ExplainedVariance
    """The network again, given the EMG of another trial."""

    def labelled(self) -> dict[str, ExplainedVariance]:
        return {
            "network": self.network,
            "linear model": self.linear,
            "mean trajectory": self.mean_trajectory,
            "network, with another trial's EMG": self.shuffled_emg,
        }


class MotorRecord(msgspec.Struct, frozen=True, kw_only=True):
    format: int = 1
    version: str = __version__
    source: str
    data: str
    """A digest of the trials."""
    simulated: bool
    trials: int
    rate: float
    muscles: tuple[Muscle, ...]
    articulators: tuple[Articulator, ...]
    settings: MotorSettings
    scores: Scores


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A trial's (samples, articulators) positions, and those from networks that never saw it."""

    trial: str
    observed: Floats
    predicted: Floats


def pace_of(articulators: tuple[Articulator, ...], rate: float) -> Floats:
    return np.tile([each.speed / each.spread / rate for each in articulators], 2).astype(np.float32)


@dataclass(frozen=True, eq=False)
class MotorModel(Showable):
    """The networks of every fold. Each runs free by itself, and their trajectories are averaged."""

    record: MotorRecord
    committee: Perceptron
    held_out: tuple[HeldOut, ...] = ()
    """Empty in a model that was loaded."""

    @property
    def muscles(self) -> tuple[str, ...]:
        return tuple(muscle.name for muscle in self.record.muscles)

    @property
    def articulators(self) -> tuple[str, ...]:
        return tuple(articulator.name for articulator in self.record.articulators)

    def emg_levels(self, level: Literal["mean", "spread", "rest", "full"]) -> Floats:
        return np.array([getattr(muscle, level) for muscle in self.record.muscles])

    def position_levels(self, level: Literal["mean", "spread", "speed"]) -> Floats:
        return np.array([getattr(articulator, level) for articulator in self.record.articulators])

    def run(self, start: Array, emg: Array) -> Array:
        """Scaled (members, time, n, states) from (members, n, states) and (time, n, muscles) real EMG."""
        scaled = ((emg - self.emg_levels("mean")) / self.emg_levels("spread")).astype(np.float32)
        drives = with_history(scaled, self.record.settings.span(self.record.rate))
        pace = pace_of(self.record.articulators, self.record.rate)
        return _run(self.committee, start.astype(np.float32), drives, pace)

    def positions(self, states: Array) -> Array:
        """The committee's positions in the table's units, from the result of `run`."""
        scaled = states[..., : len(self.articulators)].mean(axis=0)
        return scaled * self.position_levels("spread") + self.position_levels("mean")

    def resting(self, seconds: float = 10.0) -> Floats:
        """Scaled (members, time, 1, states) as the model comes to rest with its muscles relaxed."""
        emg = np.tile(self.emg_levels("rest"), (round(seconds * self.record.rate), 1, 1))
        return np.asarray(self.run(np.zeros((len(self.committee.out), 1, 2 * len(self.articulators))), emg))

    def predict(self, emg: Floats, position: Floats, velocity: Floats | float = 0.0) -> Floats:
        """(time, articulators) positions for (time, muscles) smoothed EMG at `record.rate`."""
        scaled = (position - self.position_levels("mean")) / self.position_levels("spread")
        start = np.append(scaled, velocity / self.position_levels("speed"))
        states = self.run(np.tile(start, (len(self.committee.out), 1, 1)), emg[:, None])
        return np.asarray(self.positions(np.asarray(states))[:, 0])


_run = jax.jit(run_committee)


def write_model(model: MotorModel, folder: Path) -> None:
    save_weights(folder / WEIGHTS, model.committee)
    (folder / RECORD).write_bytes(to_json(model.record))


def load_motor(model: MotorModel | AnyPath) -> MotorModel:
    """Read the folder that `motor train` wrote. A model is returned as it is."""
    if isinstance(model, MotorModel):
        return model
    folder = Path(model)
    if not (folder / RECORD).is_file():
        raise EvosynthError(f"{folder} is not a folder written by evosynth motor train: it has no {RECORD}.")
    record = read_record(folder / RECORD, MotorRecord)
    settings, states = record.settings, 2 * len(record.articulators)
    inputs = states + len(record.muscles) * (1 + min(LAGS, settings.span(record.rate)))
    member = Perceptron.random(np.random.default_rng(0), inputs, settings.hidden, states)
    like = stack([member] * (settings.folds * settings.members))
    return MotorModel(record, load_weights(folder / WEIGHTS, like))
