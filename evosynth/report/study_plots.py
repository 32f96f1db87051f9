"""The graphs of a study, each for one target. Lines are medians over seeds, and bands their middle half."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter
from matplotlib.typing import ColorType

from evosynth.evolution.lab.plan import StudyPlan
from evosynth.report.lettering import lettering
from evosynth.report.palette import COPY, TARGET
from evosynth.report.study_words import error_label

_WIDTH = 10
_BEST, _MEAN = COPY, TARGET


def shares_error(plan: StudyPlan) -> bool:
    """Whether the configurations' own errors can go on one axis."""
    return len({settings.error_definition for settings in plan.configurations.values()}) == 1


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
    first, letters = None, lettering(plan.configurations)
    for number, (name, settings) in enumerate(plan.configurations.items(), start=1):
        axes = figure.add_subplot(rows, columns, number, sharey=first if shares_error(plan) else None)
        first = first or axes
        for error, colour in (("mean", _MEAN), ("best", _BEST)):
            _band(axes, history[history["configuration"] == name], "generation", error, colour)
        axes.set_title(letters.labels[number - 1], **letters.style)
        axes.set(xlabel="Generation", ylabel=error_label(settings), yscale="log")
    figure.axes[0].legend(figure.axes[0].lines, ["mean", "best"])
    return figure


def diversity_figure(plan: StudyPlan, history: pd.DataFrame) -> Figure:
    """All configurations against the budget spent: their diversity, and how many candidates are heard."""
    letters = lettering(plan.configurations)
    height = sum(0.25 + 0.19 * label.count("\n") for label in letters.labels)
    figure = Figure(figsize=(_WIDTH, max(3.4, 0.2 + height)), layout="constrained")
    panels = {"diversity": "Standard deviation of a gene", "heard": "Share of candidates heard"}
    for axes, (column, label) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        for index, name in enumerate(plan.configurations):
            colour, dashes = colormaps["tab10"](index % 10), ("-", "--", ":", "-.")[index // 10 % 4]
            _band(axes, history[history["configuration"] == name], "candidates", column, colour, dashes)
        axes.set(xlabel="Candidates scored", ylabel=label)
        axes.set_ylim(bottom=-0.02)
    letters.restyle(figure.legend(axes.lines, letters.labels, loc="outside right upper", frameon=False).texts)
    return figure


def comparison_figure(plan: StudyPlan, runs: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    """The winners' errors in Praat and, if they can be compared, the searches' own."""
    errors = ["best"] * shares_error(plan) + ["delivered_error"]
    lines = 1 + max(label.count("\n") for label in lettering(plan.configurations).labels)
    height = 1.2 + (0.25 + 0.2 * lines) * len(plan.configurations)
    figure = Figure(figsize=(_WIDTH, height), layout="constrained")
    for axes, error in zip(
        figure.subplots(1, len(errors), sharey=True, squeeze=False)[0], errors, strict=True
    ):
        draw_comparison(axes, plan, runs, summary, error)
    return figure


def draw_comparison(
    axes: Axes, plan: StudyPlan, runs: pd.DataFrame, summary: pd.DataFrame, error: str
) -> None:
    """Each seed's `error`, and their geometric mean with its 95% interval."""
    names, letters = list(plan.configurations), lettering(plan.configurations)
    own = f"{error_label(plan.configurations[names[0]])}\nof the best in the search"
    axes.scatter(
        runs[error], runs["configuration"].map(names.index) + 0.2, s=14, color=_MEAN, alpha=0.5, lw=0
    )
    axes.scatter(summary[error], range(len(names)), color=_BEST)
    axes.set(xscale="log", ylim=(len(names) - 0.4, -0.5))
    axes.set_xlabel(own if error == "best" else "Error (Hz)\nof the winner in Praat")
    # Few seeds give intervals so wide that they would squeeze the data out of sight.
    low, high = max(runs[error].min(), 1e-6) / 4, 4 * max(runs[error].max(), 1e-6)
    axes.set_xlim(low, high)
    if high / low < 100:
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.hlines(range(len(names)), summary[f"{error}_low"], summary[f"{error}_high"], color=_BEST)
    axes.set_yticks(range(len(names)), letters.labels, **letters.style)
    axes.grid(axis="x", color="#eceff3")
    axes.set_axisbelow(True)
