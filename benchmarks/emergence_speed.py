"""CPU per run of the population models, with measures and snapshots, and how it grows.

    python benchmarks/emergence_speed.py

The exit status is 1 if a goal is missed.
"""

import itertools
import sys
import time

from yardstick import render_seconds

from evosynth.emergence.experiment import emerge
from evosynth.emergence.settings import Imitation, Neural

MOST_FOR_TEN_TIMES_THE_AGENTS = 11
# Name, goal in renders, runs to average, usual length, and the settings for a length.
MODELS = [
    ("imitation game", 0.04, 40, 5000, lambda n, **rest: Imitation(games=n, **rest)),
    (
        "known-inverse maps",
        0.1,
        40,
        2000,
        lambda n, **rest: Neural(variant="known-inverse", interactions=n, **rest),
    ),
    ("full maps", 2, 3, 20000, lambda n, **rest: Neural(interactions=n, **rest)),
]


def seconds_per_run(settings, runs):
    start = time.process_time()
    emerge(settings, runs=runs, seed=7, jobs=1)
    return (time.process_time() - start) / runs


if __name__ == "__main__":
    render, missed = render_seconds(), False
    print(f"One render is {render:.3f} s.\n")
    print("| model | ms | renders | goal | 10 × length | 10 × agents | 10 × both |\n" + "|---" * 7 + "|")
    for (name, goal, runs, length, settings), tract in itertools.product(MODELS, ("realistic", "praat")):
        seconds_per_run(settings(100, tract=tract), 1)  # Compiles or loads the code, and the body's table.
        usual = seconds_per_run(settings(length, tract=tract), runs)
        growth = [
            seconds_per_run(settings(longer, agents=agents, tract=tract), max(1, runs // 10)) / usual
            for longer, agents in ((10 * length, 20), (length, 200), (10 * length, 200))
        ]
        cells = " | ".join(f"{each:.1f} ×" for each in growth)
        print(
            f"| {name}, {tract} | {1000 * usual:.1f} | {usual / render:.3f} | {goal} | {cells} |", flush=True
        )
        missed |= usual / render > goal or growth[1] > MOST_FOR_TEN_TIMES_THE_AGENTS
    sys.exit(missed)
