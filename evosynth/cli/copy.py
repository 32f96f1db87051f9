"""`evosynth copy`."""

from typing import Annotated

import typer
from typer import Argument, Option

from evosynth.cli import options, targets
from evosynth.cli.terminal import resumable_progress
from evosynth.copysynth import defaults

commands = typer.Typer()


@commands.command()
def copy(
    context: typer.Context,
    recording: Annotated[str, Argument(help="A syllable, word or sentence of up to 30 s.")],
    start: Annotated[float | None, Option(metavar="SECONDS", help="Where to start copying.")] = None,
    end: Annotated[float | None, Option(metavar="SECONDS", help="Where to stop.")] = None,
    channel: options.Channel = None,
    pitch_floor: options.PitchFloor = None,
    pitch_ceiling: options.PitchCeiling = None,
    smoothness: targets.Smoothness = defaults.SMOOTHNESS,
    speaker: targets.SpeakerName = defaults.SPEAKER,
    engine: targets.EngineName = defaults.ENGINE,
    generations: targets.Generations = defaults.GENERATIONS,
    fix: targets.Fix = None,
    bound: targets.Bound = None,
    effort: targets.Effort = defaults.EFFORT,
    seed: options.Seed = defaults.SEED,
    jobs: options.Jobs = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Make Praat repeat recorded speech, consonants and all. The same command again resumes."""
    from evosynth.copysynth.checkpoint import CHECKPOINT
    from evosynth.copysynth.settings import CopySettings, Runtime
    from evosynth.copysynth.utterance import find_utterance

    search = targets.search_options(context)
    settings = CopySettings.of(search, smoothness=smoothness)
    utterance = find_utterance(recording, **targets.measure_options(context))

    from evosynth.copysynth.copy import copy_utterance
    from evosynth.report.fit import speech_folder, write_fit

    out = out or options.default_out(f"{utterance.name}-copy")
    original = utterance.target.original_wav
    folder = speech_folder(
        out, name=utterance.name, original=original, seed=seed, settings=settings, overwrite=overwrite
    )
    checkpoint = out / CHECKPOINT
    with folder.claimed(CHECKPOINT):
        if not folder.is_begun:
            checkpoint.unlink(missing_ok=True)
        with resumable_progress() as progress:
            result = copy_utterance(
                utterance, settings, Runtime.of(search | {"progress": progress}), checkpoint
            )
        with folder.staged() as stage:
            write_fit(result, stage)
        checkpoint.unlink()
    targets.print_result(result, out)
