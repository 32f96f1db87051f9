"""One body for a talker, from a few of their vowels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evosynth.common.compiling import announce_compiling
from evosynth.common.types import Floats, Integers
from evosynth.copysynth import body, defaults
from evosynth.copysynth.confirming import one_blas_thread
from evosynth.copysynth.inversion import first_guess, resembles_earlier
from evosynth.copysynth.objective import Weights
from evosynth.copysynth.probing import Prober
from evosynth.copysynth.problem import OPENING, TRAITS, Problem
from evosynth.copysynth.sampling import telling_vowels
from evosynth.copysynth.search import Search, Strategy
from evosynth.copysynth.settings import FitSettings, Runtime
from evosynth.copysynth.target import Target
from evosynth.copysynth.template import Template, steady_template
from evosynth.evolution.generators import numpy_generator, seeded
from evosynth.voice.speakers import Speaker

STAGE = "Fitting the body"
_REHEARSAL = Strategy(children=4, elite=2, damping=(1.0, 30.0))
_GUESSES, _BODIES, _REHEARSALS = 16, 4, 2
_ALIKE = 0.3
_USUAL_FOLDS = (-0.1, -0.15, -0.25, 0.1, 0.0, 0.1, -0.4)  # the middle of those that served talkers best
_QUICK_FOLDS = (0.1, 0.1, -0.4, -0.1, 0.0, -0.8, -0.4)
_PITCHES, _SIZES = (120, 210, 280), (1.1, 0.96, 0.86)  # of men, women and children


def steady_problem(
    template: Template, settings: FitSettings, weights: Weights = defaults.VOWEL_WEIGHTS
) -> Problem:
    """A posture for each frame and, unless the settings have a speaker, a body that suits the voice."""
    f0, speaker = float(np.median(template.f0)), settings.chosen_speaker
    usual = np.zeros(OPENING.stop)
    usual[body.SIZE] = np.log(np.interp(f0, _PITCHES, _SIZES))
    usual[body.FOLDS] = _USUAL_FOLDS
    usual[body.FREQUENCY] = np.clip(np.log(f0 / body.REFERENCE_F0), *body.TRAITS[body.FREQUENCY][1:])
    free = np.arange(0 if speaker else TRAITS.stop)
    return Problem(template, settings.weights(weights), settings.limits, speaker, usual=usual, free=free)


def with_quick_folds(problem: Problem) -> Problem:
    """For speech: folds whose light upper mass starts at once, and of which only the pitch is sought.

    Those that suit a talker's held vowels best are often still silent at the end of a short one.
    """
    given = np.setdiff1d(np.r_[body.FOLDS], body.FREQUENCY)
    usual = problem.usual.copy()
    usual[given] = np.take(_QUICK_FOLDS, given - body.FOLDS.start)
    return replace(problem, usual=usual, free=np.setdiff1d(problem.free, given))


def speaker_for(targets: Sequence[Target], settings: FitSettings, run: Runtime) -> Speaker:
    """The speaker that the settings name, or else one tailored to the targets."""
    if speaker := settings.chosen_speaker:
        return speaker
    template = Template.joined([steady_template(targets[index]) for index in telling_vowels(targets)])
    return tailored(steady_problem(template, settings), settings, run)


@one_blas_thread
def tailored(problem: Problem, settings: FitSettings, run: Runtime) -> Speaker:
    """The body for a `steady_problem`: of a few unlike guesses, the one in which the best postures evolve.

    One hearing would not do: a good body often loses its voice in one vowel, until that posture is mended.
    """
    if problem.speaker:
        return problem.speaker
    with announce_compiling(run.progress):
        run.progress(STAGE, 0, _BODIES)
        guesses = first_guess(problem, _GUESSES, np.random.default_rng(run.seed))
        search = Search(problem.around(guesses[0]), Prober(settings.engine, run.seed, run.jobs), _REHEARSAL)
        genomes = _promising(search, search.problem.feasible(guesses))[:_BODIES]
        generations = min(_REHEARSALS, settings.generations) if len(genomes) > 1 else 0
        costs = np.zeros(len(genomes))
        for index, genome in enumerate(genomes):
            costs[index] = generations and _rehearsed(search, genome, generations)
            run.progress(STAGE, index + 1, len(genomes))
    return body.traits_to_speaker(problem.split(genomes[costs.argmin()])[1][TRAITS])


def _promising(search: Search, genomes: Floats) -> Floats:
    """Those first that sound best at once, apart from their worst vowel, and each kind of folds only once."""
    costs = np.sort([evidence.costs for _, evidence in search.evaluate(genomes)], axis=1)
    genomes = genomes[np.argsort(costs[:, : max(costs.shape[1] - 1, 1)].sum(axis=1), kind="stable")]
    return genomes[~resembles_earlier(search.problem.split(genomes)[1][:, body.FOLDS], _ALIKE)]


def _rehearsed(search: Search, genome: Floats, generations: int) -> float:
    """The cost that its postures reach while its body stays as it is."""
    search = replace(search, problem=search.problem.settled(search.problem.split(genome)[1]))
    seed = search.prober.seed
    with seeded(seed, 0):
        founders = search.mutated(np.tile(genome, (_REHEARSAL.children, 1)), numpy_generator())
    *_, last = search.generations(founders, generations, seed)
    return last.best.error


def with_opening(problem: Problem, frames: Integers, rng: np.random.Generator) -> Problem:
    """For a sound that moves: with the opening posture whose tube lengths suit these frames."""
    vowels = replace(
        problem.frames_apart(frames), gain="each frame", has_opening=False, free=problem.free[:0]
    )
    knots, _ = vowels.split(first_guess(vowels, 4, rng)[0])
    usual = np.append(
        problem.usual[TRAITS], np.clip(knots[:, : OPENING.stop - OPENING.start].mean(axis=0), -0.9, 0.9)
    )
    return replace(problem, has_opening=True, usual=usual, free=np.arange(OPENING.start, OPENING.stop))
