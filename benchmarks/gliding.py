"""Copy Hillenbrand's ae, ei and oa as glides, and check them in Praat against the published formants."""

import argparse
import time
from functools import partial

import checking
import hillenbrand
import numpy as np
import pandas as pd
from parselmouth.praat import call
from yardstick import render_seconds

from evosynth.common.workers import parallel_map
from evosynth.copysynth.fit import fit
from evosynth.copysynth.glide import glide

POINTS = (20, 50, 80)
PUBLISHED = [f"f{number}_{point}" for point in POINTS for number in (1, 2, 3)]


def formants_at_points(wav: bytes, ceiling: float, method: str = "burg") -> np.ndarray:
    """(3 points, 3 formants), each read at one moment."""
    sound = checking.read_sound(wav)
    track = call(sound, f"To Formant ({method})", 0, 5, ceiling, 0.025, 50)
    return np.array(
        [[track.get_value_at_time(n, sound.duration * point / 100) for n in (1, 2, 3)] for point in POINTS]
    )


def has_break(wav: bytes) -> bool:
    """Whether any pitch frame is unvoiced, or three semitones from the one before."""
    pitch = checking.read_sound(wav).to_pitch(0.01, 60, 600).selected_array["frequency"]
    return bool((pitch == 0).any() or (np.abs(np.diff(12 * np.log2(pitch))) > 3).any())


def copy_token(token: dict, *, seed: int, static: bool) -> dict:
    published = np.array([token[name] for name in PUBLISHED]).reshape(3, 3)
    span = {"start": token["start"], "end": token["end"], "seed": seed, "jobs": 1}
    started = time.process_time()
    result = glide(token["path"], **span)
    seconds = time.process_time() - started
    moments = result.duration * np.array(POINTS) / 100
    target = result.tracks.hertz[0, :, 1:]
    found = {
        "glide": formants_at_points(result.wav, result.ceiling),
        "split-Levinson": formants_at_points(result.wav, result.ceiling, "sl"),
        "target": np.column_stack([np.interp(moments, result.tracks.times, track) for track in target.T]),
    }
    if static:
        steady = fit(token["path"], **span)
        found["static"] = formants_at_points(steady.wav, steady.ceiling)
    row = {name: token[name] for name in ("id", "group", "label")}
    for name, formants in found.items():
        row[name] = checking.percent_error(formants, published)
        row[f"{name} outer"] = checking.percent_error(formants[::2], published[::2])
    return row | {
        "own target": 100 * result.error,
        "breaks": has_break(result.wav),
        "matched": result.status == "matched",
        "reason": result.reason,
        "size": result.speaker.size,
        "syntheses": result.syntheses,
        "seconds": seconds,
    }


def summary(rows: pd.DataFrame) -> pd.Series:
    errors = rows.loc[:, "glide":"own target"]
    return pd.Series(
        {
            "tokens": len(rows),
            **errors.median(),
            "glide worst": rows["glide"].max(),
            "with a break": rows["breaks"].sum(),
            "matched": 100 * rows["matched"].mean(),
            "renders": rows["renders"].median(),
            "most renders": rows["renders"].max(),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    hillenbrand.add_options(parser)
    parser.add_argument("--groups", default="man,woman")
    parser.add_argument("--every", type=int, default=1, help="take every nth token")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-static", action="store_true", help="leave out the steady fits")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--table", help="write a row for each token to this CSV file")
    options = parser.parse_args()

    tokens = hillenbrand.read_tokens(options.data, options.talkers).dropna(subset=PUBLISHED)
    tokens = tokens[
        tokens["group"].isin(options.groups.split(",")) & tokens["label"].isin(["ae", "ei", "oa"])
    ]
    tokens = tokens.sort_values(["label", "id"])[:: options.every]
    work = partial(copy_token, seed=options.seed, static=not options.no_static)
    rows = pd.DataFrame(parallel_map(work, tokens.to_dict("records"), jobs=options.jobs))
    rows["renders"] = rows["seconds"] / render_seconds()
    if options.table:
        rows.to_csv(options.table, index=False)
    parts = [rows.groupby(key).apply(summary) for key in ("group", "label")]
    print("Errors are medians, in percent of the published formants; outer means at 20 and 80% alone.")
    print(pd.concat([summary(rows).to_frame("all").T, *parts]).T.round(2).to_string())


if __name__ == "__main__":
    main()
