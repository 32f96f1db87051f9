"""Spreading independent pieces of work over processes, on this machine or on a Dask cluster."""

import itertools
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager
from typing import TypeVar

from evosynth.common.errors import EvosynthError, require_between
from evosynth.common.pools import Pool, WorkerLostError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

MAX_JOBS = 1024
SETUP_TIMEOUT = 600.0
"""Seconds in which a new worker has loaded, or on a first run compiled, all that it needs."""

# Per worker: items handed out, and outcomes that may wait for a slower one before them.
_AHEAD, _BACKLOG = 2, 16
_POLL = 1.0


def job_count(jobs: int | None) -> int:
    """The number of workers to use: every core for None."""
    if jobs is None:
        import loky

        return int(loky.cpu_count())
    require_between("jobs", jobs, 1, MAX_JOBS)
    return jobs


def require_timeout(timeout: float | None) -> None:
    """Refuse a user's timeout that makes no sense. None stands for a command's default."""
    if timeout is not None:
        require_between("timeout", timeout, 1, 10**6)


def parallel_map(
    work: Callable[[Item], Outcome],
    items: Iterable[Item],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    ordered: bool = True,
    on_lost: Callable[[Item, str], Outcome] | None = None,
) -> Generator[Outcome, None, None]:
    """Yield `work(item)` for each item: in order, or as they finish. `scheduler` is a Dask address.

    Items are drawn only a few ahead of the outcomes. One whose worker dies, or takes over `timeout`
    seconds, is tried again on a new worker. If that fails too, `on_lost(item, reason)` stands in for
    its outcome, or else `WorkerLostError` is raised. One job without a timeout runs in this process.

    >>> list(parallel_map(abs, [-1, -2], jobs=2))
    [1, 2]
    """
    if scheduler is None and timeout is None and job_count(jobs) == 1:
        yield from map(work, items)
        return
    waiting = enumerate(items)
    first = list(itertools.islice(waiting, 1))
    if not first:
        return
    waiting_again = itertools.chain(first, waiting)
    running: dict[Future[Outcome], tuple[int, Item]] = {}
    finished: dict[int, Outcome] = {}
    yielded = 0
    with _open_pool(jobs, scheduler, timeout) as pool:
        while True:
            size = pool.size()
            room = min(_AHEAD * size, _BACKLOG * size - len(finished)) - len(running)
            for number, item in itertools.islice(waiting_again, max(room, 0)):
                running[pool.submit(work, item)] = number, item
            if not running:
                return
            for future in wait(running, _POLL, FIRST_COMPLETED).done:
                number, item = running.pop(future)
                finished[number if ordered else yielded] = _outcome(future, item, on_lost)
                while yielded in finished:
                    yield finished.pop(yielded)
                    yielded += 1


def _outcome(future: Future[Outcome], item: Item, on_lost: Callable[[Item, str], Outcome] | None) -> Outcome:
    try:
        return future.result()
    except WorkerLostError as error:
        if on_lost is None:
            raise
        return on_lost(item, str(error))


def _open_pool(
    jobs: int | None, scheduler: str | None, timeout: float | None
) -> AbstractContextManager[Pool]:
    if scheduler is None:
        from evosynth.common.processes import local_pool

        return local_pool(job_count(jobs), timeout)
    try:
        from evosynth.common.cluster import dask_pool
    except ImportError as error:
        raise EvosynthError(
            '--scheduler needs the extra "cluster"; install it from evosynth\'s folder with '
            'pip install ".[cluster]".'
        ) from error
    return dask_pool(scheduler, timeout)
