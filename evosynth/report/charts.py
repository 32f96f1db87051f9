"""Axes for the SVG charts of templates/charts.html.

Pages about vowels draw their own SVG: it can be clicked, and importing matplotlib would take as long as
a whole fit. Research plots use matplotlib.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from evosynth.copysynth.target import published_means

LEFT, RIGHT, TOP, BOTTOM = 58, 20, 12, 42


@dataclass(frozen=True)
class Axis:
    """Maps values from `first` to `last` on to pixels from `start` to `end`."""

    label: str
    first: float
    last: float
    start: float
    end: float
    is_log: bool = False

    def __call__(self, value: float) -> float:
        scale = math.log if self.is_log else float
        value = min(self.first, self.last) if self.is_log and value <= 0 else value
        share = (scale(value) - scale(self.first)) / (scale(self.last) - scale(self.first))
        return round(self.start + share * (self.end - self.start), 1)

    @property
    def ticks(self) -> list[float]:
        """Round values within the axis."""
        low, high = sorted((self.first, self.last))
        if self.is_log:
            leads = (1, 1.5, 2, 3, 4, 5, 7) if high / low < 12 else (1, 2, 5) if high / low < 500 else (1,)
            powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
            values = [lead * 10.0**power for power in powers for lead in leads]
        else:
            decade = 10.0 ** math.floor(math.log10((high - low) / 7))
            step = next(lead * decade for lead in (1, 2, 5, 10) if (high - low) / (lead * decade) <= 7)
            values = [step * count for count in range(math.floor(low / step), math.ceil(high / step) + 1)]
        return [value for value in values if low <= value <= high]


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    width: int
    height: int

    def points(self, xs: Iterable[float], ys: Iterable[float]) -> str:
        """The `points` of a polyline or polygon."""
        return " ".join(
            f"{self.x(x)},{self.y(y)}" for x, y in zip(xs, ys, strict=True) if math.isfinite(x + y)
        )


Range = tuple[str, float, float]
"""An axis's label, and its values at the left and right, or at the bottom and top."""


def chart(x: Range, y: Range, *, log: str = "", width: int = 520, height: int = 340) -> Chart:
    """`log` names the logarithmic axes: "x", "y" or "xy"."""
    return Chart(
        Axis(*x, LEFT, width - RIGHT, "x" in log), Axis(*y, height - BOTTOM, TOP, "y" in log), width, height
    )


def vowel_chart(f1: ArrayLike, f2: ArrayLike) -> Chart:
    """The phonetician's chart, with front vowels to the left, wide enough for these formants."""
    first, second = np.append(np.array(f1, float), [260, 850]), np.append(np.array(f2, float), [750, 2500])
    return chart(
        ("F2 (Hz)", 1.12 * np.nanmax(second), np.nanmin(second) / 1.12),
        ("F1 (Hz)", 1.12 * np.nanmax(first), np.nanmin(first) / 1.12),
        log="xy",
        height=400,
    )


def landmarks(f0: float) -> list[tuple[str, float, float]]:
    """Symbol, F1 and F2 of the Peterson & Barney means for the kind of talker with such a pitch."""
    talker = "man" if f0 < 170 else "woman" if f0 < 255 else "child"
    return [
        (row["label"], float(row["f1"]), float(row["f2"]))
        for row in published_means()
        if row["talker"] == talker
    ]
