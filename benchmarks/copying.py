"""Copy spoken digits or sentences with `evosynth.copy`, and ask Whisper what Praat said; see listeners.py.

digits: DATA is the Free Spoken Digit Dataset (digit_speaker_take.wav).
    jackson and nicolas were used for tuning.
sentences: each FILE, or FILE:START:END, is copied.
    The reference is what Whisper hears in the recording itself.
"""

import argparse
import re
import resource
import tempfile
import time
from functools import partial
from pathlib import Path

import listeners
import numpy as np
import pandas as pd
import resemblance
from yardstick import render_seconds

import evosynth
from evosynth.common.workers import parallel_map

HELD_OUT = ("george", "lucas", "yweweler")
NUMBERS = dict(enumerate((*listeners.DIGITS, "ten", "eleven", "twelve")))


def copy_one(source: str, out: Path, seed: int) -> dict:
    path, *span = source.split(":")
    times = dict(zip(("start", "end"), map(float, span), strict=False))
    started = time.process_time()
    result = evosynth.copy(path, **times, seed=seed, jobs=1)
    cpu, folder = time.process_time() - started, out / "-".join([Path(path).stem, *span])
    evosynth.save(result, folder, overwrite=True)
    (out / f"{folder.name}.wav").write_bytes(result.original)
    postures = resemblance.postures(folder / "speech.wav", 50)
    return {
        "name": folder.name,
        "copy": folder / "speech.wav",
        "original": out / f"{folder.name}.wav",
        "seconds": result.duration,
        "cpu": cpu,
        "distance": result.likeness.distance,
        "tangled": np.mean([posture["tangle"] > 2 for posture in postures]),
        "megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3,
    }


def words(text: str) -> list[str]:
    text = text.lower().replace("+", " plus ").replace("=", " equals ")
    text = re.sub(r"\d+", lambda number: f" {NUMBERS.get(int(number[0]), number[0])} ", text)
    return re.findall(r"[\w']+", text)


def word_errors(said: list[str], heard: list[str]) -> int:
    """Levenshtein's distance."""
    costs = list(range(len(heard) + 1))
    for row, word in enumerate(said, start=1):
        above, costs = costs, [row]
        for column, other in enumerate(heard, start=1):
            costs.append(min(above[column] + 1, costs[-1] + 1, above[column - 1] + (word != other)))
    return costs[-1]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("material", choices=["digits", "sentences"])
    parser.add_argument("sources", nargs="+", metavar="DATA | FILE")
    parser.add_argument("--takes", type=int, nargs="+", default=[0, 1])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--out", type=Path, help="keep the copies in this folder")
    options = parser.parse_args()
    sources, is_digits = options.sources, options.material == "digits"
    if is_digits:
        names = (
            f"{digit}_{who}_{take}.wav" for take in options.takes for who in HELD_OUT for digit in range(10)
        )
        sources = [str(Path(sources[0], name)) for name in names]

    with tempfile.TemporaryDirectory() as scratch:
        work = partial(copy_one, out=options.out or Path(scratch), seed=options.seed)
        rows = pd.DataFrame(parallel_map(work, sources, jobs=options.jobs))
        answers = listeners.ask("digit" if is_digits else "text", [*rows["original"], *rows["copy"]])
    rows["original"], rows["copy"] = answers[: len(rows)], answers[len(rows) :]
    if is_digits:
        said = rows["name"].str[0].astype(int)
        print(rows[rows["copy"] != said].round(2).to_string())
        print(f"Known of {len(rows)}:", rows[["copy", "original"]].eq(said, axis=0).sum().to_dict())
    else:
        rows["words"] = [len(words(text)) for text in rows["original"]]
        rows["errors"] = list(map(word_errors, map(words, rows["original"]), map(words, rows["copy"])))
        print(rows.round(2).to_string())
        errors, count = rows[["errors", "words"]].sum()
        print(f"Word errors: {errors} in {count}, {errors / count:.1%}")
    print(
        f"Median distance {rows['distance'].median():.2f} dB; tangled postures {rows['tangled'].mean():.2%}"
    )
    renders = rows["cpu"].sum() / rows["seconds"].sum() / render_seconds()
    print(f"{renders:.1f} renders of CPU for a second; at most {rows['megabytes'].max():.0f} MB in a process")


if __name__ == "__main__":
    main()
