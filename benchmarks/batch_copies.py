"""Copy Hillenbrand's recordings with `evosynth batch`, and check every delivered WAV in plain Praat.

The batch is given each file, its talker and the vowel's times, and never the published values.
"""

import argparse
import json
import tempfile
from pathlib import Path

import checking
import hillenbrand
import listeners
import numpy as np
import pandas as pd
import parselmouth
import resemblance
import yardstick
from batch_running import run_batch
from parselmouth.praat import call

FORMANTS, POINTS = ["f1", "f2", "f3"], (20, 50, 80)


def check_steady(row: pd.Series, token: pd.Series, wav: Path) -> dict:
    sound, target = (
        checking.read_sound(wav.read_bytes()),
        row[[f"target_{name}" for name in FORMANTS]].to_numpy(float),
    )
    burg, levinson = (checking.formants(sound, row["target_ceiling"], method) for method in ("burg", "sl"))
    published = token[FORMANTS].to_numpy(float)
    moment = parselmouth.Sound(str(token["path"])).extract_part(row["at"] - 0.04, row["at"] + 0.04)
    own = checking.formants(moment, row["target_ceiling"], "sl")
    return {
        **resemblance.compare(token["path"], token["start"], token["end"], wav, at=row["at"]),
        "Burg": checking.percent_error(burg, target),
        "split-Levinson": checking.percent_error(levinson, target),
        "SL of the recording": checking.percent_error(own, target),
        "SL of both": checking.percent_error(levinson, own),
        "published": checking.percent_error(burg[np.isfinite(published)], published[np.isfinite(published)]),
        "% in tune": 100 * (abs(12 * np.log2(checking.pitch(sound) / row["target_f0"])) <= 1),
        "posture": (posture := resemblance.postures(wav)[0]),
        "% impossible": 100 * (posture["crossing"] > 2),
    }


def check_moving(row: pd.Series, token: pd.Series, wav: Path) -> dict:
    """Against the published tracks, at the ceiling that is usual for the talker's group."""
    sound = checking.read_sound(wav.read_bytes())
    track = call(sound, "To Formant (burg)", 0, 5, 5000 if token["group"] == "man" else 5500, 0.025, 50)
    found = np.array(
        [track.get_value_at_time(n, sound.duration * point / 100) for point in POINTS for n in (1, 2, 3)]
    )
    published = token[[f"f{n}_{point}" for point in POINTS for n in (1, 2, 3)]].to_numpy(float)
    return {
        **resemblance.compare(token["path"], token["start"], token["end"], wav),
        "published": checking.percent_error(found[np.isfinite(published)], published[np.isfinite(published)]),
        "% impossible": 100 * np.mean([each["crossing"] > 2 for each in resemblance.postures(wav, 20)]),
    }


def summary(rows: pd.DataFrame) -> pd.Series:
    """Shares are means, and all else medians."""
    numbers = rows.select_dtypes("number")
    shares = [name for name in numbers if name.startswith("%")]
    worst = {"Burg 90th": rows["Burg"].quantile(0.9)} if "Burg" in rows else {}
    return pd.Series(
        {"tokens": len(rows), **numbers.drop(columns=shares).median(), **worst, **numbers[shares].mean()}
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    hillenbrand.add_options(parser)
    parser.add_argument("--method", choices=["fit", "glide"], default="fit")
    parser.add_argument("--every", type=int, default=1, help="take every nth talker")
    parser.add_argument("--first", type=int, default=0, help="starting with this one")
    parser.add_argument("--without", default="label", help="columns to withhold, such as label,at")
    parser.add_argument("--listen", action="store_true", help="ask the vowel listener; see listeners.py")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--out", type=Path, help="keep the batch, and a row for each token, in this folder")
    options = parser.parse_args()

    tokens = hillenbrand.read_tokens(options.data.resolve(), options.talkers)
    tokens = tokens[tokens["talker"].isin(tokens["talker"].unique()[options.first :: options.every])]
    given = [
        name for name in ("talker", "label", "start", "end", "at") if name not in options.without.split(",")
    ]
    with tempfile.TemporaryDirectory() as scratch:
        listing, out = Path(scratch, "tokens.csv"), options.out or Path(scratch, "out")
        tokens.assign(file=tokens["path"])[["id", "file", *given]].to_csv(listing, index=False)
        cost = run_batch(
            listing, out, "--method", options.method, "--seed", options.seed, "--jobs", options.jobs
        )
        results = pd.read_csv(out / "results.csv", index_col="id")
        print(f"{(results['status'] == 'failed').sum()} of {len(results)} tokens failed.")
        rows, check = [], check_steady if options.method == "fit" else check_moving
        for _, token in tokens[(results.loc[tokens["id"], "status"] != "failed").to_numpy()].iterrows():
            row = results.loc[token["id"]]
            wav = out / row["wav"]
            body = json.dumps(json.loads(wav.with_name("result.json").read_bytes())["speaker"])
            described = {**token[["id", "talker", "group", "label"]], "reason": row["reason"], "body": body}
            rows.append(
                described | check(row, token, wav) | {"% matched": 100 * (row["status"] == "matched")}
            )
            Path(scratch, f"{token['id']}.wav").write_bytes(wav.read_bytes())
            original = parselmouth.Sound(str(token["path"])).extract_part(token["start"], token["end"])
            original.save(str(Path(scratch, f"{token['id']}-original.wav")), "WAV")
        table = pd.DataFrame(rows)
        if options.listen:
            wavs = [Path(scratch, f"{name}{end}.wav") for name in table["id"] for end in ("", "-original")]
            heard = listeners.ask("vowel", wavs, options.data)
            table["heard"], table["% heard rightly"] = heard[::2], 100 * (table["label"] == heard[::2])
            table["% of recordings"] = 100 * (table["label"] == heard[1::2])
    if options.out:
        table.drop(columns="body").to_csv(out / "benchmark.csv", index=False)

    parts = (table.groupby(key).apply(summary) for key in ("group", "label"))
    print("Formant errors are in percent, pitch in semitones and the rest in decibels.")
    print(pd.concat([summary(table).to_frame("all").T, *parts]).round(2).to_string(), end="\n\n")
    talkers = [own for _, own in table.groupby("talker")]
    print(f"Most Speakers for a talker: {max(own['body'].nunique() for own in talkers)}")
    if "posture" in table:
        held = [
            fact
            for own in talkers
            for fact in resemblance.contrasts(dict(zip(own["label"], own["posture"], strict=True)))
        ]
        print(f"Textbook contrasts that hold: {np.mean(held):.1%} of {len(held)}")
    print(f"Renders of CPU for a token, all told: {cost.cpu / len(results) / yardstick.render_seconds():.2f}")
    print(f"Megabytes in all {options.jobs + 1} processes together: {cost.megabytes:.0f}")


if __name__ == "__main__":
    main()
