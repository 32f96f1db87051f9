"""Configurations × targets × seeds, on this machine's cores or on a cluster."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from evosynth.common.errors import EvosynthError
from evosynth.common.folders import write_atomically
from evosynth.common.records import read_record, to_json
from evosynth.common.showing import Showable
from evosynth.common.types import AnyPath, Progress, no_progress
from evosynth.common.workers import SETUP_TIMEOUT, job_count, parallel_map, require_timeout
from evosynth.evolution.lab.plan import StudyPlan, StudyTrial, read_plan
from evosynth.evolution.lab.run import GaRun, run_ga, run_identity

# Far more than a candidate needs, for each second of its sound.
_AMPLE_SECONDS = {"fast": 2, "praat": 20}


@dataclass(frozen=True)
class Study(Showable):
    """The `runs` of `plan.trials`, in order. `evosynth.evolution.lab.tables` makes data frames of them."""

    plan: StudyPlan
    runs: list[GaRun]


def study(
    config: AnyPath,
    *,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    checkpoints: AnyPath | None = None,
    progress: Progress = no_progress,
) -> Study:
    """Do every run of a study's TOML file, or of the shipped study "paper". `seed` is added to its seeds.

    `scheduler` is the address of a Dask scheduler. With a `checkpoints` folder, a study that was stopped
    goes on from where it was. A worker that spends over `timeout` seconds on one run is replaced.
    See `save_study` for the results.
    """
    folder = None if checkpoints is None else Path(checkpoints)
    plan = read_plan(config, seed=seed)
    return run_study(
        plan, jobs=jobs, scheduler=scheduler, timeout=timeout, checkpoints=folder, progress=progress
    )


def run_study(
    plan: StudyPlan,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    checkpoints: Path | None = None,
    progress: Progress = no_progress,
) -> Study:
    """`study`, for a plan that is already read."""
    require_timeout(timeout)
    trials, cores = plan.trials, job_count(jobs)
    records: dict[int, Path] = {}
    if checkpoints is not None:
        checkpoints = checkpoints.absolute()  # a worker may have another working directory
        checkpoints.mkdir(parents=True, exist_ok=True)
        for index, trial in enumerate(trials):
            records[index] = checkpoints / f"{run_identity(trial.target, trial.settings, trial.seed)}.json"
    runs = {}
    for index, path in records.items():
        with suppress(EvosynthError):  # A run whose record is missing or damaged is done again.
            runs[index] = read_record(path, GaRun)
    waiting = [index for index in range(len(trials)) if index not in runs]
    # A cluster's workers may not see this disk, so there only finished runs are kept.
    journals = {} if scheduler else {index: path.with_suffix(".jsonl") for index, path in records.items()}
    progress("Running", len(runs), len(trials))
    if waiting:
        work = partial(_run_trial, jobs=1 if scheduler else max(1, cores // len(waiting)))
        tasks = [(trials[index], journals.get(index)) for index in waiting]
        timeout = timeout or max(_ample_seconds(trial) for trial, _ in tasks)
        finished = parallel_map(
            work, tasks, jobs=min(cores, len(tasks)), scheduler=scheduler, timeout=timeout
        )
        for index, run in zip(waiting, finished, strict=True):
            runs[index] = run
            if index in records:
                write_atomically(records[index], to_json(run))
                records[index].with_suffix(".jsonl").unlink(missing_ok=True)
            progress("Running", len(runs), len(trials))
    return Study(plan, [runs[index] for index in range(len(trials))])


def forget_runs(checkpoints: Path) -> None:
    """Delete what `run_study` keeps in the folder `checkpoints`, and nothing else."""
    for path in checkpoints.glob("*.json*"):
        if re.fullmatch(r"[0-9a-f]{24}\.jsonl?", path.name):
            path.unlink()


def _ample_seconds(trial: StudyTrial) -> float:
    settings = trial.settings
    return SETUP_TIMEOUT + _AMPLE_SECONDS[settings.engine] * settings.duration * settings.budget


def _run_trial(task: tuple[StudyTrial, Path | None], *, jobs: int) -> GaRun:
    trial, checkpoint = task
    return run_ga(trial.target, trial.settings, seed=trial.seed, jobs=jobs, checkpoint=checkpoint)
