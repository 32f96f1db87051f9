"""The statistics of the population models: every figure behind the claims in docs/emerge-models.md.

    python benchmarks/emergence_claims.py [imitation maps printed trajectories sizes vowels] [--jobs N]
    python benchmarks/emergence_claims.py upsid --data FOLDER

A value in brackets comes from the separate implementation on which the constants were calibrated.
A star marks a mean that is further from it than three standard errors plus rounding.
"""

import argparse
import math
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from evosynth.emergence import tables, upsid
from evosynth.emergence.experiment import emerge
from evosynth.emergence.settings import Imitation, Neural

SEED = 1
QUICK = {"variant": "known-inverse"}
ABSTRACT = {"tract": "abstract"}
TURNOVER = {"games": 15000, "turnover_after": 5000}

# Settings, runs, and the reference means of shared, size, success and energy.
IMITATION = [
    ({}, 100, "6.8 6.7 0.91 10.5"),
    ({"noise": 0.15}, 100, "4.6 4.5 0.95 2.9"),
    ({"noise": 0.2}, 100, "3.0 2.9 0.97 0.8"),
    ({"games": 5000}, 100, "8.8 8.6 0.95 17.6"),
    ({"games": 5000, "noise": 0.2}, 100, "3.5 3.4 0.97 1.1"),
    ({"games": 20000}, 100, "10.0 9.7 0.96 22.4"),
    ({"games": 20000, "noise": 0.2}, 100, "3.9 3.8 0.98 1.5"),
    ({"games": 5000, "merge_factor": 1}, 100, "6.6 6.5 0.97 8.0"),
    ({"games": 5000, "merge_factor": 1, "noise": 0.2}, 100, "2.4 2.4 0.98 0.3"),
    ({"agents": 5, "games": 500}, 100, "4.6 4.6 0.95 4.7"),
    ({"agents": 10, "games": 1000}, 100, "6.1 5.9 0.92 8.1"),
    ({"agents": 40, "games": 4000}, 100, "7.2 7.2 0.88 12.0"),
    (TURNOVER | {"turnover": 0.001}, 50, "9.6 9.1 0.93 20.1"),
    (TURNOVER | {"turnover": 0.01}, 50, "6.8 5.6 0.81 7.5"),
    (TURNOVER | {"turnover": 0.05}, 50, "3.4 3.0 0.76 2.0"),
    (TURNOVER | {"turnover": 0.2}, 50, "1.3 1.4 0.87 0.3"),
    ({"step": 0.1}, 100, "- - 0.85 -"),
]
# Settings, runs, and the reference means of size, concentration, agreement and entropy.
MAPS = [
    (QUICK | ABSTRACT, 200, "5.3 0.98 0.95 2.39"),
    (QUICK | ABSTRACT | {"agents": 1}, 100, "4.6 1.00 - 2.07"),
    (QUICK | ABSTRACT | {"private": True, "interactions": 4000}, 30, "6.6 0.97 0.10 2.69"),
    (QUICK | ABSTRACT | {"agents": 5, "interactions": 500}, 30, "5.8 0.98 0.98 2.54"),
    (QUICK | ABSTRACT | {"agents": 40}, 30, "5.0 0.97 0.92 2.33"),
    (QUICK | ABSTRACT | {"neurons": 150}, 30, "5.4 0.98 0.93 2.40"),
    (QUICK | ABSTRACT | {"interactions": 0}, 10, "- 0.09 0.09 7.97"),
    *[
        (QUICK | ABSTRACT | {"interactions": length}, 20, f"- - - {entropy}")
        for length, entropy in {500: 6.29, 1000: 3.81, 4000: 2.09, 10000: 1.92, 20000: 1.92}.items()
    ],
    *[
        (QUICK | ABSTRACT | {"sigma": sigma}, 20, f"{size} - - -")
        for sigma, size in {0.05: 14.7, 0.065: 8.8, 0.1: 3.8, 0.15: 1.0}.items()
    ],
    (QUICK, 500, "4.9 0.98 0.97 2.30"),
    (QUICK | {"sigma": 0.05}, 50, "6.9 - - -"),
    (QUICK | {"sigma": 0.07}, 50, "3.6 - - -"),
    (ABSTRACT, 40, "6.8 0.80 0.95 2.87"),
    (ABSTRACT | {"agents": 1}, 40, "6.0 0.99 - 2.53"),
    (ABSTRACT | {"private": True}, 6, "6.7 0.98 0.12 2.73"),
    (ABSTRACT | {"weight_rule": "frozen"}, 6, "5.3 0.08 0.69 4.11"),
    *[
        (ABSTRACT | {"interactions": length}, 5, f"- - - {entropy}")
        for length, entropy in {2000: "7.84", 10000: "3.50", 40000: "2.40", 80000: "2.15"}.items()
    ],
    ({}, 100, "5.3 0.55 0.98 4.14"),
    (QUICK | ABSTRACT | {"until_plateau": True}, 20, ""),
    (ABSTRACT | {"until_plateau": True}, 6, ""),
]
PRINTED = [
    (QUICK | ABSTRACT | {"printed": True, "between": 0}, 10, "- - - 7.95"),
    (QUICK | ABSTRACT | {"sigma": 0.01}, 10, ""),
    (ABSTRACT | {"printed": True}, 6, ""),
    (ABSTRACT | {"motor_rule": "printed"}, 6, ""),
    (ABSTRACT | {"weight_rule": "covariance"}, 6, ""),
    (ABSTRACT | {"own_sounds": True}, 6, "- - 0.37 -"),
    (ABSTRACT | {"interactions": 2000, "rate": 0.5, "sigma": 0.09}, 6, "- 0.25 0.49 -"),
]
REMEDIES = [{}, {"dwell": 10}, {"dwell": 100}, {"dwell": 10, "steadiness": 0.01}]
TRAJECTORIES = [
    *[
        (QUICK | ABSTRACT | {"between": 10, "interactions": length} | remedy, 20, "")
        for remedy in REMEDIES
        for length in (2000, 20000)
    ],
    *[(ABSTRACT | {"between": 10} | remedy, 6, "") for remedy in REMEDIES],
    ({"between": 10} | REMEDIES[-1], 6, ""),
]
SIZES = [
    (QUICK, 500),
    (QUICK | {"interactions": 10000}, 100),
    (QUICK | {"agents": 2}, 200),
    (QUICK | {"neurons": 50}, 200),
    (QUICK | {"sigma": 0.055, "sigma_spread": 0.2}, 500),
    ({}, 100),
    ({"sigma": 0.065, "sigma_spread": 0.2}, 100),
]


def describe(changes):
    return ", ".join(f"{name} {value}" for name, value in changes.items()) or "defaults"


def beside(mean, spread, runs, reference):
    if math.isnan(mean):
        return "–"
    text = f"{mean:.2f} ± {spread:.2f}"
    if reference == "-":
        return text
    allowed = 3 * spread * math.sqrt(2 / runs) + 0.5 * 10 ** -len(reference.partition(".")[2])
    return f"{text} ({reference}){' *' if abs(mean - float(reference)) > allowed else ''}"


def print_header(*names):
    print(f"\n| {' | '.join(names)} |\n|{'---|' * len(names)}")


def compare(model, rows, jobs):
    game = model is Imitation
    names = "shared size success energy" if game else "size concentration agreement entropy"
    print_header("settings", "runs", *names.split(), *([] if game else ["chance"]))
    for changes, runs, references in rows:
        experiment = emerge(model(snapshots=1, **changes), runs=runs, seed=SEED, jobs=jobs)
        summary = tables.summary_table(experiment).iloc[0]
        cells = [
            beside(summary[name], summary[f"{name}_sd"], runs, reference)
            for name, reference in zip(names.split(), references.split() or "----", strict=True)
        ] + ([] if game else [f"{summary['chance']:.2f}"])
        if changes.get("until_plateau"):
            changes = changes | {"median stop": int(tables.runs_table(experiment)["stopped_at"].median())}
        print(f"| {describe(changes)} | {runs} | {' | '.join(cells)} |", flush=True)


def size_percentages(sizes):
    return 100 * np.bincount(np.clip(sizes, 3, 9), minlength=10)[3:] / len(sizes)


def compare_sizes(jobs):
    """The distance is the total variation: the percentage of runs that would have to change size."""
    human = size_percentages(list(upsid.SIZES.elements()))
    print_header("settings", "runs", "≤3", *"45678", "≥9", "distance", "commonest structures (%)")

    def show(name, sizes, structures):
        percent = size_percentages(sizes)
        commonest = ", ".join(f"{kind} {100 * n / len(sizes):.0f}" for kind, n in structures.most_common(4))
        cells = " | ".join(f"{value:.0f}" for value in (*percent, np.abs(percent - human).sum() / 2))
        print(f"| {name} | {len(sizes)} | {cells} | {commonest} |", flush=True)

    show("UPSID", list(upsid.SIZES.elements()), upsid.STRUCTURES)
    models = [(describe(changes), Neural(snapshots=1, **changes), runs) for changes, runs in SIZES]
    models += [(f"imitation, noise {noise}", Imitation(noise=noise), 500) for noise in (0.1, 0.15, 0.2)]
    for name, settings, runs in models:
        experiment = emerge(settings, runs=runs, seed=SEED, jobs=jobs)
        sizes = [len(run.shared) for run in experiment.runs]
        show(name, sizes, Counter(tables.runs_table(experiment)["structure"]))


def show_five_vowels(jobs):
    """Mean F1 and F2 in hertz of the systems with the structure of /i e a o u/."""
    print_header("settings", "systems", *"ieaou")
    for changes, runs in ((QUICK, 200), ({}, 20)):
        experiment = emerge(Neural(snapshots=1, **changes), runs=runs, seed=SEED, jobs=jobs)
        chosen = tables.runs_table(experiment).query("structure == '2-0-2-1'")["run"]
        means = np.mean([experiment.run(run).shared.formants for run in chosen], axis=0)
        cells = " | ".join(f"{f1:.0f}, {f2:.0f}" for f1, f2, *_ in means)
        print(f"| {describe(changes)} | {len(chosen)} | {cells} |")


def count_upsid(data):
    vowels = pd.read_csv(data / "upsid" / "vowel_segments.csv").query("anomalous == 0")
    vowels = vowels.drop_duplicates(["upsid_id", "height", "backness", "rounded"])
    region = vowels["backness"].where(~vowels["height"].isin(["low", "raised low"]), "low")
    counts = pd.crosstab(vowels["upsid_id"], region)[["front", "central", "back", "low"]]
    counted = Counter(counts.astype(str).agg("-".join, axis=1))
    print("The shipped counts are right." if counted == upsid.STRUCTURES else counted)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "parts", nargs="*", default=["imitation", "maps", "printed", "trajectories", "sizes", "vowels"]
    )
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--data", type=Path, help="the folder that holds upsid/vowel_segments.csv")
    options = parser.parse_args()
    parts = {
        "imitation": lambda: compare(Imitation, IMITATION, options.jobs),
        "maps": lambda: compare(Neural, MAPS, options.jobs),
        "printed": lambda: compare(Neural, PRINTED, options.jobs),
        "trajectories": lambda: compare(Neural, TRAJECTORIES, options.jobs),
        "sizes": lambda: compare_sizes(options.jobs),
        "vowels": lambda: show_five_vowels(options.jobs),
        "upsid": lambda: count_upsid(options.data),
    }
    for part in options.parts:
        parts[part]()
