"""Source-filter vowels with known formants, and poor recording conditions for any sound."""

import numpy as np
import soxr
from scipy.linalg import solve_toeplitz
from scipy.signal import lfilter

from evosynth.analysis.audio import Audio
from evosynth.analysis.tracks import pitch_track

RATE = 32000
# F1-F3 of a 17.5 cm tract at landmarks of the vowel space, with the crowded back corner sampled twice.
LANDMARKS = np.array([
    (260, 2250, 3050), (270, 1800, 2150), (310, 1550, 2350), (320, 1250, 2350), (290, 650, 2300),
    (370, 2100, 2700), (380, 1550, 2250), (500, 1450, 2450), (450, 1150, 2450), (390, 700, 2450),
    (560, 1820, 2520), (540, 1400, 2350), (540, 850, 2550), (700, 1680, 2450), (780, 1300, 2500),
    (700, 1020, 2600), (460, 1320, 1680), (290, 580, 2550), (420, 650, 2650), (640, 880, 2650),
])  # fmt: skip


def random_vowel(generator: np.random.Generator) -> tuple[Audio, np.ndarray]:
    """A 0.3 s vowel and its F0-F3. A third have a pitch from 60 to 500 Hz, whatever the tract's size."""
    size = generator.uniform(0.92, 1.45)
    usual_pitch = 115 * size**2.6 * generator.lognormal(0, 0.17)
    f0 = np.exp(generator.uniform(np.log(60), np.log(500))) if generator.random() < 1 / 3 else usual_pitch
    lower = np.sort(generator.choice(LANDMARKS) * generator.lognormal(0, [0.07, 0.06, 0.04]))
    upper = np.arange(3500, 17000, 1000) + generator.normal(0, 130, 14)
    upper[0] = max(upper[0], lower[2] + 300)
    formants = size * np.concatenate([lower, upper])
    formants[0] = max(formants[0], 0.9 * f0)
    bandwidths = (45 + 0.02 * formants + 6e-6 * formants**2) * generator.lognormal(0.05, 0.38, len(formants))

    times = np.arange(round(0.3 * RATE)) / RATE
    contour = f0 * (1 + generator.normal(0, 0.1) * (times - 0.15) + 0.004 * np.sin(35 * times))
    phase = 2 * np.pi * np.cumsum(contour) / RATE
    harmonics = np.arange(1, int(11000 / f0))[:, None]
    source = np.cos(harmonics * phase).sum(axis=0) + generator.normal(0, 0.25, len(times))
    hz = np.fft.rfftfreq(2 * len(times), 1 / RATE)
    tract = _resonators(hz, formants, bandwidths)
    if generator.random() < 0.3:
        # The nose or the trachea adds a pole with a zero beside it.
        pole, width = size * generator.uniform([500], [2000]), generator.uniform([100], [250])
        tract *= _resonators(hz, pole, width) / _resonators(hz, pole + generator.normal(0, 110), 1.5 * width)
    microphone = 10 ** (
        np.interp(hz, [0, 400, 900, 1800, 3000, 4500, 7000], generator.normal(0, 2.5, 7)) / 20
    )
    ring = 1 + (generator.random() < 0.25) * generator.uniform(1, 5) * hz**4 / (hz**4 + 2000.0**4)
    tract *= microphone * ring * (1 + hz / 500) ** generator.normal(0.1, 0.35)
    glottis = 1j * hz / (1 + 1j * hz / (f0 * generator.uniform(0.6, 1.5))) ** 2
    breathiness = 1 / (1 + 1j * hz / np.exp(generator.uniform(np.log(1200), np.log(25000))))
    voice = np.fft.irfft(np.fft.rfft(source, 2 * len(times)) * tract * glottis * breathiness)[: len(times)]
    voice = np.pad(voice * np.minimum(1, np.minimum(times, times[::-1]) / 0.02), RATE // 10)
    voice = voice / np.abs(voice).max() / 2 + generator.normal(0, 1e-4, len(voice))
    return Audio(voice, RATE), np.array([f0, *formants[:3]])


def _resonators(hz: np.ndarray, centres: np.ndarray, bandwidths: np.ndarray) -> np.ndarray:
    delay = np.exp(-2j * np.pi * hz / RATE)
    radius = np.exp(-np.pi * bandwidths / RATE)[centres < RATE / 2, None]
    angle = 2 * np.pi * centres[centres < RATE / 2, None] / RATE
    return 1 / np.prod(1 - 2 * radius * np.cos(angle) * delay + radius**2 * delay**2, axis=0)


def overdriven(audio: Audio) -> Audio:
    """An amplifier that squashes the peaks by almost half."""
    return Audio(np.tanh(1.6 * audio.samples / np.abs(audio.samples).max()), audio.rate)


def clipped(audio: Audio) -> Audio:
    """Recorded 12 dB too loud."""
    return Audio(np.clip(4 * audio.samples / np.abs(audio.samples).max(), -1, 1), audio.rate)


def resampled(audio: Audio, rate: int) -> Audio:
    return Audio(soxr.resample(audio.samples, audio.rate, rate), rate)


def with_noise(audio: Audio, generator: np.random.Generator, *, decibels: float = 25) -> Audio:
    """Pink noise, so many decibels below the sound."""
    spectrum = np.fft.rfft(generator.normal(size=len(audio.samples)))
    noise = np.fft.irfft(spectrum / np.sqrt(np.arange(len(spectrum)) + 20), len(audio.samples))
    return Audio(
        audio.samples + noise * audio.samples.std() / noise.std() / 10 ** (decibels / 20), audio.rate
    )


def in_room(audio: Audio, generator: np.random.Generator) -> Audio:
    """A reverberation time of 0.4 s, with the echoes 6 dB below the direct sound."""
    times = np.arange(round(0.4 * audio.rate)) / audio.rate
    echoes = generator.normal(size=len(times)) * 10 ** (-3 * times / 0.4) * (times > 0.004)
    response = echoes / np.linalg.norm(echoes) / 2 + (times == 0)
    size = len(audio.samples) + len(times)
    heard = np.fft.irfft(np.fft.rfft(audio.samples, size) * np.fft.rfft(response, size), size)
    return Audio(heard[: len(audio.samples)], audio.rate)


def saturated(audio: Audio, generator: np.random.Generator) -> Audio:
    """One of four amplifiers, driven 6 to 16 dB too hard and a little off centre, then stored in 16 bits."""
    curves = (
        np.tanh,
        np.arctan,
        lambda x: x / np.hypot(1, x),
        lambda x: np.sin(np.clip(x / 1.5, -1.57, 1.57)),
    )
    driven = generator.uniform(2, 6) * audio.samples / np.abs(audio.samples).max()
    samples = curves[generator.integers(len(curves))](driven + generator.normal(0, 0.1))
    samples -= np.median(samples)
    return Audio(np.round(30000 * samples / np.abs(samples).max()) / 32768, audio.rate)


def with_hum(audio: Audio, generator: np.random.Generator) -> Audio:
    """Mains of 50 or 60 Hz with up to seven harmonics, 15 dB below the loud part of the sound."""
    phase = 2 * np.pi * generator.choice([50, 60]) * np.arange(len(audio.samples)) / audio.rate
    hum = sum(np.sin(n * phase + generator.uniform(0, 6)) / n for n in range(1, generator.integers(2, 9)))
    level = np.sqrt(np.quantile(np.convolve(audio.samples**2, np.ones(800) / 800), 0.8))
    return Audio(audio.samples + hum / hum.std() * level / 10 ** (15 / 20), audio.rate)


def with_thump(audio: Audio, generator: np.random.Generator) -> Audio:
    """A knock on the microphone as the vowel begins, up to three times as high as the vowel's peak."""
    peak = np.abs(audio.samples).max()
    onset = np.argmax(np.abs(audio.samples) > 0.3 * peak) / audio.rate + generator.uniform(-0.05, 0.02)
    since = np.maximum(np.arange(len(audio.samples)) / audio.rate - onset, 0)
    knock = np.sin(2 * np.pi * generator.uniform(30, 90) * since) * np.exp(
        -since / generator.uniform(0.02, 0.1)
    )
    return Audio(audio.samples + generator.uniform(1, 3) * peak * knock, audio.rate)


def with_uneven_cycles(audio: Audio, generator: np.random.Generator) -> Audio:
    """Every other cycle is up to 40% weaker, and up to 3% of a period late."""
    pitch = pitch_track(audio, floor=75, ceiling=500, step=0.01)
    times, voiced = np.arange(len(audio.samples)) / audio.rate, pitch.strength > 0
    f0 = np.interp(times, pitch.times[voiced], pitch.frequency[voiced])
    swing = np.cos(np.pi * np.cumsum(f0) / audio.rate + generator.uniform(0, 6))
    late = np.interp(times + generator.uniform(0, 0.015) * swing / f0, times, audio.samples)
    return Audio(late * (1 + generator.uniform(0.05, 0.25) * swing), audio.rate)


def whispered(audio: Audio, generator: np.random.Generator) -> Audio:
    """Noise through the sound's own resonances, which linear prediction finds every 10 ms."""
    size, order = round(0.02 * audio.rate), 2 + audio.rate // 1000
    rising, window = np.diff(audio.samples, prepend=0), np.hanning(size)
    noise, whisper = generator.normal(size=len(rising) + size), np.zeros(len(rising))
    for first in range(0, len(rising) - size, size // 2):
        frame = rising[first : first + size] * window
        lags = np.correlate(frame, frame, "full")[size - 1 : size + order] + 1e-12 * (
            np.arange(order + 1) == 0
        )
        predictor = np.append(1, -solve_toeplitz(lags[:-1], lags[1:]))
        voice = lfilter([np.sqrt(predictor @ lags / size)], predictor, noise[first : first + 2 * size])
        whisper[first : first + size] += window * voice[size:]
    return Audio(lfilter([1], [1, -generator.uniform(0, 0.9)], whisper), audio.rate)
