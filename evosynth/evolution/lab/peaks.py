"""The paper's analysis: four frequencies from the peaks of one FFT of the whole sound."""

import numpy as np

from evosynth.analysis.audio import Audio
from evosynth.common.types import Floats

_PITCH_RANGE = (50.0, 600.0)
_PITCH_PROMINENCE = 10**1.5  # 15 dB above its surroundings, which noise does not reach
_PITCH_DEPTH = 10**-3.5  # and within 35 dB of the highest peak
_FORMANT_PROMINENCE = 3.0  # dB


def spectral_peaks(audio: Audio, *, ceiling: float) -> Floats:
    """(4,) F0 and F1–F3, with NaN for those not found.

    F0 is the lowest clear peak. The formants are the first three humps in the levels of its harmonics.
    """
    from scipy.signal import find_peaks

    size = 1 << (4 * len(audio.samples)).bit_length()
    windowed = (audio.samples - audio.samples.mean()) * np.hanning(len(audio.samples))
    power, hz = np.abs(np.fft.rfft(windowed, size)) ** 2, np.fft.rfftfreq(size, 1 / audio.rate)
    found = np.full(4, np.nan)

    # Peaks nearer than this are the ripples of a single harmonic whose pitch drifts.
    spacing = 0.6 * _PITCH_RANGE[0] / hz[1]
    lowest, highest = np.searchsorted(hz, _PITCH_RANGE)
    peaks = find_peaks(power[: 2 * highest], height=_PITCH_DEPTH * power[lowest:].max(), distance=spacing)[0]
    for peak in peaks[(peaks >= lowest) & (peaks < highest)]:
        if power[peak] > _PITCH_PROMINENCE * np.median(power[peak // 2 : 3 * peak // 2]):
            found[0] = hz[peak]
            break
    else:
        return found

    # The weight of frequency squared makes up for the slope of the voice's spectrum.
    below = hz < ceiling
    harmonics = np.bincount(np.round(hz[below] / found[0]).astype(int), (power * hz**2)[below])
    levels = 10 * np.log10(harmonics[1:] + 1e-30)
    humps = find_peaks(levels, prominence=_FORMANT_PROMINENCE)[0][:3]
    before, top, after = levels[humps - 1], levels[humps], levels[humps + 1]
    offsets = 0.5 * (before - after) / (before - 2 * top + after)  # the vertex of a parabola
    found[1 : 1 + len(humps)] = found[0] * (humps + 1 + offsets)
    return found
