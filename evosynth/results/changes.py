"""What `speak` changed in a result, and the row of sounds that a sweep makes."""

from dataclasses import dataclass
from typing import Self

import msgspec
import numpy as np

from evosynth.common.showing import Showable
from evosynth.common.types import Floats
from evosynth.results.result import FitResult
from evosynth.voice.speakers import Speaker


class Changes(msgspec.Struct, frozen=True, kw_only=True):
    """`speak` describes these."""

    set: dict[str, float] = {}
    shift: dict[str, float] = {}
    speaker: Speaker | None = None
    f0: float | None = None
    duration: float | None = None
    ceiling: float | None = None
    seed: int | None = None

    @property
    def phrases(self) -> list[str]:
        """Each change in a few words."""
        numbers = {"F0 {:g} Hz": self.f0, "{:g} s": self.duration, "seed {}": self.seed}
        return [
            *(f"{muscle} = {value:g}" for muscle, value in self.set.items()),
            *(f"{muscle} {value:+g}" for muscle, value in self.shift.items()),
            *([f"{self.speaker.name} speaker"] if self.speaker else []),
            *(form.format(value) for form, value in numbers.items() if value is not None),
        ]


class Respeaking(msgspec.Struct, frozen=True, kw_only=True):
    """The `settings` of a result of `speak`. Its `target` is what the earlier sound measured."""

    changes: Changes
    earlier_seal: str
    earlier_genes: dict[str, float]
    earlier_speaker: Speaker
    earlier_f0: float | None
    earlier_duration: float
    earlier_ceiling: float
    notes: list[str]

    @classmethod
    def of(cls, result: FitResult) -> Self | None:
        """None for a result that came from a search."""
        return msgspec.convert(result.settings, cls) if "changes" in result.settings else None


@dataclass(frozen=True)
class Sweep(Showable):
    """One result, said with one muscle at evenly spaced activities."""

    muscle: str
    steps: tuple[FitResult, ...]

    @property
    def name(self) -> str:
        return self.steps[0].name

    @property
    def notes(self) -> list[str]:
        """About the changes that all steps share."""
        record = Respeaking.of(self.steps[0])
        return record.notes if record else []

    @property
    def values(self) -> Floats:
        """(steps,) activities of the muscle."""
        return np.array([step.genes[self.muscle] for step in self.steps]).round(6)

    @property
    def hertz(self) -> Floats:
        """(steps, 4) measured F0 and F1–F3."""
        return np.array([step.achieved.hertz for step in self.steps])
