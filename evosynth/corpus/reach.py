"""The region of the vowel chart that a speaker's tract can reach."""

from collections.abc import Collection, Iterable

import numpy as np

from evosynth.common.types import Floats, Integers
from evosynth.copysynth.body import REFERENCE
from evosynth.evolution.limits import Limits
from evosynth.voice.muscles import MUSCLES
from evosynth.voice.resonances import tube_resonances
from evosynth.voice.shape import POSSIBLE_WITHIN, SHAPING, genes_to_tract
from evosynth.voice.speakers import Speaker

_DIRECTIONS, _ROUNDS, _CHILDREN = 40, 16, 12
_NARROWEST = 1e-3  # metres at size 1; beyond this a vowel turns into a fricative


def reachable_outlines(limits: Limits, groups: Iterable[Collection[Speaker]]) -> list[Floats]:
    """For each group of speakers, the (n, 2) corners of the region that they reach, as F1 and F2."""
    shapes = _extreme_shapes(limits)
    outlines = []
    for speakers in groups:
        points = np.concatenate([resonances(shapes, speaker)[:, :2] for speaker in speakers])
        outlines.append(points[_outermost(points)])
    return outlines


def resonances(genes: Floats, speaker: Speaker) -> Floats:
    return tube_resonances(*genes_to_tract(genes, speaker)[:2])


def _extreme_shapes(limits: Limits) -> Floats:
    """(n, 28) genes of open tracts that lie furthest out on the F1–F2 plane, in each direction."""
    rng = np.random.default_rng(0)
    shapes = limits.clip(np.zeros((1, len(MUSCLES))))
    for step in np.geomspace(0.6, 0.08, _ROUNDS):
        children = shapes[np.arange(_DIRECTIONS * _CHILDREN) % len(shapes)]
        children[:, SHAPING] += rng.normal(0, step, (len(children), len(SHAPING)))
        children = limits.clip(children)
        widths, lengths, tangle, _ = genes_to_tract(children, REFERENCE)
        is_open = (widths.min(axis=1) > _NARROWEST) & (lengths.min(axis=1) > _NARROWEST)
        shapes = np.concatenate([shapes, children[is_open & (tangle <= POSSIBLE_WITHIN)]])
        shapes = shapes[_outermost(resonances(shapes, REFERENCE)[:, :2])]
    return shapes


def _outermost(hertz: Floats) -> Integers:
    """The corners of the points' hull, in order. On linear axes it cannot cross the line F1 = F2."""
    angles = np.linspace(0, 2 * np.pi, _DIRECTIONS, endpoint=False)
    furthest = (hertz @ np.array([np.cos(angles), np.sin(angles) / 3])).argmax(axis=0)
    return np.array(list(dict.fromkeys(furthest.tolist())))
