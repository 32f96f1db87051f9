"""How near a sound is to its target: the error that `fit` minimises, and the verdict that it reports."""

import numpy as np

from evosynth.common.types import Floats
from evosynth.evolution.listening import Reading

UNVOICED = 2.0
"""The error of a candidate without a voice, which is above that of any with one."""

MATCHED_FORMANT = 0.03
MATCHED_SEMITONES = 1.0
MATCHED_NEIGHBOURS = 0.05
MATCHED_ROUGHNESS = 0.15
MATCHED_WOBBLE = 0.06
# A tracker is drawn to the harmonics, so it may read this far from a resonance that is really there.
_BIAS = np.array([0.20, 0.10, 0.10])
_BIAS_PER_F0 = 0.5
_NEIGHBOURS = (0.94, 1.06)


def check_ceilings(ceiling: float, usual: float) -> list[float]:
    """The result's own ceiling, its two neighbours, and the usual one for such a voice if that differs."""
    return [ceiling, *(round(ceiling * ratio, -1) for ratio in _NEIGHBOURS), *[usual] * (usual != ceiling)]


def formant_errors(reading: Reading, target: Floats) -> Floats:
    """(ceilings,) mean absolute relative errors of F1–F3. A missing formant is 100% off."""
    return np.asarray(np.fmin(np.abs(reading.formants / target[1:] - 1), 1).mean(axis=1))


def semitones_off(reading: Reading, target: Floats) -> float:
    return float(12 * np.log2(reading.f0 / target[0]))


def unexplained(reading: Reading, resonances: Floats) -> Floats:
    """(3,) by how much each formant lies further from the tube's resonance than a tracker's bias explains."""
    allowed = np.maximum(_BIAS, _BIAS_PER_F0 * reading.f0 / resonances[:3])
    return np.asarray(
        np.fmin(np.maximum(np.abs(np.log(reading.formants[0] / resonances[:3])) - allowed, 0), 1)
    )


def fit_error(reading: Reading, target: Floats, resonances: Floats) -> float:
    """The formant error as a fraction, plus penalties for whatever would make the match unreal."""
    if np.isnan(reading.f0):
        return UNVOICED
    errors = formant_errors(reading, target)
    terms = [
        errors[0],
        0.3 * errors[1:3].mean(),
        0.2 * np.minimum(errors[3:], 0.04).sum(),
        0.01 * max(abs(semitones_off(reading, target)) - 0.15, 0),
        0.03 * min(max(abs(semitones_off(reading, target)) - 0.7, 0), 1),
        unexplained(reading, resonances).mean(),
        0.5 * max(np.fmin(reading.flutter, 1) - 0.015, 0),
        0.5 * max(reading.roughness - 0.04, 0),
        0.5 * max(reading.wobble - 0.02, 0),
        0.1 * max(reading.swell - 0.15, 0),
    ]
    return min(float(sum(terms)), 0.99 * UNVOICED)


def shortfalls(reading: Reading, target: Floats, resonances: Floats) -> list[str]:
    """Why a sound does not count as matched. The list is empty if it does."""
    if np.isnan(reading.f0):
        return ["the sound is not voiced"]
    found = []
    if abs(off := semitones_off(reading, target)) > MATCHED_SEMITONES:
        found.append(f"F0 is {abs(off):.1f} semitones too {'high' if off > 0 else 'low'}")
    for number, miss in enumerate(reading.formants[0] / target[1:] - 1, start=1):
        if np.isnan(miss):
            found.append(f"F{number} is missing")
        elif abs(miss) > MATCHED_FORMANT:
            found.append(f"F{number} is {abs(miss):.1%} too {'high' if miss > 0 else 'low'}")
    if not found and formant_errors(reading, target)[1:3].mean() > MATCHED_NEIGHBOURS:
        found.append("the formants do not hold at neighbouring ceilings")
    if not found and unexplained(reading, resonances).any():
        found.append("a measured formant is not a resonance of the tract")
    if reading.roughness > MATCHED_ROUGHNESS or reading.wobble > MATCHED_WOBBLE:
        found.append("the voice is rough or unsteady")
    return found


def compensated(reading: Reading, target: Floats, resonances: Floats, gains: Floats | float = 1.0) -> Floats:
    """(3,) resonances that should read as the target's formants, judging by how these resonances read."""
    is_real = unexplained(reading, resonances) == 0
    return np.where(is_real, resonances[:3] * (target[1:] / reading.formants[0]) ** gains, target[1:])
