"""The vocal tract and the ear of both models (de Boer 2001, as printed by Oudeyer 2005).

An articulation is (position, height, rounding) in the unit cube: 0 is front, open and spread. A percept
is (F1, effective F2) in Bark.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from evosynth.common.errors import EvosynthError
from evosynth.common.types import Floats
from evosynth.emergence.compiling import helper, inlined, kernel

Articulation = tuple[float, float, float]
Percept = tuple[float, float]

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
# The neural maps live in the unit square, which these bounds stretch over everything the tract can say.
LOWEST_PERCEPT = (1.8, 7.8)
PERCEPT_SPAN = (6.1, 7.9)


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


@helper
def resonate(articulation: Articulation) -> tuple[float, float, float, float]:
    """F1 to F4 in hertz."""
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


@helper
def hear(f1: float, f2: float, f3: float, f4: float) -> Percept:
    """The percept of four formants, which need not be in rising order."""
    b1, b2, b3 = _bark(f1), _bark(f2), _bark(f3)
    if b3 - b2 > _CRITICAL_DISTANCE:
        return b1, b2
    b4 = _bark(f4)
    if b4 - b2 > _CRITICAL_DISTANCE:
        weight = (_CRITICAL_DISTANCE - (b3 - b2)) / _CRITICAL_DISTANCE
        return b1, ((2 - weight) * b2 + weight * b3) / 2
    weight = ((b4 - b3) - (b3 - b2)) / (b4 - b2)
    if b3 - b2 < b4 - b3:
        return b1, (weight * b2 + (2 - weight) * b3) / 2 - 1
    return b1, ((2 + weight) * b3 - weight * b4) / 2 - 1


@inlined
def percept_of(articulation: Articulation) -> Percept:
    f1, f2, f3, f4 = resonate(articulation)
    return hear(f1, f2, f3, f4)


@inlined
def squared_distance(one: Percept, other: Percept) -> float:
    first, second = one[0] - other[0], one[1] - other[1]
    return first * first + SECOND_FORMANT_WEIGHT * second * second


@inlined
def _shift(value: float, step: float) -> float:
    moved = value + step
    return 0.0 if moved < 0 else 1.0 if moved > 1 else moved


@helper
def nudge(start: Articulation, sound: Percept, goal: Percept, step: float) -> tuple[Articulation, Percept]:
    """One step of hill climbing: the best of six neighbours and its percept, if it is nearer the goal."""
    best, least = start, squared_distance(sound, goal)
    for move in range(6):
        axis, signed = move >> 1, step if move & 1 else -step
        trial = (
            _shift(start[0], signed if axis == 0 else 0.0),
            _shift(start[1], signed if axis == 1 else 0.0),
            _shift(start[2], signed if axis == 2 else 0.0),
        )
        if trial[0] == start[0] and trial[1] == start[1] and trial[2] == start[2]:
            continue
        heard = percept_of(trial)
        if squared_distance(heard, goal) < least:
            best, sound, least = trial, heard, squared_distance(heard, goal)
    return best, sound


@helper
def climb(start: Articulation, goal: Percept, step: float) -> tuple[Articulation, Percept]:
    """Nudge until no neighbour is nearer the goal."""
    sound = percept_of(start)
    while True:
        before = sound
        start, sound = nudge(start, sound, goal, step)
        if sound[0] == before[0] and sound[1] == before[1]:
            return start, sound


@kernel
def _speak_all(articulations: Floats, formants: Floats, percepts: Floats) -> None:
    for row in range(len(articulations)):
        f1, f2, f3, f4 = resonate((articulations[row, 0], articulations[row, 1], articulations[row, 2]))
        formants[row, 0], formants[row, 1], formants[row, 2], formants[row, 3] = f1, f2, f3, f4
        percepts[row, 0], percepts[row, 1] = hear(f1, f2, f3, f4)


def speak(articulations: ArrayLike) -> tuple[Floats, Floats]:
    """The formants (..., 4) in hertz and the percepts (..., 2) in Bark of articulations (..., 3).

    >>> formants, percept = speak([0, 1, 0])  # [i]
    >>> formants.round().tolist(), percept.round(2).tolist()
    ([252.0, 2202.0, 3242.0, 3938.0], [1.83, 15.62])
    """
    given = np.array(articulations, np.float64, order="C")
    if given.shape[-1:] != (3,) or not np.all((given >= 0) & (given <= 1)):
        raise EvosynthError("An articulation is three numbers from 0 to 1: position, height and rounding.")
    formants, percepts = np.empty((*given.shape[:-1], 4)), np.empty((*given.shape[:-1], 2))
    _speak_all(given.reshape(-1, 3), formants.reshape(-1, 4), percepts.reshape(-1, 2))
    return formants, percepts


def percept_to_square(percepts: Floats) -> Floats:
    """Percepts (..., 2) in Bark as points of a neural map."""
    return np.subtract(percepts, LOWEST_PERCEPT) / PERCEPT_SPAN


def square_to_percept(points: Floats) -> Floats:
    """Points (..., 2) of a neural map as percepts in Bark."""
    return np.multiply(points, PERCEPT_SPAN) + LOWEST_PERCEPT
