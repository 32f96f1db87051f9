"""A continuum's steps, and how even they are as measured on their WAVs."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from evosynth.analysis.scales import hz_to_bark
from evosynth.common.showing import Showable
from evosynth.common.types import Floats
from evosynth.results.result import FitResult

Space = Literal["bark", "muscle"]
EVEN_WITHIN = 0.2
STEADY_F0 = 0.03


@dataclass(frozen=True)
class Continuum(Showable):
    names: tuple[str, str]
    """Of the two ends."""
    space: Space
    steps: tuple[FitResult, ...]
    request: object = field(repr=False)
    """Everything that decided it."""

    @property
    def hertz(self) -> Floats:
        """(steps, 4) measured F0 and F1–F3."""
        return np.array([step.achieved.hertz for step in self.steps])

    @property
    def bark(self) -> Floats:
        """(steps, 2) measured F1 and F2."""
        return hz_to_bark(self.hertz[:, 1:3])

    @property
    def gaps(self) -> Floats:
        """(steps − 1,) distances in Bark from each step to the next."""
        return np.asarray(np.linalg.norm(np.diff(self.bark, axis=0), axis=1))

    @property
    def unevenness(self) -> float:
        """The furthest that a gap lies from the mean gap, as a fraction of it."""
        return float(np.abs(self.gaps / (self.gaps.mean() or 1) - 1).max())

    @property
    def is_monotonic(self) -> bool:
        """Whether every step moves on along the line from the first to the last."""
        return bool((np.diff(self.bark, axis=0) @ (self.bark[-1] - self.bark[0]) > 0).all())

    @property
    def f0_spread(self) -> float:
        """The range of F0, as a fraction of its mean."""
        return float(np.ptp(self.hertz[:, 0]) / self.hertz[:, 0].mean())

    @property
    def faults(self) -> list[str]:
        """What an experimenter should know before using the steps."""
        found = [f"In {step.name}, {step.reason}." for step in self.steps if step.reason]
        if self.f0_spread > STEADY_F0:
            found.append(f"F0 spreads by {self.f0_spread:.1%}.")
        if self.space == "bark" and self.unevenness > EVEN_WITHIN:
            found.append(f"The steps are uneven, by up to {self.unevenness:.0%} of the mean step.")
        if not self.is_monotonic and np.isfinite(self.bark).all():
            found.append("F1 and F2 do not move steadily from one end to the other.")
        return found

    @property
    def summary(self) -> str:
        if not np.isfinite(self.hertz).all():
            return "Some steps could not be measured."
        return (
            f"The mean step is {self.gaps.mean():.2f} Bark, and every step is within {self.unevenness:.1%} "
            f"of it. F0 spreads by {self.f0_spread:.1%}."
        )
