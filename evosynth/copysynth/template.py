"""What a copy should sound like, frame by frame, and how much each feature of each frame matters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from evosynth.analysis import likeness
from evosynth.analysis.audio import Audio
from evosynth.analysis.labels import vowel_features
from evosynth.common.types import Floats, Integers
from evosynth.copysynth.features import (
    BANDS,
    CENTRES,
    COLUMNS,
    FORMANTS,
    H1_H2,
    NOISE,
    PITCH,
    RIVAL,
    frame_features,
    hz_to_semitones,
    semitones_to_hz,
)
from evosynth.copysynth.target import Target
from evosynth.voice.speakers import RATE

_LOW, _MIDDLE = CENTRES < 1000, (CENTRES > 2000) & (CENTRES < 4000)
_TREBLE_WEIGHT = 0.2  # of the bands above 5 kHz, in a vowel
_NASAL_LABEL = 10.0  # enough to open the velum against typed formants
_CLEAR_HNR = 16.0
_EASY_BREATH = 0.9
_STAND_IN_WEIGHT, _TYPED_WEIGHT = 0.4, 2.5  # of what a typed target lacks, and of what it has
_STAND_IN_NOISE = -30.0


def tilt_of(bands: Floats) -> Floats:
    """(...) decibels by which the bands below 1 kHz exceed those from 2 to 4 kHz."""
    low, middle = (np.exp(bands[..., part] * (np.log(10) / 10)).sum(axis=-1) for part in (_LOW, _MIDDLE))
    return np.asarray(10 * np.log10(low / middle))


@dataclass(frozen=True)
class Template:
    """Every array has a row for each frame. Silence, closure and noise are frames like any other."""

    features: Floats  # (frames, COLUMNS); where the weight is 0, any finite number
    weights: Floats  # (frames, COLUMNS)
    floor: Floats  # (frames, bands) the level below which a band counts as silent
    tilt: Floats
    ceiling: Floats  # at which the formants are measured, or 0 if the tube's resonances stand for them
    vocalic: Floats  # 1 where the tract must be open, and 0 where it may close
    rounded: Floats  # 1 or −1 where a label says so, and otherwise 0
    nasal: Floats  # the same; more than 1 asks harder for an open velum
    breath: Floats  # the value of that control which costs nothing
    ripple: Floats
    """(frames, bands) what the harmonics add to the envelope in a recorded vowel, and otherwise 0. A sound is
    compared with the vowel harmonics and all, and the forward model with the envelope."""

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, frames: Integers | slice) -> Self:
        return type(self)(*(column[frames] for column in vars(self).values()))

    @classmethod
    def joined(cls, templates: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(each).values() for each in templates), strict=True)))

    @classmethod
    def of_vowel(
        cls, features: Floats, weights: Floats, *, band: float, ceiling: float, label: str = ""
    ) -> Self:
        """For frames of one vowel, recorded up to `band` hertz."""
        floor = np.full_like(features[:, BANDS], features[:, BANDS].max() - likeness.RANGE)
        weights = np.where(np.isfinite(features), weights, 0.0)
        weights[:, likeness.BAND_COUNT : BANDS.stop] *= _TREBLE_WEIGHT
        rounded, nasal = (0 if said is None else 2 * said - 1 for said in vowel_features(label))
        each = np.ones(len(features))
        columns = (
            tilt_of(features[:, BANDS]),
            ceiling * each,
            each,
            rounded * each,
            _NASAL_LABEL * max(nasal, 0) * each + min(nasal, 0),
            _EASY_BREATH * each,
            0 * floor,
        )
        return cls(np.nan_to_num(features), weights, floor, *columns).within_band(band)

    def louder(self, decibels: float) -> Self:
        features = self.features.copy()
        features[:, BANDS] += decibels
        return replace(self, features=features, floor=self.floor + decibels)

    def within_band(self, band: float) -> Self:
        """Above what was recorded, a copy is only kept from being louder than just below."""
        is_lost = 0.93 * band < CENTRES
        if not is_lost.any():
            return self
        features, floor = self.features.copy(), self.floor.copy()
        below = features[:, BANDS][:, ~is_lost][:, -4:].mean(axis=1, keepdims=True)
        # A voice falls away there, and a hiss may go on rising.
        slopes = np.where(features[:, [NOISE]] < 0, -1.5, 1.0) * np.arange(1, is_lost.sum() + 1)
        floor[:, is_lost] = np.maximum(floor[:, ~is_lost][:, -1:], below + slopes)
        features[:, BANDS][:, is_lost] = floor[:, is_lost] - 20
        return replace(self, features=features, floor=floor)

    @property
    def f0(self) -> Floats:
        """In hertz. An unvoiced frame has that of its neighbours."""
        return semitones_to_hz(self.features[:, PITCH])


Gain = Literal["each frame", "whole", "given"]
"""Whether a copy's level is free in every frame, free by one factor, or is the template's own."""


def recorded_features(audio: Audio, times: Floats, f0: Floats, *, smoothed: bool = True) -> Floats:
    """(times, COLUMNS) of a recording, at file times and for a pitch that is already known."""
    audio = likeness.resampled(audio, RATE)
    features = frame_features(
        audio.samples[np.newaxis] / np.abs(audio.samples).max(), times - audio.start, f0, smoothed=smoothed
    )[0]
    features[:, PITCH] = hz_to_semitones(f0)
    features[:, RIVAL] = np.minimum(features[:, RIVAL], 0.0)  # the pitch is known, so a copy must show it
    return np.asarray(features)


def ripple_of(audio: Audio, times: Floats, f0: Floats) -> Floats:
    audio = likeness.resampled(audio, RATE)
    return (recorded_features(audio, times, f0, smoothed=False) - recorded_features(audio, times, f0))[
        :, BANDS
    ]


def stand_in_features(hertz: Floats) -> Floats:
    """(COLUMNS,) of a source-filter vowel with F0 and F1–F3, for a target that has no recording."""
    spacing = float(np.interp(hertz[0], (120, 220, 300), (1000, 1170, 1300)))
    fourth = max(3.5 * spacing, hertz[3] + 0.55 * spacing)
    formants = np.append(hertz[1:], fourth + spacing * np.arange(12))
    harmonics = np.arange(hertz[0], 0.45 * RATE, hertz[0])[:, np.newaxis]
    poles = formants**2 / (formants**2 - harmonics**2 + 1j * harmonics * (50 + 0.04 * formants))
    # The poles above the last, as those of a uniform tube, and a source that falls by 12 dB an octave.
    beyond = np.exp(harmonics[:, 0] ** 2 / (spacing * (formants[-1] + spacing / 2)))
    amplitudes = poles.prod(axis=1) * beyond / harmonics[:, 0] / (1 + (harmonics[:, 0] / 3000) ** 2) ** 0.5
    samples = (amplitudes @ np.exp(2j * np.pi * harmonics * np.arange(round(0.12 * RATE)) / RATE)).real
    features = recorded_features(Audio(samples, RATE), 0.06 + likeness.AROUND, np.full(3, hertz[0])).mean(
        axis=0
    )
    features[NOISE] = _STAND_IN_NOISE
    return np.asarray(features)


def steady_template(target: Target) -> Template:
    """One frame: the spectrum at the moment measured, and the voice quality of the vowel's middle half."""
    weights, formants = np.ones((1, COLUMNS)), hz_to_semitones(target.hertz[1:])
    if not (target.is_recorded and target.measurement):
        features = stand_in_features(target.hertz)[np.newaxis]
        features[:, FORMANTS], weights[:, BANDS], weights[:, H1_H2] = (
            formants,
            _STAND_IN_WEIGHT,
            _STAND_IN_WEIGHT,
        )
        weights[:, FORMANTS], weights[:, PITCH] = _TYPED_WEIGHT, _TYPED_WEIGHT / 2
        return Template.of_vowel(features, weights, band=RATE / 2, ceiling=target.ceiling, label=target.label)

    audio, band = likeness.resampled(target.surroundings, RATE), target.surroundings.rate / 2
    around = audio, target.measurement.at + likeness.AROUND, np.full(3, target.hertz[0])
    features = recorded_features(*around).mean(axis=0, keepdims=True)
    measured = np.array([features[0, H1_H2], tilt_of(features[0, BANDS]), -features[0, NOISE]])
    h1_h2, tilt, hnr = np.where(np.isnan(target.voice.decibels), measured, target.voice.decibels)
    features[:, FORMANTS], features[:, H1_H2], features[:, NOISE] = formants, h1_h2, -hnr
    # A clear voice owes its HNR mostly to its moving pitch, and a breathy or creaky one to what can be heard.
    weights[:, NOISE] = 1 + max(_CLEAR_HNR - hnr, 0) / 2
    template = Template.of_vowel(features, weights, band=band, ceiling=target.ceiling, label=target.label)
    return replace(template, tilt=np.array([tilt]), ripple=ripple_of(*around).mean(axis=0, keepdims=True))
