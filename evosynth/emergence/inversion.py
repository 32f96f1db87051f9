"""From a category of the ear back to an articulation that says it."""

import numpy as np

from evosynth.common.types import Floats, Integers
from evosynth.emergence.compiling import helper, kernel
from evosynth.emergence.tract import PUBLISHED, Articulation, Organs, Percept, climb, squared_distance

_NEAR = 0.35**2  # Bark²: articulations that sound this close to a category count as ways to say it
_SAME = 0.02**2


@helper
def _refine(organs: Organs, known: Floats, row: int, goal: Percept) -> tuple[Articulation, float]:
    articulation, step, miss = (known[row, 0], known[row, 1], known[row, 2]), 0.02, np.inf
    while step > 0.0005 and miss > _SAME / 16:
        articulation, sound = climb(organs, articulation, goal, step)
        step, miss = step / 2, squared_distance(sound, goal, organs.f2_weight)
    return articulation, miss


@kernel
def _invert(
    organs: Organs, goals: Floats, known: Floats, sounds: Floats, near: Integers, found: Floats
) -> None:
    for index in range(len(goals)):
        goal = (goals[index, 0], goals[index, 1])
        nearest, least, count = 0, np.inf, 0
        position = height = rounding = 0.0
        for row in range(len(known)):
            distance = squared_distance((sounds[row, 0], sounds[row, 1]), goal, organs.f2_weight)
            if distance < least:
                nearest, least = row, distance
            if distance < _NEAR:
                near[count] = row
                count += 1
                position += known[row, 0]
                height += known[row, 1]
                rounding += known[row, 2]
        # The member nearest the mean, because the mean itself may lie between two ways to say the vowel.
        typical, least = nearest, np.inf
        for member in range(count):
            row = near[member]
            distance = (
                abs(known[row, 0] * count - position)
                + abs(known[row, 1] * count - height)
                + abs(known[row, 2] * count - rounding)
            )
            if distance < least:
                typical, least = row, distance
        best, miss = _refine(organs, known, typical, goal)
        if miss > _SAME:  # The effective second formant has jumps, at which a climb can stick.
            other, other_miss = _refine(organs, known, nearest, goal)
            if other_miss < miss:
                best = other
        found[index, 0], found[index, 1], found[index, 2] = best


def articulate(goals: Floats, known: Floats, sounds: Floats, organs: Organs = PUBLISHED) -> Floats:
    """Articulations (k, 3) for the percepts `goals` (k, 2), in the manner of a speaker's own.

    Many articulations give one percept. The search starts from the most typical of the `known`
    articulations (n, 3) whose percepts `sounds` (n, 2) are near the goal, and climbs from there.
    """
    found = np.empty((len(goals), 3))
    goals, known, sounds = (np.ascontiguousarray(array, np.float64) for array in (goals, known, sounds))
    _invert(organs._replace(focalisation=0.0), goals, known, sounds, np.empty(len(known), np.int64), found)
    return found
