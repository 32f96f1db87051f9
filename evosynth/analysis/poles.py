"""Linear prediction at many ceilings, all from one spectrum per frame.

Under Praat's Gaussian window, Burg's method and the autocorrelation method find the same poles. The
autocorrelation below any ceiling is a cosine transform of that part of the power spectrum (selective linear
prediction), so no ceiling needs a resampling of its own.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import soxr

from evosynth.analysis.audio import Audio
from evosynth.analysis.tracks import FORMANTS, PRE_EMPHASIS_FROM, WINDOW
from evosynth.common.types import Floats

RATE = 16000
_SIZE = 1024
HZ = np.fft.rfftfreq(_SIZE, 1 / RATE)
# Poles kept from each analysis: three formants, two false ones among them, and F4.
KEPT = 6
# Praat drops poles that are this close to 0 Hz or to the ceiling.
_MARGIN = 50.0


@dataclass(frozen=True)
class Poles:
    """(frames, ceilings, 6) arrays in rising order of frequency, padded with NaN."""

    frequencies: Floats
    bandwidths: Floats


def power_spectra(audio: Audio, times: Floats) -> Floats:
    """(times, 513) power at `HZ` under Praat's window, tilted up by 6 dB an octave."""
    part = audio.between(times[0] - 2 * WINDOW, times[-1] + 2 * WINDOW)
    samples = soxr.resample(part.samples / (np.abs(part.samples).max() or 1.0), part.rate, RATE)
    rising = Audio(np.diff(samples, prepend=samples[0]), RATE, part.start)
    length = round(2 * WINDOW * RATE)
    window = np.exp(-48 * np.linspace(-0.5, 0.5, length) ** 2) - np.exp(-12)
    return np.abs(np.fft.rfft(rising.frames(times, length) * window, _SIZE)) ** 2


def usable_band(spectra: Floats, rate: int) -> float:
    """Where the recording's treble ends: at half its sample rate, or at a telephone's or a codec's cliff."""
    width = 16
    decibels = 10 * np.log10(spectra.mean(axis=0)[:-1].reshape(-1, width).mean(axis=1) + 1e-30)
    above = np.maximum.accumulate(decibels[::-1])[::-1]
    edges = HZ[width::width]
    # What is left above a cliff is far below both the vowel and the band just under it.
    is_cliff = (above[3:] < decibels[:-3] - 30) & (above[3:] < above[0] - 50) & (edges[:-3] >= 3000)
    is_cliff &= above[3:] < above[-2] + 6
    cliff = edges[1 + is_cliff.argmax()] if is_cliff.any() else np.inf
    return float(min(cliff, rate / 2 if rate > RATE else 0.475 * rate, 0.475 * RATE))


def find_poles(spectra: Floats, ceilings: Floats, band: float) -> Poles:
    """The poles of five formants below each ceiling. Above `band`, fewer poles keep the same spacing."""
    tops = np.minimum(ceilings, band)
    orders = np.maximum(np.round(2 * FORMANTS * tops / ceilings).astype(int), 6)
    frequencies, bandwidths = np.full((2, len(spectra), len(ceilings), KEPT), np.nan)
    for order in set(orders.tolist()):
        chosen = np.flatnonzero(orders == order)
        lags = np.stack([spectra @ _cosines(top, order) for top in tops[chosen].tolist()], axis=1)
        roots = _roots(_levinson(lags))
        top = tops[chosen, None]
        hz = np.angle(roots) / np.pi * top
        hz[(hz < _MARGIN) | (hz > top - _MARGIN)] = np.nan
        rising = hz.argsort(axis=-1)[..., :KEPT]
        widths = np.abs(np.log(np.abs(roots) + 1e-30)) * 2 / np.pi * top
        frequencies[:, chosen] = np.take_along_axis(hz, rising, -1)
        bandwidths[:, chosen] = np.take_along_axis(widths, rising, -1)
    return Poles(frequencies, np.where(np.isnan(frequencies), np.nan, bandwidths))


@lru_cache(maxsize=128)
def _cosines(top: float, order: int) -> Floats:
    """(513, order + 1): from `power_spectra` to the autocorrelation that Praat would see below `top`."""
    hz = HZ + 0.01
    keep = np.exp(-np.pi * PRE_EMPHASIS_FROM / top)
    emphasis = (1 + keep**2 - 2 * keep * np.cos(np.pi * hz / top)) / np.sin(np.pi * hz / RATE) ** 2
    weight = emphasis * np.clip((top - hz) / HZ[1] + 0.5, 0, 1)
    # The lowest bins hold no voice, and undoing the difference there would only magnify leakage.
    weight[:2] = weight[2]
    return np.asarray(weight[:, None] * np.cos(np.pi / top * hz[:, None] * np.arange(order + 1)))


def _levinson(lags: Floats) -> Floats:
    """The predictor polynomials (..., order + 1) of autocorrelations (..., order + 1)."""
    polynomial = np.zeros_like(lags)
    polynomial[..., 0] = 1
    error = lags[..., 0] * (1 + 1e-9) + 1e-30
    for order in range(1, lags.shape[-1]):
        reflection = -(polynomial[..., :order] * lags[..., order:0:-1]).sum(axis=-1) / error
        polynomial[..., 1 : order + 1] += reflection[..., None] * polynomial[..., order - 1 :: -1]
        error = error * (1 - reflection**2)
    return polynomial


def _roots(polynomials: Floats) -> np.ndarray:
    order = polynomials.shape[-1] - 1
    companions = np.zeros((*polynomials.shape[:-1], order, order))
    companions[..., 0, :] = -polynomials[..., 1:]
    companions[..., np.arange(1, order), np.arange(order - 1)] = 1
    return np.linalg.eigvals(companions)
