"""Make continua between the recorded vowels of Hillenbrand's talkers, and measure them in plain Praat."""

import argparse
import time
from functools import partial

import checking
import hillenbrand
import numpy as np
import pandas as pd
from yardstick import render_seconds

from evosynth.common.workers import parallel_map
from evosynth.copysynth.continuum import continuum
from evosynth.copysynth.target import find_target

# Neighbours, whose steps are small, and far corners, which strain one speaker.
PAIRS = (("iy", "ih"), ("eh", "ah"), ("iy", "uw"), ("ih", "eh"), ("uh", "uw"), ("iy", "ah"), ("ah", "oa"))


def measure_continuum(ends: tuple[dict, dict], *, steps: int, seed: int, speaker: str) -> dict:
    targets = [find_target(end["path"], start=end["start"], end=end["end"], at=end["at"]) for end in ends]
    started = time.process_time()
    made = continuum(*targets, steps=steps, seed=seed, speaker=speaker, jobs=1)
    seconds = time.process_time() - started
    sounds = [checking.read_sound(step.wav) for step in made.steps]
    formants = np.array([checking.formants(sound, made.steps[0].ceiling) for sound in sounds])
    bark = 7 * np.arcsinh(formants[:, :2] / 650)
    moves = np.diff(bark, axis=0)
    gaps = np.linalg.norm(moves, axis=1)
    pitches = np.array([checking.pitch(sound) for sound in sounds])
    return {
        "talker": ends[0]["talker"],
        "group": "child" if ends[0]["group"] in ("boy", "girl") else ends[0]["group"],
        "pair": "-".join(end["label"] for end in ends),
        "f0": pitches.mean(),
        "step": gaps.mean(),
        "unevenness": 100 * np.abs(gaps / gaps.mean() - 1).max(),
        "monotonic": (moves @ (bark[-1] - bark[0]) > 0).all(),
        "F0 spread": 100 * np.ptp(pitches) / pitches.mean(),
        "level spread": np.ptp([sound.get_intensity() for sound in sounds]),
        "ends": checking.percent_error(formants[[0, -1]], np.array([end.hertz[1:] for end in targets])),
        "matched": sum(step.status == "matched" for step in made.steps) / steps,
        "size": made.steps[0].speaker.size,
        "seconds": seconds,
    }


def summary(rows: pd.DataFrame) -> pd.Series:
    return pd.Series(
        {
            "continua": len(rows),
            "within 20%": (rows["unevenness"] <= 20).sum(),
            "monotonic": rows["monotonic"].sum(),
            "unevenness, median (%)": rows["unevenness"].median(),
            "unevenness, worst (%)": rows["unevenness"].max(),
            "F0 spread, worst (%)": rows["F0 spread"].max(),
            "level spread, worst (dB)": rows["level spread"].max(),
            "error of the ends, median (%)": rows["ends"].median(),
            "steps matched (%)": 100 * rows["matched"].mean(),
            "renders, median": rows["renders"].median(),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    hillenbrand.add_options(parser)
    parser.add_argument("--groups", default="man,woman,boy,girl")
    parser.add_argument("--every", type=int, default=1, help="take every nth talker")
    parser.add_argument("--steps", type=int, default=7)
    parser.add_argument("--speaker", default="auto")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--table", help="write a row for each continuum to this CSV file")
    options = parser.parse_args()

    tokens = hillenbrand.read_tokens(options.data, options.talkers)
    tokens = tokens[tokens["group"].isin(options.groups.split(","))]
    by_id = {token["id"]: token for token in tokens.to_dict("records")}
    talkers = tokens["talker"].unique()[:: options.every]
    tasks = [[by_id[name + vowel] for vowel in PAIRS[n % len(PAIRS)]] for n, name in enumerate(talkers)]
    work = partial(measure_continuum, steps=options.steps, seed=options.seed, speaker=options.speaker)
    rows = pd.DataFrame(parallel_map(work, tasks, jobs=options.jobs))
    rows["renders"] = rows["seconds"] / render_seconds()
    if options.table:
        rows.to_csv(options.table, index=False)
    table = pd.concat([summary(rows).to_frame("all").T, rows.groupby("group").apply(summary)])
    print(table.T.round(2).to_string())


if __name__ == "__main__":
    main()
