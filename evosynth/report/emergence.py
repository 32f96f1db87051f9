"""The output folder of `evosynth emerge`: stored runs, tables and a page."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path

import msgspec
import pandas as pd

from evosynth.common.folders import PAGE, OutputFolder, written_entries
from evosynth.common.tables import write_table
from evosynth.common.types import AnyPath
from evosynth.emergence import comparisons, tables, upsid
from evosynth.emergence.design import Design
from evosynth.emergence.experiment import PICTURED_CONDITIONS, Experiment
from evosynth.emergence.measured import labels_of
from evosynth.emergence.settings import Imitation, as_label
from evosynth.emergence.store import ARRAYS, RECORD, store_experiment
from evosynth.report import emergence_comparisons as measured_plots
from evosynth.report import emergence_plots as plots
from evosynth.report.page import figure_uri, write_page

_TABLES = {
    "runs": tables.runs_table,
    "vowels": tables.vowels_table,
    "history": tables.history_table,
    "summary": tables.summary_table,
    "sizes": tables.sizes_table,
    "structures": tables.structures_table,
}
_DIALECT_TABLES = {
    "dialect": comparisons.dialect_table,
    "changes": comparisons.changes_table,
    "drift": comparisons.drift_table,
}
RENDERED = "render"
"""The subfolder of `emerge --render`."""
_UNCLUSTERED = 0.3  # An untrained map has a concentration near 0.1; the weakest trained one, 0.5.


def _tables_of(design: Design) -> dict[str, Callable[[Experiment], pd.DataFrame]]:
    languages = {"languages": comparisons.languages_table} if design.languages else {}
    return {**_TABLES, **languages, **(_DIALECT_TABLES if design.talkers else {})}


def summaries(experiment: Experiment) -> list[tuple[list[str], list[list[str]]]]:
    """Tables for a terminal, which has no room for a sweep's standard deviations."""
    design, summary = experiment.design, tables.summary_table(experiment)
    frames = [summary.filter(regex="(?<!_sd)$") if design.swept else summary]
    if design.languages:
        frames.append(comparisons.languages_table(experiment))
    return [summary_cells(frame, design.swept) for frame in frames]


def summary_cells(summary: pd.DataFrame, swept: tuple[str, ...]) -> tuple[list[str], list[list[str]]]:
    """The header and rows of the summary as text, with each measure as "mean ± sd"."""
    keys = [*swept, "runs"]
    measures = [name for name in summary.columns if name not in keys and not name.endswith("_sd")]

    def cell(mean: float, spread: float) -> str:
        return "–" if math.isnan(mean) else f"{mean:.2f}" + ("" if math.isnan(spread) else f" ± {spread:.2f}")

    rows = [
        [str(row[key]) for key in keys]
        + [cell(row[name], row.get(f"{name}_sd", math.nan)) for name in measures]
        for row in summary.to_dict("records")
    ]
    return keys + measures, rows


def _dialect_values(frames: dict[str, pd.DataFrame]) -> dict[str, object]:
    changes = frames["changes"]
    labelled = changes[changes["label"] != ""]
    outcomes = {name: labelled["outcome"].str.contains(name) for name in ("kept", "merged", "split", "lost")}
    shares = (
        pd.DataFrame(outcomes | {"drift": labelled["drift"]}).groupby(labelled["label"], sort=False).mean()
    )
    first = changes[changes["run"] == 0].astype(object)
    return {
        "changes": first.where(first.notna(), None).to_dict("records"),
        "outcomes": shares.to_dict("index") if len(first) < len(changes) else None,
        "start_errors": frames["dialect"]["error"].quantile([0.5, 1]).tolist(),
    }


def _write_report(
    path: Path, experiment: Experiment, frames: dict[str, pd.DataFrame], has_sounds: bool
) -> None:
    design, first, summary = experiment.design, experiment.runs[0], frames["summary"]
    figures = {"course": plots.course_figure(first), "history": plots.history_figure(experiment)}
    if len(design.conditions) > 1:
        figures["sweep"] = plots.sweep_figure(summary, design.swept)
        figures["outcomes"] = plots.outcomes_figure(experiment)
    if len(frames["sizes"]):
        figures["human"] = plots.human_figure(frames["sizes"], frames["structures"], design.swept)
    if design.languages and frames["runs"]["language_distance"].notna().any():
        figures["languages"] = measured_plots.languages_figure(experiment)
    if design.talkers:
        figures["drift"] = measured_plots.drift_figure(first, labels_of(design.talkers))
    idle = set.intersection(*(set(each.idle_settings()) for each in design.conditions))
    settings = {
        name: ", ".join(dict.fromkeys(str(as_label(getattr(each, name))) for each in design.conditions))
        for name in msgspec.structs.asdict(first.settings)
        if name not in idle and (name != "speakers" or any(each.speakers for each in design.conditions))
    }
    vowels = frames["vowels"].head(len(first.shared)).to_dict("records")
    header, rows = summary_cells(summary, design.swept)
    write_page(
        path,
        "emergence.html",
        game=isinstance(first.settings, Imitation),
        design=design,
        settings={name: text for name, text in settings.items() if text != "None"},
        header=header,
        rows=rows,
        unclustered="concentration" in summary and bool((summary["concentration"] < _UNCLUSTERED).any()),
        abstract=first.settings.abstract,
        vowels=vowels,
        rendered=RENDERED if has_sounds and vowels else None,
        sounds={each["id"]: f"{RENDERED}/{each['id']}/vowel.wav" for each in vowels if has_sounds},
        bodies=list(dict.fromkeys((body.name, body.speaker.size) for body in design.bodies)),
        languages=summary_cells(frames["languages"], design.swept) if design.languages else None,
        first_run=frames["runs"].iloc[0],
        **(_dialect_values(frames) if design.talkers else {"changes": None}),
        figures={name: figure_uri(figure) for name, figure in figures.items()},
        pictured=PICTURED_CONDITIONS,
        credit=upsid.CREDIT,
        files=[f"{name}.csv" for name, frame in frames.items() if len(frame)],
    )


def experiment_folder(
    out: AnyPath,
    design: Design,
    *,
    overwrite: bool,
    also: tuple[str, ...] = (),
    inputs: Iterable[AnyPath] = (),
) -> OutputFolder:
    """The folder for a design's runs, which refuses at once if they or `also` could not be written."""
    names = PAGE, RECORD, ARRAYS, *(f"{name}.csv" for name in _tables_of(design)), *also
    return OutputFolder(out, design, overwrite=overwrite, names=names, inputs=inputs)


def write_experiment(
    experiment: Experiment, out: AnyPath, *, overwrite: bool = False, links_sounds: bool = False
) -> None:
    """Write what `evosynth emerge` writes. `read_experiment(out)` gives the experiment back.

    With `links_sounds` the page plays run 0 from the subfolder `render`, which the caller is to fill.
    """
    folder = experiment_folder(out, experiment.design, overwrite=overwrite)
    has_sounds = links_sounds or (folder.is_finished and RENDERED in written_entries(folder.path))
    with folder.staged() as stage:
        store_experiment(experiment, stage)
        frames = {name: table(experiment) for name, table in _tables_of(experiment.design).items()}
        for name, frame in frames.items():
            if len(frame) or name == "vowels":
                write_table(stage / f"{name}.csv", frame)
        _write_report(stage / PAGE, experiment, frames, has_sounds)
