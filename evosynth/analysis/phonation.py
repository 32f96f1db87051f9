"""Voice quality: the levels of harmonics, cepstral peak prominence and harmonics-to-noise ratio."""

from dataclasses import replace

import msgspec
import numpy as np

from evosynth.analysis.audio import Audio
from evosynth.analysis.harmonics import HarmonicSpectrum, window_length
from evosynth.analysis.likeness import resampled
from evosynth.analysis.tracks import PRE_EMPHASIS_FROM, harmonicity
from evosynth.common.types import Floats

_RATE = 16000
_SIZE = 4096
# Praat's standard cepstrogram: up to 5000 Hz, in a Gaussian window of 0.1 s.
_CEPSTRUM_RATE, _CEPSTRUM_WINDOW, _CEPSTRUM_SIZE = 10000, 1000, 1024
_PRAATS_FLOOR = 75.0
_MARGIN = 0.06


class Phonation(msgspec.Struct, frozen=True):
    """In decibels. Without a pitch there is only `cpp`. The corrected values are H1*–H2* and H1*–A3*."""

    h1_h2: float | None = None
    h1_h2_corrected: float | None = None
    h1_a3_corrected: float | None = None
    cpp: float | None = None
    hnr: float | None = None


def measure_phonation(audio: Audio, times: Floats, f0: Floats, formants: Floats) -> Phonation:
    """Voice quality over rising `times`. `f0` is (times,) and NaN if unvoiced; `formants` is (times, 3)."""
    audio = audio.between(times[0] - _MARGIN, times[-1] + _MARGIN)
    centred = audio.samples - audio.samples.mean()
    audio = resampled(replace(audio, samples=centred / (np.ptp(centred) or 1.0)), _RATE)
    voiced = np.isfinite(f0)
    if not voiced.any():
        return Phonation(cpp=_rounded(cepstral_peak_prominence(audio, times, 60, 500).mean()))
    lowest, highest = f0[voiced].min() / 1.25, f0[voiced].max() * 1.25
    cpp = cepstral_peak_prominence(audio, times, lowest, highest).mean()
    rows = [
        _differences(audio, *frame) for frame in zip(times[voiced], f0[voiced], formants[voiced], strict=True)
    ]
    step = max(0.01, float(np.ptp(times)) / (len(times) + 1))
    hnr = harmonicity(
        audio, times[0] - step / 2, times[-1] + step / 2, floor=min(_PRAATS_FLOOR, lowest), step=step
    )
    return Phonation(*map(_rounded, (*np.median(rows, axis=0), cpp, hnr)))


def _rounded(decibels: float) -> float | None:
    return round(float(decibels), 2) if np.isfinite(decibels) else None


def _differences(audio: Audio, time: float, f0: float, formants: Floats) -> tuple[float, float, float]:
    """H1–H2, H1*–H2* and H1*–A3* in a window of four periods."""
    spectrum = HarmonicSpectrum(audio.frames(np.array([time]), window_length(f0, _RATE))[0], _RATE, _SIZE)
    third = spectrum.peak(formants[2], max(0.6 * f0, 0.05 * formants[2]))
    h1, h2, a3 = 10 * np.log10([*spectrum.first_two(f0), spectrum.power[third]])
    source_h1 = h1 - _resonance_gain(f0, formants[:2])
    source_h2 = h2 - _resonance_gain(2 * f0, formants[:2])
    return h1 - h2, source_h1 - source_h2, source_h1 - a3 + _resonance_gain(spectrum.hertz[third], formants)


def _resonance_gain(hz: float, formants: Floats) -> float:
    """The decibels that `formants` add at a frequency. Typical bandwidths serve better than measured ones."""
    poles = np.exp(np.pi * (2j * formants - (80 + 0.024 * formants)) / _RATE)
    delay = np.exp(-2j * np.pi * hz / _RATE)
    gains = np.abs(1 - poles) ** 2 / np.abs((1 - poles * delay) * (1 - poles.conj() * delay))
    return float(20 * np.log10(gains).sum())


def cepstral_peak_prominence(audio: Audio, times: Floats, lowest: float, highest: float) -> Floats:
    """(times,) decibels from a straight trend to the cepstrum's peak between two pitches, as in Praat."""
    audio = resampled(audio, _CEPSTRUM_RATE)
    keep = np.exp(-2 * np.pi * PRE_EMPHASIS_FROM / _CEPSTRUM_RATE)
    rising = replace(audio, samples=audio.samples - keep * np.append(0, audio.samples[:-1]))
    window = np.exp(-48 * np.linspace(-0.5, 0.5, _CEPSTRUM_WINDOW) ** 2) - np.exp(-12)
    frames = rising.frames(times, _CEPSTRUM_WINDOW)
    power = np.abs(np.fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * window, _CEPSTRUM_SIZE)) ** 2
    cepstra = np.fft.irfft(np.log(power + 1e-300))[:, : _CEPSTRUM_SIZE // 2]
    decibels = 10 * np.log10(cepstra**2 + 1e-30)
    lags = np.arange(_CEPSTRUM_SIZE // 2) / _CEPSTRUM_RATE
    slopes, levels = np.polyfit(lags[lags >= 0.001], decibels[:, lags >= 0.001].T, 1)
    peaks = np.where((lags >= 1 / highest) & (lags <= 1 / lowest), decibels, -np.inf).argmax(axis=1)
    return np.asarray(decibels[np.arange(len(times)), peaks] - levels - slopes * lags[peaks])
