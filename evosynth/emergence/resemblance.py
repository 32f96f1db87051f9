"""How far vowel systems lie from those of measured languages.

Two systems of one size are apart by the mean distance of their best one-to-one pairing, in Bark of F1 and
F2 about each system's own mean.
"""

from collections.abc import Sequence

import numpy as np

from evosynth.analysis.scales import hz_to_bark
from evosynth.common.types import Floats
from evosynth.emergence.measured import MeasuredSystem

SIZES = range(3, 9)
"""Of the systems that count in a median."""
_FEWEST = 2  # Any two systems of one vowel coincide.


def centred(formants: Floats) -> Floats:
    """(n, 2) Bark, from (n, 2 or more) formants in hertz."""
    bark = hz_to_bark(formants[:, :2])
    return np.asarray(bark - bark.mean(axis=0))


def pairing(one: Floats, other: Floats) -> Floats:
    """The rows of `other` in the order that pairs them best with those of `one`. Both are `centred`."""
    from scipy.optimize import linear_sum_assignment

    return np.asarray(other[linear_sum_assignment(np.linalg.norm(one[:, np.newaxis] - other, axis=-1))[1]])


def distances(systems: Sequence[Floats], others: Sequence[Floats]) -> Floats:
    """(systems, others) Bark between arrays of formants, infinite where they cannot be compared.

    >>> three = np.array([[300, 2200], [700, 1300], [300, 800]])
    >>> distances([three], [three[::-1], three[:2]]).round(6).tolist()
    [[0.0, inf]]
    """
    from scipy.optimize import linear_sum_assignment

    found = np.full((len(systems), len(others)), np.inf, np.float32)
    sizes = np.array([len(other) for other in others])
    columns = {size: np.flatnonzero(sizes == size) for size in np.unique(sizes[sizes >= _FEWEST]).tolist()}
    points = {
        size: np.array([centred(others[column]) for column in own.tolist()]) for size, own in columns.items()
    }
    for row, system in enumerate(systems):
        if len(system) in columns:
            gaps = np.linalg.norm(
                centred(system)[:, np.newaxis] - points[len(system)][:, np.newaxis], axis=-1
            )
            pairs = np.array([linear_sum_assignment(each)[1] for each in gaps])
            found[row, columns[len(system)]] = np.take_along_axis(gaps, pairs[..., None], -1).mean(
                axis=(1, 2)
            )
    return found


def median_nearest(systems: Sequence[Floats], apart: Floats) -> float:
    """Over the systems of `SIZES` that have a match among their rows of `distances`; NaN if none has."""
    nearest = apart.min(axis=1, initial=np.inf)
    counted = nearest[np.isin([len(system) for system in systems], SIZES) & np.isfinite(nearest)]
    return float(np.median(counted)) if len(counted) else np.nan


def among_languages(languages: Sequence[MeasuredSystem]) -> float:
    """The median distance from a system to the nearest of another language."""
    systems, names = [each.formants for each in languages], np.array([each.name for each in languages])
    return median_nearest(
        systems, np.where(names[:, np.newaxis] == names, np.inf, distances(systems, systems))
    )
