import numpy as np
from evosynth.evolution.aiming import SHAPING, descend, open_blends
from threadpoolctl import threadpool_limits

from evosynth.voice.shape import genes_to_articulators, tract_sections


def test_the_number_of_blas_threads_does_not_change_a_solution():
    slope = np.random.default_rng(0).normal(size=(2, 200, 150))

    def solve(threads):
        with threadpool_limits(threads):
            point, _ = descend(
                lambda point: (np.einsum("nrg,ng->nr", slope, point) - 1, slope.copy()),
                np.zeros((2, 150)),
                np.full(150, -1),
                np.full(150, 1),
                weights=np.zeros(150),
                steps=2,
            )
        return point.tobytes()

    assert solve(1) == solve(2)


def test_blends_are_opened_where_they_would_close_and_keep_their_ends():
    postures, shares = np.zeros((2, 28)), np.linspace([1, 0], [0, 1], 11)
    postures[:, SHAPING] = [
        [0.34, -0.22, 0.46, 0.21, 0.2, 0.23, -0.04, 0.12, -0.52, -0.05, 0.29],
        [0.6, 0.33, 0.54, 0.54, 0.75, 0.41, -0.35, 0.61, -0.83, 0.77, -0.23],
    ]
    opened = open_blends(shares, postures, 1.34)
    straight, nudged = (
        tract_sections(genes_to_articulators(genes), 1.34)[0].min() for genes in (shares @ postures, opened)
    )
    assert straight < 0.5e-3 and nudged > 1e-3
    assert np.allclose(opened[[0, -1]], postures)
