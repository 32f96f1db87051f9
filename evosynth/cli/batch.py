"""`evosynth batch`."""

from pathlib import Path
from typing import Annotated, Any, cast

import typer
from typer import Argument, Option, echo

from evosynth.cli import options, targets
from evosynth.cli.terminal import resumable_progress
from evosynth.copysynth import defaults

commands = typer.Typer()

_MOST_NOTES = 5


@commands.command()
def batch(
    source: Annotated[
        Path,
        Argument(
            metavar="FOLDER|TABLE",
            help="Recordings, alone or with TextGrids; or a CSV, TSV or xlsx table of files or formants.",
        ),
    ],
    method: Annotated[
        str,
        Option(
            metavar="fit|glide|copy", help="Copy a vowel's steadiest moment, its movement, or whole words."
        ),
    ] = "fit",
    tier: Annotated[
        str | None,
        Option(metavar="NAME", help="The TextGrid tier; each speaker's phones or words by default."),
    ] = None,
    labels: Annotated[
        str | None,
        Option(metavar="REGEX", help="Whole labels to take; IPA, ARPAbet and SAMPA vowels by default."),
    ] = None,
    talker: Annotated[
        str | None, Option(metavar="REGEX", help="The part of a file's path that names its talker.")
    ] = None,
    min_duration: Annotated[float, Option(metavar="SECONDS", help="Skip shorter tokens.")] = 0.05,
    use_formants: Annotated[
        bool | None,
        Option(
            "--use-formants/--measure-again",
            help="Take a table's formants, not its files'; the default only for a results.csv.",
            show_default=False,
        ),
    ] = None,
    measure_only: Annotated[bool, Option("--measure-only", help="Stop before synthesis.")] = False,
    point: options.Point = None,
    channel: options.Channel = None,
    ceiling: options.Ceiling = None,
    pitch_floor: options.PitchFloor = None,
    pitch_ceiling: options.PitchCeiling = None,
    speaker: targets.SpeakerName = defaults.SPEAKER,
    engine: targets.EngineName = defaults.ENGINE,
    duration: Annotated[
        float | None, Option(metavar="SECONDS", help="Of every copy; each vowel's own by default.")
    ] = None,
    generations: targets.Generations = defaults.GENERATIONS,
    fix: targets.Fix = None,
    bound: targets.Bound = None,
    effort: targets.Effort = defaults.EFFORT,
    articulations: Annotated[
        int, Option(metavar="N", help="Tract shapes to find for each token.")
    ] = defaults.ARTICULATIONS,
    seed: options.Seed = defaults.SEED,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    timeout: Annotated[
        float | None, Option(metavar="SECONDS", help="Replace a worker that spends longer on one token.")
    ] = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Measure and copy every vowel or word of a corpus. The same command again does only what is missing."""
    from evosynth.report.batch import batch as run

    with resumable_progress() as progress:
        result = run(
            source,
            out or options.default_out(source.resolve().name if source.is_dir() else source.stem),
            method=cast(Any, method),
            tier=tier,
            labels=labels,
            talker=talker,
            min_duration=min_duration,
            use_formants=use_formants,
            measure_only=measure_only,
            point=point,
            channel=channel,
            ceiling=ceiling,
            pitch_floor=pitch_floor,
            pitch_ceiling=pitch_ceiling,
            speaker=speaker,
            engine=cast(Any, engine),
            duration=duration,
            generations=generations,
            fix=targets.parse_fix(fix),
            bounds=targets.parse_bounds(bound),
            effort=effort,
            articulations=articulations,
            seed=seed,
            jobs=jobs,
            scheduler=scheduler,
            timeout=timeout,
            overwrite=overwrite,
            progress=progress,
        )
    for note in result.notes[:_MOST_NOTES]:
        echo(note)
    if len(result.notes) > _MOST_NOTES:
        echo(f"The report has {len(result.notes) - _MOST_NOTES} more notes.")
    echo(", ".join(f"{count} {status}" for status, count in result.counts.items()) + ".")
    if list(result.counts) == ["failed"]:
        echo(f"The first reason: {result.table['reason'].iloc[0]}")
    table = "measurements.csv" if measure_only else "results.csv"
    echo(f"Open {result.folder / 'report.html'} or {result.folder / table}")
