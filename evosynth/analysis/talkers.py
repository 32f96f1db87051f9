"""What a talker's other tokens say about this one."""

from collections.abc import Iterable

import msgspec
import numpy as np

from evosynth.common.types import Floats

FEWEST_TOKENS = 4
_PULL = 1.0
_LEAST_SPREAD = 0.05
# One voice keeps most of its vowels within this ratio of pitches.
_ONE_VOICE = 1.6


class TokenSummary(msgspec.Struct, frozen=True):
    """A token's pitch, and its tract's `size`: 0 for a 17.5 cm tract, 0.1 for resonances 10% higher."""

    f0: float
    size: float


class TalkerPrior(msgspec.Struct, frozen=True):
    """The pitches between which four fifths of a talker's tokens lie, and the size of the talker's tract."""

    low_pitch: float
    high_pitch: float
    size: float
    spread: float

    @property
    def usual_pitch(self) -> float | None:
        """The middle of the range, unless that is too wide for one voice."""
        is_one_voice = self.high_pitch < _ONE_VOICE * self.low_pitch
        return (self.low_pitch * self.high_pitch) ** 0.5 if is_one_voice else None

    def cost(self, sizes: Floats, f0: float) -> Floats:
        """The cost of each tract size. It is slight for mixed voices, and none for a pitch unlike the rest."""
        if not self.low_pitch / 1.25 < f0 < self.high_pitch * 1.25:
            return np.zeros_like(sizes)
        return _PULL * np.log1p(((sizes - self.size) / np.hypot(self.spread, _LEAST_SPREAD)) ** 2)


def pool_talker(summaries: Iterable[TokenSummary]) -> TalkerPrior | None:
    """One talker's prior, whatever the order of the tokens; None for fewer than four.

    >>> pool_talker([TokenSummary(f0=120, size=0.0)] * 4).usual_pitch
    120.0
    """
    values = np.array([(summary.f0, summary.size) for summary in summaries], dtype=float)
    if len(values) < FEWEST_TOKENS:
        return None
    low, middle, high = np.quantile(values, (0.1, 0.5, 0.9), axis=0).tolist()
    return TalkerPrior(low[0], high[0], middle[1], (high[1] - low[1]) / 2)
