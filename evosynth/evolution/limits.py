"""Bounds that a user sets on muscles."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from evosynth.common.errors import EvosynthError, require_between
from evosynth.common.types import Floats
from evosynth.voice.muscles import MUSCLES, muscle_index

EVERY_MUSCLE = "all"


class Limits(NamedTuple):
    """(28,) lowest and highest activities."""

    low: Floats
    high: Floats

    def clip(self, genes: Floats) -> Floats:
        return np.clip(genes, self.low, self.high)


def muscle_limits(fix: Mapping[str, float], bounds: Mapping[str, tuple[float, float]]) -> Limits:
    """A bound on one muscle overrides the bound on "all", and a fixed value overrides both.

    >>> limits = muscle_limits({"Masseter": -0.5}, {"all": (0, 1)})
    >>> limits.low[[0, 24]], limits.high[[0, 24]]
    (array([ 0. , -0.5]), array([ 1. , -0.5]))
    """
    low, high = np.full(len(MUSCLES), -1.0), np.full(len(MUSCLES), 1.0)
    general_first = sorted(bounds.items(), key=lambda bound: bound[0].lower() != EVERY_MUSCLE)
    for name, (lowest, highest) in [*general_first, *((name, (value, value)) for name, value in fix.items())]:
        where = slice(None) if name.lower() == EVERY_MUSCLE else muscle_index(name)
        for value in (lowest, highest):
            require_between(f"The activity of {name}", value, -1, 1)
        if lowest > highest:
            raise EvosynthError(f"The bounds of {name} are out of order: {lowest:g} is above {highest:g}.")
        low[where], high[where] = lowest, highest
    return Limits(low, high)
