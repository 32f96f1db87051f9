"""One copy to find: its template, its unknowns and their bounds."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from evosynth.common.types import Floats, Integers
from evosynth.copysynth import body, controls
from evosynth.copysynth.controls import ARTICULATOR_UNITS, BREATH, TRACT
from evosynth.copysynth.defaults import STRICTER
from evosynth.copysynth.features import BANDS, FORMANTS, hz_to_semitones
from evosynth.copysynth.forward import network_inputs, predict
from evosynth.copysynth.objective import Scene, Weights, frame_costs
from evosynth.copysynth.template import Gain, Template
from evosynth.copysynth.trajectory import Timeline
from evosynth.evolution.limits import Limits
from evosynth.voice.resonances import tube_resonances
from evosynth.voice.shape import STATIONS, Tract, articulators_to_tract
from evosynth.voice.speakers import RATE, SPEED_OF_SOUND, Speaker, oversampling_for

TRAITS, OPENING = slice(0, len(body.TRAITS)), slice(len(body.TRAITS), len(body.TRAITS) + TRACT.stop)
"""The parts of what all knots share: the body, and the posture of time 0."""
_MOVE_COSTS = np.array([1.5, 1, 1, 1, 1, 0.6, 0.7, 0.12, 0.5, 0.25, 0.4])
_TRAIT_COSTS = np.array([60, 1, 1, 1, 1, 0.5, 2, 2, 0.4, 0, 0.3, 0.3] + [1] * TRACT.stop)
_RESIZING = 0.05
_SURE = 1.0  # the forward model's doubt about a steady voice


class Schedule(NamedTuple):
    """When things happen in a sound that moves, in seconds of the delivered sound."""

    frames: Floats
    knots: Floats
    postures: Integers  # for each knot; a held vowel has the same one twice
    duration: float


@dataclass(frozen=True)
class Problem:
    """A genome is the controls of every posture, end to end, and then what they share.

    Without a `schedule` every frame is a steady vowel, and without a `speaker` the body is sought too.
    """

    template: Template
    weights: Weights
    limits: Limits
    speaker: Speaker | None
    schedule: Schedule | None = None
    gain: Gain = "each frame"
    has_opening: bool = False
    """Whether the tube lengths are those of one opening posture, and not each frame's own."""
    usual: Floats = field(default_factory=lambda: np.zeros(OPENING.stop))
    """The shared values that cost nothing, and at which those stay that are not `free`."""
    free: Integers = field(default_factory=lambda: np.zeros(0, int))
    size_range: tuple[float, float] = body.TRAITS[body.SIZE][1:]
    avoid: Floats = field(default_factory=lambda: np.zeros((0, STATIONS)))

    @cached_property
    def timeline(self) -> Timeline:
        if self.schedule is None:
            return Timeline.steady(len(self.template))
        return Timeline.moving(self.schedule.knots, self.schedule.frames, self.schedule.postures)

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        """Of a genome."""
        low, high = controls.control_bounds(self.limits)
        ranges = np.array([np.append(body.LOWEST, low[TRACT]), np.append(body.HIGHEST, high[TRACT])])
        ranges[:, body.SIZE] = self.size_range
        shared = np.array([self.usual, self.usual])
        shared[:, self.free] = ranges[:, self.free]
        count = self.timeline.knots
        return np.append(np.tile(low, count), shared[0]), np.append(np.tile(high, count), shared[1])

    @property
    def oversampling(self) -> int:
        return (
            self.speaker.oversampling if self.speaker else oversampling_for(np.exp(self.size_range[0]), 1.0)
        )

    @property
    def has_formants(self) -> bool:
        return bool(self.weights.get("formants") and self.template.weights[:, FORMANTS].any())

    @property
    def tracks_formants(self) -> bool:
        return self.has_formants and bool(self.template.ceiling.any())

    def split(self, genomes: Floats) -> tuple[Floats, Floats]:
        """Views of the (..., postures, 11) controls and the (..., 19) shared values."""
        knots = genomes[..., : -OPENING.stop]
        return knots.reshape(*knots.shape[:-1], -1, controls.COUNT), genomes[..., -OPENING.stop :]

    def genomes(self, knots: Floats, shared: Floats | None = None) -> Floats:
        """The inverse of `split`, within the bounds."""
        batch = knots.shape[:-2]
        shared = np.broadcast_to(self.usual if shared is None else shared, (*batch, OPENING.stop))
        return self.feasible(np.concatenate([knots.reshape(*batch, -1), shared], axis=-1))

    def feasible(self, genomes: Floats) -> Floats:
        """The nearest that the muscles can do."""
        genomes = np.clip(genomes, *self.bounds)
        knots, _ = self.split(genomes)
        if (self.limits.low > -1).any() or (self.limits.high < 1).any():
            knots[:] = controls.genes_to_controls(
                controls.controls_to_genes(knots, self.limits), knots[..., BREATH]
            )
        else:
            controls.tether_tongue(knots)
        return genomes

    def speaker_of(self, shared: Floats) -> Speaker:
        return self.speaker or body.traits_to_speaker(shared[TRAITS], self.oversampling)

    def settled(self, shared: Floats) -> Self:
        """The same with nothing shared left to find."""
        return replace(self, speaker=self.speaker_of(shared), usual=shared, free=self.free[:0])

    def around(self, genome: Floats) -> Self:
        """As a search goes on from a first guess: near its size, so that few time steps are safe, and with
        its tube lengths, so that stretches can be swapped."""
        shared = self.split(genome)[1].copy()
        if self.speaker:
            return self.settled(shared)
        low, high = np.clip(shared[body.SIZE] + np.array([-_RESIZING, _RESIZING]), *self.size_range).tolist()
        return replace(self, size_range=(low, high))

    @property
    def stricter(self) -> Self:
        weights = {name: weight * STRICTER.get(name, 1) for name, weight in self.weights.items()}
        return replace(self, weights=weights)

    def frames_apart(self, frames: Integers) -> Self:
        """Some of the frames, each held as if it were a steady sound."""
        return replace(self, template=self.template[frames], schedule=None)

    def tracts(self, states: Floats, shared: Floats) -> tuple[Tract, Floats]:
        """For (..., frames, 11) states and (..., 19) shared values: the tracts, and the (..., 1) sizes."""
        dimensions = (
            self.speaker.dimensions if self.speaker else body.traits_to_dimensions(shared[..., TRAITS])
        )
        dimensions = dimensions[..., np.newaxis, :]
        tract = articulators_to_tract(states[..., TRACT] * ARTICULATOR_UNITS, dimensions)
        if self.has_opening:
            first = articulators_to_tract(shared[..., np.newaxis, OPENING] * ARTICULATOR_UNITS, dimensions)
            tract = tract._replace(
                lengths=np.broadcast_to(first.lengths, tract.widths.shape),
                tangle=np.maximum(tract.tangle, first.impossibility),
            )
        return tract, dimensions[..., 0]

    def predicted(self, states: Floats, shared: Floats) -> Scene:
        """What the forward model expects. Its formants are the tube's resonances."""
        tract, size = self.tracts(states, shared)
        folds = body.fold_traits(self.speaker) if self.speaker else shared[..., np.newaxis, body.FOLDS]
        features, doubt = predict(network_inputs(states, tract, folds, size, self.timeline.neighbours))
        features[..., FORMANTS] = 0.0
        if self.has_formants:
            features[..., FORMANTS] = hz_to_semitones(tube_resonances(tract.widths, tract.lengths))
        unsteadiness = np.logaddexp(0, 3 * (doubt - _SURE)) / 3
        step_length = SPEED_OF_SOUND / (RATE * self.oversampling)
        resonances = features[..., FORMANTS].copy()
        scene = Scene(
            self.template,
            features,
            np.zeros_like(doubt),  # `hearing` finds the gain
            unsteadiness,
            states,
            tract,
            resonances,
            size,
            step_length,
            self.avoid,
        )
        return self.hearing(scene, features)

    def hearing(self, scene: Scene, features: Floats) -> Scene:
        """The scene with other features, at the gain that suits them."""
        template = self.template
        gain = np.zeros(features.shape[:-1])
        if self.gain != "given":
            audible = template.weights[:, BANDS] ** 2 * np.clip(
                template.features[:, BANDS] - template.floor, 0.1, 20
            )
            gain = np.einsum("...tb,tb->...t", features[..., BANDS] - template.features[:, BANDS], audible)
            gain = (
                gain / audible.sum(axis=1)
                if self.gain == "each frame"
                else gain.sum(-1, keepdims=True) / audible.sum()
            )
        return replace(scene, features=features, gain=gain)

    @cached_property
    def move_costs(self) -> Floats:
        """(postures − 1, 11): of half the square of each move."""
        if self.schedule is None:
            return np.zeros((self.timeline.knots - 1, controls.COUNT))
        seconds = np.diff(self.schedule.knots)[np.diff(self.schedule.postures) > 0]
        return np.asarray(self.weights.get("smoothness", 0) * _MOVE_COSTS * (0.025 / seconds)[:, np.newaxis])

    @property
    def shared_costs(self) -> Floats:
        """(19,) of half the square of each departure from the `usual`."""
        return np.asarray(self.weights.get("body", 0) * _TRAIT_COSTS)

    def knot_costs(self, scene: Scene, genomes: Floats) -> Floats:
        """(..., postures) shares of the whole cost."""
        knots, shared = self.split(genomes)
        costs = self.timeline.pooled(frame_costs(scene, self.weights))
        moves = 0.25 * (self.move_costs * np.diff(knots, axis=-2) ** 2).sum(axis=-1)
        costs[..., 1:] += moves
        costs[..., :-1] += moves
        return np.asarray(
            costs + 0.5 * ((shared - self.usual) ** 2 @ self.shared_costs)[..., None] / costs.shape[-1]
        )

    def expected(self, genomes: Floats, offsets: Floats | float = 0.0) -> Scene:
        """The forward model's scene, with what it was last found to miss added to its features."""
        knots, shared = self.split(genomes)
        scene = self.predicted(self.timeline.states(knots), shared)
        return self.hearing(scene, scene.features + offsets)
