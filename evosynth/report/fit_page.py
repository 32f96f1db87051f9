"""What the page of a fitted sound shows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evosynth.analysis.audio import Audio
from evosynth.analysis.likeness import band_edges
from evosynth.analysis.tracks import formant_track
from evosynth.common.types import Floats
from evosynth.report.charts import Chart, chart, landmarks, vowel_chart
from evosynth.report.heads import drawing
from evosynth.report.movement import movement_charts
from evosynth.report.page import data_uri
from evosynth.report.score import score
from evosynth.report.spectrogram import Spectrogram, highest_frequency, spectrogram
from evosynth.results import summary
from evosynth.results.folder import alternative_folder
from evosynth.results.result import FitResult, Likeness

_DOTS = 70
_MARKED = 0.02  # seconds on either side of the moment measured


class Steady(NamedTuple):
    """The spectrogram of a steady vowel or of its recording."""

    picture: Spectrogram
    chart: Chart
    dots: list[tuple[float, float]]  # time and frequency of Burg's F1–F3
    ceiling: float
    formants: Floats
    measured: tuple[float, float]  # when it has those formants
    moment: float | None


class Spectra(NamedTuple):
    chart: Chart
    hertz: Floats
    original: Floats
    copy: Floats


def page_values(
    result: FitResult,
    *,
    back: str | None = None,
    about: Mapping[str, str] | None = None,
    error_label: str = "Error in the search",
) -> dict[str, object]:
    """For templates/fit.html, and those that extend it."""
    is_vowel = result.stem == "vowel"
    moving = movement_charts(result.tracks, result.duration) if result.tracks and is_vowel else None
    marks = landmarks(result.target.hertz[0])
    _, f1, f2 = zip(*marks, strict=True)
    points = np.vstack([result.target.hertz, result.achieved.hertz, *(moving.hertz if moving else ())])
    wavs = {"original": result.original, "copy": result.wav}
    return {
        "result": result,
        "back": back,
        "facts": {name: text for name, text in {**summary.facts(result), **(about or {})}.items() if text},
        "verdict": summary.verdict(result).partition(": ")[2],
        "comparison": summary.comparison(result),
        "voices": summary.voices(result),
        "cautions": summary.cautions(result),
        "audio": {name: data_uri(wav, "audio/wav") for name, wav in wavs.items() if wav},
        "steady": {}
        if result.moves
        else {name: _steady(result, name, each) for name, each in result.sounds.items()},
        "score": score(result) if result.moves else None,
        "moving": moving,
        "spectra": spectra(result.likeness) if result.likeness else None,
        "vowels": vowel_chart([*f1, *points[:, 1]], [*f2, *points[:, 2]]) if is_vowel else None,
        "landmarks": marks,
        "tracts": [drawing(each.genes, each.speaker) for each in (result, *result.alternatives)],
        "convergence": _convergence_chart(result, error_label) if result.history else None,
        "alternative_folder": alternative_folder,
    }


def _steady(result: FitResult, name: str, audio: Audio) -> Steady:
    """A recording keeps the times of its file."""
    found, top = result.measurement if name == "original" else None, highest_frequency(result)
    audio, ceiling = replace(audio, start=found.start if found else 0), (found or result).ceiling
    start, end = audio.start, audio.start + audio.duration
    track = formant_track(audio, ceiling=ceiling, step=max(0.005, audio.duration / _DOTS))
    middle, reach = (found.at, _MARKED) if found else (audio.duration / 2, audio.duration / 4)
    return Steady(
        spectrogram(audio, top=top),
        chart(
            ("Time in the recording (s)" if found else "Time (s)", start, end),
            ("Frequency (Hz)", 0, top),
            height=300,
        ),
        [
            (time, hertz)
            for time, row in zip(track.times, track.frequencies, strict=True)
            for hertz in row[:3]
            if hertz < top
        ],
        ceiling,
        (result.target if name == "original" else result.achieved).hertz[1:],
        (max(middle - reach, start), min(middle + reach, end)),
        found.at if found else None,
    )


def spectra(likeness: Likeness) -> Spectra:
    """In decibels from the original's strongest band."""
    levels = np.array([likeness.original_levels, likeness.copy_levels]) - max(likeness.original_levels)
    axes = chart(("Frequency (Hz)", 0, 5000), ("Level (dB)", levels.min() - 5, levels.max() + 5))
    return Spectra(axes, band_edges()[1:-1], *levels)


def _convergence_chart(result: FitResult, label: str) -> Chart:
    errors = [error for step in result.history for error in (step.best, step.mean) if error > 0] or [1.0]
    generations = ("Generation", 0, max(5, result.history[-1].generation))
    return chart(generations, (label, min(errors) / 1.5, 1.5 * max(errors)), log="y")
