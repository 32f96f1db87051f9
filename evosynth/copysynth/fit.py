"""The main job: from a vowel to the muscle settings that make Praat say it."""

from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import msgspec
import numpy as np

from evosynth.copysynth import defaults
from evosynth.copysynth.confirming import find_copy
from evosynth.copysynth.search import Strategy
from evosynth.copysynth.settings import FitSettings, Runtime, SearchOptions
from evosynth.copysynth.tailoring import steady_problem
from evosynth.copysynth.target import MeasureOptions, Target, TargetLike, find_target, measure_options
from evosynth.copysynth.template import steady_template
from evosynth.copysynth.verdict import steady_result
from evosynth.results.result import FitResult
from evosynth.voice.muscles import settings_to_genes
from evosynth.voice.shape import genes_to_tract

STRATEGY = Strategy()


class FitOptions(SearchOptions, MeasureOptions, total=False):
    pass


def fit(
    target: TargetLike,
    *,
    label: str | None = None,
    duration: float | None = None,
    articulations: int = defaults.ARTICULATIONS,
    **options: Unpack[FitOptions],
) -> FitResult:
    """Evolve the 28 muscle settings, and a body, that make Praat say a vowel. Nothing is written; see `save`.

    target: a recording (a path, a `parselmouth.Sound` or `(samples, rate)`), a ready target's name, or
        (F0, F1, F2, F3) in hertz.
    label: the vowel in IPA or ARPAbet. Its rounding and nasality guide the search.
    duration: of the copy; that of the vowel by default.
    articulations: how many different tract shapes to find.
    options: those of `SearchOptions`, and for a recording those of `measure`.

    >>> fit((120, 500, 1500, 2500)).status
    'matched'
    """
    searching: dict[str, Any] = dict(options)
    measuring = measure_options(searching)
    settings = FitSettings.of(searching, duration=duration, articulations=articulations)
    return fit_target(find_target(target, label=label, **measuring), settings, Runtime.of(options))


def fit_target(
    target: Target, settings: FitSettings, run: Runtime, strategy: Strategy = STRATEGY
) -> FitResult:
    """`fit`, for a target and settings that are already checked."""
    target = target.as_asked(settings.duration, settings.ceiling)
    is_lone = target.is_recorded and not settings.chosen_speaker
    problem = steady_problem(
        steady_template(target), settings, defaults.LONE_WEIGHTS if is_lone else defaults.VOWEL_WEIGHTS
    )
    if problem.speaker and problem.speaker.is_stock:  # These folds voice only in patches.
        strategy = strategy._replace(children=2 * strategy.children, mutation=1.5 * strategy.mutation)
    found: list[FitResult] = []
    for _ in range(settings.articulations):
        assess = partial(steady_result, target=target)
        found.append(find_copy(problem, assess, settings, run, duration=target.duration, strategy=strategy))
        # Other articulations are only comparable in the same body.
        speaker = found[0].speaker
        shapes = genes_to_tract(np.array([settings_to_genes(each.genes) for each in found]), speaker).widths
        problem = replace(problem, speaker=speaker, free=problem.free[:0], avoid=shapes / speaker.size)
    return msgspec.structs.replace(found[0], alternatives=tuple(found[1:]))
