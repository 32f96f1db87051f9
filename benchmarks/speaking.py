"""What `speak` costs beyond Praat's own synthesis of the same sound, in a new process and after imports."""

import argparse
import multiprocessing
import time

import pandas as pd
from yardstick import render_seconds

from evosynth import load, speak
from evosynth.voice.praat import raw_sound


def changes_to(result) -> dict[str, dict]:
    return {
        "nothing": {},
        "a muscle": {"shift": {"Masseter": -0.1}},
        "duration": {"duration": 1.5 * result.duration},
        "pitch": {"f0": 1.2 * result.achieved.f0},
        "child": {"speaker": "child"},
    }


def extra_seconds(folder: str, change: str) -> float:
    result, started = load(folder), time.process_time()
    said = speak(result, **changes_to(result)[change])
    spoken = time.process_time()
    raw_sound(said.recipe)
    return 2 * spoken - started - time.process_time()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", help="folders of fit, glide or copy")
    folders, render = parser.parse_args().results, render_seconds()
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        renders = {
            folder: {
                change: pool.apply(extra_seconds, (folder, change)) / render
                for change in changes_to(load(folder))
            }
            for folder in folders
        }
    print(pd.DataFrame(renders).T.round(2).to_string())


if __name__ == "__main__":
    main()
