"""The moment at which a vowel is measured."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from evosynth.analysis.formants import FormantPath, weights
from evosynth.analysis.voicing import Voicing
from evosynth.common.types import Flags, Floats

# In this share of a vowel at either end, a reading takes in the neighbouring sound.
_EDGE = 0.2
# Readings that differ by more than this, in log frequency, are of different qualities.
_SAME_QUALITY = 0.13
# F1 and F2 in the middle of the vowel space, and how much each counts in a distance from there.
_CENTRE, _STRETCH = np.array([550.0, 1650.0]), np.array([1.0, 1.5])
_SHORTLIST = 100
# A middle that is this many decibels below the rest is a pause, and the bounds are not a vowel's.
_PAUSE = 30.0
_FAINT = 15.0


def _position(voicing: Voicing, times: Floats | float) -> Floats:
    return np.asarray((times - voicing.start) / (voicing.end - voicing.start))


def is_central(voicing: Voicing, times: Floats | float) -> Flags:
    """Whether times lie in the middle 60% of the vowel, even after they are rounded for a table."""
    return np.asarray(
        np.abs(_position(voicing, times) - 0.5) < 0.5 - _EDGE - 2e-4 / (voicing.end - voicing.start)
    )


def eligible_frames(voicing: Voicing) -> Flags:
    """The central frames; or all, if generous bounds have only a pause in their middle."""
    central = is_central(voicing, voicing.times)
    has_sound = voicing.decibels[central].max(initial=-np.inf) > voicing.decibels.max() - _PAUSE
    return central if has_sound else np.ones_like(central)


def steadiest(voicing: Voicing, path: FormantPath) -> float:
    """The central moment that reads most like those at which the vowel's nucleus may lie."""
    is_faint = (voicing.strength == 0).astype(float) + (voicing.decibels < voicing.decibels.max() - _FAINT)
    terms = nucleus_terms(voicing, path)
    costs = 4 * is_faint + sum(weight * terms[name] for name, weight in weights("nucleus").items())
    costs -= 5 * _stillness(path)
    nuclei = costs.argsort(kind="stable")[:_SHORTLIST]
    eligible = np.flatnonzero(eligible_frames(voicing))
    moments = eligible[costs[eligible].argsort(kind="stable")[:_SHORTLIST]]
    readings = _readings(path)
    gaps = np.abs(readings[moments, None] - readings[nuclei]).max(axis=2)
    chances = np.exp(costs.min() - costs[nuclei])
    unlikeness = -np.expm1(-((gaps / _SAME_QUALITY) ** 4)) @ chances / chances.sum()
    # Among moments that read alike, the likeliest nucleus is taken.
    return float(voicing.times[moments[(unlikeness + 0.02 * costs[moments]).argmin()]])


def _stillness(path: FormantPath) -> Floats:
    """Near 1 where F1 and F2 are held for 90 ms. That is rare in words, and outweighs any other sign."""
    return np.asarray(np.exp(-((_movement(path, 4)[:, :2].sum(axis=1) / 0.012) ** 2)))


def _movement(path: FormantPath, reach: int) -> Floats:
    """The (frames, 3) deviation of log formants within so many frames."""
    padded = np.pad(np.log(path.formants), ((reach, reach), (0, 0)), mode="reflect", reflect_type="odd")
    return np.asarray(sliding_window_view(padded, 2 * reach + 1, axis=0).std(axis=2))


def _readings(path: FormantPath) -> Floats:
    """The (frames, 3) log formants that measuring at each frame would give."""
    padded = np.pad(np.log(path.formants), ((1, 1), (0, 0)), mode="edge")
    return np.asarray(np.median(sliding_window_view(padded, 3, axis=0), axis=2))


def nucleus_terms(voicing: Voicing, path: FormantPath) -> dict[str, Floats]:
    """What tells a vowel's nucleus, by frame. benchmarks/tune_measuring.py sets the weights.

    It is steady and clear, tends to come early, and lies further out in the vowel space than transitions.
    """
    # F1 wobbles even in a steady vowel, as harmonics pass through it.
    movement = np.log(_movement(path, 2) + np.array([0.005, 0.002, 0.002]))
    position = _position(voicing, voicing.times)
    return {f"F{n + 1} moves": movement[:, n] for n in range(3)} | {
        "in the onset": np.maximum(0.15 - position, 0),
        "position": position,
        "in the offset": np.maximum(position - 0.6, 0),
        "cost": path.cost,
        "weakness": 1 - voicing.strength,
        "outwardness": np.linalg.norm((_readings(path)[:, :2] - np.log(_CENTRE)) * _STRETCH, axis=1),
    }
