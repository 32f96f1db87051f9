"""Line charts with a legend, for templates/lines.html."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np

from evosynth.common.types import Floats
from evosynth.report import palette
from evosynth.report.charts import Chart, chart

OBSERVED, MODEL, GREY = palette.TARGET, palette.COPY, palette.GREY


class Line(NamedTuple):
    xs: Floats
    ys: Floats
    colour: str
    label: str = ""
    dots: bool = False


class Panel(NamedTuple):
    title: str
    chart: Chart
    lines: Sequence[Line]
    legend: dict[str, str]


def colours() -> Iterator[str]:
    return cycle((OBSERVED, MODEL, "#2a9d6f", "#8a5cb8", "#c9a100", "#3bb2d0", "#d6609a", "#9a6f45"))


def panel(title: str, across: str, up: str, lines: Sequence[Line]) -> Panel:
    """Axes that hold all the lines."""
    xs, ys = np.concatenate([line.xs for line in lines]), np.concatenate([line.ys for line in lines])
    low, high = float(np.nanmin(ys)), float(np.nanmax(ys))
    margin = 0.06 * (high - low) or 1.0
    axes = chart((across, 0, float(xs.max())), (up, low - margin, high + margin), height=230)
    return Panel(title, axes, lines, {line.label: line.colour for line in lines if line.label})
