"""Praat's three speakers, and the constants by which one speaker differs from another."""

import math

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

    def nearest_f0(self, f0: float) -> float:
        return min(max(f0, self.pitch_range[0]), self.pitch_range[1])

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


def tailored_speaker(*, size: float, f0: float) -> Speaker:
    """A speaker whose folds vibrate near `f0` with Cricothyroid at 0, whatever the tract's shape.

    The constants came from a search for steady voicing and readable formants. The folds are thicker
    than Praat's own, which also lets the speaker run at a third of the oversampling.
    """
    stiffness = float(f"{18.5 * (f0 / 200) ** 0.15:.4g}")
    mass = float(f"{stiffness / (math.pi * f0) ** 2:.4g}")
    lower, upper = Fold(2.0e-3, mass, stiffness), Fold(2.2e-3, 2 * mass, round(0.85 * stiffness, 2))
    oversampling = math.ceil(SPEED_OF_SOUND / (RATE * 0.9 * float(shortest_section(size))))
    return Speaker(TAILORED, size, 0.0105, lower, upper, oversampling, (round(0.7 * f0), round(1.35 * f0)))


def shortest_section(size: Floats | float) -> Floats:
    """The length that a fit keeps every tube above, so that a tailored speaker stays stable."""
    return np.asarray(np.minimum(2.0e-3, 2.4e-3 * size))


def sample_count(duration: float) -> int:
    """Praat rounds halves up."""
    return math.floor(duration * RATE + 0.5)
