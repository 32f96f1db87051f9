"""The charts that a moving vowel adds to the page of a fit."""

from dataclasses import dataclass

import numpy as np

from evosynth.common.types import Floats
from evosynth.report.charts import Chart, chart
from evosynth.results.result import FitResult, Tracks
from evosynth.voice.muscles import MUSCLES

_COLOURS = ("#0b62a4", "#d1541a", "#2a8a4a", "#8a4fb0", "#b8860b", "#1c2430")
_STILL = 0.01


@dataclass(frozen=True)
class MovementCharts:
    tracks: Tracks
    hertz: Floats  # (2, frames, 4)
    formants: Chart
    pitch: Chart
    commands: Chart
    knots: Floats  # the via-points that are heard, and both ends, in seconds of the delivered sound
    muscles: list[tuple[str, str, Floats]]  # name, colour and activities of those that move most


def movement_charts(result: FitResult, tracks: Tracks) -> MovementCharts:
    hertz, time = tracks.hertz, ("Time (s)", 0, result.duration)

    def span(label: str, values: Floats, headroom: float = 1.15) -> tuple[str, float, float]:
        return label, float(np.nanmin(values)) / 1.15, float(np.nanmax(values)) * headroom

    artword = result.recipe.artword
    knots = np.unique(np.clip(artword.times - result.trim, 0, result.duration))
    activities = artword.genes_at(knots + result.trim).T
    ranges = np.ptp(activities, axis=1)
    busiest = [index for index in np.argsort(-ranges, kind="stable") if ranges[index] > _STILL]
    return MovementCharts(
        tracks,
        hertz,
        chart(time, span("F1–F3 (Hz)", hertz[..., 1:], 1.3), log="y"),
        chart(time, span("F0 (Hz)", hertz[..., 0])),
        chart(time, ("Activity", -1.05, 1.05), height=400),
        knots,
        [
            (MUSCLES[index], colour, activities[index])
            for index, colour in zip(busiest, _COLOURS, strict=False)
        ],
    )
