"""A sound between two ends that move, as something to copy."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from msgspec import structs

from evosynth.common.types import Floats
from evosynth.copysynth import defaults, verdict
from evosynth.copysynth.contour import Contour, middle_medians
from evosynth.copysynth.copy import copy_utterance
from evosynth.copysynth.courses import Course
from evosynth.copysynth.features import FORMANTS, H1_H2, NOISE, PITCH, semitones_to_hz
from evosynth.copysynth.flaws import speech_result
from evosynth.copysynth.glide import fit_contour
from evosynth.copysynth.morphing import between, morphed
from evosynth.copysynth.problem import Problem, Schedule
from evosynth.copysynth.settings import GlideSettings, Runtime
from evosynth.copysynth.speaking import Performance
from evosynth.copysynth.tailoring import steady_problem
from evosynth.copysynth.template import Template
from evosynth.copysynth.tracking import moving_result
from evosynth.copysynth.trajectory import KNOT_STEP, LAG, resampled, whole_samples
from evosynth.copysynth.utterance import Utterance, frame_times
from evosynth.results.continuum import Shares
from evosynth.results.result import FitResult, Vowel

_FIRMER = 3.0  # times the usual weight, for a voice that is a cue of its own
_LEAD = 2  # knots before speech starts


@dataclass(frozen=True)
class _Vowel(Contour):
    blend: Template | None = None

    def template(self) -> Template:
        assert self.blend is not None
        return self.blend


@dataclass(frozen=True)
class _Speech(Utterance):
    blend: Template | None = None

    @cached_property
    def template(self) -> Template:
        assert self.blend is not None
        return self.blend


@dataclass(frozen=True)
class Blend:
    """It lives in the speaker, and within the limits, of its settings."""

    ends: tuple[Course, Course]
    path: Floats  # (n, 2) times that correspond in the ends
    shares: Shares
    settings: GlideSettings
    offsets: Floats | None = None
    """(n, 3) semitones to add to the formants, at even shares of the duration."""

    @cached_property
    def times(self) -> Floats:
        """Its own, along the `path`."""
        times = between(self.path[:, 0], self.path[:, 1], self.shares.duration)
        return np.asarray(times * (self.settings.duration or times[-1]) / times[-1])

    @property
    def duration(self) -> float:
        return whole_samples(self.times[-1])

    @property
    def is_speech(self) -> bool:
        return isinstance(self.ends[0].source, Utterance)

    @property
    def end(self) -> Course | None:
        """The end of which it is a plain copy, if any. A vowel may be stretched."""
        shares = self.shares if self.is_speech else self.shares._replace(duration=self.shares.spectrum)
        is_changed = self.settings.f0 or (self.is_speech and self.settings.duration)
        return None if is_changed or {*shares} not in ({0}, {1}) else self.ends[round(shares.spectrum)]

    def corresponding(self, times: Floats, others: Floats) -> Floats:
        """Times of its own as those of a sound that has `others` along the path, also beyond their ends."""
        return np.asarray(times + np.interp(times, self.times, others - self.times))

    def template_at(self, frames: Floats) -> tuple[Template, Floats]:
        """With how far each frame's formants are trusted."""
        (one, trust), (other, also) = (
            end.at(self.corresponding(frames, times))
            for end, times in zip(self.ends, self.path.T, strict=True)
        )
        template = morphed(one, other, self.shares, trust * also)
        if 0 < self.shares.spectrum < 1:  # A formant that only one end has gives no aim.
            template.weights[:, FORMANTS] *= np.minimum(trust, also)[:, np.newaxis]
        if self.shares.voice != self.shares.spectrum:
            template.weights[:, [NOISE, H1_H2]] *= 1 if self.is_speech else _FIRMER
        if self.settings.f0:
            middle = middle_medians(frames, template.f0[:, np.newaxis], self.duration)[0]
            template.features[:, PITCH] += 12 * np.log2(self.settings.f0 / middle)
            template.ripple[:] = 0
        if self.offsets is not None:
            known = np.linspace(0, self.duration, len(self.offsets))
            template.features[:, FORMANTS] += resampled(frames, known, self.offsets)
        return replace(template, ceiling=template.ceiling.round()), trust * also

    @cached_property
    def source(self) -> Contour | Utterance:
        """The nearer end's recording stands in for one of its own, until `labelled` takes it out again."""
        side = round(self.shares.spectrum)
        near, duration = self.ends[side].source, self.duration
        if isinstance(near, Utterance):
            if self.end:
                return near
            audio = replace(
                near.audio, samples=np.resize(near.audio.samples, round(duration * near.audio.rate))
            )
            frames = frame_times(audio.duration)
            template, _ = self.template_at(frames)
            is_voiced = (
                np.interp(self.corresponding(frames, self.path[:, side]), near.frames, near.voiced) > 0.5
            )
            return _Speech(near.name, audio, np.where(is_voiced, template.f0, np.nan), blend=template)
        stretch = duration / near.target.duration
        timed = replace(
            near,
            target=replace(near.target, duration=duration),
            times=stretch * near.times,
            via_times=stretch * near.via_times,
        )
        frames = timed.schedule.frames
        template, _ = self.template_at(frames)
        hertz = resampled(
            timed.times,
            frames,
            semitones_to_hz(np.column_stack([template.features[:, PITCH], template.features[:, FORMANTS]])),
        )
        hertz = near.hertz if self.end else hertz
        target = replace(
            timed.target,
            hertz=middle_medians(timed.times, hertz, duration),
            chosen_ceiling=float(template.ceiling[0]),
        )
        return _Vowel(**vars(replace(timed, target=target, hertz=hertz)), blend=template)

    def problem(self) -> Problem:
        """Its opening posture is still to be taken from a genome."""
        source = self.source
        if isinstance(source, Contour):
            template, schedule, weights = source.template(), source.schedule, defaults.GLIDE_WEIGHTS
        else:
            knots = KNOT_STEP * np.arange(-_LEAD, np.ceil(self.duration / KNOT_STEP))
            schedule = Schedule(source.frames, knots, np.arange(len(knots)), source.audio.duration)
            template, weights = source.template, defaults.SPEECH_WEIGHTS
        return replace(
            steady_problem(template, self.settings, weights),
            schedule=schedule,
            gain="whole",
            has_opening=True,
        )

    def moments(self, problem: Problem, others: Floats) -> Floats:
        """The problem's knots, as times of a sound that has `others` along the path."""
        assert problem.schedule is not None
        return np.asarray(self.corresponding(problem.schedule.knots + LAG, others) - LAG)

    def searched(self, run: Runtime) -> FitResult:
        """As `glide` or `copy` would find it, from nothing."""
        source = self.source
        if isinstance(source, Contour):
            return fit_contour(source, self.settings, run)
        return copy_utterance(source, self.settings, run)

    def assess(self, said: Performance) -> FitResult:
        source = self.source
        return moving_result(said, source) if isinstance(source, Contour) else speech_result(said, source)

    def labelled(self, result: FitResult, name: str) -> FitResult:
        """Only a plain copy of an end is compared with a recording."""
        if self.end:
            return structs.replace(result, name=name)
        unfair = verdict.likeness_faults(result.likeness)
        reason = "; ".join(fault for fault in result.reason.split("; ") if fault not in unfair)
        if self.is_speech and result.tracks:
            template, trust = self.template_at(times := np.array(result.tracks.times))
            formants = np.where(
                trust[:, np.newaxis] > 0.5, semitones_to_hz(template.features[:, FORMANTS]), np.nan
            )
            wanted = np.column_stack([result.tracks.hertz[0, :, 0], formants]).round(1)
            tracks = structs.replace(
                result.tracks, target=[Vowel.from_hertz(row) for row in wanted[: len(times)]]
            )
            result = structs.replace(result, tracks=tracks, target=Vowel(result.target.f0, None, None, None))
        return structs.replace(
            result,
            name=name,
            label="",
            reason=reason,
            status="approximate" if reason else "matched",
            likeness=None,
            measurement=None,
            original=b"",
        )
