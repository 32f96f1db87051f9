"""One body for each talker of a batch, fitted once and then kept."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from evosynth.common.errors import EvosynthError
from evosynth.common.types import Progress
from evosynth.copysynth.sampling import telling_vowels
from evosynth.copysynth.settings import FitSettings, Run
from evosynth.copysynth.target import Target
from evosynth.corpus.measuring import Spread
from evosynth.corpus.rows import with_recording
from evosynth.corpus.store import Store
from evosynth.corpus.tokens import Token
from evosynth.voice.speakers import Speaker

_STAGE = "Fitting the talkers' bodies"


@dataclass(frozen=True)
class BodyTask:
    talker: str
    targets: tuple[Target, ...]
    settings: FitSettings
    seed: int


def run_tailoring(task: BodyTask) -> tuple[str, Speaker]:
    from evosynth.copysynth.tailoring import speaker_for

    return task.talker, speaker_for(task.targets, task.settings, Run(task.seed))


def talkers_without_body(
    vowels: Sequence[tuple[Token, Target]], store: Store
) -> dict[str, list[tuple[Token, Target]]]:
    """The voiced vowels of each named talker whose Speaker the store lacks, in an order of their own."""
    talkers = defaultdict(list)
    for token, target in sorted(vowels, key=lambda pair: pair[0].id):
        if token.talker and np.isfinite(target.hertz).all():
            talkers[token.talker].append((token, target))
    return {talker: own for talker, own in talkers.items() if store.speaker(talker) is None}


def fit_bodies(
    talkers: dict[str, list[tuple[Token, Target]]],
    settings: FitSettings,
    seed: int,
    store: Store,
    spread: Spread,
    progress: Progress,
) -> None:
    """Tailor a Speaker to each talker's most telling vowels, and add it to the store."""

    def task(talker: str) -> BodyTask:
        own = talkers[talker]
        chosen = (own[index] for index in telling_vowels([target for _, target in own]))
        targets = (
            replace(with_recording(target, token), chosen_ceiling=settings.ceiling)
            for token, target in chosen
        )
        return BodyTask(talker, tuple(targets), settings, seed)

    def lost(task: BodyTask, reason: str) -> tuple[str, Speaker]:
        raise EvosynthError(f"No body could be fitted for {task.talker}. {reason}")

    progress(_STAGE, 0, len(talkers))
    with closing(spread(run_tailoring, map(task, talkers), on_lost=lost)) as outcomes:
        for done, (talker, speaker) in enumerate(outcomes, start=1):
            store.add_speaker(talker, speaker)
            progress(_STAGE, done, len(talkers))
