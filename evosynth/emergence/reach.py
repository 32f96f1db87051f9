"""The postures that the models' cube of articulations stands for in one of Praat's bodies.

Twelve anchors lie on the cube's edges: front or back, at three heights, spread or rounded. Each is as far as
the muscles can take F1 and F2 in its direction, at a cost in effort. Postures between them are blends. No
frequency is aimed at, so the body decides how far its vowels reach.
"""

from dataclasses import dataclass

import numpy as np

from evosynth.analysis.scales import hz_to_bark
from evosynth.common.types import Floats
from evosynth.copysynth import controls
from evosynth.copysynth.controls import ARTICULATOR_UNITS, BREATH, ROUNDING, TRACT
from evosynth.evolution.limits import Limits
from evosynth.voice.resonances import tube_resonances
from evosynth.voice.shape import POSSIBLE_WITHIN, Tract, articulators_to_tract
from evosynth.voice.speakers import Speaker

NODES = (21, 21, 7)
"""Of a table, along position, height and rounding."""
_NARROWEST = 1.3e-3  # a narrower gap hisses
_LEAST_EFFORT, _EFFORT_WEIGHT = 0.5, 0.8  # Bark that a unit move must gain; the first is calibrated
_LIPS = np.array([(-np.inf, 0.0), (0.4, np.inf)])  # spread and rounded
_SAMPLES, _KEPT, _GENERATIONS = 160, 24, 40
_FAULT_COST = 10.0  # Bark for a millimetre
_REPAIRS, _NUDGE, _LONGEST_MOVE, _HALVINGS = 8, 0.01, 0.08, 7
_AIMS = np.array([(1, 0.2), (0.3, 1), (-1, 2)])
"""Calibrated: what an open, a middle and a close front anchor gain from a Bark of F1 and of F2."""


@dataclass(frozen=True)
class Reach:
    """A body, and the limits on its muscles. Postures are (..., 7) controls of the tract."""

    speaker: Speaker
    limits: Limits
    effort: float

    def tracts(self, postures: Floats) -> Tract:
        return articulators_to_tract(postures * ARTICULATOR_UNITS, self.speaker.dimensions)

    def resonances(self, postures: Floats) -> Floats:
        """(..., 4) in hertz."""
        return tube_resonances(*self.tracts(postures)[:2], 4)

    def ceilings(self, postures: Floats, factor: Floats | float) -> Floats:
        """(...) formant ceilings: a factor times the frequency midway from the fifth resonance to the sixth.

        Under one ceiling for all, a tracker takes F1 and F2 of a high voice's back vowels for one formant.
        """
        midway = tube_resonances(*self.tracts(postures)[:2], 6)[..., 4:].mean(axis=-1)
        return np.asarray((factor * midway).round(-1).clip(2500, 10_000))

    def faults(self, postures: Floats) -> Floats:
        """(...) millimetres by which postures are too narrow, nearly impossible, or too short to simulate."""
        tract = self.tracts(postures)
        narrow = np.linalg.norm(np.maximum(_NARROWEST - tract.widths, 0), axis=-1)
        crossed = np.maximum(tract.impossibility - 0.7 * POSSIBLE_WITHIN, 0)
        short = np.maximum(1.06 * self.speaker.step_length - tract.lengths.min(axis=-1), 0)
        return np.asarray(1e3 * (narrow + crossed + short))

    def within_limits(self, postures: Floats) -> Floats:
        """The nearest that the muscles can do."""
        whole = np.zeros((*postures.shape[:-1], controls.COUNT))
        whole[..., TRACT] = postures
        genes = controls.controls_to_genes(whole.clip(*controls.control_bounds(self.limits)), self.limits)
        return controls.genes_to_controls(genes, whole[..., BREATH])[..., TRACT]

    def rest(self) -> Floats | None:
        """The open posture of least effort, if the limits leave one."""
        (posture,) = self._furthest(np.zeros((1, 2)), np.array([(-np.inf, np.inf)]), np.zeros(TRACT.stop))
        return None if self.faults(posture) else posture

    def grid(self, rest: Floats) -> Floats:
        """(*NODES, 7) open and possible postures."""
        position, height, rounding = np.indices((2, len(_AIMS), 2)).reshape(3, -1)
        directions = _AIMS[height] * np.column_stack([np.ones(len(position)), 1 - 2 * position])
        anchors = self._furthest(directions, _LIPS[rounding], rest).reshape(2, len(_AIMS), 2, -1)
        shares = [
            np.maximum(1 - np.abs(np.linspace(0, few - 1, many)[:, np.newaxis] - np.arange(few)), 0)
            for few, many in zip(anchors.shape, NODES, strict=False)
        ]
        blends = np.einsum("pa,hb,rc,abcd->phrd", *shares, anchors)
        return self.repaired(blends.reshape(-1, TRACT.stop), rest).reshape(blends.shape)

    def _furthest(self, directions: Floats, lips: Floats, start: Floats) -> Floats:
        """By the cross-entropy method, for (n, 2) weights on F1 and F2 and (n, 2) ranges of rounding."""
        rng, rows = np.random.default_rng(0), np.arange(len(directions))[:, np.newaxis]
        kept = np.tile(start, (len(directions), _KEPT, 1))
        steps = 0.3 * rng.standard_normal(kept.shape)
        for _ in range(_GENERATIONS):
            mixes = rng.standard_normal((_SAMPLES, _KEPT)) / np.sqrt(_KEPT)
            tried = kept[:, : _KEPT // 3].mean(axis=1, keepdims=True) + np.einsum("sk,nkd->nsd", mixes, steps)
            tried[..., ROUNDING] = tried[..., ROUNDING].clip(lips[:, :1], lips[:, 1:])
            tried = self.within_limits(tried)
            gains = np.einsum("nsf,nf->ns", hz_to_bark(self.resonances(tried)[..., :2]), directions)
            efforts = (_LEAST_EFFORT + _EFFORT_WEIGHT * self.effort) * (tried**2).sum(axis=-1)
            best = tried[rows, np.argsort(efforts + _FAULT_COST * self.faults(tried) - gains)[:, :_KEPT]]
            # Measured from the old centre, the spread stays wide for as long as the centre moves.
            steps, kept = 1.1 * (best - kept[:, : _KEPT // 3].mean(axis=1, keepdims=True)), best
        return np.asarray(kept[rows[:, 0], self.faults(kept).argmin(axis=1)])

    def repaired(self, blends: Floats, havens: Floats) -> Floats:
        """Slide (n, 7) blends out of the walls, or failing that draw them towards faultless postures."""
        postures = blends.astype(float)
        nudges = _NUDGE * np.eye(TRACT.stop + 1, TRACT.stop, k=-1)
        for _ in range(_REPAIRS):
            if not len(rows := np.flatnonzero(self.faults(postures))):
                return postures
            faults = self.faults(postures[rows, np.newaxis] - nudges)
            slopes = (faults[:, :1] - faults[:, 1:]) / _NUDGE
            moves = (faults[:, :1] + 0.02) * slopes / ((slopes**2).sum(axis=1, keepdims=True) + 1e-12)
            postures[rows] = self.within_limits(postures[rows] - moves.clip(-_LONGEST_MOVE, _LONGEST_MOVE))
        rows = np.flatnonzero(self.faults(postures))
        good, bad = np.broadcast_to(havens, postures.shape)[rows], postures[rows]
        for _ in range(_HALVINGS):
            middle = (good + bad) / 2
            is_bad = self.faults(middle)[:, np.newaxis] > 0
            good, bad = np.where(is_bad, good, middle), np.where(is_bad, middle, bad)
        postures[rows] = good
        return postures
