"""The moment at which a vowel is measured."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from evosynth.analysis.formants import FormantPath
from evosynth.analysis.voicing import Voicing
from evosynth.common.types import Flags, Floats

# In this share of a vowel at either end, a reading takes in the neighbouring sound.
_EDGE = 0.2
# A diphthong has its nucleus about this far in.
_EARLY = 0.17
# Readings that differ by more than this, in log frequency, are of different qualities.
_SAME_QUALITY = 0.14
_SHORTLIST = 100
# A middle that is this many decibels below the rest is a pause, and the bounds are not a vowel's.
_PAUSE = 30.0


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
    """The central moment that is most like those at which the vowel's nucleus may lie."""
    costs = _nucleus_costs(voicing, path)
    nuclei = costs.argsort(kind="stable")[:_SHORTLIST]
    eligible = np.flatnonzero(eligible_frames(voicing))
    moments = eligible[costs[eligible].argsort(kind="stable")[:_SHORTLIST]]
    neighbours = sliding_window_view(np.pad(np.log(path.formants), ((1, 1), (0, 0)), mode="edge"), 3, axis=0)
    readings = np.median(neighbours, axis=2)
    gaps = np.abs(readings[moments, None] - readings[nuclei]).max(axis=2)
    chances = np.exp((costs.min() - costs[nuclei]) / 1.5)
    unlikeness = -np.expm1(-((gaps / _SAME_QUALITY) ** 2)) @ chances / chances.sum()
    # Among moments that read alike, the clearest is taken.
    return float(voicing.times[moments[(unlikeness + 0.005 * costs[moments]).argmin()]])


def _nucleus_costs(voicing: Voicing, path: FormantPath) -> Floats:
    """Low where a loud, clear voice moves least, with a bounded preference for an early frame."""
    padded = np.pad(np.log(path.formants), ((2, 2), (0, 0)), mode="reflect", reflect_type="odd")
    # F1 counts for less, because it wobbles as harmonics pass through it.
    movement = sliding_window_view(padded, 5, axis=0).std(axis=2) @ (15, 45, 45)
    return np.asarray(
        1.7 * np.log(movement + 0.03)
        + np.minimum(60 * (_position(voicing, voicing.times) - _EARLY) ** 2, 6)
        + 0.05 * (voicing.decibels.max() - voicing.decibels)
        + 2 * (1 - path.share)
        + 0.2 * path.cost
        + 4 * (1 - voicing.strength)
        + 10 * (voicing.strength == 0)
    )
