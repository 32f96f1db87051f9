"""Evenly spaced steady vowels, with one speaker, pitch, duration and level."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from evosynth.analysis.scales import hz_to_bark
from evosynth.common.errors import EvosynthError
from evosynth.common.types import Floats
from evosynth.copysynth import defaults
from evosynth.copysynth.continuum_settings import ContinuumSettings
from evosynth.copysynth.dropped import dropped_cues
from evosynth.copysynth.features import BANDS, FORMANTS, PITCH, hz_to_semitones
from evosynth.copysynth.morphing import between, between_in_bark, morphed
from evosynth.copysynth.refining import LOST, Stepper, genome_of, refined
from evosynth.copysynth.search import Strategy
from evosynth.copysynth.settings import Runtime
from evosynth.copysynth.tailoring import steady_problem, tailored
from evosynth.copysynth.target import Target
from evosynth.copysynth.template import Template, steady_template
from evosynth.copysynth.verdict import steady_result
from evosynth.copysynth.vowels import Source
from evosynth.evolution.limits import Limits
from evosynth.results.continuum import CueDesign, Shares
from evosynth.results.result import FitResult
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
_OWN_PITCH = 4.0  # semitones, beyond which a recording's spectrum no longer suits the steps
_STRATEGY = Strategy(attempts=5, patience=3, confirmations=2)


def _bark_step(one: Floats, other: Floats) -> complex:
    """In F1 and F2, from one row of F0 and F1–F3 to another."""
    return complex(*(hz_to_bark(other[1:3]) - hz_to_bark(one[1:3])))


@dataclass(frozen=True)
class _Step:
    target: Target
    template: Template
    share: float
    stride: complex | None
    """One step in F1 and F2 in Bark, or None if the shape is given and only the larynx is sought."""
    ends: tuple[FitResult, ...] = ()
    """Those that are already found."""

    def miss(self, result: FitResult) -> float:
        """Up to 1 is in place."""
        hertz, found = self.target.hertz, result.achieved.hertz
        misses = [abs(found[0] / hertz[0] - 1) / _IN_TUNE]
        if self.stride is not None:
            # Turned so that the continuum runs along the real axis.
            off = _bark_step(hertz, found) * np.exp(-1j * np.angle(self.stride))
            off /= max(abs(self.stride), _SMALLEST_GAP) * IN_PLACE * (1 if len(self.ends) == 2 else 3)
            misses.append(np.hypot(off.real, _SIDEWAYS * off.imag))
        is_broken = any(word in result.reason for word in ("voice", "impossible", "resonance", "missing"))
        return float(np.max(misses)) + 0.6 * bool(result.reason) + LOST * is_broken


def _fit_step(step: _Step, speaker: Speaker, settings: ContinuumSettings, seed: int) -> FitResult:
    target, template = step.target, step.template
    problem = steady_problem(template, settings, defaults.STEP_WEIGHTS)
    problem = replace(problem, speaker=speaker, free=np.zeros(0, int))
    hints = [genome_of(end, problem, np.zeros(1)) for end in step.ends]
    if len(hints) == 2:
        hints.insert(0, between(hints[0], hints[1], step.share))
    if step.stride is None:
        low, high = settings.limits
        low[SHAPING] = high[SHAPING] = _shape(step.ends, step.share)[SHAPING]
        template.weights[:, FORMANTS] = 0
        template.weights[:, BANDS] *= 0.5
        problem = replace(problem, limits=Limits(low, high))
        target = replace(target, hertz=np.append(target.hertz[0], np.full(3, np.nan)))
    assess = partial(steady_result, target=target)
    return refined(
        problem, hints, assess, step.miss, settings, seed, duration=target.duration, strategy=_STRATEGY
    )


def _shape(ends: Sequence[FitResult], share: float) -> Floats:
    first, last = (settings_to_genes(end.genes) for end in ends)
    return between(first, last, share)


@dataclass(frozen=True)
class SteadySteps:
    """A checked request. `ends` already have the pitch, duration and ceiling of the steps."""

    ends: tuple[Target, Target]
    templates: tuple[Template, Template]
    kept: tuple[FitResult, FitResult] | None
    """Two fits of one speaker, whose own muscles the steps lie between."""
    settings: ContinuumSettings
    notes: tuple[str, ...]
    design = CueDesign()

    @classmethod
    def between(cls, first: Source, last: Source, settings: ContinuumSettings) -> Self:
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
                f"{one.name} and {other.name} have all but the same F1 and F2, so no steady steps lie "
                "between them; --method glide follows their other cues."
            )
        ends = [end.as_asked(None, ceiling) for end in ends]
        is_own = [
            abs(12 * np.log2(f0 / end.hertz[0])) < _OWN_PITCH and end.is_recorded for end in (one, other)
        ]
        templates = [steady_template(end) for end in ((one, other) if all(is_own) else ends)]
        return cls((ends[0], ends[1]), (templates[0], templates[1]), kept, settings, dropped_cues(one, other))

    @property
    def names(self) -> tuple[str, str]:
        return self.ends[0].name, self.ends[1].name

    @property
    def request(self) -> dict[str, object]:
        return {
            "ends": [(end.name, end.hertz, end.duration) for end in self.ends],
            "kept": [(end.speaker, end.genes, end.ceiling) for end in self.kept or ()],
            "settings": self.settings,
        }

    def carry_out(self, run: Runtime) -> list[FitResult]:
        settings, (one, other) = self.settings, self.ends
        steps = self._along_line(one.hertz, other.hertz, ())
        line = Template.joined([steps[index].template for index in (0, len(steps) // 2, -1)])
        speaker = (
            self.kept[0].speaker if self.kept else tailored(steady_problem(line, settings), settings, run)
        )
        work = partial(_fit_step, speaker=speaker, settings=settings, seed=run.seed)
        stepper = Stepper(run, len(steps))
        if self.kept:
            return stepper.each(work, self._between_muscles(self.kept))
        first, last = stepper.each(work, [steps[0], steps[-1]])
        if settings.space == "muscle":
            steps = self._between_muscles((first, last))
        else:
            # Even steps matter more than ends that lie exactly where they were asked for.
            reached = (
                np.where(np.isnan(end.achieved.hertz), end.target.hertz, end.achieved.hertz)
                for end in (first, last)
            )
            steps = self._along_line(next(reached), next(reached), (first, last))
        return [first, *stepper.each(work, steps[1:-1]), last]

    def _steps(self, formants: Floats, stride: complex | None, ends: tuple[FitResult, ...]) -> list[_Step]:
        steps, end, count = [], self.ends[0], len(formants)
        for name, row, share in zip(
            self.design.names(count), formants, np.linspace(0, 1, count), strict=True
        ):
            template = morphed(*self.templates, Shares(share, 0.5, 0.5, 0.5, 0.5))
            template.features[:, PITCH], template.features[:, FORMANTS] = (
                hz_to_semitones(end.hertz[0]),
                hz_to_semitones(row),
            )
            template.weights[:, FORMANTS], template.ceiling[:] = _FORMANT_WEIGHTS, end.ceiling
            steps.append(
                _Step(
                    replace(end, name=name, hertz=np.append(end.hertz[0], row)), template, share, stride, ends
                )
            )
        return steps

    def _along_line(self, first: Floats, last: Floats, ends: tuple[FitResult, ...]) -> list[_Step]:
        shares = np.linspace(0, 1, self.settings.steps)[:, np.newaxis]
        stride = _bark_step(first, last) / (len(shares) - 1)
        return self._steps(between_in_bark(first[1:], last[1:], shares).round(2), stride, ends)

    def _between_muscles(self, ends: tuple[FitResult, FitResult]) -> list[_Step]:
        shapes = np.array([_shape(ends, share) for share in np.linspace(0, 1, self.settings.steps)])
        return self._steps(tube_resonances(*genes_to_tract(shapes, ends[0].speaker)[:2]), None, ends)
