"""Search, have Praat say the best, and try again if that falls short. Every copy is made here."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar, cast

import msgspec
import numpy as np
from deap import tools
from threadpoolctl import ThreadpoolController

from evosynth.common.compiling import announce_compiling
from evosynth.common.records import to_plain
from evosynth.common.types import Floats
from evosynth.copysynth.inversion import first_guess
from evosynth.copysynth.probing import PROBE, Prober, artwords_of, trim_of
from evosynth.copysynth.problem import Problem
from evosynth.copysynth.reading import wav_samples
from evosynth.copysynth.search import Search, Strategy
from evosynth.copysynth.settings import FitSettings, Run
from evosynth.copysynth.speaking import Performance, perform
from evosynth.copysynth.verdict import MATCHED_SEMITONES
from evosynth.results.result import FitResult, Step

Assess = Callable[[Performance], FitResult]
"""Measures what Praat said against the target, and gives the verdict."""

_AUDITIONED, _AUDITION = 8, 0.35  # candidates, and the most seconds of each
_OFF_PITCH = 10.0  # among sounds that fall short, a wrong pitch is the worst fault
_NEAR = 1.15  # times a candidate's cost in the search, within which Praat counts as agreeing

_Function = TypeVar("_Function", bound=Callable[..., Any])


def one_blas_thread(function: _Function) -> _Function:
    """BLAS's threads would change the last digits, and so the sound, and they stall when a core is busy."""
    return cast(_Function, ThreadpoolController().wrap(limits=1, user_api="blas")(function))


class Evolved(NamedTuple):
    genomes: Floats  # the best first
    errors: list[float]
    history: list[Step]
    syntheses: int


def evolve_copy(
    search: Search, founders: Floats, generations: int, run: Run, stage: str = "Evolving"
) -> Evolved:
    fame, history = tools.HallOfFame(_AUDITIONED), []
    for generation in search.generations(founders, generations, run.seed):
        run.progress(stage, generation.number, generations)
        fame.update(generation.population)
        history.append(Step(generation.number, generation.best.error, generation.mean_error))
    run.progress(stage, generations, generations)
    return Evolved(np.array(fame), [each.error for each in fame], history, generation.evaluations)


def confirmed(
    search: Search, genome: Floats, assess: Assess, settings: FitSettings, *, duration: float
) -> tuple[FitResult, float]:
    """Praat's sound of a genome, and its cost."""
    problem = search.problem
    (artword,), (speaker,) = artwords_of(problem, genome[np.newaxis], duration)
    said = perform(
        artword,
        speaker,
        trim=trim_of(problem),
        seed=search.prober.seed,
        rms=settings.rms,
        moves=bool(problem.schedule),
    )
    ((cost, _),) = search.judge_sound(genome, wav_samples(said.wav))
    return assess(said), cost


def _is_off_pitch(result: FitResult) -> bool:
    return not abs(12 * np.log2(result.achieved.hertz[0] / result.target.hertz[0])) <= MATCHED_SEMITONES


def stamped(result: FitResult, settings: object, history: Iterable[Step], syntheses: int) -> FitResult:
    """With the record of its search."""
    steps = tuple(Step(number, step.best, step.mean) for number, step in enumerate(history))
    return msgspec.structs.replace(result, settings=to_plain(settings), history=steps, syntheses=syntheses)


@one_blas_thread
def find_copy(
    problem: Problem,
    assess: Assess,
    settings: FitSettings,
    run: Run,
    *,
    duration: float,
    strategy: Strategy,
    hints: Sequence[Floats] = (),
    is_good: Callable[[FitResult], bool] = lambda result: result.status == "matched",
) -> FitResult:
    """The best that Praat said in a few attempts. `hints` are genomes to try beside the first guess.

    The second attempt goes on from the first and hears more of each candidate. The third starts afresh.
    """
    takes: list[tuple[bool, float, FitResult]] = []
    history: list[Step] = []
    founders: Floats = np.zeros(0)
    syntheses = 0
    audition = min(duration, _AUDITION)
    with announce_compiling(run.progress):
        for attempt in range(strategy.attempts):
            if attempt % 2 == 0:
                run.progress("Guessing", 0, 1)
                founders = first_guess(problem, strategy.children, np.random.default_rng([run.seed, attempt]))
                founders = np.vstack([*hints, founders])[: len(founders)]
                search = Search(
                    problem.around(founders[0]), Prober(settings.engine, run.seed, run.jobs), strategy
                )
                founders = search.problem.feasible(founders)
                run.progress("Guessing", 1, 1)
            else:
                search = replace(search, seconds=max(PROBE, min(audition, 0.2)))
            found = evolve_copy(search, founders, settings.generations, run._replace(seed=run.seed + attempt))
            founders, errors = found.genomes, np.array(found.errors)
            if not problem.schedule and audition > search.seconds:  # A voice can drift after a short probe.
                errors = np.array(
                    [error for error, _ in replace(search, seconds=audition).evaluate(founders)]
                )
                syntheses += len(founders)
            history, syntheses = history + found.history, syntheses + found.syntheses
            for count, index in enumerate(np.argsort(errors, kind="stable")[: strategy.confirmations]):
                run.progress("Confirming in Praat", count, strategy.confirmations)
                result, cost = confirmed(search, founders[index], assess, settings, duration=duration)
                takes.append((not is_good(result), cost + _OFF_PITCH * _is_off_pitch(result), result))
                if is_good(result) or (cost < _NEAR * errors[index] and count):
                    break
            run.progress("Confirming in Praat", strategy.confirmations, strategy.confirmations)
            if not all(take[0] for take in takes):
                break
    return stamped(min(takes, key=lambda take: take[:2])[2], settings, history, syntheses + len(takes))
