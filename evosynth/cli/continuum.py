"""`evosynth continuum`."""

from typing import Annotated

import typer
from typer import Argument, Option

from evosynth.cli import options, targets
from evosynth.cli.terminal import print_table, progress_display
from evosynth.copysynth import defaults

commands = typer.Typer()

End = Annotated[str, Argument(help="A recording, a fit's folder, a ready target, or F0,F1,F2,F3.")]
_LONGEST_NAME = 60


@commands.command()
def continuum(
    context: typer.Context,
    a: End,
    b: End,
    steps: Annotated[int, Option(metavar="N", help="With both ends.")] = defaults.STEPS,
    space: Annotated[
        str, Option(metavar="bark|muscle", help="Equal steps in F1 and F2, or in the muscles.")
    ] = defaults.SPACE,
    f0: Annotated[float | None, Option(metavar="HZ", help="Midway between the ends by default.")] = None,
    duration: Annotated[
        float | None, Option(metavar="SECONDS", help="Midway between the ends by default.")
    ] = None,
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
    """Make evenly spaced steps between two vowels, for a listening test."""
    from evosynth.copysynth.settings import ContinuumSettings, Run
    from evosynth.copysynth.vowels import find_vowel

    search = targets.search_options(context)
    settings = ContinuumSettings.of(
        search, steps=steps, space=space.lower(), f0=f0, duration=duration, ceiling=ceiling
    )
    first, last = find_vowel(a), find_vowel(b)

    from evosynth.copysynth.continuum import ContinuumPlan
    from evosynth.report.continuum import continuum_folder, response_labels, step_cells, write_continuum

    plan = ContinuumPlan.between(first, last, settings, seed=seed)
    answers = response_labels(
        plan.names, None if labels is None else tuple(map(str.strip, labels.split(",")))
    )
    out = out or options.default_out("-to-".join(name[:_LONGEST_NAME] for name in plan.names))
    folder = continuum_folder(out, plan.request, answers, overwrite=overwrite)
    with progress_display() as progress:
        made = plan.carry_out(Run.of(search | {"progress": progress}))
    with folder.staged() as stage:
        write_continuum(made, stage, answers)
    print_table(*step_cells(made))
    for line in (made.summary, *made.faults):
        typer.echo(line)
    typer.echo(f"Open {out / 'report.html'}")
