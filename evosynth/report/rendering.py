"""The folder and the page of a rendered vowel system."""

from pathlib import Path

import numpy as np

from evosynth.common.folders import PAGE, OutputFolder
from evosynth.common.types import AnyPath
from evosynth.emergence.rendering import Rendering, RenderPlan
from evosynth.report.charts import vowel_chart
from evosynth.report.page import write_page
from evosynth.report.sets import write_set
from evosynth.results.summary import cells
from evosynth.results.table import TABLE

ROW = "system.wav"


def rendering_folder(out: AnyPath, plan: RenderPlan, *, overwrite: bool) -> OutputFolder:
    """The folder for a rendering, which refuses at once if it could not be written."""
    names = PAGE, TABLE, ROW, *(name for name, *_ in plan.vowels)
    return OutputFolder(out, plan.request, overwrite=overwrite, names=names)


def save_rendering(rendering: Rendering, out: AnyPath, *, overwrite: bool = False) -> None:
    """Write what `evosynth render` writes.

    >>> save_rendering(render("out/imitation"), "out/spoken")  # doctest: +SKIP
    """
    with rendering_folder(out, rendering.plan, overwrite=overwrite).staged() as stage:
        _write(rendering, stage)


def vowel_cells(rendering: Rendering) -> tuple[list[str], list[list[str]]]:
    """A header and a row for each vowel, for the terminal and the page alike."""
    rows = []
    for vowel in rendering.vowels:
        result = vowel.result
        pairs = map("{} → {}".format, cells(result.target.hertz[1:]), cells(result.achieved.hertz[1:]))
        error = cells(np.array([result.error], dtype=float), "{:.1%}")
        rows.append([vowel.id, result.name, *pairs, *error, result.status])
    return ["vowel", "IPA", "F1", "F2", "F3", "error", "status"], rows


def _write(rendering: Rendering, folder: Path) -> None:
    vowels, timeline, scale = rendering.vowels, rendering.plan.timeline, rendering.plan.settings.formant_scale
    columns: dict[str, list[object]] = {
        "ipa": [vowel.result.name for vowel in vowels],
        "time": [vowel.system.time for vowel in vowels],
        "vowel": [vowel.index for vowel in vowels],
        "share": [round(vowel.system.shares[vowel.index], 4) for vowel in vowels],
        "scale": [scale] * len(vowels),
    }
    sounds = write_set({vowel.id: vowel.result for vowel in vowels}, columns, folder, row=ROW)

    header, rows = vowel_cells(rendering)
    moments = [
        {
            "time": system.time,
            "prototypes": scale * system.formants[:, :2],
            "vowels": [pair for pair in zip(vowels, rows, strict=True) if pair[0].system is system],
        }
        for system in timeline.systems
    ]
    points = [scale * system.formants[:, :2] for system in timeline.systems]
    points.append(np.array([vowel.result.achieved.hertz[1:3] for vowel in vowels]))
    write_page(
        folder / PAGE,
        "rendering.html",
        rendering=rendering,
        timeline=timeline,
        moments=moments,
        header=header,
        row=sounds.pop(ROW),
        sounds=sounds,
        chart=vowel_chart(*np.concatenate(points).T),
        files=[TABLE, ROW],
    )
