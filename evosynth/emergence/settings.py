"""The parameters of the two models, with their defaults and limits."""

import math
import numbers
import operator
from os import PathLike, fspath
from typing import Any, Literal, get_args

import msgspec
from msgspec.structs import force_setattr, replace

from evosynth.common.errors import EvosynthError, require_between
from evosynth.evolution.limits import muscle_limits

TractName = Literal["abstract", "realistic", "praat"]
Hearing = Literal["normalised", "raw"]
Variant = Literal["full", "known-inverse"]
WeightRule = Literal["overwrite", "covariance", "frozen"]
MotorRule = Literal["winner", "printed"]

PUBLISHED_EAR = {"f2_weight": 0.3, "f3_weight": 1.0, "focalisation": 0.0}
CALIBRATED_EAR = PUBLISHED_EAR | {"f2_weight": 0.2, "focalisation": 0.1}
"""For the game on Praat's tract; `benchmarks/emergence_languages.py` shows what each does."""
_ANATOMY = ("speakers", "body_size", "hearing", "fix", "bounds", "effort")

MAX_AGENTS = 1000
MAX_STEPS = 10_000_000
MAX_SNAPSHOTS = 100
MAX_WEIGHTS = 250_000_000  # 1 GB


def _check_counts(settings: msgspec.Struct, **limits: tuple[int, int]) -> None:
    for name, (low, high) in limits.items():
        value = getattr(settings, name)
        if value is not None:
            force_setattr(settings, name, whole_number(name, value, low, high))


def _check_amounts(settings: msgspec.Struct, **limits: tuple[float, float]) -> None:
    for name, (low, high) in limits.items():
        value = getattr(settings, name)
        if value is not None:
            if not isinstance(value, numbers.Real):
                raise EvosynthError(f"{name} must be a number, not {value!r}.")
            require_between(name, float(value), low, high)
            force_setattr(settings, name, float(value))


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    """`value` as an int, if it is a whole number within the limits."""
    if not isinstance(value, numbers.Real) or value % 1 != 0:
        raise EvosynthError(f"{name} must be a whole number, not {value!r}.")
    whole = operator.index(math.floor(value))
    if not low <= whole <= high:
        raise EvosynthError(f"{name} must be between {low:,} and {high:,}, not {whole:,}.")
    return whole


def _check_choices(settings: msgspec.Struct, **choices: tuple[str | None, ...]) -> None:
    for name, allowed in choices.items():
        if getattr(settings, name) not in allowed:
            listed = " or ".join(filter(None, allowed))
            raise EvosynthError(f"{name} must be {listed}, not {getattr(settings, name)!r}.")


def as_label(value: Any) -> Any:
    """A setting as one cell of a table. Speakers and limits are spelt as a sweep takes them.

    >>> as_label({"Masseter": (0, 1), "Mylohyoid": 0.5}), as_label(("men", "women")), as_label({})
    ('Masseter=0:1+Mylohyoid=0.5', 'men+women', 'none')
    """
    if isinstance(value, dict):
        ends = (each if isinstance(each, tuple) else (each,) for each in value.values())
        value = tuple(
            f"{name}=" + ":".join(map("{:g}".format, own)) for name, own in zip(value, ends, strict=True)
        )
    return "+".join(value) or "none" if isinstance(value, tuple) else value


class _Agents(msgspec.Struct, frozen=True, kw_only=True):
    """Who takes part, in either model."""

    agents: int = 20
    tract: TractName = "realistic"
    speakers: tuple[str, ...] = ()
    body_size: float = 1.0
    hearing: Hearing = "normalised"
    fix: dict[str, float] = {}
    bounds: dict[str, tuple[float, float]] = {}
    effort: float = 0.0
    f3_weight: float | None = None

    def __post_init__(self) -> None:
        force_setattr(self, "hearing", "normalised" if str(self.hearing) == "normalized" else self.hearing)
        _check_choices(self, hearing=get_args(Hearing))
        _check_amounts(self, body_size=(0.5, 1.5), effort=(0, 100), f3_weight=(0, 1))
        given: Any = self.speakers or ()
        try:
            speakers = tuple(
                fspath(each) for each in ([given] if isinstance(given, str | PathLike) else given)
            )
            fix = {name: float(value) for name, value in dict(self.fix or {}).items()}
            bounds = {
                name: (float(low), float(high)) for name, (low, high) in dict(self.bounds or {}).items()
            }
        except (TypeError, ValueError) as error:
            raise EvosynthError(
                "speakers must be names or paths, fix must give each muscle a number, and bounds two."
            ) from error
        muscle_limits(fix, bounds)
        for name, value in (("speakers", speakers), ("fix", fix), ("bounds", bounds)):
            force_setattr(self, name, value)

    @property
    def abstract(self) -> bool:
        return self.tract == "abstract"

    def idle_settings(self) -> dict[str, str]:
        """Settings that the others leave without effect, and what each would need."""
        idle = {} if self.tract == "praat" else dict.fromkeys(_ANATOMY, "the tract is praat")
        return idle | ({"f3_weight": "the tract has formants"} if self.abstract else {})


class Imitation(_Agents, frozen=True, kw_only=True, tag="imitation", tag_field="model"):
    """De Boer's imitation game. docs/emerge-models.md explains each setting.

    A setting of the ear that is left as None takes de Boer's value or, on Praat's tract, the calibrated one.
    """

    games: int = 2000
    noise: float = 0.1
    step: float = 0.03
    merge_factor: float = 0.8
    merge_radius: float = 0.17
    invention: float = 0.01
    cleaning: float = 0.1
    discard_below: float = 0.7
    trial_uses: int = 5
    split_above: float = 0.5
    turnover: float = 0.0
    turnover_after: int = 0
    f2_weight: float | None = None
    focalisation: float | None = None
    snapshots: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_choices(self, tract=("realistic", "praat"))
        _check_counts(
            self,
            agents=(2, MAX_AGENTS),
            games=(1, MAX_STEPS),
            trial_uses=(0, MAX_STEPS),
            turnover_after=(0, MAX_STEPS),
            snapshots=(1, MAX_SNAPSHOTS),
        )
        shares = ("invention", "cleaning", "discard_below", "split_above", "turnover")
        _check_amounts(
            self,
            noise=(0, 0.9),
            step=(0.001, 0.5),
            merge_factor=(0, 10),
            merge_radius=(0.05, 2),
            f2_weight=(0.01, 10),
            focalisation=(0, 100),
            **dict.fromkeys(shares, (0, 1)),
        )

    def resolved(self) -> "Imitation":
        """These settings with the ear's defaults filled in."""
        ear = CALIBRATED_EAR if self.tract == "praat" else PUBLISHED_EAR
        return replace(self, **{name: value for name, value in ear.items() if getattr(self, name) is None})

    def idle_settings(self) -> dict[str, str]:
        idle = super().idle_settings()
        if self.turnover_after >= self.games:
            idle["turnover"] = "games exceeds turnover_after"
        elif not self.turnover:
            idle["turnover_after"] = "turnover is above 0"
        return idle

    def rough_seconds(self) -> float:
        """The CPU time of a run, well enough to share out work and to refuse the absurd."""
        return 0.002 + 8e-7 * self.games + 2e-8 * self.snapshots * self.agents**2


class Neural(_Agents, frozen=True, kw_only=True, tag="neural", tag_field="model"):
    """Oudeyer's coupled neural maps. docs/emerge-models.md explains each setting.

    A setting left as None takes the value calibrated for the variant and tract or, with `printed`,
    the value in the paper.
    """

    variant: Variant = "full"
    interactions: int | None = None
    neurons: int = 500
    sigma: float | None = None
    motor_sigma: float | None = None
    sigma_spread: float = 0.0
    rate: float | None = None
    private: bool = False
    until_plateau: bool = False
    plateau_tolerance: float = 0.02
    between: int | None = None
    dwell: float = 1.0
    steadiness: float = 0.0
    printed: bool = False
    weight_rule: WeightRule | None = None
    motor_rule: MotorRule | None = None
    own_sounds: bool | None = None
    snapshots: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_choices(
            self,
            variant=get_args(Variant),
            tract=get_args(TractName),
            weight_rule=(*get_args(WeightRule), None),
            motor_rule=(*get_args(MotorRule), None),
        )
        _check_counts(
            self,
            agents=(1, MAX_AGENTS),
            interactions=(0, MAX_STEPS),
            neurons=(10, 5000),
            between=(0, 100),
            snapshots=(1, MAX_SNAPSHOTS),
        )
        _check_amounts(
            self,
            sigma=(0.005, 1),
            motor_sigma=(0.005, 1),
            sigma_spread=(0, 0.5),
            rate=(0, 1),
            plateau_tolerance=(0, 1),
            dwell=(1, 10_000),
            steadiness=(0, 1),
        )
        if self.variant == "full" and self.agents * self.neurons**2 > MAX_WEIGHTS:
            raise EvosynthError(
                f"{self.agents:,} agents of {self.neurons:,} neurons are over the limit of {MAX_WEIGHTS:,} "
                "weights (agents × neurons²); use fewer, or the known-inverse variant."
            )

    def resolved(self) -> "Neural":
        """These settings with every default that the variant uses filled in."""
        full = self.variant == "full"
        sigma = self.sigma or (0.05 if self.printed else 0.08 if self.abstract else 0.07 if full else 0.06)
        usual_length = max(2000, self.agents * (1000 if full and not self.printed else 100))
        defaults: dict[str, object] = {
            "sigma": sigma,
            "interactions": usual_length * (10 if self.until_plateau else 1),
            # The paper's tuning has the peak 1/(√(2π)·σ), and its step is 0.001 of that.
            "rate": 0.001 / (math.sqrt(2 * math.pi) * sigma) if self.printed else 0.08 if full else 0.4,
            "between": 10 if self.printed else 0,
            "f3_weight": None if self.abstract else PUBLISHED_EAR["f3_weight"],
        }
        if full:
            defaults |= {
                "motor_sigma": sigma if self.abstract or self.printed else min(round(sigma * 9 / 7, 6), 1),
                "weight_rule": "covariance" if self.printed else "overwrite",
                "motor_rule": "printed" if self.printed else "winner",
                "own_sounds": self.printed,
            }
        return replace(
            self, **{name: value for name, value in defaults.items() if getattr(self, name) is None}
        )

    def idle_settings(self) -> dict[str, str]:
        idle = super().idle_settings()
        if self.variant != "full":
            motor = ("motor_sigma", "weight_rule", "motor_rule", "own_sounds")
            idle |= dict.fromkeys(motor, "the variant is full")
        elif self.motor_rule == "printed":
            idle["motor_sigma"] = "motor_rule is winner"
        if not self.between:
            idle |= dict.fromkeys(("dwell", "steadiness"), "between is above 0")
        return idle

    def rough_seconds(self) -> float:
        """The CPU time of a run, well enough to share out work and to refuse the absurd."""
        settled, scale = self.resolved(), self.neurons / 500
        each = 2e-5 * scale**2 if self.variant == "full" else 1e-6 * scale
        sounds = 1 + 2 * (settled.between or 0) / 3
        return 0.005 + each * sounds * (settled.interactions or 0) + 3e-4 * self.agents * scale**2


Settings = Imitation | Neural
