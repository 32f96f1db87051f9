"""Render the shared vowels of both population models, and check each WAV in plain Praat."""

import argparse
import time
from functools import partial

import checking
import numpy as np
import pandas as pd
from yardstick import render_seconds

from evosynth.common.workers import parallel_map
from evosynth.emergence.experiment import emerge
from evosynth.emergence.rendering import render
from evosynth.emergence.settings import Imitation, Neural

MODELS = {"imitation": Imitation(games=5000), "neural": Neural()}


def render_system(task: tuple[str, int], *, speaker: str | None, f0: float | None) -> list[dict]:
    model, seed = task
    experiment = emerge(MODELS[model], seed=seed, jobs=1)
    started = time.process_time()
    rendering = render(experiment, speaker=speaker, f0=f0, seed=seed, jobs=1)
    seconds = (time.process_time() - started) / len(rendering.vowels)
    prototypes = rendering.recital.script.scale * experiment.run(0).shared.formants[:, :3]
    rows = []
    for vowel, wanted in zip(rendering.vowels, prototypes, strict=True):
        result, sound = vowel.result, checking.read_sound(vowel.result.wav)
        rows.append(
            {
                "system": f"{model} {seed}",
                "ipa": result.name,
                "f1": wanted[0],
                "burg": checking.percent_error(checking.formants(sound, result.ceiling), wanted),
                "levinson": checking.percent_error(checking.formants(sound, result.ceiling, "sl"), wanted),
                "in_tune": abs(12 * np.log2(checking.pitch(sound) / result.target.f0)) <= 1,
                "decibels": sound.get_intensity(),
                "matched": result.status == "matched",
                "reason": result.reason,
                "seconds": seconds,
            }
        )
    return rows


def summary(rows: pd.DataFrame) -> pd.Series:
    return pd.Series(
        {
            "vowels": len(rows),
            "Burg": rows["burg"].median(),
            "Burg worst": rows["burg"].max(),
            "split-Levinson": rows["levinson"].median(),
            "F0 in a semitone": 100 * rows["in_tune"].mean(),
            "matched": 100 * rows["matched"].mean(),
            "level spread (dB)": np.ptp(rows["decibels"]),
            "renders a vowel": rows["renders"].mean(),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--seeds", type=int, nargs="+", default=[1, 2, 3], help="a system of each model for each"
    )
    parser.add_argument("--speaker", help="by default the male tract with tailored folds")
    parser.add_argument("--f0", type=float)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--table", help="write a row for each vowel to this CSV file")
    options = parser.parse_args()

    tasks = [(model, seed) for model in MODELS for seed in options.seeds]
    work = partial(render_system, speaker=options.speaker, f0=options.f0)
    rows = pd.DataFrame(row for system in parallel_map(work, tasks, jobs=options.jobs) for row in system)
    rows["renders"] = rows["seconds"] / render_seconds()
    if options.table:
        rows.to_csv(options.table, index=False)
    print("Errors and shares in percent; errors are medians unless named otherwise.")
    print(
        pd.concat([summary(rows).to_frame("all").T, rows.groupby("system").apply(summary)])
        .round(2)
        .to_string()
    )


if __name__ == "__main__":
    main()
