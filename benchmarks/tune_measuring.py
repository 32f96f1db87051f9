"""Fit evosynth/analysis/weights.json: the weights that rank formant candidates, and those of the confidence.

The material is the tuning talkers of Hillenbrand et al., and synthetic vowels from the whole vowel space, so
that the weights favour no language. Each is also heard at 8 kHz, in noise, in a room or overdriven.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from hillenbrand import read_tokens
from scipy.optimize import minimize
from scipy.special import expit, softmax
from synthetic_vowels import clipped, in_room, overdriven, random_vowel, resampled, with_noise

from evosynth.analysis import formants
from evosynth.analysis.audio import Audio, read_audio
from evosynth.analysis.candidates import find_candidates
from evosynth.analysis.measure import confidence_terms
from evosynth.analysis.poles import power_spectra, usable_band
from evosynth.analysis.voicing import find_voicing
from evosynth.analysis.vowel import Choices, analyse

WEIGHTS = Path(formants.__file__).with_name("weights.json")
# These terms place an optimum or offset another term. Every other term is a fault, and may only add cost.
SIGNED = ("for pitch", "for ceiling", "skips", "skips first")


class Example(NamedTuple):
    """`times` is (moments,) and rises; `truth` is (moments, 3). Real, clean speech has the most `weight`."""

    audio: Audio
    times: np.ndarray
    truth: np.ndarray
    weight: float


def examples(data: Path) -> Iterator[Example]:
    generator = np.random.default_rng(0)
    clean = []
    for token in read_tokens(data, "tuning").to_dict("records"):
        times = np.append(np.interp([20, 50, 80], [0, 100], [token["start"], token["end"]]), token["at"])
        truth = np.array([[token[f"f{n}{part}"] for n in (1, 2, 3)] for part in ("_20", "_50", "_80", "")])
        known = [index for index in times.argsort() if np.isfinite(truth[index]).all()]
        clean.append(Example(read_audio(token["path"]), times[known], truth[known], 5))
    for _ in range(900):
        audio, truth = random_vowel(generator)
        clean.append(Example(audio, np.array([0.2, 0.3]), np.array([truth[1:], truth[1:]]), 1))
    for audio, times, truth, weight in clean:
        yield Example(audio, times, truth, weight)
        worse = [
            resampled(audio, 8000),
            with_noise(audio, generator),
            in_room(audio, generator),
            overdriven(audio),
        ]
        yield Example(worse[generator.integers(len(worse))], times[:2], truth[:2], min(weight, 2))


def fit_candidates(material: list[Example]) -> dict[str, float]:
    """A conditional logit: in each frame, the candidates near the truth should be the probable ones."""
    rows = []
    for audio, times, truth, _ in material:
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


def fit_confidence(material: list[Example]) -> dict[str, float]:
    """A logistic regression for a formant that is over 15% off."""
    rows, wrong = [], []
    material = material + [
        example._replace(audio=clipped(example.audio), weight=1) for example in material[::16]
    ]
    share = np.array([example.weight for example in material])
    for audio, times, truth, _ in material:
        vowel = analyse(audio, Choices(at=times[1]), None, whole=False)
        rows.append(confidence_terms(vowel))
        wrong.append(np.abs(np.median(vowel.formants[vowel.steady], axis=0) / truth[1] - 1).max() > 0.15)
    terms, wrong = np.array([list(row.values()) for row in rows]), np.array(wrong)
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
    material = list(examples(parser.parse_args().data))
    fitted = {}
    for group, fit in (("candidates", fit_candidates), ("confidence", fit_confidence)):
        fitted[group] = fit(material)
        WEIGHTS.write_text(json.dumps(fitted, indent=2) + "\n")
    print(f"Wrote {WEIGHTS}.")


if __name__ == "__main__":
    main()
