"""A talker's body as a few numbers that a search can change."""

import math
from typing import NamedTuple

import msgspec
import numpy as np

from evosynth.common.types import Floats
from evosynth.voice.speakers import DIMENSIONS, TAILORED, Anatomy, Fold, Speaker, oversampling_for


class Trait(NamedTuple):
    """The log of a factor on a body's quantity; for the anatomy, a change in units of `_RESHAPING`."""

    name: str
    low: float
    high: float


TRAITS = (
    Trait("size", math.log(0.7), math.log(1.25)),
    Trait("palate", -1.0, 1.0),
    Trait("mouth", -1.0, 1.0),
    Trait("lips", -1.0, 1.0),
    Trait("tongue blade", -1.0, 1.0),
    Trait("fold length", math.log(0.4), math.log(2.0)),
    Trait("lower thickness", math.log(2 / 3), math.log(1.6)),
    Trait("upper thickness", math.log(2 / 3), math.log(1.6)),
    Trait("stiffness", math.log(0.35), math.log(3.0)),
    Trait("natural frequency", math.log(0.25), math.log(3.5)),
    Trait("upper mass", math.log(0.2), math.log(3.5)),
    Trait("upper stiffness", math.log(0.25), math.log(2.5)),
)
"""Relative to `REFERENCE`. The sizes are those of a child of about six and of a very tall man."""
SIZE, ANATOMY, FOLDS, FREQUENCY = 0, slice(1, 5), slice(5, 12), 9
LOWEST, HIGHEST = np.array([trait[1:] for trait in TRAITS]).T

_RESHAPING = np.array(
    [
        [changes.get(name, 0.0) * 1e-3 for name in DIMENSIONS]
        for changes in (
            {"palate_radius": 3, "alveoli_y": 1.5},
            {"alveoli_x": 4, "upper_teeth_x": 5, "lower_teeth_radius": 5, "tip_length": 4},
            {"lower_lip_dx": 3, "upper_lip_dx": 3},
            {"tip_length": 5},
        )
    ]
)
_FREQUENCY, _STIFFNESS = 80.0, 20.0
_FOLD = Fold(3e-3, _STIFFNESS / (2 * math.pi * _FREQUENCY) ** 2, _STIFFNESS)
REFERENCE = Speaker(TAILORED, 1.0, 0.01, _FOLD, _FOLD, 9)
REFERENCE_F0 = 190.0


def fold_traits(speaker: Speaker) -> Floats:
    """The (7,) `FOLDS` of any speaker."""

    def quantities(speaker: Speaker) -> Floats:
        lower, upper = speaker.lower_fold, speaker.upper_fold
        thickness, frequency = (lower.thickness, upper.thickness), math.sqrt(lower.stiffness / lower.mass)
        ratios = upper.mass / lower.mass, upper.stiffness / lower.stiffness
        return np.log([speaker.fold_length, *thickness, lower.stiffness, frequency, *ratios])

    return quantities(speaker) - quantities(REFERENCE)


def usual_pitch(speaker: Speaker) -> float:
    """Roughly the F0 of its folds without tension."""
    if speaker.pitch_range:
        return sum(speaker.pitch_range) / 2
    return float(
        np.clip(round(REFERENCE_F0 * math.exp(fold_traits(speaker)[FREQUENCY - FOLDS.start]), -1), 80, 300)
    )


def traits_to_dimensions(traits: Floats) -> Floats:
    """(..., 18) `Speaker.dimensions` from (..., 12) traits."""
    dimensions = (REFERENCE.dimensions + traits[..., ANATOMY] @ _RESHAPING) * np.exp(traits[..., [SIZE]])
    dimensions[..., 1] = REFERENCE.anatomy.lower_teeth_angle
    return np.asarray(dimensions)


def traits_to_speaker(traits: Floats, oversampling: int | None = None) -> Speaker:
    """With numbers of four digits. By default it has the least oversampling that is safe."""

    def short(value: float) -> float:
        return float(f"{value:.4g}")

    length, lower_thickness, upper_thickness, stiffness, frequency, heavier, stiffer = np.exp(traits[FOLDS])
    mass, stiffness = _FOLD.mass * stiffness / frequency**2, _STIFFNESS * stiffness
    lower = Fold(*map(short, (_FOLD.thickness * lower_thickness, mass, stiffness)))
    upper = Fold(*map(short, (_FOLD.thickness * upper_thickness, heavier * mass, stiffer * stiffness)))
    changes = zip(DIMENSIONS, REFERENCE.dimensions, traits[ANATOMY] @ _RESHAPING, strict=True)
    anatomy = msgspec.structs.replace(
        Anatomy(), **{name: short(usual + change) for name, usual, change in changes if change}
    )
    size = short(math.exp(traits[SIZE]))
    oversampling = oversampling or oversampling_for(size, min(lower.thickness, upper.thickness))
    length = short(REFERENCE.fold_length * length)
    return Speaker(TAILORED, size, length, lower, upper, oversampling, anatomy=anatomy)
