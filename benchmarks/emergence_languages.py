"""Emergent vowel systems against measured languages.

    python benchmarks/emergence_languages.py DATA [--runs N] [--jobs N]

DATA holds languages/systems.csv, with the columns language, system, vowel, f1 and f2. Its languages are taken
in alphabetical order: the first, third and so on served to calibrate, and the others are held out. A ratio is
the median distance to the nearest language, over that from one language to another in the same set.
The exit status is 1 if the held-out ratio of the game on Praat's tract is over 1.15.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from emergence_claims import print_header, size_percentages

from evosynth.emergence import upsid
from evosynth.emergence.comparisons import random_systems
from evosynth.emergence.experiment import emerge
from evosynth.emergence.measured import read_languages
from evosynth.emergence.resemblance import SIZES, among_languages, distances, median_nearest
from evosynth.emergence.settings import Imitation, Neural
from evosynth.emergence.tract import cube_grid, speak

GOAL, SEED, NOISES = 1.15, 100, [0.1, 0.15, 0.2]
PRAAT = {"tract": "praat"}
GAMES = {
    "game, Praat's tract": PRAAT,
    "… without focalisation": PRAAT | {"focalisation": 0},
    "… with de Boer's F2 weight": PRAAT | {"f2_weight": 0.3},
    "… with neither change": PRAAT | {"f2_weight": 0.3, "focalisation": 0},
    "… hearing plain F2": PRAAT | {"f3_weight": 0},
    "… with effort 1": PRAAT | {"effort": 1},
    "… of women": PRAAT | {"speakers": "women"},
    "game, de Boer's tract": {},
    "… with the calibrated ear": {"f2_weight": 0.2, "focalisation": 0.1},
}


def dispersed(community, sizes, rng):
    """Liljencrants and Lindblom's model with the same tract and ear: the least sum of 1/distance²."""
    organs, cube = community.organs(), cube_grid((21, 21, 4))
    formants, percepts = speak(cube, organs)
    points = percepts * [1, organs.f2_weight**0.5]
    energies = 1 / np.maximum(((points[:, np.newaxis] - points) ** 2).sum(axis=-1), 1e-9)
    for size in sizes:
        chosen, before = rng.choice(len(cube), size, replace=False), None
        while not np.array_equal(chosen, before):
            before = chosen.copy()
            for vowel in range(size):
                chosen[vowel] = energies[np.delete(chosen, vowel)].sum(axis=0).argmin()
        yield formants[chosen]


def models(runs, jobs):
    """A name and the formants of each system, for every row."""

    def shared(experiment):
        return [run.shared.formants for run in experiment.runs]

    for name, changes in GAMES.items():
        settings = Imitation(games=5000, snapshots=1, **changes)
        experiment = emerge(settings, runs=runs, sweep={"noise": NOISES}, seed=SEED, jobs=jobs)
        yield name, shared(experiment)
        if changes == PRAAT:
            community, sizes = experiment.community(0), [len(each) for each in shared(experiment)]
    for tract in ("praat", "realistic"):
        settings = Neural(variant="known-inverse", tract=tract, snapshots=1)
        yield f"known-inverse maps, {tract}", shared(emerge(settings, runs=runs, seed=SEED, jobs=jobs))
    sizes = [size for size in sizes if size in SIZES]
    yield "dispersion, Praat's tract", list(dispersed(community, sizes, np.random.default_rng(SEED)))
    yield "random, Praat's tract", random_systems(community, sizes, SEED)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--runs", type=int, default=100, help="at each of three levels of noise")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()

    languages = read_languages(options.data / "languages" / "systems.csv")
    measured = [each.formants for each in languages]
    is_held = np.isin([each.name for each in languages], sorted({each.name for each in languages})[1::2])
    sets = {name: np.flatnonzero(mask) for name, mask in (("calibration", ~is_held), ("held out", is_held))}
    sets["all"] = np.arange(len(languages))
    own = {name: among_languages([languages[index] for index in members]) for name, members in sets.items()}
    print(
        ", ".join(f"{name}: {len(sets[name])} systems, {bark:.3f} Bark apart" for name, bark in own.items())
    )

    human, held, ratios = size_percentages(list(upsid.SIZES.elements())), sets["held out"], []
    print_header(
        "systems", *sets, "held out, Bark", "reverse", "by size 3–8", "% of size ≤3–≥9", "from UPSID"
    )
    for name, systems in models(options.runs, options.jobs):
        apart, sizes = distances(systems, measured), np.array([len(each) for each in systems])
        found = {key: median_nearest(systems, apart[:, members]) / own[key] for key, members in sets.items()}
        reverse = median_nearest([measured[index] for index in held], apart[:, held].T) / own["held out"]
        nearest, percent = apart[:, held].min(axis=1) / own["held out"], size_percentages(sizes)
        cells = [f"{value:.2f}" for value in (*found.values(), found["held out"] * own["held out"], reverse)]
        cells.append(" ".join(f"{np.median(nearest[sizes == n]):.2f}" if n in sizes else "–" for n in SIZES))
        cells += [" ".join(f"{value:.0f}" for value in percent), f"{np.abs(percent - human).sum() / 2:.0f}"]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
        ratios.append(found["held out"])
    print("UPSID's sizes:", " ".join(f"{value:.0f}" for value in human))
    sys.exit(ratios[0] > GOAL)


if __name__ == "__main__":
    main()
