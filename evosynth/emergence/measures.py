"""How discrete and how shared the codes of neural maps are. Points lie in the unit square."""

import math
from collections.abc import Sequence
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


def attractors_of(neurons: Floats, productions: Floats, sigma: float) -> Attractors:
    """The attractors of a perceptual map (n, 2) that at least 3% of an agent's productions (m, 2) reach."""
    modes, reached = find_basins(neurons, productions, sigma=sigma)
    shares = np.bincount(reached) / len(reached)
    points = modes[shares >= _LEAST_SHARE]
    dx, dy = productions[:, 0] - points[:, :1], productions[:, 1] - points[:, 1:]
    near = (dx * dx + dy * dy < _NEAR**2).any(axis=0)
    return Attractors(points, shares[shares >= _LEAST_SHARE], float(near.mean()))


@inlined
def _cell(coordinate: float, margin: int) -> int:
    return min(max(math.floor(coordinate * _CELLS) + margin, 0), _CELLS + 2 * margin - 1)


@kernel
def _sum_entropies(rows: Floats, neurons: int, margin: int, cells: Integers) -> float:
    total = 0.0
    for agent in range(len(rows)):
        for neuron in range(neurons):
            cells[_cell(rows[agent, 0, neuron], margin), _cell(rows[agent, 1, neuron], margin)] += 1
        for column in range(len(cells)):
            for row in range(len(cells)):
                if cells[column, row]:
                    share, cells[column, row] = cells[column, row] / neurons, 0
                    total -= share * math.log2(share)
    return total


def mean_entropy(rows: Floats, neurons: int, margin: float = 0.0) -> float:
    """Entropy in bits of maps (agents, 2, width), in cells of side 0.05 over the square and a margin."""
    beyond = round(margin * _CELLS)
    cells = np.zeros((_CELLS + 2 * beyond,) * 2, np.int32)
    return _sum_entropies(rows, neurons, beyond, cells) / len(rows)


@kernel
def _sum_matches(points: Floats, edges: Integers) -> float:
    total = 0.0
    for system in range(len(edges) - 1):
        matches = 0
        for own in range(edges[system], edges[system + 1]):
            for other in range(len(edges) - 1):
                for theirs in range(edges[other], edges[other + 1]):
                    dx, dy = points[own, 0] - points[theirs, 0], points[own, 1] - points[theirs, 1]
                    if dx * dx + dy * dy < _NEAR * _NEAR:
                        matches += other != system
                        break
        if matches:
            total += matches / (edges[system + 1] - edges[system])
    return total


def agreement(systems: Sequence[Floats]) -> float | None:
    """The part of one system's points (k, 2) that another has too, over ordered pairs, if any."""
    if len(systems) < 2:
        return None
    edges = np.cumsum([0, *map(len, systems)])
    points = np.ascontiguousarray(np.concatenate(systems), np.float64)
    return _sum_matches(points, edges) / (len(systems) * (len(systems) - 1))
