"""The folder and the page of one fitted sound."""

import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from evosynth.common.folders import PAGE, OutputFolder
from evosynth.common.types import AnyPath, Floats
from evosynth.report.articulation import ARTICULATION, write_articulation
from evosynth.report.fit_page import page_values
from evosynth.report.page import write_page
from evosynth.results.folder import alternative_folder, result_files, write_result
from evosynth.results.result import FitResult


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
    moves: bool = False,
) -> OutputFolder:
    """The folder for a fit, which refuses at once if it holds a different one."""
    request = {"name": name, "target": target, "seed": seed, "settings": settings} | (
        {"label": label} if label else {}
    )
    names = (*result_files(stem), PAGE, *[ARTICULATION] * (moves or stem == "speech"))
    return OutputFolder(out, request, overwrite=overwrite, names=names)


def _speech_target(original: bytes) -> Floats:
    return np.array([zlib.crc32(original)])


def speech_folder(
    out: AnyPath, *, name: str, original: bytes, seed: int, settings: object, overwrite: bool
) -> OutputFolder:
    """The same for a copy of speech, which its recording identifies."""
    digest = _speech_target(original)
    return fit_folder(
        out, name=name, target=digest, seed=seed, settings=settings, overwrite=overwrite, stem="speech"
    )


def save(result: FitResult, out: AnyPath, *, overwrite: bool = False) -> None:
    """Write the sound, the files that remake it, result.json and report.html into the folder `out`."""
    target = result.tracks.hertz[0] if result.tracks else result.target.hertz
    target = _speech_target(result.original) if result.stem == "speech" else target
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


def write_fit(
    result: FitResult, folder: Path, *, back: str | None = None, about: Mapping[str, str] | None = None
) -> None:
    """Write the result's files and its page, and those of its alternatives."""
    write_result(result, folder)
    if result.moves:
        write_articulation(result, folder)
    write_fit_page(result, folder, back=back, about=about)
    for number, alternative in enumerate(result.alternatives, start=1):
        write_fit_page(alternative, folder / alternative_folder(number), about=about)


def write_fit_page(
    result: FitResult, folder: Path, *, back: str | None = None, about: Mapping[str, str] | None = None
) -> None:
    """`back` is the URL, relative to the folder, of a list that the result is in.

    `about` holds what only that list knows, such as the word and the talker, under its name on the page.
    """
    write_page(folder / PAGE, "fit.html", **page_values(result, back=back, about=about))
