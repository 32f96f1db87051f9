"""From a vowel that moves, or several that should be joined, to one Artword that Praat speaks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Unpack

import msgspec
import numpy as np
from deap import tools

from evosynth.common.compiling import announce_compiling
from evosynth.common.records import to_plain
from evosynth.common.types import AnyPath, Floats, Progress, no_progress
from evosynth.common.workers import job_count
from evosynth.evolution.delivery import Delivery
from evosynth.evolution.listening import listen, wav_samples
from evosynth.evolution.moving.course import Course, course_through, recorded_course
from evosynth.evolution.moving.following import Following
from evosynth.evolution.moving.movement import artword_of, via_points
from evosynth.evolution.moving.search import GlideSearch
from evosynth.evolution.moving.settings import GlideSettings
from evosynth.evolution.targets import MeasureOptions
from evosynth.evolution.vowels import VowelLike, find_vowels
from evosynth.results.result import FitResult, Step, Tracks, ViaPoint, Vowel
from evosynth.voice.muscles import genes_to_settings
from evosynth.voice.praat import Recipe, delivered_wav
from evosynth.voice.speakers import Speaker
from evosynth.voice.synthesis import Engine

_ATTEMPTS = 3
_CONFIRMATIONS = 3
_GOOD = 0.02


def glide(
    recording: AnyPath,
    *,
    seed: int = 0,
    speaker: str | Speaker = "auto",
    engine: Engine = "fast",
    duration: float | None = None,
    via_points: int | None = None,
    smoothness: float = 1.0,
    generations: int = 20,
    fix: Mapping[str, float] | None = None,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    effort: float = 0.0,
    jobs: int | None = None,
    progress: Progress = no_progress,
    **measuring: Unpack[MeasureOptions],
) -> FitResult:
    """Evolve a movement of the muscles that follows F0 and F1–F3 through a recorded vowel.

    The options are those of `fit` and `GlideSettings`. The result has `via_points` and `tracks`.

    >>> glide("hayed.wav", start=0.12, end=0.41).error  # doctest: +SKIP
    0.011
    """
    settings = GlideSettings(
        speaker=speaker,
        engine=engine,
        duration=duration,
        ceiling=measuring.get("ceiling"),
        via_points=via_points,
        smoothness=smoothness,
        generations=generations,
        fix=dict(fix or {}),
        bounds=dict(bounds or {}),
        effort=effort,
    )
    course = recorded_course(recording, settings, **measuring)
    return fit_course(course, settings, seed=seed, jobs=job_count(jobs), progress=progress)


def glide_through(
    vowels: Sequence[VowelLike],
    *,
    seed: int = 0,
    speaker: str | Speaker = "auto",
    engine: Engine = "fast",
    hold: float = 0.2,
    transition: float = 0.12,
    f0: float | None = None,
    smoothness: float = 1.0,
    generations: int = 20,
    fix: Mapping[str, float] | None = None,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    effort: float = 0.0,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> FitResult:
    """Say several vowels in one breath. Each is a fit, a fit's folder, or any target of `fit`.

    Separate fits have different speakers and tube lengths, so their sounds are fitted anew as one movement.

    >>> [segment.name for segment in glide_through(["man-aa", "man-iy"]).tracks.segments]
    ['man-aa', 'man-iy']
    """
    settings = GlideSettings(
        speaker=speaker,
        engine=engine,
        hold=hold,
        transition=transition,
        f0=f0,
        smoothness=smoothness,
        generations=generations,
        fix=dict(fix or {}),
        bounds=dict(bounds or {}),
        effort=effort,
    )
    course = course_through([vowel.target for vowel in find_vowels(vowels)], settings)
    return fit_course(course, settings, seed=seed, jobs=job_count(jobs), progress=progress)


@dataclass(frozen=True)
class _Take:
    """A movement as Praat spoke it."""

    search: GlideSearch
    postures: Floats
    recipe: Recipe
    wav: bytes
    heard: Following

    @property
    def shortfalls(self) -> list[str]:
        return self.heard.shortfalls(self.search.resonances(self.postures))

    @property
    def rank(self) -> tuple[bool, bool, float]:
        return self.heard.breaks > 0, bool(self.shortfalls), self.search.error(self.postures, self.heard)


def fit_course(
    course: Course, settings: GlideSettings, *, seed: int, jobs: int = 1, progress: Progress = no_progress
) -> FitResult:
    """Search, and confirm in Praat. If the match is poor, aim again from what the best attempt missed."""
    course.target.require_speakable(seed)
    history: list[Step] = []
    takes: list[_Take] = []
    syntheses, wanted = 0, course.goals[:, 1:]
    with announce_compiling(progress):
        for attempt in range(_ATTEMPTS):
            search = GlideSearch.seeded(course, settings, wanted, seed=seed, attempt=attempt, jobs=jobs)
            fame = tools.HallOfFame(_CONFIRMATIONS)
            for generation in search.generations():
                progress("Evolving", generation.number, settings.generations)
                fame.update(generation.population)
                history.append(Step(len(history), generation.best.error, generation.mean_error))
            syntheses += generation.evaluations
            for count, candidate in enumerate(fame):
                progress("Confirming in Praat", count, len(fame))
                takes.append(take := _take(search, search.postures(candidate)))
                if not take.heard.breaks and take.rank[-1] < 1.25 * candidate.error:
                    break
            best = min(takes, key=lambda take: take.rank)
            if not best.heard.breaks and best.heard.misses[0].mean() < _GOOD * (1 + attempt / 2):
                break
            # The second attempt corrects the aim, and the third tries other folds.
            tubes = best.search.resonances(best.postures)
            wanted = course.goals[:, 1:] if attempt else best.heard.compensated(tubes)
    return _result(best, history, syntheses + len(takes))


def _take(search: GlideSearch, postures: Floats) -> _Take:
    voicing = search.voicing
    artword = artword_of(search.course, postures, voicing)
    recipe = Recipe(artword, voicing.speaker, search.seed, voicing.trim, search.settings.rms)
    wav = delivered_wav(recipe)
    return _Take(search, postures, recipe, wav, search.listen(wav_samples(wav)))


def _result(take: _Take, history: Sequence[Step], syntheses: int) -> FitResult:
    """A steady vowel's result for the middle half of the sound, with the movement and its own verdict."""
    search, heard, faults = take.search, take.heard, take.shortfalls
    course, voicing = search.course, search.voicing
    near_f0 = voicing.speaker.nearest_f0(course.target.hertz[0])
    middle = listen(wav_samples(take.wav), ceilings=search.ceilings, near_f0=near_f0, share=0.5)
    genes = take.recipe.artword.genes_at(np.array([voicing.trim + course.target.duration / 2]))[0]
    steady = Delivery(course.target, genes, voicing, take.recipe, take.wav, middle).result(
        settings=to_plain(search.settings), history=history, syntheses=syntheses
    )
    times, rows = via_points(course, take.postures, voicing)
    return msgspec.structs.replace(
        steady,
        status="approximate" if faults else "matched",
        reason="; ".join(faults),
        error=float(heard.misses[0].mean()) if np.isfinite(heard.f0).any() else None,
        via_points=tuple(map(ViaPoint, times.tolist(), map(genes_to_settings, rows))),
        tracks=Tracks(
            times=course.times.round(6).tolist(),
            target=[Vowel.from_hertz(row) for row in course.hertz.round(1)],
            achieved=[
                Vowel.from_hertz(row) for row in np.column_stack([heard.f0, heard.formants[0]]).round(1)
            ],
            counted=course.counted.tolist(),
            breaks=heard.breaks,
            segments=course.segments,
        ),
    )
