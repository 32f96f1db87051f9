"""Evenly spaced steps between two vowels, with one speaker, pitch, duration and level."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evosynth.analysis.scales import bark_to_hz, hz_to_bark
from evosynth.common.compiling import announce_compiling
from evosynth.common.errors import EvosynthError
from evosynth.common.types import Floats, Progress, no_progress
from evosynth.common.workers import job_count, parallel_map
from evosynth.evolution.aiming import resonances
from evosynth.evolution.paths import Path, blend, solve_path
from evosynth.evolution.search import CHILDREN
from evosynth.evolution.seeding import Start, seed_search
from evosynth.evolution.stepping.settings import ContinuumSettings
from evosynth.evolution.stepping.step import IN_PLACE, StepTask, fit_step, with_fixed_shape, with_shapes
from evosynth.evolution.targets import Target
from evosynth.evolution.vowels import Source, VowelLike, find_vowel
from evosynth.results.continuum import Continuum, Space
from evosynth.results.result import FitResult
from evosynth.results.sets import numbered
from evosynth.voice.muscles import settings_to_genes
from evosynth.voice.speakers import Speaker
from evosynth.voice.synthesis import Engine

_POSTURES = 7  # along the path that chooses the speaker, however many steps there are
_WEIGHTS = np.array([1.0, 1.0, 0.3])  # where one speaker cannot reach everything, F3 gives way
_STIFFNESS = 4.0
_NEAREST = 0.1  # Bark


def continuum(
    first: VowelLike,
    last: VowelLike,
    *,
    steps: int = 7,
    space: Space = "bark",
    f0: float | None = None,
    duration: float | None = None,
    seed: int = 0,
    speaker: str | Speaker = "auto",
    engine: Engine = "fast",
    ceiling: float | None = None,
    generations: int = 20,
    fix: Mapping[str, float] | None = None,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    effort: float = 0.0,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> Continuum:
    """Make `steps` vowels from `first` to `last`. Each end is a fit, a fit's folder, or any target of `fit`.

    `ContinuumSettings` describes the options. Nothing is written; see `save_continuum`.

    >>> continuum("man-ih", "man-eh", steps=3, jobs=1).unevenness < 0.2
    True
    """
    settings = ContinuumSettings(
        steps=steps,
        space=space,
        f0=f0,
        duration=duration,
        speaker=speaker,
        engine=engine,
        ceiling=ceiling,
        generations=generations,
        fix=dict(fix or {}),
        bounds=dict(bounds or {}),
        effort=effort,
    )
    plan = ContinuumPlan.between(find_vowel(first), find_vowel(last), settings, seed=seed)
    return plan.carry_out(jobs=job_count(jobs), progress=progress)


def even_in_bark(first: Floats, last: Floats, count: int) -> Floats:
    """(count, n) frequencies in hertz."""
    return bark_to_hz(np.linspace(hz_to_bark(first), hz_to_bark(last), count))


def _bark_distance(one: Floats, other: Floats) -> float:
    """In F1 and F2, for two rows of F0 and F1–F3."""
    return float(np.linalg.norm(hz_to_bark(one[1:3]) - hz_to_bark(other[1:3])))


@dataclass(frozen=True)
class ContinuumPlan:
    """A checked request. `ends` already have the pitch and duration of the steps."""

    names: tuple[str, str]
    ends: tuple[Target, Target]
    kept: tuple[FitResult, FitResult] | None
    """Two fits of one speaker, whose own muscles the steps lie between."""
    settings: ContinuumSettings
    seed: int

    @classmethod
    def between(cls, first: Source, last: Source, settings: ContinuumSettings, *, seed: int) -> Self:
        one, other = first.target, last.target
        f0 = settings.f0 or round(float(np.sqrt(one.hertz[0] * other.hertz[0])), 1)
        duration = settings.duration or round((one.duration + other.duration) / 2, 4)
        ends = [Target(end.name, np.append(f0, end.hertz[1:]), duration) for end in (one, other)]
        for end in ends:
            end.require_speakable(seed)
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
        if not has_two_shapes and _bark_distance(one.hertz, other.hertz) < _NEAREST:
            raise EvosynthError(
                f"{one.name} and {other.name} have all but the same F1 and F2, so no steps lie between them."
            )
        return cls((one.name, other.name), (ends[0], ends[1]), kept, settings, seed)

    @property
    def request(self) -> object:
        return {
            "ends": [(end.name, end.hertz, end.duration) for end in self.ends],
            "kept": [(end.speaker, end.genes, end.ceiling) for end in self.kept or ()],
            "settings": self.settings,
            "seed": self.seed,
        }

    def carry_out(self, *, jobs: int = 1, progress: Progress = no_progress) -> Continuum:
        count, done = self.settings.steps, 0

        def run(tasks: Sequence[StepTask]) -> list[FitResult]:
            nonlocal done
            results = []
            for result in parallel_map(fit_step, tasks, jobs=min(jobs, len(tasks))) if tasks else ():
                results.append(result)
                progress("Fitting the steps", done := done + 1, count)
            return results

        with announce_compiling(progress):
            progress("Fitting the steps", 0, count)
            if self.kept:
                steps = run(self._between_muscles(*self.kept, self._kept_start(*self.kept)))
                return Continuum(self.names, "muscle", tuple(steps), self.request)
            starts = self._starts()
            tasks = self._along_line(self.ends[0].hertz, self.ends[1].hertz, starts)
            first, last = run([tasks[0], tasks[-1]])
            if self.settings.space == "muscle":
                tasks = self._between_muscles(first, last, starts[0])
            elif self._has_fallen_short(first, last):
                # Even steps matter more than ends that this speaker cannot reach.
                tasks = self._along_line(first.achieved.hertz, last.achieved.hertz, starts)
            return Continuum(self.names, self.settings.space, (first, *run(tasks[1:-1]), last), self.request)

    def _has_fallen_short(self, first: FitResult, last: FitResult) -> bool:
        gap = _bark_distance(self.ends[0].hertz, self.ends[1].hertz) / (self.settings.steps - 1)
        misses = np.array([_bark_distance(end.achieved.hertz, end.target.hertz) for end in (first, last)])
        return bool(misses.max() > IN_PLACE * gap and first.error is not None and last.error is not None)

    def _targets(self, formants: Floats) -> list[Target]:
        end, names = self.ends[0], numbered("step", len(formants))
        return [
            replace(end, name=name, hertz=np.append(end.hertz[0], row))
            for name, row in zip(names, formants, strict=True)
        ]

    def _along_line(self, first: Floats, last: Floats, starts: Sequence[Start]) -> list[StepTask]:
        targets = self._targets(even_in_bark(first[1:], last[1:], len(starts)).round(2))
        stride = (hz_to_bark(last) - hz_to_bark(first))[1:3] / (len(starts) - 1)
        return [
            StepTask(*pair, stride, self.settings, self.seed) for pair in zip(targets, starts, strict=True)
        ]

    def _between_muscles(self, first: FitResult, last: FitResult, start: Start) -> list[StepTask]:
        shapes = np.linspace(
            settings_to_genes(first.genes), settings_to_genes(last.genes), self.settings.steps
        )
        targets = self._targets(resonances(shapes, first.speaker.size)[:, :3])
        return [
            StepTask(target, with_fixed_shape(start, shape), None, self.settings, self.seed)
            for target, shape in zip(targets, shapes, strict=True)
        ]

    def _starts(self) -> list[Start]:
        """One speaker for all the steps, and for each step shapes that change little from its neighbours'."""
        first, last = self.ends
        body = solve_path(
            Path.of_steady_vowels(_POSTURES, weights=_WEIGHTS, stiffness=_STIFFNESS),
            even_in_bark(first.hertz[1:], last.hertz[1:], _POSTURES),
            speaker=self.settings.chosen_speaker,
            f0=first.hertz[0],
            usual_ceiling=max(first.usual_ceiling, last.usual_ceiling),
            ceiling=self.settings.ceiling,
            limits=self.settings.limits,
            rng=np.random.default_rng(self.seed),
        )
        start = self._start(body.speaker, body.aim.ceiling)
        shares = blend(np.linspace(0, 1, self.settings.steps), np.linspace(0, 1, _POSTURES))
        return [with_shapes(start, shape[np.newaxis]) for shape in shares @ body.genes[0]]

    def _kept_start(self, first: FitResult, last: FitResult) -> Start:
        return self._start(first.speaker, self.settings.ceiling or (first.ceiling + last.ceiling) / 2)

    def _start(self, speaker: Speaker, ceiling: float) -> Start:
        return seed_search(
            self.ends[0],
            speaker=speaker,
            ceiling=ceiling,
            limits=self.settings.limits,
            effort=self.settings.effort,
            avoid=(),
            count=CHILDREN * (3 if speaker.is_stock else 1),
            rng=np.random.default_rng(self.seed),
        )
