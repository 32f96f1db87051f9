"""What Praat's trackers hear along a moving vowel, and how near that is to its course."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evosynth.analysis.audio import Audio
from evosynth.analysis.tracks import PERIODS_PER_WINDOW, WINDOW, formant_track, pitch_track
from evosynth.common.types import Floats
from evosynth.evolution import judging
from evosynth.evolution.listening import Reading
from evosynth.evolution.moving.course import Course, resampled
from evosynth.voice.praat import FADE
from evosynth.voice.speakers import RATE, Speaker

_STEP = 0.01
_JUMP = 0.25  # in log pitch between frames, beyond the target's own movement
_FAINT = 15  # decibels below the loudest frame, beyond which a vowel is being lost
_BREAK_COST = 0.1
_WORST = 2 * judging.MATCHED_FORMANT


@dataclass(frozen=True)
class Following:
    """A sound's tracks at the times of its course. NaN stands for what could not be heard."""

    course: Course
    f0: Floats  # (frames,)
    formants: Floats  # (ceilings, frames, 3)
    breaks: int  # pitch frames, anywhere in the sound, that are unvoiced or follow a jump
    readings: list[Reading]  # one for each checkpoint

    @property
    def misses(self) -> Floats:
        """(ceilings, 3) mean absolute relative errors over the counted frames. A missing formant is 1."""
        counted = self.course.counted
        relative = self.formants[:, counted] / self.course.hertz[counted, 1:] - 1
        return np.asarray(np.fmin(np.abs(relative), 1).mean(axis=1))

    def errors(self, tubes: Floats) -> Floats:
        """(checkpoints,) errors of `fit`, given the (checkpoints, 8) resonances of the tract."""
        heard = zip(self.readings, self.course.goals, tubes, strict=True)
        return np.array([judging.fit_error(reading, goal, tube) for reading, goal, tube in heard])

    def error(self, tubes: Floats) -> float:
        """What the search minimises."""
        mean = np.average(self.errors(tubes), weights=self.course.goal_weights)
        return float(mean + _BREAK_COST * (self.breaks > 0) + self.breaks / len(self.f0))

    def compensated(self, tubes: Floats, gains: Floats | float = 1.0) -> Floats:
        """(checkpoints, 3) resonances that should read as the course's formants."""
        heard = zip(self.readings, self.course.goals, tubes, strict=True)
        return np.array([judging.compensated(reading, goal, tube, gains) for reading, goal, tube in heard])

    def shortfalls(self, tubes: Floats) -> list[str]:
        """Why the sound does not count as matched. The list is empty if it does."""
        course = self.course
        if np.isnan(self.f0[course.counted]).all():
            return ["the sound is not voiced"]
        found = ["the voice breaks"] * (self.breaks > 0)
        off = np.nanmean(np.abs(12 * np.log2(self.f0 / course.hertz[:, 0]))[course.counted])
        if off > judging.MATCHED_SEMITONES:
            found.append(f"F0 is {off:.1f} semitones off on average")
        counted = [index for index, frames in enumerate(course.stretches) if course.counted[frames].all()]
        local = (np.array([reading.formants[0] for reading in self.readings]) / course.goals[:, 1:])[counted]
        for number, (mean, misses) in enumerate(zip(self.misses[0], np.abs(local.T - 1), strict=True), 1):
            if mean > judging.MATCHED_FORMANT:
                found.append(f"F{number} is {mean:.1%} off on average")
            elif misses.max(initial=0) > _WORST:
                time = course.checkpoints[counted[misses.argmax()]]
                found.append(f"F{number} is {misses.max():.1%} off at {time:.2f} s")
        if not found and self.misses[1:3].mean() > judging.MATCHED_NEIGHBOURS:
            found.append("the formants do not hold at neighbouring ceilings")
        if not found and any(judging.unexplained(self.readings[i], tubes[i]).any() for i in counted):
            found.append("a measured formant is not a resonance of the tract")
        if any(self.readings[index].roughness > judging.MATCHED_ROUGHNESS for index in counted):
            found.append("the voice is rough or unsteady")
        return found


def follow(samples: Floats, course: Course, *, ceilings: Sequence[float], speaker: Speaker) -> Following:
    """Track a sound at 22050 Hz that lasts as long as the course."""
    times, wanted_f0 = course.times, np.clip(course.hertz[:, 0], *speaker.pitch_range)
    audio = Audio(np.nan_to_num(samples - samples.mean(), posinf=0, neginf=0), RATE)
    # The range reaches past half and double the pitch, so that a voice that jumps is noticed.
    floor = max(float(np.median(wanted_f0)) / 2.3, 1.02 * PERIODS_PER_WINDOW / audio.duration)
    pitch = pitch_track(audio, floor=floor, ceiling=max(2.5 * wanted_f0.max(), 1.5 * floor), step=_STEP)
    f0, strength = resampled(times, pitch.times, np.column_stack([pitch.frequency, pitch.strength])).T
    is_whole = np.abs(pitch.times - audio.duration / 2) <= max(audio.duration / 2 - 2 * FADE, _STEP)
    logs = np.log(pitch.frequency[is_whole])
    breaks = int(np.isnan(logs).sum() + (np.abs(np.diff(logs)) > _JUMP).sum())

    formants = np.full((len(ceilings), len(times), 3), np.nan)
    for index, ceiling in enumerate(ceilings if np.isfinite(f0).any() else ()):
        track = formant_track(audio, ceiling=ceiling, step=_STEP)
        formants[index] = resampled(times, track.times, track.frequencies[:, :3])
    formants[:, np.isnan(f0)] = np.nan

    # As ratios to the course, a moving stretch can be summarised as a steady one is.
    pitches, ratios = f0 / course.hertz[:, 0], np.nan_to_num(formants / course.hertz[:, 1:], nan=2.0)
    power = (audio.frames(times, round(WINDOW * RATE)) ** 2).mean(axis=1) + 1e-30
    faintness = np.maximum(10 * np.log10(power.max() / power) - _FAINT, 0) / _FAINT
    readings = []
    for frames, goal in zip(course.stretches, course.goals, strict=True):
        medians = np.median(ratios[:, frames], axis=1)
        flutter = float(np.minimum(np.abs(ratios[0, frames] / medians[0] - 1), 1).mean())
        pitch_ratio = float(np.median(pitches[frames]))
        heard = goal[1:] * medians if np.isfinite(pitch_ratio) else np.full_like(medians, np.nan)
        roughness, swell = 1 - strength[frames].min(), faintness[frames].mean()
        readings.append(Reading(goal[0] * pitch_ratio, heard, flutter, roughness, 0.0, swell))
    return Following(course, f0, formants, breaks, readings)
