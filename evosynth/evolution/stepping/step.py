"""Fitting one step of a continuum: the search of `fit`, held to the step's place and to one pitch."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import msgspec
import numpy as np
from deap import tools

from evosynth.analysis.scales import hz_to_bark
from evosynth.common.records import to_plain
from evosynth.common.types import Floats
from evosynth.evolution.aiming import SHAPING, resonances
from evosynth.evolution.delivery import Delivery, deliver, whole_samples
from evosynth.evolution.judging import check_ceilings, fit_error
from evosynth.evolution.listening import Reading, listen
from evosynth.evolution.search import CHILDREN, Search
from evosynth.evolution.seeding import Start, seed_search
from evosynth.evolution.stepping.settings import ContinuumSettings
from evosynth.evolution.targets import Target
from evosynth.results.result import FitResult, Step, Vowel
from evosynth.voice.muscles import Artword
from evosynth.voice.speakers import sample_count
from evosynth.voice.synthesis import artword_sounds

IN_PLACE = 0.05
"""How far from its place a step may lie, in steps. Two such misses leave a gap within 10% of the mean."""
_IN_TUNE = 0.007
_SMALLEST_GAP = 0.05  # Bark; below it, Praat's own noise is as large as the tolerance
_SIDEWAYS = 0.4  # a miss across the line changes the gaps much less than one along it
_STRAY_COST = 0.005
_LONGEST_PROBE = 0.5
_ROUNDS = 4
_CONFIRMATIONS = 2


@dataclass(frozen=True)
class StepTask:
    target: Target
    start: Start
    stride: Floats | None
    """One step in F1 and F2 in Bark, or None if the tract is given and only the larynx is sought."""
    settings: ContinuumSettings
    seed: int

    def strays(self, reading: Reading) -> Floats:
        """How far a sound is from its pitch and from its place, where 1 is just good enough."""
        hertz = self.target.hertz
        pitch = abs(reading.f0 / hertz[0] - 1) / _IN_TUNE
        place = 0.0
        if self.stride is not None:
            # As complex numbers, turned so that the continuum runs along the real axis.
            stride, miss = (
                complex(*self.stride),
                complex(*(hz_to_bark(reading.hertz) - hz_to_bark(hertz))[1:3]),
            )
            miss *= np.exp(-1j * np.angle(stride)) / max(abs(stride), _SMALLEST_GAP)
            place = np.hypot(miss.real, _SIDEWAYS * miss.imag) / IN_PLACE
        return np.asarray(np.fmin([pitch, place], 100))

    def goal(self, reading: Reading) -> Floats:
        """A given tract has no formants to reach, so it is judged against its own."""
        is_given = self.stride is None and np.isfinite(reading.hertz).all()
        return np.append(self.target.hertz[0], reading.formants[0]) if is_given else self.target.hertz

    def error(self, genes: Floats, reading: Reading) -> float:
        tube = resonances(genes, self.start.voicing.speaker.size)
        strays = np.maximum(self.strays(reading) - 0.3, 0).sum()
        return fit_error(reading, self.goal(reading), tube) + _STRAY_COST * float(strays)


@dataclass(frozen=True)
class _StepSearch(Search):
    task: StepTask
    is_patient: bool
    """Listen to the whole sound, as a delivery is heard: a short probe reads a little differently."""

    def evaluate(self, genes: Floats) -> Iterator[tuple[float, Reading]]:
        readings = self._whole(genes) if self.is_patient else (found for _, found in super().evaluate(genes))
        for row, reading, penalty in zip(genes, readings, self.penalties(genes), strict=True):
            yield self.task.error(row, reading) + float(penalty), reading

    def _whole(self, genes: Floats) -> Iterator[Reading]:
        voicing, f0 = self.start.voicing, self.start.voicing.speaker.nearest_f0(self.target.hertz[0])
        duration = voicing.trim + whole_samples(min(self.target.duration, _LONGEST_PROBE))
        artwords = [Artword.steady(row, duration=duration, breath=voicing.breath) for row in genes]
        ceilings = check_ceilings(voicing.ceiling, self.target.usual_ceiling)
        for sound in artword_sounds(artwords, voicing.speaker, engine=self.engine, seed=self.task.seed):
            yield listen(sound[sample_count(voicing.trim) :], ceilings=ceilings, near_f0=f0, share=0.5)


def fit_step(task: StepTask) -> FitResult:
    """Search and confirm until Praat's own sound lies in its place, or the rounds run out."""
    settings, target, start = task.settings, task.target, task.start
    history: list[Step] = []
    deliveries: list[Delivery] = []
    syntheses, is_patient = 0, False

    def rank(delivery: Delivery) -> tuple[bool, float]:
        is_good = not delivery.shortfalls and task.strays(delivery.reading).max() <= 1
        return not is_good, task.error(delivery.genes, delivery.reading)

    for number in range(_ROUNDS):
        search = _StepSearch(
            target, start, settings.effort, (), settings.engine, task.seed + number, 1, task, is_patient
        )
        fame = tools.HallOfFame(_CONFIRMATIONS)
        for generation in search.generations(settings.generations):
            fame.update(generation.population)
            best = generation.best
            history.append(Step(len(history), best.error, generation.mean_error))
            is_near = task.strays(best.evidence).max() < 0.6
            if is_near and generation.number and best.error < (0.025 if is_patient else 0.015):
                break
        syntheses += generation.evaluations
        for genes in map(np.array, fame):
            if not any(np.array_equal(genes, earlier.genes) for earlier in deliveries):
                found = deliver(target, genes, start.voicing, seed=task.seed, rms=settings.rms)
                deliveries.append(replace(found, target=replace(target, hertz=task.goal(found.reading))))
                if not rank(deliveries[-1])[0]:
                    break
        winner = min(deliveries, key=rank)
        if not rank(winner)[0]:
            break
        # A search that came near is polished; one that did not begins again.
        is_patient = not is_patient and task.strays(best.evidence).max() < 3
        if is_patient:
            start = start._replace(genes=np.array(tools.selBest(generation.population, CHILDREN)))
        else:
            start = task.start if task.stride is None else _elsewhere(task, winner, number)

    result = winner.result(
        settings=to_plain(settings), history=history, syntheses=syntheses + len(deliveries)
    )
    if task.stride is None:
        return msgspec.structs.replace(
            result, target=Vowel(float(target.hertz[0]), None, None, None), error=None
        )
    return result


def _elsewhere(task: StepTask, winner: Delivery, number: int) -> Start:
    """Other shapes, for a step that the shapes along the path cannot reach."""
    voicing = task.start.voicing
    return seed_search(
        task.target,
        speaker=voicing.speaker,
        ceiling=voicing.ceiling,
        limits=task.settings.limits,
        effort=task.settings.effort,
        avoid=(),
        wanted=winner.compensated,
        count=len(task.start.genes),
        rng=np.random.default_rng([task.seed, number]),
    )


def with_shapes(start: Start, shapes: Floats) -> Start:
    """The larynxes of `start` under (n, 28) `shapes`, taken in turn."""
    genes = start.genes.copy()
    genes[:, SHAPING] = shapes[np.arange(len(genes)) % len(shapes)][:, SHAPING]
    return start._replace(genes=genes)


def with_fixed_shape(start: Start, shape: Floats) -> Start:
    """`with_shapes`, for one (28,) shape that the search may not change."""
    low, high = start.aim.low.copy(), start.aim.high.copy()
    low[SHAPING] = high[SHAPING] = shape[SHAPING]
    return with_shapes(start, shape[np.newaxis])._replace(aim=replace(start.aim, low=low, high=high))
