"""Two passes over a corpus: what each token says about its talker, then every token with that in mind."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec

from evosynth.analysis.talkers import FEWEST_TOKENS, TalkerPrior, TokenSummary, pool_talker
from evosynth.analysis.vowel import Choices
from evosynth.common.errors import EvosynthError
from evosynth.common.types import Progress
from evosynth.corpus.journal import Journal
from evosynth.corpus.tasks import Analysis, MeasureTask, digest, read_clips, run_measuring
from evosynth.corpus.tokens import Token

Priors = Mapping[str, TalkerPrior | None]
Spread = Callable[..., Any]
"""`parallel_map`, with the choice of workers filled in."""


class Measured(NamedTuple):
    """`analyses` are by id, for the tokens with sound to measure, and `priors` are by talker."""

    analyses: dict[str, Analysis]
    priors: Priors


def measure_corpus(
    tokens: Sequence[Token], fixed: Choices, journal: Journal, spread: Spread, progress: Progress
) -> Measured:
    """`fixed` holds what the user set for all tokens."""

    def run_pass(stage: str, chosen: Sequence[Token], priors: Priors | None) -> dict[str, Analysis]:
        return _run_pass(
            chosen, fixed, priors, journal, spread, lambda done: progress(stage, done, len(chosen))
        )

    standing = {
        token.id: Analysis(
            digest(token.measured, token.details), measurement=token.measured, details=token.details
        )
        for token in tokens
        if token.measured
    }
    for analysis in standing.values():  # They are stored, so that this table can be corrected in its turn.
        if not journal.get(analysis.key):
            journal.add(analysis)
    undetailed = [token for token in tokens if token.measured and token.path and not token.details]
    tokens = [token for token in tokens if token.needs_measuring]
    counts = Counter(token.talker for token in tokens)
    pooled = [token for token in tokens if token.talker and counts[token.talker] >= FEWEST_TOKENS]
    first = run_pass("Getting to know the talkers", pooled, None)
    summaries: dict[str, list[TokenSummary]] = defaultdict(list)
    for token in pooled:
        if (summary := first[token.id].summary) is not None:
            summaries[token.talker].append(summary)
    priors = {talker: _coarse(pool_talker(found)) for talker, found in summaries.items()}
    analyses = run_pass("Measuring", tokens + undetailed, priors)
    # A standing measurement holds even if its recording has gone.
    analyses |= {
        name: kept for name, kept in standing.items() if not analyses.get(name, Analysis("")).details
    }
    return Measured(analyses, priors)


def _coarse(prior: TalkerPrior | None) -> TalkerPrior | None:
    """Hertz to a quarter tone and shares to 2%, so that one more token seldom changes a talker's others."""

    def rounded(value: float) -> float:
        return round(2 ** (round(24 * math.log2(value)) / 24), 1) if value > 1 else round(50 * value) / 50

    return prior and TalkerPrior(*map(rounded, msgspec.structs.astuple(prior)))


def _run_pass(
    tokens: Sequence[Token],
    fixed: Choices,
    priors: Priors | None,
    journal: Journal,
    spread: Spread,
    show: Callable[[int], None],
) -> dict[str, Analysis]:
    """Without `priors`, this is the first pass."""
    analyses: dict[str, Analysis] = {}
    awaited: dict[str, list[str]] = {}

    def settle(identifier: str, analysis: Analysis) -> None:
        analyses[identifier] = analysis
        show(len(analyses))

    def missing() -> Iterator[MeasureTask]:
        for token in tokens:
            assert token.path is not None
            choices = replace(fixed, start=token.start, end=token.end, at=token.at, channel=token.channel)
            try:
                clips = read_clips(token.path, token.name, choices)
            except (EvosynthError, ValueError) as error:
                settle(token.id, Analysis("", reason=token.explain(error)))
                continue
            task = MeasureTask(
                clips, choices, (priors or {}).get(token.talker), priors is None, token.measured
            )
            known = journal.get(task.key)
            if known and known.measurement and not known.is_complete:
                task = replace(task, kept=known.measurement)
                known = journal.get(task.key)
            if known and known.is_complete:
                settle(token.id, known)
            elif task.key in awaited:
                awaited[task.key].append(token.id)
            else:
                awaited[task.key] = [token.id]
                yield task

    def lost(task: MeasureTask, reason: str) -> Analysis:
        return Analysis(task.key, measurement=task.kept, reason="" if task.kept else reason, passing=True)

    if tokens:
        show(0)
    with closing(spread(run_measuring, missing(), on_lost=lost)) as outcomes:
        for analysis in outcomes:
            journal.add(analysis)
            for identifier in awaited.pop(analysis.key):
                settle(identifier, analysis)
    return analyses
