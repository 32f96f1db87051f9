"""Cutting a long utterance into pieces that can be searched side by side."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from evosynth.common.types import Integers
from evosynth.copysynth.features import BANDS
from evosynth.copysynth.problem import Problem, Schedule
from evosynth.copysynth.trajectory import KNOT_STEP

LEAD = 2
"""Knots before the sound starts, since the walls trail the muscles."""
_PIECE = (0.9, 1.8)  # the shortest and longest seconds that are searched together
_OVERLAP = 4  # knots that a piece has beyond its ends


def cut_into_pieces(problem: Problem) -> list[tuple[Problem, slice]]:
    """The problem of each piece, and which of its knots belong to the whole."""
    return [_part(problem, first, last) for first, last in pairwise(_cuts(problem).tolist())]


def _cuts(problem: Problem) -> Integers:
    """The knots at which pieces begin, and the number of knots. They lie where the speech is quietest."""
    assert problem.schedule is not None
    knots, template = problem.schedule.knots, problem.template
    excess = np.maximum(template.features[:, BANDS] - template.floor, 0).mean(axis=1)
    loudness = np.convolve(np.interp(knots + KNOT_STEP, problem.schedule.frames, excess), [1, 2, 1], "same")
    shortest, longest = (round(seconds / KNOT_STEP) for seconds in _PIECE)
    cuts = [0]
    while len(knots) - cuts[-1] > max(longest, 2 * shortest):
        first = cuts[-1] + shortest
        cuts.append(
            first + int(loudness[first : min(cuts[-1] + longest, len(knots) - shortest) + 1].argmin())
        )
    return np.array([*cuts, len(knots)])


def _part(problem: Problem, first: int, last: int) -> tuple[Problem, slice]:
    """The problem of knots `first` to `last` and a few around them, and where those lie in it."""
    assert problem.schedule is not None
    frames, knots, _, duration = problem.schedule
    low, high = max(first - _OVERLAP, 0), min(last + _OVERLAP, len(knots))
    origin, end = knots[low] + LEAD * KNOT_STEP, duration if high == len(knots) else knots[high - 1]
    own = np.flatnonzero((frames > origin) & (frames < end))
    schedule = Schedule(frames[own] - origin, knots[low:high] - origin, np.arange(high - low), end - origin)
    return replace(problem, template=problem.template[own], schedule=schedule), slice(first - low, last - low)
