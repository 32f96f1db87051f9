"""What a talker's other tokens say about this one."""

from collections.abc import Iterable

import msgspec
import numpy as np

from evosynth.common.types import Floats

FEWEST_TOKENS = 4
_PULL = 3.0
_LEAST_SPREAD = 0.08
# One voice keeps most of its vowels within this ratio of pitches.
_ONE_VOICE = 1.6


class TokenSummary(msgspec.Struct, frozen=True):
    """A token's median pitch, and its median F3: the formant that depends most on the talker."""

    f0: float | None
    f3: float


class TalkerPrior(msgspec.Struct, frozen=True):
    """The pitch range of four fifths of a talker's tokens; their usual F3, and its relative spread."""

    low_pitch: float
    high_pitch: float
    f3: float
    spread: float

    @property
    def usual_pitch(self) -> float | None:
        """The middle of the range, unless that is too wide for one voice."""
        is_one_voice = self.high_pitch < _ONE_VOICE * self.low_pitch
        return (self.low_pitch * self.high_pitch) ** 0.5 if is_one_voice else None

    def suits(self, f0: float) -> bool:
        """Whether the tokens are from one voice, and a token with this pitch can be from it too."""
        return self.usual_pitch is not None and self.low_pitch / 1.25 < f0 < self.high_pitch * 1.25

    def cost(self, formants: Floats) -> Floats:
        """The cost of (..., 3) readings whose F3 is unusual for the talker."""
        _, f2, f3 = np.moveaxis(np.log(formants / self.f3), -1, 0)
        excess = f3 / np.hypot(self.spread, _LEAST_SPREAD)
        # F3 may come down to meet F2, as in [ɝ] and [y], and a high F2 may push it up, as in [i].
        low = np.maximum(-excess, 0) * np.clip((f3 - f2 - 0.25) / 0.2, 0, 1)
        high = np.maximum(excess - 2 * np.clip((f2 + 0.45) / 0.25, 0, 1), 0)
        return np.asarray(_PULL * np.log1p((low + high) ** 2 / 4))


def pool_talker(summaries: Iterable[TokenSummary]) -> TalkerPrior | None:
    """One talker's prior, whatever the order of the tokens; None for fewer than four voiced ones.

    >>> pool_talker([TokenSummary(f0=120, f3=2500)] * 4).usual_pitch
    120.0
    """
    values = np.array([(summary.f0, summary.f3) for summary in summaries if summary.f0], dtype=float)
    if len(values) < FEWEST_TOKENS:
        return None
    low, high = np.quantile(values[:, 0], (0.1, 0.9)).tolist()
    lower, middle, upper = np.quantile(values[:, 1], (0.25, 0.5, 0.75)).tolist()
    return TalkerPrior(low, high, middle, (upper - lower) / middle / 1.35)
