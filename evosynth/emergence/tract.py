"""The vocal tract and the ear of both models: de Boer's (2001, as printed by Oudeyer 2005), or a table.

An articulation is (position, height, rounding) in the unit cube: 0 is front, open and spread. A percept
is (F1, effective F2) in Bark.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evosynth.common.errors import EvosynthError
from evosynth.common.types import Floats
from evosynth.emergence.compiling import helper, inlined, kernel

Articulation = tuple[float, float, float]
Percept = tuple[float, float]
Formants = tuple[float, float, float, float]

# [power of position, falling][power of height, falling][formant]: a and b of the factor a + b·rounding.
_TERMS = np.array(
    [
        [
            [(-392, 392), (-1200, 1208), (604, -604), (-1120, 16)],
            [(596, -668), (1320, -1328), (1038, -1178), (1696, -180)],
            [(-146, 166), (118, -158), (246, 566), (500, 522)],
        ],
        [
            [(348, -348), (1864, -1488), (-1150, 1262), (-140, 240)],
            [(-494, 606), (-2644, 1510), (-1443, 1313), (-578, 214)],
            [(141, -175), (-561, 221), (-317, -483), (-692, -419)],
        ],
        [
            [(340, -72), (-670, 490), (1130, -836), (1480, -602)],
            [(-796, 108), (1355, -697), (-315, 44), (-1220, 289)],
            [(708, -38), (1517, -117), (2427, -127), (3678, -178)],
        ],
    ],
    dtype=np.float64,
)
LOG_HERTZ_PER_BARK = 0.1719
_BARK_JOINT = 271.32  # Hz
_CRITICAL_DISTANCE = 3.5  # Bark: formants closer than this are heard as one
SECOND_FORMANT_WEIGHT = 0.3
_LONGEST_CLIMB = 20.0  # sides of the cube
# The neural maps live in the unit square, which these bounds stretch over all that de Boer's tract can say.
LOWEST_PERCEPT = (1.8, 7.8)
PERCEPT_SPAN = (6.1, 7.9)


class Organs(NamedTuple):
    """An agent's tract and ear. The models know them only through this module's functions."""

    tables: Floats = np.zeros((0, 0, 0, 0, 4))
    """(bodies, positions, heights, roundings, 4) F1 to F4 on a grid over the cube. With none, the tract is
    de Boer's polynomials."""
    body: int = 0
    f2_weight: float = SECOND_FORMANT_WEIGHT
    """Of the second number of a percept, in a squared distance."""
    f3_weight: float = 1.0
    """The ear hears F2 itself at 0, and the effective second formant at 1."""
    focalisation: float = 0.0
    """The squared Bark of imitation that an agent gives up for a Bark of `_focality`."""


PUBLISHED = Organs()


@kernel
def in_body(organs: Organs, body: int) -> Organs:
    """Not a `helper`: what it returns holds an array, whose references must be counted."""
    return Organs(organs.tables, body, organs.f2_weight, organs.f3_weight, organs.focalisation)


@inlined
def _formant(index: int, articulation: Articulation) -> float:
    position, height, rounding = articulation
    hertz = 0.0
    for row in range(3):
        factor = 0.0
        for column in range(3):
            factor = (
                factor * height + _TERMS[row, column, index, 0] + _TERMS[row, column, index, 1] * rounding
            )
        hertz = hertz * position + factor
    return hertz


@inlined
def _cell(coordinate: float, nodes: int) -> tuple[int, float]:
    """The node below a coordinate, and the share of the next."""
    place = coordinate * (nodes - 1)
    below = int(place) if place < nodes - 1 else nodes - 2
    return below, place - below


@helper
def _look_up(table: Floats, articulation: Articulation) -> Formants:
    position, back = _cell(articulation[0], table.shape[0])
    height, up = _cell(articulation[1], table.shape[1])
    rounding, out = _cell(articulation[2], table.shape[2])
    f1 = f2 = f3 = f4 = 0.0
    for corner in range(8):
        p, h, r = corner >> 2, corner >> 1 & 1, corner & 1
        share = (back if p else 1 - back) * (up if h else 1 - up) * (out if r else 1 - out)
        node = table[position + p, height + h, rounding + r]
        f1, f2, f3, f4 = (
            f1 + share * node[0],
            f2 + share * node[1],
            f3 + share * node[2],
            f4 + share * node[3],
        )
    return f1, f2, f3, f4


@helper
def resonate(organs: Organs, articulation: Articulation) -> Formants:
    """F1 to F4 in hertz."""
    if len(organs.tables):
        return _look_up(organs.tables[organs.body], articulation)
    return (
        _formant(0, articulation),
        _formant(1, articulation),
        _formant(2, articulation),
        _formant(3, articulation),
    )


@inlined
def _bark(hertz: float) -> float:
    if hertz > _BARK_JOINT:
        return 2 + math.log(hertz / _BARK_JOINT) / LOG_HERTZ_PER_BARK
    return (hertz - 51) / 110


@inlined
def _effective_second(b2: float, f3: float, f4: float) -> float:
    b3 = _bark(f3)
    if b3 - b2 > _CRITICAL_DISTANCE:
        return b2
    b4 = _bark(f4)
    if b4 - b2 > _CRITICAL_DISTANCE:
        weight = (_CRITICAL_DISTANCE - (b3 - b2)) / _CRITICAL_DISTANCE
        return ((2 - weight) * b2 + weight * b3) / 2
    weight = ((b4 - b3) - (b3 - b2)) / (b4 - b2)
    if b3 - b2 < b4 - b3:
        return (weight * b2 + (2 - weight) * b3) / 2 - 1
    return ((2 + weight) * b3 - weight * b4) / 2 - 1


@helper
def hear(formants: Formants, f3_weight: float) -> Percept:
    """The percept of four formants, which need not be in rising order."""
    f1, f2, f3, f4 = formants
    b2 = _bark(f2)
    effective = _effective_second(b2, f3, f4)
    return _bark(f1), effective if f3_weight == 1 else b2 + f3_weight * (effective - b2)


@inlined
def percept_of(organs: Organs, articulation: Articulation) -> Percept:
    return hear(resonate(organs, articulation), organs.f3_weight)


@inlined
def squared_distance(one: Percept, other: Percept, f2_weight: float) -> float:
    first, second = one[0] - other[0], one[1] - other[1]
    return first * first + f2_weight * second * second


@helper
def _focality(formants: Formants) -> float:
    """Higher the nearer F2 is to F1, or to the cluster of F3 and F4, in Bark."""
    b1, b2, cluster = _bark(formants[0]), _bark(formants[1]), _bark(math.sqrt(formants[2] * formants[3]))
    return -min(b2 - b1, cluster - b2)


@inlined
def _shift(value: float, step: float) -> float:
    moved = value + step
    return 0.0 if moved < 0 else 1.0 if moved > 1 else moved


@helper
def nudge(
    organs: Organs, start: Articulation, sound: Percept, goal: Percept, step: float
) -> tuple[Articulation, Percept]:
    """One step of hill climbing: the best of six neighbours and its percept, if it is nearer the goal."""
    best, least = start, squared_distance(sound, goal, organs.f2_weight)
    if organs.focalisation:
        least -= organs.focalisation * _focality(resonate(organs, start))
    for move in range(6):
        axis, signed = move >> 1, step if move & 1 else -step
        trial = (
            _shift(start[0], signed if axis == 0 else 0.0),
            _shift(start[1], signed if axis == 1 else 0.0),
            _shift(start[2], signed if axis == 2 else 0.0),
        )
        if trial[0] == start[0] and trial[1] == start[1] and trial[2] == start[2]:
            continue
        formants = resonate(organs, trial)
        heard = hear(formants, organs.f3_weight)
        cost = squared_distance(heard, goal, organs.f2_weight)
        if organs.focalisation:
            cost -= organs.focalisation * _focality(formants)
        if cost < least:
            best, sound, least = trial, heard, cost
    return best, sound


@helper
def climb(organs: Organs, start: Articulation, goal: Percept, step: float) -> tuple[Articulation, Percept]:
    """Nudge until no neighbour is nearer the goal."""
    sound = percept_of(organs, start)
    # Where a fixed muscle leaves an axis without effect, rounding errors alone could keep a climb going.
    for _ in range(int(_LONGEST_CLIMB / step)):
        before = sound
        start, sound = nudge(organs, start, sound, goal, step)
        if sound[0] == before[0] and sound[1] == before[1]:
            break
    return start, sound


@kernel
def _speak_all(organs: Organs, articulations: Floats, formants: Floats, percepts: Floats) -> None:
    for row in range(len(articulations)):
        hertz = resonate(organs, (articulations[row, 0], articulations[row, 1], articulations[row, 2]))
        formants[row, 0], formants[row, 1], formants[row, 2], formants[row, 3] = hertz
        percepts[row, 0], percepts[row, 1] = hear(hertz, organs.f3_weight)


def speak(articulations: ArrayLike, organs: Organs = PUBLISHED) -> tuple[Floats, Floats]:
    """The formants (..., 4) in hertz and the percepts (..., 2) in Bark of articulations (..., 3).

    >>> formants, percept = speak([0, 1, 0])  # [i]
    >>> formants.round().tolist(), percept.round(2).tolist()
    ([252.0, 2202.0, 3242.0, 3938.0], [1.83, 15.62])
    """
    given = np.array(articulations, np.float64, order="C")
    if given.shape[-1:] != (3,) or not np.all((given >= 0) & (given <= 1)):
        raise EvosynthError("An articulation is three numbers from 0 to 1: position, height and rounding.")
    formants, percepts = np.empty((*given.shape[:-1], 4)), np.empty((*given.shape[:-1], 2))
    _speak_all(organs, given.reshape(-1, 3), formants.reshape(-1, 4), percepts.reshape(-1, 2))
    return formants, percepts


def cube_grid(nodes: tuple[int, int, int]) -> Floats:
    """(n, 3) articulations at even steps, with this many along each axis."""
    return np.asarray(np.indices(nodes).reshape(3, -1).T / (np.array(nodes) - 1))


def percept_to_square(percepts: Floats) -> Floats:
    """Percepts (..., 2) in Bark as points of a neural map."""
    return np.subtract(percepts, LOWEST_PERCEPT) / PERCEPT_SPAN


def square_to_percept(points: Floats) -> Floats:
    """Points (..., 2) of a neural map as percepts in Bark."""
    return np.multiply(points, PERCEPT_SPAN) + LOWEST_PERCEPT
