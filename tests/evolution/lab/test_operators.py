from collections import Counter

import numpy as np
import pytest

from evosynth.evolution.generators import seeded
from evosynth.evolution.lab.operators import breeder, mutation, random_population, selection
from evosynth.evolution.lab.presets import resolve_settings
from evosynth.evolution.loop import Individual, evolve
from evosynth.voice.muscles import muscle_index

SELECTIONS = ["proportional", "linear-rank", "exponential-rank", "tournament", "sus"]


@pytest.fixture(autouse=True)
def repeatable():
    with seeded(0):
        yield


def scored(errors, rows=None):
    rows = np.linspace(-1, 1, len(errors))[:, None] * np.ones(28) if rows is None else rows
    population = [Individual(row) for row in rows]
    for individual, error in zip(population, errors, strict=True):
        individual.error, individual.fitness.values = error, (1 / error,)
    return population


def shares(errors, **options):
    select = selection(resolve_settings({"population": len(errors), **options}))
    population = scored(errors)
    counts = Counter(map(id, select(population, 6000)))
    return np.array([counts[id(individual)] for individual in population]) / 6000


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"selection": "proportional"}, np.array([2, 8, 1, 4]) / 15),
        ({"selection": "sus"}, np.array([2, 8, 1, 4]) / 15),
        ({"selection": "linear-rank", "rank_pressure": 2}, np.array([1, 3, 0, 2]) / 6),
        ({"selection": "exponential-rank", "rank_base": 0.5}, np.array([2, 8, 1, 4]) / 15),
        ({"selection": "tournament", "tournament_size": 2}, np.array([3, 7, 1, 5]) / 16),
    ],
)
def test_selection_favours_the_better_as_theory_says(options, expected):
    assert shares([400, 100, 800, 200], **options) == pytest.approx(expected, abs=0.02)


def test_equal_errors_have_equal_chances_under_ranking():
    found = shares([9, 9, 9, 1], selection="linear-rank", rank_pressure=2)
    assert found == pytest.approx([1 / 6, 1 / 6, 1 / 6, 1 / 2], abs=0.02)


@pytest.mark.parametrize("name", ["proportional", "sus"])
@pytest.mark.parametrize(
    ("crossover", "fewest", "most"), [("one-point", 1, 1), ("two-point", 1, 2), ("uniform", 5, 27)]
)
def test_crossover_mixes_two_parents_at_as_many_points_as_its_name_says(name, crossover, fewest, most):
    parents = scored([1] * 75)
    breed = breeder(resolve_settings({"preset": "paper-2", "crossover": crossover, "selection": name}))
    children = np.array(breed(parents))
    joins = (np.diff(children) != 0).sum(axis=1)
    assert children.shape == (75, 28) and np.isin(children, parents).all()
    assert all(len(set(child)) <= 2 for child in children)
    assert (joins >= fewest).mean() > 0.9 and joins.max() <= most
    assert crossover != "two-point" or np.median(joins) == 2


@pytest.mark.parametrize("options", [{"crossover": "none"}, {"crossover_rate": 0}])
def test_without_crossover_or_mutation_children_are_copies(options):
    parents = scored([1] * 75)
    assert all(
        child in parents for child in breeder(resolve_settings({"preset": "paper-2", **options}))(parents)
    )


@pytest.mark.parametrize(("name", "spread"), [("gaussian", 0.25), ("uniform", 3**-0.5)])
def test_mutation_changes_a_tenth_of_the_genes(name, spread):
    individuals = [Individual(np.zeros(28)) for _ in range(500)]
    mutate = mutation(resolve_settings({"mutation": name}))
    for individual in individuals:
        mutate(individual)
    genes = np.array(individuals)
    assert (genes != 0).mean() == pytest.approx(0.1, abs=0.01)
    assert genes[genes != 0].std() == pytest.approx(spread, rel=0.06)


@pytest.mark.parametrize(
    ("options", "kept"),
    [({"preset": "paper-1"}, 15), ({"method": "random"}, 0), ({"elite": 7, "mutation_rate": 1}, 7)],
)
def test_the_elite_and_no_others_survive(options, kept):
    parents = scored(range(75, 0, -1), np.random.default_rng(0).uniform(-1, 1, (75, 28)))
    survivors = [child for child in breeder(resolve_settings(options))(parents) if child in parents]
    assert survivors == parents[::-1][:kept]


def on_a_bowl(generations, **options):
    settings = resolve_settings({"population": 30, **options})
    course = evolve(
        random_population(30, settings.limits),
        evaluate=lambda genes: [(error, None) for error in ((genes - 0.3) ** 2).sum(axis=1)],
        breed=breeder(settings),
        seed=1,
    )
    return [next(course) for _ in range(generations)]


@pytest.mark.parametrize(
    "options", [{"method": "cma-es"}, *({"selection": name} for name in SELECTIONS[1:4])]
)
def test_a_search_beats_random_draws(options):
    drawn = min(generation.best.error for generation in on_a_bowl(40, method="random"))
    assert on_a_bowl(40, **options)[-1].best.error < drawn / 2


@pytest.mark.parametrize(
    "options",
    [
        {"sigma": 2},
        {"mutation": "uniform"},
        {"preset": "paper-1"},
        {"method": "random"},
        {"method": "cma-es"},
    ],
)
def test_every_method_keeps_within_the_limits(options):
    course = on_a_bowl(4, fix={"Masseter": -0.5}, bounds={"all": (0, 0.6)}, **options)
    genes = np.concatenate([generation.population for generation in course])
    free = np.delete(genes, muscle_index("Masseter"), axis=1)
    assert (genes[:, muscle_index("Masseter")] == -0.5).all()
    assert free.min() >= 0 and free.max() <= 0.6


def test_cma_es_goes_on_after_it_has_collapsed_on_to_a_bound():
    course = on_a_bowl(
        120, method="cma-es", bounds={"all": (0, 0), "Masseter": (-1, 0), "Sphincter": (-1, 1)}
    )
    assert np.isfinite([generation.population for generation in course]).all()
    assert min(generation.best.error for generation in course) == pytest.approx(27 * 0.09)
