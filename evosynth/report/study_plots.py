"""The graphs of a study, each for one target. Lines are medians over seeds, and bands their middle half."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.typing import ColorType

from evosynth.evolution.lab.plan import StudyPlan
from evosynth.evolution.lab.settings import GaSettings

_WIDTH = 10
_BEST, _MEAN = "#d1541a", "#0b62a4"
_UNITS = {"hz": "Hz", "cents": "cents", "mel": "mel", "bark": "Bark", "erb": "ERB-rate"}


def error_label(settings: GaSettings) -> str:
    unit = _UNITS[settings.scale] if settings.fitness == "formants" else f"{settings.fitness}, dB"
    return f"Error ({unit}{', squared' if settings.distance == 'squared' else ''})"


def shares_error(plan: StudyPlan) -> bool:
    """Whether the configurations' own errors can go on one axis."""
    return len({settings.error_definition for settings in plan.configurations.values()}) == 1


def _as_text(name: str) -> str:
    """Keep matplotlib from reading a name as mathematics."""
    return name.replace("$", r"\$")


def _band(axes: Axes, history: pd.DataFrame, x: str, y: str, colour: ColorType, dashes: str = "-") -> None:
    values = history.pivot(index="seed", columns=x, values=y)
    low, middle, high = np.quantile(values, [0.25, 0.5, 0.75], axis=0)
    axes.fill_between(values.columns, low, high, color=colour, alpha=0.2, linewidth=0)
    axes.plot(values.columns, middle, color=colour, linestyle=dashes, marker="." if len(middle) < 12 else "")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.grid(color="#eceff3")


def performance_figure(plan: StudyPlan, history: pd.DataFrame) -> Figure:
    """The paper's graphs: the mean and the best error of each generation."""
    columns = min(3, len(plan.configurations))
    rows = -(-len(plan.configurations) // columns)
    figure = Figure(figsize=(_WIDTH, 3.4 * rows), layout="constrained")
    first = None
    for number, (name, settings) in enumerate(plan.configurations.items(), start=1):
        axes = figure.add_subplot(rows, columns, number, sharey=first if shares_error(plan) else None)
        first = first or axes
        for error, colour in (("mean", _MEAN), ("best", _BEST)):
            _band(axes, history[history["configuration"] == name], "generation", error, colour)
        axes.set(title=_as_text(name), xlabel="Generation", ylabel=error_label(settings), yscale="log")
    figure.axes[0].legend(figure.axes[0].lines, ["mean", "best"])
    return figure


def diversity_figure(plan: StudyPlan, history: pd.DataFrame) -> Figure:
    """All configurations against the budget spent: their diversity, and how many candidates are heard."""
    figure = Figure(figsize=(_WIDTH, max(3.4, 0.24 * len(plan.configurations))), layout="constrained")
    panels = {"diversity": "Standard deviation of a gene", "heard": "Share of candidates heard"}
    for axes, (column, label) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        for index, name in enumerate(plan.configurations):
            colour, dashes = colormaps["tab10"](index % 10), ("-", "--", ":", "-.")[index // 10 % 4]
            _band(axes, history[history["configuration"] == name], "candidates", column, colour, dashes)
        axes.set(xlabel="Candidates scored", ylabel=label)
        axes.set_ylim(bottom=-0.02)
    figure.legend(axes.lines, map(_as_text, plan.configurations), loc="outside right upper", frameon=False)
    return figure


def comparison_figure(plan: StudyPlan, runs: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    """Each seed's error, and their geometric mean with its 95% interval."""
    panels = {"delivered_error": "Error of the winner in Praat (Hz)"}
    if shares_error(plan):
        panels = {
            "best": f"{error_label(next(iter(plan.configurations.values())))} of the best in the search"
        } | panels
    names = list(plan.configurations)
    figure = Figure(figsize=(_WIDTH, 1 + 0.45 * len(names)), layout="constrained")
    grid = figure.subplots(1, len(panels), sharey=True, squeeze=False)
    for axes, (error, label) in zip(grid[0], panels.items(), strict=True):
        axes.scatter(
            runs[error], runs["configuration"].map(names.index) + 0.2, s=14, color=_MEAN, alpha=0.5, lw=0
        )
        axes.scatter(summary[error], range(len(names)), color=_BEST)
        axes.set(xscale="log", xlabel=label, ylim=(len(names) - 0.4, -0.5))
        # Few seeds give intervals so wide that they would squeeze the data out of sight.
        axes.set_xlim(max(runs[error].min(), 1e-6) / 4, 4 * max(runs[error].max(), 1e-6))
        axes.hlines(range(len(names)), summary[f"{error}_low"], summary[f"{error}_high"], color=_BEST)
        axes.set_yticks(range(len(names)), map(_as_text, names))
        axes.grid(axis="x", color="#eceff3")
        axes.set_axisbelow(True)
    return figure
