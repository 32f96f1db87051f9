"""One run of the coupled neural maps, with its measures."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evosynth.common.types import Floats
from evosynth.emergence import coupling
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
from evosynth.emergence.tract import percept_to_square, speak, square_to_percept
from evosynth.emergence.tuning import aligned_zeros, to_rows

_FIRST_WEIGHTS = 1e-4
_LEAST_FALL = 1.0  # bits: entropy is also level before the symmetry breaks
_CHECKS_PER_WINDOW = 4


class _State(NamedTuple):
    """Every agent's maps at one time, as (agents, neurons, axes)."""

    time: int
    perceptual: Floats
    motor: Floats | None


class _Population:
    """The agents' maps, in the form that the compiled interactions work on."""

    def __init__(self, settings: Neural, random: np.random.Generator) -> None:
        self.settings, self.random, self.time = settings, random, 0
        self.rules = _rules(settings, random)
        agents, neurons = settings.agents, settings.neurons
        self.babble = random.random((agents, neurons, 3))
        if settings.abstract:
            self.babble[..., 2] = 0
        self.brains: coupling.Brains | None = None
        if settings.variant == "full":
            self.perceptual = to_rows(random.random((agents, neurons, 2)))
            width = self.perceptual.shape[-1]
            weights = aligned_zeros(agents, neurons + neurons % 2, width)
            random.random(dtype=np.float32, out=weights)
            weights *= _FIRST_WEIGHTS
            means = aligned_zeros(agents, 2, width)
            self.brains = coupling.Brains(self.perceptual, to_rows(self.babble), weights, means)
        else:
            self.perceptual = to_rows(self._sounds(self.babble))
        longest = coupling.MOST_TARGETS * (self.rules.between + 1)
        self._points = np.zeros((longest, coupling.POINT_FIELDS))
        self._activities, self._inputs = aligned_zeros(2, coupling.BATCH, self.perceptual.shape[-1])

    def _sounds(self, articulations: Floats) -> Floats:
        return (
            articulations[..., :2] if self.settings.abstract else percept_to_square(speak(articulations)[1])
        )

    def advance_to(self, time: int) -> None:
        common = (time - self.time, self.rules, self.random, self._points)
        if self.brains is None:
            coupling.interact_with_known_inverse(self.perceptual, *common, self._activities[0])
        else:
            coupling.interact_with_learnt_weights(self.brains, *common, self._activities, self._inputs)
        self.time = time

    def state(self) -> _State:
        def vectors(rows: Floats) -> Floats:
            return rows[..., : self.settings.neurons].clip(0, 1).swapaxes(1, 2)

        return _State(
            self.time, vectors(self.perceptual), vectors(self.brains.motor) if self.brains else None
        )

    def in_percept_units(self, points: Floats) -> Floats:
        return points if self.settings.abstract else square_to_percept(points)

    def categories(self, state: _State, agent: int) -> tuple[Attractors, Prototypes]:
        """An agent's attractors, and the articulations that they stand for."""
        neurons = state.perceptual[agent]
        # With a known inverse there is no motor map: the articulations that seeded the map stand in.
        known = self.babble[agent] if state.motor is None else state.motor[agent]
        sounds = self._sounds(known)
        found = attractors_of(neurons, neurons if state.motor is None else sounds, self.rules.sigma)
        percepts = self.in_percept_units(found.points)
        articulations = (
            None if self.settings.abstract else articulate(percepts, known, square_to_percept(sounds))
        )
        return found, Prototypes(state.time, articulations, percepts, found.shares)


def _rules(settings: Neural, random: np.random.Generator) -> coupling.Rules:
    assert settings.sigma is not None and settings.rate is not None and settings.between is not None
    widening = math.exp(settings.sigma_spread * np.clip(random.standard_normal(), -3, 3))
    return coupling.Rules(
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


def _evolve(population: _Population) -> tuple[list[tuple[int, float]], list[_State]]:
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
        history.append((time, mean_entropy(population.perceptual, settings.neurons)))
        if time == end or (settings.until_plateau and _on_plateau(history, settings)):
            break
        if index % stride == 0:
            states.append(population.state())
        if len(states) > settings.snapshots:  # The end is not known in advance, so thin out as it recedes.
            states, stride = states[::2], 2 * stride
    return history, [*states, population.state()]


def run_neural(settings: Neural, random: np.random.Generator, *, clouds: bool = False) -> Run:
    """Let the agents interact. With `clouds`, keep two agents' perceptual maps at each snapshot.

    The population's system is that of the first agent with the commonest number of attractors, and
    the snapshots follow that agent.
    """
    settings = settings.resolved()
    population = _Population(settings, random)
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
    pictured = dict.fromkeys((typical, (typical + 1) % settings.agents) if clouds else ())
    kept = tuple(
        Cloud(state.time, agent, population.in_percept_units(state.perceptual[agent]).astype(np.float32))
        for agent in pictured
        for state in states
    )
    return Run(settings, measures, np.array(history, np.float32), *pack(systems), kept)
