"""The speaker and the first population of a fit, from the tube's resonances."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evosynth.common.types import Floats
from evosynth.evolution.aiming import SHAPING, Aim, resonances
from evosynth.evolution.delivery import Voicing
from evosynth.evolution.limits import Limits
from evosynth.evolution.targets import LONGEST, Target
from evosynth.voice.muscles import MUSCLES, Breath, muscle_index
from evosynth.voice.shape import genes_to_articulators, tract_sections
from evosynth.voice.speakers import Speaker, tailored_speaker

ADDUCTOR, TENSOR, VELUM = map(muscle_index, ("Interarytenoid", "Cricothyroid", "LevatorPalatini"))
DISTINCT = 2.5e-3
"""Two shapes are different articulations when their widths differ by this much (RMS, at size 1)."""

_STARTS = 48
_RELAX = 0.5
_NOSE_SHUT = 0.8
# The pressure behind a close vowel parts Praat's own folds, unless they rest this many millimetres tighter.
_CLOSE_VOWEL, _PRESSING = 350, 0.5
_BELOW_SECOND_HARMONIC = 1.88  # times F0: an F1 below this needs light folds


class Start(NamedTuple):
    voicing: Voicing
    aim: Aim
    genes: Floats  # (population, 28)


def shape_distance(genes: Floats, others: Sequence[Floats]) -> Floats:
    """(n,) distances from the tract of each of (n, 28) genes to the nearest of `others`."""
    if not others:
        return np.full(len(genes), np.inf)
    widths, other_widths = (
        tract_sections(genes_to_articulators(np.array(g)), 1.0)[0] for g in (genes, others)
    )
    return np.asarray(np.sqrt(((widths[:, np.newaxis] - other_widths) ** 2).mean(axis=-1)).min(axis=1))


def voicing_of(speaker: Speaker, ceiling: float, *, strain: float = 0.0) -> Voicing:
    """A quick breath of about 1 kPa, after which the lungs go on shrinking to keep the pressure up.

    Praat's own folds voice more often and read truer on a softer breath, unless `strain` (0 to 1) needs more.
    """
    trim, breath, shrinking = 0.06, 0.165, 0.11 / speaker.size**2
    if speaker.is_stock:
        trim, breath, shrinking = 0.12, float(np.interp(strain, (0.6, 0.9), (0.115, 0.165))), 0.55
    lungs = round(breath / speaker.size, 4), 0.0, -round(shrinking, 4)
    return Voicing(speaker, Breath((0.0, 0.01, LONGEST + 1), lungs), trim, ceiling)


def seed_search(
    target: Target,
    *,
    speaker: Speaker | None,
    ceiling: float | None,
    limits: Limits,
    effort: float,
    avoid: Sequence[Floats],
    count: int,
    rng: np.random.Generator,
    wanted: Floats | None = None,
    other_folds: bool = False,
) -> Start:
    """Solve the resonances from many starts. Without a `speaker`, the best solution decides its size.

    The (3,) `wanted` resonances are the target's formants unless given. `other_folds` tailors the
    speaker with the kind of folds that would not be the first choice; for one of Praat's, it picks
    the other range of glottal widths.
    """
    preferred = ceiling or target.usual_ceiling
    goals = np.tile(target.hertz[1:] if wanted is None else wanted, (_STARTS, 1))
    relax = _RELAX * (1 + 20 * effort)

    def solve(aim: Aim, genes: Floats, sizes: Floats, steps: int) -> tuple[Floats, Floats, Floats]:
        genes, sizes, costs = aim.steer(genes, sizes, goals[: len(genes)], steps=steps, relax=relax)
        costs = costs + 1e3 * (shape_distance(genes, avoid) < 1.2 * DISTINCT)
        order = np.argsort(costs, kind="stable")
        return genes[order], sizes[order], costs[order]

    genes: Floats = np.zeros((_STARTS, len(MUSCLES)))
    genes[:, SHAPING] = rng.normal(0, 0.45, (_STARTS, len(SHAPING)))
    sizes: Floats = 5500 / preferred * np.exp(rng.normal(-0.05, 0.15, _STARTS))
    aim = Aim.first(preferred, limits, speaker)
    genes, sizes, _ = solve(aim, genes, sizes, 8)
    genes, sizes, _ = solve(aim, genes[: _STARTS // 2], sizes[: _STARTS // 2], 10)

    f0, f1 = target.hertz[:2].tolist()
    light = (f1 < _BELOW_SECOND_HARMONIC * f0) != other_folds
    speaker = speaker or tailored_speaker(size=round(float(sizes[0]), 2), f0=f0, light=light)
    ceiling = ceiling or aim.headroom.ceiling(float(resonances(genes[0], speaker.size)[5]), preferred)
    aim = replace(aim, ceiling=ceiling, smallest=speaker.size, largest=speaker.size)
    genes, _, costs = solve(aim, genes, sizes, 6)
    pressed = (f1 < _CLOSE_VOWEL) != other_folds
    shapes = genes[costs <= 2 * costs[0] + 4]
    # A narrow tract lowers the pitch.
    strain = float(np.interp(f0, speaker.pitch_range, (0, 1))) + 0.3 * (f1 < _CLOSE_VOWEL)
    voicing = voicing_of(speaker, ceiling, strain=strain)
    return Start(voicing, aim, _with_larynx(shapes, speaker, f0, pressed, limits, count, rng))


def _with_larynx(
    shapes: Floats,
    speaker: Speaker,
    f0: float,
    pressed: bool,
    limits: Limits,
    count: int,
    rng: np.random.Generator,
) -> Floats:
    genes = shapes[np.arange(count) % len(shapes)]
    genes[:, VELUM] = _NOSE_SHUT
    width = rng.uniform(*speaker.glottis_range, count) / speaker.size
    if speaker.is_stock:  # these folds voice only in patches, so try many settings
        low, high = speaker.pitch_range
        width -= _PRESSING * pressed
        tension = np.interp(f0, (low, high), (-0.5, 0.9)) + rng.normal(0, 0.25, count)
    else:
        tension = rng.normal(0, 0.02, count)
    genes[:, TENSOR] = tension
    genes = limits.clip(genes)
    # Three muscles share the glottis, so that the others can make up for one that is bounded.
    shares = {
        ADDUCTOR: -10,
        muscle_index("LateralCricoarytenoid"): -3,
        muscle_index("PosteriorCricoarytenoid"): 3,
    }
    for index, share in shares.items():
        present = 5 + sum(genes[:, other] * weight for other, weight in shares.items())
        genes[:, index] += np.round((width - present) / share, 12)
        genes = limits.clip(genes)
    return genes
