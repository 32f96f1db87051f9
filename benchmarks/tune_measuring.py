"""Fit evosynth/analysis/weights.json: the weights of formant candidates, of the moment and of the confidence.

The material is the tuning talkers of Hillenbrand et al., and synthetic vowels from the whole vowel space, so
that the weights favour no language. Each is also heard at 8 kHz, in noise, in a room or overdriven.
"""

import argparse
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from hillenbrand import read_tokens
from scipy.optimize import minimize
from scipy.special import expit, logsumexp, softmax
from synthetic_vowels import (
    clipped,
    in_room,
    overdriven,
    random_vowel,
    resampled,
    saturated,
    whispered,
    with_hum,
    with_noise,
    with_thump,
    with_uneven_cycles,
)

from evosynth.analysis import formants
from evosynth.analysis.audio import Audio, read_audio
from evosynth.analysis.candidates import find_candidates
from evosynth.analysis.confidence import formant_terms, pitch_terms
from evosynth.analysis.moment import nucleus_terms
from evosynth.analysis.poles import power_spectra, usable_band
from evosynth.analysis.voicing import NoVowelError, find_voicing
from evosynth.analysis.vowel import AnalysedVowel, Choices, analyse

WEIGHTS = Path(formants.__file__).with_name("weights.json")
# These terms place an optimum or offset another term. Every other term is a fault, and may only add cost.
SIGNED = ("for pitch", "for ceiling", "skips", "skips first")


class Example(NamedTuple):
    """`times` is (moments,) and rises; `truth` is (moments, 3). Real, clean speech has the most `weight`."""

    audio: Audio
    times: np.ndarray
    truth: np.ndarray
    weight: float
    f0: float


def examples(data: Path) -> Iterator[Example]:
    generator = np.random.default_rng(0)
    clean = []
    for token in read_tokens(data, "tuning").to_dict("records"):
        times = np.append(np.interp([20, 50, 80], [0, 100], [token["start"], token["end"]]), token["at"])
        truth = np.array([[token[f"f{n}{part}"] for n in (1, 2, 3)] for part in ("_20", "_50", "_80", "")])
        known = [index for index in times.argsort() if np.isfinite(truth[index]).all()]
        clean.append(Example(read_audio(token["path"]), times[known], truth[known], 5, token["f0"]))
    for _ in range(900):
        audio, truth = random_vowel(generator)
        clean.append(Example(audio, np.array([0.2, 0.3]), np.array([truth[1:], truth[1:]]), 1, truth[0]))
    for audio, times, truth, weight, f0 in clean:
        yield Example(audio, times, truth, weight, f0)
        worse = [
            resampled(audio, 8000),
            with_noise(audio, generator),
            in_room(audio, generator),
            overdriven(audio),
        ]
        yield Example(worse[generator.integers(len(worse))], times[:2], truth[:2], min(weight, 2), f0)


def fit_candidates(material: list[Example]) -> dict[str, float]:
    """A conditional logit: in each frame, the candidates near the truth should be the probable ones."""
    rows = []
    for audio, times, truth, *_ in material:
        voicing = find_voicing(audio, start=None, end=None, at=None, floor=None, ceiling=None)
        band = usable_band(power_spectra(audio, voicing.times), audio.rate)
        found = find_candidates(
            power_spectra(audio, times), np.interp(times, voicing.times, voicing.f0), band
        )
        errors = np.log(found.formants / truth[:, None, None])
        merit = np.exp(-0.5 * ((errors / (0.07, 0.05, 0.04)) ** 2).sum(-1)) + 0.1 * (
            abs(errors).max(-1) < 0.13
        )
        rows.append((np.stack(list(found.terms.values()), -1), merit * found.exists, found.exists))
    terms, merit, exists = (np.concatenate(arrays) for arrays in zip(*rows, strict=True))
    solvable = merit.max(axis=(1, 2)) > 0.05
    share = np.array([example.weight for example in material for _ in example.times])[solvable, None]
    share = share / share.sum()
    merit, exists = (array[solvable].reshape(solvable.sum(), -1) for array in (merit + 1e-4, exists))
    terms = terms[solvable].reshape(-1, len(found.terms))
    scale = terms[exists.ravel()].std(axis=0)
    terms = (terms / scale).astype(np.float32)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        costs = (terms @ weights.astype(np.float32)).reshape(exists.shape).astype(float)
        chances = softmax(np.where(exists, -costs, -np.inf), axis=1)
        reward = (chances * merit).sum(axis=1, keepdims=True)
        slope = (share * (chances * merit / reward - chances)).ravel().astype(np.float32) @ terms
        return -(share * np.log(reward)).sum() + 5e-4 * weights @ weights, slope + 1e-3 * weights

    bounds = [(None if name.endswith(SIGNED) else 0, None) for name in found.terms]
    best = minimize(loss, np.zeros(len(scale)), jac=True, bounds=bounds)
    return dict(zip(found.terms, (best.x / scale).round(3).tolist(), strict=True))


def fit_nucleus(data: Path) -> dict[str, float]:
    """A conditional logit: among a vowel's frames, the published steady state should be the probable one."""
    cases = []
    for token in read_tokens(data, "tuning").to_dict("records"):
        for choices in (Choices(), Choices(start=token["start"], end=token["end"])):
            vowel = analyse(token["path"], choices, None, frames=None)
            terms = nucleus_terms(vowel.voicing, vowel.path)
            cases.append(
                (np.column_stack(list(terms.values())), abs(vowel.voicing.times - token["at"]).argmin())
            )

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        surprise = np.mean([rows[chosen] @ weights + logsumexp(-rows @ weights) for rows, chosen in cases])
        slope = np.mean([rows[chosen] - softmax(-rows @ weights) @ rows for rows, chosen in cases], axis=0)
        return surprise + 1e-4 * weights @ weights, slope + 2e-4 * weights

    return dict(zip(terms, minimize(loss, np.zeros(len(terms)), jac=True).x.round(3).tolist(), strict=True))


def read_examples(material: list[Example]) -> Iterator[tuple[Example, AnalysedVowel]]:
    """Each example at its second moment, and some of them again with a fault that misleads a tracker."""
    generator = np.random.default_rng(0)
    faults = (
        lambda audio, _: clipped(audio),
        saturated,
        whispered,
        with_hum,
        with_thump,
        with_uneven_cycles,
        lambda audio, generator: with_noise(in_room(audio, generator), generator, decibels=5),
    )
    spoilt = [
        example._replace(audio=fault(example.audio, generator), weight=1)
        for index, fault in enumerate(faults)
        for example in material[2 * index :: 16]
        if 75 < example.f0 < 450
    ]
    for example in material + spoilt:
        at = example.times[1]
        with suppress(NoVowelError):
            bounds = Choices(start=max(at - 0.1, 0), end=min(at + 0.1, example.audio.end), at=at)
            yield example, analyse(example.audio, bounds, None)


def fit_confidences(material: list[Example]) -> dict[str, dict[str, float]]:
    """For a formant that is over 15% off, and for an F0 that is over 20% off."""
    formant_cases, pitch_cases = [], []
    for example, vowel in read_examples(material):
        errors = np.abs(np.median(vowel.formants[vowel.steady], axis=0) / example.truth[1] - 1)
        formant_cases.append((formant_terms(vowel), errors.max() > 0.15, example.weight))
        if vowel.voicing.is_voiced_near(vowel.at):
            error = abs(np.median(vowel.voicing.f0[vowel.steady]) / example.f0 - 1)
            pitch_cases.append((pitch_terms(vowel), error > 0.2, example.weight))
    return {"confidence": fit_logistic(formant_cases), "pitch confidence": fit_logistic(pitch_cases)}


def fit_logistic(cases: list[tuple[dict[str, float], bool, float]]) -> dict[str, float]:
    """Each case is its terms, whether it was wrong, and its weight."""
    rows, wrong, share = zip(*cases, strict=True)
    terms, wrong, share = np.array([list(row.values()) for row in rows]), np.array(wrong), np.array(share)
    scale = np.sqrt((terms**2).mean(axis=0))
    terms /= scale

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        risk = terms @ weights
        return share @ (np.logaddexp(0, risk) - wrong * risk), share * (expit(risk) - wrong) @ terms

    bounds = [(None if name == "constant" else 0, None) for name in rows[0]]
    best = minimize(loss, np.zeros(terms.shape[1]), jac=True, bounds=bounds)
    return dict(zip(rows[0], (best.x / scale).round(3).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="folder with tokens.csv and wav/")
    parser.add_argument("--keep-candidates", action="store_true", help="keep the slowest part as it is")
    options = parser.parse_args()
    material = list(examples(options.data))
    fitted = json.loads(WEIGHTS.read_bytes())
    if not options.keep_candidates:
        fitted["candidates"] = fit_candidates(material)
        WEIGHTS.write_text(json.dumps(fitted, indent=2) + "\n")
    fitted["nucleus"] = fit_nucleus(options.data)
    WEIGHTS.write_text(json.dumps(fitted | fit_confidences(material), indent=2) + "\n")
    print(f"Wrote {WEIGHTS}.")


if __name__ == "__main__":
    main()
