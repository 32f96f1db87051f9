"""One run of the laboratory's search, from random genes to a sound made by Praat."""

import dataclasses
import hashlib
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from evosynth.common.compiling import announce_compiling
from evosynth.common.errors import require_between
from evosynth.common.records import to_json
from evosynth.common.showing import Showable
from evosynth.common.types import AnyPath, Floats, Progress, no_progress
from evosynth.common.workers import job_count
from evosynth.copysynth.confirming import stamped
from evosynth.copysynth.speaking import perform
from evosynth.copysynth.target import MeasureOptions, Target, TargetLike, find_target
from evosynth.copysynth.verdict import steady_result
from evosynth.evolution.generators import seeded
from evosynth.evolution.lab.fitness import ONSET, Judge, Score, frequency_error
from evosynth.evolution.lab.journal import Scores, journal
from evosynth.evolution.lab.operators import breeder, random_population
from evosynth.evolution.lab.presets import ga_settings
from evosynth.evolution.lab.settings import GaSettings
from evosynth.evolution.loop import Generation, Individual, evolve
from evosynth.results.result import FitResult, Step
from evosynth.voice.muscles import INERT_MUSCLES, MUSCLES, PAPER_BREATH, Artword
from evosynth.voice.shape import SHAPING
from evosynth.voice.speakers import SPEAKERS
from evosynth.voice.synthesis import MAX_SEED, artword_sounds

_AUDIBLE = [index for index, muscle in enumerate(MUSCLES) if muscle not in INERT_MUSCLES]


class Census(msgspec.Struct, frozen=True):
    """One generation, and a row of history.csv."""

    generation: int
    best: float
    mean: float
    diversity: float
    """The standard deviation of a gene, averaged over the 28. Random genes have 0.58."""
    distinct: int
    """How many different individuals there are."""
    heard: float
    """The share that had a pitch or, for a spectral fitness, were not silent."""
    syntheses: int
    """So far."""


class GaRun(msgspec.Struct, Showable, frozen=True, kw_only=True):
    """A run's course, and its best individual as Praat speaks it."""

    format: int = 1
    identity: str
    """A digest of the target, the settings and the seed."""
    settings: GaSettings
    history: tuple[Census, ...]
    result: FitResult

    def __repr__(self) -> str:
        return f"GaRun(best={self.best:.6g}, {self.result!r})"

    @property
    def best(self) -> float:
        """The lowest error of any generation, by the run's own fitness and engine."""
        return min(census.best for census in self.history)

    @property
    def delivered_error(self) -> float:
        """The paper's error in hertz, measured by Praat on the delivered WAV, whatever the fitness was."""
        return frequency_error(self.result.achieved.hertz, self.result.target.hertz, GaSettings())


@dataclasses.dataclass
class _Evaluation:
    """Synthesises and judges the individuals that have no score yet."""

    settings: GaSettings
    judge: Judge
    scores: Scores
    record: Callable[[str, Score], None]
    seed: int
    jobs: int
    sounded: set[str] = dataclasses.field(default_factory=set)

    def __call__(self, genes: Floats) -> Iterator[tuple[float, bool]]:
        settings = self.settings
        # Individuals that differ only in muscles that Praat ignores share one synthesis.
        keys = [hashlib.sha256(row[_AUDIBLE].tobytes()).hexdigest()[:24] for row in genes]
        self.sounded.update(keys)
        fresh = {key: row for key, row in zip(keys, genes, strict=True) if key not in self.scores}
        if fresh:
            artwords = [Artword.steady(row, duration=settings.duration) for row in fresh.values()]
            sounds = artword_sounds(
                artwords, SPEAKERS[settings.speaker], engine=settings.engine, seed=self.seed, jobs=self.jobs
            )
            for key, sound in zip(fresh, sounds, strict=True):
                self.record(key, self.judge(sound))
        # A mean square of 0.1 costs as much as frequencies that are 1% off.
        fines = 10 * self.judge.unit * settings.effort * (genes[:, SHAPING] ** 2).mean(axis=1)
        for key, fine in zip(keys, fines.tolist(), strict=True):
            yield self.scores[key].error + fine, self.scores[key].is_heard


def run_identity(target: Target, settings: GaSettings, seed: int) -> str:
    """A digest of everything that decides a run."""
    request = to_json([target.name, target.hertz, target.measurement, settings, seed])
    return hashlib.sha256(request + target.original_wav).hexdigest()[:24]


def ga(
    target: TargetLike,
    *,
    preset: str | None = None,
    config: AnyPath | None = None,
    seed: int = 0,
    jobs: int | None = None,
    checkpoint: AnyPath | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> GaRun:
    """Search for `target` from random genes, as Drayton and Miranda did.

    `preset` is paper-1, paper-2 or paper-3 (the default). The TOML file `config` overrides it, and
    `options` override both: the fields of `GaSettings`, `budget`, and the options of `measure`. With a
    `checkpoint` file, a run that was stopped goes on from where it was. See `save_ga` for the results.

    >>> run = ga("man-aa", selection="tournament", population=16, generations=2)
    >>> [census.generation for census in run.history]
    [0, 1, 2]
    """
    measuring = {name: options.pop(name) for name in MeasureOptions.__annotations__ if name in options}
    settings = ga_settings(config, {"preset": preset, "ceiling": measuring.get("ceiling"), **options})
    measuring["ceiling"] = settings.ceiling
    return run_ga(
        find_target(target, **measuring),
        settings,
        seed=seed,
        jobs=job_count(jobs),
        checkpoint=None if checkpoint is None else Path(checkpoint),
        progress=progress,
    )


def run_ga(
    target: Target,
    settings: GaSettings,
    *,
    seed: int,
    jobs: int = 1,
    checkpoint: Path | None = None,
    progress: Progress = no_progress,
) -> GaRun:
    """`ga`, for a target and settings that are already checked."""
    require_between("seed", seed, 0, MAX_SEED)
    identity = run_identity(target, settings, seed)
    history: list[Census] = []
    winner = Individual([])
    progress("Evolving", 0, settings.generations + 1)
    with announce_compiling(progress):
        judge = Judge(target, settings)
        with journal(checkpoint, identity) as (scores, record):
            evaluate = _Evaluation(settings, judge, scores, record, seed, jobs)
            with seeded(seed):
                founders = random_population(settings.population, settings.limits)
            generations = evolve(founders, evaluate=evaluate, breed=breeder(settings), seed=seed)
            for generation in itertools.islice(generations, settings.generations + 1):
                history.append(_census(generation, len(evaluate.sounded)))
                winner = min(winner, generation.best, key=lambda individual: individual.error)
                progress("Evolving", len(history), settings.generations + 1)

    progress("Rendering the best in Praat", 0, 1)
    artword = Artword.steady(np.array(winner), duration=settings.duration)
    said = perform(artword, SPEAKERS[settings.speaker], trim=ONSET, seed=seed, breath=PAPER_BREATH)
    result = steady_result(said, dataclasses.replace(target, chosen_ceiling=settings.formant_ceiling))
    steps = [Step(census.generation, census.best, census.mean) for census in history]
    result = stamped(result, settings, steps, history[-1].syntheses + 1)
    return GaRun(identity=identity, settings=settings, history=tuple(history), result=result)


def _census(generation: Generation, syntheses: int) -> Census:
    genes = np.array(generation.population)
    return Census(
        generation=generation.number,
        best=generation.best.error,
        mean=generation.mean_error,
        diversity=float((genes - genes[0]).std(axis=0).mean()),  # the shift makes clones give exactly 0
        distinct=len(np.unique(genes, axis=0)),
        heard=float(np.mean([individual.evidence for individual in generation.population])),
        syntheses=syntheses,
    )
