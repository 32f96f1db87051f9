import itertools
import random
import threading
from dataclasses import replace
from functools import partial

import numpy as np
from deap import tools

from evosynth.evolution.loop import Breeding, Individual, evolve

MUTATE = partial(tools.mutGaussian, mu=0, sigma=0.5, indpb=0.1)
BREEDING = Breeding(2, tools.selRoulette, tools.cxOnePoint, 0.5, MUTATE, np.full(28, -1.0), np.full(28, 1.0))


def run(seed, seen=None, breeding=BREEDING):
    def evaluate(genes):
        if seen is not None:
            seen.extend(map(tuple, genes))
        return [(float(error), None) for error in ((genes - 0.9) ** 2).sum(axis=1)]

    first = [Individual(row) for row in np.random.default_rng(0).uniform(-1, 1, (20, 28))]
    return list(itertools.islice(evolve(first, evaluate=evaluate, breed=breeding, seed=seed), 30))


def test_best_never_worsens_and_genes_stay_in_bounds():
    generations = run(0)
    best = [generation.best.error for generation in generations]
    assert best == sorted(best, reverse=True)
    assert generations[-1].mean_error < generations[0].mean_error / 2
    assert all(np.abs(generation.population).max() <= 1 for generation in generations)


def test_no_genes_are_evaluated_twice():
    seen = []
    last = run(0, seen)[-1]
    assert len(seen) == len(set(seen)) == last.evaluations < 30 * 18


def test_seed_alone_decides_the_run_and_the_callers_generator_is_untouched():
    first = run(1)[-1].population
    random.seed(99)
    state = random.getstate()
    assert run(1)[-1].population == first != run(2)[-1].population
    assert random.getstate() == state


def test_another_thread_drawing_from_the_global_generators_changes_nothing():
    def meddling(individual):
        meddler = threading.Thread(target=lambda: (random.random(), np.random.seed(1)))  # noqa: NPY002
        meddler.start()
        meddler.join()
        MUTATE(individual)

    assert run(1, breeding=replace(BREEDING, mutate=meddling))[-1].population == run(1)[-1].population
