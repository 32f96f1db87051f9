"""Workers on a Dask cluster."""

import faulthandler
import pkgutil
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from typing import Any

from distributed import Client, KilledWorker

from evosynth import __version__
from evosynth.common.errors import EvosynthError
from evosynth.common.pools import PATIENCE, WorkerLostError

CONNECT_SECONDS = 10
NO_WORKER_SECONDS = 120
_RECOUNT_SECONDS = 2
_STANDARD_ERROR = 2
# Praat and DEAP keep their random state in the process, so a worker's threads must take turns.
_turn = threading.Lock()


class _DaskPool:
    def __init__(self, address: str, client: Any, timeout: float | None) -> None:
        self._address, self._client = address, client
        self._limit = timeout and PATIENCE * timeout
        self._gone = EvosynthError(f"The Dask scheduler at {address} stopped answering.")
        self._checked: set[str] = set()
        self._size, self._counted, self._staffed = 0, -float("inf"), time.monotonic()

    def size(self) -> int:
        """Workers come and go, so they are counted again and again."""
        now = time.monotonic()
        if now - self._counted > _RECOUNT_SECONDS:
            workers = self._workers()
            self._size, self._counted = len(workers), now
            if workers:
                self._staffed = now
            elif now - self._staffed > NO_WORKER_SECONDS:
                raise EvosynthError(
                    f"The Dask scheduler at {self._address} has had no worker for {NO_WORKER_SECONDS} s."
                )
        return max(self._size, 1)

    def submit(self, work: Callable[[Any], Any], item: Any) -> Future[Any]:
        outcome: Future[Any] = Future()

        def settle(sent: Any) -> None:
            try:
                if sent.cancelled():
                    raise self._gone
                outcome.set_result(sent.result())
            except KilledWorker:
                outcome.set_exception(WorkerLostError("Every Dask worker that tried it died or stalled."))
            except BaseException as error:
                outcome.set_exception(error if self._client.status == "running" else self._gone)

        # Bound in, because Dask looks through a task's arguments for keys and tasks of its own.
        call = partial(_run, work, item, self._limit)
        self._client.submit(call, key=f"evosynth-{uuid.uuid4()}").add_done_callback(settle)
        return outcome

    def _workers(self) -> set[str]:
        if self._client.status != "running":
            raise self._gone
        try:
            workers = set(self._client.nthreads())
            if new := sorted(workers - self._checked):
                versions = self._client.run(
                    pkgutil.resolve_name, "evosynth:__version__", workers=new, on_error="return"
                )
                for worker, version in versions.items():
                    if not isinstance(version, OSError):  # it has only just died
                        _require_version(f"The Dask worker at {worker}", version)
                self._checked |= workers
        except (OSError, RuntimeError) as error:
            raise self._gone from error
        return workers


@contextmanager
def dask_pool(address: str, timeout: float | None) -> Iterator[_DaskPool]:
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise EvosynthError(
            f"No Dask scheduler answers at {address}; give the address that `dask scheduler` prints."
        ) from error
    with client:
        try:
            version = client.run_on_scheduler(pkgutil.resolve_name, "evosynth:__version__")
        except ImportError as error:
            version = error
        _require_version(f"The Dask scheduler at {address}", version)
        yield _DaskPool(address, client, timeout)


def _require_version(who: str, version: object) -> None:
    if version != __version__:
        found = f"evosynth {version}" if isinstance(version, str) else "no evosynth"
        raise EvosynthError(f"{who} has {found}; install evosynth {__version__} there.")


def _run(work: Callable[[Any], Any], item: Any, limit: float | None) -> Any:
    """A stalled worker ends itself, even inside Praat. Dask then restarts it and tries the task again."""
    with _turn:
        if limit:
            faulthandler.dump_traceback_later(limit, exit=True, file=_STANDARD_ERROR)
        try:
            return work(item)
        finally:
            faulthandler.cancel_dump_traceback_later()
