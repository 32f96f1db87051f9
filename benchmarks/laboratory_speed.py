"""The cost of the paper's third experiment, and the two engines side by side.

Usage: python benchmarks/laboratory_speed.py paper-3|engines
"""

import argparse
import subprocess
import sys
import tempfile
import time

import numpy as np
from yardstick import render_seconds

import evosynth
from evosynth.evolution.lab.run import ga

GOAL = 3825 / 25  # renders


def time_the_paper():
    """The whole command on two cores, imports and report included."""
    evosynth.synthesise(np.zeros((1, 28)), duration=0.01, engine="fast")  # compile, if need be
    render = render_seconds()
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        command = ["ga", "man-aa", "--preset", "paper-3", "--jobs", "2", "--out", out]
        subprocess.run([sys.executable, "-m", "evosynth", *command], check=True)
        seconds = time.perf_counter() - start
    renders = seconds / render
    print(f"{seconds:.1f} s at {render:.3f} s a render: {renders:.0f} renders, or 3825/{3825 / renders:.0f}.")
    print(f"The goal is at most {GOAL:.0f} renders.")


def compare_engines():
    print("seed  engine  heard by generation  best by generation  mean by generation")
    for seed in range(3):
        for engine in ("fast", "praat"):
            history = ga("man-aa", population=20, generations=2, engine=engine, seed=seed, jobs=1).history
            columns = [
                [round(getattr(each, name), 2) for each in history] for name in ("heard", "best", "mean")
            ]
            print(seed, engine, *columns, sep="  ")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["paper-3", "engines"])
    {"paper-3": time_the_paper, "engines": compare_engines}[parser.parse_args().what]()
