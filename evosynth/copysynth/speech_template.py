"""The template of running speech: what in a recording is speech, and which of it matters most."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from evosynth.analysis.audio import Audio
from evosynth.analysis.measure import track_vowel
from evosynth.common.errors import EvosynthError
from evosynth.common.types import Flags, Floats, Integers
from evosynth.copysynth.features import BANDS, CENTRES, COLUMNS, FORMANTS, NOISE, PITCH, hz_to_semitones
from evosynth.copysynth.template import Template, recorded_features
from evosynth.copysynth.trajectory import FRAME_STEP

# Decibels below the strongest band: where a band is silent, and the most that a background can reach.
_RANGE = np.interp(CENTRES, (500, 3000), (56, 64))
_BACKGROUND = np.interp(CENTRES, (500, 1200), (40, 24))
_SOFT_BREATH = 0.75
# The chest rumbles under any noise, and in a vowel little depends on the treble.
_VOICED_BANDS = np.interp(CENTRES, (150, 300, 3000, 5000), (1.1, 1.3, 1.15, 0.5))
_VOICELESS_BANDS = np.interp(CENTRES, (150, 500), (0.35, 1.0))
_FORMANTS = (0.7, 1.0, 0.7)
_EDGES, _DEEPENING, _NASAL, _OPEN = 0.6, 0.5, 6.0, 1.5
_MUFFLED = 32.0  # decibels below the loudest vowel
_SHORTEST_VOICING, _LONGEST_VOICING = 4, 80  # frames whose formants are tracked together


def runs_of(flags: Flags) -> Integers:
    """(runs, 2): where each run of True begins, and where it has ended."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def _around(values: Floats, reach: int) -> Floats:
    """(..., n, 2 × reach + 1) neighbours along the last axis."""
    padding = [(0, 0)] * (values.ndim - 1) + [(reach, reach)]
    return sliding_window_view(np.pad(values, padding, mode="edge"), 2 * reach + 1, axis=-1)


def _strongest(bands: Floats, low: float, high: float) -> Floats:
    return np.asarray(bands[:, (low < CENTRES) & (high > CENTRES)].max(axis=1))


def _floor(bands: Floats) -> Floats:
    """(bands,) levels of silence. The recording's own background must not be copied as hiss."""
    levels = bands[:, 3:20].mean(axis=1)
    if np.ptp(_strongest(bands, 400, 8000)) < 12:  # there is no quiet frame to learn it from
        return np.asarray(bands.max() - _RANGE)
    quietest = bands[np.argsort(levels)[: max(len(bands) // 12, 2)]].mean(axis=0)
    return np.asarray(np.clip(quietest + 4, bands.max() - _RANGE, bands.max() - _BACKGROUND))


def _murmurs(bands: Floats, voiced: Flags) -> Flags:
    """Where a voice stays loud at the bottom while all above it drops, as in a nasal consonant."""
    bottom, first, upper = (_strongest(bands, *span) for span in ((100, 400), (520, 1150), (1150, 3500)))
    bottom_drop, first_drop, upper_drop = (
        _around(each, 12).max(axis=1) - each for each in (bottom, first, upper)
    )
    is_murmur = voiced & (bottom_drop < 11) & (first_drop > 8) & ((upper_drop > 8) | (bottom - upper > 24))
    is_murmur &= (bottom - first > 10) & (bottom - upper > 15)
    for start, end in runs_of(is_murmur):
        is_murmur[start:end] = end - start >= 3
    return np.asarray(is_murmur)


def _formants(audio: Audio, times: Floats, voiced: Flags) -> tuple[Floats, Floats]:
    """(frames, 3) hertz where there is a voice, and how far each frame's can be trusted."""
    columns = np.tile([500.0, 1500.0, 2500.0, 0.0], (len(times), 1))
    for first, last in runs_of(voiced):
        for own in np.array_split(np.arange(first, last), 1 + (last - first) // _LONGEST_VOICING):
            start, end = times[own[0]] - FRAME_STEP / 2, min(times[own[-1]] + FRAME_STEP / 2, audio.end)
            if len(own) >= _SHORTEST_VOICING:
                with suppress(EvosynthError):  # Where no formants are found, the spectrum alone guides.
                    track = track_vowel(audio, start=start, end=end)
                    for index, values in enumerate((*track.formants.T, track.certainty)):
                        columns[own, index] = np.interp(times[own], track.times, values)
    return columns[:, :3], columns[:, 3]


def speech_template(audio: Audio, frames: Floats, f0: Floats, voiced: Flags) -> Template:
    """For `frames` in seconds from the start of `audio`, with a pitch at each."""
    features = recorded_features(audio, audio.start + frames, f0)
    floor = np.tile(_floor(features[:, BANDS]), (len(frames), 1))
    bands = np.maximum(features[:, BANDS], floor)
    audible, level = np.clip((bands - floor).max(axis=1) / 15, 0, 1), bands.mean(axis=1)
    # Creak has no pitch to track, but it is a voice all the same, and its copy gets its neighbours' pitch.
    first = _strongest(bands, 250, 1000)
    is_vowel = (first > first.max() - 12) & (first > _strongest(bands, 1500, 8000) + 8)
    pitched, voiced = voiced, voiced | (is_vowel & voiced.any())
    is_nasal = _murmurs(features[:, BANDS], voiced)

    weights = np.zeros((len(frames), COLUMNS))
    weights[:, BANDS] = np.where(voiced[:, np.newaxis], _VOICED_BANDS, _VOICELESS_BANDS)
    weights[:, BANDS] *= 0.9 + 0.35 * np.tanh(
        (bands - _around(bands, 3).mean(axis=-1)) / 4
    )  # peaks over valleys
    # Consonants are told by their edges and brief silences, so a frame counts more where the level changes.
    urgency = (0.7 + 0.3 * audible) * (1 + _EDGES * np.tanh(np.ptp(_around(level, 2), axis=1) / 15))
    weights[:, BANDS] *= urgency[:, np.newaxis]
    weights[:, PITCH], weights[:, NOISE] = (0.3 * voiced + 0.7 * pitched) * audible, audible
    hertz, certainty = _formants(audio, audio.start + frames, voiced)
    # A nasal or a voiced closure has no formants of the mouth to show.
    upper = _strongest(bands, 700, 3200)
    is_oral = np.clip((upper - upper.max() + _MUFFLED) / 8, 0, 1) * ~is_nasal
    features[:, FORMANTS], weights[:, FORMANTS] = (
        hz_to_semitones(hertz),
        np.outer(certainty * is_oral, _FORMANTS),
    )
    features[:, NOISE] = np.where(
        voiced, np.minimum(features[:, NOISE], -15), np.maximum(features[:, NOISE], 0)
    )

    # Soft walls fill every dip in, so the search aims for deeper ones.
    nearby = _around(level, 6)
    dips = np.minimum(nearby[:, :7].max(axis=1), nearby[:, 6:].max(axis=1)) - level
    features[:, BANDS] -= _DEEPENING * np.clip(dips - 2, 0, 15)[:, np.newaxis]
    # A vowel that is squeezed to dull its treble easily loses its voice.
    vocalic = _OPEN * voiced * is_oral * (first > _around(first, 8).max(axis=1) - 10)
    none = np.zeros(len(frames))
    template = Template(
        np.nan_to_num(features), weights, floor, none, none, none, none, none, none, 0 * floor
    )
    template = replace(template, vocalic=vocalic, nasal=_NASAL * is_nasal, breath=_SOFT_BREATH * audible)
    return template.within_band(audio.rate / 2)
