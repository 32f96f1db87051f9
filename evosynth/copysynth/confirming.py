"""Search, have Praat say the best, and try again if that falls short. Every copy is made here."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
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
from evosynth.copysynth.settings import FitSettings, Runtime
from evosynth.copysynth.speaking import Performance, perform
from evosynth.copysynth.verdict import MATCHED_SEMITONES
from evosynth.results.result import FitResult, Step

Assess = Callable[[Performance], FitResult]
"""Measures what Praat said against the target, and gives the verdict."""

_CONFIRMING = "Confirming in Praat"
_AUDITIONED, _AUDITION = 12, 0.35  # candidates, and the most seconds of each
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
    search: Search, founders: Floats, generations: int, run: Runtime, stage: str = "Evolving"
) -> Evolved:
    fame, history = tools.HallOfFame(_AUDITIONED), []
    for generation in search.generations(founders, generations, run.seed):
        run.progress(stage, generation.number, generations)
        fame.update(generation.population)
        history.append(Step(generation.number, generation.best.error, generation.mean_error))
    run.progress(stage, generations, generations)
    return Evolved(np.array(fame), [each.error for each in fame], history, generation.evaluations)


@dataclass
class Takes:
    """What Praat has said of one copy, and the record of the searches that led there."""

    assess: Assess
    settings: FitSettings
    duration: float
    rank: Callable[[FitResult, float], float] = lambda _, cost: cost
    """Of a result and its cost in the search. The lowest is delivered."""
    history: list[Step] = field(default_factory=list)
    syntheses: int = 0
    _said: list[tuple[float, FitResult]] = field(default_factory=list)

    def evolve(self, search: Search, founders: Floats, run: Runtime) -> Evolved:
        found = evolve_copy(search, founders, self.settings.generations, run)
        self.history += found.history
        self.syntheses += found.syntheses
        return found

    @one_blas_thread
    def confirm(self, search: Search, genome: Floats) -> tuple[FitResult, float]:
        """Praat's sound of a genome, and its cost."""
        problem = search.problem
        (artword,), (speaker,) = artwords_of(problem, genome[np.newaxis], self.duration)
        said = perform(
            artword,
            speaker,
            trim=trim_of(problem),
            seed=search.prober.seed,
            rms=self.settings.rms,
            moves=bool(problem.schedule),
        )
        ((cost, _),) = search.judge_sound(genome, wav_samples(said.wav))
        result = self.assess(said)
        self._said.append((self.rank(result, cost), result))
        self.syntheses += 1
        return result, cost

    def best(self) -> FitResult:
        _, result = min(self._said, key=lambda take: take[0])
        return stamped(result, self.settings, self.history, self.syntheses)


def stamped(result: FitResult, settings: object, history: Sequence[Step], syntheses: int) -> FitResult:
    """With the record of its search."""
    steps = tuple(Step(number, step.best, step.mean) for number, step in enumerate(history))
    return msgspec.structs.replace(result, settings=to_plain(settings), history=steps, syntheses=syntheses)


def _is_off_pitch(result: FitResult) -> bool:
    return not abs(12 * np.log2(result.achieved.hertz[0] / result.target.hertz[0])) <= MATCHED_SEMITONES


@one_blas_thread
def find_copy(
    problem: Problem,
    assess: Assess,
    settings: FitSettings,
    run: Runtime,
    *,
    duration: float,
    strategy: Strategy,
    hints: Sequence[Floats] = (),
    is_good: Callable[[FitResult], bool] = lambda result: result.status == "matched",
) -> FitResult:
    """The best that Praat said in a few attempts. `hints` are genomes to try beside the first guess.

    Each starts afresh, since a population that has settled seldom finds anything new.
    """

    def rank(result: FitResult, cost: float) -> float:
        return -np.inf if is_good(result) else cost + _OFF_PITCH * _is_off_pitch(result)

    takes = Takes(assess, settings, duration, rank)
    prober = Prober(settings.engine, run.seed, run.jobs)
    with announce_compiling(run.progress):
        for attempt in range(strategy.attempts if settings.generations else 1):
            run.progress("Guessing", 0, 1)
            posed = problem.stricter if attempt else problem
            founders = first_guess(posed, strategy.children, np.random.default_rng([run.seed, attempt]))
            founders = np.vstack([*hints, founders])[: len(founders)]
            search = Search(posed.around(founders[0]), prober, strategy)
            run.progress("Guessing", 1, 1)
            found = takes.evolve(
                search, search.problem.feasible(founders), run._replace(seed=run.seed + attempt)
            )
            search = replace(search, problem=problem.stricter.around(founders[0]))
            if any(map(is_good, _confirmed(takes, search, found, run))):
                break
    return takes.best()


def _confirmed(takes: Takes, search: Search, found: Evolved, run: Runtime) -> Iterator[FitResult]:
    """Have Praat say the most promising in turn, until it agrees with the engine on one."""
    errors, audition = np.array(found.errors), min(takes.duration, _AUDITION)
    if not search.problem.schedule and audition > PROBE:  # A voice can drift after a short probe.
        errors = np.array([error for error, _ in replace(search, seconds=audition).evaluate(found.genomes)])
        takes.syntheses += len(errors)
    most = search.strategy.confirmations
    for count, index in enumerate(np.argsort(errors, kind="stable")[:most]):
        run.progress(_CONFIRMING, count, most)
        result, cost = takes.confirm(search, found.genomes[index])
        run.progress(_CONFIRMING, most, most)
        yield result
        if cost < _NEAR * errors[index]:
            return
