"""Random bodies say random things on the fast engine, for the forward model to learn from.

    python scripts/babble.py FOLDER FIRST LAST

writes one file of about 58,000 frames for each seed from FIRST to LAST. Seeds below 6 need no network; the
others use the present one to choose bodies that voice. If FOLDER holds what imitate.py wrote, about half of
the utterances vary those. The shipped network came from three rounds of babbling and training, and a last one
with imitations, of 18 files and 40,000 steps.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from evosynth.copysynth import body, controls
from evosynth.copysynth.controls import ARTICULATOR_UNITS, BREATH, GLOTTIS, TENSION, TRACT, VELUM
from evosynth.copysynth.features import NOISE, PITCH, RIVAL, frame_features, hz_to_semitones
from evosynth.copysynth.forward import network_inputs, predict
from evosynth.copysynth.inversion import MANNERS
from evosynth.copysynth.problem import OPENING, TRAITS
from evosynth.copysynth.trajectory import FRAME_STEP, KNOT_STEP, Timeline, artword_through, resampled
from evosynth.evolution.limits import muscle_limits
from evosynth.voice.fast import fast_sounds
from evosynth.voice.rumble import high_passed
from evosynth.voice.shape import articulators_to_tract
from evosynth.voice.speakers import RATE, SPEAKERS, oversampling_for

DURATION, GROUP, GROUPS = 0.6, 16, 96
UNSCREENED = 6
GLOTTISES = np.linspace(-0.7, 0.9, 5)
KNOTS = np.arange(KNOT_STEP, DURATION, KNOT_STEP)
FRAMES = np.arange(0.1, DURATION - 0.03, FRAME_STEP)
TIMELINE, LIMITS = Timeline.moving(KNOTS, FRAMES), muscle_limits({}, {})
VOWELS_ONLY, IMITATED = 0.5, 0.55
TRAIT_SPREAD = np.array([0.02] + [0.3] * 4 + [0.2, 0.15, 0.15, 0.2, 0.1, 0.25, 0.25])
CONTROL_SPREAD = np.array([0.15, 0.2, 0.1, 0.12, 0.12, 0.15, 0.1, 0.25, 0.15, 0.2, 0.1])


def audition(traits, rng):
    """What the present network expects of (n, 12) bodies: a rating, their pitch, and their best glottis."""
    states = np.zeros((len(traits), len(GLOTTISES), 4, controls.COUNT))
    states[..., TRACT], states[..., VELUM] = rng.normal(0, 0.15, (4, TRACT.stop)), controls.NOSE_SHUT
    states[..., GLOTTIS], states[..., BREATH] = GLOTTISES[:, None], rng.uniform(0.55, 1.1, 4)
    dimensions, folds = (
        each[:, None, None] for each in (body.traits_to_dimensions(traits), traits[:, body.FOLDS])
    )
    tract = articulators_to_tract(states[..., TRACT] * ARTICULATOR_UNITS, dimensions)
    features, doubt = predict(
        network_inputs(states, tract, folds, dimensions[..., 0], Timeline.steady(4).neighbours)
    )
    ratings = (features[..., NOISE] / 12 + features[..., RIVAL] + doubt).mean(axis=-1)
    rows, best = np.arange(len(traits)), ratings.argmin(axis=1)
    return ratings[rows, best], np.median(features[rows, best, :, PITCH], axis=-1), GLOTTISES[best]


def random_speakers(rng, screened):
    """A group that shares its oversampling, and the glottis around which each should voice.

    A few are Praat's own, whose folds lie far from the others. Most random folds voice badly, so once there
    is a network it picks the more promising, and tunes them to a human pitch.
    """
    if rng.random() < 0.03:
        stock = SPEAKERS[rng.choice(list(SPEAKERS), p=[0.55, 0.35, 0.1])]
        return [stock] * GROUP, np.zeros(GROUP)
    count, glottises = GROUP * (6 if screened else 1), np.full(GROUP, 0.15)
    traits = body.LOWEST + (body.HIGHEST - body.LOWEST) * rng.beta(2.2, 2.2, (count, len(body.TRAITS)))
    traits[:, body.SIZE] = size = np.clip(rng.normal(-0.01, 0.14), -0.36, 0.28)
    traits[:, body.FREQUENCY] = np.clip(rng.normal(-2 * size, 0.45, count), -1.35, 1.25)
    if screened:
        wanted = hz_to_semitones(np.clip(165 * np.exp(rng.normal(-2.5 * size, 0.25, GROUP)), 75, 400)).repeat(
            6
        )
        traits[:, body.FREQUENCY] += (wanted - audition(traits, rng)[1]) * np.log(2) / 12
        traits[:, body.FREQUENCY] = np.clip(traits[:, body.FREQUENCY], -1.35, 1.25)
        ratings, pitches, glottises = audition(traits, rng)
        ratings += np.abs(pitches - wanted) / 6 + rng.normal(0, 0.2, count)
        kept = 6 * np.arange(GROUP) + ratings.reshape(GROUP, 6).argmin(axis=1)
        traits, glottises = traits[kept], glottises[kept]
    return [body.traits_to_speaker(row, oversampling_for(np.exp(size), 1.0)) for row in traits], glottises


def random_gestures(speaker, glottis, rng):
    """(knots, 11) controls that rest on a new target every few knots, and the opening posture."""
    pool = rng.normal(0, rng.uniform(0.3, 0.7, (300, 1)), (300, TRACT.stop))
    pool[:, controls.ROUNDING] += 0.15
    pool = np.clip(pool, controls.LOWEST[TRACT], controls.HIGHEST[TRACT])
    tract = articulators_to_tract(pool * ARTICULATOR_UNITS, speaker.dimensions)
    narrowest = 1e3 * tract.widths.min(axis=1)
    is_usable = (tract.tangle < 3e-3) & (tract.widths[:, :10].min(axis=1) > 5e-4)
    openings = pool[is_usable & (narrowest > 1) & (tract.lengths.min(axis=1) > 1.05 * speaker.step_length)]
    is_vocalic, shares = rng.random() < VOWELS_ONLY, [manner[0] for manner in MANNERS.values()]
    loudness, rows = rng.uniform(0.5, 1.3), []
    while len(rows) < len(KNOTS):
        name = rng.choice(list(MANNERS), p=[0.8, 0.2, 0, 0] if is_vocalic else shares)
        _, (least, most), voiced, nasal = MANNERS[name]
        choices = pool[is_usable & (narrowest > least) & (narrowest < most)]
        row = np.zeros(controls.COUNT)
        row[TRACT] = rng.choice(choices if len(choices) else openings)
        row[GLOTTIS] = (
            rng.normal(glottis, 0.35) if is_vocalic or rng.random() < voiced else rng.uniform(0.6, 2.8)
        )
        row[TENSION] = rng.normal(-0.1, 0.4)
        row[VELUM] = (
            rng.uniform(-0.1, 2.4) * rng.random() ** 0.5 if rng.random() < nasal else controls.NOSE_SHUT
        )
        row[BREATH] = loudness * np.exp(rng.normal(0, 0.15))
        if not is_vocalic and rng.random() < (0.6 if name == "fricative" else 0.25):
            row[BREATH] = rng.uniform(0.8, 2.2) if name == "fricative" else rng.uniform(-0.2, 1.8)
        rows += [row] * rng.integers(*((4, 8) if is_vocalic else (2, 7)))
    knots = np.array(rows[: len(KNOTS)])
    if not is_vocalic or rng.random() < 0.3:
        smoothing = rng.uniform(0, 0.3)
        knots[1:-1] += smoothing * np.diff(knots, 2, axis=0) + rng.normal(0, 0.03, knots[1:-1].shape)
    return np.clip(knots, controls.LOWEST, controls.HIGHEST), rng.choice(openings)


def fold_rates(folds):
    """(n, frames) hertz at which the folds open, which the sound leaves in doubt if its cycles differ."""
    speed = np.nan_to_num(np.diff(np.pad(folds[:, ::5], ((0, 0), (100, 100)), "edge")))
    frames = speed[:, np.round(FRAMES * RATE / 5).astype(int)[:, None] + np.arange(200)] * np.hanning(200)
    hertz = np.fft.rfftfreq(1024, 5 / RATE)
    strengths = np.abs(np.fft.rfft(frames, 1024)) / np.sqrt(hertz + 1) * ((hertz > 55) & (hertz < 600))
    return np.maximum(hertz[strengths.argmax(axis=-1)], 60)


def invented(rng, screened):
    """A speaker, knots and an opening posture for each voice of a group."""
    return [
        (each[0], *random_gestures(*each, rng)) for each in zip(*random_speakers(rng, screened), strict=True)
    ]


def varied(imitations, rng):
    """Like `invented`, but near what the search asks of a body: see imitate.py."""
    steps = np.array([oversampling_for(np.exp(each["shared"][body.SIZE]), 1.0) for each in imitations])
    oversampling, group = int(rng.choice(steps)), []
    for index in rng.choice(np.flatnonzero(steps == oversampling), GROUP):
        shared, knots = imitations[index]["shared"], imitations[index]["knots"]
        traits = shared[TRAITS] + rng.normal(0, TRAIT_SPREAD * rng.uniform(0.2, 1.3))
        places = rng.uniform(-2, max(len(knots) - len(KNOTS) + 2, 0)) + rng.uniform(0.8, 1.2) * np.arange(
            len(KNOTS)
        )
        knots = resampled(np.round(places), np.arange(len(knots)), knots)
        drift = gaussian_filter1d(rng.normal(0, 2, knots.shape), 2, axis=0) + rng.normal(0, 0.4, knots.shape)
        knots = np.clip(
            knots + drift * CONTROL_SPREAD * rng.uniform(0.1, 1.3), controls.LOWEST, controls.HIGHEST
        )
        speaker = body.traits_to_speaker(np.clip(traits, body.LOWEST, body.HIGHEST), oversampling)
        group.append((speaker, knots, shared[OPENING]))
    return group


def heard(group):
    """The network's inputs and the measured features, for the frames of one group."""
    speakers, knots, openings = zip(*group, strict=True)
    knots, openings = np.array(knots), np.array(openings)
    artwords = [
        artword_through(KNOTS, rows, opening=opening, duration=DURATION, speaker=speaker, limits=LIMITS)
        for rows, opening, speaker in zip(knots, openings, speakers, strict=True)
    ]
    spoken = list(fast_sounds(artwords, speakers, holds_pressure=True))
    sounds = high_passed(np.array([each.sound for each in spoken]))
    # What the muscles' limits made of the controls.
    genes = np.array([artword.genes_at(KNOTS) for artword in artwords])
    states = TIMELINE.states(controls.genes_to_controls(genes, knots[..., BREATH]))
    dimensions = np.array([speaker.dimensions for speaker in speakers])[:, np.newaxis]
    folds = np.array([body.fold_traits(speaker) for speaker in speakers])[:, np.newaxis]
    lengths = articulators_to_tract(openings[:, np.newaxis] * ARTICULATOR_UNITS, dimensions).lengths
    tract = articulators_to_tract(states[..., TRACT] * ARTICULATOR_UNITS, dimensions)._replace(
        lengths=lengths
    )
    inputs = network_inputs(states, tract, folds, dimensions[..., 0], TIMELINE.neighbours)

    features = frame_features(sounds, FRAMES, fold_rates(np.array([each.folds for each in spoken])))
    is_sound = np.isfinite(sounds).all(axis=1) & (np.abs(sounds).max(axis=1) < 100)
    return inputs[is_sound].reshape(-1, inputs.shape[-1]), features[is_sound].reshape(-1, features.shape[-1])


if __name__ == "__main__":
    folder, first, last = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    folder.mkdir(parents=True, exist_ok=True)
    for seed in range(first, last + 1):
        rng = np.random.default_rng(seed)
        imitations = [dict(np.load(path)) for path in sorted(folder.glob("imitations/*.npz"))]
        groups = (
            varied(imitations, rng)
            if imitations and rng.random() < IMITATED
            else invented(rng, seed >= UNSCREENED)
            for _ in range(GROUPS)
        )
        inputs, features = map(np.concatenate, zip(*map(heard, groups), strict=True))
        np.savez(folder / f"{seed}.npz", inputs=inputs, features=features.astype(np.float32))
