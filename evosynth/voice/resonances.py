"""The resonances of a tract shape, in microseconds and without synthesis.

The tract is taken as a lossless ladder of masses and springs of air, with yielding walls, a closed
glottis and a closed nose. That is close enough to aim a search and to tell a formant from a spurious
pole. It says nothing about voicing.
"""

import math

import numba
import numpy as np

from evosynth.common.types import Floats
from evosynth.voice.physics import DENSITY, FIRST_TRACT, VELUM
from evosynth.voice.shape import STATIONS
from evosynth.voice.speakers import SPEED_OF_SOUND
from evosynth.voice.tubes import TRACT_DEPTH, WALL_MASS

_LIP_LOAD = 0.01  # metres of air
_NARROWEST = 2e-4  # a closed tract is treated as nearly closed, so that a search can find its way out
_HIGHEST = 2 * math.pi * 16000
_BISECTIONS = 24
_BLOCK = 32  # tracts that go through the loops together


def tube_resonances(widths: Floats, lengths: Floats, count: int = 3) -> Floats:
    """The (..., count) lowest resonances in Hz, for (..., 27) widths and lengths."""
    rows = [np.array(each, float).reshape(-1, STATIONS) for each in (widths, lengths)]
    hertz = np.empty((widths.size // STATIONS, count))
    _fill_resonances(rows[0], rows[1], hertz, np.ones((2, STATIONS, _BLOCK)), np.empty((5, _BLOCK)))
    return hertz.reshape(*widths.shape[:-1], count)


@numba.njit(error_model="numpy")
def _ladder(widths: Floats, lengths: Floats, diagonal: Floats, couplings: Floats) -> None:
    """The tridiagonal matrix whose eigenvalues are the squared resonances, in units of `_HIGHEST`."""
    lengths[VELUM + 1 - FIRST_TRACT] = lengths[VELUM - FIRST_TRACT]
    last_link = last_stiffness = 0.0
    for section in range(STATIONS):
        area, length = TRACT_DEPTH * max(widths[section], _NARROWEST), max(lengths[section], _NARROWEST)
        beyond = _LIP_LOAD / area
        if section + 1 < STATIONS:
            next_area = TRACT_DEPTH * max(widths[section + 1], _NARROWEST)
            beyond = max(lengths[section + 1], _NARROWEST) / (2 * next_area)
        link, stiffness = (
            1 / (length / (2 * area) + beyond),
            (SPEED_OF_SOUND / _HIGHEST) ** 2 / (area * length),
        )
        walls = 2 * DENSITY * (TRACT_DEPTH * length) ** 2 / WALL_MASS
        diagonal[section] = (link + last_link + walls) * stiffness
        couplings[section] = last_link**2 * stiffness * last_stiffness
        last_link, last_stiffness = link, stiffness


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _fill_resonances(
    widths: Floats, lengths: Floats, hertz: Floats, ladders: Floats, scratch: Floats
) -> None:
    """By bisection: the leading minors change sign once for each eigenvalue that has been passed.

    LAPACK takes one matrix at a time and finds every eigenvalue, which costs many times as much.
    """
    diagonals, couplings = ladders[0], ladders[1]
    roots, tried, minors, earlier, passed = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    for first in range(0, len(widths), _BLOCK):
        size = min(_BLOCK, len(widths) - first)
        for k in range(size):
            _ladder(widths[first + k], lengths[first + k], diagonals[:, k], couplings[:, k])
        for mode in range(hertz.shape[1]):
            roots[:], stride = 0.0, 1.0
            for _ in range(_BISECTIONS):
                stride /= 2
                for k in range(size):
                    tried[k], minors[k], earlier[k], passed[k] = (roots[k] + stride) ** 2, 1.0, 0.0, 0.0
                for section in range(STATIONS):
                    diagonal, coupling = diagonals[section], couplings[section]
                    for k in range(size):
                        minor = (diagonal[k] - tried[k]) * minors[k] - coupling[k] * earlier[k]
                        passed[k] += (minor < 0) != (minors[k] < 0)
                        earlier[k], minors[k] = minors[k], minor
                for k in range(size):
                    roots[k] += stride * (passed[k] <= mode)
            for k in range(size):
                hertz[first + k, mode] = roots[k] * _HIGHEST / (2 * math.pi)
