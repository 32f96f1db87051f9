"""`evosynth render`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from evosynth.cli import options, targets
from evosynth.cli.terminal import print_table, progress_display
from evosynth.common.errors import EvosynthError
from evosynth.copysynth import defaults

if TYPE_CHECKING:
    from evosynth.emergence.prototypes import RenderSettings

commands = typer.Typer()

RunNumber = Annotated[int, Option(metavar="K", help="Which run of emerge, as numbered in runs.csv.")]


@commands.command()
def render(
    folder: Annotated[Path, Argument(metavar="DIR", help="The output of `evosynth emerge`.")],
    run: RunNumber = 0,
    agent: Annotated[
        int | None, Option(metavar="K", help="One agent's vowels, from 0; by default the shared ones.")
    ] = None,
    snapshots: Annotated[bool, Option("--snapshots", help="Render the vowels of every stored time.")] = False,
    speaker: Annotated[
        str | None,
        Option(
            metavar="NAME|PATH",
            help="By default a male tract with tailored folds, or the agents' own body on --tract praat. "
            "Or auto, male, female, child, a Speaker file or a result's folder.",
        ),
    ] = None,
    f0: Annotated[float | None, Option(metavar="HZ", help="By default the speaker's usual pitch.")] = None,
    scale: Annotated[
        float | None,
        Option(metavar="X", help="Multiply the formants; by default to suit the speaker's size."),
    ] = None,
    duration: Annotated[
        float | None, Option(metavar="SECONDS", help="Of each vowel; 0.4 by default.")
    ] = None,
    engine: targets.EngineName = defaults.ENGINE,
    generations: targets.Generations = defaults.GENERATIONS,
    seed: options.Seed = defaults.SEED,
    jobs: options.Jobs = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Have Praat say the vowels that emerged in a population."""
    from evosynth.emergence.prototypes import RenderSettings

    settings = RenderSettings.of(
        {},
        run=run,
        agent=agent,
        snapshots=snapshots,
        speaker=speaker,
        f0=f0,
        scale=scale,
        duration=duration,
        engine=engine,
        generations=generations,
    )
    out = out or options.default_out(f"{folder.resolve().name}-run-{run}")
    if out.resolve() == folder.resolve():
        raise EvosynthError(f"{out} holds the runs themselves; choose another --out.")
    render_into(out, folder, settings, seed=seed, jobs=jobs, overwrite=overwrite)


def render_into(
    out: Path, folder: Path, settings: "RenderSettings", *, seed: int, jobs: int | None, overwrite: bool
) -> None:
    from evosynth.common.workers import job_count
    from evosynth.emergence.rendering import Recital
    from evosynth.report.rendering import rendering_folder, save_rendering, vowel_cells

    recital = Recital.of(folder, settings, seed=seed)
    rendering_folder(out, recital, overwrite=overwrite)  # Refuses before the work, if at all.
    with progress_display() as progress:
        rendering = recital.carry_out(jobs=job_count(jobs), progress=progress)
    save_rendering(rendering, out, overwrite=overwrite)
    print_table(*vowel_cells(rendering))
    for line in (f"The median error of F1–F3 is {rendering.median_error:.2%}.", *rendering.notes):
        typer.echo(line)
    typer.echo(f"Open {out / 'report.html'}")
