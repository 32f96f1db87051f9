"""The figures of the two papers on emergent vowel systems, drawn from an experiment."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from evosynth.common.types import Floats
from evosynth.emergence.design import Design
from evosynth.emergence.experiment import PICTURED_CONDITIONS, Experiment
from evosynth.emergence.runs import PERCEPT, Cloud, NeuralMeasures, Run, VowelSystem
from evosynth.emergence.tract import percept_to_square, square_to_percept
from evosynth.emergence.tuning import decode, find_basins
from evosynth.report.lettering import lettering

BLUE, ORANGE, GREY = "#0b62a4", "#d1541a", "#9aa3ae"
COLOURS = (BLUE, ORANGE, "#2a9d6f", "#8a5cb8", "#c9a100", "#3bb2d0", "#d6609a", "#6b4a2b")
_BASIN_GRID, _ARROW_GRID = 48, 14
_MOST_STRUCTURES = 10
_AXIS_NAMES = {"size": "vowels", "entropy": "entropy (bits)", "success": "success, last 500 games"}


def respell(texts: Iterable[Text]) -> None:
    """For texts that hold a user's words."""
    texts = list(texts)
    spelt = lettering(text.get_text() for text in texts)
    for text, label in zip(texts, spelt.labels, strict=True):
        text.set(text=label, **spelt.style)


def condition_name(label: dict[str, Any]) -> str:
    return ", ".join(f"{name} {value}" for name, value in label.items()).replace("+", " + ")


def panel_grid(count: int, columns: int, height: float, *, below: float = 0.55) -> tuple[Figure, list[Axes]]:
    """Margins are fixed in inches, because an automatic layout would draw everything twice."""
    rows, width = -(-count // columns), 10
    figure = Figure(figsize=(width, rows * height))
    panels = []
    for index in range(count):
        row, column = divmod(index, columns)
        left, bottom = column / columns + 0.65 / width, 1 - (row + 1 - below / height) / rows
        axes = figure.add_axes(
            (left, bottom, 1 / columns - 0.8 / width, (1 - (below + 0.35) / height) / rows)
        )
        axes.tick_params(labelsize=8)
        axes.locator_params(nbins=4)
        panels.append(axes)
    return figure, panels


def label_axes(axes: Axes, x: str, y: str, title: str = "") -> None:
    axes.set_xlabel(x, fontsize=9)
    axes.set_ylabel(y, fontsize=9)
    axes.set_title(title, fontsize=9, y=1)


def _grid(side: int) -> Floats:
    steps = (np.arange(side) + 0.5) / side
    return np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)


def percept_window(run: Run) -> Floats:
    """(2, 2) the lowest and highest percepts that a run's pictures show."""
    if run.settings.tract != "praat":
        return np.array([(0.0, 0.0), (1.0, 1.0)] if run.settings.abstract else [(1.5, 7.5), (8.2, 16.0)])
    points = np.concatenate(
        [run.vowels[:, PERCEPT], *(cloud.points for cloud in run.clouds), [(2, 8), (7, 14)]]
    )
    return np.array([points.min(axis=0) - 0.4, points.max(axis=0) + 0.5])


def vowel_axes(axes: Axes, run: Run, title: str) -> None:
    """For percepts, as on a phonetician's chart."""
    window = percept_window(run)
    axes.set(xlim=window[::-1, 1], ylim=window[::-1, 0])
    label_axes(axes, "effective F2 (Bark)" if run.settings.f3_weight else "F2 (Bark)", "F1 (Bark)", title)


def _draw_field(axes: Axes, cloud: Cloud, sigma: float, abstract: bool, window: Floats) -> None:
    """Shade the basins of a map, and show one step of decoding as arrows."""

    def placed(points: Floats) -> Floats:
        return points.T if abstract else square_to_percept(points).T[::-1]

    low, high = window if abstract else percept_to_square(window)
    cells, tails = (low + (high - low) * _grid(side) for side in (_BASIN_GRID, _ARROW_GRID))
    neurons = cloud.points if abstract else percept_to_square(cloud.points)
    basins = find_basins(neurons, cells, sigma=sigma).reached
    shades = colormaps["Pastel2"](basins % 8).reshape(_BASIN_GRID, _BASIN_GRID, 4)
    axes.pcolormesh(*placed(cells).reshape(2, _BASIN_GRID, -1), 0.35 + 0.65 * shades)
    steps = placed(decode(neurons, tails, sigma=sigma)) - placed(tails)
    axes.quiver(*placed(tails), *steps, angles="xy", scale_units="xy", scale=1, color=GREY, width=0.003)


def _draw_state(axes: Axes, run: Run, cloud: Cloud, system: VowelSystem, title: str) -> None:
    """Dots for a cloud and rings for its vowels. Real vowels lie as on a phonetician's chart."""
    order = slice(None, None, 1 if system.abstract else -1)
    if isinstance(run.measures, NeuralMeasures):
        _draw_field(axes, cloud, run.measures.run_sigma, system.abstract, percept_window(run))
    axes.plot(*cloud.points.T[order], ".", color=BLUE, markersize=3, alpha=0.6)
    axes.plot(*system.percepts.T[order], "o", color=ORANGE, markersize=11, fillstyle="none", mew=1.5)
    if system.abstract:
        axes.set(xlim=(0, 1), ylim=(0, 1))
        label_axes(axes, "x", "y", title)
    else:
        vowel_axes(axes, run, title)


def time_unit(run: Run) -> str:
    return "interactions" if isinstance(run.measures, NeuralMeasures) else "games"


def course_figure(run: Run) -> Figure:
    """One run over time: every player's vowels, or one agent's map and, at the end, another's."""
    snapshots = run.snapshots
    followed, others = run.clouds[: len(snapshots)], run.clouds[len(snapshots) :]
    parts: tuple[float, ...] = (
        (0, 0.1, 0.3, 0.5, 1) if followed[0].agent >= 0 else (0.1, 0.2, 0.3, 0.5, 0.7, 1)
    )
    if run.traces is not None:
        parts = (0, *parts[1:])
    chosen = sorted({round(part * (len(snapshots) - 1)) for part in parts})
    states = [(followed[index], snapshots[index]) for index in chosen]
    states += [(cloud, run.agents[cloud.agent]) for cloud in others[-1:]]
    figure, panels = panel_grid(len(states), 3, 3.1)
    for axes, (cloud, system) in zip(panels, states, strict=True):
        whose = f"agent {cloud.agent}, " if cloud.agent >= 0 else ""
        _draw_state(axes, run, cloud, system, f"{whose}{cloud.time:,} {time_unit(run)}")
    return figure


def _pictured(design: Design) -> range:
    return range(min(len(design.conditions), PICTURED_CONDITIONS))


def outcomes_figure(experiment: Experiment) -> Figure:
    """The end of the first run of each of the first conditions."""
    conditions = _pictured(experiment.design)
    figure, panels = panel_grid(len(conditions), 3, 3.1)
    for axes, condition in zip(panels, conditions, strict=True):
        run = experiment.runs_of(condition)[0]
        cloud = run.clouds[len(run.snapshots) - 1]
        _draw_state(axes, run, cloud, run.shared, condition_name(experiment.design.label(condition)))
    respell(axes.title for axes in panels)
    return figure


def history_figure(experiment: Experiment) -> Figure:
    """Each measure over time: the mean of the runs and a band that holds 80% of them."""
    first = experiment.runs[0]
    names = first.history_names[1:]
    figure, panels = panel_grid(len(names), len(names), 3)
    for condition, colour in zip(_pictured(experiment.design), COLOURS, strict=False):
        histories = [run.history for run in experiment.runs_of(condition)]
        longest = max(histories, key=len)
        # A run that stopped on its plateau keeps its last value.
        values = np.stack([each[np.arange(len(longest)).clip(max=len(each) - 1)] for each in histories])
        name = condition_name(experiment.design.label(condition))
        for column, axes in enumerate(panels, start=1):
            axes.plot(longest[:, 0], values[..., column].mean(axis=0), color=colour, label=name)
            band = np.percentile(values[..., column], (10, 90), axis=0)
            axes.fill_between(longest[:, 0], *band, color=colour, alpha=0.15, linewidth=0)
    for axes, name in zip(panels, names, strict=True):
        label_axes(axes, time_unit(first), _AXIS_NAMES.get(name, name))
    if experiment.design.swept:
        respell(panels[-1].legend(fontsize=8).get_texts())
    return figure


def sweep_figure(summary: pd.DataFrame, swept: Sequence[str]) -> Figure:
    """Measures against the first swept setting, with a line for each of the first values of the rest."""
    names = [name for name in ("size", "success", "energy", "concentration", "agreement") if name in summary]
    across, *rest = swept
    is_number = summary[across].dtype.kind in "if"
    figure, panels = panel_grid(
        len(names), len(names), 3 if is_number else 4, below=0.55 if is_number else 1.55
    )
    if not is_number:
        places, kinds = pd.factorize(summary[across].astype(str))
        summary, spelt = (
            summary.assign(**{across: places}),
            lettering(kind.replace("+", " + ") for kind in kinds),
        )
        for axes in panels:
            axes.set_xticks(range(len(kinds)), spelt.labels, rotation=35, ha="right", **spelt.style)
    lines = summary.groupby(rest, sort=False, dropna=False) if rest else [((), summary)]
    for (values, line), colour in zip(lines, COLOURS, strict=False):
        line = line.sort_values(across)
        style: dict[str, Any] = {"color": colour, "fmt": "o-" if is_number else "o", "markersize": 4}
        label = condition_name(dict(zip(rest, values, strict=True)))
        for axes, name in zip(panels, names, strict=True):
            axes.errorbar(line[across], line[name], line[f"{name}_sd"].fillna(0), label=label, **style)
            label_axes(axes, across, _AXIS_NAMES.get(name, name))
            axes.margins(x=0.05 if is_number else 0.4)
    if rest:
        respell(panels[0].legend(fontsize=8).get_texts())
    return figure


def human_figure(sizes: pd.DataFrame, structures: pd.DataFrame, swept: Sequence[str]) -> Figure:
    """Emergent sizes and structures (marks) over those of human languages (bars)."""
    figure, panels = panel_grid(2, 2, 3.4, below=0.85)
    for axes, table, kind in zip(panels, (sizes, structures), ("size", "structure"), strict=True):
        kinds = table.groupby(kind).agg(percent=("percent", "max"), human=("upsid_percent", "first"))
        if kind == "size":
            kinds = kinds.reindex(range(min(1, kinds.index.min()), kinds.index.max() + 1), fill_value=0)
        else:
            commonest = kinds["percent"][kinds["percent"] > 0].nlargest(_MOST_STRUCTURES // 2).index
            order = dict.fromkeys([*commonest, *kinds["human"].nlargest(_MOST_STRUCTURES).index])
            kinds = kinds.loc[list(order)[:_MOST_STRUCTURES]].sort_values("human", ascending=False)
        axes.bar(kinds.index, kinds["human"], color="#ccd2da", label="UPSID")
        groups = table.groupby(list(swept), sort=False, dropna=False) if swept else [((), table)]
        for (values, group), colour in zip(groups, COLOURS, strict=False):
            percent = group.set_index(kind)["percent"].reindex(kinds.index, fill_value=0)
            label = condition_name(dict(zip(swept, values, strict=True))) or "emergent"
            axes.plot(kinds.index, percent, "o-" if kind == "size" else "o", color=colour, ms=4, label=label)
    label_axes(panels[0], "shared vowels", "% of runs or languages")
    label_axes(panels[1], "structure: front-central-back-low", "")
    panels[0].xaxis.set_major_locator(MaxNLocator(12, integer=True))
    panels[1].tick_params(axis="x", labelrotation=45)
    respell(panels[0].legend(fontsize=8).get_texts())
    return figure
