"""One body for a talker, from a few of their vowels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evosynth.common.compiling import announce_compiling
from evosynth.common.types import Integers
from evosynth.copysynth import body, defaults
from evosynth.copysynth.confirming import evolve_copy, one_blas_thread
from evosynth.copysynth.inversion import first_guess
from evosynth.copysynth.objective import Weights
from evosynth.copysynth.probing import Prober
from evosynth.copysynth.problem import OPENING, TRAITS, Problem
from evosynth.copysynth.sampling import telling_vowels
from evosynth.copysynth.search import Search, Strategy
from evosynth.copysynth.settings import FitSettings, Runtime
from evosynth.copysynth.target import Target
from evosynth.copysynth.template import Template, steady_template
from evosynth.voice.speakers import Speaker

STAGE = "Fitting the body"
_STRATEGY = Strategy(children=8, elite=2, patience=4, progress=0.02, foresight=0.7)
_GENERATIONS = 10
_PITCHES, _SIZES = (120, 210, 280), (1.1, 0.96, 0.86)  # of men, women and children


def steady_problem(
    template: Template, settings: FitSettings, weights: Weights = defaults.VOWEL_WEIGHTS
) -> Problem:
    """A posture for each frame and, unless the settings have a speaker, a body that suits the voice."""
    f0, speaker = float(np.median(template.f0)), settings.chosen_speaker
    usual = np.zeros(OPENING.stop)
    usual[body.SIZE] = np.log(np.interp(f0, _PITCHES, _SIZES))
    usual[body.FREQUENCY] = np.clip(np.log(f0 / body.REFERENCE_F0), *body.TRAITS[body.FREQUENCY][1:])
    free = np.arange(0 if speaker else TRAITS.stop)
    return Problem(template, settings.weights(weights), settings.limits, speaker, usual=usual, free=free)


def speaker_for(targets: Sequence[Target], settings: FitSettings, run: Runtime) -> Speaker:
    """The speaker that the settings name, or else one tailored to the targets."""
    if speaker := settings.chosen_speaker:
        return speaker
    template = Template.joined([steady_template(targets[index]) for index in telling_vowels(targets)])
    return tailored(steady_problem(template, settings), settings, run)


@one_blas_thread
def tailored(problem: Problem, settings: FitSettings, run: Runtime) -> Speaker:
    """Evolve the body of a `steady_problem` together with its postures."""
    if problem.speaker:
        return problem.speaker
    with announce_compiling(run.progress):
        run.progress(STAGE, 0, _GENERATIONS)
        founders = first_guess(problem, 2 * _STRATEGY.children, np.random.default_rng(run.seed))
        problem = problem.around(founders[0])
        search = Search(problem, Prober(settings.engine, run.seed, run.jobs), _STRATEGY)
        found = evolve_copy(
            search, problem.feasible(founders), min(_GENERATIONS, settings.generations), run, STAGE
        )
    return body.traits_to_speaker(problem.split(found.genomes[0])[1][TRAITS])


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
