"""From a course's postures to an Artword, and to the tract that Praat will make of it.

Praat keeps the tube lengths of time 0 while their widths move. So posture 0 is never heard: the tract
leaves it at once, and it serves only to set lengths that suit the whole movement.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from evosynth.common.types import Floats
from evosynth.evolution.delivery import Voicing, whole_samples
from evosynth.evolution.moving.course import Course
from evosynth.evolution.paths import Path, blend
from evosynth.voice.muscles import Artword
from evosynth.voice.speakers import RATE
from evosynth.voice.tubes import TRACT_STIFFNESS, WALL_MASS

LAG = round(2 * (WALL_MASS / TRACT_STIFFNESS) ** 0.5, 3)
"""Seconds by which the critically damped walls trail the muscles."""

_LEAVING = 0.005
_SETTLED = 0.12
_CHANGE_COST = 0.2
_FIRST_POSTURE_COST = 0.1
_ON_THE_WAY = np.array([0.04, 0.12, 0.25, 0.75, 0.88, 0.96])


def posture_shares(course: Course, times: Floats) -> Floats:
    """(times, postures): the blend of postures that the walls show at each time."""
    postures = np.eye(course.via_postures.max() + 2)[1 + course.via_postures]
    return np.asarray(blend(times, course.via_times) @ postures)


def path_of(course: Course, smoothness: float) -> Path:
    """The cost on change of command is the integral of its squared rate."""
    widths_from = posture_shares(course, course.checkpoints)
    lengths_from = np.zeros_like(widths_from)
    lengths_from[:, 0] = 1
    moves = np.diff(posture_shares(course, course.via_times), axis=0)
    moves *= np.sqrt(_CHANGE_COST * smoothness / np.diff(course.via_times))[:, np.newaxis]
    leaving = np.sqrt(_FIRST_POSTURE_COST) * (widths_from[0] - lengths_from[0])
    weights = np.repeat(course.goal_weights[:, np.newaxis], 3, axis=1)
    changes, passing = np.vstack([leaving, moves[moves.any(axis=1)]]), None
    if course.segments:  # Joined vowels lie far apart, and a closure can hide right beside one.
        moments = [a.end + _ON_THE_WAY * (b.start - a.end) for a, b in pairwise(course.segments)]
        passing = posture_shares(course, np.concatenate(moments))
    return Path(widths_from, lengths_from, weights, changes, passing)


def settled(voicing: Voicing) -> Voicing:
    """Trim until the walls have left posture 0."""
    return replace(voicing, trim=max(voicing.trim, round(_SETTLED * RATE) / RATE))


def via_points(course: Course, postures: Floats, voicing: Voicing) -> tuple[Floats, Floats]:
    """Times in Praat's untrimmed sound, and the (via-points, 28) genes there."""
    times = np.append([0.0, _LEAVING], (voicing.trim + course.via_times - LAG).round(6))
    return times, postures[[0, 1, *(1 + course.via_postures)]]


def artword_of(course: Course, postures: Floats, voicing: Voicing) -> Artword:
    duration = voicing.trim + whole_samples(course.target.duration)
    return Artword.through(*via_points(course, postures, voicing), duration=duration, breath=voicing.breath)
