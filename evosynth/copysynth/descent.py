"""Gauss–Newton steps on the forward model, for many genomes at once. The time grows with their length."""

from dataclasses import replace

import numba
import numpy as np
from scipy.linalg import solveh_banded

from evosynth.common.types import Floats, Integers
from evosynth.copysynth import controls
from evosynth.copysynth.objective import weighed
from evosynth.copysynth.problem import Problem

_NUDGE = 0.01
_TRIED = np.array([0.0, 0.35, 1.0])  # shares of a step
_DAMPING_AFTER = np.array([5.0, 1.5, 0.45])
_LEAST_DAMPING, _FROZEN = 0.3, 1e9
# Against the damping: voicing changes quickly with the glottis, and the formants with the body's size.
_CONTROL_CAUTION = np.array([1, 0.5, 1, 1, 1, 1, 1, 1.5, 1.5, 0.7, 1.5])
_SHARED_CAUTION = np.array([20, 0.5, 0.5, 0.5, 0.5] + [2] * 7 + [1] * 7)
_COUNT = controls.COUNT


def descend(
    problem: Problem,
    genomes: Floats,
    *,
    steps: int,
    offsets: Floats | None = None,
    damping: Floats | float = 3.0,
) -> tuple[Floats, Floats]:
    """Improve (n, unknowns) genomes. Returns them with their (n, postures) expected costs.

    `offsets` (n, frames, COLUMNS) correct the forward model. While nothing shared is free, each stretch of a
    genome takes as much of a step as suits it.
    """
    count, postures = len(genomes), problem.timeline.knots
    free = problem.free
    offsets = np.zeros((count, 1, 1)) if offsets is None else offsets
    dampings = np.ones((count, postures)) * np.reshape(damping, (-1, 1))
    rows, costs = np.arange(count)[:, np.newaxis], dampings
    for _ in range(steps):
        step = _step(problem, free, genomes, offsets, dampings)
        trials = problem.feasible(genomes[:, np.newaxis] + _TRIED[:, np.newaxis] * step[:, np.newaxis])
        tried = problem.knot_costs(problem.expected(trials, offsets[:, np.newaxis]), trials)
        choice = _blurred(problem, free, tried).argmin(axis=1)
        knots, shared = problem.split(trials)
        genomes = problem.genomes(knots[rows, choice, np.arange(postures)], shared[rows[:, 0], choice[:, 0]])
        costs = tried[rows, choice, np.arange(postures)]
        dampings = np.maximum(dampings * _DAMPING_AFTER[choice], _LEAST_DAMPING)
    return genomes, costs


def _blurred(problem: Problem, free: Integers, costs: Floats) -> Floats:
    """For each posture, the cost of all that moves with it."""
    if len(free):
        return np.broadcast_to(costs.sum(axis=-1, keepdims=True), costs.shape)
    for _ in range(2 if problem.schedule else 0):
        padded = np.pad(costs, ((0, 0), (0, 0), (1, 1)))
        costs = costs + 0.7 * (padded[..., :-2] + padded[..., 2:])
    return costs


def _linearised(problem: Problem, free: Integers, genomes: Floats, offsets: Floats) -> tuple[Floats, Floats]:
    """The (n, frames, d) gradients and (n, frames, d, d) curvatures, along each state and what is free."""
    knots, shared = problem.split(genomes)
    nudges = _NUDGE * np.eye(1 + _COUNT + len(free))[:, 1:]
    states = problem.timeline.states(knots)[:, np.newaxis] + nudges[:, np.newaxis, :_COUNT]
    shared = np.repeat(shared[:, np.newaxis], len(nudges), axis=1)
    shared[..., free] += nudges[:, _COUNT:]
    scene = problem.predicted(states, shared)
    scene = problem.hearing(scene, scene.features + offsets[:, np.newaxis])
    if problem.gain == "whole":  # one frame cannot change it
        scene = replace(scene, gain=scene.gain[:, :1])
    parts = weighed(scene, problem.weights).values()
    scaled = np.concatenate(
        [found * np.sqrt(pull[:, :1, :, np.newaxis]) for _, found, pull in parts], axis=-1
    )
    slopes = np.moveaxis(scaled[:, 1:] - scaled[:, :1], 1, 2) / _NUDGE
    return np.einsum("ntdr,ntr->ntd", slopes, scaled[:, 0]), slopes @ slopes.mT


def _step(problem: Problem, free: Integers, genomes: Floats, offsets: Floats, dampings: Floats) -> Floats:
    """Solve the normal equations: banded along the postures, with a border for what they share."""
    gradients, curvatures = _linearised(problem, free, genomes, offsets)
    timeline, (knots, shared) = problem.timeline, problem.split(genomes)
    width = max(timeline.shares.shape[1], 1 + bool(problem.schedule)) * _COUNT
    band: Floats = np.zeros((*knots.shape, width))
    sides: Floats = np.zeros((*knots.shape, 1 + len(free)))
    _gather(gradients, curvatures, timeline.first, timeline.shares, band, sides)
    if problem.schedule:
        pulls = problem.move_costs * np.diff(knots, axis=1)
        sides[:, 1:, :, 0] += pulls
        sides[:, :-1, :, 0] -= pulls
        band[:, 1:, :, 0] += problem.move_costs
        band[:, :-1, :, 0] += problem.move_costs
        band[:, :-1, :, _COUNT] -= problem.move_costs

    def is_stuck(values: Floats, slopes: Floats, low: Floats, high: Floats) -> Floats:
        return np.asarray(
            ((values <= low + 1e-6) & (slopes >= 0)) | ((values >= high - 1e-6) & (slopes <= 0))
        )

    (low, shared_low), (high, shared_high) = map(problem.split, problem.bounds)
    frames_each = len(problem.template) / timeline.knots
    band[..., 0] += frames_each * dampings[..., np.newaxis] * _CONTROL_CAUTION
    band[..., 0] += _FROZEN * is_stuck(knots, sides[..., 0], low, high)
    flat: Floats = sides.reshape(knots.size, -1)
    solved = solveh_banded(band.reshape(knots.size, -1).T, flat, lower=True, check_finite=False)
    columns = flat.reshape(len(knots), -1, flat.shape[1])
    solved = solved.reshape(columns.shape)

    moves = np.zeros_like(shared)
    if len(free):
        slopes = (
            gradients[..., _COUNT:].sum(axis=1) + (problem.shared_costs * (shared - problem.usual))[:, free]
        )
        stiffness = (
            problem.shared_costs[free]
            + dampings[:, :1] * _SHARED_CAUTION[free] * len(problem.template) ** 0.5
        )
        reduced = columns[..., 1:].mT @ solved
        slopes -= reduced[..., 0]
        stiffness += _FROZEN * is_stuck(shared[:, free], slopes, shared_low[free], shared_high[free])
        corner = curvatures[..., _COUNT:, _COUNT:].sum(axis=1) - reduced[..., 1:]
        corner += stiffness[..., np.newaxis] * np.eye(len(free))
        moves[:, free] = -np.linalg.solve(corner, slopes[..., np.newaxis])[..., 0]
    return np.hstack([-solved[..., 0] - np.einsum("nuf,nf->nu", solved[..., 1:], moves[:, free]), moves])


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _gather(
    gradients: Floats, curvatures: Floats, first: Integers, shares: Floats, band: Floats, sides: Floats
) -> None:
    """Share each frame out among its knots. `sides` gets the gradient, and then the border."""
    for row, frame in np.ndindex(gradients.shape[:2]):
        curvature, share = curvatures[row, frame], shares[frame]
        for near, control in np.ndindex(share.shape):
            weight, knot = share[near, control], first[frame] + near
            if weight > 0:
                sides[row, knot, control, 0] += weight * gradients[row, frame, control]
                for other in range(1, sides.shape[-1]):
                    sides[row, knot, control, other] += weight * curvature[control, _COUNT + other - 1]
                for far in range(near, len(share)):
                    for other in range(control if far == near else 0, _COUNT):
                        below = (far - near) * _COUNT + other - control
                        band[row, knot, control, below] += (
                            weight * curvature[control, other] * share[far, other]
                        )
