"""Measurement against the published values of Hillenbrand et al., and against synthetic vowels."""

import argparse
import time
from collections.abc import Sequence

import numpy as np
import pandas as pd
from hillenbrand import add_options, read_tokens
from synthetic_vowels import (
    clipped,
    in_room,
    random_vowel,
    resampled,
    saturated,
    whispered,
    with_hum,
    with_noise,
    with_thump,
    with_uneven_cycles,
)
from yardstick import render_seconds

from evosynth.analysis.audio import Audio, read_audio
from evosynth.analysis.details import measure_in_detail
from evosynth.analysis.measure import DOUBTFUL_BELOW, Measurement, measure, summarise_token, track_vowel
from evosynth.analysis.talkers import pool_talker
from evosynth.analysis.tracks import formant_track
from evosynth.analysis.vowel import Choices

USUAL_CEILING = {"man": 5000, "woman": 5500, "boy": 6500, "girl": 6500}
VALUES = ["f0", "f1", "f2", "f3"]


def values(found: Sequence[Measurement]) -> np.ndarray:
    return np.array([(vowel.f0, vowel.f1, vowel.f2, vowel.f3) for vowel in found], dtype=float)


def show(name: str, found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Print a row for (tokens, 4) F0-F3, and return which tokens have a gross error in any of them."""
    errors = np.abs(found / truth - 1)
    gross = ~(errors[:, 1:].max(axis=1) <= 0.15)
    pitch = "" if np.isnan(errors[:, 0]).all() else f"{np.mean(~(errors[:, 0] <= 0.2)):.1%}"
    median = np.nanmedian(errors[:, 1:].mean(axis=1))
    print(f"| {name} | {len(found)} | {gross.mean():.1%} | {median:.2%} | {pitch} |")
    return gross | (errors[:, 0] > 0.2)


def plain_praat(audio: Audio, at: float, ceiling: float) -> list[float]:
    track = formant_track(audio.between(at - 0.06, at + 0.06), ceiling=ceiling, step=0.005)
    return [np.nan, *(np.interp(at, track.times, hz) for hz in track.frequencies.T[:3])]


def two_passes(sounds: list[Audio], times: list[dict], talkers: Sequence[str]) -> np.ndarray:
    summaries = pd.Series([summarise_token(audio, **when) for audio, when in zip(sounds, times, strict=True)])
    priors = {talker: pool_talker(group) for talker, group in summaries.groupby(list(talkers))}
    tokens = zip(sounds, times, talkers, strict=True)
    return values([measure(audio, **when, prior=priors[talker]) for audio, when, talker in tokens])


def recordings(tokens: pd.DataFrame) -> None:
    sounds, truth = [read_audio(path) for path in tokens["path"]], tokens[VALUES].to_numpy(float)
    times = tokens[["start", "end", "at"]].to_dict("records")
    found = [measure(audio, **when) for audio, when in zip(sounds, times, strict=True)]
    gross = show("`--start --end --at`", values(found), truth)
    for group, rows in tokens.groupby("group").indices.items():
        show(f"the same, {group}", values(found)[rows], truth[rows])
    show("the same, two passes by talker", two_passes(sounds, times, tokens["talker"]), truth)
    show("the same, two passes, all voices as one", two_passes(sounds, times, ["all"] * len(sounds)), truth)
    show(
        "`--at`",
        values([measure(audio, at=at) for audio, at in zip(sounds, tokens["at"], strict=True)]),
        truth,
    )
    spans = zip(sounds, tokens["start"], tokens["end"], strict=True)
    tracks = [track_vowel(audio, start=start, end=end) for audio, start, end in spans]
    show("`--start --end`", values([track.measurement for track in tracks]), truth)
    show("no times", values([measure(audio) for audio in sounds]), truth)

    for percent in (20, 50, 80):
        published = tokens[["f0", *(f"{name}_{percent}" for name in VALUES[1:])]].to_numpy(float)
        moments = tokens["start"] + (tokens["end"] - tokens["start"]) * percent / 100
        read = [
            [np.nan, *(np.interp(moment, track.times, hz) for hz in track.formants.T)]
            for track, moment in zip(tracks, moments, strict=True)
        ]
        known = np.isfinite(published).all(axis=1)
        show(f"`track_vowel` at {percent}%", np.array(read)[known], published[known])
    for name, ceilings in (
        ("the ceiling for the talker's group", tokens["group"].map(USUAL_CEILING)),
        ("the ceiling that evosynth states", [vowel.ceiling for vowel in found]),
    ):
        read = [plain_praat(*token) for token in zip(sounds, tokens["at"], ceilings, strict=True)]
        show(f"plain Praat, {name}", np.array(read), truth)

    generator = np.random.default_rng(1)
    for name, spoil in {
        "at 8 kHz": lambda audio: resampled(audio, 8000),
        "in pink noise 25 dB down": lambda audio: with_noise(audio, generator),
        "in a reverberant room": lambda audio: in_room(audio, generator),
        "clipped by 12 dB": clipped,
        "saturated": lambda audio: saturated(audio, generator),
        "with mains hum 15 dB down": lambda audio: with_hum(audio, generator),
        "with a thump": lambda audio: with_thump(audio, generator),
        "with uneven cycles": lambda audio: with_uneven_cycles(audio, generator),
        "whispered": lambda audio: whispered(audio, generator),
    }.items():
        spoilt = [measure(spoil(audio), **when) for audio, when in zip(sounds, times, strict=True)]
        gross = np.append(gross, show(f"`--start --end --at`, {name}", values(spoilt), truth))
        found += spoilt
        if name == "whispered":
            print(f"| the same, with an F0 | {sum(vowel.f0 is not None for vowel in spoilt)} | | | |")
        if name == "saturated":
            trusted = gross[-len(spoilt) :] & [vowel.confidence >= DOUBTFUL_BELOW for vowel in spoilt]
            print(f"| the same, wrong and not `doubtful` | {trusted.sum()} | | | |")
    calibration(np.array([vowel.confidence for vowel in found]), gross)


def calibration(confidence: np.ndarray, gross: np.ndarray) -> None:
    print("\n| confidence | tokens | a gross error |\n|---|---|---|")
    for band, wrong in pd.Series(gross).groupby(
        pd.cut(confidence, [-0.001, 0.5, 0.8, 0.95, 1]), observed=True
    ):
        print(f"| {abs(band.left):.2f} to {band.right:.2f} | {len(wrong)} | {wrong.mean():.1%} |")
    ranked = (confidence[gross, None] < confidence[~gross]).mean()
    print(f"\nA wrong token has less confidence than a right one in {ranked:.0%} of pairs.")


def synthetic() -> None:
    generator = np.random.default_rng(1)
    sounds, truth = zip(*(random_vowel(generator) for _ in range(400)), strict=True)
    found, truth = values([measure(audio) for audio in sounds]), np.array(truth)
    for low, high in ((60, 150), (150, 300), (300, 500)):
        rows = (low <= truth[:, 0]) & (truth[:, 0] < high)
        show(f"synthetic, F0 {low} to {high} Hz", found[rows], truth[rows])


def cost(tokens: pd.DataFrame) -> None:
    render = render_seconds()

    def as_in_a_batch(token: dict) -> None:
        bounds = {"start": token["start"], "end": token["end"]}
        summarise_token(token["path"], **bounds)
        measure_in_detail(token["path"], Choices(**bounds))

    for name, work in (
        ("`measure`", lambda token: measure(token["path"])),
        ("Both passes, with details", as_in_a_batch),
    ):
        began = time.process_time()
        for token in tokens.to_dict("records"):
            work(token)
        seconds = (time.process_time() - began) / len(tokens)
        print(f"{name}: {1000 * seconds:.1f} ms of CPU a token, or {seconds / render:.3f} render.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("--cost", action="store_true", help="time the measurement instead")
    options = parser.parse_args()
    tokens = read_tokens(options.data, options.talkers)
    if options.cost:
        cost(tokens)
        return
    print(
        "| given | tokens | a formant over 15% off | median error | F0 over 20% off |\n|---|---|---|---|---|"
    )
    synthetic()
    recordings(tokens)


if __name__ == "__main__":
    main()
