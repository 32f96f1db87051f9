"""Following the vowels of a measured dialect through a run.

A label is followed by its tokens: in the game each agent's vowel for it, and in the maps the neurons that
started on it. At a snapshot every token belongs to the nearest shared vowel, unless none is near.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evosynth.common.types import Floats, Integers
from evosynth.emergence.runs import Run

PLACE, MAIN, MAIN_SHARE, SECOND, SECOND_SHARE, TRACE_FIELDS = slice(0, 2), 2, 3, 4, 5, 6
"""Of `Run.traces`, (snapshots, labels, fields): the tokens' mean percept, and the two shared vowels that
have most of them, with their shares. The vowel −1 is none."""
_NEAR = 1.5  # Bark, as the ear weighs them
_LEAST_BRANCH = 0.25


def nearest_vowels(tokens: Floats, vowels: Floats, f2_weight: float) -> Integers:
    """For (n, 2) percepts, the row of the nearest of (k, 2), or −1 if none is near."""
    squared = (tokens[:, np.newaxis] - vowels) ** 2 @ np.array([1, f2_weight])
    return np.asarray(np.column_stack([np.full(len(tokens), _NEAR**2), squared]).argmin(axis=1) - 1)


def traced(run: Run, start: Floats, labels: Integers, tokens: Sequence[Floats], f2_weight: float) -> Run:
    """With its `traces`, from the (n,) labels of the tokens and their (n, 2) percepts at each snapshot.

    `start` (labels, 2) holds the percepts of the first snapshot, in the order of the labels.
    """
    from scipy.optimize import linear_sum_assignment

    counts = np.bincount(labels)
    traces = np.empty((len(tokens), len(counts), TRACE_FIELDS), np.float32)
    for trace, percepts, system in zip(traces, tokens, run.snapshots, strict=True):
        trace[:, PLACE] = label_means(labels, percepts)
        shares = np.zeros((len(counts), len(system) + 2))
        np.add.at(
            shares, (labels, 1 + nearest_vowels(percepts, system.percepts, f2_weight)), 1 / counts[labels]
        )
        order = np.argsort(-shares, axis=1, kind="stable")[:, :2]
        trace[:, [MAIN, SECOND]] = order - 1
        trace[:, [MAIN_SHARE, SECOND_SHARE]] = np.take_along_axis(shares, order, axis=1)
    # At the start each label has a vowel of its own, however near the others are.
    gaps = np.linalg.norm(start[:, np.newaxis] - run.snapshots[0].percepts, axis=-1)
    traces[0, :, MAIN], traces[0, :, MAIN_SHARE:] = linear_sum_assignment(gaps)[1], (1, -1, 0)
    return replace(run, traces=traces)


def label_means(labels: Integers, percepts: Floats) -> Floats:
    return np.column_stack([np.bincount(labels, axis) / np.bincount(labels) for axis in percepts.T])


def labels_by_vowel(trace: Floats, labels: Sequence[str], count: int) -> list[list[str]]:
    """For each of the `count` shared vowels of a snapshot, the labels that it carries."""
    carried = [_vowels_of(row) for row in trace]
    return [
        [label for label, own in zip(labels, carried, strict=True) if vowel in own] for vowel in range(count)
    ]


def _vowels_of(row: Floats) -> list[int]:
    vowels = [int(row[MAIN]), *[int(row[SECOND])] * bool(row[SECOND_SHARE] >= _LEAST_BRANCH)]
    return [vowel for vowel in vowels if vowel >= 0]


class Fate(NamedTuple):
    """What became of one label."""

    label: str
    first: int
    """Its vowel in the first snapshot."""
    last: list[int]
    """Its vowels at the end: none if it was lost, and two if it split."""
    drift: float
    """Bark, of F1 and the second formant as it is heard."""
    merged_with: list[str]
    merged_at: int | None
    """The snapshot's time from which it has stayed with one of those."""

    @property
    def outcome(self) -> str:
        changes = ["split"] * (len(self.last) > 1) + ["merged"] * bool(self.merged_with)
        return " and ".join(changes) or ("kept" if self.last else "lost")


def fates(run: Run, labels: Sequence[str]) -> Iterator[Fate]:
    assert run.traces is not None
    first, last = run.traces[0], run.traces[-1]
    mains, times = run.traces[..., MAIN].astype(int), run.systems[: len(run.traces), 0]
    for index, label in enumerate(labels):
        is_together = (mains == mains[:, [index]]) & (mains >= 0) & (np.arange(len(labels)) != index)
        lasting = np.logical_and.accumulate(is_together[::-1]).any(axis=1).sum()
        yield Fate(
            label,
            int(mains[0, index]),
            _vowels_of(last[index]),
            float(np.linalg.norm(last[index, PLACE] - first[index, PLACE])),
            list(itertools.compress(labels, is_together[-1])),
            int(times[-lasting]) if lasting else None,
        )
