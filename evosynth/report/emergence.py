"""The output folder of `evosynth emerge`: stored runs, tables and a page."""

import math
from pathlib import Path

import msgspec
import pandas as pd

from evosynth.common.folders import PAGE, OutputFolder
from evosynth.common.tables import write_table
from evosynth.common.types import AnyPath
from evosynth.emergence import tables, upsid
from evosynth.emergence.experiment import PICTURED_CONDITIONS, Experiment, Plan
from evosynth.emergence.settings import Imitation
from evosynth.emergence.store import ARRAYS, RECORD, store_experiment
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
_UNCLUSTERED = 0.3  # An untrained map has a concentration near 0.1; the weakest trained one, 0.5.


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


def _write_report(path: Path, experiment: Experiment, frames: dict[str, pd.DataFrame]) -> None:
    plan, first, summary = experiment.plan, experiment.runs[0], frames["summary"]
    figures = {"course": plots.course_figure(first), "history": plots.history_figure(experiment)}
    if len(plan.conditions) > 1:
        figures["sweep"] = plots.sweep_figure(summary, plan.swept)
        figures["outcomes"] = plots.outcomes_figure(experiment)
    if len(frames["sizes"]):
        figures["human"] = plots.human_figure(frames["sizes"], frames["structures"], plan.swept)
    settings = {
        name: ", ".join(dict.fromkeys(str(getattr(each, name)) for each in plan.conditions))
        for name in msgspec.structs.asdict(first.settings)
    }
    header, rows = summary_cells(summary, plan.swept)
    write_page(
        path,
        "emergence.html",
        game=isinstance(first.settings, Imitation),
        plan=plan,
        settings={name: text for name, text in settings.items() if text != "None"},
        header=header,
        rows=rows,
        unclustered="concentration" in summary and bool((summary["concentration"] < _UNCLUSTERED).any()),
        abstract=first.settings.abstract,
        vowels=frames["vowels"].head(len(first.shared)).to_dict("records"),
        figures={name: figure_uri(figure) for name, figure in figures.items()},
        pictured=PICTURED_CONDITIONS,
        credit=upsid.CREDIT,
        files=[f"{name}.csv" for name, frame in frames.items() if len(frame)],
    )


def experiment_folder(
    out: AnyPath, plan: Plan, *, overwrite: bool, also: tuple[str, ...] = ()
) -> OutputFolder:
    """The folder for a plan's runs, which refuses at once if they or `also` could not be written."""
    names = PAGE, RECORD, ARRAYS, *(f"{name}.csv" for name in _TABLES), *also
    return OutputFolder(out, plan, overwrite=overwrite, names=names)


def write_experiment(experiment: Experiment, out: AnyPath, *, overwrite: bool = False) -> None:
    """Write what `evosynth emerge` writes. `read_experiment(out)` gives the experiment back."""
    with experiment_folder(out, experiment.plan, overwrite=overwrite).staged() as stage:
        store_experiment(experiment, stage)
        frames = {name: table(experiment) for name, table in _TABLES.items()}
        for name, frame in frames.items():
            if len(frame) or name == "vowels":
                write_table(stage / f"{name}.csv", frame)
        _write_report(stage / PAGE, experiment, frames)
