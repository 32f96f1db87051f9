"""One run of evolution towards a course. An individual is all of its postures, end to end."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from deap import tools

from evosynth.common.types import Floats
from evosynth.evolution.aiming import SHAPING, Aim
from evosynth.evolution.delivery import Voicing
from evosynth.evolution.judging import UNVOICED, check_ceilings
from evosynth.evolution.loop import Breeding, Generation, Individual, Population, evolve
from evosynth.evolution.moving.course import Course
from evosynth.evolution.moving.following import Following, follow
from evosynth.evolution.moving.movement import LAG, artword_of, path_of, posture_shares, settled
from evosynth.evolution.moving.settings import GlideSettings
from evosynth.evolution.paths import Path, solve_path
from evosynth.evolution.search import CHILDREN, ELITE, effort_of
from evosynth.evolution.seeding import ADDUCTOR, TENSOR, seed_search
from evosynth.voice.muscles import MUSCLES
from evosynth.voice.speakers import sample_count
from evosynth.voice.synthesis import artword_sounds

_CLOSE_ENOUGH = 0.006
_PATIENCE = 3
_TOURNAMENT = 8
_CHANGE_COST = 0.002


@dataclass(frozen=True)
class GlideSearch:
    course: Course
    settings: GlideSettings
    path: Path
    aim: Aim
    voicing: Voicing
    first: Floats  # (population, postures, 28)
    seed: int
    jobs: int

    @classmethod
    def seeded(
        cls, course: Course, settings: GlideSettings, wanted: Floats, *, seed: int, attempt: int, jobs: int
    ) -> Self:
        """Choose the speaker, and start from movements that have the (checkpoints, 3) `wanted` resonances."""
        rng, f0 = np.random.default_rng([seed, attempt]), course.central_f0
        path = path_of(course, settings.smoothness)
        body = solve_path(
            path,
            wanted,
            speaker=settings.chosen_speaker,
            f0=f0,
            usual_ceiling=course.target.usual_ceiling,
            ceiling=settings.ceiling,
            limits=settings.limits,
            rng=rng,
            other_folds=attempt == 2,
        )
        count = CHILDREN * (3 if body.speaker.is_stock else 1)
        steady = seed_search(
            replace(course.target, hertz=np.append(f0, course.target.hertz[1:])),
            speaker=body.speaker,
            ceiling=body.aim.ceiling,
            limits=settings.limits,
            effort=settings.effort,
            avoid=(),
            count=count,
            rng=rng,
        )
        # A steady vowel lends its larynx and velum.
        genes = np.repeat(steady.genes[:, np.newaxis], body.genes.shape[1], axis=1)
        genes[..., SHAPING] = body.genes[np.arange(count) % len(body.genes)][..., SHAPING]
        search = cls(course, settings, path, body.aim, settled(steady.voicing), genes, seed, jobs)
        rise = search._pitches / body.speaker.nearest_f0(f0)
        return replace(search, first=search._retuned(genes, np.tile(rise, (count, 1))))

    @property
    def ceilings(self) -> list[float]:
        return check_ceilings(self.voicing.ceiling, self.course.target.usual_ceiling)

    def postures(self, rows: Floats | Individual | Population) -> Floats:
        """(..., postures, 28) from individuals."""
        genes = np.array(rows)
        return genes.reshape(*genes.shape[:-1], -1, len(MUSCLES))

    def resonances(self, postures: Floats) -> Floats:
        return self.path.resonances(postures, self.voicing.speaker.size)

    def listen(self, samples: Floats) -> Following:
        return follow(samples, self.course, ceilings=self.ceilings, speaker=self.voicing.speaker)

    def error(self, postures: Floats, heard: Following) -> float:
        """What was heard, with the costs of change and effort, and a bar on tubes too short to simulate."""
        speaker = self.voicing.speaker
        is_barred = self.path.sections(postures, speaker.size)[1].min() < speaker.step_length
        return float(
            heard.error(self.resonances(postures))
            + _CHANGE_COST * self.path.change(postures) / len(self.course.checkpoints)
            + 0.1 * self.settings.effort * effort_of(postures[1:]).mean()
            + UNVOICED / 2 * is_barred
        )

    def evaluate(self, rows: Floats) -> Iterator[tuple[float, Following]]:
        """Listen to the whole of each movement."""
        voicing, movements = self.voicing, self.postures(rows)
        artwords = [artword_of(self.course, postures, voicing) for postures in movements]
        sounds = artword_sounds(
            artwords, voicing.speaker, engine=self.settings.engine, seed=self.seed, jobs=self.jobs
        )
        for postures, sound in zip(movements, sounds, strict=True):
            heard = self.listen(sound[sample_count(voicing.trim) :])
            yield self.error(postures, heard), heard

    def generations(self) -> Iterator[Generation]:
        """Evolve until the best is close enough, stops improving, or the generations run out."""
        population = [Individual(postures.ravel()) for postures in self.first]
        errors: list[float] = []
        for generation in evolve(population, evaluate=self.evaluate, breed=self._breed, seed=self.seed):
            yield generation
            best = generation.best
            errors.append(best.error)
            is_close = best.evidence.misses[0].mean() < _CLOSE_ENOUGH and best.error < 3 * _CLOSE_ENOUGH
            has_stalled = len(errors) > _PATIENCE and best.error > 0.93 * errors[-1 - _PATIENCE]
            if (is_close or has_stalled) and not best.evidence.breaks:
                return
            if generation.number >= self.settings.generations:
                return

    @property
    def _pitches(self) -> Floats:
        """(checkpoints,) the course's F0, as far as the speaker reaches."""
        return np.asarray(np.clip(self.course.goals[:, 0], *self.voicing.speaker.pitch_range))

    def _retuned(self, genes: Floats, rises: Floats) -> Floats:
        """Raise the pitch of (n, postures, 28) genes by (n, checkpoints) factors."""
        course = self.course
        # The folds, unlike the walls, follow their muscles at once.
        shares = posture_shares(course, course.checkpoints + LAG)[:, 1:] * course.goal_weights[:, np.newaxis]
        logs = np.log(rises) @ shares / np.maximum(shares.sum(axis=0), 1e-9)
        tuned = genes.copy()
        tuned[:, 1:, TENSOR] = (1 + genes[:, 1:, TENSOR]) * np.exp(2 * logs) - 1
        is_shaping = np.isin(np.arange(len(MUSCLES)), SHAPING)
        tuned[:, 0] = np.where(is_shaping, tuned[:, 0], tuned[:, 1])
        return np.clip(tuned, self.aim.low, self.aim.high)

    def _mosaics(self, population: Population, count: int) -> Population:
        """Parents pieced together posture by posture, by tournaments on the error around each.

        The first has the best of every posture. Only individuals with the lengths of the best take part.
        """
        movements = self.postures(population)
        is_kin = (movements[:, 0, SHAPING] == movements[0, 0, SHAPING]).all(axis=1)
        kin, movements = (
            [each for each, alike in zip(population, is_kin, strict=True) if alike],
            movements[is_kin],
        )
        heard: list[Following] = [each.evidence for each in kin]
        errors = [each.errors(tubes) for each, tubes in zip(heard, self.resonances(movements), strict=True)]
        local = (errors * self.course.goal_weights) @ self.path.widths_from
        postures, nearest = np.arange(movements.shape[1]), self.path.widths_from.argmax(axis=1)
        mosaics = []
        for number in range(count):
            rivals = np.array([random.choices(range(len(kin)), k=_TOURNAMENT) for _ in postures]).T
            donors = (
                rivals[local[rivals, postures].argmin(axis=0), postures] if number else local.argmin(axis=0)
            )
            mosaic = Individual(movements[donors, postures].ravel())
            readings = [heard[donor].readings[index] for index, donor in enumerate(donors[nearest])]
            mosaic.evidence = replace(heard[0], readings=readings)
            mosaics.append(mosaic)
        return mosaics

    def _breed(self, population: Population) -> Population:
        count = self.first.shape[1]
        spread = np.zeros(len(MUSCLES))
        spread[SHAPING] = 0.15
        is_rugged = self.voicing.speaker.is_stock
        spread[[ADDUCTOR, TENSOR]] = (0.02, 0.1) if is_rugged else (0.005, 0.0)
        parents: Population = []

        def select(population: Population, count: int) -> Population:
            parents[:] = self._mosaics(population, count)
            return parents

        def mutate(child: Individual) -> None:
            # Some children polish and some explore. The lengths stay, so that postures can be swapped.
            sigmas = np.append(0 * spread, np.tile(spread, count - 1)) * 0.1 ** random.random()
            tools.mutGaussian(child, 0.0, sigmas.tolist(), indpb=0.3)

        def guide(children: Population) -> None:
            gains = np.array([[0.2 * 8 ** random.random() for _ in range(4)] for _ in children])
            heard: list[Following] = [parent.evidence for parent in parents]
            tubes = self.resonances(self.postures(parents))
            wanted = [each.compensated(*aims) for each, *aims in zip(heard, tubes, gains[:, 1:], strict=True)]
            steered, _, _ = self.path.steer(
                self.aim,
                self.postures(children),
                np.full(len(children), self.voicing.speaker.size),
                np.array(wanted),
                steps=3,
                relax=2 * self.settings.effort,
                pin_first=True,
            )
            f0 = np.array([[reading.f0 for reading in each.readings] for each in heard])
            rises = np.clip(np.nan_to_num(self._pitches / f0, nan=1.0) ** gains[:, :1], 0.85, 1.15)
            # The first child is its mosaic with only the pitch put right.
            steered[0] = self.postures(parents[0])
            for child, postures in zip(children, self._retuned(steered, rises), strict=True):
                child[:] = postures.ravel().tolist()

        low, high = np.tile(self.aim.low, count), np.tile(self.aim.high, count)
        # The mosaics are the crossover.
        breeding = Breeding(ELITE, select, tools.cxOnePoint, 0.0, mutate, low, high, guide)
        survivors = tools.selBest(population, ELITE + CHILDREN)
        return breeding(survivors + survivors[: ELITE + CHILDREN - len(survivors)])
