"""From a recorded syllable, word or sentence to one Artword that Praat speaks."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Unpack

import msgspec
import numpy as np

from evosynth.analysis.audio import Recording
from evosynth.common.compiling import announce_compiling
from evosynth.common.records import to_json
from evosynth.common.types import AnyPath, Floats
from evosynth.common.workers import parallel_map
from evosynth.copysynth import defaults
from evosynth.copysynth.checkpoint import Checkpoint, Piece
from evosynth.copysynth.confirming import Takes, evolve_copy, one_blas_thread
from evosynth.copysynth.features import BANDS, FORMANTS, NOISE, PITCH
from evosynth.copysynth.flaws import speech_result
from evosynth.copysynth.inversion import first_guess
from evosynth.copysynth.pieces import LEAD, cut_into_pieces
from evosynth.copysynth.probing import Prober
from evosynth.copysynth.problem import Problem, Schedule
from evosynth.copysynth.sampling import far_apart
from evosynth.copysynth.search import Search, Strategy
from evosynth.copysynth.settings import CopySettings, FitSettings, Runtime, SearchOptions
from evosynth.copysynth.tailoring import steady_problem, tailored, with_opening, with_quick_folds
from evosynth.copysynth.template import Template
from evosynth.copysynth.trajectory import KNOT_STEP
from evosynth.copysynth.untangling import untangled
from evosynth.copysynth.utterance import Utterance, find_utterance
from evosynth.results.result import FitResult, Step
from evosynth.voice.speakers import Speaker

STRATEGY: Strategy = Strategy(
    elite=4, patience=5, progress=0.025, steps=1, mutation=0.35, damping=(4.0, 150.0)
)
_TELLING = 5
_STAGE = "Copying"


def copy(
    recording: Recording,
    *,
    start: float | None = None,
    end: float | None = None,
    channel: int | None = None,
    pitch_floor: float | None = None,
    pitch_ceiling: float | None = None,
    smoothness: float = defaults.SMOOTHNESS,
    checkpoint: AnyPath | None = None,
    **options: Unpack[SearchOptions],
) -> FitResult:
    """Make Praat repeat up to 30 s of speech in any language. Nothing is written; see `save`.

    recording: a path, a `parselmouth.Sound` or `(samples, rate)`. A TextGrid beside it labels the page.
    start, end: the seconds to copy; the whole by default.
    channel: counted from 1; the loudest by default.
    pitch_floor, pitch_ceiling: the range of F0; suited to the talker by default.
    smoothness: the weight of the cost on change of command.
    checkpoint: a file from which a copy that was stopped goes on.
    options: those of `SearchOptions`.

    >>> copy("es-a", generations=1).stem
    'speech'
    """
    settings = CopySettings.of(options, smoothness=smoothness)
    where = {
        "start": start,
        "end": end,
        "channel": channel,
        "pitch_floor": pitch_floor,
        "pitch_ceiling": pitch_ceiling,
    }
    utterance = find_utterance(recording, **where)  # type: ignore[arg-type]
    return copy_utterance(
        utterance, settings, Runtime.of(options), None if checkpoint is None else Path(checkpoint)
    )


def copy_identity(utterance: Utterance, settings: CopySettings, seed: int) -> str:
    """A digest of everything that decides a copy."""
    request = to_json([utterance.name, utterance.pitch_limits, settings, seed])
    return hashlib.sha256(request + utterance.audio.samples.tobytes()).hexdigest()[:24]


def vowel_frames(template: Template, count: int = _TELLING) -> Template:
    """A few loud and unlike frames, as steady vowels for a body to say."""
    bands = template.features[:, BANDS]
    merit = bands[:, 3:20].mean(axis=1) - 30 * (template.features[:, NOISE] > -5)
    merit += 10 * template.weights[:, FORMANTS].max(axis=1)
    merit[1:-1] -= np.abs(bands[2:] - bands[:-2]).mean(axis=1)
    loud = np.flatnonzero(merit >= max(merit.max() - 18, np.quantile(merit, 0.6)))
    shapes = np.column_stack(
        [bands[loud] - bands[loud].mean(axis=1, keepdims=True), 5 * template.features[loud, PITCH]]
    )
    vowels = template[loud[far_apart(shapes, count)]]
    return replace(vowels, vocalic=np.ones(len(vowels)))


def speaker_for_speech(vowels: Template, settings: FitSettings, run: Runtime) -> Speaker:
    """The speaker that the settings name, or else one tailored to `vowel_frames`."""
    problem = steady_problem(vowels, settings, defaults.SPEECH_BODY_WEIGHTS)
    return tailored(with_quick_folds(problem), settings, run)


@one_blas_thread
def speech_problem(utterance: Utterance, speaker: Speaker, settings: CopySettings, seed: int) -> Problem:
    """With tube lengths that suit the vowels, and at the level that a soft breath gives them."""
    template, rng = utterance.template, np.random.default_rng(seed)
    settings = msgspec.structs.replace(settings, speaker=speaker)
    vowels = steady_problem(vowel_frames(template, 8), settings, defaults.SPEECH_BODY_WEIGHTS)
    vowels = with_opening(vowels, np.arange(len(vowels.template)), rng)
    best = first_guess(vowels, 4, rng)[0]
    gain = float(np.mean(vowels.expected(best).gain))
    knots = KNOT_STEP * np.arange(-LEAD, np.ceil(utterance.audio.duration / KNOT_STEP))
    return replace(
        vowels.around(best),
        template=template.louder(gain),
        weights=settings.weights(defaults.SPEECH_WEIGHTS),
        schedule=Schedule(utterance.frames, knots, np.arange(len(knots)), utterance.audio.duration),
        gain="given",
    )


@dataclass(frozen=True)
class _Task:
    number: int
    problem: Problem
    kept: slice  # of its knots
    settings: CopySettings
    strategy: Strategy
    run: Runtime


@one_blas_thread
def _copy_piece(task: _Task) -> Piece:
    problem, run = task.problem, task.run
    founders = first_guess(problem, task.strategy.children, np.random.default_rng([run.seed, task.number]))
    search = Search(problem, Prober(task.settings.engine, run.seed, run.jobs), task.strategy)
    found = evolve_copy(search, founders, task.settings.generations, run, _STAGE)
    knots, _ = problem.split(found.genomes[np.arange(task.strategy.confirmations) % len(found.genomes)])
    return Piece(task.number, knots[:, task.kept].round(6).tolist(), found.history, found.syntheses)


def copy_utterance(
    utterance: Utterance,
    settings: CopySettings,
    run: Runtime,
    checkpoint: Path | None = None,
    strategy: Strategy = STRATEGY,
) -> FitResult:
    """`copy`, for an utterance and settings that are already checked. Pieces are searched side by side."""
    done = Checkpoint(checkpoint, copy_identity(utterance, settings, run.seed))
    with announce_compiling(run.progress):
        speaker = done.speaker or done.add_speaker(
            speaker_for_speech(vowel_frames(utterance.template), settings, run)
        )
        problem = speech_problem(utterance, speaker, settings, run.seed)
        parts = cut_into_pieces(problem)
        missing = [number for number in range(len(parts)) if number not in done.pieces]
        inner = run if len(missing) == 1 else Runtime(run.seed)
        tasks = (_Task(number, *parts[number], settings, strategy, inner) for number in missing)
        run.progress(_STAGE, len(done.pieces), len(parts))
        for piece in parallel_map(
            _copy_piece, tasks, jobs=max(min(run.jobs, len(missing)), 1), ordered=False
        ):
            done.add_piece(piece)
            run.progress(_STAGE, len(done.pieces), len(parts))

    pieces = [done.pieces[number] for number in range(len(parts))]
    # Praat's noise is not the engine's, and only a short sound can be chosen for how that falls.
    count = strategy.confirmations if len(parts) == 1 else 1
    genomes: Floats = problem.genomes(np.concatenate([piece.knots for piece in pieces], axis=1)[:count])
    search = Search(problem, Prober(settings.engine, run.seed, 1), strategy)
    takes = Takes(partial(speech_result, utterance=utterance), settings, utterance.audio.duration)
    takes.history, takes.syntheses = _mean_history(pieces), sum(piece.syntheses for piece in pieces)
    for number, genome in enumerate(untangled(problem, genomes)):
        run.progress("Speaking in Praat", number, count)
        takes.confirm(search, genome)
    run.progress("Speaking in Praat", count, count)
    return takes.best()


def _mean_history(pieces: Sequence[Piece]) -> list[Step]:
    """A piece that ended early counts with its last generation."""
    rows = (
        [piece.history[min(number, len(piece.history) - 1)] for piece in pieces]
        for number in range(max(len(piece.history) for piece in pieces))
    )
    return [Step(0, *np.mean([(step.best, step.mean) for step in row], axis=0).tolist()) for row in rows]
