"""Many runs of a model, over a grid of settings."""

import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec

from evosynth.common.compiling import announce_compiling
from evosynth.common.errors import EvosynthError
from evosynth.common.showing import Showable
from evosynth.common.types import Progress, no_progress
from evosynth.common.workers import SETUP_TIMEOUT, job_count, parallel_map, require_timeout
from evosynth.emergence.imitation import run_imitation
from evosynth.emergence.neural import run_neural
from evosynth.emergence.runs import Run, generator_for
from evosynth.emergence.settings import Imitation, Settings, whole_number

MAX_RUNS = 50_000
MAX_CONDITIONS = 1000
MAX_SYSTEMS = 2_000_000
MAX_RUN_HOURS = 1
MAX_HOURS = 200
PICTURED_CONDITIONS = 8
_WORKER_START = 1.0  # seconds
_BATCH = 0.25  # seconds
_WATCHED = 10.0  # seconds of work, from which even one job gets a worker that can be replaced
_AMPLE = 20  # times a run's rough CPU time


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    """Everything that decides an experiment's result."""

    conditions: tuple[Settings, ...]
    swept: tuple[str, ...]
    """The settings that the sweep names."""
    repeats: int
    """Runs of each condition. Run k is repeat k % repeats of condition k // repeats."""
    seed: int

    def label(self, condition: int) -> dict[str, Any]:
        """The swept settings of one condition."""
        return {name: getattr(self.conditions[condition], name) for name in self.swept}


@dataclass(frozen=True, eq=False)
class Experiment(Showable):
    """The runs of a plan. `evosynth.emergence.tables` turns them into data frames."""

    plan: Plan
    runs: list[Run]

    def run(self, number: int) -> Run:
        """The run with this number in `runs.csv`."""
        return self.runs[whole_number("run", number, 0, len(self.runs) - 1)]

    def runs_of(self, condition: int) -> list[Run]:
        return self.runs[condition * self.plan.repeats : (condition + 1) * self.plan.repeats]


def _sweep_values(settings: Settings, name: str, given: Iterable[object]) -> list[Any]:
    kinds = {field.name: field.type for field in msgspec.structs.fields(settings)}
    if name not in kinds:
        raise EvosynthError(f"{name!r} cannot be swept; the settings are {', '.join(kinds)}.")
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise EvosynthError(f"The sweep of {name} needs a list of values.")
    values: list[object] = []
    for value in itertools.islice(given, MAX_CONDITIONS + 1):
        try:
            typed = msgspec.convert(value, kinds[name], strict=False) if isinstance(value, str) else value
        except msgspec.ValidationError as error:
            raise EvosynthError(f"The sweep has {value!r}, which is not a value of {name}.") from error
        if typed in values:
            raise EvosynthError(f"The sweep of {name} has {value} twice.")
        values.append(typed)
    if not values:
        raise EvosynthError(f"The sweep of {name} has no values.")
    return values


def _refuse_excess(conditions: tuple[Settings, ...], repeats: int) -> None:
    hours = [condition.rough_seconds() / 3600 for condition in conditions]
    systems = sum(condition.agents + condition.snapshots for condition in conditions)
    for amount, limit, what in (
        (len(conditions) * repeats, MAX_RUNS, "runs"),
        (systems * repeats, MAX_SYSTEMS, "stored vowel systems (runs × (agents + snapshots))"),
        (max(hours), MAX_RUN_HOURS, "CPU hours for one run"),
        (sum(hours) * repeats, MAX_HOURS, "CPU hours in all"),
    ):
        if amount > limit:
            raise EvosynthError(f"This needs {math.ceil(amount):,} {what}, over the limit of {limit:,}.")


def make_plan(
    settings: Settings, *, runs: int = 1, sweep: Mapping[str, Iterable[object]] | None = None, seed: int = 0
) -> Plan:
    """Check a request, and list every combination of the swept values."""
    grid = {name: _sweep_values(settings, name, values) for name, values in (sweep or {}).items()}
    if math.prod(map(len, grid.values())) > MAX_CONDITIONS:
        raise EvosynthError(f"The sweep is over the limit of {MAX_CONDITIONS:,} conditions.")
    fixed = msgspec.structs.asdict(settings)
    conditions = tuple(
        type(settings)(**(fixed | dict(zip(grid, values, strict=True)))).resolved()
        for values in itertools.product(*grid.values())
    )
    idle = [condition.idle_settings() for condition in conditions]
    for name, needs in idle[0].items():
        changed = name in grid or fixed[name] != getattr(type(settings)(), name)
        if changed and all(name in others for others in idle):
            raise EvosynthError(f"{name} has no effect unless {needs}.")
    repeats = whole_number("runs", runs, 1, MAX_RUNS)
    _refuse_excess(conditions, repeats)
    seed = whole_number("seed", seed, 0, 2**32 - 1)
    return Plan(conditions=conditions, swept=tuple(grid), repeats=repeats, seed=seed)


def _run_batch(seed: int, batch: tuple[Settings, range, bool]) -> list[Run]:
    settings, repeats, pictured = batch
    run = (
        partial(run_imitation, settings) if isinstance(settings, Imitation) else partial(run_neural, settings)
    )
    return [run(generator_for(seed, repeat), clouds=pictured and repeat == 0) for repeat in repeats]


def carry_out(
    plan: Plan,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    progress: Progress = no_progress,
) -> Experiment:
    """Do every run of a plan. Work that would be done before a worker had started stays in this process."""
    require_timeout(timeout)
    batches, seconds = [], 0.0
    for index, settings in enumerate(plan.conditions):
        size = math.ceil(_BATCH / settings.rough_seconds())
        seconds += plan.repeats * settings.rough_seconds()
        batches += [
            (settings, range(first, min(first + size, plan.repeats)), index < PICTURED_CONDITIONS)
            for first in range(0, plan.repeats, size)
        ]
    workers = min(job_count(jobs), len(batches), max(1, int(seconds / _WORKER_START)))
    if timeout is None and (scheduler or workers > 1 or seconds > _WATCHED):
        timeout = SETUP_TIMEOUT + _AMPLE * max(settings.rough_seconds() for settings in plan.conditions)
    runs: list[Run] = []
    total = len(plan.conditions) * plan.repeats
    progress("Running", 0, total)
    with announce_compiling(progress):
        for done in parallel_map(
            partial(_run_batch, plan.seed), batches, jobs=workers, scheduler=scheduler, timeout=timeout
        ):
            runs += done
            progress("Running", len(runs), total)
    return Experiment(plan, runs)


def emerge(
    settings: Settings,
    *,
    runs: int = 1,
    sweep: Mapping[str, Iterable[object]] | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    progress: Progress = no_progress,
) -> Experiment:
    """Run `Imitation` or `Neural` settings `runs` times for each combination of the values in `sweep`.

    `scheduler` is the address of a Dask scheduler. Neither it nor `jobs` changes the result. A worker
    that spends over `timeout` seconds on one run is replaced.

    >>> experiment = emerge(Imitation(games=5000), sweep={"noise": [0.1, 0.2]}, seed=1)
    >>> quiet, noisy = experiment.runs
    >>> len(quiet.shared) > len(noisy.shared)
    True
    """
    plan = make_plan(settings, runs=runs, sweep=sweep, seed=seed)
    return carry_out(plan, jobs=jobs, scheduler=scheduler, timeout=timeout, progress=progress)
