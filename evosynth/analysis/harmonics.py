"""The levels of a voice's harmonics, in a Hann window of four periods."""

import numpy as np

from evosynth.common.types import Floats

_PERIODS = 4
_REACH = 0.3  # of F0, on either side of a harmonic


def window_length(f0: float, rate: int) -> int:
    return int(_PERIODS * rate / f0)


class HarmonicSpectrum:
    """The `power` at `hertz` of a frame of `window_length` samples, padded to `size`."""

    def __init__(self, frame: Floats, rate: int, size: int) -> None:
        self.hertz = np.fft.rfftfreq(size, 1 / rate)
        self.power = np.abs(np.fft.rfft(frame * np.hanning(len(frame)), size)) ** 2 + 1e-18

    def peak(self, hz: float, reach: float) -> int:
        """The strongest bin within `reach` hertz."""
        return int(np.where(np.abs(self.hertz - hz) <= reach, self.power, 0).argmax())

    def first_two(self, f0: float) -> Floats:
        """(2,) the power of H1 and H2."""
        return np.asarray(self.power[[self.peak(number * f0, _REACH * f0) for number in (1, 2)]])
