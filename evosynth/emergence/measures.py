"""How discrete and how shared the codes of neural maps are. Points lie in the unit square."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from evosynth.common.types import Floats, Integers
from evosynth.emergence.compiling import inlined, kernel
from evosynth.emergence.tuning import find_basins

_CELLS = 20  # along each side
_NEAR = 0.05
_LEAST_SHARE = 0.03


class Attractors(NamedTuple):
    points: Floats
    """(k, 2)"""
    shares: Floats
    """(k,) the part of the productions that each attracts."""
    concentration: float
    """The part of the productions that already lie near an attractor."""


def attractors_of(neurons: Floats, productions: Floats, sigma: float, *, quick: bool = False) -> Attractors:
    """The attractors of a perceptual map (n, 2) that at least 3% of an agent's productions (m, 2) reach."""
    modes, reached = find_basins(neurons, productions, sigma=sigma, quick=quick)
    shares = np.bincount(reached) / len(reached)
    points = modes[shares >= _LEAST_SHARE]
    dx, dy = productions[:, 0] - points[:, :1], productions[:, 1] - points[:, 1:]
    near = (dx * dx + dy * dy < _NEAR**2).any(axis=0)
    return Attractors(points, shares[shares >= _LEAST_SHARE], float(near.mean()))


@inlined
def _cell(coordinate: float, margin: int) -> int:
    return min(max(math.floor(coordinate * _CELLS) + margin, 0), _CELLS + 2 * margin - 1)


@kernel
def _sum_entropies(rows: Floats, neurons: int, margin: int, bits: Floats, cells: Integers) -> float:
    """`bits` is what a cell adds for each number of neurons in it."""
    total, side = 0.0, _CELLS + 2 * margin
    for agent in range(len(rows)):
        for neuron in range(neurons):
            cells[_cell(rows[agent, 0, neuron], margin) * side + _cell(rows[agent, 1, neuron], margin)] += 1
        for cell in range(len(cells)):
            total += bits[cells[cell]]
            cells[cell] = 0
    return total


@cache
def _bits(neurons: int) -> Floats:
    shares = np.arange(1, neurons + 1) / neurons
    return np.append(0, -shares * np.log2(shares))


def mean_entropy(rows: Floats, neurons: int, margin: float = 0.0) -> float:
    """Entropy in bits of maps (agents, 2, width), in cells of side 0.05 over the square and a margin."""
    beyond = round(margin * _CELLS)
    cells = np.zeros((_CELLS + 2 * beyond) ** 2, np.uint32)
    return _sum_entropies(rows, neurons, beyond, _bits(neurons), cells) / len(rows)


@kernel
def _count_matches(points: Floats, owners: Integers, last_matched: Integers, matches: Integers) -> None:
    """Add up, for each system, the other systems that have each of its points. These are in order of x."""
    first = 0
    for own in range(len(points)):
        while points[own, 0] - points[first, 0] > _NEAR:
            first += 1
        last_matched[owners[own]], theirs = own, first
        while theirs < len(points) and points[theirs, 0] - points[own, 0] <= _NEAR:
            dx, dy = points[own, 0] - points[theirs, 0], points[own, 1] - points[theirs, 1]
            if dx * dx + dy * dy < _NEAR * _NEAR and last_matched[owners[theirs]] != own:
                last_matched[owners[theirs]] = own
                matches[owners[own]] += 1
            theirs += 1


def agreement(systems: Sequence[Floats]) -> float | None:
    """The part of one system's points (k, 2) that another has too, over ordered pairs, if any."""
    if len(systems) < 2:
        return None
    sizes, points = np.array([len(system) for system in systems]), np.concatenate(systems, dtype=float)
    order, matches = points[:, 0].argsort(), np.zeros(len(systems), np.int64)
    _count_matches(points[order], np.arange(len(systems)).repeat(sizes)[order], matches - 1, matches)
    return float((matches / np.maximum(sizes, 1)).cumsum()[-1]) / (len(systems) * (len(systems) - 1))
