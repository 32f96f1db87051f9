"""CPU per run of the population models, with measures and snapshots, and how it grows.

    python benchmarks/emergence_speed.py

The exit status is 1 if a goal is missed.
"""

import sys
import time

from yardstick import render_seconds

from evosynth.emergence.experiment import emerge
from evosynth.emergence.settings import Imitation, Neural

# Name, goal in renders, runs to average, usual length, and the settings for a length and a population.
MODELS = [
    ("imitation game", 0.04, 40, 5000, lambda n, agents: Imitation(games=n, agents=agents)),
    (
        "known-inverse maps",
        0.1,
        40,
        2000,
        lambda n, agents: Neural(variant="known-inverse", interactions=n, agents=agents),
    ),
    ("full maps", 2, 3, 20000, lambda n, agents: Neural(interactions=n, agents=agents)),
]


def seconds_per_run(settings, runs):
    start = time.process_time()
    emerge(settings, runs=runs, seed=7, jobs=1)
    return (time.process_time() - start) / runs


if __name__ == "__main__":
    render, missed = render_seconds(), False
    print(f"One render is {render:.3f} s.\n")
    print("| model | ms | renders | goal | 10 × length | 10 × agents | 10 × both |\n" + "|---" * 7 + "|")
    for name, goal, runs, length, settings in MODELS:
        seconds_per_run(settings(100, 20), 1)  # Compiles, or loads the compiled code.
        usual = seconds_per_run(settings(length, 20), runs)
        growth = [
            f"{seconds_per_run(settings(longer, agents), max(1, runs // 10)) / usual:.1f} ×"
            for longer, agents in ((10 * length, 20), (length, 200), (10 * length, 200))
        ]
        print(f"| {name} | {1000 * usual:.1f} | {usual / render:.3f} | {goal} | {' | '.join(growth)} |")
        missed |= usual / render > goal
    sys.exit(missed)
