"""Praat's three speakers, and the constants by which one speaker differs from another."""

import math

import msgspec
import numpy as np

from evosynth.common.types import Floats

TAILORED = "tailored"
RATE = 22050
SPEED_OF_SOUND = 353.0


class Fold(msgspec.Struct, frozen=True):
    """One of the two masses of the vocal folds, in SI units."""

    thickness: float
    mass: float
    stiffness: float


class Anatomy(msgspec.Struct, frozen=True):
    """The fields of a Praat Speaker that shape tract and nose. Lengths are metres at size 1."""

    lower_teeth_angle: float = -0.3
    velum_y: float = 0.023
    palate_radius: float = math.sqrt(0.031**2 + 0.023**2)
    tip_length: float = 0.034
    neutral_body_distance: float = 0.086
    lower_teeth_radius: float = 0.113
    cavity_dx1: float = -0.009
    cavity_dx2: float = -0.004
    cavity_dy: float = -0.011
    lower_lip_dx: float = 0.010
    lower_lip_dy: float = -0.004
    alveoli_x: float = 0.024
    alveoli_y: float = 0.0302
    upper_teeth_x: float = 0.036
    upper_teeth_y: float = 0.026
    upper_lip_dx: float = 0.010
    upper_lip_dy: float = 0.004
    nose_length: float = 0.007  # of each of its 14 tubes
    nose_depth: float = 0.014
    nose_widths: tuple[float, ...] = tuple(
        width / 1000 for width in (18, 16, 14, 20, 23, 20, 35, 35, 30, 22, 16, 10, 12, 13)
    )


DIMENSIONS = ("size", *Anatomy.__struct_fields__[:-3])


class Speaker(msgspec.Struct, frozen=True):
    """A body for the synthesiser. `size` scales every length except those of the folds."""

    name: str
    size: float
    fold_length: float
    lower_fold: Fold
    upper_fold: Fold
    oversampling: int
    pitch_range: tuple[float, float] | None = None
    """Roughly what Cricothyroid spans in the main register, in hertz, if that is known."""
    glottis_range: tuple[float, float] = (-0.5, 0.5)
    """The glottal rest widths at which it should voice, in millimetres. Stored results have it."""
    anatomy: Anatomy = Anatomy()

    def nearest_f0(self, f0: float) -> float:
        return min(max(f0, self.pitch_range[0]), self.pitch_range[1]) if self.pitch_range else f0

    @property
    def is_stock(self) -> bool:
        """Whether it is one of Praat's own."""
        return self.name in SPEAKERS

    @property
    def dimensions(self) -> Floats:
        """(18,) values of `DIMENSIONS`: the size, an angle, and the tract's lengths in metres."""
        angle, *lengths = msgspec.structs.astuple(self.anatomy)[: len(DIMENSIONS) - 1]
        return np.array([self.size, angle, *(length * self.size for length in lengths)])

    @property
    def millimetre(self) -> float:
        """A millimetre of the reference anatomy, in metres of this one."""
        return self.size * 1e-3

    @property
    def step_length(self) -> float:
        """How far sound travels in one time step. A shorter tube makes the sound wrong, or NaN."""
        return SPEED_OF_SOUND / (RATE * self.oversampling)


SPEAKERS = {
    "male": Speaker("male", 1.1, 0.018, Fold(2e-3, 1e-4, 12), Fold(1e-3, 5e-5, 4), 25, (80, 145)),
    "female": Speaker("female", 1.0, 0.010, Fold(1.4e-3, 2e-5, 10), Fold(0.7e-3, 1e-5, 4), 25, (130, 260)),
    # At Praat's default oversampling of 25 the child's sound is NaN.
    "child": Speaker("child", 0.7, 0.006, Fold(0.7e-3, 3e-6, 6), Fold(0.3e-3, 2e-6, 2), 60, (250, 480)),
}


def oversampling_for(size: float, thinnest_fold: float) -> int:
    """The fewest time steps in a sample that keep the folds, and a fit's shortest section, stable."""
    shortest = min(thinnest_fold, 2.0e-3, 2.4e-3 * size)
    return math.ceil(SPEED_OF_SOUND / (RATE * 0.9 * shortest))


def sample_count(duration: float) -> int:
    """Praat rounds halves up."""
    return math.floor(duration * RATE + 0.5)
