"""The fast engine: Praat's physics for a whole population. It searches; it never delivers a sound."""

import itertools
import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

from evosynth.common.types import Floats
from evosynth.voice import physics
from evosynth.voice.lanes import WIDTH, record_dtype, zeroed_records
from evosynth.voice.muscles import Artword
from evosynth.voice.physics import DENSITY, LEAK, LIPS, NOISE_SIZE, PRESSURE_UNIT, TUBE_COUNT, VISCOSITY
from evosynth.voice.speakers import RATE, Speaker, sample_count
from evosynth.voice.tubes import CONTACT_STIFFNESS, FOLDS, posture, speaker_walls

# Praat finds the tract's shape anew for each sample. Between frames this close, a straight line will do.
_FRAME_SECONDS = 0.002
_TUBE, _CONTROL, _SAMPLE = map(record_dtype, (physics.Tube, physics.Control, physics.Sample))


def fast_sounds(artwords: Sequence[Artword], speaker: Speaker, *, jobs: int = 1) -> Iterator[Floats]:
    """Yield the pressure for each Artword, in order. All must share their `times`.

    The noise is a fixed table, and a sound does not depend on the others or on `jobs`.
    """
    groups = [artwords[first : first + WIDTH] for first in range(0, len(artwords), WIDTH)]
    if jobs == 1 or len(groups) == 1:
        for group in groups:
            yield from _group_sounds(group, speaker)
        return
    pool = ThreadPoolExecutor(jobs)
    try:
        yield from itertools.chain.from_iterable(pool.map(_group_sounds, groups, itertools.repeat(speaker)))
    finally:
        pool.shutdown(cancel_futures=True)


@cache
def _noise() -> Floats:
    return np.random.default_rng(0).normal(1, 0.1, NOISE_SIZE + TUBE_COUNT).astype(np.float32)


def _frame_times(artwords: Sequence[Artword]) -> Floats:
    knots = artwords[0].times
    if all((artword.genes == artword.genes[0]).all() for artword in artwords):
        return knots
    pieces = (
        np.linspace(a, b, math.ceil((b - a) / _FRAME_SECONDS) + 1) for a, b in itertools.pairwise(knots)
    )
    return np.unique(np.concatenate(list(pieces)))


def _group_sounds(artwords: Sequence[Artword], speaker: Speaker) -> Floats:
    """(artwords, samples) for up to WIDTH Artwords."""
    times = _frame_times(artwords)
    genes = np.array([artword.genes_at(times) for artword in artwords])
    lungs = np.array([np.interp(times, artword.times, artword.lungs) for artword in artwords])
    lanes = np.arange(WIDTH) % len(artwords)
    width, length, fold_stiffness = (
        np.moveaxis(values[lanes], 0, -1) for values in posture(genes, lungs, speaker)
    )

    step, walls = 1 / (RATE * speaker.oversampling), speaker_walls(speaker)
    mobility = step**2 / walls.mass

    controls = zeroed_records(_CONTROL, len(times), TUBE_COUNT)
    controls["rest_gap"] = width + LEAK
    controls["contact_spring"] = CONTACT_STIFFNESS * (walls.depth * mobility)[:, np.newaxis] * length
    controls["fold_spring"] = mobility[:, np.newaxis] * fold_stiffness
    is_moving = np.zeros(controls.shape, bool)
    changes = controls[1:] != controls[:-1]
    is_moving[:-1] |= changes
    is_moving[1:] |= changes  # one frame longer, to land exactly

    tubes = zeroed_records(_TUBE, TUBE_COUNT)
    for field in ("rest_gap", "contact_spring", "fold_spring"):
        tubes[field] = controls[field][0]
    tubes["length"] = length[0] / speaker.step_length  # Praat keeps the lengths of time 0
    tubes["depth"], tubes["spring"] = walls.depth, mobility * walls.stiffness
    tubes["pressure_gain"] = mobility * PRESSURE_UNIT * walls.depth * speaker.step_length
    tubes["retention"] = 1 / (1 + 2 * np.sqrt(mobility * walls.stiffness))
    tubes["viscous_loss"] = 12 * VISCOSITY * walls.branches**2 * step / (2 * DENSITY)
    tubes["branch_loss"] = 0.3 * walls.branches * step / (2 * DENSITY)
    tubes["is_fold"][FOLDS] = tubes["is_open"][[LIPS, -1]] = True

    sound = zeroed_records(_SAMPLE, sample_count(artwords[0].duration))
    physics.simulate(
        tubes, controls, np.array(times, float), is_moving, speaker.oversampling, _noise(), sound
    )
    return np.ascontiguousarray(sound["pressure"].T[: len(artwords)], dtype=float)
