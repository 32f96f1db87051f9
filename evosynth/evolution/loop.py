"""The one generation loop, on DEAP."""

import copy
import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from deap import base, tools

from evosynth.common.types import Floats
from evosynth.evolution.generators import random, seeded

_SMALLEST_ERROR = 1e-12


class Fitness(base.Fitness):  # type: ignore[misc]
    """1/error, to be maximised. With a negative weight, DEAP's roulette would favour the worst."""

    weights = (1.0,)


class Individual(list[float]):
    """Genes, with their error and whatever else the evaluation found."""

    def __init__(self, genes: Iterable[float]) -> None:
        super().__init__(map(float, genes))
        self.fitness = Fitness()
        self.error = np.inf
        self.evidence: Any = None

    def child(self) -> Self:
        """A copy to vary. It keeps the parent's evidence until it is evaluated."""
        child = copy.copy(self)
        child.fitness = Fitness()
        return child


Population = list[Individual]
Evaluate = Callable[[Floats], Iterable[tuple[float, Any]]]
"""From (n, genes) to the error and the evidence of each row."""
Breed = Callable[[Population], Population]


@dataclass(frozen=True)
class Generation:
    number: int
    population: Population
    evaluations: int
    """So far. Genes that were seen before are not evaluated again."""

    @property
    def best(self) -> Individual:
        return min(self.population, key=lambda individual: individual.error)

    @property
    def mean_error(self) -> float:
        return float(np.mean([individual.error for individual in self.population]))


@dataclass(frozen=True)
class Breeding:
    """Elitism, selection, crossover and mutation, with operators that have DEAP's signatures."""

    elite: int
    select: Callable[[Population, int], Population]
    mate: Callable[[Individual, Individual], object]
    crossover_rate: float
    mutate: Callable[[Individual], object]
    low: Floats
    high: Floats
    one_child: bool = False
    """Whether a pair of parents has one child, and not two that complement each other."""

    def __call__(self, population: Population) -> Population:
        parents_each = 2 if self.one_child else 1
        parents = self.select(population, parents_each * (len(population) - self.elite))
        children = [parent.child() for parent in parents]
        for first, second in zip(children[::2], children[1::2], strict=False):
            if random.random() < self.crossover_rate:
                self.mate(first, second)
        children = children[::parents_each]
        for child in children:
            self.mutate(child)
            child[:] = np.clip(child, self.low, self.high).tolist()
        return [*tools.selBest(population, self.elite), *children]


def evolve(population: Population, *, evaluate: Evaluate, breed: Breed, seed: int) -> Iterator[Generation]:
    """Yield generation 0 and its descendants for as long as the caller asks.

    A generation depends only on the one before, the seed and its number, so a run can be replayed.
    """
    known: dict[bytes, tuple[float, Any]] = {}
    for number in itertools.count():
        genes = np.array(population)
        fresh = {row.tobytes(): row for row in genes if row.tobytes() not in known}
        if fresh:
            known.update(zip(fresh, evaluate(np.array(list(fresh.values()))), strict=True))
        for individual, row in zip(population, genes, strict=True):
            individual.error, individual.evidence = known[row.tobytes()]
            individual.fitness.values = (1 / max(individual.error, _SMALLEST_ERROR),)
        yield Generation(number, population, len(known))
        with seeded(seed, number):
            population = breed(population)
