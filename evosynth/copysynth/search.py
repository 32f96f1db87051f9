"""The one search for copies: DEAP's generations, with operators that work locally in time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from deap import tools

from evosynth.common.types import Floats
from evosynth.copysynth.descent import descend
from evosynth.copysynth.features import FORMANTS, NOISE, PITCH, VOICED_BELOW, semitones_to_hz
from evosynth.copysynth.inversion import cheapest_path
from evosynth.copysynth.objective import is_explained
from evosynth.copysynth.probing import PROBE, Prober, features_of
from evosynth.copysynth.problem import Problem
from evosynth.copysynth.untangling import tangle_costs, untangled
from evosynth.evolution.generators import numpy_generator
from evosynth.evolution.loop import Generation, Individual, Population, evolve

_CONTROL_SPREAD = np.array([0.12, 0.2, 0.12, 0.1, 0.1, 0.12, 0.1, 0.2, 0.05, 0.15, 0.1])
_SHARED_SPREAD = np.array([0.02, 0.25, 0.25, 0.25, 0.25, 0.15, 0.1, 0.1, 0.2, 0.02, 0.2, 0.2] + [0.1] * 7)


class Evidence(NamedTuple):
    """What was heard of an individual."""

    offsets: Floats  # (frames, COLUMNS) what the forward model missed, as far as that can guide a step
    costs: Floats  # (postures,)


class Strategy(NamedTuple):
    """How a search breeds. Each operator can be left out, which is how benchmarks/ablation.py weighs them."""

    children: int = 16
    elite: int = 3
    patience: int = 4
    """Generations in which the best must gain `progress`, or the search ends."""
    progress: float = 0.03
    steps: int = 2
    """Of the guided mutation."""
    selection: bool = True
    crossover: bool = True
    mutation: float = 1.0
    damping: tuple[float, float] = (2.0, 150.0)
    """The range of the guided mutation's caution."""
    attempts: int = 3
    confirmations: int = 3
    """The most candidates that Praat says in one attempt."""


@dataclass(frozen=True)
class Search:
    problem: Problem
    prober: Prober
    strategy: Strategy
    seconds: float = PROBE

    def evaluate(self, genomes: Floats) -> Iterator[tuple[float, Evidence]]:
        return self.judge(genomes, *self.prober.hear(self.problem, genomes, self.seconds))

    def judge_sound(self, genome: Floats, samples: Floats) -> Iterator[tuple[float, Evidence]]:
        """For a delivered sound, whose level is no longer the engine's."""
        search = replace(self, problem=replace(self.problem, gain="whole")) if self.problem.schedule else self
        return search.judge(genome[np.newaxis], *features_of(self.problem, 0.1 * samples[np.newaxis]))

    def judge(
        self, genomes: Floats, features: Floats, unsteadiness: Floats
    ) -> Iterator[tuple[float, Evidence]]:
        """The mean cost of a frame for each genome, given how it sounded."""
        problem, template = self.problem, self.problem.template
        expected = problem.expected(genomes)
        if not problem.tracks_formants:
            features[..., FORMANTS] = expected.resonances
        heard = replace(
            problem.hearing(expected, features), unsteadiness=unsteadiness + 0.5 * expected.unsteadiness
        )
        costs = problem.knot_costs(heard, genomes) + tangle_costs(problem, genomes)
        offsets = features - expected.features
        # A voice that failed or jumped, or a pole that the tube lacks, says nothing of which way to go.
        has_jumped = (np.abs(offsets[..., PITCH]) > 4) | (features[..., NOISE] > VOICED_BELOW)
        offsets[..., PITCH] *= ~has_jumped
        offsets[..., FORMANTS] *= is_explained(
            semitones_to_hz(features[..., FORMANTS]), semitones_to_hz(expected.resonances), template.f0
        )
        for row in zip(offsets, costs, strict=True):
            yield float(row[1].sum()) / len(template), Evidence(*row)

    def generations(self, founders: Floats, most: int, seed: int) -> Iterator[Generation]:
        """Evolve until the best stops improving, or `most` generations have been bred."""
        population, errors, strategy = (
            [Individual(row) for row in untangled(self.problem, founders)],
            [],
            self.strategy,
        )
        for generation in evolve(population, evaluate=self.evaluate, breed=self._breed, seed=seed):
            yield generation
            errors.append(generation.best.error)
            earlier = errors[-1 - strategy.patience] if len(errors) > strategy.patience else np.inf
            if errors[-1] > (1 - strategy.progress) * earlier or generation.number >= most:
                return

    def _breed(self, population: Population) -> Population:
        strategy, rng = self.strategy, numpy_generator()
        ranked = tools.selBest(population, len(population))
        parents = tools.selTournament(ranked, strategy.children, 5 if strategy.selection else 1)
        parents[: 2 * strategy.selection] = [ranked[0]] * 2 * strategy.selection
        genomes, offsets = np.array(parents), np.array([parent.evidence.offsets for parent in parents])
        if strategy.crossover and self.problem.timeline.knots > 1 and not len(self.problem.free):
            genomes, offsets = self._spliced(ranked, rng)
        # The best stretches together are a child as they are.
        unchanged = genomes[: int(not np.array_equal(genomes[0], ranked[0]))].copy()
        genomes = self.mutated(genomes, rng)
        if strategy.steps:
            # A tracker follows a resonance unevenly between harmonics, so the steps' lengths vary.
            least, most = np.log(strategy.damping)
            damping = np.exp(rng.uniform(least, most, len(genomes)))
            genomes, _ = descend(
                self.problem, genomes, steps=strategy.steps, offsets=offsets, damping=damping
            )
        genomes = np.vstack([unchanged, genomes[: len(genomes) - len(unchanged)]])
        return [*ranked[: strategy.elite], *map(Individual, untangled(self.problem, genomes))]

    def _spliced(self, ranked: Population, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Crossover: children pieced together from the stretches that sounded best, mostly with luck."""
        problem, timeline = self.problem, self.problem.timeline
        knots, _ = problem.split(np.array(ranked))
        costs = np.array([each.evidence.costs for each in ranked])
        offsets = np.array([each.evidence.offsets for each in ranked])
        luck = 0.1 * costs.min(axis=0) * (np.arange(self.strategy.children) > 1)[:, None, None]
        paths = np.array(
            [
                cheapest_path(
                    costs + rng.gumbel(0, 1, costs.shape) * each, knots, problem.move_costs, switching=True
                )
                for each in luck
            ]
        )
        owners = timeline.first + timeline.shares.mean(axis=-1).argmax(axis=1)
        return problem.genomes(knots[paths, np.arange(timeline.knots)]), offsets[
            paths[:, owners], np.arange(len(owners))
        ]

    def mutated(self, genomes: Floats, rng: np.random.Generator) -> Floats:
        """Gaussian mutation. Some children polish and some explore, and the first is left alone."""
        spread = np.append(np.tile(_CONTROL_SPREAD, self.problem.timeline.knots), _SHARED_SPREAD)
        scales = self.strategy.mutation * np.append(0, np.exp(rng.uniform(-3, 0.7, len(genomes) - 1)))
        for genome, scale in zip(genomes, scales, strict=True):
            tools.mutGaussian(genome, 0.0, (scale * spread).tolist(), indpb=0.5)
        return self.problem.feasible(genomes)
