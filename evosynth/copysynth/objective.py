"""What a search minimises: named, weighted terms, each a few residuals in every frame."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evosynth.common.types import Floats
from evosynth.copysynth.controls import BREATH, GLOTTIS, NOSE_SHUT, ROUNDING, TENSION, TRACT, VELUM
from evosynth.copysynth.features import BANDS, FORMANTS, H1_H2, NOISE, PITCH, RIVAL
from evosynth.copysynth.template import Template, tilt_of
from evosynth.voice.shape import POSSIBLE_WITHIN, STATIONS, Tract

DISTINCT = 2.5e-3
"""Two shapes are different articulations when their widths differ by this much (RMS, at size 1)."""
TRACKER_BIAS = np.array([0.20, 0.10, 0.10])
"""A tracker is drawn to the harmonics, so it may read this far from a resonance that is really there."""

_PERCENT = 100 * np.log(2) / 12  # in a semitone
_NARROWEST = 1.3e-3  # a narrower gap hisses, and damps F1 until trackers lose it
_OUT_OF_REACH = 8.0  # decibels
_PHARYNX = 11  # stations
_OPEN_VELUM = 1.3
_HARDEST_PRESS = 6e-3
_STIFFNESS = np.array([0.8, 0.6, 0.7, 0.8, 0.8, 1.0, 1.0])  # the effort of each articulator's unit move


@dataclass(frozen=True)
class Scene:
    """Candidates at every frame, measured or predicted. Arrays are (..., frames) or have one more axis."""

    template: Template
    features: Floats
    gain: Floats  # decibels by which a candidate's level is above the template's
    unsteadiness: Floats
    states: Floats
    tract: Tract
    resonances: Floats  # the first three, in semitones
    size: Floats
    step_length: float
    avoid: Floats  # (shapes, 27) widths at size 1

    def miss(self, columns: int | slice) -> Floats:
        template = self.template
        return np.asarray(
            (self.features[..., columns] - template.features[:, columns]) * template.weights[:, columns]
        )


def _floored(levels: Floats, floor: Floats) -> Floats:
    """The larger, with a corner that is rounded over 3 dB, so that a slope remains."""
    excess = levels - floor
    return np.asarray(floor + 0.5 * (excess + np.sqrt(excess * excess + 9)))


def _bands(scene: Scene) -> tuple[Floats, Floats]:
    """The misses of the bands about their weighted mean, and that mean."""
    template, weights = scene.template, scene.template.weights[:, BANDS]
    misses = _floored(scene.features[..., BANDS] - scene.gain[..., np.newaxis], template.floor)
    misses -= _floored(template.features[:, BANDS], template.floor)
    level = np.einsum("...tb,tb->...t", misses, weights**2 / (weights**2).sum(axis=1, keepdims=True))
    return (misses - level[..., np.newaxis]) * (weights / 24**0.5), level


def spectrum(scene: Scene) -> Floats:
    """Decibels, RMS over the bands."""
    return _bands(scene)[0]


def envelope(scene: Scene) -> Floats:
    """Like `spectrum`, but a band that is far beyond the model's reach does not drown the others."""
    misses = spectrum(scene)
    return np.asarray(misses / (1 + 24 * (misses / _OUT_OF_REACH) ** 2) ** 0.25)


def loudness(scene: Scene) -> Floats:
    return np.asarray(_bands(scene)[1] * scene.template.weights[:, BANDS].max(axis=1))


def formants(scene: Scene) -> Floats:
    """Percent."""
    return np.asarray(_PERCENT * scene.miss(FORMANTS))


def tolerance(scene: Scene) -> Floats:
    """Percent by which a formant is further off than a tracker's own error."""
    return np.asarray(np.maximum(np.abs(formants(scene)) - 1.5, 0))


def resonances(scene: Scene) -> Floats:
    """Percent by which the tube's own lie further from the target's formants than a tracker's bias."""
    template = scene.template
    apart = _PERCENT * np.abs(scene.resonances - template.features[:, FORMANTS])
    return np.asarray(np.maximum(apart - 70 * TRACKER_BIAS, 0) * template.weights[:, FORMANTS])


def pitch(scene: Scene) -> Floats:
    """Semitones."""
    return scene.miss(PITCH)


def h1_h2(scene: Scene) -> Floats:
    return scene.miss(H1_H2)


def tilt(scene: Scene) -> Floats:
    return (tilt_of(scene.features[..., BANDS]) - scene.template.tilt) * scene.template.weights[:, H1_H2]


def timbre(scene: Scene) -> Floats:
    """Decibels by which H1–H2 and the tilt are further off than they are between two talkers."""
    return np.asarray(np.clip(np.abs(np.stack([h1_h2(scene), tilt(scene)], axis=-1)) - 4.5, 0, 6))


def noise(scene: Scene) -> Floats:
    """Decibels of the harmonics-to-noise ratio."""
    return scene.miss(NOISE)


def voicing(scene: Scene) -> Floats:
    """Like `noise`, but it only tells voice from none: the two lie 2 apart."""
    heard, wanted = (
        np.tanh((each[..., NOISE] + 3) / 7) for each in (scene.features, scene.template.features)
    )
    return np.asarray((heard - wanted) * scene.template.weights[:, NOISE])


def register(scene: Scene) -> Floats:
    """Period doubling is cheap in a spectrum, but it is heard an octave low. The target's own is allowed."""
    template = scene.template
    excess = scene.features[..., RIVAL] - np.maximum(template.features[:, RIVAL], -0.1)
    return np.asarray(np.logaddexp(0, 10 * excess) / 10 * template.weights[:, PITCH])


def steadiness(scene: Scene) -> Floats:
    """An erratic voice would come out otherwise with other noise, such as Praat's."""
    return scene.unsteadiness


def possible(scene: Scene) -> Floats:
    """Millimetres of crossing, with a margin. In a closure the tongue may press into the roof."""
    tract, is_vocalic = scene.tract, scene.template.vocalic > 0
    crossings = np.maximum(
        np.stack([tract.tangle, tract.piercing * is_vocalic], axis=-1) - POSSIBLE_WITHIN / 2, 0
    )
    pressing = np.maximum(-_HARDEST_PRESS - tract.widths.min(axis=-1, keepdims=True), 0)
    return np.asarray(1e3 * np.concatenate([crossings, pressing], axis=-1))


def openness(scene: Scene) -> Floats:
    """Millimetres by which a vowel's tract is too narrow. In a consonant, only the pharynx must be open."""
    counts = np.maximum(scene.template.vocalic[:, np.newaxis], np.arange(STATIONS) < _PHARYNX)
    return np.asarray(1e3 * np.linalg.norm(np.maximum(_NARROWEST - scene.tract.widths, 0) * counts, axis=-1))


def stability(scene: Scene) -> Floats:
    """Millimetres by which a tube is nearly too short to simulate."""
    return np.asarray(1e3 * np.maximum(1.06 * scene.step_length - scene.tract.lengths.min(axis=-1), 0))


def effort(scene: Scene) -> Floats:
    return np.asarray(scene.states[..., TRACT] * _STIFFNESS)


def larynx(scene: Scene) -> Floats:
    """Folds that need little tension for a talker's usual pitch leave room for their other tokens."""
    return np.asarray(
        (scene.states[..., [GLOTTIS, TENSION]] + (0, 0.3)) * scene.template.weights[:, [PITCH]] * (0.4, 1)
    )


def breath(scene: Scene) -> Floats:
    return scene.states[..., BREATH] - scene.template.breath


def velum(scene: Scene) -> Floats:
    """Shut unless that costs much. A label makes it dearer to open, or asks for it."""
    nasal, opening = scene.template.nasal, scene.states[..., VELUM] - NOSE_SHUT
    return np.where(
        nasal > 0, 4 * nasal * np.maximum(_OPEN_VELUM - opening, 0), opening * np.where(nasal < 0, 4, 1)
    )


def rounding(scene: Scene) -> Floats:
    """As far as a label says."""
    rounded, lips = scene.template.rounded, scene.states[..., ROUNDING]
    return np.asarray(np.maximum(np.where(rounded > 0, 0.3 - lips, lips - 0.05), 0) * np.abs(rounded))


def distinctness(scene: Scene) -> Floats:
    """Millimetres by which the shape is too like one that was found before."""
    widths = (scene.tract.widths / scene.size[..., np.newaxis])[..., np.newaxis, :]
    return np.asarray(
        1e3 * np.maximum(1.15 * DISTINCT - np.sqrt(((widths - scene.avoid) ** 2).mean(axis=-1)), 0)
    )


class Term(NamedTuple):
    """Its cost grows with the square of the residuals up to `knee`, and then in proportion."""

    residuals: Callable[[Scene], Floats]
    knee: float


TERMS = {
    term.residuals.__name__: term
    for term in (
        Term(spectrum, 1.0),
        Term(envelope, 3.0),
        Term(loudness, 2.0),
        Term(formants, 0.6),
        Term(tolerance, 0.6),
        Term(resonances, 2.0),
        Term(pitch, 0.15),
        Term(h1_h2, 1.5),
        Term(tilt, 1.5),
        Term(timbre, 1.0),
        Term(noise, 4.0),
        Term(voicing, 0.4),
        Term(register, 0.2),
        Term(steadiness, 1.0),
        Term(possible, 0.5),
        Term(openness, 0.5),
        Term(stability, 0.1),
        Term(effort, 2.0),
        Term(larynx, 1.0),
        Term(breath, 1.0),
        Term(velum, 0.3),
        Term(rounding, 0.1),
        Term(distinctness, 0.3),
    )
}
Weights = Mapping[str, float]
"""By the name of a term. "smoothness" and "body" weigh the squares of moves between knots and of traits."""


def weighed(scene: Scene, weights: Weights) -> dict[str, tuple[Floats, Floats, Floats]]:
    """For each term: its (..., frames) costs, its (..., frames, k) residuals, and the slope of the cost
    along half their sum of squares."""
    parts, batch = {}, scene.states.shape[:-1]
    for name, term in TERMS.items():
        if weight := weights.get(name):
            residuals = term.residuals(scene)
            residuals = residuals if residuals.ndim > len(batch) else residuals[..., np.newaxis]
            residuals = np.broadcast_to(residuals, (*batch, residuals.shape[-1]))
            length = np.sqrt(term.knee**2 + np.einsum("...k,...k->...", residuals, residuals))
            parts[name] = weight * (length - term.knee), residuals, weight / length
    return parts


def frame_costs(scene: Scene, weights: Weights) -> Floats:
    return np.asarray(sum(costs for costs, _, _ in weighed(scene, weights).values()))


def is_explained(heard: Floats, tube: Floats, f0: Floats) -> Floats:
    """Whether each of (..., 3) formants in hertz lies within a tracker's bias of the tube's resonance."""
    allowed = np.maximum(TRACKER_BIAS, 0.5 * f0[..., np.newaxis] / tube)
    return np.asarray(np.abs(np.log(heard / tube)) <= allowed)
