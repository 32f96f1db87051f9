"""Figures that draw emergent vowel systems together with measured ones."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from evosynth.emergence.experiment import Experiment
from evosynth.emergence.resemblance import centred, pairing
from evosynth.emergence.runs import Run
from evosynth.emergence.tracing import PLACE, fates
from evosynth.report.emergence_plots import (
    BLUE,
    COLOURS,
    GREY,
    ORANGE,
    label_axes,
    panel_grid,
    respell,
    vowel_axes,
)

_PICTURED_RUNS = 6


def languages_figure(experiment: Experiment) -> Figure:
    """Runs (rings) and their nearest languages (dots), starting with the first run of each condition."""
    apart = experiment.language_distances
    matched = np.flatnonzero(np.isfinite(apart).any(axis=1)).tolist()
    numbers = sorted(matched, key=lambda number: number % experiment.design.repeats)[:_PICTURED_RUNS]
    figure, panels = panel_grid(len(numbers), 3, 3.1)
    for axes, number in zip(panels, numbers, strict=True):
        language = experiment.design.languages[apart[number].argmin()]
        own, measured = centred(experiment.runs[number].shared.formants), centred(language.formants)
        axes.plot(*np.array([own, pairing(own, measured)]).transpose(2, 0, 1)[::-1], color=GREY)
        axes.plot(*own.T[::-1], "o", color=ORANGE, markersize=11, fillstyle="none", mew=1.5)
        axes.plot(*measured.T[::-1], "o", color=BLUE, markersize=4)
        for label, (f1, f2) in zip(language.labels, measured, strict=True):
            axes.annotate(label, (f2, f1), (8, 4), textcoords="offset points", color=BLUE)
        f1_reach, f2_reach = np.maximum(np.abs([own, measured]).max(axis=(0, 1)) + 0.7, (3, 4.5))
        axes.set(xlim=(f2_reach, -f2_reach), ylim=(f1_reach, -f1_reach))
        title = f"run {number}, {apart[number].min():.2f} Bark: {language.name}"
        label_axes(axes, "F2 from the mean (Bark)", "F1 from the mean (Bark)", title)
        respell([*axes.texts, axes.title])
    return figure


def drift_figure(run: Run, labels: Sequence[str]) -> Figure:
    """The path of each label of a dialect, and the shared vowels at the end."""
    assert run.traces is not None
    figure, (axes,) = panel_grid(1, 1, 5.5)
    for index, fate in enumerate(fates(run, labels)):
        path, colour = run.traces[:, index, PLACE][:, ::-1], COLOURS[index % len(COLOURS)]
        axes.plot(*path.T, ".-", color=colour, markersize=3, linewidth=1.2)
        axes.plot(*path[0], "o", color=colour)
        axes.annotate(fate.label, path[0], (5, 5), textcoords="offset points", color=colour, fontsize=12)
        for vowel in fate.last:
            axes.plot(*np.transpose([path[-1], run.shared.percepts[vowel, ::-1]]), ":", color=colour)
    respell(axes.texts)
    for number, (f1, f2) in enumerate(run.shared.percepts, start=1):
        ring = {"boxstyle": "circle", "facecolor": "white", "edgecolor": ORANGE, "alpha": 0.8}
        axes.text(f2, f1, str(number), ha="center", va="center", fontsize=9, bbox=ring)
    vowel_axes(axes, run, "")
    return figure
