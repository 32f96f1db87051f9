"""What the search compares in a recording and in a candidate, frame by frame."""

import math

import numba
import numpy as np
from numpy.typing import NDArray

from evosynth.analysis.likeness import WINDOW, band_edges, mel_bank
from evosynth.common.types import Floats, Integers
from evosynth.voice.speakers import RATE

BAND_COUNT = 29
"""The 24 bands of the spectral distance, and five more that reach 7800 Hz."""
CENTRES = band_edges(BAND_COUNT)[1:-1]

# The columns of a frame. Levels are decibels, and frequencies semitones above 1 Hz.
BANDS = slice(0, BAND_COUNT)
PITCH, NOISE, H1_H2, RIVAL = range(BAND_COUNT, BAND_COUNT + 4)
FORMANTS = slice(BAND_COUNT + 4, BAND_COUNT + 7)
COLUMNS = BAND_COUNT + 7

QUIETEST = -10.0
"""The level of a band in silence. A vowel from Praat has about 70 dB in its strongest."""
NOISE_RANGE = (-40.0, 3.0)
"""`NOISE` is the aperiodic power over the periodic: minus the harmonics-to-noise ratio."""
VOICED_BELOW = -1.5
RIVAL_RANGE = (-1.0, 3.0)
"""`RIVAL` is by how many tenths another period, such as a doubled one, correlates better than `PITCH`'s.
Above 0, a tracker would hear that one."""

_FFT_SIZE = 1024
_TAPER = np.hanning(round(WINDOW * RATE)).astype(np.float32)
_BANK = mel_bank(np.fft.rfftfreq(_FFT_SIZE, 1 / RATE), BAND_COUNT).T
_BANK = _BANK[: np.flatnonzero(_BANK.any(axis=1))[-1] + 1].astype(np.float32)
_FULL_SCALE = 50.0
_PITCH_SPAN = 2.3  # past half and double the pitch, so that a voice that has jumped is noticed
_CORRELATED = round(RATE / 60)  # samples, as in Praat's harmonicity with a floor of 60 Hz
_LONGEST_PERIOD = round(RATE / 45)
_NEAR = 1.42
_OCTAVE_COST = 0.01  # as in Praat
_MARGIN = 2 * _LONGEST_PERIOD + _CORRELATED


def hz_to_semitones(hertz: Floats | float) -> Floats:
    return np.asarray(12 * np.log2(hertz))


def semitones_to_hz(semitones: Floats | float) -> Floats:
    return np.asarray(np.exp2(semitones / 12))


def frame_features(sounds: Floats, times: Floats, f0: Floats, *, smoothed: bool = True) -> Floats:
    """(n, times, COLUMNS) for (n, samples) at 22050 Hz, whose pitch should be near `f0` (..., times).

    Bands that are `smoothed` over one harmonic show the envelope and not the pitch.
    The formants are left NaN.
    """
    padded = np.pad(
        np.nan_to_num(sounds.astype(np.float32), posinf=0, neginf=0), ((0, 0), (_MARGIN, _MARGIN))
    )
    centres = _MARGIN + np.round(times * RATE).astype(int)
    periods = np.array(np.broadcast_to(RATE / f0, (len(sounds), len(times))), order="C")
    features = np.full((*periods.shape, COLUMNS), np.nan)
    features[..., PITCH : RIVAL + 1] = _voice(padded, centres, periods)

    frames = padded[:, centres[:, np.newaxis] + np.arange(len(_TAPER)) - len(_TAPER) // 2]
    frames -= (frames @ _TAPER / _TAPER.sum())[..., np.newaxis]
    spectra = np.fft.rfft(frames * _TAPER, _FFT_SIZE)
    widths = _FFT_SIZE / periods.ravel() if smoothed else np.ones(periods.size)
    envelopes = _smoothed(spectra.reshape(periods.size, -1), widths, len(_BANK))
    power = (envelopes @ _BANK).reshape(*periods.shape, -1)
    features[..., BANDS] = 10 * np.log10(power * 10 ** (_FULL_SCALE / 10) + 10 ** (QUIETEST / 10))
    return features


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _smoothed(spectra: NDArray[np.complexfloating], widths: Floats, bins: int) -> Floats:
    """The mean power within `widths` bins around each of the first `bins`."""
    envelopes, sums = np.empty((len(spectra), bins), np.float32), np.zeros(spectra.shape[1] + 1)
    for row in range(len(spectra)):
        for k in range(spectra.shape[1]):
            sums[k + 1] = sums[k] + spectra[row, k].real ** 2 + spectra[row, k].imag ** 2
        for k in range(bins):
            low, high = max(k + 0.5 - widths[row] / 2, 0.0), k + 0.5 + widths[row] / 2
            below = sums[int(low)] + low % 1 * (sums[int(low) + 1] - sums[int(low)])
            above = sums[int(high)] + high % 1 * (sums[int(high) + 1] - sums[int(high)])
            envelopes[row, k] = max(above - below, 0.0) / widths[row]
    return envelopes


@numba.njit(fastmath=True, forceinline=True, error_model="numpy")
def _correlation(early: Floats, late: Floats) -> float:
    product = early_power = late_power = np.float32(0)
    for k in range(len(early)):
        product += early[k] * late[k]
        early_power += early[k] * early[k]
        late_power += late[k] * late[k]
    return float(product / (math.sqrt(early_power) * math.sqrt(late_power) + 1e-20))


@numba.njit(forceinline=True, error_model="numpy")
def _period(around: Floats, expected: float, scores: Floats) -> tuple[float, float, float]:
    """At the middle of `around`: the best period near the expected, its correlation, and a rival's lead."""
    shortest, longest = max(int(expected / _PITCH_SPAN), 2), min(int(expected * _PITCH_SPAN), _LONGEST_PERIOD)
    for lag in range(shortest - 1, longest + 2):
        first = (len(around) - lag - _CORRELATED) // 2
        scores[lag] = _correlation(
            around[first : first + _CORRELATED], around[first + lag : first + lag + _CORRELATED]
        )
    period, strength, best, rival = expected, 0.0, -1.0, -1.0
    for lag in range(shortest, longest + 1):
        before, peak, after = scores[lag - 1], scores[lag], scores[lag + 1]
        if before < peak >= after:
            shift = 0.5 * (after - before) / (2 * peak - before - after)
            height = peak + 0.25 * (after - before) * shift
            merit = height - _OCTAVE_COST * math.log2(lag / expected)
            if not 1 / _NEAR < lag / expected < _NEAR:
                rival = max(rival, merit)
            elif merit > best:
                period, strength, best = lag + shift, height, merit
    return period, strength, rival - max(best, 0.0)


@numba.njit(fastmath=True, forceinline=True, error_model="numpy")
def _first_harmonics(around: Floats, period: float) -> float:
    """H1 − H2 in a Hann window of four periods."""
    size = int(4 * period)
    first, turn = (len(around) - size) // 2, np.exp(2j * math.pi / period)
    taper_turn = np.exp(2j * math.pi / size)
    phase, taper, one, two = 1 + 0j, 1 + 0j, 0j, 0j
    for k in range(size):
        weighted = around[first + k] * (1 - taper.real) * phase
        one, two = one + weighted, two + weighted * phase
        phase, taper = phase * turn, taper * taper_turn
    return 20 * math.log10((abs(one) + 1e-9) / (abs(two) + 1e-9))


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _voice(sounds: Floats, centres: Integers, periods: Floats) -> Floats:
    """(n, frames, 4): the columns from PITCH to RIVAL."""
    found, scores = np.empty((*periods.shape, 4)), np.empty(_LONGEST_PERIOD + 2)
    for row in range(len(sounds)):
        for frame, centre in enumerate(centres):
            around = sounds[row, centre - _MARGIN : centre + _MARGIN]
            around = around - around[_MARGIN - _CORRELATED : _MARGIN + _CORRELATED].mean()
            period, strength, rival = _period(around, periods[row, frame], scores)
            noise = 10 * math.log10(max(1 - strength, 1e-9) / max(strength, 1e-9))
            found[row, frame, 0] = 12 * math.log2(RATE / period)
            found[row, frame, 1] = min(max(noise, NOISE_RANGE[0]), NOISE_RANGE[1])
            found[row, frame, 2] = _first_harmonics(around, period)
            found[row, frame, 3] = min(max(10 * rival, RIVAL_RANGE[0]), RIVAL_RANGE[1])
    return found
