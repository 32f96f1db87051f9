"""From muscles to the mid-sagittal shape of the tract (Mermelstein 1973, as Praat has it).

Points are complex numbers in metres: the real axis points forward and the imaginary axis up.
"""

import cmath
import math
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from evosynth.common.types import Floats
from evosynth.voice.muscles import settings_to_genes
from evosynth.voice.speakers import Speaker

STATIONS = 27
_INNER_POINTS = 15
_ARC = 5  # the piece of the inner contour that follows the tongue's circle
_TONGUE_RADIUS = 20
_FLESH_POINTS = 13  # of the inner contour, from the larynx to the edge of the lip
_PALATE = np.exp(1j * np.linspace(2.5, 1.1, 12))  # from the velum to the alveolar ridge
POSSIBLE_WITHIN = 2e-3
"""Metres by which outlines may cross. Praat's own [a] has a small crossing at the root of the tongue."""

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
SHAPING = np.flatnonzero(ARTICULATORS.any(axis=0))
"""The eleven genes that shape the tract."""


def genes_to_articulators(genes: Floats) -> Floats:
    """(..., 28) to (..., 7). Unlike a BLAS product, a row's rounding does not depend on its neighbours."""
    return np.asarray(np.einsum("...g,ag->...a", genes, ARTICULATORS))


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
def trace_contours(articulators: Floats, dimensions: Floats, inner: Points, outer: Points) -> complex:
    """Fill the 15 points of the inner contour and the 27 of the outer. Returns the tongue's centre.

    `dimensions` are those of a `Speaker`.
    """
    size, teeth_angle, velum_y, palate, tip_length, neutral_distance, teeth_radius = dimensions[:7]
    cavity_dx1, cavity_dx2, cavity_dy, lower_lip_dx, lower_lip_dy = dimensions[7:12]
    alveoli_x, alveoli_y, upper_teeth_x, upper_teeth_y, upper_lip_dx, upper_lip_dy = dimensions[12:18]
    mm = 1e-3 * size
    lift, squeeze, jaw = articulators[0] * mm, articulators[1] * mm, articulators[2]
    tip, rounding = articulators[5], articulators[6]
    hinge, radius, chin = (-75 + 53j) * mm, _TONGUE_RADIUS * mm, jaw + teeth_angle
    body = hinge + 81 * mm * _towards(jaw - 0.6) + complex(articulators[3], articulators[4]) * mm
    protrusion = 0.02 * rounding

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
    inner[7] = inner[6] + tip_length * _towards(chin + 0.004 * (_norm(body - hinge) - neutral_distance) + tip)
    teeth = hinge + teeth_radius * _towards(chin)
    inner[8] = teeth + complex(cavity_dx1, cavity_dy)
    inner[9] = teeth + complex(cavity_dx2, cavity_dy)
    inner[10] = teeth
    inner[11] = teeth + 1j * (lower_lip_dy + 0.01 * rounding)
    inner[12] = inner[11] + lower_lip_dx + protrusion - 0.005
    inner[13] = inner[12] + (0.005 - 0.005j)
    inner[14] = teeth + (0.005 - 0.03j)

    glottis, throat = (-22 - 53j) * mm + larynx, (-26 - 40j) * mm + larynx
    outer[0], outer[1], outer[2] = glottis, 0.8 * glottis + 0.2 * throat, 0.4 * glottis + 0.6 * throat
    for i in range(10):
        outer[3 + i] = complex(-34 * mm + squeeze, throat.imag + (i + 0.5) * (velum_y - throat.imag) / 10)
    turn = _towards((cmath.phase(outer[12]) - math.pi / 2) / 6)
    outer[18] = 1j * palate
    for i in range(5):
        outer[17 - i] = outer[18 - i] * turn
    for i in range(3):
        forward = alveoli_x * (i + 1) / 4
        outer[19 + i] = complex(forward, math.sqrt(palate**2 - forward**2))
    outer[22], outer[24] = complex(alveoli_x, alveoli_y), complex(upper_teeth_x, upper_teeth_y)
    outer[23] = (outer[22] + outer[24]) / 2
    upper_lip = outer[24] + 1j * (upper_lip_dy - 0.01 * rounding)
    outer[25] = upper_lip + 0.25 * (upper_lip_dx + protrusion)
    outer[26] = upper_lip + 0.75 * (upper_lip_dx + protrusion) + 0.0025j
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


@numba.njit(error_model="numpy")
def _overhang(start: complex, end: complex, other_start: complex, other_end: complex) -> float:
    """0 unless two segments cross; then the shortest of the four ends that stick out."""
    side, other, offset = end - start, other_end - other_start, other_start - start
    area = _cross(side, other)
    along, along_other = _cross(offset, other) * area, _cross(offset, side) * area
    if not (0 < along < area * area and 0 < along_other < area * area):
        return 0.0
    along, along_other = along / (area * area), along_other / (area * area)
    return min(min(along, 1 - along) * _norm(side), min(along_other, 1 - along_other) * _norm(other))


@numba.njit(error_model="numpy")
def _tangle(inner: Points) -> float:
    """How far the tongue passes through the larynx, floor or lower teeth, or the lip turns inside out."""
    larynx, root, tip, floor = inner[1].imag, inner[4].imag, inner[7].imag, inner[8].imag
    worst = max(0.0, larynx - root, floor - tip, inner[11].real - inner[12].real)
    for piece in range(_FLESH_POINTS - 1):
        for other in range(piece + 2, _FLESH_POINTS - 1):
            worst = max(worst, _overhang(inner[piece], inner[piece + 1], inner[other], inner[other + 1]))
    return worst


@numba.njit(error_model="numpy")
def _piercing(inner: Points, outer: Points) -> float:
    """How far the tongue or lip passes through the roof of the mouth or the upper teeth."""
    worst, start = 0.0, outer[18].imag * _PALATE[0]
    for index in range(1, len(_PALATE) + 2):
        end = (
            outer[18].imag * _PALATE[index]
            if index < len(_PALATE)
            else outer[22 + 2 * (index - len(_PALATE))]
        )
        for piece in range(_ARC - 1, _FLESH_POINTS - 1):
            worst = max(worst, _overhang(inner[piece], inner[piece + 1], start, end))
        start = end
    return worst


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _fill_tracts(
    articulators: Floats, dimensions: Floats, points: Points, widths: Floats, lengths: Floats, faults: Floats
) -> None:
    inner, outer = points[0], points[1]
    for row in range(len(articulators)):
        body = trace_contours(articulators[row], dimensions[row], inner, outer)
        faults[row, 0], faults[row, 1] = _tangle(inner), _piercing(inner, outer)
        for i in range(STATIONS):
            station = outer[i]
            widths[row, i] = _width(station, inner, body, _TONGUE_RADIUS * 1e-3 * dimensions[row, 0])
            inward = (
                -1j if station.real >= 0 else 1 + 0j if station.imag <= 0 else station * (-1 / _norm(station))
            )
            outer[i] = station + 0.5 * widths[row, i] * inward
        for i in range(STATIONS):
            before, after = max(i - 1, 0), min(i + 1, STATIONS - 1)
            lengths[row, i] = _norm(outer[after] - outer[before]) / (after - before)


class Tract(NamedTuple):
    """In metres. The sections run from the glottis to the lips."""

    widths: Floats  # (..., 27), negative where the walls press together
    lengths: Floats  # (..., 27)
    tangle: Floats  # (...) how far the tongue is through larynx, floor or teeth, or the lip inside out
    piercing: Floats  # (...) how far it is through the roof, as it may be in a closure

    @property
    def impossibility(self) -> Floats:
        """(...) A vowel's tract is possible up to `POSSIBLE_WITHIN`."""
        return np.maximum(self.tangle, self.piercing)


def articulators_to_tract(articulators: Floats, dimensions: Floats) -> Tract:
    """For (..., 7) articulators and the (..., 18) dimensions of speakers, which broadcast."""
    batch = np.broadcast_shapes(articulators.shape[:-1], dimensions.shape[:-1])
    rows, bodies = (
        np.array(np.broadcast_to(each, (*batch, each.shape[-1])), float, order="C").reshape(
            -1, each.shape[-1]
        )
        for each in (articulators, dimensions)
    )
    widths, lengths = np.empty((2, len(rows), STATIONS))
    faults = np.empty((len(rows), 2))
    _fill_tracts(rows, bodies, np.empty((2, STATIONS), complex), widths, lengths, faults)
    return Tract(
        widths.reshape(*batch, STATIONS),
        lengths.reshape(*batch, STATIONS),
        faults[:, 0].reshape(batch),
        faults[:, 1].reshape(batch),
    )


def genes_to_tract(genes: Floats, speaker: Speaker) -> Tract:
    """For (..., 28) genes."""
    return articulators_to_tract(genes_to_articulators(genes), speaker.dimensions)


def outline(genes: Floats, speaker: Speaker) -> tuple[Points, Points]:
    """The inner and outer walls for (28,) genes, as lines to draw."""
    inner, outer = np.empty(_INNER_POINTS, complex), np.empty(STATIONS, complex)
    body = trace_contours(genes_to_articulators(genes), speaker.dimensions, inner, outer)
    back, front = inner[_ARC] - body, inner[_ARC + 1] - body
    arc = body + front * np.exp(1j * np.linspace(np.angle(back / front) % (2 * np.pi), 0, 16))
    return np.concatenate([inner[:_ARC], arc, inner[_ARC + 2 :]]), outer
