"""`evosynth fit` and `evosynth targets`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from evosynth.cli import options, targets
from evosynth.cli.terminal import print_table, progress_display
from evosynth.copysynth import defaults

commands = typer.Typer()


@commands.command()
def fit(
    context: typer.Context,
    recording: targets.Recording = None,
    formants: targets.Formants = None,
    label: targets.Label = None,
    start: options.Start = None,
    end: options.End = None,
    at: options.At = None,
    point: options.Point = None,
    channel: options.Channel = None,
    ceiling: options.Ceiling = None,
    pitch_floor: options.PitchFloor = None,
    pitch_ceiling: options.PitchCeiling = None,
    speaker: targets.SpeakerName = defaults.SPEAKER,
    engine: targets.EngineName = defaults.ENGINE,
    duration: Annotated[
        float | None, Option(metavar="SECONDS", help="Of the copy; the vowel's own, or 0.4 for formants.")
    ] = None,
    generations: targets.Generations = defaults.GENERATIONS,
    fix: targets.Fix = None,
    bound: targets.Bound = None,
    effort: targets.Effort = defaults.EFFORT,
    articulations: Annotated[
        int, Option(metavar="N", help="Find this many different tract shapes.")
    ] = defaults.ARTICULATIONS,
    seed: options.Seed = defaults.SEED,
    jobs: options.Jobs = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Find the muscle settings that make Praat say a vowel."""
    from evosynth.copysynth.settings import FitSettings

    search: dict[str, Any] = targets.search_options(context) | {
        "duration": duration,
        "ceiling": ceiling,
        "articulations": articulations,
    }
    settings = FitSettings.of(search)
    target = targets.chosen_target(recording, formants, label=label, **targets.measure_options(context))
    # Only now, so that bad input is refused before numba is imported.
    from evosynth.copysynth.fit import fit
    from evosynth.report.fit import fit_folder, save

    out = out or options.default_out(target.name)
    # Refuses before the work, if at all.
    fit_folder(
        out,
        name=target.name,
        label=target.label,
        target=target.hertz,
        seed=seed,
        settings=settings,
        overwrite=overwrite,
    )
    with progress_display() as progress:
        result = fit(target, **search, progress=progress)
    save(result, out, overwrite=overwrite)
    targets.print_result(result, out)


@commands.command("targets")
def list_targets() -> None:
    """List the ready targets, which commands take in place of a recording."""
    from evosynth.copysynth.target import ready_targets

    rows = [
        (name, str(target) if isinstance(target, Path) else ", ".join(f"{hertz:g}" for hertz in target))
        for name, target in ready_targets().items()
    ]
    print_table(["name", "recording, or F0–F3 (Peterson & Barney 1952)"], rows)
