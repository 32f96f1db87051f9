"""Many runs of a model, over a grid of settings."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from evosynth.common.compiling import announce_compiling
from evosynth.common.showing import Showable
from evosynth.common.types import AnyPath, Floats, Progress, no_progress
from evosynth.common.workers import SETUP_TIMEOUT, job_count, parallel_map, require_timeout
from evosynth.emergence.bodies import Body, TractTable
from evosynth.emergence.community import Community
from evosynth.emergence.design import Design, Sweep, make_design
from evosynth.emergence.imitation import run_imitation
from evosynth.emergence.neural import run_neural
from evosynth.emergence.resemblance import distances
from evosynth.emergence.runs import Run, VowelSystem, generator_for
from evosynth.emergence.settings import Imitation, Settings, whole_number
from evosynth.emergence.table_cache import tables_for

PICTURED_CONDITIONS = 8
_WORKER_START = 1.0  # seconds
_BATCH = 0.25  # seconds
_WATCHED = 10.0  # seconds of work, from which even one job gets a worker that can be replaced
_AMPLE = 20  # times a run's rough CPU time


@dataclass(frozen=True, eq=False)
class Experiment(Showable):
    """The runs of a design. `evosynth.emergence.tables` turns them into data frames."""

    design: Design
    runs: list[Run]
    tables: tuple[TractTable, ...] = ()
    """One for each of the design's bodies."""

    def run(self, number: int) -> Run:
        """The run with this number in `runs.csv`."""
        return self.runs[whole_number("run", number, 0, len(self.runs) - 1)]

    def numbers_of(self, condition: int) -> slice:
        return slice(condition * self.design.repeats, (condition + 1) * self.design.repeats)

    def runs_of(self, condition: int) -> list[Run]:
        return self.runs[self.numbers_of(condition)]

    def community(self, condition: int) -> Community:
        tables = [self.tables[body] for body in self.design.cast(condition)]
        return Community(self.design.conditions[condition], tables, self.design.talkers)

    def body_number(self, run: int, system: VowelSystem) -> int | None:
        """Which of the design's bodies says a system of that run; None unless the tract is Praat's."""
        cast = self.design.cast(run // self.design.repeats)
        return cast[system.body] if cast else None

    def body(self, number: int) -> tuple[Body, TractTable]:
        return self.design.bodies[number], self.tables[number]

    @cached_property
    def language_distances(self) -> Floats:
        """(runs, languages) Bark from each run's shared vowels; see `resemblance`."""
        systems = [run.shared.formants[: 0 if run.settings.abstract else None] for run in self.runs]
        return distances(systems, [language.formants for language in self.design.languages])


def _run_batch(seed: int, batch: tuple[Community, range, bool]) -> list[Run]:
    community, repeats, pictured = batch
    run = run_imitation if isinstance(community.settings, Imitation) else run_neural
    return [
        run(community, generator_for(seed, repeat), clouds=pictured and repeat == 0) for repeat in repeats
    ]


def carry_out(
    design: Design,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    progress: Progress = no_progress,
) -> Experiment:
    """Do every run of a design. Work that would be done before a worker had started stays in this process."""
    require_timeout(timeout)
    each = [settings.rough_seconds() for settings in design.conditions]
    sizes, seconds = [math.ceil(_BATCH / rough) for rough in each], design.repeats * sum(each)
    count = sum(math.ceil(design.repeats / size) for size in sizes)
    workers = min(job_count(jobs), count, max(1, int(seconds / _WORKER_START)))
    if timeout is None and (scheduler or workers > 1 or seconds > _WATCHED):
        timeout = SETUP_TIMEOUT + _AMPLE * max(each)

    def batches() -> Iterator[tuple[Community, range, bool]]:
        for index, size in enumerate(sizes):
            community = experiment.community(index).prepared()
            for first in range(0, design.repeats, size):
                yield community, range(first, min(first + size, design.repeats)), index < PICTURED_CONDITIONS

    total = len(design.conditions) * design.repeats
    with announce_compiling(progress):
        experiment = Experiment(
            design, [], tables_for(design.bodies, jobs=job_count(jobs), progress=progress)
        )
        progress("Running", 0, total)
        work = partial(_run_batch, design.seed)
        for done in parallel_map(work, batches(), jobs=workers, scheduler=scheduler, timeout=timeout):
            experiment.runs.extend(done)
            progress("Running", len(experiment.runs), total)
    return experiment


def emerge(
    settings: Settings,
    *,
    runs: int = 1,
    sweep: Sweep | None = None,
    start_from: AnyPath | None = None,
    languages: AnyPath | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    progress: Progress = no_progress,
) -> Experiment:
    """Run `Imitation` or `Neural` settings `runs` times for each combination of the values in `sweep`.

    start_from: a table of vowels (talker, label, f1, f2) that the agents begin with, or a batch's folder.
    languages: a table of vowel systems (language, vowel, f1, f2) to hold each run against.
    scheduler: the address of a Dask scheduler. Neither it nor `jobs` changes the result.
    timeout: a worker that spends more seconds on one run is replaced.

    >>> experiment = emerge(Imitation(games=5000), sweep={"noise": [0.1, 0.2]}, seed=1)
    >>> quiet, noisy = experiment.runs
    >>> len(quiet.shared) > len(noisy.shared)
    True
    """
    design = make_design(
        settings, runs=runs, sweep=sweep, seed=seed, start_from=start_from, languages=languages
    )
    return carry_out(design, jobs=jobs, scheduler=scheduler, timeout=timeout, progress=progress)
