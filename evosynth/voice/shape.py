"""From muscles to the mid-sagittal shape of the tract (Mermelstein 1973, as Praat has it).

Points are complex numbers in metres: the real axis points forward and the imaginary axis up.
"""

import cmath
import math

import numba
import numpy as np
from numpy.typing import NDArray

from evosynth.common.types import Floats
from evosynth.voice.muscles import settings_to_genes

STATIONS = 27
_INNER_POINTS = 15
_ARC = 5  # the piece of the inner contour that follows the tongue's circle
_TONGUE_RADIUS = 20

Points = NDArray[np.complex128]

ARTICULATORS = np.array(
    [
        settings_to_genes(weights)
        for weights in (
            {"Stylohyoid": 20, "Sternohyoid": -20},  # hyoid lift (mm)
            {"Sphincter": 5},  # pharynx squeeze (mm)
            {"Masseter": 0.15, "Mylohyoid": -0.2},  # jaw angle
            {"Genioglossus": 10, "Styloglossus": -10},  # tongue forward (mm)
            {"Styloglossus": 5, "Hyoglossus": -10},  # tongue up (mm)
            {"UpperTongue": 1, "LowerTongue": -1},  # tip angle
            {"OrbicularisOris": 1},  # rounding
        )
    ]
)
"""(7, 28): the genes shape the tract only through these sums."""


def genes_to_articulators(genes: Floats) -> Floats:
    """(..., 28) to (..., 7). Unlike a BLAS product, a row's rounding does not depend on its neighbours."""
    return np.asarray((genes[..., np.newaxis, :] * ARTICULATORS).sum(axis=-1))


@numba.njit(error_model="numpy")
def _towards(angle: float) -> complex:
    return complex(math.cos(angle), math.sin(angle))


@numba.njit(error_model="numpy")
def _norm(vector: complex) -> float:
    return math.sqrt(vector.real**2 + vector.imag**2)


@numba.njit(error_model="numpy")
def _cross(first: complex, second: complex) -> float:
    return first.real * second.imag - first.imag * second.real


@numba.njit(error_model="numpy")
def _tangent(point: complex, body: complex, radius: float) -> tuple[float, complex]:
    """The length and direction of the tangent from a point to the tongue's circle."""
    distance = max(_norm(body - point), radius)
    return math.sqrt(distance**2 - radius**2), _towards(
        cmath.phase(body - point) + math.asin(radius / distance)
    )


@numba.njit(cache=True, error_model="numpy")
def trace_contours(articulators: Floats, mm: float, inner: Points, outer: Points) -> complex:
    """Fill the 15 points of the inner contour and the 27 of the outer. Returns the tongue's centre."""
    lift, squeeze, jaw = articulators[0] * mm, articulators[1] * mm, articulators[2]
    tip, rounding = articulators[5], articulators[6]
    hinge, radius, chin = (-75 + 53j) * mm, _TONGUE_RADIUS * mm, jaw - 0.3
    body = hinge + 81 * mm * _towards(jaw - 0.6) + complex(articulators[3], articulators[4]) * mm
    lip_length = 10 * mm + 0.02 * rounding - 0.005

    larynx = complex(-squeeze, lift)
    inner[0] = (-14 - 53j) * mm + larynx + squeeze / 2
    inner[1] = (-20 - 33j) * mm + larynx
    inner[2] = (-20 - 26j) * mm + larynx
    inner[3] = (-16 - 26j) * mm + larynx
    reach, direction = _tangent(inner[3], body, radius)
    inner[4] = inner[3] + direction * complex(reach / 2, 0.57 * (34.8 * mm - reach))
    reach, direction = _tangent(inner[4], body, radius)
    inner[5] = inner[4] + reach * direction
    inner[6] = body + radius * _towards(1.73 + chin)
    inner[7] = inner[6] + 34 * mm * _towards(chin + 0.004 * (_norm(body - hinge) - 86 * mm) + tip)
    teeth = hinge + 113 * mm * _towards(chin)
    inner[8] = teeth + (-9 - 11j) * mm
    inner[9] = teeth + (-4 - 11j) * mm
    inner[10] = teeth
    inner[11] = teeth + 1j * (-4 * mm + 0.01 * rounding)
    inner[12] = inner[11] + lip_length
    inner[13] = inner[12] + (0.005 - 0.005j)
    inner[14] = teeth + (0.005 - 0.03j)

    glottis, throat = (-22 - 53j) * mm + larynx, (-26 - 40j) * mm + larynx
    outer[0], outer[1], outer[2] = glottis, 0.8 * glottis + 0.2 * throat, 0.4 * glottis + 0.6 * throat
    for i in range(10):
        outer[3 + i] = complex(-34 * mm + squeeze, throat.imag + (i + 0.5) * (23 * mm - throat.imag) / 10)
    palate = math.hypot(31.0, 23.0) * mm
    turn = _towards((cmath.phase(outer[12]) - math.pi / 2) / 6)
    outer[18] = 1j * palate
    for i in range(5):
        outer[17 - i] = outer[18 - i] * turn
    for i in range(3):
        forward = 6 * (i + 1) * mm
        outer[19 + i] = complex(forward, math.sqrt(palate**2 - forward**2))
    outer[22], outer[23], outer[24] = (24 + 30.2j) * mm, (30 + 28.1j) * mm, (36 + 26j) * mm
    upper_lip = (36 + 30j) * mm - 0.01j * rounding
    outer[25] = upper_lip + 0.25 * (lip_length + 0.005)
    outer[26] = upper_lip + 0.75 * (lip_length + 0.005) + 0.0025j
    return complex(body)


@numba.njit(error_model="numpy")
def _is_on_arc(start: complex, end: complex, spoke: complex) -> bool:
    """Whether `spoke` lies on the way anticlockwise from `start` to `end`."""
    if _cross(start, end) >= 0:
        return _cross(start, spoke) >= 0 and _cross(spoke, end) >= 0
    return _cross(start, spoke) >= 0 or _cross(spoke, end) >= 0


@numba.njit(error_model="numpy")
def _width(station: complex, inner: Points, body: complex, radius: float) -> float:
    """The distance to the inner contour, negative where the walls press together."""
    from_centre = _norm(station - body)
    on_arc = _is_on_arc(inner[_ARC + 1] - body, inner[_ARC] - body, station - body)
    squared = (from_centre - radius) ** 2 if on_arc else math.inf
    winding = 0
    for piece in range(_INNER_POINTS):
        start, end = inner[piece], inner[(piece + 1) % _INNER_POINTS]
        side, offset = end - start, station - start
        if (start.imag <= station.imag) != (end.imag <= station.imag) and _cross(
            side, offset
        ) * side.imag > 0:
            winding += 1 if side.imag > 0 else -1
        if piece not in (_ARC, _INNER_POINTS - 1):
            along = (offset.real * side.real + offset.imag * side.imag) / (
                side.real**2 + side.imag**2 + 1e-30
            )
            miss = offset - min(max(along, 0.0), 1.0) * side
            squared = min(squared, miss.real**2 + miss.imag**2)
    return -math.sqrt(squared) if winding or from_centre < radius else math.sqrt(squared)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _fill_sections(articulators: Floats, mm: Floats, points: Points, widths: Floats, lengths: Floats) -> None:
    inner, outer = points[0], points[1]
    for row in range(len(articulators)):
        body = trace_contours(articulators[row], mm[row], inner, outer)
        for i in range(STATIONS):
            station = outer[i]
            widths[row, i] = _width(station, inner, body, _TONGUE_RADIUS * mm[row])
            inward = (
                -1j if station.real >= 0 else 1 + 0j if station.imag <= 0 else station * (-1 / _norm(station))
            )
            outer[i] = station + 0.5 * widths[row, i] * inward
        for i in range(STATIONS):
            before, after = max(i - 1, 0), min(i + 1, STATIONS - 1)
            lengths[row, i] = _norm(outer[after] - outer[before]) / (after - before)


def tract_sections(articulators: Floats, size: Floats | float) -> tuple[Floats, Floats]:
    """The (..., 27) widths and lengths from glottis to lips, for (..., 7) articulators."""
    batch = articulators.shape[:-1]
    rows = np.array(articulators.reshape(-1, len(ARTICULATORS)), dtype=float, order="C")
    mm = (np.full(batch, 1e-3) * size).ravel()
    widths, lengths = np.empty((2, len(rows), STATIONS))
    _fill_sections(rows, mm, np.empty((2, STATIONS), complex), widths, lengths)
    return widths.reshape(*batch, STATIONS), lengths.reshape(*batch, STATIONS)


def outline(genes: Floats, size: float) -> tuple[Points, Points]:
    """The inner and outer walls for (28,) genes, as lines to draw."""
    inner, outer = np.empty(_INNER_POINTS, complex), np.empty(STATIONS, complex)
    body = trace_contours(genes_to_articulators(genes), size * 1e-3, inner, outer)
    back, front = inner[_ARC] - body, inner[_ARC + 1] - body
    arc = body + front * np.exp(1j * np.linspace(np.angle(back / front) % (2 * np.pi), 0, 16))
    return np.concatenate([inner[:_ARC], arc, inner[_ARC + 2 :]]), outer
