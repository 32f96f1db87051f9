"""The folder and the page of a rendered vowel system."""

from pathlib import Path

import numpy as np

from evosynth.common.folders import PAGE, OutputFolder
from evosynth.common.types import AnyPath
from evosynth.emergence.rendering import Recital, Rendering
from evosynth.emergence.store import RECORD
from evosynth.report.charts import vowel_chart
from evosynth.report.heads import drawing
from evosynth.report.page import data_uri, write_page
from evosynth.report.sets import write_set
from evosynth.results.sets import in_a_row
from evosynth.results.summary import cells
from evosynth.results.table import TABLE

ROW = "system.wav"


def _halves(recital: Recital) -> dict[str, int]:
    """For a run that started from a dialect, the files of its first and last vowels, and their times."""
    times = {"before.wav": 0, "after.wav": recital.script.systems[-1].time} if recital.script.labels else {}
    return {
        name: time for name, time in times.items() if any(line.system.time == time for line in recital.lines)
    }


def rendering_folder(out: AnyPath, recital: Recital, *, overwrite: bool) -> OutputFolder:
    """The folder for a rendering, which refuses at once if it could not be written."""
    names = PAGE, TABLE, ROW, *_halves(recital), *(line.id for line in recital.lines)
    return OutputFolder(out, recital.request, overwrite=overwrite, names=names)


def save_rendering(rendering: Rendering, out: AnyPath, *, overwrite: bool = False) -> None:
    """Write what `evosynth render` writes."""
    with rendering_folder(out, rendering.recital, overwrite=overwrite).staged() as stage:
        _write(rendering, stage, has_parent=(Path(out).absolute().parent / RECORD).is_file())


def vowel_cells(rendering: Rendering) -> tuple[list[str], list[list[str]]]:
    """A header and a row for each vowel, for the terminal and the page alike."""
    rows, has_labels = [], bool(rendering.recital.script.labels)
    for vowel in rendering.vowels:
        result = vowel.result
        pairs = map("{} → {}".format, cells(result.target.hertz[1:]), cells(result.achieved.hertz[1:]))
        error = cells(np.array([result.error], dtype=float), "{:.1%}")
        rows.append([vowel.id, *[vowel.label] * has_labels, result.name, *pairs, *error, result.status])
    return ["vowel", *["label"] * has_labels, "IPA", "F1", "F2", "F3", "error", "status"], rows


def _write(rendering: Rendering, folder: Path, *, has_parent: bool) -> None:
    vowels, script, scale = rendering.vowels, rendering.recital.script, rendering.recital.script.scale
    columns: dict[str, list[object]] = {
        "ipa": [vowel.result.name for vowel in vowels],
        "time": [vowel.system.time for vowel in vowels],
        "vowel": [vowel.index for vowel in vowels],
        "share": [round(vowel.system.shares[vowel.index], 4) for vowel in vowels],
        "scale": [scale] * len(vowels),
    }
    if script.labels:
        columns["label"] = [vowel.label for vowel in vowels]
    sounds = write_set({vowel.id: vowel.result for vowel in vowels}, columns, folder, row=ROW)
    rows_of_sound = {"All the vowels in a row": sounds.pop(ROW)}
    for name, time in (halves := _halves(rendering.recital)).items():
        wav, _ = in_a_row([vowel.result for vowel in vowels if vowel.system.time == time])
        (folder / name).write_bytes(wav)
        rows_of_sound[Path(name).stem.capitalize()] = data_uri(wav, "audio/wav")

    header, rows = vowel_cells(rendering)
    moments = [
        {
            "time": system.time,
            "prototypes": scale * system.formants[:, :2],
            "vowels": [pair for pair in zip(vowels, rows, strict=True) if pair[0].system is system],
        }
        for system in script.systems
    ]
    points = [scale * system.formants[:, :2] for system in script.systems]
    points.append(np.array([vowel.result.achieved.hertz[1:3] for vowel in vowels]))
    write_page(
        folder / PAGE,
        "rendering.html",
        rendering=rendering,
        script=script,
        moments=moments,
        header=header,
        rows_of_sound=rows_of_sound,
        has_parent=has_parent,
        heads={
            vowel.id: drawing(vowel.result.genes, vowel.result.speaker)
            for vowel in vowels
            if vowel.system is script.systems[-1]
        },
        sounds=sounds,
        chart=vowel_chart(*np.concatenate(points).T),
        files=[TABLE, ROW, *halves],
    )
