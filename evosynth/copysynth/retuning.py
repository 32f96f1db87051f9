"""Finding a voice for given gestures at another pitch or in another body, with a few probes."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from evosynth.common.types import Floats
from evosynth.copysynth.features import BANDS, NOISE, PITCH, RIVAL, frame_features, hz_to_semitones
from evosynth.copysynth.gestures import Gestures
from evosynth.voice.fast import fast_sounds
from evosynth.voice.muscles import muscle_index
from evosynth.voice.rumble import high_passed
from evosynth.voice.speakers import sample_count

STRETCHER, CLOSER = "Cricothyroid", "Interarytenoid"
LARYNX = (STRETCHER, CLOSER, "PosteriorCricoarytenoid", "LateralCricoarytenoid")
_RISE, _WIDENING, _PUSH = range(3)  # semitones, the speaker's millimetres, and the log of the pressure
_SPREAD = np.array([0.0, 0.2, 0.25])
_DEPARTURE_COSTS = np.array([0.0, 0.4, 0.3])
_CANDIDATES, _ROUNDS = 16, 6
_GOOD_ENOUGH = 0.25  # a cost, which grows with each round
_BEARABLE, _STALLED = 1.5, 0.85  # a cost at which to stop if a round leaves this share of it
_TENSION_PER_SEMITONE = 0.16  # in the log of the stiffness; pitch goes with about its cube root
_EASY_TENSION = np.log([0.5, 1.9])
_MASS_PER_SEMITONE = -np.log(2) / 6
_CLEAR, _AUDIBLE = -18.0, 50.0  # decibels of noise, and in the strongest band
_WIDTH_PER_ACTIVITY = -10.0


@dataclass(frozen=True)
class Tuning:
    """The pitch that is wanted at a few `times` of the sound."""

    times: Floats
    f0: Floats
    is_asked: bool
    """Otherwise any steady voice near that pitch will do."""
    rise: float
    """Semitones by which the folds will probably have to change."""
    may_change_folds: bool
    kept: Collection[str]
    """Muscles that must not change."""

    def applied(self, gestures: Gestures, knobs: Floats) -> Gestures:
        """Cricothyroid changes the pitch as far as it can with ease, and the folds' mass does the rest."""
        genes, speaker = gestures.genes.copy(), gestures.speaker
        stiffness = 1 + genes[:, muscle_index(STRETCHER)]
        tension = wanted = knobs[_RISE] * _TENSION_PER_SEMITONE
        if self.may_change_folds:
            heard = np.interp(gestures.trim + self.times, gestures.times, np.log(np.maximum(stiffness, 0.01)))
            room = _EASY_TENSION - (heard.min(), heard.max())
            tension = np.clip(wanted, min(room[0], 0), max(room[1], 0))
        if tension != wanted:
            factor = np.exp(_MASS_PER_SEMITONE * (wanted - tension) / _TENSION_PER_SEMITONE)
            lower, upper = (
                structs.replace(fold, mass=float(f"{fold.mass * factor:.4g}"))
                for fold in (speaker.lower_fold, speaker.upper_fold)
            )
            speaker = structs.replace(speaker, lower_fold=lower, upper_fold=upper, pitch_range=None)
        if STRETCHER not in self.kept:
            genes[:, muscle_index(STRETCHER)] = np.clip(stiffness * np.exp(tension) - 1, -0.9, 1).round(12)
        if CLOSER not in self.kept:
            closer = genes[:, muscle_index(CLOSER)] + knobs[_WIDENING] / _WIDTH_PER_ACTIVITY
            genes[:, muscle_index(CLOSER)] = np.clip(closer, -1, 1).round(12)
        return replace(
            gestures, genes=genes, pascals=gestures.pascals * np.exp(knobs[_PUSH]), speaker=speaker
        )


def retuned(gestures: Gestures, tuning: Tuning, seed: int) -> Gestures:
    """The whole course of the larynx and the breath is shifted. The tract does what it did."""
    rng, start = np.random.default_rng(seed), max(tuning.times[0] - 0.02, 0)
    best, least, knobs = np.zeros(3), np.inf, np.array([tuning.rise, 0, 0])
    for attempt in range(_ROUNDS):
        # Some candidates polish and some explore, and all explore while there is no good voice.
        scales = np.append(0, np.geomspace(0.1, 1 + min(least, 2), _CANDIDATES - 1))[:, np.newaxis]
        spread = _SPREAD + np.eye(3)[_RISE] * (min(least, 1.5) if attempt else 1.0)
        candidates = knobs + scales * spread * rng.normal(size=(_CANDIDATES, 3))
        probes = [
            tuning.applied(gestures, each).excerpt(start, tuning.times[-1] + 0.02 - start)
            for each in candidates
        ]
        flaws, misses = _heard(probes, tuning.times - start, tuning.f0)
        flaws += np.abs(candidates) @ _DEPARTURE_COSTS
        costs = flaws + np.abs(misses) * (1.5 if tuning.is_asked else 0.08)
        has_stalled = not tuning.is_asked and _STALLED * least < costs.min() and least < _BEARABLE
        if costs.min() < least:
            best, least = candidates[costs.argmin()], costs.min()
        if has_stalled or least < _GOOD_ENOUGH * (1 + attempt / 2) * (1 if tuning.is_asked else 2):
            break
        # A good voice at the wrong pitch is easily put right.
        promising = (flaws + 0.25 * np.abs(misses)).argmin()
        knobs = candidates[promising] - np.eye(3)[_RISE] * np.clip(misses[promising], -6, 6) * tuning.is_asked
    return tuning.applied(gestures, best)


def _heard(probes: list[Gestures], times: Floats, f0: Floats) -> tuple[Floats, Floats]:
    """For each probe, how poor its voice is, and the semitones by which it is too high."""
    spoken = fast_sounds(
        [each.artword for each in probes], [each.speaker for each in probes], holds_pressure=True
    )
    sounds = np.array([each.sound for each in spoken])
    sounds[~(np.abs(sounds).max(axis=1) < 1e4)] = 0  # the simulation broke down
    features = frame_features(high_passed(sounds)[:, sample_count(probes[0].trim) :], times, f0)
    off = features[..., PITCH] - hz_to_semitones(f0)
    misses = np.median(off, axis=1)
    flaws = (
        0.4 * np.minimum(np.abs(off - misses[:, np.newaxis]), 6)
        + 0.012 * np.maximum(features[..., NOISE] - _CLEAR, 0) ** 2
        + 3 * np.maximum(features[..., RIVAL] + 0.25, 0)
        + 0.2 * np.maximum(_AUDIBLE - features[..., BANDS].max(axis=-1), 0)
    )
    return flaws.mean(axis=1), misses
