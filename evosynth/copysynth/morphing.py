"""Templates between two others, cue by cue."""

from dataclasses import replace

import numpy as np

from evosynth.analysis.likeness import mel_bank
from evosynth.analysis.scales import bark_to_hz, hz_to_bark
from evosynth.common.types import Floats
from evosynth.copysynth.features import (
    BAND_COUNT,
    BANDS,
    CENTRES,
    FORMANTS,
    PITCH,
    hz_to_semitones,
    semitones_to_hz,
)
from evosynth.copysynth.template import Template, tilt_of
from evosynth.results.continuum import Shares

_GRID = np.arange(20.0, 8400, 20.0)
_BANK = mel_bank(_GRID, BAND_COUNT).T
_WITHIN_A_HARMONIC = np.linspace(-0.4, 0.4, 5)
_VOICE = slice(PITCH + 1, FORMANTS.start)  # the columns of voice quality
_SMOOTH = np.linalg.qr(np.vander(np.linspace(-1, 1, BAND_COUNT), 3))[0]
_UNSURE = 0.3  # the weight of the bands of the first two harmonics, where those are not the spectrum's own


def between(first: Floats | float, last: Floats | float, share: Floats | float) -> Floats:
    return np.asarray((1 - share) * first + share * last)


def between_in_bark(first: Floats, last: Floats, share: Floats | float) -> Floats:
    """Of frequencies in hertz."""
    return bark_to_hz(between(hz_to_bark(first), hz_to_bark(last), share))


def _envelope(formants: Floats, f0: Floats) -> Floats:
    """(frames, bands) decibels that (frames, 3) resonances add to a source."""
    hertz = (_GRID + f0[:, None, None] * _WITHIN_A_HARMONIC[:, None])[..., None]
    poles = formants[:, None, None]
    power = (poles**4 / ((poles**2 - hertz**2) ** 2 + (hertz * (70 + 0.05 * poles)) ** 2)).prod(axis=-1)
    return np.asarray(10 * np.log10(power.mean(axis=1) @ _BANK))


def _level(bands: Floats) -> Floats:
    return np.asarray(10 * np.log10((10 ** (bands / 10)).sum(axis=1, keepdims=True)))


def morphed(first: Template, last: Template, shares: Shares, vocalic: Floats | float = 1.0) -> Template:
    """Between two templates whose frames correspond. `vocalic` is how far each frame's formants are trusted.

    Peaks slide and do not fade: each end's formants are moved to the step's before the spectra are blended.
    The broad slope that still differs then belongs to the voice.
    """
    ends, trust = (first, last), np.reshape(vocalic, (-1, 1))
    pairs = zip(vars(first).values(), vars(last).values(), strict=True)
    template = Template(*(between(one, other, shares.spectrum) for one, other in pairs))
    features, weights = template.features, template.weights
    for columns, share in ((PITCH, shares.pitch), (_VOICE, shares.voice)):
        features[:, columns] = between(first.features[:, columns], last.features[:, columns], share)

    own = [semitones_to_hz(end.features[:, FORMANTS]) for end in ends]
    formants = between_in_bark(own[0], own[1], shares.spectrum)
    features[:, FORMANTS] = hz_to_semitones(formants)
    one, other = (
        end.features[:, BANDS] + trust * (_envelope(formants, end.f0) - _envelope(hertz, end.f0))
        for end, hertz in zip(ends, own, strict=True)
    )
    slope = trust * (other - one) @ _SMOOTH @ _SMOOTH.T
    bands = between(one, other, shares.spectrum) + (shares.voice - shares.spectrum) * slope
    level = between(_level(first.features[:, BANDS]), _level(last.features[:, BANDS]), shares.loudness)
    features[:, BANDS] = bands + level - _level(bands)

    apart = max(abs(shares.voice - shares.spectrum), abs(shares.pitch - shares.spectrum))
    is_low = 2.5 * template.f0[:, np.newaxis] > CENTRES
    weights[:, BANDS] *= between(1, _UNSURE, apart * trust * is_low)
    tilts = [end.tilt - tilt_of(end.features[:, BANDS]) for end in ends]
    tilt = between(tilts[0], tilts[1], shares.voice)
    return replace(
        template,
        # The harmonics of a recording show only in a sound that has all of its cues.
        ripple=template.ripple * ({*shares._replace(duration=shares.spectrum)} in ({0}, {1})),
        floor=between(first.floor, last.floor, shares.loudness),
        tilt=tilt + tilt_of(features[:, BANDS]),
    )
