"""One run of evolution towards a steady vowel: its evaluation, its operators and its early stop."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from deap import tools

from evosynth.common.types import Floats
from evosynth.evolution.aiming import SHAPING, resonances
from evosynth.evolution.judging import UNVOICED, check_ceilings, compensated, fit_error, formant_errors
from evosynth.evolution.limits import Limits
from evosynth.evolution.listening import Reading, listen
from evosynth.evolution.loop import Breeding, Generation, Individual, Population, evolve
from evosynth.evolution.seeding import ADDUCTOR, DISTINCT, TENSOR, Start, shape_distance
from evosynth.evolution.targets import Target
from evosynth.voice.muscles import MUSCLES, Artword
from evosynth.voice.shape import genes_to_articulators, tract_sections
from evosynth.voice.speakers import sample_count
from evosynth.voice.synthesis import Engine, artword_sounds

ELITE, CHILDREN = 2, 16  # the children fill the fast engine's lanes
_PROBE_SECONDS, _PROBE_PERIODS = 0.09, 9
_CLOSE_ENOUGH = 0.0025
_PATIENCE = 4
_SCALE = 0.15
_GAINS = (2.0, 3.0, 2.0, 2.0)  # the largest overcorrection of F0 and F1–F3


def effort_of(genes: Floats) -> Floats:
    """The mean squared activity of the muscles that shape the tract, for (..., 28) genes."""
    return np.asarray((genes[..., SHAPING] ** 2).mean(axis=-1))


@dataclass(frozen=True)
class Search:
    target: Target
    start: Start
    effort: float
    avoid: Sequence[Floats]
    engine: Engine
    seed: int
    jobs: int

    def penalties(self, genes: Floats) -> Floats:
        """(n,) errors that need no sound: effort, a tube too short to simulate, or a shape to avoid."""
        speaker = self.start.voicing.speaker
        lengths = tract_sections(genes_to_articulators(genes), speaker.size)[1]
        is_barred = (lengths.min(axis=1) < speaker.step_length) | (
            shape_distance(genes, self.avoid) < DISTINCT
        )
        return np.asarray(0.1 * self.effort * effort_of(genes) + UNVOICED / 2 * is_barred)

    def evaluate(self, genes: Floats) -> Iterator[tuple[float, Reading]]:
        """Listen to a short probe of each row."""
        voicing, hertz = self.start.voicing, self.target.hertz
        f0 = voicing.speaker.nearest_f0(hertz[0])
        duration = voicing.trim + max(_PROBE_SECONDS, _PROBE_PERIODS / f0)
        artwords = [Artword.steady(row, duration=duration, breath=voicing.breath) for row in genes]
        sounds = artword_sounds(artwords, voicing.speaker, engine=self.engine, seed=self.seed, jobs=self.jobs)
        ceilings = check_ceilings(voicing.ceiling, self.target.usual_ceiling)
        tubes, penalties = resonances(genes, voicing.speaker.size), self.penalties(genes)
        for sound, tube, penalty in zip(sounds, tubes, penalties, strict=True):
            reading = listen(sound[sample_count(voicing.trim) :], ceilings=ceilings, near_f0=f0)
            yield fit_error(reading, hertz, tube) + float(penalty), reading

    def corrected(self, genes: Floats, parents: Floats, readings: Sequence[Reading], gains: Floats) -> Floats:
        """Steer (n, 28) genes to make up (n, 4) `gains` of what their parents missed in F0 and F1–F3."""
        size, hertz, aim = self.start.voicing.speaker.size, self.target.hertz, self.start.aim
        heard = zip(readings, resonances(parents, size), gains, strict=True)
        wanted = np.array([compensated(reading, hertz, tube, gain[1:]) for reading, tube, gain in heard])
        steered = aim.steer(genes, np.full(len(genes), size), wanted, steps=4, relax=2 * self.effort)[0]
        rise = (
            np.nan_to_num(hertz[0] / np.array([reading.f0 for reading in readings]), nan=1.0) ** gains[:, 0]
        )
        # Pitch goes with the square root of the folds' stiffness.
        steered[:, TENSOR] = (1 + steered[:, TENSOR]) * np.clip(rise, 0.85, 1.15) ** 2 - 1
        return Limits(aim.low, aim.high).clip(steered)

    def generations(self, most: int) -> Iterator[Generation]:
        """Evolve until the best is close enough, stops improving, or `most` generations have been bred."""
        population = [Individual(row) for row in self.start.genes]
        errors: list[float] = []
        for generation in evolve(population, evaluate=self.evaluate, breed=self._breed, seed=self.seed):
            yield generation
            best = generation.best
            errors.append(best.error)
            is_close = (
                formant_errors(best.evidence, self.target.hertz)[0] < _CLOSE_ENOUGH and best.error < 0.008
            )
            has_stalled = len(errors) > _PATIENCE and 0.9 * errors[-1 - _PATIENCE] < best.error < UNVOICED
            if is_close or has_stalled or generation.number >= most:
                return

    def _breed(self, population: Population) -> Population:
        spread = np.zeros(len(MUSCLES))
        spread[SHAPING] = 0.1
        is_rugged = self.start.voicing.speaker.is_stock
        spread[[ADDUCTOR, TENSOR]] = (0.02, 0.1) if is_rugged else (0.004, 0.01)
        parents: Population = []

        def select(population: Population, count: int) -> Population:
            parents[:] = tools.selRoulette(population, count)
            return parents

        def guide(children: Population) -> None:
            # Burg's reading follows a resonance unevenly between harmonics, so the step's length varies.
            gains = np.array([[0.3 * (most / 0.3) ** random.random() for most in _GAINS] for _ in children])
            steered = self.corrected(
                np.array(children), np.array(parents), [child.evidence for child in children], gains
            )
            for child, row in zip(children, steered.tolist(), strict=True):
                child[:] = row

        def mutate(child: Individual) -> None:
            # Some children polish and some explore.
            tools.mutGaussian(child, 0.0, (spread * _SCALE ** random.random()).tolist(), indpb=0.3)

        aim = self.start.aim
        breeding = Breeding(ELITE, select, tools.cxOnePoint, 0.25, mutate, aim.low, aim.high, guide)
        survivors = tools.selBest(population, ELITE + CHILDREN)
        return breeding(survivors + survivors[: ELITE + CHILDREN - len(survivors)])
