"""A study as data frames.

Errors range over orders of magnitude, so they are summed up by geometric means and compared by ratios.
Intervals are Student's 95% intervals on the logarithms, over seeds.
"""

import itertools
import math

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from evosynth.evolution.lab.study import Study
from evosynth.results.table import result_row

ERRORS = ("best", "final_mean", "delivered_error")
SMALLEST_ERROR = 1e-6
_PAIR_COLUMNS = ["target", "measure", "configuration", "against", "ratio", "low", "high", "wins", "losses"]


def geometric_interval(values: ArrayLike) -> tuple[float, float, float]:
    """The geometric mean and its 95% confidence limits, which are NaN for a single value.

    >>> [round(value, 1) for value in geometric_interval([90, 100, 111])]
    [100.0, 77.0, 129.7]
    """
    logs = np.log(np.maximum(values, SMALLEST_ERROR))
    count, centre = len(logs), float(logs.mean())
    reach = stdtrit(count - 1, 0.975) * logs.std(ddof=1) / math.sqrt(count) if count > 1 else math.nan
    return math.exp(centre), math.exp(centre - reach), math.exp(centre + reach)


def history_table(study: Study) -> pd.DataFrame:
    """A row for each generation of each run. `candidates` is the budget spent by then."""
    rows = [
        {
            "configuration": trial.configuration,
            "target": trial.target.name,
            "seed": trial.seed,
            **msgspec.structs.asdict(census),
            "candidates": (census.generation + 1) * trial.settings.population,
        }
        for trial, run in zip(study.plan.trials, study.runs, strict=True)
        for census in run.history
    ]
    return pd.DataFrame(rows)


def runs_table(study: Study) -> pd.DataFrame:
    """A row for each run: how the search went, and then the columns of any results.csv."""
    rows = [
        {
            "configuration": trial.configuration,
            "target": trial.target.name,
            "seed": trial.seed,
            "budget": trial.settings.budget,
            "syntheses": run.history[-1].syntheses,
            "best": run.best,
            "final_mean": run.history[-1].mean,
            "final_diversity": run.history[-1].diversity,
            "delivered_error": run.delivered_error,
            **result_row(run.result, identifier=trial.folder.removeprefix("runs/"), folder=trial.folder),
        }
        for trial, run in zip(study.plan.trials, study.runs, strict=True)
    ]
    return pd.DataFrame(rows)


def summary_table(study: Study) -> pd.DataFrame:
    """A row for each target and configuration. Columns without an interval are medians or counts."""
    rows = []
    for (target, name), runs in runs_table(study).groupby(["target", "configuration"], sort=False):
        row = {"target": target, "configuration": name, "runs": len(runs), "budget": runs["budget"].iloc[0]}
        for error in ERRORS:
            row |= zip((error, f"{error}_low", f"{error}_high"), geometric_interval(runs[error]), strict=True)
        row |= {column: runs[column].median() for column in ("syntheses", "final_diversity")}
        row |= {"voiced": runs["f0"].notna().sum(), "matched": (runs["status"] == "matched").sum()}
        rows.append(row)
    return pd.DataFrame(rows)


def comparison_table(study: Study) -> pd.DataFrame:
    """The ratio of errors for each pair of configurations, seed by seed. Below 1, `configuration` is better.

    `best` is compared only where both define their error alike; `delivered_error` always is.
    """
    settings, rows = study.plan.configurations, []
    for target, runs in runs_table(study).groupby("target", sort=False):
        for measure in ("best", "delivered_error"):
            errors = runs.pivot(index="seed", columns="configuration", values=measure).clip(SMALLEST_ERROR)
            for against, name in itertools.combinations(settings, 2):
                if measure != "best" or settings[name].error_definition == settings[against].error_definition:
                    ratios = (errors[name] / errors[against]).to_numpy()
                    counts = (ratios < 1).sum(), (ratios > 1).sum()
                    rows.append((target, measure, name, against, *geometric_interval(ratios), *counts))
    return pd.DataFrame(rows, columns=_PAIR_COLUMNS)
