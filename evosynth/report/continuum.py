"""The folder and the page of a continuum."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from evosynth.analysis.scales import bark_to_hz
from evosynth.common.errors import EvosynthError
from evosynth.common.folders import PAGE, OutputFolder
from evosynth.common.records import to_json
from evosynth.common.tables import write_table
from evosynth.common.types import AnyPath, Floats
from evosynth.report.charts import Axis, Chart, chart, landmarks, vowel_chart
from evosynth.report.fit import write_fit
from evosynth.report.page import data_uri, write_page
from evosynth.report.sets import write_set
from evosynth.results.continuum import CUES, EVEN_WITHIN, RECORD, Continuum, Record, course_in_bark
from evosynth.results.experiment_files import (
    CONDITIONS,
    EXPERIMENT,
    SPLICED,
    conditions_table,
    experiment_text,
)
from evosynth.results.summary import cells
from evosynth.results.table import TABLE

ROW = "continuum.wav"
_RADIUS = 11.0
_MOST_RINGS = 15
_PLACES = {0: "the first end", 0.5: "the mean", 1: "the last end"}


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
    names = PAGE, TABLE, CONDITIONS, EXPERIMENT, ROW, RECORD
    return OutputFolder(out, {"continuum": request, "labels": labels}, overwrite=overwrite, names=names)


def save_continuum(
    continuum: Continuum, out: AnyPath, *, labels: tuple[str, str] | None = None, overwrite: bool = False
) -> None:
    """Write what `evosynth continuum` writes.

    continuum: what `continuum` or `load` returned.
    out: the folder, which is made if need be.
    labels: the two answers of the listening test; the names of the ends by default.
    overwrite: replace an earlier, different result.

    >>> from evosynth import continuum
    >>> save_continuum(continuum("man-ih", "man-eh", steps=2, jobs=1), "out/bit-bet", labels=("bit", "bet"))
    """
    labels = response_labels(continuum.names, continuum.labels if labels is None else labels)
    with continuum_folder(out, continuum.request, labels, overwrite=overwrite).staged() as stage:
        write_continuum(continuum, stage, labels)


def step_cells(continuum: Continuum) -> tuple[list[str], list[list[str]]]:
    """A header and a row for each step, for the terminal and the page alike."""
    hertz, gaps = continuum.hertz, continuum.gaps_by_step
    columns = {
        "step": [step.name for step in continuum.steps],
        "F0": cells(hertz[:, 0], "{:.1f}"),
        **{f"F{number}": cells(hertz[:, number]) for number in (1, 2, 3)},
    }
    if continuum.moves:
        columns["ms"] = [f"{1000 * step.duration:.0f}" for step in continuum.steps]
    if continuum.lines.size:
        columns["step (Bark)"] = [f"{gap:.3f}" if gap >= 0 else "" for gap in gaps]
    columns["status"] = [step.status for step in continuum.steps]
    return list(columns), [list(row) for row in zip(*columns.values(), strict=True)]


def write_continuum(continuum: Continuum, folder: Path, labels: tuple[str, str]) -> None:
    steps, design = continuum.steps, continuum.design
    columns: dict[str, Sequence[object]] = {
        "step": continuum.places[1].tolist(),
        "f1_bark": continuum.bark[:, 0].round(4).tolist(),
        "f2_bark": continuum.bark[:, 1].round(4).tolist(),
        "bark_step": continuum.gaps_by_step.round(4).tolist(),
        "duration": [round(step.duration, 5) for step in steps],
    }
    if design.crossed:
        columns["level"] = continuum.places[0].tolist()
    if continuum.moves:
        columns |= {
            f"{cue}_share": shares
            for cue, shares in zip(CUES, np.round(continuum.shares, 4).T.tolist(), strict=True)
        }
    spliced = {f"{step.name}/{SPLICED}": wav for step, wav in zip(steps, continuum.spliced, strict=False)}
    if spliced:
        columns["carrier_wav"] = list(spliced)
    write = partial(write_fit, back=f"../{PAGE}")
    sounds = write_set({step.name: step for step in steps}, columns, folder, row=ROW, write=write)
    for name, wav in spliced.items():
        (folder / name).write_bytes(wav)
        sounds[name] = data_uri(wav, "audio/wav")
    write_table(folder / CONDITIONS, conditions_table(continuum))
    (folder / EXPERIMENT).write_bytes(experiment_text(continuum, labels).encode())
    (folder / RECORD).write_bytes(to_json(Record.of(replace(continuum, labels=labels))))
    _write_page(continuum, folder / PAGE, sounds)


def _write_page(continuum: Continuum, path: Path, sounds: dict[str, str]) -> None:
    steps, design, gaps = continuum.steps, continuum.design, continuum.gaps_by_step
    shown = continuum.lines[len(continuum.lines) // 2] if continuum.lines.size else continuum.grid[0]
    courses = np.array([bark_to_hz(course_in_bark(steps[index])) for index in shown])
    marks = landmarks(steps[0].target.hertz[0])
    _, f1, f2 = zip(*marks, strict=True)
    vowels = vowel_chart([*f1, *courses[..., 0].ravel()], [*f2, *courses[..., 1].ravel()])
    dots = np.array(
        [complex(vowels.x(second), vowels.y(first)) for _, first, second, _ in continuum.hertz[shown]]
    )
    header, rows = step_cells(continuum)
    has_gaps = continuum.lines.size and np.nanmax([*gaps[shown], 0]) > 0
    write_page(
        path,
        "continuum.html",
        continuum=continuum,
        held={
            cue: _PLACES[share]
            for cue, share in continuum.shares[0]._asdict().items()
            if cue not in (*design.varied, design.crossed)
        },
        row=sounds.pop(ROW),
        sounds=sounds,
        vowels=vowels,
        landmarks=marks,
        shown=[steps[index] for index in shown],
        courses=courses,
        dots=dots.tolist(),
        rings=_rings(dots, vowels),
        radius=_RADIUS,
        gaps=gaps[shown[1:]].tolist(),
        sizes=_gap_chart(len(shown), float(np.nanmax(gaps))) if has_gaps else None,
        band=EVEN_WITHIN,
        header=header,
        rows=rows,
        spliced=SPLICED,
        files=[TABLE, CONDITIONS, EXPERIMENT, ROW],
    )


def _rings(dots: Floats, vowels: Chart) -> dict[int, complex]:
    """Where the numbered rings go, by index: on the steps if they fit, and otherwise in a row beside them."""
    known = np.flatnonzero(np.isfinite(dots))
    known = known[np.unique(np.linspace(0, len(known) - 1, min(len(known), _MOST_RINGS)).round().astype(int))]
    places = dots[known]
    if len(places) > 1 and np.abs(np.diff(places)).min() < 2 * _RADIUS:
        way = np.exp(1j * np.angle(places[-1] - places[0]))
        corners = np.array([complex(vowels.x.start, vowels.y.end), complex(vowels.x.end, vowels.y.start)])
        side = 1j * way * (np.sign(((corners.mean() - places.mean()) / way).imag) or 1)
        places = (
            places.mean()
            + 4 * _RADIUS * side
            + 2.1 * _RADIUS * way * (np.arange(len(known)) - (len(known) - 1) / 2)
        )
        for part, unit in ((np.real, 1), (np.imag, 1j)):
            low, high = part(corners) + np.array([1.2, -1.2]) * _RADIUS
            places += unit * (max(low - part(places).min(), 0) + min(high - part(places).max(), 0))
    return dict(zip(known.tolist(), places.round(1).tolist(), strict=True))


class _StepAxis(Axis):
    @property
    def ticks(self) -> list[float]:
        return [*range(2, int(self.last) + 1, 1 + int(self.last) // 14)]


def _gap_chart(count: int, largest: float) -> Chart:
    axes = chart(("Step", 1.5, count + 0.5), ("Bark", 0, 1.4 * largest), height=400)
    return replace(axes, x=_StepAxis(**vars(axes.x)))
