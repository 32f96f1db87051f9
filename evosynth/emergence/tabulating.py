"""A table of what one of Praat's bodies says at each articulation, which stands in for it while a model runs.

The tube's resonances give every node. The fast engine says some of them, and a regression on what Praat's
tracker reads there corrects all, so that the table holds the formants that a phonetician would measure.
"""

import itertools

import numpy as np
from scipy.optimize import least_squares

from evosynth.common.errors import EvosynthError
from evosynth.common.types import Floats, Integers
from evosynth.copysynth import controls
from evosynth.copysynth.body import usual_pitch
from evosynth.copysynth.confirming import one_blas_thread
from evosynth.copysynth.controls import BREATH, GLOTTIS, NOSE_SHUT, TRACT, VELUM
from evosynth.copysynth.probing import STEADY_TRIM
from evosynth.copysynth.reading import Reading, read_vowel
from evosynth.copysynth.trajectory import steady_artword, whole_samples
from evosynth.emergence.bodies import Body, TractTable
from evosynth.emergence.reach import NODES, Reach
from evosynth.emergence.tract import cube_grid
from evosynth.voice.fast import fast_sounds
from evosynth.voice.speakers import sample_count

_PROBE, _AUDITION = 0.1, 0.25  # seconds; a voice can break after a short probe
_COSTLY = 30  # oversampling, from which auditions are short too
_MOST_PROBES, _FEWEST_PROBES = 384, 128
_STEPS = 9 * _MOST_PROBES  # probes times oversampling, so that a body with thin folds costs no more
_VOICES = list(itertools.product((0.1, -0.3, 0.5, 0.9), (0.9, 1.15)))  # glottis and breath, the usual first
_TEST_VOWELS = np.array(
    [
        (0, 1, 0),
        (0, 0.5, 0.5),
        (0.3, 0.6, 1),
        (0.2, 0.2, 0.5),
        (0.8, 0, 0),
        (1, 0.3, 0.5),
        (1, 0.6, 0.7),
        (1, 0.9, 1),
    ]
)
_CEILING_FACTORS = np.array([1.0, 0.94, 0.88])
_JUMP = 0.4  # of log F0, as when periods double
_UNUSUAL_VOICE = 0.02
_ROUGHEST = 0.2
_TRACKER_ERROR = 0.015
_MOST_CORRECTION = 0.3


def _read(reach: Reach, rows: Floats, factors: Floats, seconds: float) -> list[Reading]:
    """The engine's sounds of (n, 11) controls, at the ceiling of each factor."""
    speaker, duration = reach.speaker, STEADY_TRIM + whole_samples(seconds)
    artwords = [steady_artword(row, duration=duration, speaker=speaker, limits=reach.limits) for row in rows]
    sounds = fast_sounds(artwords, [speaker] * len(rows), holds_pressure=True)
    return [
        read_vowel(spoken.sound[sample_count(STEADY_TRIM) :], ceilings=own, near_f0=usual_pitch(speaker))
        for spoken, own in zip(
            sounds, reach.ceilings(rows[:, np.newaxis, TRACT], factors).tolist(), strict=True
        )
    ]


def _best_voice(reach: Reach, postures: Floats) -> tuple[Floats, float]:
    """The (11,) controls that voice these postures best, and the ceiling's factor that reads them best."""
    voices = np.zeros((len(_VOICES), controls.COUNT))
    voices[:, [GLOTTIS, BREATH]], voices[:, VELUM] = _VOICES, NOSE_SHUT
    rows = voices.repeat(len(postures), axis=0)
    rows[:, TRACT] = np.tile(postures, (len(voices), 1))
    readings = _read(
        reach, rows, _CEILING_FACTORS, _AUDITION if reach.speaker.oversampling < _COSTLY else _PROBE
    )
    formants = np.array([each.formants for each in readings]).reshape(len(voices), len(postures), -1, 3)
    resonances = reach.resonances(postures)[:, np.newaxis, :3]
    misses = np.fmin(np.abs(np.log(formants / resonances)), _MOST_CORRECTION).mean(axis=(1, 3))
    roughness = np.array([each.roughness + np.nan_to_num(each.wobble) for each in readings])
    pitches = np.nan_to_num(np.log([each.f0 for each in readings]))
    jumps = np.abs(pitches - np.median(pitches)) > _JUMP
    costs = misses + (roughness + 0.5 * jumps).reshape(len(voices), -1).mean(axis=1, keepdims=True)
    costs += _UNUSUAL_VOICE * np.abs(voices[:, [GLOTTIS]])
    voice, factor = np.unravel_index(costs.argmin(), costs.shape)
    return voices[voice], float(_CEILING_FACTORS[factor])


def _smooth_terms(points: Floats) -> Floats:
    """Every product of up to three of the (n, k) coordinates."""
    padded = np.column_stack([np.ones(len(points)), points])
    triples = list(itertools.combinations_with_replacement(range(padded.shape[1]), 3))
    return np.asarray(padded[:, triples].prod(axis=-1))


def _regressed(terms: Floats, probed: Integers, logs: Floats) -> Floats:
    """At every row of `terms`, from `logs` at the `probed` rows. A wild reading counts for little."""
    is_read, centre = np.isfinite(logs), np.nanmedian(logs)
    system = np.vstack([terms[probed[is_read]], 0.1 * np.eye(terms.shape[1])])
    wanted = np.append(logs[is_read] - centre, np.zeros(terms.shape[1]))

    def misses(weights: Floats) -> Floats:
        return np.asarray(system @ weights - wanted)

    def slopes(_: Floats) -> Floats:
        return system.copy()  # A robust loss rescales it in place.

    found = least_squares(
        misses,
        np.zeros(terms.shape[1]),
        slopes,
        loss="cauchy",
        f_scale=_TRACKER_ERROR,
        max_nfev=30,
    )
    return np.asarray(centre + (terms @ found.x).clip(-_MOST_CORRECTION, _MOST_CORRECTION))


@one_blas_thread
def tabulate(body: Body) -> TractTable:
    """The same body always gives the same table."""
    reach = body.reach
    grid = reach.grid(body.rest())
    postures = grid.reshape(-1, TRACT.stop)
    voice, factor = _best_voice(
        reach, grid[tuple(np.round(_TEST_VOWELS * (np.array(NODES) - 1)).astype(int).T)]
    )

    cube = 2 * cube_grid(NODES) - 1
    count = int(np.clip(_STEPS // body.speaker.oversampling, _FEWEST_PROBES, _MOST_PROBES))
    # Vowels gather at the edges of the cube, so more is probed there.
    chances = 1 + 3 * (np.abs(cube[:, :2]) ** 4).sum(axis=1)
    probed = np.random.default_rng(0).choice(len(cube), count, replace=False, p=chances / chances.sum())
    rows = np.tile(voice, (count, 1))
    rows[:, TRACT] = postures[probed]
    readings = _read(reach, rows, np.array([factor]), _PROBE)
    read = np.array([np.where(each.roughness < _ROUGHEST, each.hertz, np.nan) for each in readings])
    if np.isfinite(read).all(axis=1).mean() < 0.5:
        raise EvosynthError(
            f"{body.description} has no steady voice; choose another speaker, or free its larynx."
        )

    smooth, resonances = _smooth_terms(cube), reach.resonances(postures)
    f0 = np.exp(_regressed(smooth, probed, np.log(read[:, 0])))
    formants = resonances.copy()
    for index in range(3):
        logs, tube = np.log(read[:, 1 + index] / resonances[probed, index]), resonances[:, index]
        # A tracker is drawn to the harmonics, by more the further apart they are.
        phase = 2 * np.pi * tube * np.exp(_regressed(smooth, probed, logs)) / f0
        ripples = np.column_stack([np.sin(phase), np.cos(phase), np.sin(2 * phase), np.cos(2 * phase)])
        ripples = (ripples * (f0 / tube)[:, np.newaxis])[..., np.newaxis] * smooth[:, np.newaxis, :4]
        terms = np.column_stack([smooth, ripples.reshape(len(cube), -1)])
        formants[:, index] *= np.exp(_regressed(terms, probed, logs))
    hertz = np.column_stack([f0, np.sort(formants, axis=1)]).reshape(*NODES, -1)
    return TractTable(grid, hertz, voice, factor)
