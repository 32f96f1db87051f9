"""Finding a step of a continuum near its neighbours, so that all are articulated alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from scipy.ndimage import gaussian_filter1d

from evosynth.common.types import Floats
from evosynth.common.workers import parallel_map
from evosynth.copysynth.confirming import Assess, Takes, one_blas_thread
from evosynth.copysynth.controls import TRACT, genes_to_controls
from evosynth.copysynth.descent import descend
from evosynth.copysynth.features import FORMANTS, PITCH
from evosynth.copysynth.gestures import Gestures
from evosynth.copysynth.inversion import first_guess
from evosynth.copysynth.probing import Prober
from evosynth.copysynth.problem import OPENING, TRAITS, Problem
from evosynth.copysynth.search import Search, Strategy
from evosynth.copysynth.settings import FitSettings, Runtime
from evosynth.copysynth.trajectory import resampled
from evosynth.results.result import FitResult

_Task = TypeVar("_Task")
_STAGE = "Fitting the steps"
_CORRECTED = [PITCH, *range(FORMANTS.start, FORMANTS.stop)]
_CORRECTION, _LARGEST_CORRECTION = 0.8, 0.7  # a share of the miss, and semitones
_STEPS, _TRUSTS = 6, np.array([1.0, 0.5])[:, None, None]  # of what the forward model missed in a hint
_FLUTTER = 2.5  # frames
LOST = 10.0
"""A miss at which a search starts afresh, since the neighbours' articulation does not lead to the step."""


def _with_any_opening(problem: Problem) -> Problem:
    return replace(problem, free=np.arange(OPENING.start, OPENING.stop)) if problem.has_opening else problem


def genome_of(result: FitResult, problem: Problem, times: Floats) -> Floats:
    """The result's postures at `times` of its delivered sound, as a genome of the problem."""
    gestures, moments = Gestures.of(result), np.append(0, np.maximum(result.trim + times, 0.01))
    pascals = np.maximum(np.interp(moments, gestures.times, gestures.pascals), 0)
    rows = genes_to_controls(result.recipe.artword.genes_at(moments), np.sqrt(pascals / 1000))
    return _with_any_opening(problem).genomes(rows[1:], np.append(problem.usual[TRAITS], rows[0, TRACT]))


def shortfall(result: FitResult) -> Floats:
    """(frames, 4) semitones by which F0 and F1–F3 missed their target, without the tracker's flutter."""
    sides = (
        result.tracks.hertz if result.tracks else np.array([[result.target.hertz], [result.achieved.hertz]])
    )
    misses = np.clip(
        np.nan_to_num(12 * np.log2(sides[1] / sides[0])), -_LARGEST_CORRECTION, _LARGEST_CORRECTION
    )
    return np.asarray(gaussian_filter1d(misses, _FLUTTER, axis=0, mode="nearest"))


def _corrected(problem: Problem, result: FitResult) -> Problem:
    """Aim past the target by as much as Praat's sound fell short of it."""
    misses = shortfall(result)
    if result.tracks and problem.schedule:
        misses = resampled(problem.schedule.frames, np.array(result.tracks.times), misses)
    features = problem.template.features.copy()
    features[:, _CORRECTED] -= _CORRECTION * misses
    return replace(problem, template=replace(problem.template, features=features))


def _adapted(search: Search, hints: Floats) -> Floats:
    """Genomes led from the hints towards the template, the best first. Each keeps its own opening posture."""
    problem = search.problem
    search = replace(search, problem=_with_any_opening(problem))
    heard = list(search.evaluate(hints))
    led = [
        descend(
            problem.around(hint), np.array([hint, hint]), steps=_STEPS, offsets=_TRUSTS * evidence.offsets
        )[0]
        for hint, (_, evidence) in zip(hints, heard, strict=True)
    ]
    costs = [cost for cost, _ in (*heard, *search.evaluate(np.vstack(led)))]
    return np.vstack([hints, *led])[np.argsort(costs, kind="stable")]


@one_blas_thread
def refined(
    problem: Problem,
    hints: Sequence[Floats],
    assess: Assess,
    miss: Callable[[FitResult], float],
    settings: FitSettings,
    seed: int,
    *,
    duration: float,
    strategy: Strategy,
) -> FitResult:
    """Evolve from `hints`, if any, until Praat's sound has a `miss` of at most 1, or the attempts run out."""
    takes = Takes(
        assess, settings, duration, lambda result, _: float(np.nan_to_num(miss(result), nan=np.inf))
    )
    aimed, founders = problem, np.array(hints)
    for attempt in range(strategy.attempts):
        if not len(founders):
            guesses = first_guess(problem, strategy.children, np.random.default_rng([seed, attempt]))
            aimed, founders = problem, guesses
        elif not attempt:
            founders = _adapted(Search(problem, Prober(settings.engine, seed, 1), strategy), founders)
        aimed = aimed.around(founders[0])
        search = Search(aimed, Prober(settings.engine, seed, 1), strategy)
        founders = takes.evolve(search, aimed.feasible(founders), Runtime(seed + attempt)).genomes
        for genome in founders[: strategy.confirmations]:
            result, _ = takes.confirm(search, genome)
            if (missed := miss(result)) < LOST:
                break
        if missed <= 1 or not settings.generations:
            break
        if missed < LOST:
            aimed = _corrected(aimed, result)
        elif attempt:
            founders = founders[:0]
    return takes.best()


@dataclass
class Stepper:
    """Finds steps side by side, and counts them for the progress bar."""

    run: Runtime
    count: int
    done: int = 0

    def each(self, work: Callable[[_Task], FitResult], tasks: Sequence[_Task]) -> list[FitResult]:
        results = []
        self.run.progress(_STAGE, self.done, self.count)
        for result in parallel_map(work, tasks, jobs=max(min(self.run.jobs, len(tasks)), 1)):
            results.append(result)
            self.done += 1
            self.run.progress(_STAGE, self.done, self.count)
        return results
