"""The output folder of `evosynth study`: every run, the tables, the graphs and a page."""

from pathlib import Path

import pandas as pd

from evosynth.common.folders import PAGE, OutputFolder
from evosynth.common.tables import write_table
from evosynth.common.types import AnyPath
from evosynth.evolution.lab import tables
from evosynth.evolution.lab.plan import StudyPlan, slug
from evosynth.evolution.lab.run import run_identity
from evosynth.evolution.lab.study import Study
from evosynth.report import study_plots as plots
from evosynth.report import study_words as words
from evosynth.report.page import data_uri, write_page
from evosynth.report.study_run import write_run
from evosynth.report.study_words import interval_text

ENTRIES = ("runs", "plots", "runs.csv", "history.csv", "summary.csv", "comparison.csv", PAGE)
SUMMARY_HEADER = ("configuration", "best in the search", "winner in Praat (Hz)", "matched", "syntheses")


def study_folder(out: AnyPath, plan: StudyPlan, *, overwrite: bool) -> OutputFolder:
    """The folder for a study, which refuses at once if it holds a different one."""
    identities = {
        name: [run_identity(target, settings, 0) for target in plan.targets]
        for name, settings in plan.configurations.items()
    }
    request = {"configurations": identities, "seeds": plan.seeds}
    return OutputFolder(out, request, overwrite=overwrite, names=ENTRIES, inputs=plan.recordings)


def save_study(study: Study, out: AnyPath, *, overwrite: bool = False) -> None:
    """Write what `evosynth study` writes into the folder `out`."""
    with study_folder(out, study.plan, overwrite=overwrite).staged() as stage:
        write_study(study, stage)


def summary_rows(summary: pd.DataFrame) -> list[list[str]]:
    """The cells under `SUMMARY_HEADER`."""
    return [
        [
            row["configuration"],
            *(
                interval_text(row[each], row[f"{each}_low"], row[f"{each}_high"])
                for each in ("best", "delivered_error")
            ),
            f"{row['matched']} of {row['runs']}",
            f"{row['syntheses']:,.0f}",
        ]
        for row in summary.to_dict("records")
    ]


def write_study(study: Study, folder: Path) -> None:
    plan = study.plan
    for trial, run in zip(plan.trials, study.runs, strict=True):
        write_run(run, folder / trial.folder, back=f"../../../../{PAGE}", configuration=trial.configuration)
    frames = {
        "runs": tables.runs_table(study),
        "history": tables.history_table(study),
        "summary": tables.summary_table(study),
        "comparison": tables.comparison_table(study),
    }
    for name, frame in frames.items():
        write_table(folder / f"{name}.csv", frame)
    (folder / "plots").mkdir()
    sections = [
        _section(
            plan,
            target.name,
            folder,
            **{name: frame[frame["target"] == target.name] for name, frame in frames.items()},
        )
        for target in plan.targets
    ]
    write_page(
        folder / PAGE,
        "study.html",
        plan=plan,
        shares_error=plots.shares_error(plan),
        header=SUMMARY_HEADER,
        sections=sections,
        words=words,
    )


def _section(
    plan: StudyPlan,
    target: str,
    folder: Path,
    *,
    runs: pd.DataFrame,
    history: pd.DataFrame,
    summary: pd.DataFrame,
    comparison: pd.DataFrame,
) -> dict[str, object]:
    """Save one target's graphs, and gather its part of the page."""
    figures = {
        "performance": plots.performance_figure(plan, history),
        "diversity": plots.diversity_figure(plan, history),
        "comparison": plots.comparison_figure(plan, runs, summary),
    }
    images = {}
    for name, figure in figures.items():
        path = folder / "plots" / f"{slug(target)}-{name}.png"
        figure.savefig(path, dpi=110)
        images[name] = data_uri(path.read_bytes(), "image/png")
    return {
        "target": target,
        "images": images,
        "verdict": words.verdict(summary, comparison),
        "rows": summary_rows(summary),
        "pairs": comparison.to_dict("records"),
        "runs": runs[["configuration", "seed", "id"]].to_dict("records"),
    }
