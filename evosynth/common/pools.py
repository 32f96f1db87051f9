"""What the workers on this machine and those on a cluster have in common."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Protocol

from evosynth.common.errors import EvosynthError

PATIENCE = 3
"""A second try may take this many times the timeout, in case the machine is merely slow."""

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
"""The environment in which `jobs` alone decides how many cores are used."""


class WorkerLostError(EvosynthError):
    """An item killed or stalled every worker that tried it."""


class Pool(Protocol):
    def size(self) -> int:
        """The number of workers. It is asked often, and raises if the pool can do no more."""

    def submit(self, work: Callable[[Any], Any], item: Any) -> Future[Any]: ...
