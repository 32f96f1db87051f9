"""Moving the tract's muscles until its resonances lie where they are wanted, without any synthesis."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from threadpoolctl import ThreadpoolController

from evosynth.common.types import Floats
from evosynth.evolution.limits import Limits
from evosynth.voice.resonances import tube_resonances
from evosynth.voice.shape import ARTICULATORS, genes_to_articulators, tract_sections
from evosynth.voice.speakers import SIZES, Speaker, shortest_section

SHAPING = np.flatnonzero(ARTICULATORS.any(axis=0))
"""The eleven genes that shape the tract."""

_NARROWEST = 1.5e-3  # a narrower gap hisses, and damps F1 until trackers lose it
_CEILING_WEIGHT = 15
_LONGEST_STEP = 0.4
NUDGES = 1e-2 * np.append(np.abs(ARTICULATORS).max(axis=1), 0.25)
"""The steps in the seven articulators and in log size that give a slope."""
PROBES = np.vstack([np.zeros_like(NUDGES), np.diag(NUDGES)])
"""(9, 8): no step, then each of `NUDGES` alone."""


def resonances(genes: Floats, size: Floats | float) -> Floats:
    """The (..., 8) resonances in Hz of (..., 28) genes."""
    return tube_resonances(*tract_sections(genes_to_articulators(genes), size))


class Headroom(NamedTuple):
    """The ceiling over the sixth resonance at which trackers that fit five poles read a voice best."""

    least: float
    leeway: float  # in log frequency, above the least

    @classmethod
    def of(cls, speaker: Speaker | None) -> Self:
        """In the sound of Praat's own folds, a sixth resonance below the ceiling takes the pole of F1."""
        return cls(0.89, 0.06) if speaker and speaker.is_stock else cls(1.05, 0.03)

    def ceiling(self, sixth_resonance: float, preferred: float) -> float:
        """The formant ceiling for a tract: the preferred one if that is near enough."""
        best = self.least * sixth_resonance
        return preferred if abs(best / preferred - 1) < self.leeway else min(round(best, -2), 10000.0)


@dataclass(frozen=True)
class Aim:
    """A least-squares problem: reach three resonances with an open tract that a tracker can read."""

    ceiling: float
    low: Floats  # (28,) bounds of the genes
    high: Floats
    smallest: float  # bounds of the speaker's size
    largest: float
    headroom: Headroom

    @classmethod
    def first(cls, ceiling: float, limits: Limits, speaker: Speaker | None) -> Self:
        """The aim at the start of a search. Without a `speaker`, the size is free."""
        smallest, largest = SIZES if speaker is None else (speaker.size, speaker.size)
        return cls(ceiling, limits.low, limits.high, smallest, largest, Headroom.of(speaker))

    def misfit(self, articulators: Floats, size: Floats, wanted: Floats) -> Floats:
        """(..., 8) residuals, scaled so that 1 is about as bad as missing a resonance by 1%."""
        return self.tube_misfit(*tract_sections(articulators, size), size, wanted)

    def tube_misfit(self, widths: Floats, lengths: Floats, size: Floats, wanted: Floats) -> Floats:
        """`misfit` for (..., 27) sections, whose lengths may come from another posture."""
        found = np.log(tube_resonances(widths, lengths))
        sixth = np.log(self.ceiling / self.headroom.least)
        excesses = [
            _CEILING_WEIGHT * (found[..., 5] - sixth),
            _CEILING_WEIGHT * (sixth - self.headroom.leeway - found[..., 5]),
            10 * (found[..., 2] + 0.15 - found[..., 3]),
            np.linalg.norm(np.maximum(_NARROWEST - widths, 0), axis=-1) / 2e-4,
            (shortest_section(size) - lengths.min(axis=-1)) / 1e-4,
        ]
        return np.concatenate(
            [100 * (found[..., :3] - np.log(wanted)), np.maximum(np.stack(excesses, axis=-1), 0)], axis=-1
        )

    def steer(
        self, genes: Floats, sizes: Floats, wanted: Floats, *, steps: int, relax: float = 0.0
    ) -> tuple[Floats, Floats, Floats]:
        """Take Levenberg–Marquardt steps from (n, 28) genes and (n,) sizes towards (n, 3) resonances.

        `relax` weighs the muscles' activity against the misfit. Returns genes, sizes and (n,) costs.
        """
        low, high = (
            np.append(self.low[SHAPING], np.log(self.smallest)),
            np.append(self.high[SHAPING], np.log(self.largest)),
        )
        weights = np.append(np.full(len(SHAPING), relax), 0.0)
        start = np.column_stack([genes[:, SHAPING], np.log(sizes)])
        point, cost = descend(
            lambda point: self._linearise(point, wanted), start, low, high, weights=weights, steps=steps
        )
        steered = genes.copy()
        steered[:, SHAPING] = point[:, :-1]
        return steered, np.exp(point[:, -1]), cost

    def _linearise(self, point: Floats, wanted: Floats) -> tuple[Floats, Floats]:
        """The (n, 8) misfit, and its (n, 8, 12) slope along the shaping genes and log size."""
        mixing = np.zeros((len(ARTICULATORS) + 1, point.shape[1]))
        mixing[:-1, :-1], mixing[-1, -1] = ARTICULATORS[:, SHAPING], 1
        probes = (point @ mixing.T)[:, np.newaxis] + PROBES
        misfits = self.misfit(probes[..., :-1], np.exp(probes[..., -1]), wanted[:, np.newaxis])
        return misfits[:, 0], ((misfits[:, 1:] - misfits[:, :1]).mT / NUDGES) @ mixing


def open_blends(shares: Floats, postures: Floats, size: float) -> Floats:
    """(n, 28) blends of (postures, 28) genes, nudged to be as open as the postures are.

    The straight line between two vowels often takes the tongue through the palate or the pharynx wall.
    """
    genes, mixing = shares @ postures, ARTICULATORS[:, SHAPING]
    wanted = shares @ tract_sections(genes_to_articulators(postures), size)[0].min(axis=1)
    probes = genes_to_articulators(genes)[:, np.newaxis] + PROBES[:-1, :-1]

    def linearise(moves: Floats) -> tuple[Floats, Floats]:
        widths = tract_sections(probes + (moves @ mixing.T)[:, np.newaxis], size)[0]
        lacks = np.maximum(wanted[:, np.newaxis, np.newaxis] - widths, 0) / 1e-5
        return lacks[:, 0], ((lacks[:, 1:] - lacks[:, :1]).mT / NUDGES[:-1]) @ mixing

    reach = np.ones(len(SHAPING))
    moves, _ = descend(linearise, 0 * genes[:, SHAPING], -reach, reach, weights=reach, steps=8)
    genes[:, SHAPING] = np.clip(genes[:, SHAPING] + moves, -1, 1)
    return genes


# BLAS's threads would change the last digits, and so the sound, and they stall when a core is busy.
@ThreadpoolController().wrap(limits=1, user_api="blas")  # type: ignore[untyped-decorator]
def descend(
    linearise: Callable[[Floats], tuple[Floats, Floats]],
    start: Floats,
    low: Floats,
    high: Floats,
    *,
    weights: Floats,
    steps: int,
) -> tuple[Floats, Floats]:
    """Bounded Levenberg–Marquardt steps from (n, unknowns) points at once. Returns points and (n,) costs.

    `linearise` gives the residuals and their slopes. The cost adds each unknown's square, by `weights`.
    """
    point = np.clip(start, low, high)
    misfit, slope = linearise(point)
    cost = (misfit**2).sum(axis=1) + point**2 @ weights
    damping = np.full(len(point), 10.0)
    for _ in range(steps):
        gradient = np.einsum("nrg,nr->ng", slope, misfit) + weights * point
        is_free = ~(((point <= low) & (gradient >= 0)) | ((point >= high) & (gradient <= 0)))
        free_slope = slope * is_free[:, np.newaxis]
        curvature = free_slope.mT @ free_slope + np.eye(len(low)) * (weights + damping[:, None, None])
        step = -np.linalg.solve(curvature, (gradient * is_free)[..., np.newaxis])[..., 0]
        step /= np.maximum(np.abs(step).max(axis=1, keepdims=True) / _LONGEST_STEP, 1)
        trial = np.clip(point + step, low, high)
        trial_misfit, trial_slope = linearise(trial)
        trial_cost = (trial_misfit**2).sum(axis=1) + trial**2 @ weights
        better = trial_cost < cost
        point[better], cost[better] = trial[better], trial_cost[better]
        misfit[better], slope[better] = trial_misfit[better], trial_slope[better]
        damping = np.where(better, np.maximum(damping / 3, 1.0), damping * 8)
    return point, cost
