"""The folder and the page of one fitted sound."""

import zlib
from pathlib import Path

import numpy as np

from evosynth.common.folders import PAGE, OutputFolder
from evosynth.common.types import AnyPath, Floats
from evosynth.report.charts import BOTTOM, LEFT, RIGHT, TOP, Chart, chart, landmarks, vowel_chart
from evosynth.report.movement import movement_charts
from evosynth.report.page import write_page
from evosynth.report.spectrogram import spectrogram
from evosynth.results.folder import alternative_folder, result_files, write_result
from evosynth.results.result import FitResult
from evosynth.results.summary import cautions, comparison
from evosynth.voice.muscles import settings_to_genes
from evosynth.voice.shape import outline


def fit_folder(
    out: AnyPath,
    *,
    name: str,
    target: Floats,
    seed: int,
    settings: object,
    overwrite: bool,
    label: str = "",
    stem: str = "vowel",
) -> OutputFolder:
    """The folder for a fit, which refuses at once if it holds a different one."""
    request = {"name": name, "target": target, "seed": seed, "settings": settings} | (
        {"label": label} if label else {}
    )
    return OutputFolder(out, request, overwrite=overwrite, names=(*result_files(stem), PAGE))


def speech_folder(
    out: AnyPath, *, name: str, original: bytes, seed: int, settings: object, overwrite: bool
) -> OutputFolder:
    """The same for a copy of speech, which its recording identifies."""
    digest = np.array([zlib.crc32(original)])
    return fit_folder(
        out, name=name, target=digest, seed=seed, settings=settings, overwrite=overwrite, stem="speech"
    )


def save(result: FitResult, out: AnyPath, *, overwrite: bool = False) -> None:
    """Write the sound, the files that remake it, result.json and report.html into the folder `out`.

    >>> save(fit("es-a"), "out/es-a")  # doctest: +SKIP
    """
    target = result.tracks.hertz[0] if result.tracks else result.target.hertz
    target = np.array([zlib.crc32(result.original)]) if result.stem == "speech" else target
    folder = fit_folder(
        out,
        name=result.name,
        target=target,
        seed=result.seed,
        label=result.label,
        stem=result.stem,
        settings=result.settings,
        overwrite=overwrite,
    )
    with folder.staged() as stage:
        write_fit(result, stage)


def write_fit(result: FitResult, folder: Path, *, back: str | None = None) -> None:
    """Write the result's files and its page, and those of its alternatives."""
    write_result(result, folder)
    write_fit_page(result, folder, back=back)
    for number, alternative in enumerate(result.alternatives, start=1):
        write_fit_page(alternative, folder / alternative_folder(number))


def write_fit_page(result: FitResult, folder: Path, *, back: str | None = None) -> None:
    """`back` is the URL, relative to the folder, of a list that the result is in."""
    target, achieved = result.target.hertz, result.achieved.hertz
    top = max(5000.0, round(1.45 * np.nanmax([target[3], achieved[3], 0]), -3))
    sounds = [("Copy", spectrogram(result.wav, ceiling=result.ceiling, top=top), achieved)]
    if result.original and result.measurement:
        sounds.insert(
            0, ("Original", spectrogram(result.original, ceiling=result.measurement.ceiling, top=top), target)
        )

    marks = landmarks(target[0])
    _, f1, f2 = zip(*marks, strict=True)
    shapes = [result.genes, *(point.genes for point in result.via_points if point.time > 0)]
    shapes += [alternative.genes for alternative in result.alternatives]
    outlines = [
        [1e3 * wall for wall in outline(settings_to_genes(genes), result.speaker)] for genes in shapes
    ]
    moving = movement_charts(result, result.tracks) if result.tracks else None
    points = np.vstack([target, achieved, *(moving.hertz if moving else ())])
    write_page(
        folder / PAGE,
        "fit.html",
        result=result,
        back=back,
        comparison=comparison(result),
        cautions=cautions(result),
        sounds=sounds,
        vowels=vowel_chart([*f1, *points[:, 1]], [*f2, *points[:, 2]]),
        moving=moving,
        landmarks=marks,
        outlines=outlines,
        anatomy=_anatomy_chart(np.concatenate([wall for walls in outlines for wall in walls])),
        convergence=_convergence_chart(result) if result.history else None,
        alternative_folder=alternative_folder,
    )


def _anatomy_chart(points: Floats, width: int = 520, height: int = 400) -> Chart:
    """A millimetre is as long across as it is up."""
    extent = np.array([width - LEFT - RIGHT, height - TOP - BOTTOM])
    low, high = (pick([points.real, points.imag], axis=1) for pick in (np.min, np.max))
    half = 0.55 * ((high - low) / extent).max() * extent
    low, high = (low + high) / 2 - half, (low + high) / 2 + half
    return chart(("Forward (mm)", low[0], high[0]), ("Up (mm)", low[1], high[1]), width=width, height=height)


def _convergence_chart(result: FitResult) -> Chart:
    errors = [error for step in result.history for error in (step.best, step.mean)]
    generations = ("Generation", 0, max(5, result.history[-1].generation))
    return chart(
        generations, ("Error in the search", min(errors) / 1.5, 1.5 * max(errors)), log="y", height=400
    )
