"""Workers on this machine.

Each process has an executor of its own. In a shared one, a death fails every item in flight, a stalled
worker cannot be stopped alone, and nothing tells which item was to blame.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from multiprocessing import Pipe, resource_tracker
from typing import Any

from loky import ProcessPoolExecutor

from evosynth.common.pools import ONE_THREAD, PATIENCE, WorkerLostError

_IDLE_SECONDS = 300
# Processes outlive a pool, because a search may ask for one in every generation.
_idle: list[Any] = []
# Nothing is ever sent. The system closes our end however we die, and each worker sees that at the other.
_lifeline, _our_end = Pipe(duplex=False)


class _LocalPool:
    """A thread watches over each busy process."""

    def __init__(self, jobs: int, timeout: float | None) -> None:
        self._jobs = jobs
        self._timeouts = (timeout, timeout and PATIENCE * timeout)
        self._watchers = ThreadPoolExecutor(jobs)
        self._closed: Future[None] = Future()

    def size(self) -> int:
        return self._jobs

    def submit(self, work: Callable[[Any], Any], item: Any) -> Future[Any]:
        return self._watchers.submit(self._watch, work, item)

    def close(self) -> None:
        self._closed.set_result(None)
        self._watchers.shutdown(cancel_futures=True)

    def _watch(self, work: Callable[[Any], Any], item: Any) -> Any:
        for attempt, timeout in enumerate(self._timeouts):
            if self._closed.done():
                return None
            process, future = _start(work, item, reuse=attempt == 0)
            wait([future, self._closed], timeout, "FIRST_COMPLETED")
            if future.done() and not isinstance(future.exception(), BrokenExecutor):
                _idle.append(process)
                return future.result()
            cause = "died twice" if future.done() else f"was stopped after {timeout or 0:g} s (see --timeout)"
            # loky's own thread fails if it is shut down before it has taken up the item.
            while not (future.running() or future.done()):
                time.sleep(0.001)
            process.shutdown(kill_workers=True)
        raise WorkerLostError(f"The worker process {cause}.")


@contextmanager
def local_pool(jobs: int, timeout: float | None) -> Iterator[_LocalPool]:
    pool = _LocalPool(jobs, timeout)
    try:
        yield pool
    finally:
        pool.close()


def _start(work: Callable[[Any], Any], item: Any, *, reuse: bool) -> tuple[Any, Future[Any]]:
    while reuse:
        try:
            process = _idle.pop()
            return process, process.submit(work, item)
        except IndexError:
            break
        except BrokenExecutor:
            continue
    process = ProcessPoolExecutor(
        1, timeout=_IDLE_SECONDS, initializer=_serve, initargs=(_lifeline,), env=ONE_THREAD
    )
    if sys.platform != "win32":
        # The process inherits this thread's mask, which covers the time before `_serve` runs.
        resource_tracker.ensure_running()  # Starting it would lift the mask.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    return process, process.submit(work, item)


def _serve(lifeline: Any) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def follow() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    threading.Thread(target=follow, daemon=True).start()
