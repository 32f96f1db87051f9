"""One body for each talker of a batch, fitted once and then kept in speakers/."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace

import msgspec

from evosynth.common.errors import EvosynthError
from evosynth.common.types import Progress
from evosynth.copysynth.sampling import MOST_VOWELS, telling_vowels
from evosynth.copysynth.settings import FitSettings
from evosynth.corpus.fitting import BodyTask, Tailored, run_tailoring
from evosynth.corpus.measuring import Spread
from evosynth.corpus.plan import BatchPlan
from evosynth.corpus.rows import Job
from evosynth.corpus.store import SPEAKERS, Store
from evosynth.corpus.tasks import digest
from evosynth.corpus.tokens import talker_file_names
from evosynth.voice.praat_files import speaker_text
from evosynth.voice.speaker_files import read_speaker
from evosynth.voice.speakers import Speaker

_STAGE = "Fitting the talkers' bodies"


class Bodies:
    """Each is read from its file, so that a user's own takes effect. A token with no talker gets its own."""

    def __init__(self, talkers: Iterable[str], plan: BatchPlan, store: Store) -> None:
        self._plan, self._store = plan, store
        is_tailoring = not plan.measure_only and plan.settings.chosen_speaker is None
        names = talker_file_names(set(talkers) - {""}) if is_tailoring else {}
        self._files = {talker: f"{SPEAKERS}/{name}.Speaker" for talker, name in sorted(names.items())}
        self._speakers: dict[str, Speaker] = {}
        self._digests: dict[str, str] = {}
        self.faults: dict[str, str] = {}
        """Why a talker has no body."""
        for talker, name in self._files.items():
            if (store.path / name).exists():
                self._read(talker)

    def is_missing(self, talker: str) -> bool:
        return talker in self._files and talker not in self._speakers and talker not in self.faults

    def identity(self, talker: str) -> str | None:
        """A digest of the body, or "" if the talker needs none. None if that is not known."""
        return self._digests.get(talker, None if talker in self._files or self._plan.measure_only else "")

    def settings(self, talker: str) -> FitSettings:
        settings = self._plan.settings
        return msgspec.structs.replace(settings, speaker=self._speakers.get(talker, settings.speaker))

    def fit(self, talkers: Mapping[str, Sequence[Job]], spread: Spread, progress: Progress) -> None:
        """Tailor a Speaker to each talker's most telling tokens."""
        plan = self._plan

        def task(talker: str) -> BodyTask:
            targets = (job.heard() for job in self._telling(talkers[talker]))
            return BodyTask(
                talker, tuple(replace(each, chosen_ceiling=plan.settings.ceiling) for each in targets), plan
            )

        def lost(task: BodyTask, reason: str) -> Tailored:
            return Tailored(task.talker, None, reason)

        progress(_STAGE, 0, len(talkers))
        timeout = MOST_VOWELS * plan.fitting_timeout(0)
        with closing(spread(run_tailoring, map(task, talkers), timeout=timeout, on_lost=lost)) as outcomes:
            for done, (talker, speaker, reason) in enumerate(outcomes, start=1):
                if speaker is None:
                    self._fail(talker, f"No body could be fitted for {talker}. {reason}")
                else:
                    self._store.ledger.write(self._files[talker], speaker_text(speaker).encode())
                    self._read(talker)
                progress(_STAGE, done, len(talkers))

    def _telling(self, jobs: Sequence[Job]) -> list[Job]:
        """The choice does not depend on the order of the input."""
        jobs = sorted(jobs, key=lambda job: job.token.id)
        if self._plan.method != "copy":
            return [jobs[index] for index in telling_vowels([job.target for job in jobs])]
        # The longest of each word, and some to spare, since a few may be noise.
        jobs.sort(key=lambda job: job.target.duration)
        words = {job.token.label or job.token.id: job for job in jobs}.values()
        return sorted(words, key=lambda job: -job.target.duration)[: 2 * MOST_VOWELS]

    def _read(self, talker: str) -> None:
        try:
            self._speakers[talker] = speaker = read_speaker(self._store.path / self._files[talker])
        except (EvosynthError, OSError) as error:
            self._fail(talker, f"{str(error).rstrip('.')}; mend it, or delete it to have it fitted again.")
        else:
            self._digests[talker] = digest(speaker_text(speaker))

    def _fail(self, talker: str, reason: str) -> None:
        self.faults[talker] = reason
        self._store.notes.append(reason)
