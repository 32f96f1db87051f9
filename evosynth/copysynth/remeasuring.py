"""Measuring a sound that was said again against the earlier one, which is all the target that it has."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from msgspec import structs

from evosynth.analysis.audio import Audio
from evosynth.analysis.tracks import formant_track
from evosynth.common.types import Floats
from evosynth.copysynth import verdict
from evosynth.copysynth.body import usual_pitch
from evosynth.copysynth.reading import read_vowel, wav_samples
from evosynth.copysynth.speaking import Performance
from evosynth.copysynth.trajectory import FRAME_STEP, resampled
from evosynth.copysynth.utterance import frame_times, speech_pitch
from evosynth.results.result import FitResult, Segment, Tracks, Vowel
from evosynth.voice.speakers import RATE

_PROBED = 14  # frames
_STEADY_PROBE = np.linspace(0.02, 0.06, 4)
_LOST = 0.15  # the share of voiced frames that may go, at the edges of consonants
_PITCH_SPAN = 2.3


def sound_tracks(wav: bytes, ceiling: float, near_f0: float) -> Floats:
    """(frames, 4) F0 and F1–F3 at `frame_times`, with NaN where there is no voice."""
    sound = Audio(wav_samples(wav), RATE)
    f0 = speech_pitch(sound, max(near_f0 / _PITCH_SPAN, 45), near_f0 * _PITCH_SPAN)
    if np.isnan(f0).all() or not len((track := formant_track(sound, ceiling=ceiling, step=FRAME_STEP)).times):
        return np.column_stack([f0, np.full((len(f0), 3), np.nan)])
    formants = resampled(frame_times(sound.duration), track.times, track.frequencies[:, :3])
    return np.column_stack([f0, formants + 0 * f0[:, np.newaxis]])


def _middle(times: Floats, hertz: Floats) -> Floats:
    """(4,) medians over the voiced frames of the middle half."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a whisper has no such frames
        return np.asarray(np.nanmedian(hertz[np.abs(times / times[-1] - 0.5) <= 0.25], axis=0).round(1))


@dataclass(frozen=True)
class Heard:
    """A result's own sound."""

    f0: float
    """At its middle; if it has no voice, what its speaker's would be."""
    times: Floats
    hertz: Floats  # (times, 4); empty for a steady vowel

    @classmethod
    def of(cls, result: FitResult) -> Self:
        f0 = result.achieved.f0 or usual_pitch(result.speaker)
        if not result.via_points:
            return cls(f0, np.zeros(0), np.zeros((0, 4)))
        hertz = sound_tracks(result.wav, result.ceiling, f0)
        return cls(f0, frame_times(len(wav_samples(result.wav)) / RATE), hertz)

    def clearest(self) -> tuple[Floats, Floats]:
        """The times and pitch of a short stretch that is voiced, and near the usual pitch."""
        off = np.abs(np.log(self.hertz[:, 0] / self.f0))
        if np.isnan(off).all():
            return _STEADY_PROBE, np.full(len(_STEADY_PROBE), self.f0)
        count = min(_PROBED, len(off))
        first = np.convolve(np.nan_to_num(off, nan=1), np.ones(count), "valid").argmin()
        frames = first + np.flatnonzero(np.isfinite(off[first : first + count]))
        frames = frames[2:-2] if len(frames) > 6 else frames
        return self.times[frames], self.hertz[frames, 0]


def remeasured(
    said: Performance,
    earlier: FitResult,
    before: Heard,
    *,
    ceiling: float,
    near_f0: float,
    asked_f0: float | None,
) -> FitResult:
    """Its faults are those of any sound, since its formants were meant to change."""
    stretch, was, tracks, faults = said.duration / earlier.duration, earlier.achieved, None, []

    def stretched(segments: tuple[Segment, ...]) -> tuple[Segment, ...]:
        return tuple(
            Segment(each.name, round(each.start * stretch, 4), round(each.end * stretch, 4))
            for each in segments
        )

    if said.moves:
        times, hertz = frame_times(said.duration), sound_tracks(said.wav, ceiling, near_f0)
        nearest = np.interp(times / stretch, before.times, np.arange(len(before.times))).round().astype(int)
        wanted = before.hertz[nearest]
        counted = np.isfinite(wanted[:, 0])
        lost = int((counted & np.isnan(hertz[:, 0])).sum())
        if lost > _LOST * counted.sum():
            faults.append(f"the voice is gone for {lost / counted.sum():.0%} of the time that it sounded")
        tracks = Tracks(
            times=times.round(6).tolist(),
            target=[Vowel.from_hertz(row) for row in wanted.round(1)],
            achieved=[Vowel.from_hertz(row) for row in hertz.round(1)],
            counted=counted.tolist(),
            breaks=lost,
            segments=stretched(earlier.tracks.segments) if earlier.tracks else (),
        )
    if earlier.stem == "speech":
        achieved, was = _middle(times, hertz), Vowel.from_hertz(_middle(before.times, before.hertz))
    else:
        reading = read_vowel(wav_samples(said.wav), ceilings=[ceiling], near_f0=near_f0, share=0.5)
        achieved = reading.hertz
        is_rough = reading.roughness > verdict.MATCHED_ROUGHNESS or reading.wobble > verdict.MATCHED_WOBBLE
        if np.isnan(reading.f0):
            faults = ["the voice is gone"]
        elif is_rough and not said.moves:
            faults.append("the voice is rough or unsteady")
    if asked_f0 and abs(off := 12 * np.log2(achieved[0] / asked_f0)) > verdict.MATCHED_SEMITONES:
        faults.append(f"F0 is {abs(off):.1f} semitones too {'high' if off > 0 else 'low'}")
    return said.result(
        faults=faults + verdict.body_faults(said, closures=earlier.stem == "speech"),
        name=earlier.name,
        label=earlier.label,
        stem=earlier.stem,
        target=structs.replace(was, f0=asked_f0 or was.f0),
        achieved=Vowel.from_hertz(achieved),
        error=None,
        ceiling=ceiling,
        tracks=tracks,
        labels=stretched(earlier.labels),
        original=earlier.wav,
    )
