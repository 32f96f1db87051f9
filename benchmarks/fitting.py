"""Fit the published values of Hillenbrand's tokens, typed as targets, and check the copies in plain Praat."""

import argparse
import time
from functools import partial

import checking
import hillenbrand
import numpy as np
import pandas as pd

import evosynth
from evosynth.common.workers import parallel_map

USUAL_CEILINGS = {"man": 5000, "woman": 5500, "boy": 5500, "girl": 5500}
STOCK_SPEAKERS = {"man": "male", "woman": "female", "boy": "child", "girl": "child"}


def fit_token(task: tuple[dict, int], *, stock: bool) -> dict:
    token, seed = task
    wanted = np.array([token[name] for name in ("f0", "f1", "f2", "f3")])
    started = time.process_time()
    result = evosynth.fit(
        wanted, seed=seed, speaker=STOCK_SPEAKERS[token["group"]] if stock else "auto", jobs=1
    )
    seconds = time.process_time() - started
    sound = checking.read_sound(result.wav)
    return {
        **{name: token[name] for name in ("id", "group", "label")},
        "seed": seed,
        "burg": checking.percent_error(checking.formants(sound, result.ceiling), wanted[1:]),
        "usual": checking.percent_error(checking.formants(sound, USUAL_CEILINGS[token["group"]]), wanted[1:]),
        "levinson": checking.percent_error(checking.formants(sound, result.ceiling, "sl"), wanted[1:]),
        "in_tune": abs(12 * np.log2(checking.pitch(sound) / wanted[0])) <= 1,
        "matched": result.status == "matched",
        "reason": result.reason,
        "ceiling": result.ceiling,
        "size": result.speaker.size,
        "syntheses": result.syntheses,
        "seconds": seconds,
    }


def summary(rows: pd.DataFrame) -> pd.Series:
    return pd.Series(
        {
            "fits": len(rows),
            "Burg": rows["burg"].median(),
            "Burg 90th": rows["burg"].quantile(0.9),
            "Burg worst": rows["burg"].max(),
            "usual ceiling": rows["usual"].median(),
            "split-Levinson": rows["levinson"].median(),
            "F0 in a semitone": 100 * rows["in_tune"].mean(),
            "matched": 100 * rows["matched"].mean(),
            "syntheses": rows["syntheses"].mean(),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    hillenbrand.add_options(parser)
    parser.add_argument("--groups", default="man,woman")
    parser.add_argument("--every", type=int, default=1, help="take every nth token")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--stock", action="store_true", help="use Praat's own speakers")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--table", help="write a row for each fit to this CSV file")
    options = parser.parse_args()

    tokens = hillenbrand.read_tokens(options.data, options.talkers).dropna(subset=["f0", "f1", "f2", "f3"])
    tokens = tokens[tokens["group"].isin(options.groups.split(","))].sort_values(["label", "id"])[
        :: options.every
    ]
    tasks = [(token, seed) for seed in range(options.seeds) for token in tokens.to_dict("records")]
    rows = pd.DataFrame(parallel_map(partial(fit_token, stock=options.stock), tasks, jobs=options.jobs))
    if options.table:
        rows.to_csv(options.table, index=False)
    parts = [rows.groupby(key).apply(summary) for key in ("seed", "group", "label")]
    print("Errors and shares in percent; errors are medians unless named otherwise.")
    print(pd.concat([summary(rows).to_frame("all").T, *parts]).round(2).to_string())


if __name__ == "__main__":
    main()
