import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from evosynth.common.errors import EvosynthError
from evosynth.common.pools import WorkerLostError
from evosynth.common.workers import job_count, parallel_map

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals")


def test_outcomes_keep_the_order_of_the_items():
    def slower_first(number):
        time.sleep(0.2 * (number == 0))
        return number

    assert list(parallel_map(slower_first, range(50), jobs=2)) == list(range(50))


def test_unordered_outcomes_do_not_wait_for_a_slow_item(tmp_path):
    def work(number):
        while number == 0 and not (tmp_path / "go").exists():
            time.sleep(0.01)
        return number

    outcomes = parallel_map(work, range(4), jobs=2, ordered=False)
    assert sorted(next(outcomes) for _ in range(3)) == [1, 2, 3]
    (tmp_path / "go").touch()
    assert list(outcomes) == [0]


def test_items_are_drawn_only_a_few_ahead():
    numbers = iter(range(10**6))
    outcomes = parallel_map(abs, numbers, jobs=2)
    next(outcomes)
    time.sleep(0.1)
    assert next(numbers) <= 32
    outcomes.close()


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_giving_up_stops_the_workers_without_complaint():
    for _ in range(6):
        outcomes = parallel_map(time.sleep, [0, 600], jobs=1, timeout=900)
        assert next(outcomes) is None
        outcomes.close()


def test_one_job_stays_in_this_process_and_processes_are_used_again():
    def pid(_):
        return os.getpid()

    assert set(parallel_map(pid, range(3), jobs=1)) == {os.getpid()}
    first, second = (set(parallel_map(pid, range(3), jobs=1, timeout=60)) for _ in range(2))
    assert first == second != {os.getpid()}


def test_an_error_in_the_work_reaches_the_caller():
    def refuse(_):
        raise EvosynthError("No.")

    with pytest.raises(EvosynthError, match=r"^No\.$"):
        list(parallel_map(refuse, [1, 2], jobs=2))


@posix_only
@pytest.mark.parametrize("mishap", ["SIGKILL", "SIGSTOP"])
def test_an_item_is_tried_again_when_its_worker_dies_or_hangs(tmp_path, mishap):
    def work(item):
        if item[0] == 1 and not (tmp_path / "once").exists():
            (tmp_path / "once").touch()
            os.kill(os.getpid(), getattr(signal, mishap))
        return item[0]

    items = [(number, bytes(10**6)) for number in range(4)]
    assert list(parallel_map(work, items, jobs=2, timeout=2)) == [0, 1, 2, 3]
    assert (tmp_path / "once").exists()


def test_a_busy_worker_does_not_outlive_a_killed_parent():
    script = (
        "import os, time; from evosynth.common.workers import parallel_map\n"
        "work = lambda _: print(os.getpid(), flush=True) or time.sleep(60)\n"
        "print(os.getpid(), flush=True); list(parallel_map(work, [0], jobs=2))"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as started:
        parent, worker = (psutil.Process(int(started.stdout.readline())) for _ in range(2))
        parent.kill()
        assert started.communicate(timeout=20)[0] == ""  # The worker has let go of the pipe.
    assert worker != parent


def test_only_the_item_that_kills_its_workers_is_lost():
    def work(number):
        return os._exit(1) if number == 1 else number

    outcomes = parallel_map(work, range(4), jobs=2, on_lost=lambda item, reason: (item, reason))
    assert list(outcomes) == [0, (1, "The worker process died twice."), 2, 3]


def test_an_item_that_never_ends_is_an_error():
    with pytest.raises(WorkerLostError, match=r"stopped after 0\.3 s"):
        list(parallel_map(time.sleep, [600], jobs=1, timeout=0.1))


def test_a_scheduler_without_dask_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "evosynth.common.cluster", raising=False)
    with pytest.raises(EvosynthError, match=r"\[cluster\]"):
        list(parallel_map(abs, [1], scheduler="tcp://127.0.0.1:0"))


def test_a_job_count_must_make_sense():
    assert job_count(None) >= 1
    with pytest.raises(EvosynthError, match="jobs must be between"):
        job_count(0)
