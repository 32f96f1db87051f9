"""Tables that hold an experiment against measured languages, and the dialect that it started from."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evosynth.common.types import Floats
from evosynth.emergence import tracing
from evosynth.emergence.community import Community
from evosynth.emergence.experiment import Experiment
from evosynth.emergence.measured import labels_of
from evosynth.emergence.resemblance import SIZES, among_languages, distances, median_nearest
from evosynth.emergence.runs import VOWEL, Run
from evosynth.emergence.tables import run_keys
from evosynth.results.sets import numbered

_RANDOM_SYSTEMS = 200


def random_systems(community: Community, sizes: Sequence[int], seed: int) -> list[Floats]:
    """The formants of articulations drawn evenly from the cube, in the first body."""
    rng = np.random.default_rng(seed)
    return [community.formants_of(rng.random((size, 3)), np.zeros(size, int)) for size in sizes]


def languages_table(experiment: Experiment) -> pd.DataFrame:
    """A row for each condition: median Bark to the nearest system of the same size, for 3 to 8 vowels."""
    design, rows = experiment.design, []
    measured, own = [language.formants for language in design.languages], among_languages(design.languages)
    for condition, settings in enumerate(design.conditions):
        if not settings.abstract:
            systems = [run.shared.formants for run in experiment.runs_of(condition)]
            apart = experiment.language_distances[experiment.numbers_of(condition)]
            is_counted = np.isin([len(each) for each in systems], SIZES) & np.isfinite(apart).any(axis=1)
            sizes = np.array([len(each) for each in systems])[is_counted]
            sizes = np.resize(sizes, _RANDOM_SYSTEMS) if len(sizes) else sizes
            chance = random_systems(experiment.community(condition), sizes.tolist(), design.seed)
            distance = median_nearest(systems, apart)
            row = {
                "runs": int(is_counted.sum()),
                "distance": distance,
                "languages": own,
                "random": median_nearest(chance, distances(chance, measured)),
                "ratio": distance / own if own else np.nan,
                "reverse": median_nearest(measured, apart.T),
            }
            rows.append(design.label(condition) | row)
    return pd.DataFrame(rows)


def dialect_table(experiment: Experiment) -> pd.DataFrame:
    """A row for each vowel of each talker, in each condition: as it was measured, and as an agent starts."""
    design, parts = experiment.design, []
    for condition in range(len(design.conditions)):
        community, cast = experiment.community(condition), design.cast(condition)
        pairs = [(agent % len(design.talkers), body) for agent, body in enumerate(community.body_of.tolist())]
        for (number, body), heritage in dict(zip(pairs, community.heritages, strict=True)).items():
            talker = design.talkers[number]
            said = community.formants_of(heritage.articulations, np.full(len(talker.labels), body))
            columns = {"talker": talker.name, "label": talker.labels}
            columns |= {"speaker": design.bodies[cast[body]].name if cast else ""}
            columns |= {f"measured_f{n}": hertz for n, hertz in enumerate(talker.formants.T, start=1)}
            columns |= {f"f{n}": hertz.round(1) for n, hertz in enumerate(said[:, :3].T, start=1)}
            error = np.abs(said[:, :2] / (heritage.scale * talker.formants[:, :2]) - 1).mean(axis=1)
            parts.append(
                pd.DataFrame(design.label(condition) | columns).assign(
                    scale=round(heritage.scale, 3), error=error.round(4)
                )
            )
    return pd.concat(parts, ignore_index=True)


def _changes(run: Run, labels: Sequence[str]) -> list[dict[str, object]]:
    before, after = run.snapshots[0], run.shared
    names, rows = numbered(VOWEL, len(after)), []

    def ending(vowels: Sequence[int]) -> dict[str, object]:
        hertz = after.formants[vowels[0], :2].round(1) if vowels else (None, None)
        return {"id": " ".join(names[vowel] for vowel in vowels), "f1": hertz[0], "f2": hertz[1]}

    fates = list(tracing.fates(run, labels))
    for fate in fates:
        f1, f2 = before.formants[fate.first, :2].round(1)
        row = {"label": fate.label, "outcome": fate.outcome, "start_f1": f1, "start_f2": f2} | ending(
            fate.last
        )
        merger = {"merged_with": " ".join(fate.merged_with), "merged_at": fate.merged_at}
        rows.append(row | {"drift": round(fate.drift, 3)} | merger)
    new = sorted(set(range(len(after))).difference(*(fate.last for fate in fates)))
    return rows + [{"label": "", "outcome": "new"} | ending([vowel]) for vowel in new]


def changes_table(experiment: Experiment) -> pd.DataFrame:
    """A row for what became of each label of the dialect in each run, and for each new vowel."""
    labels = labels_of(experiment.design.talkers)
    changes = [_changes(run, labels) for run in experiment.runs]
    keys = pd.DataFrame(run_keys(experiment, [len(rows) for rows in changes]))
    return keys.join(pd.DataFrame([row for rows in changes for row in rows]).astype({"merged_at": "Int64"}))


def drift_table(experiment: Experiment) -> pd.DataFrame:
    """A row for each label at each snapshot of each run: its sound, and its main shared vowel."""
    labels = labels_of(experiment.design.talkers)
    traces = [run.traces for run in experiment.runs if run.traces is not None]
    times = np.concatenate(
        [run.systems[: len(own), 0] for run, own in zip(experiment.runs, traces, strict=True)]
    )
    rows = np.concatenate(traces).reshape(-1, tracing.TRACE_FIELDS).astype(float).round(4)
    columns = run_keys(experiment, [len(own) * len(labels) for own in traces])
    columns |= {"time": times.repeat(len(labels)), "label": labels * len(times)}
    columns |= dict(zip(("f1_bark", "effective_f2_bark"), rows[:, tracing.PLACE].T, strict=True))
    vowels = pd.Series(rows[:, tracing.MAIN], dtype="Int64")
    return pd.DataFrame(columns | {"vowel": vowels.mask(vowels < 0), "share": rows[:, tracing.MAIN_SHARE]})
