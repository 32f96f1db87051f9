"""A whole batch: measure every token, then fit those that are not in the folder yet."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

import msgspec
import pandas as pd

from evosynth.analysis.vowel import Choices
from evosynth.common.errors import EvosynthError, require_between
from evosynth.common.showing import Showable
from evosynth.common.tables import table_bytes
from evosynth.common.types import Progress, no_progress
from evosynth.common.workers import SETUP_TIMEOUT, job_count, parallel_map, require_timeout
from evosynth.copysynth.sampling import MOST_VOWELS
from evosynth.copysynth.settings import FitSettings
from evosynth.copysynth.target import LONGEST, Target
from evosynth.corpus.bodies import fit_bodies, talkers_without_body
from evosynth.corpus.measuring import Spread, measure_corpus
from evosynth.corpus.reading import read_corpus
from evosynth.corpus.rows import Row, results_frame, target_row, token_row, token_target, with_recording
from evosynth.corpus.store import Store, open_store, token_folder
from evosynth.corpus.tasks import Analysis, FitTask, Fitted, Writer, digest, load_synthesiser, run_fitting
from evosynth.corpus.tokens import Selection, Token
from evosynth.results.folder import write_result
from evosynth.voice.synthesis import MAX_SEED

NOT_YET = "Not fitted yet; run the same command again."
_TIMEOUT = 60.0
_STARTING = "Starting the synthesiser, and compiling it if this is the first run"
_PRAAT_SLOWNESS = 30
# results.csv is rewritten this often, in seconds, unless that would take over a fiftieth of the time.
_REFRESH, _REFRESH_SHARE = 5.0, 50


@dataclass(frozen=True)
class BatchResult(Showable):
    """`table` is results.csv, a row per token. `fitted` counts the tokens that this run had to fit."""

    table: pd.DataFrame = field(repr=False)
    folder: Path
    notes: list[str]
    fitted: int

    @property
    def counts(self) -> dict[str, int]:
        """The number of tokens of each status that occurs."""
        counts = self.table["status"].value_counts()
        return {
            name: int(counts[name])
            for name in ("matched", "approximate", "measured", "failed")
            if name in counts
        }


@dataclass(frozen=True, kw_only=True)
class Plan:
    """`fixed` holds the choices for measuring every token. `write` makes the files of a token's folder."""

    selection: Selection
    fixed: Choices
    settings: FitSettings
    seed: int = 0
    measure_only: bool = False
    timeout: float | None = None
    write: Writer = write_result

    def __post_init__(self) -> None:
        require_between("seed", self.seed, 0, MAX_SEED)
        require_timeout(self.timeout)

    def fitting_timeout(self, longest: float) -> float:
        """Far more than a fit of `longest` seconds needs."""
        settings = self.settings
        search = max(1, settings.generations / 20) * (_PRAAT_SLOWNESS if settings.engine == "praat" else 1)
        return self.timeout or _TIMEOUT * settings.articulations * max(search, settings.duration or longest)


def run_batch(
    source: Path,
    out: Path,
    plan: Plan,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> BatchResult:
    """Write results.csv and the tokens' folders into `out`, doing only what is missing there."""
    spread = partial(parallel_map, jobs=job_count(jobs), scheduler=scheduler, ordered=False)
    corpus = read_corpus(source, plan.selection)
    tokens = corpus.tokens
    fitting = None if plan.measure_only else digest(plan.settings, plan.seed)
    identifiers = [token.id for token in tokens]
    inputs = {token.path for token in tokens if token.path} | ({source} if source.is_file() else set())
    with open_store(
        out, identifiers, measuring=plan.fixed, fitting=fitting, overwrite=overwrite, inputs=inputs
    ) as store:
        analyses = measure_corpus(
            tokens, plan.fixed, store, partial(spread, timeout=plan.timeout or _TIMEOUT), progress
        )
        if fitting is not None:
            store.begin_fitting(fitting)
        sheet = _Sheet(tokens, store, plan.settings)
        vowels = [
            (token, target)
            for token in tokens
            if (target := sheet.enter(token, analyses.get(token.id), plan.measure_only))
        ]
        start = cache(lambda: scheduler or _start_synthesiser(min(job_count(jobs), len(vowels)), progress))
        is_tailoring = fitting is not None and plan.settings.chosen_speaker is None
        if talkers := is_tailoring and talkers_without_body(vowels, store):
            sheet.save()
            start()
            patient = partial(spread, timeout=plan.fitting_timeout(MOST_VOWELS))
            fit_bodies(talkers, plan.settings, plan.seed, store, patient, progress)
        pending = [(token, target) for token, target in vowels if not sheet.find_fit(token, target)]
        unfitted = {token.id for token, _ in pending}
        store.keep_only(name for name, row in sheet.rows.items() if row.get("wav") or name in unfitted)
        if plan.measure_only:
            pending = []
        try:
            if pending:
                sheet.save()
                start()
                _fit_all(pending, plan, sheet, spread, progress)
        finally:
            table = sheet.save(is_last=True)
        if not (plan.measure_only and unfitted):
            store.finish()
        return BatchResult(table, out, store.notes + corpus.notes, len(pending))


class _Sheet:
    """The rows of results.csv, in the order of the input."""

    def __init__(self, tokens: Sequence[Token], store: Store, settings: FitSettings) -> None:
        self.store, self._settings = store, settings
        self.rows: dict[str, Row] = {token.id: token_row(token, store.path) for token in tokens}
        self._carried = list(tokens[0].carried)
        self._due = 0.0

    def enter(self, token: Token, analysis: Analysis | None, measure_only: bool) -> Target | None:
        """Fill in what is known of a token, and return its target if it has one."""
        try:
            target = token_target(token, analysis)
        except EvosynthError as error:
            self.rows[token.id] |= {"status": "failed", "reason": str(error)}
            return None
        self.rows[token.id] |= target_row(target, token) | {"reason": "" if measure_only else NOT_YET}
        return target

    def find_fit(self, token: Token, target: Target) -> bool:
        """Fill in the token's fit, if the folder has it."""
        key = self.store.fitting and self.key(token, with_recording(target, token))
        row = self.store.fitted_row(token.id, key) if key else None
        if row is not None:
            self._add_fit(token.id, row)
        return row is not None

    def settings(self, token: Token) -> FitSettings:
        """With the body of the token's talker. A token of no known talker gets one of its own."""
        body = (
            self.store.speaker(token.talker) if token.talker and not self._settings.chosen_speaker else None
        )
        return msgspec.structs.replace(self._settings, speaker=body) if body else self._settings

    def key(self, token: Token, target: Target) -> str:
        parts = (target.name, target.hertz.tolist(), target.duration, target.measurement, target.audio)
        body = self.store.speaker(token.talker) if token.talker else None
        return digest(self.store.fitting, *parts, *filter(None, (target.label, body)))

    def add(self, fitted: Fitted) -> None:
        if fitted.reason:
            self.rows[fitted.identifier] |= {"status": "failed", "reason": fitted.reason}
        else:
            self.store.add_fit(fitted)
            self._add_fit(fitted.identifier, fitted.row)
        if time.monotonic() > self._due:
            self.save()

    def _add_fit(self, identifier: str, row: Row) -> None:
        self.rows[identifier] |= {name: cell for name, cell in row.items() if name != "flags"}

    def save(self, *, is_last: bool = False) -> pd.DataFrame:
        started = time.monotonic()
        frame = results_frame(self.rows.values(), self._carried)
        self.store.write_table(table_bytes(frame), is_last=is_last)
        self._due = started + max(_REFRESH, _REFRESH_SHARE * (time.monotonic() - started))
        return frame


def _fit_all(
    pending: Sequence[tuple[Token, Target]], plan: Plan, sheet: _Sheet, spread: Spread, progress: Progress
) -> None:
    def tasks() -> Iterator[FitTask]:
        for token, bare in pending:
            target = with_recording(bare, token)
            folder = token_folder(token.id)
            yield FitTask(
                token.id,
                folder,
                sheet.key(token, target),
                target,
                sheet.settings(token),
                plan.seed,
                plan.write,
            )

    def lost(task: FitTask, reason: str) -> Fitted:
        return Fitted(task.identifier, task.key, {}, {}, reason)

    timeout = plan.fitting_timeout(min(max(target.duration for _, target in pending), LONGEST))
    progress("Fitting", 0, len(pending))
    with closing(spread(run_fitting, tasks(), timeout=timeout, on_lost=lost)) as outcomes:
        for done, fitted in enumerate(outcomes, start=1):
            sheet.add(fitted)
            progress("Fitting", done, len(pending))


def _start_synthesiser(jobs: int, progress: Progress) -> None:
    """One worker fills numba's cache, so that the others need not all compile the same code."""
    progress(_STARTING, 0, 1)
    for _ in parallel_map(load_synthesiser, [True] + [False] * (jobs - 1), jobs=jobs, timeout=SETUP_TIMEOUT):
        pass
    progress(_STARTING, 1, 1)
