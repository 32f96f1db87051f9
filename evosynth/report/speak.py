"""The folders and pages of a sound that was said again, and of a sweep."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from evosynth.common.folders import PAGE, OutputFolder
from evosynth.common.types import AnyPath
from evosynth.report.charts import chart, landmarks, vowel_chart
from evosynth.report.heads import drawing
from evosynth.report.page import data_uri, write_page
from evosynth.report.spectrogram import highest_frequency, spectrogram
from evosynth.results.changes import Respeaking, Sweep
from evosynth.results.folder import ORIGINAL, result_files, write_result
from evosynth.results.result import FitResult
from evosynth.results.sets import numbered
from evosynth.results.summary import cells
from evosynth.results.table import TABLE

ROW = "sweep.wav"
_HEADER = ["F0", "F1", "F2", "F3"]


def _record(result: FitResult) -> Respeaking:
    record = Respeaking.of(result)
    assert record is not None
    return record


def save_respoken(result: FitResult, out: AnyPath, *, overwrite: bool = False) -> None:
    """Write what `evosynth speak` writes for a sound that it changed."""
    request = {"speak": result.settings, "genes": result.genes, "via_points": result.via_points}
    names = *result_files(result.stem), ORIGINAL, PAGE
    with OutputFolder(out, request, overwrite=overwrite, names=names).staged() as stage:
        _write_respoken(result, stage)


def change_cells(result: FitResult) -> tuple[list[str], list[list[str]]]:
    """A header and the rows that compare a sound with the earlier one."""
    record, target = _record(result), result.target.hertz
    before = np.array([record.earlier_f0, *target[1:], 1000 * record.earlier_duration], dtype=float)
    now = np.append(result.achieved.hertz, 1000 * result.duration)
    rows = [
        ["before", *cells(before)],
        ["now", *cells(now)],
        ["change", *cells(now / before - 1, "{:+z.1%}")],
    ]
    return ["", *(f"{name} (Hz)" for name in _HEADER), "duration (ms)"], rows


def warnings_about(result: FitResult) -> list[str]:
    return [f"Take care: {result.reason}."] * bool(result.reason) + _record(result).notes


def _write_respoken(result: FitResult, folder: Path, back: str | None = None) -> None:
    write_result(result, folder)
    record, points = _record(result), np.array([result.target.hertz, result.achieved.hertz])
    top, longest = highest_frequency(result), max(result.duration, record.earlier_duration)
    sides = {"original": ("Before", result.original), "copy": ("Now", result.wav)}
    marks = landmarks(np.nan_to_num(points[1, 0], nan=record.earlier_f0 or 0))
    _, f1, f2 = zip(*marks, strict=True)
    bodies = record.earlier_speaker, result.speaker
    header, rows = change_cells(result)
    write_page(
        folder / PAGE,
        "speak.html",
        result=result,
        record=record,
        back=back,
        warnings=warnings_about(result),
        header=header,
        rows=rows,
        sounds=[
            (sides[side][0], data_uri(sides[side][1], "audio/wav"), spectrogram(audio, top=top))
            for side, audio in result.sounds.items()
        ],
        axes=chart(("Time (s)", 0, longest), ("Frequency (Hz)", 0, top), height=300),
        vowels=vowel_chart([*f1, *points[:, 1]], [*f2, *points[:, 2]]),
        landmarks=marks,
        heads=[
            drawing(genes, speaker, beside=bodies)
            for genes, speaker in zip((record.earlier_genes, result.genes), bodies, strict=True)
        ],
        muscles={
            muscle: (record.earlier_genes.get(muscle, 0), now)
            for muscle, now in result.genes.items()
            if abs(now - record.earlier_genes.get(muscle, 0)) >= 5e-4
        },
    )


def sweep_cells(sweep: Sweep) -> tuple[list[str], list[list[str]]]:
    """A header and a row for each step, for the terminal and the page alike."""
    rows = [
        [name, f"{value:z.3f}", *cells(step.achieved.hertz), step.reason]
        for name, value, step in zip(
            numbered("step", len(sweep.steps)), sweep.values, sweep.steps, strict=True
        )
    ]
    return ["step", sweep.muscle, *_HEADER, "faults"], rows


def save_sweep(sweep: Sweep, out: AnyPath, *, overwrite: bool = False) -> None:
    """Write what `evosynth speak --sweep` writes."""
    from evosynth.report.sets import write_set  # pandas takes longer to load than one sound to speak

    request = {"sweep": sweep.muscle, "steps": [step.settings for step in sweep.steps]}
    steps = dict(zip(numbered("step", len(sweep.steps)), sweep.steps, strict=True))
    columns = {
        "step": range(1, len(steps) + 1),
        "muscle": [sweep.muscle] * len(steps),
        "value": list(sweep.values),
    }
    hertz, (header, rows) = sweep.hertz, sweep_cells(sweep)
    margin = 0.06 * (sweep.values[-1] - sweep.values[0])
    across = f"Activity of {sweep.muscle}", sweep.values[0] - margin, sweep.values[-1] + margin
    with OutputFolder(out, request, overwrite=overwrite, names=(PAGE, TABLE, ROW)).staged() as stage:
        sounds = write_set(steps, columns, stage, row=ROW, write=partial(_write_respoken, back=f"../{PAGE}"))
        write_page(
            stage / PAGE,
            "sweep.html",
            sweep=sweep,
            row=sounds.pop(ROW),
            sounds=sounds,
            header=header,
            rows=rows,
            formants=chart(across, _span("Frequency (Hz)", hertz.ravel()), log="y", height=400),
            heads=[drawing(step.genes, step.speaker) for step in (sweep.steps[0], sweep.steps[-1])],
            files=[TABLE, ROW],
        )


def _span(label: str, hertz: Iterable[float]) -> tuple[str, float, float]:
    return label, float(np.nanmin([*hertz, 200])) / 1.2, 1.4 * float(np.nanmax([*hertz, 2500]))
