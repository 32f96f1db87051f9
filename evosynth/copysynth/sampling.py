"""Choosing the few vowels that tell most about a talker's body."""

from collections.abc import Sequence

import numpy as np

from evosynth.common.types import Floats, Integers
from evosynth.copysynth.target import Target

MOST_VOWELS = 6
"""More tell little more."""


def far_apart(points: Floats, count: int) -> Integers:
    """Up to `count` of (n, k) points: the most central, and then always the one furthest from those taken."""
    distances = np.linalg.norm(points - np.median(points, axis=0), axis=1)
    chosen, nearest = [int(distances.argmin())], np.full(len(points), np.inf)
    while len(chosen) < min(count, len(points)):
        nearest = np.minimum(nearest, np.linalg.norm(points - points[chosen[-1]], axis=1))
        nearest[chosen] = -1
        chosen.append(int(nearest.argmax()))
    return np.array(chosen)


def telling_vowels(targets: Sequence[Target]) -> list[int]:
    """Which of a talker's vowels to fit the body to: well measured ones, spread over the vowel space."""
    logs = np.log([target.hertz for target in targets])
    doubts = np.array(
        [1 - target.measurement.confidence if target.measurement else 0.0 for target in targets]
    )
    doubts += np.abs(logs[:, 0] - np.median(logs[:, 0])) > 0.4
    # In a large corpus the furthest vowels are the mismeasured ones.
    outlying = np.linalg.norm(logs - np.median(logs, axis=0), axis=1)
    doubts += 0.5 * (outlying > np.quantile(outlying, 0.95)) * (len(targets) > 4 * MOST_VOWELS)
    trusted = np.flatnonzero(doubts <= max(0.2, np.sort(doubts)[:MOST_VOWELS][-1]))
    return [int(index) for index in trusted[far_apart(logs[trusted, 1:], MOST_VOWELS)]]
