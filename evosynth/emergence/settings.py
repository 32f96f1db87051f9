"""The parameters of the two models, with their defaults and limits."""

import math
import numbers
import operator
from typing import Any, Literal, get_args

import msgspec
from msgspec.structs import force_setattr, replace

from evosynth.common.errors import EvosynthError, require_between

Tract = Literal["abstract", "realistic"]
Variant = Literal["full", "known-inverse"]
WeightRule = Literal["overwrite", "covariance", "frozen"]
MotorRule = Literal["winner", "printed"]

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


class Imitation(msgspec.Struct, frozen=True, kw_only=True, tag="imitation", tag_field="model"):
    """De Boer's imitation game. docs/emerge.md explains each setting."""

    agents: int = 20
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
    snapshots: int = 10

    def __post_init__(self) -> None:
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
            **dict.fromkeys(shares, (0, 1)),
        )

    @property
    def abstract(self) -> bool:
        return False

    def resolved(self) -> "Imitation":
        """No default of the game depends on another setting."""
        return self

    def idle_settings(self) -> dict[str, str]:
        """Settings that the others leave without effect, and what each would need."""
        if self.turnover_after >= self.games:
            return {"turnover": "games exceeds turnover_after"}
        return {} if self.turnover else {"turnover_after": "turnover is above 0"}

    def rough_seconds(self) -> float:
        """The CPU time of a run, well enough to share out work and to refuse the absurd."""
        return 0.002 + 8e-7 * self.games + 2e-8 * self.snapshots * self.agents**2


class Neural(msgspec.Struct, frozen=True, kw_only=True, tag="neural", tag_field="model"):
    """Oudeyer's coupled neural maps. docs/emerge.md explains each setting.

    A setting left as None takes the value calibrated for the variant and tract or, with `printed`,
    the value in the paper.
    """

    variant: Variant = "full"
    tract: Tract = "realistic"
    agents: int = 20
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
        for name, choices in (
            ("variant", get_args(Variant)),
            ("tract", get_args(Tract)),
            ("weight_rule", (*get_args(WeightRule), None)),
            ("motor_rule", (*get_args(MotorRule), None)),
        ):
            if getattr(self, name) not in choices:
                listed = " or ".join(filter(None, choices))
                raise EvosynthError(f"{name} must be {listed}, not {getattr(self, name)!r}.")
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

    @property
    def abstract(self) -> bool:
        return self.tract == "abstract"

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
        """Settings that the others leave without effect, and what each would need."""
        idle: dict[str, str] = {}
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
