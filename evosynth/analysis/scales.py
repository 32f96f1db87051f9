"""Frequency scales. Each function takes a number or an array of any shape."""

import numpy as np
from numpy.typing import ArrayLike

from evosynth.common.types import Floats


def _floats(values: ArrayLike) -> Floats:
    return np.asarray(values, dtype=float)


def hz_to_cents(hz: ArrayLike, *, reference: float = 100.0) -> Floats:
    """Hundredths of a semitone above `reference`.

    >>> float(hz_to_cents(200))
    1200.0
    """
    return _floats(1200 * np.log2(_floats(hz) / reference))


def hz_to_mel(hz: ArrayLike) -> Floats:
    """The mel scale on which 1000 Hz is 1000 mel: 2595 log10(1 + f / 700)."""
    return 2595 * np.log10(1 + _floats(hz) / 700)


def hz_to_bark(hz: ArrayLike) -> Floats:
    """Praat's Bark scale: 7 asinh(f / 650)."""
    return 7 * np.arcsinh(_floats(hz) / 650)


def bark_to_hz(bark: ArrayLike) -> Floats:
    """The inverse of `hz_to_bark`."""
    return 650 * np.sinh(_floats(bark) / 7)


def hz_to_erb_rate(hz: ArrayLike) -> Floats:
    """Glasberg and Moore's count of auditory filters below a frequency: 21.4 log10(1 + 0.00437 f)."""
    return 21.4 * np.log10(1 + 0.00437 * _floats(hz))
