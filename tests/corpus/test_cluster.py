import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from evosynth.common.errors import EvosynthError
from evosynth.common.workers import parallel_map
from evosynth.report.batch import batch

distributed = pytest.importorskip("distributed")
from evosynth.common import cluster  # noqa: E402

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def dask(tmp_path):
    """The address and the processes of a scheduler and two workers, which run in a folder of their own."""
    home = tmp_path / "cluster"
    home.mkdir()
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    processes = []

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK, "--scheduler-file", "scheduler.json"]
        processes.append(subprocess.Popen(command, cwd=home, env=environment, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--no-nanny", "--nthreads", "2", "--local-directory", str(home))
        with distributed.Client(scheduler_file=str(home / "scheduler.json"), timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            yield json.loads((home / "scheduler.json").read_text())["address"], processes, client
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_results_and_its_mishaps_end_in_a_sentence(
    dask, tmp_path, record, monkeypatch
):
    address, (scheduler, first, second), client = dask
    monkeypatch.chdir(tmp_path)  # The paths below are relative, so the workers could not open them.
    for letter in "aeo":
        record(tmp_path / "corpus" / ("ann" if letter in "ae" else "") / f"{letter}.wav", letter)

    def kill_midway(stage, done, total):
        if (stage, done) == ("Fitting", 1):
            first.kill()

    quick = {"generations": 0, "duration": 0.1}
    batch("corpus", "remote", scheduler=address, progress=kill_midway, **quick)
    batch("corpus", "local", jobs=1, **quick)
    assert first.poll() is not None
    files = [
        path.relative_to("local")
        for path in Path("local").rglob("*.*")
        if path.suffix in (".csv", ".wav", ".Speaker")
    ]
    assert len(files) == 16 and Path("speakers/ann.Speaker") in files
    assert all(Path("remote", path).read_bytes() == Path("local", path).read_bytes() for path in files)

    with pytest.raises(ValueError, match="invalid literal"):
        list(parallel_map(int, ["one"], scheduler=address))

    client.run_on_scheduler(lambda dask_scheduler: setattr(dask_scheduler, "allowed_failures", 0))
    stalled = parallel_map(
        time.sleep, [600], scheduler=address, timeout=0.1, on_lost=lambda _, reason: reason
    )
    assert list(stalled) == ["Every Dask worker that tried it died or stalled."]
    assert second.wait(30) != 0

    monkeypatch.setattr(cluster, "NO_WORKER_SECONDS", -1)
    with pytest.raises(EvosynthError, match="has had no worker"):
        list(parallel_map(abs, [1], scheduler=address))
    monkeypatch.setattr(cluster, "NO_WORKER_SECONDS", 600)

    def items():
        yield 1
        client.close()
        scheduler.kill()

    with pytest.raises(EvosynthError, match="stopped answering"):
        list(parallel_map(abs, items(), scheduler=address))


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(EvosynthError, match=f"No Dask scheduler answers at {address}"):
            list(parallel_map(abs, [1], scheduler=address))
