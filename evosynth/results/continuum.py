"""A continuum's steps, and how even they are as measured on their WAVs."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

import msgspec
import numpy as np

from evosynth.analysis.scales import hz_to_bark
from evosynth.common.showing import Showable
from evosynth.common.types import Floats, Integers
from evosynth.results.result import FitResult
from evosynth.results.sets import numbered

Space = Literal["bark", "muscle"]
RECORD = "continuum.json"
EVEN_WITHIN = 0.2
STEADY_F0 = 0.03
_MOMENTS = np.linspace(0.2, 0.8, 13)  # of a vowel that moves


class Shares(NamedTuple):
    """For each cue, how far a step lies from the first end (0) towards the last (1)."""

    spectrum: float
    duration: float
    pitch: float
    loudness: float
    voice: float


CUES = Shares._fields


class CueDesign(msgspec.Struct, frozen=True, kw_only=True):
    """What changes from step to step. The default is that of a steady continuum."""

    varied: tuple[str, ...] = ("spectrum",)
    crossed: str | None = None
    levels: int = 1
    """Of the crossed cue. The steps come level by level."""
    held: dict[str, float] = {}
    """The shares of the other cues, where they are not 0.5."""

    def shares(self, steps: int) -> list[Shares]:
        """For `steps` at each level."""
        return [
            Shares(
                *(
                    along
                    if cue in self.varied
                    else across
                    if cue == self.crossed
                    else self.held.get(cue, 0.5)
                    for cue in CUES
                )
            )
            for across in np.linspace(0, 1, self.levels).tolist()
            for along in np.linspace(0, 1, steps).tolist()
        ]

    def names(self, steps: int) -> list[str]:
        levels = [f"{level}-" for level in numbered(self.crossed, self.levels)] if self.crossed else [""]
        return [level + step for level in levels for step in numbered("step", steps)]


def course_in_bark(result: FitResult, *, of_target: bool = False) -> Floats:
    """(moments, 2) F1 and F2, from 20 to 80% of a vowel that moves; for any other sound, one row."""
    if result.tracks is None or result.stem == "speech":
        return hz_to_bark((result.target if of_target else result.achieved).hertz[np.newaxis, 1:3])
    times, hertz = np.array(result.tracks.times), result.tracks.hertz[0 if of_target else 1]
    columns = [np.interp(_MOMENTS * result.duration, times, column) for column in hertz.T[1:3]]
    return hz_to_bark(np.transpose(columns))


def progress_along(courses: Floats, first: Floats, last: Floats) -> Floats:
    """How far (..., moments, 2) courses lie from `first` in the direction of `last`: Bark, RMS over time."""
    way = last - first
    length = np.sqrt((way**2).sum(axis=1).mean())
    return np.asarray(((courses - first) * way).sum(axis=-1).mean(axis=-1) / (length or 1))


@dataclass(frozen=True)
class Continuum(Showable):
    names: tuple[str, str]
    """Of the two ends."""
    space: Space
    steps: tuple[FitResult, ...]
    request: object = field(repr=False)
    """Everything that decided it."""
    design: CueDesign = field(default_factory=CueDesign)
    notes: tuple[str, ...] = ()
    """About the ends and the carrier."""
    spliced: tuple[bytes, ...] = field(default=(), repr=False)
    """For each step, a WAV of the carrier with that step in place of its vowel."""
    labels: tuple[str, str] | None = None
    """The listener's two answers, in a continuum that was loaded."""

    @property
    def moves(self) -> bool:
        return bool(self.steps[0].via_points)

    @property
    def grid(self) -> Integers:
        """(levels, steps at each) indices into `steps`."""
        return np.arange(len(self.steps)).reshape(self.design.levels, -1)

    @property
    def places(self) -> Integers:
        """(2, steps) each step's level and its number within that, from 1."""
        return np.indices(self.grid.shape).reshape(2, -1) + 1

    @property
    def played(self) -> tuple[bytes, ...]:
        """The WAVs that a listener hears."""
        return self.spliced or tuple(step.wav for step in self.steps)

    @property
    def shares(self) -> list[Shares]:
        return self.design.shares(self.grid.shape[1])

    @property
    def lines(self) -> Integers:
        """The rows of indices along which a vowel's formants should change evenly."""
        if self.steps[0].stem == "speech" or "spectrum" not in (*self.design.varied, self.design.crossed):
            return self.grid[:0]
        return self.grid.T if self.design.crossed == "spectrum" else self.grid

    @property
    def hertz(self) -> Floats:
        """(steps, 4) measured F0 and F1–F3, over the middle half."""
        return np.array([step.achieved.hertz for step in self.steps])

    @property
    def bark(self) -> Floats:
        """(steps, 2) measured F1 and F2."""
        return hz_to_bark(self.hertz[:, 1:3])

    @property
    def _advances(self) -> Floats:
        courses = np.array([course_in_bark(step) for step in self.steps])
        places = [progress_along(line, line[0], line[-1]) for line in courses[self.lines]]
        return np.diff(np.reshape(places, self.lines.shape)).ravel()

    @property
    def gaps(self) -> Floats:
        """Bark from each step of `lines` to the next; if they move, along the way between the ends."""
        if self.moves:
            return np.abs(self._advances)
        return np.asarray(np.linalg.norm(np.diff(self.bark, axis=0), axis=1))

    @property
    def gaps_by_step(self) -> Floats:
        """(steps,) each step's distance from the one before, or NaN."""
        gaps = np.full(len(self.steps), np.nan)
        gaps[self.lines[:, 1:].ravel()] = self.gaps
        return gaps

    @property
    def unevenness(self) -> float:
        """The furthest that a gap lies from the mean gap, as a fraction of it."""
        return float(np.abs(self.gaps / (self.gaps.mean() or 1) - 1).max()) if self.lines.size else 0.0

    @property
    def is_monotonic(self) -> bool:
        """Whether every step moves on along the line from the first to the last."""
        return bool((self._advances > 0).all())

    @property
    def f0_spread(self) -> float:
        """The range of F0, as a fraction of its mean."""
        return float(np.ptp(self.hertz[:, 0]) / self.hertz[:, 0].mean())

    @property
    def _holds_pitch(self) -> bool:
        return "pitch" not in (*self.design.varied, self.design.crossed)

    @property
    def faults(self) -> list[str]:
        """What an experimenter should know before using the steps."""
        found = [f"In {step.name}, {step.reason}." for step in self.steps if step.reason]
        if self._holds_pitch and self.f0_spread > STEADY_F0:
            found.append(f"F0 spreads by {self.f0_spread:.1%}.")
        if self.space == "bark" and self.unevenness > EVEN_WITHIN:
            found.append(f"The steps are uneven, by up to {self.unevenness:.0%} of the mean step.")
        if not self.is_monotonic and np.isfinite(self._advances).all():
            found.append("F1 and F2 do not move steadily from one end to the other.")
        return found

    @property
    def summary(self) -> str:
        if not np.isfinite([*self.hertz.ravel(), *self.gaps]).all():
            return "Some steps could not be measured."
        parts = []
        if self.lines.size:
            parts.append(
                f"The mean step is {self.gaps.mean():.2f} Bark, and every step is within "
                f"{self.unevenness:.1%} of it."
            )
        first, last = self.steps[0], self.steps[-1]
        if first.duration != last.duration:
            parts.append(
                f"The duration goes from {1000 * first.duration:.0f} to {1000 * last.duration:.0f} ms."
            )
        f0 = self.hertz[:, 0]
        parts.append(
            f"F0 spreads by {self.f0_spread:.1%}."
            if self._holds_pitch
            else f"F0 goes from {f0[0]:.0f} to {f0[-1]:.0f} Hz."
        )
        return " ".join(parts)


class Record(msgspec.Struct, frozen=True, kw_only=True):
    """continuum.json: what the steps' own folders do not say."""

    format: int = 1
    names: tuple[str, str]
    labels: tuple[str, str] | None
    space: Space
    steps: int
    """At each level."""
    design: CueDesign = CueDesign()
    notes: tuple[str, ...] = ()
    is_spliced: bool = False
    request: Any

    @classmethod
    def of(cls, continuum: Continuum) -> Self:
        same = {
            name: getattr(continuum, name)
            for name in ("names", "labels", "space", "design", "notes", "request")
        }
        return cls(steps=continuum.grid.shape[1], is_spliced=bool(continuum.spliced), **same)
