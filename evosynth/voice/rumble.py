"""The one filter: moving lungs and walls radiate a rumble that can be louder than the speech."""

import numpy as np

from evosynth.common.types import Floats
from evosynth.voice.speakers import RATE

HIGH_PASS, SMOOTHING = 45.0, 15.0
"""Praat's Hann band: nothing passes below 30 Hz, and everything above 60 Hz."""


def high_passed(sounds: Floats) -> Floats:
    """(..., samples) at 22050 Hz, filtered as the script of a moving sound filters it."""
    count = sounds.shape[-1]
    size = 1024 * (count // 1024 + 3)
    rise = np.clip((np.fft.rfftfreq(size, 1 / RATE) - HIGH_PASS) / SMOOTHING, -1, 1)
    gains = (0.5 + 0.5 * np.sin(np.pi / 2 * rise)).astype(np.float32)
    return np.fft.irfft(np.fft.rfft(sounds.astype(np.float32), size) * gains, size)[..., :count]
