"""The fast engine: Praat's physics for a whole population. It searches; it never delivers a sound."""

import itertools
import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from evosynth.common.types import Floats
from evosynth.voice import physics
from evosynth.voice.lanes import WIDTH, record_dtype, zeroed_records
from evosynth.voice.muscles import Artword
from evosynth.voice.physics import DENSITY, LEAK, LIPS, NOISE_SIZE, PRESSURE_UNIT, TUBE_COUNT, VISCOSITY
from evosynth.voice.speakers import RATE, Speaker, sample_count
from evosynth.voice.tubes import CONTACT_STIFFNESS, FOLDS, LUNG_WIDTH, Walls, posture, speaker_walls

# Praat finds the tract's shape anew for each sample. Between frames this close, a straight line will do.
_FRAME_SECONDS = 0.00251
_TUBE, _CONTROL, _SAMPLE = map(record_dtype, (physics.Tube, physics.Control, physics.Sample))


class Spoken(NamedTuple):
    sound: Floats
    artword: Artword
    """With the course of Lungs that was really used."""
    folds: Floats
    """How far the upper fold is from rest, at each sample."""


def fast_sounds(
    artwords: Sequence[Artword], speakers: Sequence[Speaker], *, holds_pressure: bool = False, jobs: int = 1
) -> Iterator[Spoken]:
    """Yield the pressure for each Artword and its speaker, in order.

    The Artwords must share their `times`, and the speakers their oversampling. The noise is a fixed table,
    and a sound does not depend on the others or on `jobs`. With `holds_pressure`, Lungs is given as if no
    air left them, and is made to fall further by as much as they empty.
    """
    groups = [slice(first, first + WIDTH) for first in range(0, len(artwords), WIDTH)]

    def speak(group: slice) -> list[Spoken]:
        return _group_sounds(artwords[group], speakers[group], holds_pressure)

    if jobs == 1 or len(groups) == 1:
        yield from itertools.chain.from_iterable(map(speak, groups))
        return
    pool = ThreadPoolExecutor(jobs)
    try:
        yield from itertools.chain.from_iterable(pool.map(speak, groups))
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


def _group_sounds(
    artwords: Sequence[Artword], speakers: Sequence[Speaker], holds_pressure: bool
) -> list[Spoken]:
    """Up to WIDTH Artwords, each in a lane of its own."""
    times, lanes = _frame_times(artwords), np.arange(WIDTH) % len(artwords)
    (oversampling,) = {speaker.oversampling for speaker in speakers}
    step, step_length = 1 / (RATE * oversampling), speakers[0].step_length
    walls = Walls(*np.array([speaker_walls(speaker) for speaker in speakers])[lanes].transpose(1, 2, 0))
    mobility = step**2 / walls.mass

    controls, tubes = zeroed_records(_CONTROL, len(times), TUBE_COUNT), zeroed_records(_TUBE, TUBE_COUNT)
    is_moving = np.zeros(controls.shape, bool)
    for lane, (artword, speaker) in enumerate(zip(artwords, speakers, strict=True)):
        lungs = np.interp(times, artword.times, artword.lungs)
        width, length, fold_stiffness = posture(artword.genes_at(times), lungs, speaker)
        own = np.s_[..., lane :: len(artwords)]
        contact = CONTACT_STIFFNESS * walls.depth[:, lane] * mobility[:, lane] * length
        controls["rest_gap"][own] = (width + LEAK)[..., np.newaxis]
        controls["contact_spring"][own] = contact[..., np.newaxis]
        controls["fold_spring"][own] = (mobility[:, lane] * fold_stiffness)[..., np.newaxis]
        tubes["length"][own] = length[0, :, np.newaxis] / step_length  # Praat keeps the lengths of time 0
        changes = np.diff([width, length, fold_stiffness], axis=1).any(axis=0)
        is_moving[:-1] |= changes
        is_moving[1:] |= changes  # one frame longer, to land exactly

    for field in ("rest_gap", "contact_spring", "fold_spring"):
        tubes[field] = controls[field][0]
    tubes["depth"], tubes["spring"] = walls.depth, mobility * walls.stiffness
    tubes["pressure_gain"] = mobility * PRESSURE_UNIT * walls.depth * step_length * tubes["length"]
    tubes["retention"] = 1 / (1 + 2 * np.sqrt(mobility * walls.stiffness))
    tubes["viscous_loss"] = 12 * VISCOSITY * walls.branches[:, 0] ** 2 * step / (2 * DENSITY)
    tubes["branch_loss"] = 0.3 * walls.branches[:, 0] * step / (2 * DENSITY)
    tubes["is_fold"][FOLDS] = tubes["is_open"][[LIPS, -1]] = True

    samples = zeroed_records(_SAMPLE, sample_count(artwords[0].duration))
    physics.simulate(
        tubes, controls, np.array(times, float), is_moving, oversampling, holds_pressure, _noise(), samples
    )
    if holds_pressure:
        gaps = samples["lung_gap"][np.minimum(artwords[0].times * RATE, len(samples) - 1).astype(int)]
        artwords = [
            replace(artword, lungs=artword.lungs + (gap - gap[0]) / (LUNG_WIDTH * speaker.millimetre))
            for artword, speaker, gap in zip(artwords, speakers, gaps.T.astype(float), strict=False)
        ]
    sounds = np.ascontiguousarray(samples["pressure"].T[: len(artwords)], dtype=float)
    return list(map(Spoken, sounds, artwords, samples["fold_stretch"].T))
