"""What one run of either model leaves behind."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
import numpy as np

from evosynth.common.types import Floats, Integers
from evosynth.emergence.settings import Settings

ARTICULATION, FORMANTS, PERCEPT, SHARE, COLUMNS = slice(0, 3), slice(3, 7), slice(7, 9), 9, 10
HISTORY_PER_SNAPSHOT = 4
LOW_ABOVE, FRONT_ABOVE, BACK_BELOW = 5.8, 12.2, 10.8  # Bark
VOWEL = "vowel"
"""The stem of a vowel's id, which counts from 1 on every page and in every folder's name."""
REGIONS = ("front", "central", "back", "low")


def regions_of(percepts: Floats) -> Integers:
    """The index into `REGIONS` of each percept (n, 2)."""
    first, second = percepts.T
    return np.where(first > LOW_ABOVE, 3, 1 - (second > FRONT_ABOVE) + (second < BACK_BELOW))


def structure_of(percepts: Floats) -> str:
    """The counts front-central-back-low: /i e a o u/ is 2-0-2-1."""
    return "-".join(map(str, np.bincount(regions_of(percepts), minlength=len(REGIONS))))


@dataclass(frozen=True, eq=False)
class VowelSystem:
    """Vowel prototypes at one time, in order from close front through open to close back."""

    time: int
    """Games or interactions so far."""
    abstract: bool
    """An abstract tract has neither articulators nor formants: those arrays are NaN."""
    articulations: Floats
    """(n, 3) position, height and rounding."""
    formants: Floats
    """(n, 4) the real F1 to F4 of those articulations, in hertz."""
    percepts: Floats
    """(n, 2) F1 and the effective F2 in Bark; on the abstract tract, points in the unit square."""
    shares: Floats
    """(n,) In the maps, the part of the agent's productions that the vowel attracts. In the game, the
    part of the agents that have a shared vowel, or the success rate of one agent's vowel."""
    body: int = 0
    """On Praat's tract, whose articulations these are, among the bodies of the run's population."""

    def __len__(self) -> int:
        return len(self.percepts)


class ImitationMeasures(msgspec.Struct, frozen=True, tag="imitation", tag_field="model"):
    size: float
    """Mean number of vowels that an agent has."""
    shared: int
    """Clusters in which at least half of the agents have a vowel."""
    success: float
    energy: float


class NeuralMeasures(msgspec.Struct, frozen=True, tag="neural", tag_field="model"):
    size: int
    """Commonest number of attractors among the agents."""
    agreement: float | None
    """None for a lone agent."""
    concentration: float
    entropy: float
    stopped_at: int
    plateau: bool
    """Whether entropy had fallen and then levelled out by the end."""
    run_sigma: float
    """The tuning width of this population, which `sigma_spread` moves away from `sigma`."""


Measures = ImitationMeasures | NeuralMeasures


class Cloud(NamedTuple):
    """Points (n, 2) behind a picture, in the units of `VowelSystem.percepts`."""

    time: int
    agent: int
    """Whose perceptual map this is, or -1 for the vowels of all players of the game."""
    points: Floats


@dataclass(frozen=True, eq=False)
class Run:
    """One population's history. Its vowel systems are `shared`, `agents` and `snapshots`."""

    settings: Settings
    measures: Measures
    history: Floats
    """(moments, columns) with the columns of `history_names`."""
    vowels: Floats
    """(n, 10) every prototype: the snapshots in order of time, then each agent."""
    systems: Integers
    """(k, 3) the time, the number of prototypes and the body of each of those systems."""
    clouds: tuple[Cloud, ...] = ()
    traces: Floats | None = None
    """For a run that started from a dialect: where each label is at each snapshot; see `tracing`."""

    @property
    def history_names(self) -> tuple[str, ...]:
        is_game = isinstance(self.measures, ImitationMeasures)
        return ("time", "success", "size", "energy") if is_game else ("time", "entropy")

    @property
    def shared(self) -> VowelSystem:
        """The population's vowels at the end: the last snapshot."""
        return self._system(len(self.systems) - self.settings.agents - 1)

    @property
    def snapshots(self) -> list[VowelSystem]:
        """The population's vowels from the start to the end. Early systems may be empty."""
        return [self._system(index) for index in range(len(self.systems) - self.settings.agents)]

    @property
    def agents(self) -> list[VowelSystem]:
        """Each agent's vowels at the end."""
        return [self._system(index) for index in range(-self.settings.agents, 0)]

    def _system(self, index: int) -> VowelSystem:
        time, count, body = self.systems[index].tolist()
        first = self.systems[:index, 1].sum()
        rows = self.vowels[first : first + count].astype(np.float64)
        parts = rows[:, ARTICULATION], rows[:, FORMANTS], rows[:, PERCEPT], rows[:, SHARE]
        return VowelSystem(time, self.settings.abstract, *parts, body)


class Prototypes(NamedTuple):
    """A system as a model hands it over. The abstract tract has no articulations."""

    time: int
    articulations: Floats | None
    percepts: Floats
    shares: Floats
    body: int = 0


def pack(
    systems: Sequence[Prototypes], formants_of: Callable[[Floats, Integers], Floats]
) -> tuple[Floats, Integers]:
    """The `vowels` and `systems` arrays of a `Run`. `formants_of` takes articulations and their bodies."""
    counts = [len(system.percepts) for system in systems]
    bodies = [system.body for system in systems]
    vowels = np.full((sum(counts), COLUMNS), np.nan, np.float32)
    vowels[:, PERCEPT] = np.concatenate([system.percepts for system in systems])
    vowels[:, SHARE] = np.concatenate([system.shares for system in systems])
    first, second = vowels[:, PERCEPT].T
    if articulations := [system.articulations for system in systems if system.articulations is not None]:
        vowels[:, ARTICULATION] = np.concatenate(articulations)
        vowels[:, FORMANTS] = formants_of(vowels[:, ARTICULATION], np.repeat(bodies, counts))
        first = np.arctan2(first - 1.5, second - 11.5)  # The angle around a point above the vowel chart.
    order = np.lexsort((first, np.repeat(np.arange(len(systems)), counts)))
    return vowels[order], np.array([[system.time for system in systems], counts, bodies], np.int32).T.copy()


def moments_until(end: int, count: int) -> list[int]:
    """Up to `count` even steps from 0 to `end`, both included."""
    return sorted({end * step // count for step in range(count + 1)})


def generator_for(seed: int, repeat: int) -> np.random.Generator:
    """Each repeat has its own stream, the same in every condition of a sweep."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(repeat,)))
