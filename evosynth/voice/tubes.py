"""The 72 tubes from lungs to lips and nostrils: their constants, and what the muscles do to them."""

from typing import NamedTuple

import numpy as np

from evosynth.common.types import Floats
from evosynth.voice.muscles import muscle_index
from evosynth.voice.physics import FIRST_NOSE, FIRST_TRACT, LOWER_FOLD, LUNG_TUBES, TUBE_COUNT, VELUM
from evosynth.voice.shape import genes_to_tract
from evosynth.voice.speakers import Speaker

LUNGS, AIRWAY, FOLDS = slice(0, LUNG_TUBES), slice(0, LOWER_FOLD), slice(LOWER_FOLD, FIRST_TRACT)
TRACT, NOSE = slice(FIRST_TRACT, FIRST_NOSE), slice(FIRST_NOSE, TUBE_COUNT)
TRACT_DEPTH, WALL_MASS, TRACT_STIFFNESS = 0.015, 0.006, 30.0
CONTACT_STIFFNESS = 5e6  # per square metre of wall

# Lungs, bronchi and trachea, in the speaker's millimetres.
LUNG_WIDTH = 120
_AIRWAY_WIDTHS = np.array([LUNG_WIDTH] * LUNG_TUBES + [70, 35, 18, 12, 12, 18, 18] + [11] * 10)
_AIRWAY_DEPTHS = np.array([240] * 11 + [140] + [70, 35, 18, 12, 12, 9, 19] + [14] * 10)
_AIRWAY_BRANCHES = [5000] * 6 + [2500, 1250, 640, 320, 160, 80, 40, 20, 10, 5, 3, 2, 2] + [1] * 10


class Walls(NamedTuple):
    """(72,) constants of one speaker. The folds' stiffness is 0 here, since it is part of the posture."""

    depth: Floats
    mass: Floats
    stiffness: Floats
    branches: Floats


class Posture(NamedTuple):
    """(..., 72) quantities that follow the muscles."""

    rest_width: Floats
    length: Floats
    fold_stiffness: Floats


def speaker_walls(speaker: Speaker) -> Walls:
    mm = speaker.millimetre
    depth, mass, stiffness = (
        np.full(TUBE_COUNT, TRACT_DEPTH),
        np.full(TUBE_COUNT, WALL_MASS),
        np.zeros(TUBE_COUNT),
    )
    depth[AIRWAY], depth[FOLDS] = _AIRWAY_DEPTHS * mm, speaker.fold_length
    depth[NOSE] = speaker.anatomy.nose_depth * speaker.size
    surface = 10 * mm * depth
    mass[AIRWAY], stiffness[AIRWAY] = 3 * speaker.size * surface[AIRWAY], 1e6 * surface[AIRWAY]
    mass[LUNGS], stiffness[LUNGS] = 10 * speaker.size * surface[LUNGS], 1e5 * surface[LUNGS]
    mass[FOLDS] = speaker.lower_fold.mass, speaker.upper_fold.mass
    stiffness[TRACT], stiffness[NOSE] = TRACT_STIFFNESS, 100
    branches = np.ones(TUBE_COUNT)
    branches[AIRWAY] = _AIRWAY_BRANCHES
    return Walls(depth, mass, stiffness, branches)


def velar_port(genes: Floats) -> Floats:
    """(...) widths of the way into the nose, in the speaker's millimetres. It is shut at 0 and below."""
    return 18 - 25 * genes[..., muscle_index("LevatorPalatini")]


def posture(genes: Floats, lungs: Floats, speaker: Speaker) -> Posture:
    """For (..., 28) genes and (...) activities of Lungs."""

    def activity(muscle: str) -> Floats:
        return genes[..., [muscle_index(muscle)]]

    mm = speaker.millimetre
    width, length, fold_stiffness = np.zeros((3, *lungs.shape, TUBE_COUNT))
    width[..., AIRWAY], length[..., AIRWAY] = _AIRWAY_WIDTHS * mm, 10 * mm
    width[..., LUNGS] *= 1 + lungs[..., np.newaxis]

    abduction = activity("PosteriorCricoarytenoid") - activity("LateralCricoarytenoid")
    width[..., FOLDS] = (5 - 10 * activity("Interarytenoid") + 3 * abduction) * mm
    length[..., FOLDS] = speaker.lower_fold.thickness, speaker.upper_fold.thickness
    fold_stiffness[..., FOLDS] = (1 + activity("Cricothyroid")) * (
        speaker.lower_fold.stiffness,
        speaker.upper_fold.stiffness,
    )

    width[..., TRACT], length[..., TRACT] = genes_to_tract(genes, speaker)[:2]
    width[..., NOSE] = np.array(speaker.anatomy.nose_widths) * speaker.size
    length[..., NOSE] = speaker.anatomy.nose_length * speaker.size
    width[..., FIRST_NOSE] = velar_port(genes) * mm
    length[..., VELUM + 1] = length[..., FIRST_NOSE] = length[..., VELUM]
    return Posture(width, length, fold_stiffness)
