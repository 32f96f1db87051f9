"""Copy Hillenbrand's recordings with `evosynth batch`, and check every delivered WAV in plain Praat.

The batch is given each file, its talker and the vowel's times: never the label or the published values.
"""

import argparse
import tempfile
from pathlib import Path

import checking
import hillenbrand
import numpy as np
import pandas as pd
import yardstick
from batch_running import run_batch

FORMANTS = ["f1", "f2", "f3"]


def check(row: pd.Series, token: pd.Series, out: Path) -> dict:
    """A failed token counts as 100% off and out of tune."""
    target = row[[f"target_{name}" for name in FORMANTS]].to_numpy(float)
    published = token[FORMANTS].to_numpy(float)
    burg, levinson, f0 = np.full(3, np.nan), np.full(3, np.nan), np.nan
    if row["status"] != "failed":
        sound = checking.read_sound((out / row["wav"]).read_bytes())
        burg, levinson = (checking.formants(sound, row["ceiling"], method) for method in ("burg", "sl"))
        f0 = checking.pitch(sound)
    known = np.isfinite(published)
    return {
        **token[["id", "group", "label"]],
        **row[["status", "reason"]],
        "burg": checking.percent_error(burg, target),
        "levinson": checking.percent_error(levinson, target),
        "published": checking.percent_error(burg[known], published[known]),
        "in_tune": abs(12 * np.log2(f0 / row["target_f0"])) <= 1,
    }


def summary(rows: pd.DataFrame) -> pd.Series:
    return pd.Series(
        {
            "tokens": len(rows),
            "failed": (rows["status"] == "failed").sum(),
            "matched": 100 * (rows["status"] == "matched").mean(),
            "Burg": rows["burg"].median(),
            "Burg 90th": rows["burg"].quantile(0.9),
            "split-Levinson": rows["levinson"].median(),
            "published": rows["published"].median(),
            "F0 in a semitone": 100 * rows["in_tune"].mean(),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    hillenbrand.add_options(parser)
    parser.add_argument("--every", type=int, default=1, help="take every nth token")
    parser.add_argument(
        "--without", default="", help="columns to withhold, such as at or talker,start,end,at"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--table", help="write a row for each token to this CSV file")
    options = parser.parse_args()

    tokens = hillenbrand.read_tokens(options.data.resolve(), options.talkers)[:: options.every]
    given = [name for name in ("talker", "start", "end", "at") if name not in options.without.split(",")]
    jobs = ["--jobs", options.jobs] if options.jobs else []
    with tempfile.TemporaryDirectory() as scratch:
        listing, out = Path(scratch, "tokens.csv"), Path(scratch, "out")
        tokens.assign(file=tokens["path"])[["id", "file", *given]].to_csv(listing, index=False)
        cost = run_batch(listing, out, "--seed", options.seed, *jobs)
        results = pd.read_csv(out / "results.csv", index_col="id")
        rows = pd.DataFrame(check(results.loc[token["id"]], token, out) for _, token in tokens.iterrows())
    if options.table:
        rows.to_csv(options.table, index=False)

    overall, by_group, by_vowel = (
        summary(rows),
        *(rows.groupby(key).apply(summary) for key in ("group", "label")),
    )
    print("Errors and shares in percent; errors are medians unless named otherwise.")
    print(pd.concat([overall.to_frame("all").T, by_group, by_vowel]).round(2).to_string(), end="\n\n")
    for name, value, goal in (
        ("by Burg, median", overall["Burg"], "≤ 0.5"),
        ("by Burg, 90th percentile", overall["Burg 90th"], "≤ 3"),
        (f"by Burg, the worst vowel ({by_vowel['Burg'].idxmax()})", by_vowel["Burg"].max(), "≤ 2"),
        ("by split-Levinson, median", overall["split-Levinson"], "≤ 2.5"),
        ("against the published values, median", overall["published"], "≤ 2.5"),
        ("F0 within a semitone", overall["F0 in a semitone"], "≥ 95"),
        ("renders of CPU per token, all told", cost.cpu / len(rows) / yardstick.render_seconds(), "≤ 12"),
    ):
        print(f"{name:40}{value:8.2f}   goal {goal}")


if __name__ == "__main__":
    main()
