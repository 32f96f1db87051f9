"""Telling at once whether a recording can be speech."""

import numpy as np

from evosynth.analysis.audio import Audio
from evosynth.analysis.tracks import pitch_track
from evosynth.common.errors import EvosynthError
from evosynth.common.types import Floats

_SILENT = 1e-4  # of full scale: three steps of a 16-bit file
_STATIONARY = 4.0  # decibels by which the bands of steady noise vary
_WINDOW, _APART = 0.08, 0.08
_PERSISTENT, _LONGEST_VOWEL = 0.7, 0.9


def require_speech(audio: Audio) -> None:
    """Refuse silence, noise and music."""
    if np.ptp(audio.samples) < 2 * _SILENT:
        raise EvosynthError(f"{audio.name} is silent.")
    pitch = pitch_track(audio, floor=max(60, 3.1 / audio.duration), ceiling=600, step=0.02)
    if (pitch.strength > 0.6).sum() <= 0.03 * len(pitch.times) and _variation(audio) < _STATIONARY:
        raise EvosynthError(f"{audio.name} holds only noise, with no voice and no syllables.")
    if audio.duration > _LONGEST_VOWEL and _persistence(audio) > _PERSISTENT:
        raise EvosynthError(
            f"{audio.name} holds steady tones like music, not speech; `glide` copies a sustained vowel."
        )


def _spectra(audio: Audio, step: float) -> Floats:
    """(frames, bins) powers from 200 to 3500 Hz."""
    size = round(_WINDOW * audio.rate)
    times = np.arange(audio.start + _WINDOW / 2, audio.end - _WINDOW / 2 + 1e-6, step)
    hertz = np.fft.rfftfreq(size, 1 / audio.rate)
    is_kept = (hertz > 200) & (hertz < 3500)
    power = np.abs(np.fft.rfft(audio.frames(times, size) * np.hanning(size))) ** 2
    return np.asarray(power[:, is_kept] + 1e-20)


def _variation(audio: Audio) -> float:
    """Decibels by which the spectrum's coarse shape changes over time, whatever its level does."""
    bands = 10 * np.log10([part.mean(axis=1) for part in np.array_split(_spectra(audio, 0.02), 6, axis=1)])
    bands = bands[:, bands.max(axis=0) > bands.max() - 40]
    return float((bands - bands.mean(axis=0)).std(axis=1).max()) if bands.shape[1] > 5 else np.inf


def _persistence(audio: Audio) -> float:
    """The median correlation of the spectrum's fine structure with itself a little later.

    A talker's harmonics stand still for a vowel at most, and those of notes do so throughout.
    """
    power = _spectra(audio, _APART / 2)
    levels = np.log(np.maximum(power, 1e-4 * power.max(axis=1, keepdims=True)))
    fine = levels[:, 7:-7] - np.lib.stride_tricks.sliding_window_view(levels, 15, axis=1).mean(axis=-1)
    fine /= np.linalg.norm(fine, axis=1, keepdims=True) + 1e-12
    loudness = np.minimum(power.sum(axis=1)[2:], power.sum(axis=1)[:-2])
    correlations = (fine[2:] * fine[:-2]).sum(axis=1)[loudness >= 0.01 * loudness.max()]
    return float(np.median(correlations)) if len(correlations) * _APART / 2 > _LONGEST_VOWEL else 0.0
