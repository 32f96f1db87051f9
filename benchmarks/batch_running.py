"""Running `evosynth batch` as a user would, and what that costs over all its processes."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    """The peak of the sum of the processes' resident memory, so shared libraries count more than once."""
    largest: float
    """The same for the largest process alone."""


def run_batch(source: Path, out: Path, *options: object) -> Cost:
    command = [sys.executable, "-m", "evosynth", "batch", source, "--out", out, *options]
    started, peak, largest, seconds = time.perf_counter(), 0, 0, {}
    with psutil.Popen([str(part) for part in command], stdout=sys.stderr) as main:
        while main.poll() is None:
            with suppress(psutil.Error):
                processes = [main, *main.children()]
                sizes = [process.memory_info().rss for process in processes]
                peak, largest = max(peak, sum(sizes)), max(largest, *sizes)
                seconds |= {process.pid: sum(process.cpu_times()[:2]) for process in processes}
            time.sleep(0.1)
    if main.returncode:
        raise subprocess.CalledProcessError(main.returncode, command)
    return Cost(time.perf_counter() - started, sum(seconds.values()), peak / 1e6, largest / 1e6)
