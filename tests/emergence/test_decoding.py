import numpy as np
import pytest

from evosynth.emergence.measures import agreement, attractors_of, mean_entropy
from evosynth.emergence.tuning import decode, find_basins, to_rows


def plain_decode(neurons, sounds, sigma):
    distances = ((sounds[:, None] - neurons) ** 2).sum(axis=-1)
    tuning = np.exp(-(distances - distances.min(axis=1, keepdims=True)) / (2 * sigma**2))
    return tuning @ neurons / tuning.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("sigma", [0.02, 0.08, 1])
def test_decoding_is_the_population_vector_even_far_from_every_neuron(sigma):
    random = np.random.default_rng(0)
    neurons, sounds = 0.5 * random.random((70, 2)), random.random((50, 2))
    assert decode(neurons, sounds, sigma=sigma) == pytest.approx(
        plain_decode(neurons, sounds, sigma), abs=1e-4
    )


def test_basins_of_an_untrained_map_are_those_of_plain_iteration():
    neurons = ends = np.random.default_rng(1).random((150, 2))
    for _ in range(200):
        ends = plain_decode(neurons, ends, 0.08)
    attractors, reached = find_basins(neurons, neurons, sigma=0.08)
    assert len(attractors) > 4
    assert np.mean(np.hypot(*(attractors[reached] - ends).T) < 0.002) > 0.99


def test_a_rarely_reached_mode_is_no_attractor():
    points = np.repeat([[0.2, 0.2], [0.8, 0.8], [0.2, 0.9]], [60, 38, 2], axis=0)
    found = attractors_of(points, points, 0.05)
    assert found.points == pytest.approx(np.array([[0.2, 0.2], [0.8, 0.8]]), abs=1e-4)
    assert found.shares.tolist() == [0.6, 0.38]
    assert found.concentration == 0.98


def test_four_equal_clusters_have_two_bits():
    corners = np.tile([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [0.5, 0.5]], (1, 5, 1))
    assert mean_entropy(to_rows(corners), 20) == pytest.approx(2)


def test_agreement_averages_over_ordered_pairs():
    two, one = np.array([[0.1, 0.1], [0.9, 0.9]]), np.array([[0.12, 0.12]])
    assert agreement([two, one]) == 0.75
    assert agreement([two, np.empty((0, 2))]) == 0
    assert agreement([two]) is None


def test_the_quick_search_finds_the_same_basins():
    neurons = np.random.default_rng(0).random((500, 2))
    sounds = np.vstack([neurons, [(3, 3)]])
    usual, quick = (find_basins(neurons, sounds, sigma=0.07, quick=quick) for quick in (False, True))
    assert quick.attractors == pytest.approx(usual.attractors, abs=2e-5)
    assert np.array_equal(quick.reached, usual.reached)
