"""`evosynth emerge`: the two population models."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from evosynth.cli.options import Jobs, Out, Overwrite, Scheduler, Seed, default_out
from evosynth.cli.render import render_into
from evosynth.cli.terminal import print_table, progress_display
from evosynth.common.errors import EvosynthError

commands = typer.Typer(help="Grow vowel systems in populations of agents.", no_args_is_help=True)


def _count(text: str) -> Any:
    return Option(metavar="N", help=text)


def _amount(text: str) -> Any:
    return Option(metavar="X", help=text)


Agents = Annotated[int, _count("Size of the population.")]
Runs = Annotated[int, _count("Independent populations, for each condition of a sweep.")]
Snapshots = Annotated[int, _count("Times after the start at which the vowels are kept.")]
Sweep = Annotated[
    list[str] | None,
    Option(metavar="NAME=A,B,...", help="Try these values of any setting. Repeat it for a grid."),
]
Timeout = Annotated[
    float | None, Option(metavar="SECONDS", help="Replace a worker that spends longer on one run.")
]
Render = Annotated[
    bool,
    Option("--render", help="Also have Praat say the first run's shared vowels, in the subfolder render."),
]
_RENDERED = "render"


def _parse_sweep(sweeps: list[str]) -> dict[str, list[str]]:
    grid = {}
    for text in sweeps:
        name, equals, values = text.partition("=")
        name = name.strip().lstrip("-").replace("-", "_").lower()
        if not equals:
            raise EvosynthError(f"--sweep needs a name and values, such as agents=5,10,20, not {text!r}.")
        if name in grid:
            raise EvosynthError(f"--sweep names {name} twice; give its values in one list.")
        grid[name] = [_spelt_in_full(value.lower()) for value in values.replace(",", " ").split()]
    return grid


def _spelt_in_full(value: str) -> str:
    return "0" + value if value.startswith(".") else value


def _emerge(model: str, options: dict[str, Any]) -> None:
    """Run a model with a command's options, which bear the names of its settings."""
    from evosynth.emergence.settings import Imitation, Neural

    kind = Imitation if model == "imitation" else Neural
    settings = kind(**{name: options[name] for name in kind.__struct_fields__})
    sweep = _parse_sweep(options["sweep"] or [])

    from evosynth.emergence.experiment import carry_out, make_plan

    plan = make_plan(settings, runs=options["runs"], sweep=sweep, seed=options["seed"])
    out = Path(options["out"] or default_out(model))

    from evosynth.emergence.tables import summary_table
    from evosynth.report.emergence import experiment_folder, summary_cells, write_experiment

    also = (_RENDERED,) if options["render"] else ()
    experiment_folder(out, plan, overwrite=options["overwrite"], also=also)  # Refuses before the work.
    if options["render"]:
        from evosynth.emergence.prototypes import RenderSettings, require_formants

        require_formants(plan.conditions[0], "Run 0")
    with progress_display() as progress:
        experiment = carry_out(
            plan,
            jobs=options["jobs"],
            scheduler=options["scheduler"],
            timeout=options["timeout"],
            progress=progress,
        )

    write_experiment(experiment, out, overwrite=options["overwrite"])
    summary = summary_table(experiment)
    if plan.swept:  # Standard deviations as well would not fit a terminal.
        summary = summary.filter(regex="(?<!_sd)$")
    print_table(*summary_cells(summary, plan.swept))
    typer.echo(f"Wrote {out / 'report.html'}")
    if options["render"]:
        # Claimed, so that it goes when other runs replace these.
        seed, jobs, overwrite = plan.seed % 2**31, options["jobs"], options["overwrite"]
        with experiment_folder(out, plan, overwrite=overwrite).claimed(_RENDERED):
            render_into(out / _RENDERED, out, RenderSettings(), seed=seed, jobs=jobs, overwrite=overwrite)


@commands.command()
def imitation(
    context: typer.Context,
    agents: Agents = 20,
    games: Annotated[int, _count("Imitation games in all.")] = 2000,
    noise: Annotated[float, _amount("Range of the noise on each formant: 0.1 is 10%.")] = 0.1,
    runs: Runs = 1,
    sweep: Sweep = None,
    step: Annotated[float, _amount("Step of hill climbing in the articulatory cube.")] = 0.03,
    merge_factor: Annotated[float, _amount("Vowels merge within this many times the noise's blur.")] = 0.8,
    merge_radius: Annotated[float, _amount("Vowels also merge within this distance in the cube.")] = 0.17,
    invention: Annotated[float, _amount("Chance that a player invents a vowel.")] = 0.01,
    cleaning: Annotated[float, _amount("Chance that a player discards its bad vowels.")] = 0.1,
    discard_below: Annotated[float, _amount("Success rate below which a vowel is bad.")] = 0.7,
    trial_uses: Annotated[int, _count("Uses for which a new vowel is safe from discarding.")] = 5,
    split_above: Annotated[float, _amount("A failure adds a vowel if the used one scores more.")] = 0.5,
    turnover: Annotated[float, _amount("Chance in each game that a newcomer replaces an agent.")] = 0.0,
    turnover_after: Annotated[int, _count("Games before turnover starts.")] = 0,
    snapshots: Snapshots = 10,
    render: Render = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    timeout: Timeout = None,
    out: Out = None,
    overwrite: Overwrite = False,
) -> None:
    """Play de Boer's imitation game."""
    _emerge("imitation", context.params)


@commands.command()
def neural(
    context: typer.Context,
    variant: Annotated[
        str, Option(metavar="full|known-inverse", help="Two maps with learnt weights, or one quick map.")
    ] = "full",
    tract: Annotated[
        str, Option(metavar="abstract|realistic", help="Only the realistic tract has formants.")
    ] = "realistic",
    agents: Agents = 20,
    interactions: Annotated[
        int | None, _count("Interactions in all; by default 1000 per agent (100 if known-inverse).")
    ] = None,
    runs: Runs = 1,
    sweep: Sweep = None,
    neurons: Annotated[int, _count("Neurons in each map.")] = 500,
    sigma: Annotated[float | None, _amount("Width of the tuning; by default 0.06 to 0.08.")] = None,
    motor_sigma: Annotated[float | None, _amount("Width in the motor map; by default follows sigma.")] = None,
    sigma_spread: Annotated[float, _amount("Standard deviation of log sigma between runs.")] = 0.0,
    rate: Annotated[float | None, _amount("Learning rate; by default 0.08 (0.4 if known-inverse).")] = None,
    private: Annotated[bool, Option("--private", help="Agents hear only themselves.")] = False,
    until_plateau: Annotated[
        bool, Option("--until-plateau", help="Stop when entropy levels out, or at --interactions.")
    ] = False,
    plateau_tolerance: Annotated[float, _amount("Change of entropy, in bits, that counts as level.")] = 0.02,
    between: Annotated[int | None, _count("Sounds heard between two targets; by default none.")] = None,
    dwell: Annotated[float, _amount("How many times longer a target lasts than a sound between.")] = 1.0,
    steadiness: Annotated[
        float, _amount("Learn little from sounds that move further than this in a step; 0 is off.")
    ] = 0.0,
    printed: Annotated[
        bool, Option("--printed", help="Default to the paper's constants and rules, which give no system.")
    ] = False,
    weight_rule: Annotated[
        str | None, Option(metavar="overwrite|covariance|frozen", help="How weights learn.")
    ] = None,
    motor_rule: Annotated[
        str | None, Option(metavar="winner|printed", help="How hearing excites the motor map.")
    ] = None,
    own_sounds: Annotated[
        bool | None, Option("--own-sounds/--no-own-sounds", help="Whether speaking moves one's own maps.")
    ] = None,
    snapshots: Snapshots = 10,
    render: Render = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    timeout: Timeout = None,
    out: Out = None,
    overwrite: Overwrite = False,
) -> None:
    """Run Oudeyer's coupled neural maps."""
    _emerge("neural", context.params)
