"""One run of the coupled neural maps, with its measures."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evosynth.common.types import Floats, Integers
from evosynth.emergence import coupling
from evosynth.emergence.community import Community
from evosynth.emergence.inversion import articulate
from evosynth.emergence.measures import Attractors, agreement, attractors_of, mean_entropy
from evosynth.emergence.runs import (
    HISTORY_PER_SNAPSHOT,
    Cloud,
    NeuralMeasures,
    Prototypes,
    Run,
    moments_until,
    pack,
)
from evosynth.emergence.settings import Neural
from evosynth.emergence.tracing import traced
from evosynth.emergence.tract import percept_to_square, speak, square_to_percept
from evosynth.emergence.tuning import aligned_zeros, to_rows

_FIRST_WEIGHTS = 1e-4
_SCATTER = 0.02  # of the neurons about a measured vowel, in the cube
_MANY = 50  # agents, beyond which finding their attractors can cost more than the interactions
_LEAST_FALL = 1.0  # bits: entropy is also level before the symmetry breaks
_CHECKS_PER_WINDOW = 4


class _State(NamedTuple):
    """Every agent's maps at one time, as (agents, neurons, axes)."""

    time: int
    perceptual: Floats
    motor: Floats | None


class _Maps:
    """The agents' maps, in the form that the compiled interactions work on."""

    def __init__(self, community: Community, random: np.random.Generator) -> None:
        settings = community.settings
        assert isinstance(settings, Neural)
        self.community, self.settings, self.random, self.time = community, settings, random, 0
        self.rules = _rules(settings, random)
        self.margin = coupling.MARGIN if community.tables else 0.0
        agents, neurons = settings.agents, settings.neurons
        self.babble = random.random((agents, neurons, 3))
        if settings.abstract:
            self.babble[..., 2] = 0
        for own, heritage in zip(self.babble, community.heritages, strict=False):
            own[:] = random.normal(np.resize(heritage.articulations, own.shape), _SCATTER).clip(0, 1)
        self.brains: coupling.Brains | None = None
        if settings.variant == "full" and not community.talkers:
            lowest, highest = community.sound_range
            self.perceptual = to_rows(random.uniform(lowest, highest, (agents, neurons, 2)))
        else:
            self.perceptual = to_rows(
                np.array([self._sounds(own, agent) for agent, own in enumerate(self.babble)])
            )
        if settings.variant == "full":
            means = aligned_zeros(agents, 2, self.perceptual.shape[-1])
            self.brains = coupling.Brains(self.perceptual, to_rows(self.babble), self._first_weights(), means)
        longest = coupling.MOST_TARGETS * (self.rules.between + 1)
        self._points = np.zeros((longest, coupling.POINT_FIELDS))
        self._activities, self._inputs = aligned_zeros(2, coupling.BATCH, self.perceptual.shape[-1])

    def _first_weights(self) -> Floats:
        """Small and random. Agents that have a dialect have already heard themselves say all of it."""
        neurons = self.settings.neurons
        weights = aligned_zeros(self.settings.agents, neurons + neurons % 2, self.perceptual.shape[-1])
        self.random.random(dtype=np.float32, out=weights)
        weights *= _FIRST_WEIGHTS
        for own, (xs, ys) in zip(weights, self.perceptual if self.community.talkers else (), strict=False):
            squared = (xs[:neurons, np.newaxis] - xs) ** 2 + (ys[:neurons, np.newaxis] - ys) ** 2
            own[:neurons] = np.exp(-np.minimum(squared / (2 * self.rules.sigma**2), 40))
        return weights

    def _sounds(self, articulations: Floats, agent: int) -> Floats:
        if self.settings.abstract:
            return articulations[..., :2]
        return percept_to_square(
            speak(articulations, self.community.organs(self.community.body_of[agent]))[1]
        )

    def advance_to(self, time: int) -> None:
        community = self.community
        common = (
            time - self.time,
            community.organs(),
            community.body_of,
            self.rules,
            self.random,
            self._points,
        )
        if self.brains is None:
            coupling.interact_with_known_inverse(
                self.perceptual, community.nearest_sounds, *common, self._activities[0]
            )
        else:
            coupling.interact_with_learnt_weights(self.brains, *common, self._activities, self._inputs)
        self.time = time

    def state(self) -> _State:
        def vectors(rows: Floats, margin: float) -> Floats:
            return rows[..., : self.settings.neurons].clip(-margin, 1 + margin).swapaxes(1, 2)

        motor = vectors(self.brains.motor, 0) if self.brains else None
        return _State(self.time, vectors(self.perceptual, self.margin), motor)

    def in_percept_units(self, points: Floats) -> Floats:
        return points if self.settings.abstract else square_to_percept(points)

    def productions(self, state: _State, agent: int) -> Floats:
        return state.perceptual[agent] if state.motor is None else self._sounds(state.motor[agent], agent)

    def neuron_labels(self) -> Integers:
        """The label of the dialect on which each neuron of each agent started."""
        return np.concatenate(
            [np.resize(each.labels, self.settings.neurons) for each in self.community.heritages]
        )

    def categories(self, state: _State, agent: int) -> tuple[Attractors, Prototypes]:
        """An agent's attractors, and the articulations that they stand for."""
        productions, body = self.productions(state, agent), int(self.community.body_of[agent])
        found = attractors_of(
            state.perceptual[agent], productions, self.rules.sigma, quick=self.settings.agents > _MANY
        )
        percepts, articulations = self.in_percept_units(found.points), None
        if not self.settings.abstract:
            # With a known inverse there is no motor map: the articulations that seeded the map stand in.
            known = self.babble[agent] if state.motor is None else state.motor[agent]
            sounds = self._sounds(known, agent) if state.motor is None else productions
            articulations = articulate(
                percepts, known, square_to_percept(sounds), self.community.organs(body)
            )
        return found, Prototypes(state.time, articulations, percepts, found.shares, body)


def _rules(settings: Neural, random: np.random.Generator) -> coupling.MapRules:
    assert settings.sigma is not None and settings.rate is not None and settings.between is not None
    widening = math.exp(settings.sigma_spread * np.clip(random.standard_normal(), -3, 3))
    return coupling.MapRules(
        neurons=settings.neurons,
        sigma=settings.sigma * widening,
        motor_sigma=(settings.motor_sigma or settings.sigma) * widening,
        rate=settings.rate,
        private=bool(settings.private) or settings.agents == 1,
        between=settings.between,
        dwell=settings.dwell,
        steadiness=settings.steadiness,
        through_tract=settings.variant == "full" and not settings.abstract,
        overwrite=settings.weight_rule == "overwrite",
        covariance=settings.weight_rule == "covariance",
        printed_motor=settings.motor_rule == "printed",
        own_sounds=bool(settings.own_sounds),
    )


def _plateau_window(settings: Neural) -> int:
    return max(2000, settings.agents * (250 if settings.variant == "full" else 100))


def _on_plateau(history: Sequence[tuple[int, float]], settings: Neural) -> bool:
    """Whether entropy has fallen, and then stayed level for a whole window."""
    now, entropy = history[-1]
    lowest = highest = entropy
    for time, earlier in reversed(history):
        lowest, highest = min(lowest, earlier), max(highest, earlier)
        if now - time >= _plateau_window(settings):
            return highest - lowest <= settings.plateau_tolerance and history[0][1] - entropy >= _LEAST_FALL
    return False


def _evolve(population: _Maps) -> tuple[list[tuple[int, float]], list[_State]]:
    """Run to the end or to the plateau. Returns entropy over time, and evenly spaced states."""
    settings, end = population.settings, population.settings.interactions or 0
    if settings.until_plateau:
        moments = [*range(0, end, _plateau_window(settings) // _CHECKS_PER_WINDOW), end]
    else:
        moments = moments_until(end, settings.snapshots * HISTORY_PER_SNAPSHOT)
    history, states = [], []
    stride = 1 if settings.until_plateau else HISTORY_PER_SNAPSHOT
    for index, time in enumerate(moments):
        population.advance_to(time)
        history.append((time, mean_entropy(population.perceptual, settings.neurons, population.margin)))
        if time == end or (settings.until_plateau and _on_plateau(history, settings)):
            break
        if index % stride == 0:
            states.append(population.state())
        if len(states) > settings.snapshots:  # The end is not known in advance, so thin out as it recedes.
            states, stride = states[::2], 2 * stride
    return history, [*states, population.state()]


def run_neural(community: Community, random: np.random.Generator, *, clouds: bool = False) -> Run:
    """Let the agents interact. With `clouds`, keep two agents' perceptual maps at each snapshot.

    The population's system is that of the first agent with the commonest number of attractors, and
    the snapshots follow that agent.
    """
    population = _Maps(community, random)
    settings = population.settings
    history, states = _evolve(population)

    agents = [population.categories(states[-1], agent) for agent in range(settings.agents)]
    sizes = [len(attractors.points) for attractors, _ in agents]
    size = int(np.bincount(sizes).argmax())
    typical = sizes.index(size)
    measures = NeuralMeasures(
        size=size,
        agreement=agreement([attractors.points for attractors, _ in agents]),
        concentration=sum(attractors.concentration for attractors, _ in agents) / len(agents),
        entropy=history[-1][1],
        stopped_at=population.time,
        plateau=_on_plateau(history, settings),
        run_sigma=population.rules.sigma,
    )
    snapshots = [population.categories(state, typical) for state in states[:-1]]
    systems = [prototypes for _, prototypes in (*snapshots, agents[typical], *agents)]
    if community.talkers:
        systems[0] = community.dialect(systems[0].body)
    pictured = dict.fromkeys((typical, (typical + 1) % settings.agents) if clouds else ())
    kept = tuple(
        Cloud(state.time, agent, population.in_percept_units(state.perceptual[agent]).astype(np.float32))
        for agent in pictured
        for state in states
    )
    run = Run(settings, measures, np.array(history, np.float32), *pack(systems, community.formants_of), kept)
    if not community.talkers:
        return run
    tokens = [
        square_to_percept(
            np.concatenate([population.productions(state, agent) for agent in range(settings.agents)])
        )
        for state in states
    ]
    return traced(run, systems[0].percepts, population.neuron_labels(), tokens, community.organs().f2_weight)
