"""The folder and the page of a continuum."""

from pathlib import Path

import numpy as np

from evosynth.common.errors import EvosynthError
from evosynth.common.folders import PAGE, OutputFolder
from evosynth.common.tables import write_table
from evosynth.common.types import AnyPath
from evosynth.report.charts import chart, landmarks, vowel_chart
from evosynth.report.page import write_page
from evosynth.report.sets import write_set
from evosynth.results.continuum import EVEN_WITHIN, Continuum
from evosynth.results.experiment_files import CONDITIONS, EXPERIMENT, conditions_table, experiment_text
from evosynth.results.summary import cells
from evosynth.results.table import TABLE

ROW = "continuum.wav"


def response_labels(names: tuple[str, str], labels: tuple[str, ...] | None) -> tuple[str, str]:
    """What the two buttons say: the given labels, or else the names of the ends."""
    if labels is None:
        return names if names[0] != names[1] else ("first", "last")
    if len(labels) != 2 or labels[0] == labels[1] or not all(labels):
        raise EvosynthError(f"The labels must be two different texts, such as bit,bet, not {labels!r}.")
    return labels[0], labels[1]


def continuum_folder(
    out: AnyPath, request: object, labels: tuple[str, str], *, overwrite: bool
) -> OutputFolder:
    names = PAGE, TABLE, CONDITIONS, EXPERIMENT, ROW
    return OutputFolder(out, {"continuum": request, "labels": labels}, overwrite=overwrite, names=names)


def save_continuum(
    continuum: Continuum, out: AnyPath, *, labels: tuple[str, str] | None = None, overwrite: bool = False
) -> None:
    """Write what `evosynth continuum` writes. `labels` are the two answers of the listening test.

    >>> save_continuum(continuum("man-ih", "man-eh"), "out/bit-bet", labels=("bit", "bet"))  # doctest: +SKIP
    """
    labels = response_labels(continuum.names, labels)
    with continuum_folder(out, continuum.request, labels, overwrite=overwrite).staged() as stage:
        write_continuum(continuum, stage, labels)


def step_cells(continuum: Continuum) -> tuple[list[str], list[list[str]]]:
    """A header and a row for each step, for the terminal and the page alike."""
    gaps = ["", *cells(continuum.gaps, "{:.3f}")]
    rows = [
        [
            step.name,
            *cells(step.achieved.hertz[:1], "{:.1f}"),
            *cells(step.achieved.hertz[1:]),
            gap,
            step.status,
        ]
        for step, gap in zip(continuum.steps, gaps, strict=True)
    ]
    return ["step", "F0", "F1", "F2", "F3", "step (Bark)", "status"], rows


def write_continuum(continuum: Continuum, folder: Path, labels: tuple[str, str]) -> None:
    steps, hertz, gaps = continuum.steps, continuum.hertz, continuum.gaps
    columns = {
        "step": range(1, len(steps) + 1),
        "f1_bark": continuum.bark[:, 0].round(4).tolist(),
        "f2_bark": continuum.bark[:, 1].round(4).tolist(),
        "bark_step": [np.nan, *gaps.round(4)],
    }
    sounds = write_set({step.name: step for step in steps}, columns, folder, row=ROW)
    write_table(folder / CONDITIONS, conditions_table(continuum))
    (folder / EXPERIMENT).write_bytes(experiment_text(continuum, labels).encode())

    marks = landmarks(steps[0].target.hertz[0])
    _, f1, f2 = zip(*marks, strict=True)
    vowels = vowel_chart([*f1, *hertz[:, 1]], [*f2, *hertz[:, 2]])
    places = np.array([(vowels.x(second), vowels.y(first)) for _, first, second, _ in hertz])
    spacing = np.nan_to_num(np.linalg.norm(places[-1] - places[0])) / (len(steps) - 1)
    header, rows = step_cells(continuum)
    write_page(
        folder / PAGE,
        "continuum.html",
        continuum=continuum,
        row=sounds.pop(ROW),
        sounds=sounds,
        vowels=vowels,
        landmarks=marks,
        radius=round(float(np.clip(spacing / 2, 3, 13)), 1),
        gaps=chart(("Step", 1, max(len(steps) + 1, 6)), ("Bark", 0, 1.4 * gaps.max()), height=400)
        if gaps.max() > 0
        else None,
        band=EVEN_WITHIN,
        header=header,
        rows=rows,
        files=[TABLE, CONDITIONS, EXPERIMENT, ROW],
    )
