"""The main job: from a vowel to the muscle settings that make Praat say it."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Unpack

import msgspec
import numpy as np
from deap import tools

from evosynth.common.compiling import announce_compiling
from evosynth.common.records import to_plain
from evosynth.common.types import Floats, Progress, no_progress
from evosynth.common.workers import job_count
from evosynth.evolution.delivery import Delivery, deliver
from evosynth.evolution.fit_settings import FitSettings
from evosynth.evolution.judging import MATCHED_FORMANT, formant_errors, shortfalls
from evosynth.evolution.search import CHILDREN, Search
from evosynth.evolution.seeding import seed_search
from evosynth.evolution.targets import MeasureOptions, Target, TargetLike, find_target
from evosynth.results.result import FitResult, Step
from evosynth.voice.speakers import Speaker
from evosynth.voice.synthesis import Engine

_ATTEMPTS = 3
_CONFIRMATIONS = 4
_AUDITION = 0.6  # seconds: of a longer vowel, only the winner is rendered in full
_CONFIRMED, _GOOD, _POOR = 0.004, 0.012, 0.02


def fit(
    target: TargetLike,
    *,
    seed: int = 0,
    speaker: str | Speaker = "auto",
    engine: Engine = "fast",
    duration: float | None = None,
    generations: int = 20,
    fix: Mapping[str, float] | None = None,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    effort: float = 0.0,
    articulations: int = 1,
    jobs: int | None = None,
    progress: Progress = no_progress,
    **measuring: Unpack[MeasureOptions],
) -> FitResult:
    """Evolve the 28 muscle settings that make Praat say `target`.

    `target` is a recording's path, a ready target's name, or (F0, F1, F2, F3) in hertz. The options of
    `measure` (`start`, `end`, `at`, `ceiling` and so on) apply to a recording. `FitSettings` describes
    the others. Nothing is written; see `save`.

    >>> fit((120, 500, 1500, 2500)).status
    'matched'
    """
    settings = FitSettings(
        speaker=speaker,
        engine=engine,
        duration=duration,
        ceiling=measuring.get("ceiling"),
        generations=generations,
        fix=dict(fix or {}),
        bounds=dict(bounds or {}),
        effort=effort,
        articulations=articulations,
    )
    return fit_target(
        find_target(target, **measuring), settings, seed=seed, jobs=job_count(jobs), progress=progress
    )


def fit_target(
    target: Target, settings: FitSettings, *, seed: int, jobs: int = 1, progress: Progress = no_progress
) -> FitResult:
    """`fit`, for a target and settings that are already checked."""
    target = dataclasses.replace(target, duration=settings.duration or target.duration)
    target.require_speakable(seed)
    found: list[FitResult] = []
    shapes: list[Floats] = []
    speaker = settings.chosen_speaker
    with announce_compiling(progress):
        for _ in range(settings.articulations):
            found.append(_one_articulation(target, settings, speaker, shapes, seed, jobs, progress))
            # Other articulations are only comparable in the same body.
            speaker = found[0].speaker
            shapes.append(np.array(list(found[-1].genes.values())))
    return msgspec.structs.replace(found[0], alternatives=tuple(found[1:]))


def _one_articulation(
    target: Target,
    settings: FitSettings,
    speaker: Speaker | None,
    avoid: Sequence[Floats],
    seed: int,
    jobs: int,
    progress: Progress,
) -> FitResult:
    """Search and confirm. If the match is poor, begin again from another shape."""
    history: list[Step] = []
    confirmed: list[tuple[tuple[bool, float], Delivery]] = []
    syntheses, winner = 0, None
    audition = dataclasses.replace(target, duration=min(target.duration, _AUDITION))
    is_rugged = speaker is not None and speaker.is_stock
    for attempt in range(_ATTEMPTS * (2 if is_rugged else 1)):
        start = seed_search(
            target,
            speaker=speaker,
            ceiling=settings.ceiling,
            limits=settings.limits,
            effort=settings.effort,
            # The second attempt corrects the aim. The third tries other folds, and another shape.
            wanted=winner.compensated if winner and attempt % 3 == 1 else None,
            other_folds=attempt in (2, 3, 4),
            avoid=[*avoid, winner.genes] if winner and speaker and attempt % 3 == 2 else avoid,
            count=CHILDREN * (2 if is_rugged else 1),
            rng=np.random.default_rng([seed, len(avoid), attempt]),
        )
        search = Search(target, start, settings.effort, avoid, settings.engine, seed, jobs)
        fame = tools.HallOfFame(_CONFIRMATIONS)
        for generation in search.generations(settings.generations):
            progress("Evolving", generation.number, settings.generations)
            fame.update(generation.population)
            history.append(Step(len(history), generation.best.error, generation.mean_error))
        syntheses += generation.evaluations
        for count, candidate in enumerate(fame):
            # Among poor matches, Praat only repeats what the search heard.
            expected = 1.1 * candidate.error
            if expected > _POOR and any(rank[1] < expected for rank, _ in confirmed):
                break
            progress("Confirming in Praat", count, len(fame))
            delivery = deliver(audition, np.array(candidate), start.voicing, seed=seed, rms=settings.rms)
            error = delivery.error + float(search.penalties(delivery.genes[np.newaxis])[0])
            confirmed.append(((bool(delivery.shortfalls), error), delivery))
            syntheses += 1
            if _is_within(delivery, _CONFIRMED):
                break
        winner = min(confirmed, key=lambda pair: pair[0])[1]
        if _is_within(winner, _GOOD if attempt < 2 else MATCHED_FORMANT):
            break
    assert winner is not None
    if audition.duration < target.duration:
        winner = deliver(target, winner.genes, winner.voicing, seed=seed, rms=settings.rms)
        syntheses += 1
    return winner.result(settings=to_plain(settings), history=history, syntheses=syntheses)


def _is_within(delivery: Delivery, error: float) -> bool:
    """Whether more work is pointless. None will bring a pitch that the speaker does not have."""
    reading, hertz = delivery.reading, delivery.target.hertz.copy()
    if delivery.voicing.speaker.nearest_f0(hertz[0]) != hertz[0]:
        hertz[0] = reading.f0
    return not shortfalls(reading, hertz, delivery.resonances) and bool(
        formant_errors(reading, hertz)[0] < error
    )
