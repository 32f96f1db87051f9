"""Spreading independent pieces of work over processes."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from evosynth.common.errors import require_between

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

MAX_JOBS = 1024


def job_count(jobs: int | None) -> int:
    """The number of workers to use: every core for None."""
    if jobs is None:
        import joblib

        return int(joblib.cpu_count())
    require_between("jobs", jobs, 1, MAX_JOBS)
    return jobs


def parallel_map(
    work: Callable[[Item], Outcome],
    items: Iterable[Item],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[Outcome]:
    """Yield `work(item)` for each item, in order. `scheduler` is the address of a Dask scheduler."""
    import joblib

    if scheduler is None:
        parallel = joblib.Parallel(n_jobs=job_count(jobs), return_as="generator")
        yield from parallel(joblib.delayed(work)(item) for item in items)
        return
    from distributed import Client

    with Client(scheduler), joblib.parallel_config(backend="dask"):
        yield from joblib.Parallel(n_jobs=-1, return_as="generator")(
            joblib.delayed(work)(item) for item in items
        )
