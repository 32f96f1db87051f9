"""Moving through postures that a search has already found, without another search."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evosynth.common.types import Floats
from evosynth.copysynth.controls import ARTICULATOR_UNITS, BREATH, TRACT, genes_to_controls
from evosynth.copysynth.speaking import Performance, perform
from evosynth.copysynth.trajectory import LAG, artword_through, whole_samples
from evosynth.evolution.limits import muscle_limits
from evosynth.results.result import FitResult
from evosynth.voice.shape import articulators_to_tract

_NUDGE, _ROUNDS, _LONGEST_MOVE = 0.01, 8, 0.1


@dataclass(frozen=True)
class Repertoire:
    """The vowels that a result of `glide_through` holds."""

    joined: FitResult
    postures: Floats  # (vowels, 11) controls
    opening: Floats

    @classmethod
    def of(cls, joined: FitResult) -> Self:
        assert joined.tracks is not None
        moments = np.array(
            [0] + [joined.trim - LAG + (each.start + each.end) / 2 for each in joined.tracks.segments]
        )
        pascals = np.interp(moments, joined.breath.times, joined.breath.pressures)
        rows = genes_to_controls(
            joined.recipe.artword.genes_at(moments), np.sqrt(np.maximum(pascals, 0) / 1000)
        )
        return cls(joined, rows[1:], rows[0, TRACT])

    def blends(self, shares: Floats) -> Floats:
        """(n, 11) blends by (n, vowels) shares, nudged to be as open as the vowels are.

        The straight line between two vowels often takes the tongue through the palate or the pharynx wall.
        """

        def widths(rows: Floats) -> Floats:
            return articulators_to_tract(
                rows[..., TRACT] * ARTICULATOR_UNITS, self.joined.speaker.dimensions
            ).widths

        rows, wanted = shares @ self.postures, shares @ widths(self.postures).min(axis=1)
        nudges = _NUDGE * np.eye(TRACT.stop + 1, BREATH + 1, k=-1)
        for _ in range(_ROUNDS):
            lacks = np.linalg.norm(
                np.maximum(wanted[:, None, None] - widths(rows[:, None] + nudges), 0), axis=-1
            )
            slopes = (lacks[:, 1:] - lacks[:, :1]) / _NUDGE
            moves = lacks[:, :1] * slopes / ((slopes**2).sum(axis=1, keepdims=True) + 1e-12)
            rows[:, TRACT] -= np.clip(moves, -_LONGEST_MOVE, _LONGEST_MOVE)
        return np.asarray(rows)

    def say(self, times: Floats, shares: Floats, duration: float) -> Performance:
        """Have the walls pass through blends of the vowels at `times` of the delivered sound."""
        joined = self.joined
        artword = artword_through(
            (joined.trim - LAG + times).round(6),
            self.blends(shares),
            opening=self.opening,
            duration=joined.trim + whole_samples(duration),
            speaker=joined.speaker,
            limits=muscle_limits({}, {}),
        )
        return perform(artword, joined.speaker, trim=joined.trim, seed=joined.seed, moves=True)
