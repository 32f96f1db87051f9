"""Make moving continua between neighbouring vowels of Hillenbrand's talkers, for the listener to name."""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import checking
import hillenbrand
import listeners
import numpy as np
import pandas as pd
from yardstick import render_seconds

from evosynth import continuum, glide
from evosynth.common.workers import parallel_map
from evosynth.copysynth.target import find_target

NEIGHBOURS = (
    ("eh", "ae"), ("iy", "ih"), ("ah", "aw"), ("oo", "uw"), ("ih", "eh"), ("uh", "ah"),
    ("ei", "ih"), ("oa", "oo"), ("uh", "oo"), ("aw", "oa"), ("ae", "ah"), ("iy", "ei"),
)  # fmt: skip


def measure_continuum(task: tuple[dict, dict, bool], *, seed: int, folder: Path) -> dict:
    *ends, is_compared = task
    targets = [find_target(end["path"], start=end["start"], end=end["end"]) for end in ends]
    started = time.process_time()
    made = continuum(*targets, method="glide", seed=seed, jobs=1)
    seconds = time.process_time() - started
    wavs = [folder / f"{ends[0]['id']}-{step.name}.wav" for step in made.steps]
    for wav, step in zip(wavs, made.steps, strict=True):
        wav.write_bytes(step.wav)
    durations = np.array([checking.read_sound(step.wav).duration for step in made.steps])
    wanted = np.linspace(*(end["end"] - end["start"] for end in ends), len(durations))
    row = {
        "talker": ends[0]["talker"],
        "first": ends[0]["label"],
        "last": ends[1]["label"],
        "wavs": wavs,
        "duration off (ms)": 1000 * np.abs(durations - wanted).max(),
        "step": made.gaps.mean(),
        "unevenness": 100 * made.unevenness,
        "monotonic": made.is_monotonic,
        "breaks": sum(step.tracks.breaks > 0 for step in made.steps),
        "seconds": seconds,
    }
    for side, end, step in zip(("first", "last"), ends, made.steps[:: len(made.steps) - 1], strict=True):
        row[f"{side} distance"] = step.likeness.distance
        if is_compared:
            alone = glide(end["path"], start=end["start"], end=end["end"], seed=seed, jobs=1)
            row[f"{side} excess"] = step.likeness.distance - alone.likeness.distance
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    hillenbrand.add_options(parser)
    parser.add_argument("--every", type=int, default=1, help="take every nth talker")
    parser.add_argument(
        "--compare-every", type=int, default=1, help="run glide on the ends of every nth continuum"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()

    tokens = hillenbrand.read_tokens(options.data, options.talkers)
    by_id = {token["id"]: token for token in tokens.to_dict("records")}
    tasks = [
        (*(by_id[name + vowel] for vowel in NEIGHBOURS[n % len(NEIGHBOURS)]), n % options.compare_every == 0)
        for n, name in enumerate(tokens["talker"].unique()[:: options.every])
    ]
    with tempfile.TemporaryDirectory() as folder:
        work = partial(measure_continuum, seed=options.seed, folder=Path(folder))
        rows = pd.DataFrame(parallel_map(work, tasks, jobs=options.jobs))
        heard = np.reshape(
            listeners.ask("vowel", [*np.ravel([*rows.pop("wavs")])], options.data), (len(rows), -1)
        )
    rows["heard"] = [" ".join(answers) for answers in heard]
    print(rows.round(2).to_string())
    excess = rows[["first excess", "last excess"]].dropna().to_numpy()
    is_right = heard[:, [0, -1]] == rows[["first", "last"]].to_numpy()
    figures = {
        "continua": len(rows),
        "ends heard rightly (%)": 100 * is_right.mean(),
        "answer changes just once (%)": 100 * ((heard[:, 1:] != heard[:, :-1]).sum(axis=1) == 1).mean(),
        "ends compared with glide": excess.size,
        "of those, within 0.5 dB": (excess <= 0.5).sum(),
        "excess over glide, median (dB)": np.median(excess),
        "excess over glide, worst (dB)": excess.max(),
        "duration off, worst (ms)": rows["duration off (ms)"].max(),
        "unevenness, median (%)": rows["unevenness"].median(),
        "monotonic": rows["monotonic"].sum(),
        "steps whose voice breaks": rows["breaks"].sum(),
        "renders, median": rows["seconds"].median() / render_seconds(),
    }
    print(pd.Series(figures).round(2).to_string())


if __name__ == "__main__":
    main()
