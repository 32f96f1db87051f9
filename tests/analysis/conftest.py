import numpy as np
import pytest
import soundfile
from scipy.signal import lfilter

from evosynth.analysis.audio import Audio


def source_filter(f0=120, formants=(500, 1500, 2500), *, glide_to=None, duration=0.3, rate=22050, pause=0.1):
    """A vowel between two pauses. With `glide_to`, its formants move there in a straight line."""
    times = np.arange(round(duration * rate)) / rate
    harmonics = np.arange(1, int(0.48 * rate / f0))[:, None]
    voice = lfilter([1], [1, -0.95], np.cos(2 * np.pi * f0 * harmonics * times).sum(axis=0))
    spacing = max(formants[2] / 2.6, 1000)
    higher = list(np.arange(3.6 * spacing, 0.47 * rate, spacing))
    blocks = np.array_split(voice, 1 if glide_to is None else 100)
    tracks = np.linspace([*formants, *higher], [*(glide_to or formants), *higher], len(blocks))
    for track in tracks.T:
        state = np.zeros(2)
        for index, hz in enumerate(track):
            radius = np.exp(-np.pi * (50 + 0.03 * hz) / rate)
            poles = [1, -2 * radius * np.cos(2 * np.pi * hz / rate), radius**2]
            blocks[index], state = lfilter([sum(poles)], poles, blocks[index], zi=state)
    voice = np.concatenate(blocks) * np.minimum(1, np.minimum(times, times[::-1]) / 0.005)
    voice = np.pad(0.5 * voice / np.abs(voice).max(), round(pause * rate))
    return Audio(voice + np.random.default_rng(0).normal(0, 3e-5, len(voice)), rate)


def noise_filter(formants=(450, 1700, 2600), *, rate=22050, seed=0):
    """A whispered vowel from 0.1 to 0.6 s."""
    whisper = np.random.default_rng(seed).normal(size=rate // 2)
    for hz in (*formants, *range(3600, rate // 2 - 400, 1000)):
        radius = np.exp(-np.pi * (40 + 0.03 * hz) / rate)
        whisper = lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * hz / rate), radius**2], whisper)
    return Audio(np.pad(0.5 * whisper / np.abs(whisper).max(), rate // 10), rate)


@pytest.fixture
def whisper():
    return noise_filter


@pytest.fixture
def vowel():
    return source_filter


@pytest.fixture
def saved(tmp_path):
    """Write samples, or an Audio, to a file in a folder with a space and an accent."""

    def save(sound, name="vowel.wav", *, rate=22050, **options):
        path = tmp_path / "été 1" / name
        path.parent.mkdir(exist_ok=True)
        samples, rate = (sound.samples, sound.rate) if isinstance(sound, Audio) else (sound, rate)
        soundfile.write(path, samples, rate, **options)
        return path

    return save
