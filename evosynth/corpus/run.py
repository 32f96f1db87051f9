"""A whole batch: measure every token, then copy those that are not in the folder yet."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pandas as pd

from evosynth.common.errors import EvosynthError
from evosynth.common.showing import Showable
from evosynth.common.tables import table_bytes
from evosynth.common.types import Progress, no_progress
from evosynth.common.workers import SETUP_TIMEOUT, job_count, parallel_map
from evosynth.corpus.columns import MEASUREMENTS, TRACKS
from evosynth.corpus.copying import Copier
from evosynth.corpus.excerpts import write_excerpts
from evosynth.corpus.fitting import load_synthesiser
from evosynth.corpus.measurements import measurements_frame, tracks_frame
from evosynth.corpus.measuring import Measured, measure_corpus
from evosynth.corpus.plan import TIMEOUT, BatchPlan
from evosynth.corpus.reading import read_corpus
from evosynth.corpus.rows import Job, require_copyable, speech_job, token_target
from evosynth.corpus.sheet import ResultRows
from evosynth.corpus.store import open_store
from evosynth.corpus.tasks import digest
from evosynth.corpus.tokens import Token

_STARTING = "Starting the synthesiser, and compiling it if this is the first run"


@dataclass(frozen=True)
class BatchResult(Showable):
    """`table` is results.csv, a row per token. `fitted` counts the tokens that this run had to copy.

    `measurements` and `tracks` are the tables of those names.
    """

    table: pd.DataFrame = field(repr=False)
    folder: Path
    notes: list[str]
    fitted: int
    measurements: pd.DataFrame = field(repr=False)
    tracks: pd.DataFrame = field(repr=False)

    @property
    def counts(self) -> dict[str, int]:
        """The number of tokens of each status that occurs."""
        counts = self.table["status"].value_counts()
        return {
            name: int(counts[name])
            for name in ("matched", "approximate", "measured", "failed")
            if name in counts
        }


def run_batch(
    source: Path,
    out: Path,
    plan: BatchPlan,
    *,
    write_page: Callable[[BatchResult, Path], None],
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> BatchResult:
    """Write the tables, the tokens' folders and the page into `out`, doing only what is missing there."""
    spread = partial(parallel_map, jobs=job_count(jobs), scheduler=scheduler, ordered=False)
    corpus = read_corpus(source, plan.selection)
    tokens = corpus.tokens
    fitting = None if plan.measure_only else digest(plan.settings, plan.seed)
    identifiers = [token.id for token in tokens]
    inputs = {token.path for token in tokens if token.path} | ({source} if source.is_file() else set())
    with open_store(
        out,
        identifiers,
        measuring=plan.fixed,
        fitting=fitting,
        overwrite=overwrite,
        inputs=[*inputs, *plan.inputs],
    ) as store:
        vowels = [] if plan.method == "copy" else tokens
        patient = partial(spread, timeout=plan.timeout or TIMEOUT)
        measured = measure_corpus(vowels, plan.fixed, store.journal, patient, progress)
        if fitting is not None:
            store.begin_fitting(fitting)
        sheet = ResultRows(tokens, store)
        ready = [job for token in tokens if (job := _entered(token, measured, plan, sheet))]
        unfitted = sheet.frame()
        store.expect(table_bytes(unfitted))
        originals = write_excerpts(tokens, sheet.rows, store, progress)
        measurements, notes = measurements_frame(tokens, unfitted, measured.analyses, originals)
        tracks = tracks_frame(tokens, measured.analyses)

        copier = Copier(ready, plan, store, sheet, spread, progress)
        sheet.save()
        store.write_file(MEASUREMENTS, table_bytes(measurements))
        store.write_file(TRACKS, table_bytes(tracks))
        fitted = 0
        try:
            if not plan.measure_only and (copier.pending() or copier.bodiless):
                if scheduler is None:
                    _start_synthesiser(min(job_count(jobs), max(len(copier.pending()), 1)), progress)
                fitted = copier.run()
        finally:
            table = sheet.save(is_last=True)
        if not copier.pending():
            store.finish()
        result = BatchResult(table, out, store.notes + corpus.notes + notes, fitted, measurements, tracks)
        result.notes.extend(store.write_page(partial(write_page, result)))
        return result


def _entered(token: Token, measured: Measured, plan: BatchPlan, sheet: ResultRows) -> Job | None:
    """Fill in what is known of a token, and return it if it can be copied."""
    try:
        if plan.method == "copy":
            job = speech_job(token)
        else:
            target = token_target(token, measured.analyses.get(token.id))
            job = Job(token, target, measured.priors.get(token.talker))
        sheet.enter(job, will_be_fitted=not plan.measure_only)
        if not plan.measure_only:
            require_copyable(job, plan)
    except EvosynthError as error:
        sheet.fail(token.id, str(error))
        return None
    return job


def _start_synthesiser(jobs: int, progress: Progress) -> None:
    """One worker fills numba's cache, so that the others need not all compile the same code."""
    progress(_STARTING, 0, 1)
    for _ in parallel_map(load_synthesiser, [True] + [False] * (jobs - 1), jobs=jobs, timeout=SETUP_TIMEOUT):
        pass
    progress(_STARTING, 1, 1)
