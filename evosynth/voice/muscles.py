"""The 28 genes, and muscle activity over time."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from evosynth.common.errors import EvosynthError
from evosynth.common.types import Floats

MUSCLES = (
    "Interarytenoid", "Cricothyroid", "Vocalis", "Thyroarytenoid", "PosteriorCricoarytenoid",
    "LateralCricoarytenoid", "Stylohyoid", "Sternohyoid", "Thyropharyngeus", "LowerConstrictor",
    "MiddleConstrictor", "UpperConstrictor", "Sphincter", "Hyoglossus", "Styloglossus", "Genioglossus",
    "UpperTongue", "LowerTongue", "TransverseTongue", "VerticalTongue", "Risorius", "OrbicularisOris",
    "LevatorPalatini", "TensorPalatini", "Masseter", "Mylohyoid", "LateralPterygoid", "Buccinator",
)  # fmt: skip
"""Praat's muscles in Praat's order, without Lungs. A gene is the activity of one, in [-1, 1]."""

INERT_MUSCLES = (
    "Vocalis", "Thyroarytenoid", "Thyropharyngeus", "LowerConstrictor", "MiddleConstrictor",
    "UpperConstrictor", "TransverseTongue", "VerticalTongue", "Risorius", "TensorPalatini",
    "LateralPterygoid", "Buccinator",
)  # fmt: skip
"""Praat accepts these and ignores them."""


def muscle_index(name: str) -> int:
    """The position of a muscle among the genes, in any letter case."""
    lowered = [muscle.lower() for muscle in MUSCLES]
    if name.strip().lower() in lowered:
        return lowered.index(name.strip().lower())
    nearest = difflib.get_close_matches(name.lower(), lowered, n=1)
    hint = f"; did you mean {MUSCLES[lowered.index(nearest[0])]}?" if nearest else "."
    raise EvosynthError(f"{name!r} is not one of the 28 muscles{hint}")


def settings_to_genes(settings: Mapping[str, float]) -> Floats:
    """(28,) genes from activities by name; the other muscles are 0.

    >>> settings_to_genes({"Cricothyroid": 0.3})[:3]
    array([0. , 0.3, 0. ])
    """
    genes = np.zeros(len(MUSCLES))
    for name, activity in settings.items():
        genes[muscle_index(name)] = activity
    return genes


def genes_to_settings(genes: Floats) -> dict[str, float]:
    """(28,) genes by name."""
    return dict(zip(MUSCLES, genes.tolist(), strict=True))


@dataclass(frozen=True)
class Breath:
    """The activity of Lungs at a few times. It is linear between them and constant afterwards."""

    times: tuple[float, ...]
    lungs: tuple[float, ...]
    pressures: tuple[float, ...] = ()
    """The pascals in the lungs for which it was planned, if it was."""


PAPER_BREATH = Breath(times=(0.0, 0.1), lungs=(0.15, 0.0))


@dataclass(frozen=True)
class Artword:
    """Muscle activity, linear between `times`, which run from 0 to the end of the sound."""

    times: Floats  # (knots,)
    lungs: Floats  # (knots,)
    genes: Floats  # (knots, 28)

    @classmethod
    def through(cls, times: Floats, genes: Floats, *, duration: float, breath: Breath = PAPER_BREATH) -> Self:
        """Pass through (via-points, 28) genes at increasing `times`, and hold still before and after."""
        knots = np.unique(np.minimum([0.0, *times, *breath.times, duration], duration))
        return cls(knots, np.interp(knots, breath.times, breath.lungs), _interpolate(knots, times, genes))

    @classmethod
    def steady(cls, genes: Floats, *, duration: float, breath: Breath = PAPER_BREATH) -> Self:
        """Hold (28,) genes throughout."""
        return cls.through(np.zeros(1), genes[np.newaxis], duration=duration, breath=breath)

    @property
    def duration(self) -> float:
        return float(self.times[-1])

    def genes_at(self, times: Floats) -> Floats:
        """(times, 28) activities."""
        return _interpolate(times, self.times, self.genes)


def _interpolate(times: Floats, knots: Floats, genes: Floats) -> Floats:
    position = np.interp(times, knots, np.arange(len(knots)))
    before = position.astype(int)
    after = np.minimum(before + 1, len(knots) - 1)
    return np.asarray(genes[before] + (position - before)[:, np.newaxis] * (genes[after] - genes[before]))
