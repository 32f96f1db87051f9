"""Evenly spaced steps between two vowels, with one speaker, pitch, duration and level."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self, Unpack

import numpy as np

from evosynth.analysis.scales import bark_to_hz, hz_to_bark
from evosynth.common.errors import EvosynthError
from evosynth.common.types import Floats
from evosynth.common.workers import parallel_map
from evosynth.copysynth import defaults
from evosynth.copysynth.confirming import find_copy
from evosynth.copysynth.controls import genes_to_controls
from evosynth.copysynth.features import BANDS, FORMANTS
from evosynth.copysynth.search import Strategy
from evosynth.copysynth.settings import ContinuumSettings, Run, SearchOptions
from evosynth.copysynth.tailoring import speaker_for, steady_problem
from evosynth.copysynth.target import Target
from evosynth.copysynth.template import steady_template
from evosynth.copysynth.verdict import steady_result
from evosynth.copysynth.vowels import Source, VowelLike, find_vowel
from evosynth.evolution.limits import Limits
from evosynth.results.continuum import Continuum, Space
from evosynth.results.result import FitResult
from evosynth.results.sets import numbered
from evosynth.voice.muscles import settings_to_genes
from evosynth.voice.resonances import tube_resonances
from evosynth.voice.shape import SHAPING, genes_to_tract
from evosynth.voice.speakers import Speaker

IN_PLACE = 0.07
"""How far from its place a step may lie, in steps. Two such misses leave a gap within 14% of the mean."""
_IN_TUNE = 0.01
_NEAREST, _SMALLEST_GAP = 0.1, 0.05  # Bark; below the second, Praat's own noise is as large as the tolerance
_SIDEWAYS = 0.4  # a miss across the line changes the gaps much less than one along it
_FORMANT_WEIGHTS = np.array([2.0, 3.0, 0.7])  # where one speaker cannot reach everything, F3 gives way
_STRATEGY = Strategy(attempts=4)


def continuum(
    first: VowelLike,
    last: VowelLike,
    *,
    steps: int = defaults.STEPS,
    space: Space = defaults.SPACE,
    f0: float | None = None,
    duration: float | None = None,
    ceiling: float | None = None,
    **options: Unpack[SearchOptions],
) -> Continuum:
    """Make evenly spaced vowels. Nothing is written; see `save_continuum`.

    first, last: fits, their folders, or any targets of `fit`.
    steps: how many, with both ends.
    space: "bark" makes equal steps in F1 and F2; "muscle", in the muscles that shape the tract.
    f0, duration: of every step; by default midway between the ends.
    ceiling: the formant ceiling at which all steps are measured.
    options: those of `SearchOptions`.

    >>> continuum("man-ih", "man-eh", steps=3, jobs=1).unevenness < 0.2
    True
    """
    settings = ContinuumSettings.of(
        options, steps=steps, space=space, f0=f0, duration=duration, ceiling=ceiling
    )
    run = Run.of(options)
    return ContinuumPlan.between(find_vowel(first), find_vowel(last), settings, seed=run.seed).carry_out(run)


def even_in_bark(first: Floats, last: Floats, count: int) -> Floats:
    """(count, n) frequencies in hertz."""
    return bark_to_hz(np.linspace(hz_to_bark(first), hz_to_bark(last), count))


def _bark_step(one: Floats, other: Floats) -> complex:
    """In F1 and F2, from one row of F0 and F1–F3 to another."""
    return complex(*(hz_to_bark(other[1:3]) - hz_to_bark(one[1:3])))


@dataclass(frozen=True)
class _Step:
    target: Target
    stride: complex | None
    """One step in F1 and F2 in Bark, or None if the `shape` is given and only the larynx is sought."""
    shape: Floats | None
    """(28,) genes to start from."""

    def is_in_place(self, result: FitResult) -> bool:
        hertz, found = self.target.hertz, result.achieved.hertz
        is_in_tune = result.status == "matched" and abs(found[0] / hertz[0] - 1) <= _IN_TUNE
        if self.stride is None or not is_in_tune:
            return bool(is_in_tune)
        # Turned so that the continuum runs along the real axis.
        miss = (
            _bark_step(hertz, found)
            * np.exp(-1j * np.angle(self.stride))
            / max(abs(self.stride), _SMALLEST_GAP)
        )
        return bool(np.hypot(miss.real, _SIDEWAYS * miss.imag) <= IN_PLACE)


def _fit_step(step: _Step, speaker: Speaker, settings: ContinuumSettings, seed: int) -> FitResult:
    target, template = step.target, steady_template(step.target)
    template.weights[:, FORMANTS] = _FORMANT_WEIGHTS
    problem = replace(steady_problem(template, settings), speaker=speaker, free=np.zeros(0, int))
    if step.stride is None and step.shape is not None:
        low, high = settings.limits
        low[SHAPING] = high[SHAPING] = step.shape[SHAPING]
        template.weights[:, FORMANTS] = 0
        template.weights[:, BANDS] *= 0.5
        problem = replace(problem, limits=Limits(low, high))
        target = replace(
            target, hertz=np.append(target.hertz[0], np.full(3, np.nan)), chosen_ceiling=target.ceiling
        )
    hints = [] if step.shape is None else [problem.genomes(genes_to_controls(step.shape, 1.0)[np.newaxis])]
    assess = partial(steady_result, target=target)
    return find_copy(
        problem,
        assess,
        settings,
        Run(seed),
        duration=target.duration,
        strategy=_STRATEGY,
        hints=hints,
        is_good=step.is_in_place,
    )


@dataclass(frozen=True)
class ContinuumPlan:
    """A checked request. `ends` already have the pitch, duration and ceiling of the steps."""

    names: tuple[str, str]
    ends: tuple[Target, Target]
    kept: tuple[FitResult, FitResult] | None
    """Two fits of one speaker, whose own muscles the steps lie between."""
    settings: ContinuumSettings
    seed: int

    @classmethod
    def between(cls, first: Source, last: Source, settings: ContinuumSettings, *, seed: int) -> Self:
        one, other = (end.target.as_asked(None, None) for end in (first, last))
        f0 = settings.f0 or round(float(np.sqrt(one.hertz[0] * other.hertz[0])), 1)
        duration = settings.duration or round((one.duration + other.duration) / 2, 4)
        ends = [Target(end.name, np.append(f0, end.hertz[1:]), duration) for end in (one, other)]
        ceiling = settings.ceiling or max(end.usual_ceiling for end in ends)
        for end in ends:
            if f0 >= end.hertz[1]:
                raise EvosynthError(
                    f"An F0 of {f0:.0f} Hz is not below the F1 of {end.name}, {end.hertz[1]:.0f} Hz; "
                    "choose a lower --f0."
                )
        kept = None
        if settings.space == "muscle" and first.fit and last.fit:
            speakers = {first.fit.speaker, last.fit.speaker, settings.chosen_speaker or first.fit.speaker}
            kept = (first.fit, last.fit) if len(speakers) == 1 else None
        # Two articulations of one vowel still have muscle settings between them.
        has_two_shapes = kept is not None and kept[0].genes != kept[1].genes
        if not has_two_shapes and abs(_bark_step(one.hertz, other.hertz)) < _NEAREST:
            raise EvosynthError(
                f"{one.name} and {other.name} have all but the same F1 and F2, so no steps lie between them."
            )
        one, other = (end.as_asked(None, ceiling) for end in ends)
        return cls((one.name, other.name), (one, other), kept, settings, seed)

    @property
    def request(self) -> object:
        return {
            "ends": [(end.name, end.hertz, end.duration) for end in self.ends],
            "kept": [(end.speaker, end.genes, end.ceiling) for end in self.kept or ()],
            "settings": self.settings,
            "seed": self.seed,
        }

    def carry_out(self, run: Run) -> Continuum:
        count, done, (one, other) = self.settings.steps, 0, self.ends
        line = self._targets(even_in_bark(one.hertz[1:], other.hertz[1:], 3))
        speaker = self.kept[0].speaker if self.kept else speaker_for(line, self.settings, run)

        def fitted(steps: Sequence[_Step]) -> list[FitResult]:
            nonlocal done
            work, results = partial(_fit_step, speaker=speaker, settings=self.settings, seed=self.seed), []
            run.progress("Fitting the steps", done, count)
            for result in parallel_map(work, steps, jobs=min(run.jobs, len(steps))) if steps else ():
                results.append(result)
                run.progress("Fitting the steps", done := done + 1, count)
            return results

        if self.kept:
            return Continuum(
                self.names, "muscle", tuple(fitted(self._between_muscles(*self.kept))), self.request
            )
        steps = self._along_line(one.hertz, other.hertz, [None] * count)
        first, last = fitted([steps[0], steps[-1]])
        if self.settings.space == "muscle":
            steps = self._between_muscles(first, last)
        else:
            # Even steps matter more than ends that lie exactly where they were asked for.
            ends = (
                np.append(
                    one.hertz[0],
                    np.where(np.isnan(end.achieved.hertz), end.target.hertz, end.achieved.hertz)[1:],
                )
                for end in (first, last)
            )
            steps = self._along_line(*ends, list(self._shapes(first, last)))
        return Continuum(self.names, self.settings.space, (first, *fitted(steps[1:-1]), last), self.request)

    def _targets(self, formants: Floats) -> list[Target]:
        end, names = self.ends[0], numbered("step", len(formants))
        return [
            replace(end, name=name, hertz=np.append(end.hertz[0], row))
            for name, row in zip(names, formants, strict=True)
        ]

    def _shapes(self, first: FitResult, last: FitResult) -> Floats:
        return np.linspace(settings_to_genes(first.genes), settings_to_genes(last.genes), self.settings.steps)

    def _along_line(self, first: Floats, last: Floats, shapes: Sequence[Floats | None]) -> list[_Step]:
        targets = self._targets(even_in_bark(first[1:], last[1:], len(shapes)).round(2))
        stride = _bark_step(first, last) / (len(shapes) - 1)
        return [_Step(target, stride, shape) for target, shape in zip(targets, shapes, strict=True)]

    def _between_muscles(self, first: FitResult, last: FitResult) -> list[_Step]:
        shapes = self._shapes(first, last)
        targets = self._targets(tube_resonances(*genes_to_tract(shapes, first.speaker)[:2])[:, :3])
        return [_Step(target, None, shape) for target, shape in zip(targets, shapes, strict=True)]
