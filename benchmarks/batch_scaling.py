"""How `evosynth batch` scales with cores, with tokens, and with the length of a recording.

Options that this script does not know, such as --measure-only, are passed on to the batch.
"""

import argparse
import itertools
import tempfile
from pathlib import Path

import hillenbrand
import numpy as np
import pandas as pd
import soundfile
import soxr
import yardstick
from batch_running import run_batch

RATE, HOUR = 44100, 3600


def write_listing(tokens: pd.DataFrame, count: int, path: Path) -> Path:
    """The same 100 tokens again and again, as other talkers and a little shifted, so that none is reused."""
    rows = tokens.sort_values("id")[:100].iloc[np.arange(count) % min(100, len(tokens))]
    lap = np.arange(count) // 100
    columns = {name: rows[name] + "-" + lap.astype(str) for name in ("id", "talker")}
    columns |= {
        "file": rows["path"],
        "label": rows["label"],
        "start": rows["start"] + 1e-4 * lap,
        "end": rows["end"],
    }
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def write_hour(tokens: pd.DataFrame, folder: Path) -> Path:
    """An hour of words in stereo. Each has a vowel and seven other intervals, as in running speech."""
    folder.mkdir()
    words = []
    for token in tokens[:100].itertuples():
        samples, rate = soundfile.read(token.path)
        words.append((token, np.outer(soxr.resample(samples, rate, RATE), (0.9, 0.1))))
    edges, labels = [0.0], []
    with soundfile.SoundFile(folder / "hour.wav", "w", RATE, 2) as file:
        for number, (token, samples) in enumerate(itertools.cycle(words)):
            now, length = file.frames / RATE, len(samples) / RATE
            if now > HOUR:
                break
            file.write(samples)
            edges += [
                *np.linspace(now, now + token.start, 4)[1:],
                *np.linspace(now + token.end, now + length, 5),
            ]
            labels += ["", "HH", "HH", "AH1" if number % 200 == 0 else "AH0", "D", "D", "sp", ""]
    span = [0, edges[-1]]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *span, "<exists>", 1]
    lines += ['"IntervalTier"', '"phones"', *span, len(labels)]
    lines += [f'{start} {end} "{label}"' for start, end, label in zip(edges, edges[1:], labels, strict=False)]
    (folder / "hour.TextGrid").write_text("\n".join(map(str, lines)) + "\n")
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    hillenbrand.add_options(parser)
    parser.add_argument("--tokens", type=int, nargs="*", default=[100, 1000])
    parser.add_argument("--jobs", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--hour", action="store_true", help="add an hour; --labels AH1 takes 1 vowel in 200")
    options, passed_on = parser.parse_known_args()

    tokens = hillenbrand.read_tokens(options.data.resolve(), options.talkers)
    render = yardstick.render_seconds()
    print(f"One render is {render:.3f} s.")
    with tempfile.TemporaryDirectory() as scratch:
        sources = [write_listing(tokens, count, Path(scratch, f"{count}.csv")) for count in options.tokens]
        sources += [write_hour(tokens, Path(scratch, "hour"))] if options.hour else []
        for source, jobs in itertools.product(sources, options.jobs):
            out = Path(scratch, f"out-{source.stem}-{jobs}")
            cost = run_batch(source, out, "--jobs", jobs, *passed_on)
            count = len(pd.read_csv(out / "results.csv"))
            print(
                f"{source.stem}: {count} tokens, {jobs} jobs: {cost.wall:.1f} s, "
                f"{cost.cpu / count / render:.3f} renders of CPU per token, "
                f"{cost.megabytes:.0f} MB, {cost.largest:.0f} MB in the largest process"
            )


if __name__ == "__main__":
    main()
