import numpy as np
from threadpoolctl import threadpool_limits

from evosynth.evolution.aiming import descend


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
