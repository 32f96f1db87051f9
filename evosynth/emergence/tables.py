"""Tidy tables of an experiment. Each has a column for every swept setting."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from evosynth.emergence import upsid
from evosynth.emergence.experiment import Experiment
from evosynth.emergence.measures import agreement
from evosynth.emergence.runs import REGIONS, VOWEL, NeuralMeasures, Run, VowelSystem, regions_of, structure_of
from evosynth.emergence.tract import percept_to_square
from evosynth.results.sets import numbered
from evosynth.voice.muscles import MUSCLES
from evosynth.voice.shape import SHAPING

_RUNS_FOR_CHANCE = 30
_SUMMARISED = ("size", "shared", "success", "energy", "agreement", "concentration", "entropy")


def run_keys(experiment: Experiment, rows_per_run: list[int] | int) -> dict[str, Any]:
    """The first columns of a table with this many rows for each run."""
    numbers = np.repeat(np.arange(len(experiment.runs)), rows_per_run)
    design = experiment.design
    labels = [design.label(condition) for condition in range(len(design.conditions))]
    swept = {name: np.array([label[name] for label in labels]) for name in design.swept}
    return {"run": numbers} | {name: values[numbers // design.repeats] for name, values in swept.items()}


def _structure(run: Run) -> str | None:
    return None if run.settings.abstract else structure_of(run.shared.percepts)


def runs_table(experiment: Experiment) -> pd.DataFrame:
    """A row for each run: its measures, and the structure of its shared vowels."""
    measures = pd.DataFrame([msgspec.structs.asdict(run.measures) for run in experiment.runs])
    table = pd.concat([pd.DataFrame(run_keys(experiment, 1)), measures], axis=1)
    if "agreement" in table:
        table["agreement"] = table["agreement"].astype(float)
    table["structure"] = [_structure(run) for run in experiment.runs]
    if languages := experiment.design.languages:
        apart, names = experiment.language_distances, np.array([each.name for each in languages], object)
        has_match = np.isfinite(apart).any(axis=1)
        table["language"] = np.where(has_match, names[apart.argmin(axis=1)], "")
        table["language_distance"] = np.where(has_match, apart.min(axis=1).astype(float).round(4), np.nan)
    return table


def _anatomy(experiment: Experiment, systems: list[VowelSystem]) -> dict[str, Any]:
    """For each of the runs' shared vowels, the body that says it and the muscles that shape its tract."""
    numbers = [experiment.body_number(run, system) for run, system in enumerate(systems)]
    owners = np.repeat(np.array(numbers, float), [len(system) for system in systems])
    articulations = np.concatenate([system.articulations for system in systems])
    names, genes = np.full(len(owners), "", object), np.full((len(owners), len(MUSCLES)), np.nan)
    for number in {
        number for number, system in zip(numbers, systems, strict=True) if number is not None and system
    }:
        (body, table), own = experiment.body(number), owners == number
        names[own], genes[own] = body.name, table.genes_of(articulations[own], body)
    return {"speaker": names} | {MUSCLES[index]: genes[:, index].round(4) for index in SHAPING}


def vowels_table(experiment: Experiment) -> pd.DataFrame:
    """A row for each shared vowel of each run. The abstract tract has `x` and `y`, and no formants."""
    systems = [run.shared for run in experiment.runs]
    counts = [len(system) for system in systems]
    abstract = np.repeat([system.abstract for system in systems], counts)
    percepts = np.concatenate([system.percepts for system in systems])
    columns = run_keys(experiment, counts) | {"vowel": np.concatenate([np.arange(count) for count in counts])}
    for names, values in (
        (("f1", "f2", "f3", "f4"), np.concatenate([system.formants for system in systems]).round(1)),
        (("position", "height", "rounding"), np.concatenate([system.articulations for system in systems])),
        (("f1_bark", "effective_f2_bark"), np.where(abstract[:, None], np.nan, percepts)),
    ):
        columns |= dict(zip(names, values.round(4).T, strict=True))
    if any(system.abstract for system in systems):
        columns["x"], columns["y"] = np.where(abstract[:, None], percepts, np.nan).round(4).T
    columns["region"] = np.where(abstract, "", np.array(REGIONS)[regions_of(percepts)])
    columns["share"] = np.concatenate([system.shares for system in systems]).round(4)
    columns["id"] = [name for count in counts for name in numbered(VOWEL, count)]
    return pd.DataFrame(columns | (_anatomy(experiment, systems) if experiment.tables else {}))


def history_table(experiment: Experiment) -> pd.DataFrame:
    """A row for each run at each recorded time: success, size and energy, or entropy."""
    history = np.concatenate([run.history for run in experiment.runs]).astype(float).round(4)
    columns = run_keys(experiment, [len(run.history) for run in experiment.runs])
    columns |= dict(zip(experiment.runs[0].history_names, history.T, strict=True))
    return pd.DataFrame(columns).astype({"time": int})


def chance_agreement(runs: list[Run]) -> float:
    """The agreement between populations that never met. NaN for a single run."""
    systems = [run.shared for run in runs[:_RUNS_FOR_CHANCE]]
    found = agreement(
        [each.percepts if each.abstract else percept_to_square(each.percepts) for each in systems]
    )
    return np.nan if found is None else found


def summary_table(experiment: Experiment) -> pd.DataFrame:
    """A row for each condition: the mean of each measure, and its standard deviation over runs (`_sd`)."""
    design, rows = experiment.design, []
    for condition in range(len(design.conditions)):
        runs = experiment.runs_of(condition)
        row = design.label(condition) | {"runs": len(runs)}
        for name in _SUMMARISED:
            if hasattr(runs[0].measures, name):
                values = np.array([getattr(run.measures, name) for run in runs], float)
                row |= {name: values.mean(), f"{name}_sd": values.std(ddof=1) if len(runs) > 1 else np.nan}
        if isinstance(runs[0].measures, NeuralMeasures):
            row["chance"] = chance_agreement(runs)
        rows.append(row)
    return pd.DataFrame(rows)


def _beside_upsid(
    experiment: Experiment, name: str, kind_of: Callable[[Run], Hashable], human: Mapping[Any, int]
) -> pd.DataFrame:
    design, rows = experiment.design, []
    for condition, settings in enumerate(design.conditions):
        if not settings.abstract:
            emergent, label = (
                Counter[Any](map(kind_of, experiment.runs_of(condition))),
                design.label(condition),
            )
            for kind in sorted({*emergent, *human}):
                shares = emergent[kind] / design.repeats, human.get(kind, 0) / upsid.LANGUAGES
                rows.append((*label.values(), kind, emergent[kind], *(round(100 * x, 2) for x in shares)))
    return pd.DataFrame(rows, columns=[*design.swept, name, "runs", "percent", "upsid_percent"])


def sizes_table(experiment: Experiment) -> pd.DataFrame:
    """How often each number of shared vowels emerged, beside UPSID."""
    return _beside_upsid(experiment, "size", lambda run: len(run.shared), upsid.SIZES)


def structures_table(experiment: Experiment) -> pd.DataFrame:
    """How often each structure (front-central-back-low) emerged, beside UPSID."""
    return _beside_upsid(experiment, "structure", _structure, upsid.STRUCTURES)
