"""Populations on Praat's tract: whether Praat says what the agents heard, and what bodies do to a system.

    python benchmarks/emergence_bodies.py [sounds] [effects] [--speakers NAME...] [--jobs N]

The cache of bodies is not used, so that the cost of a new one shows.
"""

import argparse
import os
import tempfile
import time

import checking
import numpy as np
from emergence_claims import describe, print_header
from yardstick import render_seconds

from evosynth.emergence.experiment import emerge
from evosynth.emergence.rendering import render
from evosynth.emergence.settings import Imitation, Neural
from evosynth.emergence.tables import summary_table, vowels_table
from evosynth.voice.muscles import settings_to_genes
from evosynth.voice.shape import POSSIBLE_WITHIN, genes_to_tract

SEED = 100
MIXED = {"speakers": ["men", "women", "children"]}
EFFECTS = [
    {},
    MIXED,
    MIXED | {"hearing": "raw"},
    {"fix": {"OrbicularisOris": 0}},
    {"bounds": {"Masseter": (0, 1), "Mylohyoid": (-1, 0)}},
    {"effort": 1},
    {"effort": 5},
    {"body_size": 0.8},
    {"body_size": 1.15},
]


def check_sounds(speakers, runs, jobs):
    """Errors are those of plain Praat's tracker on the delivered WAV, against the run's own formants."""
    yardstick = render_seconds()
    emerge(Imitation(tract="praat", effort=0.01), jobs=1)  # Loads the compiled code.
    print_header("body", "new, renders", "vowels", "median %", "90th percentile %", "matched %", "impossible")
    for speaker in speakers:
        started = time.process_time()
        experiment = emerge(
            Imitation(tract="praat", speakers=speaker, games=5000), runs=runs, seed=SEED, jobs=1
        )
        cost, errors, results = (time.process_time() - started) / yardstick, [], []
        for run in range(runs):
            for vowel in render(experiment, run=run, jobs=jobs).vowels:
                found = checking.formants(checking.read_sound(vowel.result.wav), vowel.result.ceiling)
                errors.append(checking.percent_error(found, vowel.system.formants[vowel.index, :3]))
                results.append(vowel.result)
        crossings = [
            genes_to_tract(settings_to_genes(each.genes), each.speaker).impossibility for each in results
        ]
        print(
            f"| {speaker} | {cost:.1f} | {len(errors)} | {np.median(errors):.2f} | "
            f"{np.percentile(errors, 90):.2f} | "
            f"{100 * np.mean([each.status == 'matched' for each in results]):.0f} | "
            f"{sum(each > POSSIBLE_WITHIN for each in crossings)} |",
            flush=True,
        )


def show_effects(jobs):
    print_header("settings", "shared", "size", "success", "F1 range", "F2 range", "maps: size", "agreement")
    for changes in EFFECTS:
        common = {"tract": "praat", "snapshots": 1} | changes
        games = emerge(Imitation(games=5000, **common), runs=100, seed=SEED, jobs=jobs)
        maps = emerge(Neural(variant="known-inverse", **common), runs=30, seed=SEED, jobs=jobs)
        game, neural, vowels = summary_table(games).iloc[0], summary_table(maps).iloc[0], vowels_table(games)
        cells = [f"{game[name]:.2f} ± {game[f'{name}_sd']:.2f}" for name in ("shared", "size", "success")]
        cells += ["{:.0f}–{:.0f}".format(*vowels[name].quantile([0.05, 0.95])) for name in ("f1", "f2")]
        cells += [f"{neural[name]:.2f}" for name in ("size", "agreement")]
        print(f"| {describe(changes)} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["sounds", "effects"])
    parser.add_argument("--speakers", nargs="+", default=["men", "women", "children"], help="for the sounds")
    parser.add_argument("--runs", type=int, default=4, help="whose vowels are spoken, for each speaker")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as os.environ["EVOSYNTH_CACHE"]:
        if "sounds" in options.parts:
            check_sounds(options.speakers, options.runs, options.jobs)
        if "effects" in options.parts:
            show_effects(options.jobs)
