import numpy as np
import pytest
import soundfile
import soxr
from scipy.signal import lfilter

from evosynth.common.shipped import shipped_folder

RATE = 16000


@pytest.fixture(scope="session")
def vowels():
    """The loudest 0.2 s of each ready recording."""
    found = {}
    for letter in "aeiou":
        samples, rate = soundfile.read(shipped_folder("targets") / f"es-{letter}.ogg", always_2d=True)
        samples = soxr.resample(samples[:, 0], rate, RATE)
        energy = np.cumsum(samples**2)
        first = int((energy[RATE // 5 :] - energy[: -RATE // 5]).argmax())
        found[letter] = samples[first : first + RATE // 5] * 0.5 / np.abs(samples).max()
    return found


@pytest.fixture(scope="session")
def record(vowels):
    """Write a recording with 0.2 s for each letter, and silence for anything else. Channels have gains."""

    def write(path, letters, gains=None):
        parts = [vowels.get(letter, np.zeros(RATE // 5)) for letter in letters]
        parts = [np.outer(part, gain) for part, gain in zip(parts, gains or [1] * len(parts), strict=True)]
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, np.concatenate(parts), RATE)
        return path

    return write


@pytest.fixture(scope="session")
def annotate():
    """Write a TextGrid from {tier: labels}, with 0.2 s for each label unless it comes with its length."""

    def write(path, tiers, start=0.0, encoding="utf-8"):
        lines = []
        for name, labels in tiers.items():
            timed = [(label, 0.2) if isinstance(label, str) else label for label in labels]
            edges = (start + np.cumsum([0, *(length for _, length in timed)])).round(6)
            lines += ['"IntervalTier"', f'"{name}"', edges[0], edges[-1], len(timed)]
            for index, (label, _) in enumerate(timed):
                lines += [edges[index], edges[index + 1], '"' + label.replace('"', '""') + '"']
        head = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", start, edges[-1], "<exists>"]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(map(str, [*head, len(tiers), *lines, ""])), encoding=encoding)

    return write


@pytest.fixture(scope="session")
def whisper(vowels):
    """Write 0.5 s of a vowel whose source is noise, and then a voiced one."""

    def write(path):
        samples = np.random.default_rng(0).normal(size=RATE // 2)
        for hz in (500, 1700, 2600, 3600, 4600, 5600, 6600, 7500):
            radius = np.exp(-np.pi * (40 + 0.03 * hz) / RATE)
            samples = lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * hz / RATE), radius**2], samples)
        soundfile.write(path, np.append(samples / np.abs(samples).max() / 2, vowels["a"]), RATE)

    return write
