"""How each method gets from one generation to the next. The operators are DEAP's wherever it has them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from deap import cma, tools

from evosynth.common.types import Floats
from evosynth.evolution.generators import random
from evosynth.evolution.lab.settings import GaSettings
from evosynth.evolution.limits import Limits
from evosynth.evolution.loop import Breed, Breeding, Individual, Population

Select = Callable[[Population, int], Population]

_WORST_CONDITION = 1e6  # of the longest to the shortest axis of the CMA-ES distribution
_SHORTEST_STEP = 1e-9


def random_population(count: int, limits: Limits) -> Population:
    """Genes drawn uniformly within the limits."""
    ranges = list(zip(limits.low.tolist(), limits.high.tolist(), strict=True))
    return [Individual(random.uniform(*bounds) for bounds in ranges) for _ in range(count)]


def select_by_rank(population: Population, count: int, *, weights: Floats) -> Population:
    """Draw with `weights` for the best, the second and so on. Equal errors share their weights evenly."""
    ranked = sorted(population, key=lambda individual: individual.error)
    _, tie, sizes = np.unique([each.error for each in ranked], return_inverse=True, return_counts=True)
    return random.choices(ranked, (np.bincount(tie, weights) / sizes)[tie].tolist(), k=count)


def select_universally(population: Population, count: int) -> Population:
    """DEAP returns its sample in order of fitness, which would mate each parent with itself."""
    chosen: Population = tools.selStochasticUniversalSampling(population, count)
    random.shuffle(chosen)
    return chosen


def mutate_uniformly(individual: Individual, *, limits: Limits, rate: float) -> None:
    """Draw each gene afresh with probability `rate`. DEAP has this only for whole numbers."""
    for index, fresh in enumerate(random_population(1, limits)[0]):
        if random.random() < rate:
            individual[index] = fresh


def selection(settings: GaSettings) -> Select:
    ranks, pressure = np.arange(settings.population), settings.rank_pressure
    choices: dict[str, Select] = {
        "proportional": tools.selRoulette,
        "linear-rank": partial(select_by_rank, weights=np.linspace(pressure, 2 - pressure, len(ranks))),
        "exponential-rank": partial(select_by_rank, weights=settings.rank_base**ranks),
        "tournament": partial(tools.selTournament, tournsize=settings.tournament_size),
        "sus": select_universally,
    }
    return choices[settings.selection]


def crossover(settings: GaSettings) -> Callable[[Individual, Individual], object]:
    choices: dict[str, Callable[[Individual, Individual], object]] = {
        "one-point": tools.cxOnePoint,
        "two-point": tools.cxTwoPoint,
        "uniform": partial(tools.cxUniform, indpb=0.5),
        "none": lambda first, second: None,
    }
    return choices[settings.crossover]


def mutation(settings: GaSettings) -> Callable[[Individual], object]:
    choices: dict[str, Callable[[Individual], object]] = {
        "gaussian": partial(tools.mutGaussian, mu=0.0, sigma=settings.sigma, indpb=settings.mutation_rate),
        "uniform": partial(mutate_uniformly, limits=settings.limits, rate=settings.mutation_rate),
        "none": lambda individual: None,
    }
    return choices[settings.mutation]


def redraw(population: Population, *, elite: int, limits: Limits) -> Population:
    """The elite stay, and the rest are drawn afresh."""
    return [*tools.selBest(population, elite), *random_population(len(population) - elite, limits)]


class CovarianceAdaptation:
    """DEAP's CMA-ES on the genes that are free, from the best of generation 0.

    Samples are clipped to the limits, and the strategy learns from them as clipped. If its
    distribution collapses, it starts again from the best of the last generation.
    """

    def __init__(self, sigma: float, limits: Limits) -> None:
        self._sigma, self._limits = sigma, limits
        self._free = limits.low < limits.high
        self._strategy: Any = None

    def __call__(self, population: Population) -> Population:
        points = [Individual(row) for row in np.array(population)[:, self._free]]
        for point, individual in zip(points, population, strict=True):
            point.fitness = individual.fitness
        if self._strategy is None or not self._learn(points):
            self._strategy = cma.Strategy(tools.selBest(points, 1)[0], self._sigma, lambda_=len(points))
        genes = np.tile(self._limits.low, (len(population), 1))
        genes[:, self._free] = self._strategy.generate(list)
        return [Individual(row) for row in self._limits.clip(genes)]

    def _learn(self, points: Population) -> bool:
        """Update the strategy, and say whether it can go on."""
        with np.errstate(all="ignore"):
            self._strategy.update(points)
        axes = self._strategy.sigma * self._strategy.diagD
        return bool(axes.min() > max(_SHORTEST_STEP, axes.max() / _WORST_CONDITION))


def breeder(settings: GaSettings) -> Breed:
    """The step between generations, for one run."""
    limits = settings.limits
    if settings.method == "cma-es":
        return CovarianceAdaptation(settings.sigma, limits)
    if settings.method != "genetic":
        return partial(redraw, elite=settings.elite if settings.method == "elitism" else 0, limits=limits)
    return Breeding(
        elite=settings.elite,
        select=selection(settings),
        mate=crossover(settings),
        crossover_rate=settings.crossover_rate,
        mutate=mutation(settings),
        low=limits.low,
        high=limits.high,
        one_child=settings.crossover != "none",
    )
