"""Taking up the copies that a batch's folder has, and making the others."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing

from evosynth.common.types import Progress
from evosynth.corpus.bodies import Bodies
from evosynth.corpus.fitting import FitTask, Fitted, run_fitting
from evosynth.corpus.measuring import Spread
from evosynth.corpus.plan import BatchPlan
from evosynth.corpus.rows import Job
from evosynth.corpus.sheet import ResultRows
from evosynth.corpus.stamps import Wanted, token_folder
from evosynth.corpus.store import Store
from evosynth.corpus.tasks import digest


class Copier:
    """`bodiless` has the tokens of each talker whose body must be fitted first."""

    def __init__(
        self,
        jobs: Sequence[Job],
        plan: BatchPlan,
        store: Store,
        sheet: ResultRows,
        spread: Spread,
        progress: Progress,
    ) -> None:
        self._jobs = {job.token.id: job for job in jobs}
        self._plan, self._store, self._sheet = plan, store, sheet
        self._spread, self._progress = spread, progress
        self._bodies = Bodies((job.token.talker for job in jobs), plan, store)
        talkers = defaultdict(list)
        for job in jobs:
            talkers[job.token.talker].append(job)
        needy = {job.token.talker for job in jobs if not self._take_up(job)}
        self.bodiless = {
            talker: talkers[talker] for talker in sorted(needy) if self._bodies.is_missing(talker)
        }
        store.keep_only(self._jobs)

    def pending(self) -> list[Job]:
        return [job for name, job in self._jobs.items() if name not in self._sheet.fits]

    def run(self) -> int:
        """Returns the number of tokens that were tried."""
        if self.bodiless:
            self._bodies.fit(self.bodiless, self._spread, self._progress)
        for jobs in self.bodiless.values():
            for job in jobs:
                self._take_up(job)
        pending = []
        for job in self.pending():
            if fault := self._bodies.faults.get(job.token.talker):
                self._sheet.fail(job.token.id, fault)
            else:
                pending.append(job)
        if pending:
            self._sheet.save()
            self._copy(pending)
        return len(pending)

    def _take_up(self, job: Job) -> bool:
        """Enter the token's copy, if the folder has it. Returns whether it is one that stands in any body."""
        self._sheet.fits.pop(job.token.id, None)
        stamp = self._store.find_fit(job.token.id, self._wanted(job)) if self._store.fitting else None
        if stamp:
            self._sheet.fits[job.token.id] = stamp.row
        return stamp is not None and stamp.body is None

    def _wanted(self, job: Job) -> Wanted:
        target, token = job.heard(), job.token
        parts = (target.name, target.hertz.tolist(), target.duration, target.measurement, target.audio)
        labels = digest(token.label, token.word, token.segments)
        return Wanted(digest(self._store.fitting, *parts), labels, self._bodies.identity(token.talker))

    def _copy(self, pending: Sequence[Job]) -> None:
        plan, sheet, wanted = self._plan, self._sheet, {}

        def task(job: Job) -> FitTask:
            token = job.token
            wanted[token.id] = self._wanted(job)
            about = {"word": token.word, "talker": token.talker, "file": token.name}
            settings = self._bodies.settings(token.talker)
            return FitTask(
                token_folder(token.id), about, job.heard(), plan, settings, job.prior, token.segments
            )

        def lost(task: FitTask, reason: str) -> Fitted:
            return Fitted(task.target.name, {}, {}, reason)

        timeout = plan.fitting_timeout(max(job.target.duration for job in pending))
        self._progress("Fitting", 0, len(pending))
        with closing(
            self._spread(run_fitting, map(task, pending), timeout=timeout, on_lost=lost)
        ) as outcomes:
            for done, (identifier, row, files, reason) in enumerate(outcomes, start=1):
                if reason:
                    sheet.fail(identifier, reason)
                else:
                    self._store.add_fit(identifier, wanted.pop(identifier), row, files)
                    sheet.fits[identifier] = row
                sheet.refresh()
                self._progress("Fitting", done, len(pending))
