"""Tests of a tracked pitch. A tracker also follows rumble, hum, a ringing F1, and every second cycle."""

from functools import cache

import numpy as np

from evosynth.analysis.audio import Audio
from evosynth.analysis.tracks import PitchTrack
from evosynth.common.types import Flags, Floats

RATE = 8000
"""The sample rate of every sound given to this module."""
_SIZE = 2048
_HZ = np.fft.rfftfreq(_SIZE, 1 / RATE)
_WINDOW = np.hanning(round(0.06 * RATE))
_ENOUGH_FRAMES = 12
# Whispers stay below this whitened correlation, and voices above it even in noise 10 dB down.
_LEAST_CORRELATION = 0.3
_MAINS = np.array([50, 60])
_HARMONICS = 4


def ringing(bright: Audio, pitch: PitchTrack) -> Floats:
    """The high pitches that are really F1, dying away between the pulses of a deep voice."""
    high = pitch.frequency > 250
    energy = np.cumsum(bright.frames(pitch.times[high], round(0.03 * RATE)) ** 2, axis=1)
    span = round(0.008 * RATE)
    recent = energy[:, span:] - energy[:, :-span]
    # A dip with more energy on both sides; the start or the end of a vowel has more on one side only.
    before = np.maximum.accumulate(recent, axis=1)
    after = np.maximum.accumulate(recent[:, ::-1], axis=1)[:, ::-1]
    return pitch.frequency[high][(np.minimum(before, after) > 2.5 * recent).any(axis=1)]


def _is_mains(frequency: Floats) -> Flags:
    return np.asarray(np.abs(frequency[:, None] / _MAINS - 1).min(axis=1) < 0.03)


def is_hum(pitch: PitchTrack, decibels: Floats) -> Flags:
    """The quiet frames that have the pitch of the mains."""
    return np.asarray(_is_mains(pitch.frequency) & (decibels < decibels.max(initial=-np.inf) - 10))


def is_voice(whole: Audio, bright: Audio, run: PitchTrack, searched: int) -> bool:
    """Whether a `run` of voiced frames, found among `searched` frames, is a voice.

    Rumble can pass for a pitch, but a voice repeats in its higher harmonics too, or holds its pitch.
    """
    periods = 1 / run.frequency
    length = round(0.025 * RATE)
    before = bright.frames(run.times - periods / 2, length)
    likeness = np.zeros(len(periods))
    for slip in (-0.5, 0, 0.5):
        after = bright.frames(run.times + periods / 2 + slip / RATE, length)
        scale = np.sqrt((before**2).sum(axis=1) * (after**2).sum(axis=1)) + 1e-20
        likeness = np.maximum(likeness, (before * after).sum(axis=1) / scale)
    # The fewer frames were searched, the fewer chances noise had to repeat by accident.
    repeats = np.maximum(likeness - 0.5, 0).sum() > min(0.8, 0.06 * searched)
    holds = np.abs(np.diff(np.log(periods))) < 0.06
    holds &= ~_is_mains(run.frequency[1:])
    if not repeats and (run.strength[1:][holds] - 0.5).sum() <= np.clip(0.1 * searched, 0.7, 3.5):
        return False
    # A fast glide blurs the harmonics, but from one cycle to the next it repeats better than any whisper.
    allowance = max(float(run.strength.mean()) - 0.82, 0)
    return _whitened_correlation(whole, run) + allowance > _LEAST_CORRELATION


def _power(audio: Audio, run: PitchTrack) -> tuple[Floats, Floats]:
    """The pitches and the spectra of a few frames, spread over a run."""
    some = slice(None, None, 1 + len(run.times) // _ENOUGH_FRAMES)
    frames = audio.frames(run.times[some], len(_WINDOW))
    return run.frequency[some], np.abs(np.fft.rfft(frames * _WINDOW, _SIZE)) ** 2 + 1e-20


@cache
def _lag_windows() -> tuple[Floats, Floats]:
    """The lag window that smooths a spectrum over 70 Hz, and the autocorrelation of the frames' window."""
    lags = np.fft.fftfreq(_SIZE, RATE / _SIZE)
    own = np.fft.irfft(np.abs(np.fft.rfft(_WINDOW, _SIZE)) ** 2)
    return np.exp(-2 * (np.pi * 70 * lags) ** 2), own / own[0]


def _whitened_correlation(audio: Audio, run: PitchTrack) -> float:
    """How well the better half of a run repeats after 7 ms or more, once its resonances are levelled.

    Noise through a narrow F1 repeats after one cycle of F1, but has forgotten itself by then.
    """
    f0, power = _power(audio, run)
    smoothing, own = _lag_windows()
    envelope = np.fft.rfft(np.fft.irfft(power) * smoothing).real
    level = power / (envelope + 1e-4 * envelope.max(axis=1, keepdims=True))
    correlation = np.fft.irfft(level * (_HZ > 60) / (1 + (_HZ / 1500) ** 6), 4 * _SIZE)
    periods = np.ceil(0.007 * f0) / f0
    lags = np.round(4 * RATE * periods[:, None] * np.linspace(0.98, 1.02, 9)).astype(int)
    best = (np.take_along_axis(correlation, lags, 1) / own[lags // 4]).max(axis=1) / correlation[:, 0]
    return float(np.sort(best)[-max(5, len(best) // 2) :].mean())


def multiple_contrasts(audio: Audio, run: PitchTrack, highest: float) -> dict[int, float]:
    """For each multiple of a run's pitch up to `highest`, the decibels by which its harmonics stand out.

    If the multiple is the true pitch, the tracked pitch's other harmonics are all weak. A formant can lift
    one or two harmonics like that, so the two least prominent of the first four count.
    """
    f0, power = _power(audio, run)
    multiples = range(2, int(highest / np.median(f0)) + 1)
    numbers = np.arange(1, (_HARMONICS + 1) * multiples.stop)
    hz = f0[:, None, None] * (numbers[:, None] + np.linspace(-0.2, 0.2, 5))
    bins = np.minimum(np.round(hz / _HZ[1]).astype(int), len(_HZ) - 1)
    levels = 10 * np.log10(power[np.arange(len(f0))[:, None, None], bins].max(axis=2))
    contrasts = {}
    for multiple in multiples:
        groups = levels[:, : (_HARMONICS + 1) * multiple].reshape(len(f0), -1, multiple)
        harmonics, between = groups[:, :-1, -1], groups[:, :, :-1].max(axis=2)
        prominence = np.median(harmonics - (between[:, :-1] + between[:, 1:]) / 2, axis=0)
        contrasts[multiple] = float(np.sort(prominence)[:2].mean())
    return contrasts
