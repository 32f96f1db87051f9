"""Praat's pitch and formant trackers, with arrays in and out. Times are file times."""

from typing import Any, NamedTuple

import numpy as np
import parselmouth

from evosynth.analysis.audio import Audio
from evosynth.common.types import Floats

FORMANTS = 5
# Praat's Gaussian window is twice as long as this nominal length.
WINDOW = 0.025
PRE_EMPHASIS_FROM = 50.0
PERIODS_PER_WINDOW = 3
# Frames below this share of the sound's peak count as silent.
SILENCE = 0.03


class PitchTrack(NamedTuple):
    """Arrays of shape (frames,). An unvoiced frame has frequency NaN and strength 0."""

    times: Floats
    frequency: Floats
    strength: Floats

    def at(self, frames: np.ndarray) -> "PitchTrack":
        """Only these frames."""
        return PitchTrack(self.times[frames], self.frequency[frames], self.strength[frames])


class FormantTrack(NamedTuple):
    """`times` is (frames,); the others are (frames, 5), with NaN where Praat found fewer formants."""

    times: Floats
    frequencies: Floats
    bandwidths: Floats


def _sound(audio: Audio) -> Any:
    return parselmouth.Sound(audio.samples, audio.rate)


def pitch_track(
    audio: Audio, *, floor: float, ceiling: float, step: float, silence: float = SILENCE
) -> PitchTrack:
    """Praat's autocorrelation pitch. A sound shorter than three periods of `floor` has no frames."""
    if (len(audio.samples) - 1) * floor <= PERIODS_PER_WINDOW * audio.rate:
        return PitchTrack(np.empty(0), np.empty(0), np.empty(0))
    pitch = _sound(audio).to_pitch_ac(
        time_step=step, pitch_floor=floor, pitch_ceiling=ceiling, silence_threshold=silence
    )
    chosen = pitch.selected_array
    voiced = chosen["frequency"] > 0
    return PitchTrack(
        audio.start + pitch.xs(),
        np.where(voiced, chosen["frequency"], np.nan),
        np.where(voiced, chosen["strength"], 0.0),
    )


def formant_track(audio: Audio, *, ceiling: float, step: float) -> FormantTrack:
    """Praat's Burg analysis with its standard settings: five formants below `ceiling`, a 25 ms window."""
    if audio.duration < WINDOW / 2:
        return FormantTrack(np.empty(0), np.empty((0, FORMANTS)), np.empty((0, FORMANTS)))
    formant = _sound(audio).to_formant_burg(step, FORMANTS, ceiling, WINDOW, PRE_EMPHASIS_FROM)
    times = formant.xs()
    cells = [(number, time) for time in times.tolist() for number in range(1, FORMANTS + 1)]
    frequencies, bandwidths = (
        np.array([read(number, time) for number, time in cells]).reshape(-1, FORMANTS)
        for read in (formant.get_value_at_time, formant.get_bandwidth_at_time)
    )
    return FormantTrack(audio.start + times, frequencies, bandwidths)


def harmonicity(audio: Audio, start: float, end: float, *, floor: float, step: float) -> float:
    """Praat's mean harmonics-to-noise ratio in decibels, by cross-correlation; NaN if nothing is periodic."""
    part = audio.between(start - 1 / floor, end + 1 / floor)
    if part.duration <= 2.1 / floor:
        return np.nan
    decibels = _sound(part).to_harmonicity_cc(step, floor, 0.1, 1.0).values[0]
    periodic = decibels[decibels > -200]
    return float(periodic.mean()) if len(periodic) else np.nan
