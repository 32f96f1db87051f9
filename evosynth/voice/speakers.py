"""Praat's three speakers, and the constants by which one speaker differs from another."""

import math
from typing import NamedTuple

import msgspec
import numpy as np

from evosynth.common.errors import EvosynthError
from evosynth.common.types import Floats

TAILORED = "tailored"
RATE = 22050
SPEED_OF_SOUND = 353.0
NOSE_WIDTHS = (18, 16, 14, 20, 23, 20, 35, 35, 30, 22, 16, 10, 12, 13)  # in the speaker's millimetres


class Fold(msgspec.Struct, frozen=True):
    """One of the two masses of the vocal folds, in SI units."""

    thickness: float
    mass: float
    stiffness: float


class Speaker(msgspec.Struct, frozen=True):
    """A body for the synthesiser. `size` scales every length except those of the folds."""

    name: str
    size: float
    fold_length: float
    lower_fold: Fold
    upper_fold: Fold
    oversampling: int
    pitch_range: tuple[float, float]
    """Roughly what Cricothyroid spans in the main register, in hertz."""
    glottis_range: tuple[float, float] = (-0.5, 0.5)
    """The glottal rest widths at which to look for a voice, in millimetres."""

    def nearest_f0(self, f0: float) -> float:
        return min(max(f0, self.pitch_range[0]), self.pitch_range[1])

    @property
    def is_stock(self) -> bool:
        """Whether the folds are Praat's own, which voice only in patches, and not tailored."""
        return self.name != TAILORED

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


def find_speaker(speaker: str | Speaker) -> Speaker:
    """One of Praat's speakers by name; a Speaker is returned as it is."""
    if isinstance(speaker, Speaker):
        return speaker
    if speaker.lower() not in SPEAKERS:
        raise EvosynthError(f"There is no speaker {speaker!r}; choose male, female or child.")
    return SPEAKERS[speaker.lower()]


class _Folds(NamedTuple):
    """Constants from a search for steady voicing and for formants that read true over many tract shapes."""

    length: float
    thicknesses: tuple[float, float]
    stiffness: float  # of the lower fold, for a voice at 200 Hz
    tuning: float  # the lower fold's natural frequency over F0
    upper_mass: float  # over the lower's
    upper_stiffness: float
    glottis_range: tuple[float, float]


_FIRM = _Folds(0.0105, (2.0e-3, 2.2e-3), 18.5, 0.5, 2.0, 0.85, (-0.23, -0.09))
# With firm folds the second harmonic outweighs the first, and in a high voice it then passes for F1.
_LIGHT = _Folds(0.0069, (2.5e-3, 2.2e-3), 24.0, 0.43, 0.58, 0.8, (0.10, 0.22))
HIGH_VOICE = 170.0
SIZES = (0.5, 1.6)
"""The smallest and the largest tailored speaker."""


def tailored_speaker(*, size: float, f0: float, light: bool | None = None) -> Speaker:
    """A speaker whose folds vibrate near `f0` with Cricothyroid at 0, whatever the tract's shape.

    `light` folds, the default for a high voice, give a stronger fundamental and more noise. Both kinds
    are thicker than Praat's own, which lets the speaker run at a third of the oversampling.
    """
    folds = _LIGHT if (f0 >= HIGH_VOICE if light is None else light) else _FIRM
    stiffness = folds.stiffness * (f0 / 200) ** 0.15
    mass = stiffness / (2 * math.pi * folds.tuning * f0) ** 2
    shares = (1.0, 1.0), (folds.upper_mass, folds.upper_stiffness)
    lower, upper = (
        Fold(thickness, float(f"{heavier * mass:.4g}"), float(f"{stiffer * stiffness:.4g}"))
        for thickness, (heavier, stiffer) in zip(folds.thicknesses, shares, strict=True)
    )
    oversampling = math.ceil(SPEED_OF_SOUND / (RATE * 0.9 * float(shortest_section(size))))
    pitch_range = float(round(0.7 * f0)), float(round(1.35 * f0))
    return Speaker(TAILORED, size, folds.length, lower, upper, oversampling, pitch_range, folds.glottis_range)


def shortest_section(size: Floats | float) -> Floats:
    """The length that a fit keeps every tube above, so that a tailored speaker stays stable."""
    return np.asarray(np.minimum(2.0e-3, 2.4e-3 * size))


def sample_count(duration: float) -> int:
    """Praat rounds halves up."""
    return math.floor(duration * RATE + 0.5)
