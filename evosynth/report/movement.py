"""The charts of a moving vowel's tracks."""

import math
from dataclasses import dataclass

import numpy as np

from evosynth.common.types import Floats
from evosynth.report.charts import Chart, chart
from evosynth.results.result import Tracks


@dataclass(frozen=True)
class MovementCharts:
    tracks: Tracks
    hertz: Floats  # (2, frames, 4)
    formants: Chart
    pitch: Chart


def movement_charts(tracks: Tracks, duration: float) -> MovementCharts:
    hertz, time = tracks.hertz, ("Time (s)", 0, duration)
    top = 1000 * math.ceil(1.1 * np.nanmax(hertz[..., 1:], initial=1000) / 1000)
    return MovementCharts(
        tracks, hertz, chart(time, ("F1–F3 (Hz)", 0, top)), chart(time, ("F0 (Hz)", *pitch_range(tracks)))
    )


def pitch_range(tracks: Tracks) -> tuple[int, int]:
    """Round hertz that hold the F0 of target and copy, either of which may be a whisper."""
    f0 = tracks.hertz[..., 0]
    voiced = f0[np.isfinite(f0)] if np.isfinite(f0).any() else np.array([100.0])
    return 10 * math.floor(voiced.min() / 11), 10 * math.ceil(voiced.max() / 9)
