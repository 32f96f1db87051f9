"""What Praat's trackers find along a vowel that moves, and whether that counts as matched."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evosynth.analysis import likeness
from evosynth.analysis.audio import Audio
from evosynth.analysis.tracks import PERIODS_PER_WINDOW, formant_track, pitch_track
from evosynth.common.types import Floats
from evosynth.copysynth import verdict
from evosynth.copysynth.contour import Contour
from evosynth.copysynth.reading import wav_samples
from evosynth.copysynth.speaking import Performance
from evosynth.copysynth.trajectory import resampled
from evosynth.results.result import FitResult, Tracks, Vowel
from evosynth.voice.praat import FADE
from evosynth.voice.speakers import RATE

_STEP = 0.01
_JUMP = 0.25  # in log pitch between frames
_WORST, _STRETCH = 2 * verdict.MATCHED_FORMANT, 5  # the error allowed in the median of so many frames


class Tracked(NamedTuple):
    """A sound's tracks at the times of its contour. NaN stands for what could not be found."""

    f0: Floats  # (frames,)
    strength: Floats
    formants: Floats  # (ceilings, frames, 3)
    breaks: int  # pitch frames, anywhere in the sound, that are unvoiced or follow a jump


def track(said: Performance, contour: Contour, ceilings: Sequence[float]) -> Tracked:
    audio, times = Audio(wav_samples(said.wav), RATE), contour.times
    wanted_f0 = np.array([said.recipe.speaker.nearest_f0(f0) for f0 in contour.hertz[:, 0]])
    # The range reaches past half and double the pitch, so that a voice that jumps is noticed.
    floor = max(float(np.median(wanted_f0)) / 2.3, 1.02 * PERIODS_PER_WINDOW / audio.duration)
    pitch = pitch_track(
        audio, floor=floor, ceiling=max(2.5 * wanted_f0.max(), 1.5 * floor), step=_STEP, silence=0.01
    )
    f0, strength = resampled(times, pitch.times, np.column_stack([pitch.frequency, pitch.strength])).T
    is_whole = np.abs(pitch.times - audio.duration / 2) <= max(audio.duration / 2 - 2 * FADE, _STEP)
    logs = np.log(pitch.frequency[is_whole])
    formants = np.full((len(ceilings), len(times), 3), np.nan)
    for index, ceiling in enumerate(ceilings if np.isfinite(f0).any() else ()):
        found = formant_track(audio, ceiling=ceiling, step=_STEP)
        formants[index] = resampled(times, found.times, found.frequencies[:, :3])
    formants[:, np.isnan(f0)] = np.nan
    return Tracked(f0, strength, formants, int(np.isnan(logs).sum() + (np.abs(np.diff(logs)) > _JUMP).sum()))


def _faults(heard: Tracked, contour: Contour, misses: Floats) -> list[str]:
    """`misses` are the (ceilings, counted frames, 3) errors of the formants."""
    counted = contour.counted
    if np.isnan(heard.f0[counted]).all():
        return ["the sound is not voiced"]
    faults = ["the voice breaks"] * (heard.breaks > 0)
    off = np.nanmean(np.abs(12 * np.log2(heard.f0 / contour.hertz[:, 0]))[counted])
    if off > verdict.MATCHED_SEMITONES:
        faults.append(f"F0 is {off:.1f} semitones off on average")
    stretches = np.array_split(np.arange(counted.sum()), max(counted.sum() // _STRETCH, 1))
    local = np.array([np.median(misses[0, frames], axis=0) for frames in stretches])
    for number, (mean, worst) in enumerate(zip(misses[0].mean(axis=0), local.T, strict=True), 1):
        if mean > verdict.MATCHED_FORMANT:
            faults.append(f"F{number} is {mean:.1%} off on average")
        elif worst.max() > _WORST:
            time = contour.times[counted][stretches[worst.argmax()]].mean()
            faults.append(f"F{number} is {worst.max():.1%} off at {time:.2f} s")
    if not faults and not contour.target.is_recorded and misses[1:3].mean() > verdict.MATCHED_NEIGHBOURS:
        faults.append("the formants do not hold at neighbouring ceilings")
    if not contour.target.is_recorded and (1 - heard.strength[counted]).max() > verdict.MATCHED_ROUGHNESS:
        faults.append("the voice is rough or unsteady")
    return faults


def moving_result(said: Performance, contour: Contour, consonant: float | None = None) -> FitResult:
    """`consonant` is a time at which the recording is no vowel."""
    target, counted = contour.target, contour.counted
    heard = track(said, contour, verdict.check_ceilings(target)[:3])
    misses = verdict.formant_errors(heard.formants, contour.hertz[:, 1:])[:, counted]
    found = None
    if target.is_recorded and target.audio:
        sound = likeness.resampled(Audio(wav_samples(said.wav), RATE))
        found = verdict.compared(
            likeness.moving_levels(target.audio), likeness.moving_levels(sound), target.voice, sound
        )
    faults = (
        []
        if consonant is None
        else [f"there seems to be a consonant at {consonant:.2f} s, which `copy` can say"]
    )
    return said.result(
        faults=faults
        + _faults(heard, contour, misses)
        + verdict.likeness_faults(found)
        + verdict.body_faults(said),
        error=float(misses[0].mean()) if np.isfinite(heard.f0).any() else None,
        likeness=found,
        tracks=Tracks(
            times=contour.times.round(6).tolist(),
            target=[Vowel.from_hertz(row) for row in contour.hertz.round(1)],
            achieved=[
                Vowel.from_hertz(row) for row in np.column_stack([heard.f0, heard.formants[0]]).round(1)
            ],
            counted=counted.tolist(),
            breaks=heard.breaks,
            segments=contour.segments,
        ),
        **verdict.middle_fields(said, target)[1],
    )
