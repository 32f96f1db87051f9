"""The folder of one run of the laboratory: that of a fit, and history.csv."""

import csv
from pathlib import Path

import msgspec

from evosynth.common.folders import PAGE, OutputFolder
from evosynth.common.types import AnyPath
from evosynth.evolution.lab.run import Census, GaRun
from evosynth.report import study_words
from evosynth.report.fit_page import page_values
from evosynth.report.page import write_page
from evosynth.results.folder import FILES, write_result

HISTORY = "history.csv"
ENTRIES = (*FILES, PAGE, HISTORY)


def run_folder(out: AnyPath, identity: str, *, overwrite: bool) -> OutputFolder:
    """The folder for a run, which refuses at once if it holds a different one."""
    return OutputFolder(out, {"run": identity}, overwrite=overwrite, names=ENTRIES)


def write_run(run: GaRun, folder: Path, *, back: str | None = None, configuration: str = "") -> None:
    """`back` and `configuration` place a run in its study."""
    write_result(run.result, folder)
    values = page_values(
        run.result,
        back=back,
        about={"configuration": configuration},
        error_label=study_words.error_label(run.settings),
    )
    write_page(folder / PAGE, "ga.html", **values, run=run, words=study_words)
    # Only numbers, so there is no need to wait for pandas to load.
    with (folder / HISTORY).open("w", encoding="utf-8", newline="") as file:
        rows = map(msgspec.structs.astuple, run.history)
        csv.writer(file, lineterminator="\n").writerows([Census.__struct_fields__, *rows])


def save_ga(run: GaRun, out: AnyPath, *, overwrite: bool = False) -> None:
    """Write what `evosynth ga` writes into the folder `out`."""
    with run_folder(out, run.identity, overwrite=overwrite).staged() as stage:
        write_run(run, stage)
