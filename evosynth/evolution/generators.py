"""Random generators that belong to one run, though DEAP draws from the global ones.

Any other thread may draw from those too, as Dask's do. So DEAP's modules are given stand-ins, which
answer from the run that is breeding on the calling thread, and otherwise from the global generators.
"""

import random as global_random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, cast

import numpy as np
from deap import cma, tools

_run: ContextVar[tuple[Any, Any]] = ContextVar("generators", default=(global_random, np.random))


class _Random:
    def __getattr__(self, name: str) -> Any:
        return getattr(_run.get()[0], name)


class _NumPy:
    def __getattr__(self, name: str) -> Any:
        return _run.get()[1] if name == "random" else getattr(np, name)


random = cast(global_random.Random, _Random())
"""For operators of our own, in place of the module."""

for _operator in (tools.selRoulette, tools.cxOnePoint, tools.mutGaussian):
    vars(sys.modules[_operator.__module__])["random"] = random
cma.numpy = _NumPy()


def numpy_generator() -> np.random.Generator:
    """A generator that follows from the run's."""
    return np.random.default_rng(random.getrandbits(64))


@contextmanager
def seeded(*entropy: int) -> Iterator[None]:
    """Within the block, DEAP and `random` draw on this thread from generators with this seed."""
    token = _run.set((global_random.Random(repr(entropy)), np.random.RandomState(entropy)))
    try:
        yield
    finally:
        _run.reset(token)
