"""A moving result on one time axis, for templates/score.html: sounds, labels, muscles and the moving head."""

import base64
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evosynth.common.types import Floats
from evosynth.copysynth.trajectory import LAG
from evosynth.report.articulation import lung_pressure, reached_genes
from evosynth.report.charts import Axis
from evosynth.report.heads import Drawing
from evosynth.report.movement import pitch_range
from evosynth.report.spectrogram import Spectrogram, highest_frequency, spectrogram
from evosynth.results.result import FitResult
from evosynth.voice.head import head, window
from evosynth.voice.muscles import MUSCLES

_PIXELS_A_SECOND = 300
_FILM_STEP, _MOST_FRAMES = 0.01, 1500
_STILL, _LEAST_SCALE = 0.005, 0.2


class Band(NamedTuple):
    """A spectrogram. One of another length than the copy is stretched to it."""

    name: str
    picture: Spectrogram
    duration: float
    dots: str  # an SVG path


class Lane(NamedTuple):
    name: str
    extent: str
    path: str


@dataclass(frozen=True)
class GesturalScore:
    """Paths are in milliseconds across, and in hundredths of their row downwards."""

    width: int  # the fewest pixels
    ticks: list[float]
    top: float
    bands: list[Band]
    pitch: tuple[Lane, ...]  # of target and copy
    lanes: list[Lane]
    still: list[str]
    head: Drawing
    film: dict[str, object]
    lag: float = LAG


def score(result: FitResult) -> GesturalScore:
    duration, top = result.duration, highest_frequency(result)
    seconds = Axis("", 0, min(duration, 2), 0, 1).ticks[1]
    lanes, still = _muscle_lanes(result)
    pitch: tuple[Lane, ...] = ()
    if result.tracks and result.stem == "speech":
        low, high = pitch_range(result.tracks)
        times, sides = np.array(result.tracks.times), result.tracks.hertz[..., 0]
        pitch = tuple(Lane("F0 (Hz)", f"{low}–{high}", _path(times, f0, low, high)) for f0 in sides)
    first, film = _film(result)
    return GesturalScore(
        width=round(_PIXELS_A_SECOND * duration),
        ticks=np.arange(0, duration - seconds / 3, seconds).round(6).tolist(),
        top=top,
        bands=[
            Band(name, spectrogram(audio, top=top), audio.duration, _dots(result, name, top))
            for name, audio in result.sounds.items()
        ],
        pitch=pitch,
        lanes=lanes,
        still=still,
        head=first,
        film=film,
    )


def _path(times: Floats, values: Floats, low: float, high: float) -> str:
    """A line that breaks where there is no value."""
    is_known = np.isfinite(values)
    pens = np.where(np.append(False, is_known[:-1]), "L", "M")
    steps = zip(pens[is_known], times[is_known], (high - values[is_known]) / (high - low), strict=True)
    return "".join(f"{pen}{1e3 * time:.0f} {100 * depth:.0f}" for pen, time, depth in steps)


def _dots(result: FitResult, sound: str, top: float) -> str:
    if result.tracks is None:
        return ""
    formants = result.tracks.hertz[0 if sound == "original" else 1, :, 1:]
    return "".join(
        f"M{1e3 * time:.0f} {100 - 100 * hertz / top:.1f}h.01"
        for time, row in zip(result.tracks.times, formants.tolist(), strict=True)
        for hertz in row
        if hertz < top
    )


def _muscle_lanes(result: FitResult) -> tuple[list[Lane], list[str]]:
    """Each lane has its own scale, since the glottis needs a small part of the tongue's range."""
    artword = result.recipe.artword
    knots = np.unique(np.clip(artword.times - result.trim, 0, result.duration))
    lanes, still = [], []
    pressure = lung_pressure(result, knots)
    if pressure.max() > 0:
        lanes.append(
            Lane("Lung pressure", f"0–{pressure.max():.0f} Pa", _path(knots, pressure, 0, pressure.max()))
        )
    for muscle, activity in zip(MUSCLES, artword.genes_at(knots + result.trim).T, strict=True):
        low, high = activity.min(), activity.max()
        if muscle in result.inert:
            continue
        if high - low > _STILL:
            slack = max(_LEAST_SCALE - (high - low), 0) / 2
            path = _path(knots, activity, low - slack, high + slack)
            lanes.append(Lane(muscle, f"{low:z.2f} to {high:z.2f}", path))
        else:
            still.append(muscle)
    return lanes, still


def _film(result: FitResult) -> tuple[Drawing, dict[str, object]]:
    """The first head, and for score.js each coordinate that moves, as a byte a frame within its range."""
    count = min(math.ceil(result.duration / _FILM_STEP), _MOST_FRAMES) + 1
    genes = reached_genes(result, np.linspace(0, result.duration, count))
    first = head(genes[0], result.speaker)
    points = np.array([np.concatenate([part.points for part in head(row, result.speaker)]) for row in genes])
    coordinates = points.conj().view(float)
    least, ranges = coordinates.min(axis=0), np.ptp(coordinates, axis=0)
    moving = np.flatnonzero(ranges > 0.05)
    levels = np.round(255 * (coordinates - least)[:, moving] / ranges[moving]).astype(np.uint8)
    return Drawing(first, window([result.speaker])), {
        "frames": count,
        "parts": [[len(part.points), part.surface] for part in first],
        "least": least.round(2).tolist(),
        "moving": moving.tolist(),
        "ranges": ranges[moving].round(2).tolist(),
        "levels": base64.b64encode(levels.tobytes()).decode(),
    }
