"""How alike two sounds are in spectrum and voice quality. Everything is measured at 16 kHz."""

import msgspec
import numpy as np
import parselmouth

from evosynth.analysis.audio import Audio
from evosynth.analysis.harmonics import HarmonicSpectrum, window_length
from evosynth.common.types import Floats

RATE = 16000
WINDOW = 0.025
BAND_COUNT = 24
RANGE = 60.0
"""Decibels below a sound's strongest band, beyond which differences do not count."""
MOMENTS = np.linspace(0.1, 0.9, 17)
"""The shares of two sounds at which they are compared over time."""
AROUND = np.array([-0.012, 0.0, 0.012])
"""Seconds from a moment, over which its levels are averaged."""
_PITCH_FLOOR, _PITCH_CEILING = 60, 500
_SUBHARMONIC = 1.8


class VoiceQuality(msgspec.Struct, frozen=True):
    """In decibels, over the middle half of a vowel. Without a voice they are None."""

    h1_h2: float | None
    tilt: float | None
    """The power below 1 kHz over that from 2 to 4 kHz."""
    hnr: float | None

    @property
    def decibels(self) -> Floats:
        """(3,) with NaN for None."""
        return np.array([self.h1_h2, self.tilt, self.hnr], dtype=float)


def band_edges(count: int = BAND_COUNT) -> Floats:
    """(count + 2,) hertz, even in mel. The first 24 bands span 100 to 5000 Hz."""
    low, high = 1 + 100 / 700, 1 + 5000 / 700
    return np.asarray(700 * (low * (high / low) ** (np.arange(count + 2) / (BAND_COUNT + 1)) - 1))


def mel_bank(hertz: Floats, count: int = BAND_COUNT) -> Floats:
    """(count, hertz) triangles."""
    edges = band_edges(count)
    return np.array([np.interp(hertz, edges[band : band + 3], [0, 1, 0]) for band in range(count)])


def resampled(audio: Audio, rate: int = RATE) -> Audio:
    """By Praat's sinc interpolation."""
    samples = (
        audio.samples
        if audio.rate == rate
        else parselmouth.Sound(audio.samples, audio.rate).resample(rate).values[0]
    )
    return Audio(np.array(samples), rate, audio.start, audio.channel, audio.name)


def band_levels(audio: Audio, times: Floats) -> Floats:
    """(times, 24) decibels in Hann windows of 25 ms."""
    audio, size = resampled(audio), round(WINDOW * RATE)
    power = np.abs(np.fft.rfft(audio.frames(times, size) * np.hanning(size), 512)) ** 2
    return np.asarray(10 * np.log10(power @ mel_bank(np.fft.rfftfreq(512, 1 / RATE)).T + 1e-12))


def steady_levels(audio: Audio, at: float) -> Floats:
    """(24,) decibels around a moment."""
    return np.asarray(band_levels(audio, at + AROUND).mean(axis=0))


def moving_levels(audio: Audio) -> Floats:
    """(17, 24) decibels from 10 to 90% of a sound."""
    return band_levels(audio, audio.start + MOMENTS * audio.duration)


def spectral_distance(first: Floats, second: Floats) -> float:
    """The RMS difference of two sets of levels in decibels, after one gain for the whole.

    >>> spectral_distance(np.array([60.0, 40.0]), np.array([50.0, 34.0]))
    2.0
    """
    floored = [np.maximum(levels, levels.max() - RANGE) for levels in (first, second)]
    return float(np.std(floored[0] - floored[1]))


def voice_quality(vowel: Audio, known_f0: float = 0.0) -> VoiceQuality:
    """H1–H2 and tilt are medians of seven windows of four periods. HNR is Praat's, by cross-correlation.

    Uneven cycles can lead Praat to a subharmonic of the `known_f0`, which is not H1.
    """
    vowel = resampled(vowel)
    samples, sound, duration = vowel.samples, parselmouth.Sound(vowel.samples, RATE), vowel.duration
    floor = max(_PITCH_FLOOR, 3.05 / duration)  # Praat needs three periods
    pitch = sound.to_pitch(pitch_floor=floor, pitch_ceiling=max(_PITCH_CEILING, 2 * floor))
    ratios = []
    for share in np.linspace(0.25, 0.75, 7):
        if np.isfinite(f0 := pitch.get_value_at_time(share * duration)):
            f0 *= round(known_f0 / f0) if known_f0 > _SUBHARMONIC * f0 else 1
            size = min(window_length(f0, RATE), len(samples))
            first = int(np.clip(share * len(samples) - size / 2, 0, len(samples) - size))
            spectrum = HarmonicSpectrum(samples[first : first + size], RATE, 8192)
            (h1, h2), hertz, power = spectrum.first_two(f0), spectrum.hertz, spectrum.power
            ratios.append([h1 / h2, power[hertz < 1000].sum() / power[(hertz > 2000) & (hertz < 4000)].sum()])
    h1_h2, tilt = (10 * np.log10(np.median(ratios, axis=0))).round(2).tolist() if ratios else (None, None)
    harmonicity = sound.to_harmonicity_cc(0.01, floor, 0.1, 1.0)
    values = harmonicity.values[0][np.abs(harmonicity.xs() - duration / 2) <= duration / 4]
    periodic = values[values > -200]
    return VoiceQuality(h1_h2, tilt, round(float(periodic.mean()), 2) if len(periodic) else None)
