"""Having an engine say candidates, and measuring what they sound like."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evosynth.analysis import likeness
from evosynth.analysis.audio import Audio
from evosynth.analysis.tracks import WINDOW, formant_track
from evosynth.common.types import Floats
from evosynth.common.workers import parallel_map
from evosynth.copysynth.features import (
    BANDS,
    FORMANTS,
    NOISE,
    PITCH,
    RIVAL,
    VOICED_BELOW,
    frame_features,
    hz_to_semitones,
)
from evosynth.copysynth.problem import OPENING, Problem
from evosynth.copysynth.target import HIGH_VOICE, neighbouring_ceilings
from evosynth.copysynth.template import Template
from evosynth.copysynth.trajectory import (
    FRAME_STEP,
    artword_through,
    resampled,
    steady_artword,
    whole_samples,
)
from evosynth.voice.fast import Spoken, fast_sounds
from evosynth.voice.muscles import Artword
from evosynth.voice.praat import Recipe, raw_sound
from evosynth.voice.rumble import high_passed
from evosynth.voice.speakers import RATE, Speaker, sample_count
from evosynth.voice.synthesis import Engine

STEADY_TRIM, MOVING_TRIM = whole_samples(0.08), whole_samples(0.12)
"""Seconds for the voice to start; in a sound that moves, also for the walls to leave the opening posture."""
PROBE = 0.07
"""Seconds of a steady candidate that are heard."""
_OCTAVE = 8.0  # the unsteadiness of a voice that would be heard an octave off
_BLOCK = RATE // 10  # samples; a tenth of a second holds whole periods of the usual ceilings
_MISSING = 12.0  # semitones by which a formant that was not found counts as off


@dataclass(frozen=True)
class Prober:
    engine: Engine
    seed: int
    jobs: int

    def speak(self, artwords: Sequence[Artword], speakers: Sequence[Speaker]) -> list[Spoken]:
        """Praat cannot hold the lungs' pressure, so the fast engine plans the breath for either."""
        spoken = list(fast_sounds(artwords, speakers, holds_pressure=True, jobs=self.jobs))
        if self.engine == "fast":
            return spoken
        recipes = [
            Recipe(each.artword, speaker, self.seed) for each, speaker in zip(spoken, speakers, strict=True)
        ]
        sounds = parallel_map(raw_sound, recipes, jobs=min(self.jobs, len(recipes)))
        return [each._replace(sound=sound) for each, sound in zip(spoken, sounds, strict=True)]

    def hear(self, problem: Problem, genomes: Floats, seconds: float = PROBE) -> tuple[Floats, Floats]:
        """The (n, frames, COLUMNS) features of genomes, and how unsteady each frame is."""
        artwords, speakers = artwords_of(problem, genomes, seconds)
        sounds = np.array([spoken.sound for spoken in self.speak(artwords, speakers)])
        sounds[~(np.abs(sounds).max(axis=1) < 1e4)] = 0  # the simulation broke down
        filtered = high_passed(sounds) if problem.schedule else sounds
        return features_of(problem, filtered[:, sample_count(trim_of(problem)) :])


def trim_of(problem: Problem) -> float:
    return MOVING_TRIM if problem.schedule else STEADY_TRIM


def features_of(problem: Problem, sounds: Floats) -> tuple[Floats, Floats]:
    """For trimmed sounds: (n, frames, COLUMNS) features, and how unsteady each frame is."""
    return moving_features(problem, sounds) if problem.schedule else steady_features(problem, sounds)


def artwords_of(problem: Problem, genomes: Floats, seconds: float) -> tuple[list[Artword], list[Speaker]]:
    """One Artword for each genome that moves; otherwise one of `seconds` for each of its postures."""
    artwords, speakers, schedule = [], [], problem.schedule
    for knots, shared in zip(*problem.split(genomes), strict=True):
        speaker = problem.speaker_of(shared)
        if schedule:
            duration, rows = MOVING_TRIM + whole_samples(schedule.duration), knots[schedule.postures]
            times = (MOVING_TRIM + schedule.knots).round(6)
            own = [
                artword_through(
                    times,
                    rows,
                    opening=shared[OPENING],
                    duration=duration,
                    speaker=speaker,
                    limits=problem.limits,
                )
            ]
        else:
            duration = STEADY_TRIM + whole_samples(seconds)
            own = [
                steady_artword(row, duration=duration, speaker=speaker, limits=problem.limits)
                for row in knots
            ]
        artwords += own
        speakers += [speaker] * len(own)
    return artwords, speakers


def steady_features(problem: Problem, sounds: Floats) -> tuple[Floats, Floats]:
    """For (n × frames, samples) sounds of the template's frames in turn, over their middles."""
    template, duration = problem.template, sounds.shape[1] / RATE
    reach = min(max(duration / 4, likeness.AROUND[-1]), 0.1)
    times = duration / 2 + np.linspace(-reach, reach, 3 if duration < 2 * PROBE else 7)
    own = np.arange(len(sounds)) % len(template)
    frames = frame_features(sounds, times, template.f0[own, np.newaxis], smoothed=not template.ripple.any())
    features = frames.mean(axis=1)
    features[:, BANDS] -= template.ripple[own]
    features[:, PITCH] = np.median(frames[..., PITCH], axis=1)
    strongest = frames[..., BANDS].max(axis=-1)
    unsteadiness = np.minimum(np.ptp(frames[..., PITCH], axis=1), 3) + 0.3 * np.abs(
        strongest[:, -1] - strongest[:, 0]
    )
    # The faintest subharmonic tips a tracker over an octave, and it also passes for breathiness.
    unsteadiness += np.interp(features[:, RIVAL], (-0.06, 0.0), (0, _OCTAVE))
    features[:, FORMANTS] = template.features[own, FORMANTS] + _MISSING
    is_tracked = (features[:, NOISE] < VOICED_BELOW) & problem.tracks_formants
    margin = max(sample_count(duration / 2 - reach - WINDOW), 0)
    for ceiling in np.unique(template.ceiling[own[is_tracked]]):
        rows = np.flatnonzero(is_tracked & (template.ceiling[own] == ceiling))
        middles, missing = sounds[rows, margin : sounds.shape[1] - margin], features[rows, None, FORMANTS]
        found = np.fmin(_formants(middles, ceiling, max(WINDOW / 4, reach / 4))[1], missing)
        features[rows, FORMANTS] = medians = np.median(found, axis=1)
        others = _other_ceilings(template, ceiling)[: 2 if duration < 2 * PROBE else None]
        readings = [np.median(np.fmin(_formants(middles, each, reach)[1], missing), 1) for each in others]
        unsteadiness[rows] += 2 * np.minimum(np.abs(found - medians[:, np.newaxis]), 3).mean(axis=(1, 2))
        unsteadiness[rows] += _disagreement(np.array(readings), medians).max(axis=0)
    return features.reshape(-1, len(template), features.shape[-1]), unsteadiness.reshape(-1, len(template))


def moving_features(problem: Problem, sounds: Floats) -> tuple[Floats, Floats]:
    """For (n, samples) sounds that last as long as the schedule."""
    assert problem.schedule is not None
    template, times = problem.template, problem.schedule.frames
    features = frame_features(sounds, times, template.f0, smoothed=not template.ripple.any())
    features[..., BANDS] -= template.ripple
    features[..., FORMANTS] = missing = template.features[:, FORMANTS] + _MISSING
    unsteadiness, ceiling = np.zeros(features.shape[:-1]), template.ceiling[0]
    rows = np.flatnonzero((features[..., NOISE] < VOICED_BELOW).any(axis=1) & problem.tracks_formants)

    def read(ceiling: float, step: float) -> Floats:
        known_times, tracks = _formants(sounds[rows], ceiling, step)
        return np.asarray(np.fmin([resampled(times, known_times, track) for track in tracks], missing))

    if len(rows):
        features[rows, :, FORMANTS] = own = read(ceiling, FRAME_STEP)
        unsteadiness[rows] = _disagreement(read(_other_ceilings(template, ceiling)[0], 2 * FRAME_STEP), own)
    return features, unsteadiness


def _formants(sounds: Floats, ceiling: float, step: float) -> tuple[Floats, Floats]:
    """For (n, samples) sounds: times, and (n, times, 3) semitones.

    Praat's tracker spends most of its time on resampling, so that is done here, with as sharp a filter.
    """
    padded = _BLOCK * math.ceil(sounds.shape[1] / _BLOCK + 0.2)
    rate = round(2 * ceiling)
    narrow = np.fft.irfft(np.fft.rfft(sounds.astype(float), padded), round(padded * rate / RATE))
    narrow = narrow[:, : round(sounds.shape[1] * rate / RATE)]
    tracks = [formant_track(Audio(row, rate), ceiling=rate / 2, step=step) for row in narrow]
    return tracks[0].times, hz_to_semitones(np.array([track.frequencies[:, :3] for track in tracks]))


def _other_ceilings(template: Template, ceiling: float) -> list[float]:
    """The usual one for such a voice, if it is not near the template's, and the two that a verdict checks."""
    usual = 5000.0 if np.median(template.f0) < HIGH_VOICE else 5500.0
    return ([usual] if abs(usual / ceiling - 1) > 0.04 else []) + neighbouring_ceilings(ceiling)


def _disagreement(other: Floats, own: Floats) -> Floats:
    """A match that only one ceiling shows is not real."""
    return np.asarray(np.clip(np.abs(other - own) - 0.4, 0, 3).sum(axis=-1))
