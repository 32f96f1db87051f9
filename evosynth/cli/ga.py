"""`evosynth ga` and `evosynth study`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from evosynth.cli import options, targets
from evosynth.cli.terminal import print_table, resumable_progress

commands = typer.Typer()

CHECKPOINT, CHECKPOINTS = "checkpoint.jsonl", "checkpoints"


def _choice(text: str) -> Any:
    return Option(metavar="NAME", help=text)


def _number(text: str) -> Any:
    return Option(metavar="N", help=text)


@commands.command()
def ga(
    recording: targets.Recording = None,
    formants: targets.Formants = None,
    preset: Annotated[str | None, _choice("paper-1, paper-2 or paper-3 (the default).")] = None,
    config: Annotated[
        Path | None, Option(metavar="FILE.toml", help="Settings; options override them.")
    ] = None,
    method: Annotated[str | None, _choice("genetic, elitism, random or cma-es.")] = None,
    population: Annotated[int | None, _number("Individuals in a generation; 75.")] = None,
    generations: Annotated[int | None, _number("After the random generation 0; 50.")] = None,
    budget: Annotated[int | None, _number("Candidates to score, in place of --generations.")] = None,
    elite: Annotated[int | None, _number("How many of the best stay unchanged.")] = None,
    selection: Annotated[
        str | None, _choice("proportional, linear-rank, exponential-rank, tournament or sus.")
    ] = None,
    rank_pressure: Annotated[
        float | None, _number("The best's share under linear-rank, 1 to 2; 1.8.")
    ] = None,
    rank_base: Annotated[
        float | None, _number("Each rank's chance over that of the one above; 0.95.")
    ] = None,
    tournament_size: Annotated[int | None, _number("Individuals in a tournament; 3.")] = None,
    crossover: Annotated[str | None, _choice("one-point, two-point, uniform or none.")] = None,
    crossover_rate: Annotated[float | None, _number("The chance for each child; 1.")] = None,
    mutation: Annotated[str | None, _choice("gaussian, uniform or none.")] = None,
    mutation_rate: Annotated[float | None, _number("The chance for each gene; 0.1.")] = None,
    sigma: Annotated[
        float | None, _number("The size of a Gaussian mutation, or CMA-ES's first step; 0.25.")
    ] = None,
    fitness: Annotated[str | None, _choice("formants, mfcc or log-mel.")] = None,
    analysis: Annotated[str | None, _choice("praat, or fft for the paper's whole-sound peaks.")] = None,
    scale: Annotated[str | None, _choice("hz, cents, mel, bark or erb.")] = None,
    distance: Annotated[str | None, _choice("absolute, squared or euclidean.")] = None,
    weights: Annotated[str | None, Option(metavar="W0,W1,W2,W3", help="Of F0 and F1–F3; 1,1,1,1.")] = None,
    dtw: Annotated[bool | None, Option("--dtw/--no-dtw", help="Align spectra by time warping.")] = None,
    voice_breaks: Annotated[float | None, _number("The cost of frames without a pitch; 0.")] = None,
    intensity: Annotated[float | None, _number("The cost of a voice below 80 dB; 0.")] = None,
    wobble: Annotated[float | None, _number("The cost of an unsteady pitch; 0.")] = None,
    effort: Annotated[float | None, _number("The cost of muscle activity; 0, and 1 is moderate.")] = None,
    fix: targets.Fix = None,
    bound: targets.Bound = None,
    speaker: Annotated[str | None, _choice("male (the default), female or child.")] = None,
    engine: Annotated[str | None, _choice("What the search listens to: fast (the default) or praat.")] = None,
    duration: Annotated[float | None, Option(metavar="SECONDS", help="Of each synthesis; 0.5.")] = None,
    start: options.Start = None,
    end: options.End = None,
    at: options.At = None,
    channel: options.Channel = None,
    ceiling: options.Ceiling = None,
    pitch_floor: options.PitchFloor = None,
    pitch_ceiling: options.PitchCeiling = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Run the paper's genetic algorithms, or a variant, from random genes."""
    given = dict(locals())
    from evosynth.copysynth.target import MeasureOptions
    from evosynth.evolution.lab.presets import SETTING_NAMES, ga_settings

    parsed = {
        "weights": weights and weights.replace(",", " ").split(),
        "fix": targets.parse_fix(fix),
        "bounds": targets.parse_bounds(bound),
    }
    settings = ga_settings(config, {name: given.get(name) for name in SETTING_NAMES} | parsed)
    measuring = {name: given.get(name) for name in MeasureOptions.__annotations__}
    target = targets.chosen_target(recording, formants, **measuring | {"ceiling": settings.ceiling})

    from evosynth.common.workers import job_count
    from evosynth.evolution.lab.fitness import require_suitable
    from evosynth.evolution.lab.run import run_ga, run_identity
    from evosynth.report.study_run import run_folder, write_run

    require_suitable(target, settings)
    cores = job_count(jobs)
    out = out or options.default_out(f"{target.name}-{preset or (config.stem if config else 'ga')}")
    folder = run_folder(out, run_identity(target, settings, seed), overwrite=overwrite)
    checkpoint = out / CHECKPOINT
    with folder.claimed(CHECKPOINT):
        if not folder.is_begun:
            checkpoint.unlink(missing_ok=True)
        with resumable_progress() as progress:
            run = run_ga(target, settings, seed=seed, jobs=cores, checkpoint=checkpoint, progress=progress)
        with folder.staged() as stage:
            write_run(run, stage)
        checkpoint.unlink()
    typer.echo(
        f"The lowest error in the search was {run.best:,.5g}, after {run.history[-1].syntheses:,} syntheses. "
        "Praat made this from those genes:"
    )
    targets.print_result(run.result, out)


@commands.command()
def study(
    config: Annotated[
        str, Argument(metavar="CONFIG.toml", help="A study's file, or `paper` for the paper's.")
    ],
    seed: Annotated[int, Option(min=0, metavar="N", help="Added to each of the study's seeds.")] = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    timeout: options.Timeout = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Compare configurations of `ga` over targets and seeds, at equal budgets."""
    from evosynth.common.workers import require_timeout
    from evosynth.evolution.lab.plan import read_plan

    require_timeout(timeout)
    plan = read_plan(config, seed=seed)

    from evosynth.evolution.lab.study import forget_runs, run_study
    from evosynth.evolution.lab.tables import summary_table
    from evosynth.report.study import SUMMARY_HEADER, study_folder, summary_rows, write_study

    out = out or options.default_out(plan.name)
    folder = study_folder(out, plan, overwrite=overwrite)
    with folder.claimed(CHECKPOINTS), resumable_progress() as progress:
        if overwrite and not folder.is_begun:
            forget_runs(out / CHECKPOINTS)
        done = run_study(
            plan,
            jobs=jobs,
            scheduler=scheduler,
            timeout=timeout,
            checkpoints=out / CHECKPOINTS,
            progress=progress,
        )
        progress("Writing the results", 0, 1)
        with folder.staged() as stage:
            write_study(done, stage)
    for target, summary in summary_table(done).groupby("target", sort=False):
        typer.echo(f"Errors for {target}, as geometric means with 95% intervals:")
        print_table(SUMMARY_HEADER, summary_rows(summary))
    typer.echo(f"Open {out / 'report.html'}")
