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

COUNT = 8  # one vector register's worth costs no more than three
_LIP_LOAD = 0.01  # metres of air
_NARROWEST = 2e-4  # a closed tract is treated as nearly closed, so that a search can find its way out
_HIGHEST = 2 * math.pi * 16000
_BISECTIONS = 24


def tube_resonances(widths: Floats, lengths: Floats) -> Floats:
    """The (..., 8) lowest resonances in Hz, for (..., 27) widths and lengths."""
    areas = TRACT_DEPTH * np.maximum(widths, _NARROWEST).reshape(-1, STATIONS)
    lengths = np.maximum(lengths, _NARROWEST).reshape(-1, STATIONS)
    lengths[:, VELUM + 1 - FIRST_TRACT] = lengths[:, VELUM - FIRST_TRACT]
    half_masses = lengths / (2 * areas)
    beyond = np.concatenate([half_masses[:, 1:], _LIP_LOAD / areas[:, -1:]], axis=1)
    links = 1 / (half_masses + beyond)
    compliances = areas * lengths / SPEED_OF_SOUND**2
    diagonal = links + 2 * DENSITY * (TRACT_DEPTH * lengths) ** 2 / WALL_MASS
    diagonal[:, 1:] += links[:, :-1]
    couplings = np.zeros_like(links)
    couplings[:, 1:] = links[:, :-1] ** 2 / (compliances[:, :-1] * compliances[:, 1:])
    angular = np.zeros((len(areas), COUNT))
    _bisect(diagonal / compliances, couplings, angular, np.empty((3, COUNT)))
    return angular.reshape(*widths.shape[:-1], COUNT) / (2 * math.pi)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _bisect(diagonal: Floats, couplings: Floats, roots: Floats, scratch: Floats) -> None:
    """The square roots of the lowest eigenvalues of many tridiagonal matrices, by Sturm counts.

    LAPACK takes one matrix at a time and finds every eigenvalue, which costs several times as much.
    """
    for row in range(len(diagonal)):
        stride = _HIGHEST
        for _ in range(_BISECTIONS):
            stride /= 2
            for k in range(COUNT):
                scratch[0, k], scratch[1, k], scratch[2, k] = (roots[row, k] + stride) ** 2, 1.0, 0.0
            for section in range(STATIONS):
                own, coupling = diagonal[row, section], couplings[row, section]
                for k in range(COUNT):
                    pivot = own - scratch[0, k] - coupling / scratch[1, k]
                    scratch[1, k] = pivot
                    scratch[2, k] += pivot < 0
            for k in range(COUNT):
                roots[row, k] += stride * (scratch[2, k] <= k)
