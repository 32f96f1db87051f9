"""`evosynth fit` and `evosynth targets`."""

from pathlib import Path
from typing import Annotated, Any, cast

import typer
from typer import Option

from evosynth.cli import options, targets
from evosynth.cli.terminal import print_table, progress_display

commands = typer.Typer()


@commands.command()
def fit(
    recording: targets.Recording = None,
    formants: targets.Formants = None,
    start: options.Start = None,
    end: options.End = None,
    at: options.At = None,
    channel: options.Channel = None,
    ceiling: options.Ceiling = None,
    pitch_floor: options.PitchFloor = None,
    pitch_ceiling: options.PitchCeiling = None,
    speaker: targets.SpeakerName = "auto",
    engine: targets.EngineName = "fast",
    duration: Annotated[
        float | None, Option(metavar="SECONDS", help="Of the copy; the vowel's own, or 0.4 for formants.")
    ] = None,
    generations: Annotated[int, Option(metavar="N", help="The most in one attempt.")] = 20,
    fix: targets.Fix = None,
    bound: targets.Bound = None,
    effort: targets.Effort = 0.0,
    articulations: Annotated[int, Option(metavar="N", help="Find this many different tract shapes.")] = 1,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Find the muscle settings that make Praat say a vowel."""
    from evosynth.common.workers import job_count
    from evosynth.evolution.fit_settings import FitSettings

    settings = FitSettings(
        speaker=speaker,
        engine=cast(Any, engine),
        duration=duration,
        ceiling=ceiling,
        generations=generations,
        fix=targets.parse_fix(fix),
        bounds=targets.parse_bounds(bound),
        effort=effort,
        articulations=articulations,
    )
    target = targets.chosen_target(
        recording,
        formants,
        start=start,
        end=end,
        at=at,
        channel=channel,
        ceiling=ceiling,
        pitch_floor=pitch_floor,
        pitch_ceiling=pitch_ceiling,
    )
    # Only now, so that bad input is refused before numba is imported.
    from evosynth.evolution.fit import fit_target
    from evosynth.report.fit import fit_folder, write_fit

    out = out or options.default_out(target.name)
    folder = fit_folder(
        out, name=target.name, target=target.hertz, seed=seed, settings=settings, overwrite=overwrite
    )
    with progress_display() as progress:
        result = fit_target(target, settings, seed=seed, jobs=job_count(jobs), progress=progress)
    with folder.staged() as stage:
        write_fit(result, stage)
    targets.print_result(result, out)


@commands.command("targets")
def list_targets() -> None:
    """List the ready targets, which commands take in place of a recording."""
    from evosynth.evolution.targets import ready_targets

    rows = [
        (name, str(target) if isinstance(target, Path) else ", ".join(f"{hertz:g}" for hertz in target))
        for name, target in ready_targets().items()
    ]
    print_table(["name", "recording, or F0–F3 (Peterson & Barney 1952)"], rows)
