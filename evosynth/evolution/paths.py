"""Aiming several postures of one speaker together: the via-points of a glide, or the vowels of a set."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from evosynth.common.types import Floats
from evosynth.evolution.aiming import NUDGES, PROBES, SHAPING, Aim, descend
from evosynth.evolution.limits import Limits
from evosynth.voice.muscles import MUSCLES
from evosynth.voice.resonances import tube_resonances
from evosynth.voice.shape import ARTICULATORS, genes_to_articulators, tract_sections
from evosynth.voice.speakers import Speaker, tailored_speaker

_STARTS = 24
_RELAX = 0.3
_RESCUES, _STUCK = 4, 10.0
# One speaker is often pushed to its limits, and would otherwise buy a low F1 by all but closing.
_NEARLY_SHUT, _SHUT_SCALE = 1.3e-3, 5e-5
_MOVES = len(ARTICULATORS)
# Each probe pairs a row of widths with a row of lengths: none nudged, one or the other nudged, or the size.
_WIDTH_PROBES = [0, *range(1, _MOVES + 1), *[0] * _MOVES, _MOVES + 1]
_LENGTH_PROBES = [0, *[0] * _MOVES, *range(1, _MOVES + 1), _MOVES + 1]


def blend(times: Floats, knots: Floats) -> Floats:
    """(times, knots) shares of linear interpolation, which holds still beyond the ends."""
    return np.column_stack([np.interp(times, knots, unit) for unit in np.eye(len(knots))])


def _closure(widths: Floats) -> Floats:
    return np.asarray(np.linalg.norm(np.maximum(_NEARLY_SHUT - widths, 0), axis=-1) / _SHUT_SCALE)


@dataclass(frozen=True)
class Path:
    """How the tract at each checkpoint follows from a few postures."""

    widths_from: Floats  # (checkpoints, postures) shares
    lengths_from: Floats
    weights: Floats  # (checkpoints, 3): how much each of F1–F3 matters there
    changes: Floats  # (rows, postures): differences between postures, whose squares are a cost
    passing: Floats | None = None  # (rows, postures) shares of blends that must only stay open

    @classmethod
    def of_steady_vowels(cls, count: int, *, weights: Floats, stiffness: float = 0.0) -> Self:
        """Separate sounds, each with its own lengths. `stiffness` draws neighbours to like postures."""
        own = np.eye(count)
        return cls(own, own, np.tile(weights, (count, 1)), np.sqrt(stiffness) * np.diff(own, axis=0))

    def sections(self, genes: Floats, size: float) -> tuple[Floats, Floats]:
        """(..., checkpoints, 27) widths and lengths for (..., postures, 28) genes."""
        articulators = genes_to_articulators(genes)
        return (
            tract_sections(self.widths_from @ articulators, size)[0],
            tract_sections(self.lengths_from @ articulators, size)[1],
        )

    def resonances(self, genes: Floats, size: float) -> Floats:
        """(..., checkpoints, 8) in hertz."""
        return tube_resonances(*self.sections(genes, size))

    def change(self, genes: Floats) -> Floats:
        """(...) costs of change of command."""
        return np.asarray(((self.changes @ genes[..., SHAPING]) ** 2).sum(axis=(-2, -1)))

    def steer(
        self,
        aim: Aim,
        genes: Floats,
        sizes: Floats,
        wanted: Floats,
        *,
        steps: int,
        relax: float = 0.0,
        pin_first: bool = False,
    ) -> tuple[Floats, Floats, Floats]:
        """`Aim.steer` for (n, postures, 28) genes and (n, checkpoints, 3) resonances.

        With `pin_first`, posture 0 stays as the first row has it.
        """
        count, postures, _ = genes.shape
        low, high = (
            np.append(np.tile(bound[SHAPING], postures), np.log(size))
            for bound, size in ((aim.low, aim.smallest), (aim.high, aim.largest))
        )
        if pin_first:
            low[: len(SHAPING)] = high[: len(SHAPING)] = genes[0, 0, SHAPING]
        point, costs = descend(
            lambda point: self._linearise(aim, point, wanted),
            np.column_stack([genes[..., SHAPING].reshape(count, -1), np.log(sizes)]),
            low,
            high,
            weights=np.append(np.full(len(low) - 1, relax), 0.0),
            steps=steps,
        )
        steered = genes.copy()
        steered[..., SHAPING] = point[:, :-1].reshape(count, postures, -1)
        return steered, np.exp(point[:, -1]), costs

    def strain(self, aim: Aim, genes: Floats, size: float, wanted: Floats) -> Floats:
        """(checkpoints,) costs of (postures, 28) genes."""
        widths, lengths = self.sections(genes, size)
        misfits = self._misfit(aim, widths[:, np.newaxis], lengths[:, np.newaxis], size, wanted)
        return np.asarray((misfits[:, 0] ** 2).sum(axis=-1))

    def _misfit(
        self, aim: Aim, widths: Floats, lengths: Floats, sizes: Floats | float, wanted: Floats
    ) -> Floats:
        """(..., checkpoints, probes, residuals)."""
        misfits = aim.tube_misfit(widths, lengths, np.asarray(sizes), wanted[..., np.newaxis, :])
        misfits[..., :3] *= np.sqrt(self.weights)[:, np.newaxis]
        return np.concatenate([misfits, _closure(widths)[..., np.newaxis]], axis=-1)

    def _linearise(self, aim: Aim, point: Floats, wanted: Floats) -> tuple[Floats, Floats]:
        """The residuals, and their slope along every posture's shaping genes and log size."""
        count, mixing = len(point), ARTICULATORS[:, SHAPING]
        articulators = point[:, :-1].reshape(count, -1, len(SHAPING)) @ mixing.T
        sizes = np.exp(point[:, -1, None, None] + PROBES[:, -1])
        widths = tract_sections((self.widths_from @ articulators)[:, :, None] + PROBES[:, :-1], sizes)[0]
        sources, source_of = np.unique(self.lengths_from, axis=0, return_inverse=True)
        lengths = tract_sections((sources @ articulators)[:, :, None] + PROBES[:, :-1], sizes)[1]
        misfits = self._misfit(
            aim,
            widths[:, :, _WIDTH_PROBES],
            lengths[:, source_of.ravel()][:, :, _LENGTH_PROBES],
            sizes[..., _WIDTH_PROBES],
            wanted,
        )
        slopes = (misfits[:, :, 1:] - misfits[:, :, :1]).mT / np.append(NUDGES[:-1], NUDGES)
        along_genes = np.einsum("ncrg,cp->ncrpg", slopes[..., :_MOVES] @ mixing, self.widths_from)
        along_genes += np.einsum("ncrg,cp->ncrpg", slopes[..., _MOVES:-1] @ mixing, self.lengths_from)
        misfit = misfits[:, :, 0].reshape(count, -1)
        slope = np.dstack([along_genes.reshape(*misfit.shape, -1), slopes[..., -1].reshape(misfit.shape)])
        if self.passing is not None:
            blends = (self.passing @ articulators)[:, :, None] + PROBES[:, :-1]
            shut = _closure(tract_sections(blends, sizes)[0])
            rises = (shut[..., 1:] - shut[..., :1]) / NUDGES
            opening = np.einsum("ncg,cp->ncpg", rises[..., :-1] @ mixing, self.passing)
            misfit = np.hstack([misfit, shut[..., 0]])
            slope = np.hstack([slope, np.dstack([opening.reshape(*shut.shape[:2], -1), rises[..., -1]])])
        changes = np.pad(np.kron(self.changes, np.eye(len(SHAPING))), ((0, 0), (0, 1)))
        return (
            np.hstack([misfit, point @ changes.T]),
            np.concatenate([slope, np.broadcast_to(changes, (count, *changes.shape))], axis=1),
        )


class Body(NamedTuple):
    """One speaker for a whole path, and the postures that solve it."""

    speaker: Speaker
    aim: Aim
    genes: Floats  # (solutions, postures, 28), the best first; only the shaping genes are set
    costs: Floats


def solve_path(
    path: Path,
    wanted: Floats,
    *,
    speaker: Speaker | None,
    f0: float,
    usual_ceiling: float,
    ceiling: float | None,
    limits: Limits,
    rng: np.random.Generator,
    other_folds: bool = False,
) -> Body:
    """Reach (checkpoints, 3) resonances from many starts. Without a `speaker`, tailor one to them all.

    `other_folds` gives it the kind of folds that would not be the first choice.
    """

    def solve(aim: Aim, genes: Floats, sizes: Floats, steps: int) -> tuple[Floats, Floats, Floats]:
        genes, sizes, costs = path.steer(aim, genes, sizes, wanted[np.newaxis], steps=steps, relax=_RELAX)
        order = np.argsort(costs, kind="stable")
        return genes[order], sizes[order], costs[order]

    preferred = ceiling or usual_ceiling
    genes: Floats = np.zeros((_STARTS, path.widths_from.shape[1], len(MUSCLES)))
    genes[..., SHAPING] = rng.normal(0, 0.35, (_STARTS, 1, len(SHAPING)))
    sizes: Floats = 5500 / preferred * np.exp(rng.normal(-0.05, 0.12, _STARTS))
    aim = Aim.first(preferred, limits, speaker)
    genes, sizes, _ = solve(aim, genes, sizes, 10)
    genes, sizes, _ = solve(aim, genes[: _STARTS // 3], sizes[: _STARTS // 3], 20)
    # A posture far from the others is often stuck in the wrong kind of shape, so it starts afresh.
    untried = np.ones(genes.shape[1], bool)
    for _ in range(_RESCUES):
        strains = untried * (path.strain(aim, genes[0], sizes[0], wanted) @ path.widths_from)
        if strains.max() < _STUCK:
            break
        worst, kept = strains.argmax(), np.append(np.arange(len(genes))[:3], np.zeros(_STARTS // 2, int))
        genes, sizes, untried[worst] = genes[kept], sizes[kept], False
        genes[3:, worst, SHAPING] = rng.normal(0, 0.6, (len(genes) - 3, len(SHAPING)))
        genes, sizes, _ = solve(aim, genes, sizes, 16)

    # With firm folds, an F1 anywhere below the second harmonic would be lost in it.
    light = bool(wanted[:, 0].min() < 2 * f0) != other_folds
    speaker = speaker or tailored_speaker(size=round(float(sizes[0]), 2), f0=f0, light=light)
    sixth = float(np.median(path.resonances(genes[0], speaker.size)[:, 5]))
    ceiling = ceiling or aim.headroom.ceiling(sixth, preferred)
    aim = replace(aim, ceiling=ceiling, smallest=speaker.size, largest=speaker.size)
    genes, _, costs = solve(aim, genes, sizes, 8)
    is_good = costs <= 1.5 * costs[0] + 2 * len(wanted)
    return Body(speaker, aim, genes[is_good], costs[is_good])
