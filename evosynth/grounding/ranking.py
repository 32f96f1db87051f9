"""Nearest neighbours in the shared space, and recall@k."""

import msgspec
import numpy as np

from evosynth.common.types import Floats, Integers

KS = (1, 5, 10)
_QUERIES = 256  # at a time, so that memory grows with the gallery alone


class Rate(msgspec.Struct, frozen=True):
    """A share, beside what a random ranking would get."""

    score: float
    chance: float


class Recall(msgspec.Struct, frozen=True):
    """By k, how often one of the k best answers is paired with the query."""

    recordings: int
    images: int
    speech_to_image: dict[int, Rate]
    image_to_speech: dict[int, Rate]


def nearest(queries: Floats, gallery: Floats, count: int) -> Integers:
    """(queries, count) indices into the gallery, best first. A small gallery gives fewer."""
    count, found = min(count, len(gallery)), []
    for first in range(0, len(queries), _QUERIES):
        distances = -queries[first : first + _QUERIES] @ gallery.T
        best = np.sort(np.argpartition(distances, count - 1, axis=1)[:, :count], axis=1)
        order = np.argsort(np.take_along_axis(distances, best, axis=1), axis=1, kind="stable")
        found.append(np.take_along_axis(best, order, axis=1))
    return np.vstack(found)


def recall(spoken: Floats, seen: Floats, image_of: Integers) -> Recall:
    """Recording i belongs with `seen[image_of[i]]`; a picture may have several recordings."""
    to_image = nearest(spoken, seen, max(KS)) == image_of[:, None]
    to_speech = image_of[nearest(seen, spoken, max(KS))] == np.arange(len(seen))[:, None]
    left = np.maximum(len(spoken) - np.arange(max(KS)), 1)
    missing = np.maximum(1 - np.bincount(image_of)[:, None] / left, 0).cumprod(axis=1).mean(axis=0)
    return Recall(
        len(spoken),
        len(seen),
        {k: Rate(float(to_image[:, :k].any(axis=1).mean()), min(1.0, k / len(seen))) for k in KS},
        {k: Rate(float(to_speech[:, :k].any(axis=1).mean()), float(1 - missing[k - 1])) for k in KS},
    )
