"""Keeping the commands of a movement possible, as well as the walls that trail them."""

import numpy as np

from evosynth.common.types import Floats
from evosynth.copysynth.controls import ARTICULATOR_UNITS, TRACT
from evosynth.copysynth.problem import Problem
from evosynth.voice.shape import POSSIBLE_WITHIN, articulators_to_tract

_ALLOWED = 0.7 * POSSIBLE_WITHIN
_ON_THE_WAY = np.linspace(0, 1, 5)[:, np.newaxis]
_NUDGES = 0.01 * np.eye(TRACT.stop + 1, TRACT.stop, k=-1)
_NUDGING, _RELAXING = 8, 30  # rounds
_LONGEST_MOVE, _RELAXED = 0.15, 0.12
_TOLERATED = 0.9 * POSSIBLE_WITHIN
_COST = 25.0


def _crossing(problem: Problem, postures: Floats) -> Floats:
    assert problem.speaker is not None
    tract = articulators_to_tract(postures * ARTICULATOR_UNITS, problem.speaker.dimensions)
    return tract.impossibility if problem.template.vocalic.all() else tract.tangle


def _way_out(problem: Problem, postures: Floats) -> Floats:
    """What to take from (n, 7) postures to end their crossing, if its slope holds."""
    probed = _crossing(problem, postures[:, np.newaxis] + _NUDGES)
    slopes = (probed[:, 1:] - probed[:, :1]) / _NUDGES.max()
    return np.asarray(
        (probed[:, :1] - 0.8 * _ALLOWED) * slopes / ((slopes**2).sum(axis=1, keepdims=True) + 1e-12)
    )


def tangle_costs(problem: Problem, genomes: Floats) -> Floats:
    """(n, postures) for a tract that is still impossible, which must never win."""
    knots, shared = problem.split(genomes)
    if problem.schedule is None or problem.speaker is None:
        crossings = problem.tracts(knots, shared)[0].impossibility
    else:
        starts = knots[..., np.newaxis, TRACT]
        postures = starts + _ON_THE_WAY[:-1] * np.diff(starts, axis=1, append=starts[:, -1:])
        crossings = _crossing(problem, postures).max(axis=-1)
    excess = (crossings - _TOLERATED) / POSSIBLE_WITHIN
    return np.asarray(_COST * np.clip(10 * excess, 0, 1 + np.abs(excess)))


def untangled(problem: Problem, genomes: Floats) -> Floats:
    """(n, unknowns) genomes whose knots were nudged until no outline crosses at or between them.

    Where the slope leads nowhere, as when the tongue is wedged, they relax towards rest.
    """
    if problem.schedule is None or problem.speaker is None:
        return genomes
    is_suspect = np.ones((len(genomes), problem.timeline.knots - 1), bool)
    for round_ in range(_NUDGING + _RELAXING):
        knots, shared = problem.split(genomes.copy())
        rows, spans = np.nonzero(is_suspect)
        before, after = (knots[rows, spans + end, np.newaxis, TRACT] for end in (0, 1))
        postures = before + _ON_THE_WAY * (after - before)
        crossings = _crossing(problem, postures)
        (bad,) = np.nonzero(
            crossings.max(axis=1, initial=0) > (_ALLOWED if round_ < _NUDGING else _TOLERATED)
        )
        if not len(bad):
            break
        worst = crossings[bad].argmax(axis=1)
        wedged = postures[bad, worst]
        moves = _way_out(problem, wedged) if round_ < _NUDGING else _RELAXED * wedged
        is_suspect[:] = False
        for end, share in enumerate((1 - _ON_THE_WAY[worst], _ON_THE_WAY[worst])):
            knots[rows[bad], spans[bad] + end, TRACT] -= np.clip(
                moves, -_LONGEST_MOVE, _LONGEST_MOVE
            ) * np.sqrt(share)
        for near in (-1, 0, 1):
            is_suspect[rows[bad], np.clip(spans[bad] + near, 0, is_suspect.shape[1] - 1)] = True
        genomes = problem.genomes(knots, shared)
    return genomes
