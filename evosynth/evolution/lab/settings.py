"""The settings of one run, checked before any work starts."""

from typing import Literal

import msgspec

from evosynth.common.errors import EvosynthError, require_between
from evosynth.evolution.limits import Limits, muscle_limits

MAX_POPULATION = 2000
MAX_BUDGET = 1_000_000
_USUAL_CEILINGS = {"male": 5000.0, "female": 5500.0, "child": 8000.0}

Selection = Literal["proportional", "linear-rank", "exponential-rank", "tournament", "sus"]
Distance = Literal["absolute", "squared", "euclidean"]

_RANGES = {
    "population": (2, MAX_POPULATION),
    "generations": (0, MAX_BUDGET),
    "rank_pressure": (1, 2),
    "rank_base": (0.01, 1),
    "tournament_size": (1, MAX_POPULATION),
    "crossover_rate": (0, 1),
    "mutation_rate": (0, 1),
    "sigma": (0.0001, 10),
    "voice_breaks": (0, 100),
    "intensity": (0, 100),
    "wobble": (0, 100),
    "effort": (0, 100),
    "duration": (0.2, 2),
}


class GaSettings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The defaults are the paper's third experiment. docs/laboratory.md describes each setting."""

    method: Literal["genetic", "elitism", "random", "cma-es"] = "genetic"
    population: int = 75
    generations: int = 50
    """After the random generation 0."""
    elite: int = 0
    selection: Selection = "proportional"
    rank_pressure: float = 1.8
    rank_base: float = 0.95
    tournament_size: int = 3
    crossover: Literal["one-point", "two-point", "uniform", "none"] = "one-point"
    crossover_rate: float = 1.0
    mutation: Literal["gaussian", "uniform", "none"] = "gaussian"
    mutation_rate: float = 0.1
    sigma: float = 0.25

    fitness: Literal["formants", "mfcc", "log-mel"] = "formants"
    analysis: Literal["praat", "fft"] = "praat"
    scale: Literal["hz", "cents", "mel", "bark", "erb"] = "hz"
    distance: Distance = "absolute"
    weights: tuple[float, float, float, float] = (1.0, 1.0, 1.0, 1.0)
    dtw: bool = False
    voice_breaks: float = 0.0
    intensity: float = 0.0
    wobble: float = 0.0
    effort: float = 0.0

    speaker: Literal["male", "female", "child"] = "male"
    engine: Literal["fast", "praat"] = "fast"
    duration: float = 0.5
    ceiling: float | None = None
    fix: dict[str, float] = {}
    bounds: dict[str, tuple[float, float]] = {}

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            require_between(name, getattr(self, name), low, high)
        require_between("The budget, population × (generations + 1),", self.budget, 2, MAX_BUDGET)
        if "elite" not in self.idle_settings():
            require_between(
                f"elite, in a population of {self.population},", self.elite, 0, self.population - 1
            )
        if "tournament_size" not in self.idle_settings():
            require_between("tournament_size", self.tournament_size, 1, self.population)
        for weight in self.weights:
            require_between("Each of the weights", weight, 0, 1000)
        if not any(self.weights):
            raise EvosynthError("At least one of the weights must be above 0.")
        require_between("ceiling", self.formant_ceiling, 2500, 10000)
        if (self.limits.low == self.limits.high).all():
            raise EvosynthError("Every muscle is fixed, so there is nothing to search for.")

    @property
    def budget(self) -> int:
        """How many candidates are scored, repeats included."""
        return self.population * (self.generations + 1)

    @property
    def limits(self) -> Limits:
        return muscle_limits(self.fix, self.bounds)

    @property
    def formant_ceiling(self) -> float:
        return _USUAL_CEILINGS[self.speaker] if self.ceiling is None else self.ceiling

    @property
    def uses_fft(self) -> bool:
        return (self.fitness, self.analysis) == ("formants", "fft")

    @property
    def error_definition(self) -> tuple[object, ...]:
        """Two runs' own errors can be compared only if this is the same for both."""
        terms = (self.voice_breaks, self.intensity, self.wobble, self.effort)
        return self.fitness, self.analysis, self.scale, self.distance, self.weights, self.dtw, *terms

    def idle_settings(self) -> dict[str, str]:
        """The settings that have no effect here, each with the setting that makes it so."""
        rules = [
            ("method", ["genetic"], "selection rank_pressure rank_base tournament_size crossover"),
            ("method", ["genetic"], "crossover_rate mutation mutation_rate"),
            ("method", ["genetic", "elitism"], "elite"),
            ("method", ["genetic", "cma-es"], "sigma"),
            ("selection", ["linear-rank"], "rank_pressure"),
            ("selection", ["exponential-rank"], "rank_base"),
            ("selection", ["tournament"], "tournament_size"),
            ("crossover", ["one-point", "two-point", "uniform"], "crossover_rate"),
            ("mutation", ["gaussian", "uniform"], "mutation_rate"),
            ("mutation", ["gaussian"], "" if self.method == "cma-es" else "sigma"),
            ("fitness", ["formants"], "analysis scale weights"),
            ("fitness", ["mfcc", "log-mel"], "dtw"),
        ]
        return {
            name: choice
            for choice, needed, names in reversed(rules)
            if getattr(self, choice) not in needed
            for name in names.split()
        }
