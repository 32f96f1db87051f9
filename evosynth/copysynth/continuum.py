"""Evenly spaced steps between two sounds, for a listening test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, Unpack, get_args

import numpy as np

from evosynth.analysis.audio import Recording
from evosynth.common.compiling import announce_compiling
from evosynth.common.errors import EvosynthError
from evosynth.copysynth import defaults
from evosynth.copysynth.continuum_settings import ContinuumSettings, Method, checked_design
from evosynth.copysynth.courses import Course
from evosynth.copysynth.moving_steps import MovingSteps
from evosynth.copysynth.settings import Runtime, SearchOptions
from evosynth.copysynth.steady_steps import SteadySteps
from evosynth.copysynth.vowels import VowelLike, find_vowel, opened
from evosynth.results.carrier import Carrier
from evosynth.results.continuum import Continuum, Space
from evosynth.results.result import FitResult


def continuum(
    first: VowelLike,
    last: VowelLike,
    *,
    steps: int = defaults.STEPS,
    method: Method | None = None,
    vary: str | Sequence[str] | None = None,
    hold: Mapping[str, str] | None = None,
    cross: str | None = None,
    levels: int | None = None,
    space: Space = defaults.SPACE,
    f0: float | None = None,
    duration: float | None = None,
    ceiling: float | None = None,
    carrier: Recording | None = None,
    start: float | None = None,
    end: float | None = None,
    **options: Unpack[SearchOptions],
) -> Continuum:
    """Make evenly spaced sounds in one body. Nothing is written; see `save`.

    first, last: results of `fit`, `glide` or `copy`, their folders, or any targets of `fit`.
    steps: how many, with both ends.
    method: "fit" makes steady vowels, "glide" follows a vowel's movement, and "copy" whole words. By default
        it suits the ends: recordings give steady steps, unless cues are named.
    vary: the cues that change, of "spectrum", "duration", "pitch", "loudness" and "voice"; all by default.
    hold: for a cue that does not change, "first", "last" or "mean", which is the default.
    cross: a cue that changes along a second axis.
    levels: how many that axis has; 3 by default.
    space: "bark" makes equal steps in F1 and F2; "muscle", in the muscles that shape a steady tract.
    f0, duration: of every step. Steady steps lie midway between the ends by default.
    ceiling: the formant ceiling at which all steps are measured.
    carrier: a recorded word into which each step is also spliced.
    start, end: the seconds of the carrier that are replaced; its vowel by default.
    options: those of `SearchOptions`.

    >>> continuum("man-ih", "man-eh", steps=3, jobs=1).unevenness < 0.2
    True
    """
    settings = ContinuumSettings.of(
        options, steps=steps, space=space, f0=f0, duration=duration, ceiling=ceiling
    )
    run, cues = Runtime.of(options), {"vary": vary, "hold": hold, "cross": cross, "levels": levels}
    plan = ContinuumPlan.between(
        first, last, settings, seed=run.seed, method=method, cues=cues, carrier=carrier, start=start, end=end
    )
    return plan.carry_out(run)


def _method(asked: str | None, ends: Sequence[VowelLike], names_cues: bool) -> str:
    results = [end for end in ends if isinstance(end, FitResult)]
    if asked is None:
        if any(result.stem == "speech" for result in results):
            return "copy"
        return "glide" if names_cues or any(result.moves for result in results) else "fit"
    if asked not in get_args(Method):
        raise EvosynthError(f"There is no method {asked!r}; choose fit, glide or copy.")
    if asked == "fit" and names_cues:
        raise EvosynthError("Only the formants change in steady steps, so cues need --method glide or copy.")
    if asked == "glide" and any(result.stem == "speech" for result in results):
        raise EvosynthError("A copy of speech is no vowel, so it needs --method copy.")
    return asked


@dataclass(frozen=True)
class ContinuumPlan:
    """A checked request."""

    steps: SteadySteps | MovingSteps
    carrier: Carrier | None
    seed: int

    @classmethod
    def between(
        cls,
        first: VowelLike,
        last: VowelLike,
        settings: ContinuumSettings,
        *,
        seed: int,
        method: str | None,
        cues: Mapping[str, Any],
        carrier: Recording | None,
        start: float | None,
        end: float | None,
    ) -> Self:
        if carrier is None and (start, end) != (None, None):
            raise EvosynthError(
                "--start and --end are times in a --carrier; to cut an end, `fit` or `glide` it first."
            )
        word = None if carrier is None else Carrier.read(carrier, start, end)
        ends = opened(first), opened(last)
        method = _method(method, ends, any(value not in (None, {}, []) for value in cues.values()))
        if method == "fit":
            return cls(SteadySteps.between(find_vowel(ends[0]), find_vowel(ends[1]), settings), word, seed)
        if method == "copy" and settings.ceiling:
            raise EvosynthError("--ceiling applies only to vowels, and not to --method copy.")
        design = checked_design(settings, **cues)
        one, other = (Course.of(each, is_speech=method == "copy", ceiling=settings.ceiling) for each in ends)
        return cls(MovingSteps.between(one, other, settings, design), word, seed)

    @property
    def request(self) -> object:
        return (
            self.steps.request
            | {"seed": self.seed}
            | ({"carrier": self.carrier.identity} if self.carrier else {})
        )

    def carry_out(self, run: Runtime) -> Continuum:
        plan = self.steps
        with announce_compiling(run.progress):
            steps = tuple(plan.carry_out(run))
        notes, spliced = plan.notes, self.carrier.spliced(steps) if self.carrier else ()
        if self.carrier and (pitches := [step.achieved.f0 for step in steps if step.achieved.f0]):
            notes += tuple(self.carrier.notes(float(np.median(pitches))))
        return Continuum(plan.names, plan.settings.space, steps, self.request, plan.design, notes, spliced)
