"""What Praat's trackers find in a steady synthetic vowel."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import soundfile

from evosynth.analysis.audio import Audio
from evosynth.analysis.tracks import PERIODS_PER_WINDOW, WINDOW, formant_track, pitch_track
from evosynth.common.types import Flags, Floats
from evosynth.voice.speakers import RATE

FORMANT_STEP = WINDOW / 4  # Praat's default
_PITCH_STEP = 0.01
_QUIETEST = 1e-5  # pascals from one sample to the next; a voice has hundreds of times as much


class Reading(NamedTuple):
    """NaN stands for what could not be heard."""

    f0: float
    formants: Floats  # (ceilings, 3), medians over the frames
    roughness: float  # 1 − the periodicity of the worst frame; 1 if the voice breaks
    wobble: float  # the relative range of the pitch

    @property
    def hertz(self) -> Floats:
        """F0, and F1–F3 at the first ceiling."""
        return np.append(self.f0, self.formants[0])


def wav_samples(wav: bytes) -> Floats:
    return np.asarray(soundfile.read(io.BytesIO(wav))[0])


def read_vowel(samples: Floats, *, ceilings: Sequence[float], near_f0: float, share: float = 1.0) -> Reading:
    """Measure the middle `share` of a sound at 22050 Hz. A silent or unvoiced sound has no formants.

    The pitch range reaches past half and double `near_f0`, so that a voice that has jumped is noticed.
    """
    unheard = Reading(np.nan, np.full((len(ceilings), 3), np.nan), 1.0, np.nan)
    if not np.isfinite(samples).all() or np.diff(samples).std() < _QUIETEST:
        return unheard
    audio = Audio(samples - samples.mean(), RATE)

    def middle(times: Floats) -> Flags:
        distances = np.abs(times - audio.duration / 2)
        return np.asarray(distances <= max(share * audio.duration / 2, distances.min() + 1e-9))

    floor = max(near_f0 / 2.3, 1.02 * PERIODS_PER_WINDOW / audio.duration)
    pitch = pitch_track(audio, floor=floor, ceiling=max(2.5 * near_f0, 1.5 * floor), step=_PITCH_STEP)
    frames = middle(pitch.times)
    voiced = pitch.frequency[frames][pitch.strength[frames] > 0]
    if 2 * len(voiced) <= frames.sum():
        return unheard
    f0 = float(np.median(voiced))

    tracks = [formant_track(audio, ceiling=ceiling, step=FORMANT_STEP) for ceiling in ceilings]
    # A frame that lacks a formant counts as far too high, which a median shrugs off.
    found = [np.nan_to_num(track.frequencies[middle(track.times), :3], nan=np.inf) for track in tracks]
    formants = np.array([np.median(frequencies, axis=0) for frequencies in found])
    formants[np.isinf(formants)] = np.nan
    return Reading(f0, formants, 1 - pitch.strength[frames].min(), float(np.ptp(voiced)) / f0)
