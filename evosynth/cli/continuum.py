"""`evosynth continuum`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from evosynth.cli import options, targets
from evosynth.cli.terminal import print_table, progress_display
from evosynth.copysynth import defaults

commands = typer.Typer()

End = Annotated[
    str, Argument(help="A recording, the folder of a fit, glide or copy, a ready target, or F0,F1,F2,F3.")
]
_LONGEST_NAME = 60


@commands.command()
def continuum(
    context: typer.Context,
    a: End,
    b: End,
    steps: Annotated[int, Option(metavar="N", help="With both ends.")] = defaults.STEPS,
    method: Annotated[
        str | None,
        Option(
            metavar="fit|glide|copy",
            help="Steady vowels, vowels that move, or words. It suits the ends by default.",
        ),
    ] = None,
    vary: Annotated[
        list[str] | None,
        Option(
            metavar="CUE",
            help="Only this changes: spectrum, duration, pitch, loudness or voice. May be repeated.",
        ),
    ] = None,
    hold: Annotated[
        list[str] | None,
        Option(metavar="CUE=first|last|mean", help="Keep a cue as it is there. May be repeated."),
    ] = None,
    cross: Annotated[str | None, Option(metavar="CUE", help="Change this cue along a second axis.")] = None,
    levels: Annotated[int | None, Option(metavar="N", help="Of the crossed cue; 3 by default.")] = None,
    carrier: Annotated[
        Path | None, Option(metavar="RECORDING", help="Also splice each step into this word.")
    ] = None,
    start: Annotated[
        float | None, Option(metavar="SECONDS", help="Where the carrier's vowel starts.")
    ] = None,
    end: Annotated[float | None, Option(metavar="SECONDS", help="Where it ends.")] = None,
    space: Annotated[
        str, Option(metavar="bark|muscle", help="Equal steps in F1 and F2, or in the muscles.")
    ] = defaults.SPACE,
    f0: Annotated[float | None, Option(metavar="HZ", help="Of every step.")] = None,
    duration: Annotated[float | None, Option(metavar="SECONDS", help="Of every step.")] = None,
    labels: Annotated[
        str | None, Option(metavar="A,B", help="The listener's two answers; the ends' names by default.")
    ] = None,
    speaker: targets.SpeakerName = defaults.SPEAKER,
    engine: targets.EngineName = defaults.ENGINE,
    ceiling: Annotated[float | None, Option(metavar="HZ", help="The formant ceiling for all steps.")] = None,
    generations: targets.Generations = defaults.GENERATIONS,
    fix: targets.Fix = None,
    bound: targets.Bound = None,
    effort: targets.Effort = defaults.EFFORT,
    seed: options.Seed = defaults.SEED,
    jobs: options.Jobs = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Make evenly spaced steps between two vowels or words, for a listening test."""
    from evosynth.copysynth.continuum_settings import ContinuumSettings
    from evosynth.copysynth.settings import Runtime

    search = targets.search_options(context)
    settings = ContinuumSettings.of(
        search, steps=steps, space=space.lower(), f0=f0, duration=duration, ceiling=ceiling
    )
    held = {
        cue: place if sign else "mean" for cue, sign, place in (text.partition("=") for text in hold or ())
    }
    cues = {"vary": ",".join(vary) if vary else None, "hold": held, "cross": cross, "levels": levels}

    from evosynth.copysynth.continuum import ContinuumPlan
    from evosynth.report.continuum import continuum_folder, response_labels, step_cells, write_continuum

    plan = ContinuumPlan.between(
        a,
        b,
        settings,
        seed=seed,
        method=method and method.lower(),
        cues=cues,
        carrier=carrier,
        start=start,
        end=end,
    )
    names = plan.steps.names
    answers = response_labels(names, None if labels is None else tuple(map(str.strip, labels.split(","))))
    out = out or options.default_out("-to-".join(name[:_LONGEST_NAME] for name in names))
    folder = continuum_folder(out, plan.request, answers, overwrite=overwrite)
    with progress_display() as progress:
        made = plan.carry_out(Runtime.of(search | {"progress": progress}))
    with folder.staged() as stage:
        write_continuum(made, stage, answers)
    print_table(*step_cells(made))
    for line in (made.summary, *made.faults, *made.notes):
        typer.echo(line)
    typer.echo(f"Open {out / 'report.html'}")
