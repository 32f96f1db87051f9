"""`evosynth emerge`: the two population models."""

import os
import re
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from evosynth.cli import targets
from evosynth.cli.options import Jobs, Out, Overwrite, Scheduler, Seed, Timeout, default_out
from evosynth.cli.render import render_into
from evosynth.cli.terminal import print_table, progress_display
from evosynth.common.errors import EvosynthError

commands = typer.Typer(help="Grow vowel systems in populations of agents.", no_args_is_help=True)


def _count(text: str) -> Any:
    return Option(metavar="N", help=text)


def _amount(text: str) -> Any:
    return Option(metavar="X", help=text)


_BODIES = "Bodies, with --tract praat"
Agents = Annotated[int, _count("Size of the population.")]
Runs = Annotated[int, _count("Independent populations, for each condition of a sweep.")]
Snapshots = Annotated[int, _count("Times after the start at which the vowels are kept.")]
Sweeps = Annotated[
    list[str] | None,
    Option(metavar="NAME=A,B,...", help="Try these values of any setting. Repeat it for a grid."),
]
Render = Annotated[
    bool,
    Option("--render", help="Also have Praat say the first run's shared vowels, in the subfolder render."),
]
Speakers = Annotated[
    list[str] | None,
    Option(
        "--speakers",
        "--speaker",
        metavar="A+B...",
        help="Bodies that the agents take in turn: men (the default), women, children, a batch's folder, "
        "a Speaker file or a result's folder.",
        rich_help_panel=_BODIES,
    ),
]
BodySize = Annotated[
    float,
    Option("--body-size", "--size", metavar="X", help="Multiply every body's size.", rich_help_panel=_BODIES),
]
Hearing = Annotated[
    str,
    Option(metavar="normalised|raw", help="Whether listeners allow for the talker.", rich_help_panel=_BODIES),
]
Fix = Annotated[
    list[str] | None,
    Option(metavar="MUSCLE=VALUE", help="Hold a muscle still. May be repeated.", rich_help_panel=_BODIES),
]
Bounds = Annotated[
    list[str] | None,
    Option(
        "--bound",
        metavar="MUSCLE=LOW:HIGH",
        help="Bound a muscle, or `all`. May be repeated.",
        rich_help_panel=_BODIES,
    ),
]
Effort = Annotated[
    float,
    Option(
        metavar="WEIGHT",
        help="A further cost on leaving the rest posture; 1 is moderate.",
        rich_help_panel=_BODIES,
    ),
]
F3Weight = Annotated[float | None, _amount("The ear hears F2 at 0, and the effective second formant at 1.")]
StartFrom = Annotated[
    Path | None,
    Option(metavar="TABLE", help="Begin with measured vowels (talker, label, f1, f2), such as a batch's."),
]
Languages = Annotated[
    Path | None, Option(metavar="TABLE", help="Compare with measured systems (language, vowel, f1, f2).")
]
_SWEPT_AS = {"bound": "bounds", "size": "body_size", "speaker": "speakers"}


def _parse_speakers(texts: list[str]) -> list[str]:
    """Names joined by a plus or a comma. A path that exists is taken whole."""
    parts = (part for text in texts for part in ([text] if os.path.exists(text) else re.split("[+,]", text)))  # noqa: PTH110  (Path raises on a long word.)
    return [part.strip() for part in parts if part.strip()]


_PARSERS: dict[str, Any] = {
    "speakers": _parse_speakers,
    "fix": targets.parse_fix,
    "bounds": targets.parse_bounds,
}


def _swept_value(name: str, text: str) -> object:
    if name == "speakers":
        return _parse_speakers([text])
    if name in _PARSERS:  # A plus before a letter joins limits; any other is a number's.
        return _PARSERS[name]([] if text.lower() == "none" else re.split(r"\+(?=\s*[A-Za-z])", text))
    return ("0" + text if text.startswith(".") else text).lower()


def _parse_sweep(sweeps: list[str]) -> dict[str, list[object]]:
    grid = {}
    for text in sweeps:
        name, equals, values = text.partition("=")
        name = name.strip().lstrip("-").replace("-", "_").lower()
        name = _SWEPT_AS.get(name, name)
        if not equals:
            raise EvosynthError(f"--sweep needs a name and values, such as agents=5,10,20, not {text!r}.")
        if name in grid:
            raise EvosynthError(f"--sweep names {name} twice; give its values in one list.")
        parts = values.split(",") if name in _PARSERS else values.replace(",", " ").split()
        grid[name] = [_swept_value(name, part.strip()) for part in parts if part.strip()]
    return grid


def _emerge(model: str, options: dict[str, Any]) -> None:
    """Run a model with a command's options, which bear the names of its settings."""
    from evosynth.emergence.settings import Imitation, Neural

    kind = Imitation if model == "imitation" else Neural
    options = options | {name: parse(options[name] or []) for name, parse in _PARSERS.items()}
    settings = kind(**{name: options[name] for name in kind.__struct_fields__})
    sweep = _parse_sweep(options["sweep"] or [])

    from evosynth.emergence.design import make_design

    design = make_design(
        settings, sweep=sweep, **{name: options[name] for name in ("runs", "seed", "start_from", "languages")}
    )
    out, overwrite = Path(options["out"] or default_out(model)), options["overwrite"]

    from evosynth.emergence.experiment import carry_out
    from evosynth.report.emergence import RENDERED, experiment_folder, summaries, write_experiment

    also = (RENDERED,) if options["render"] else ()
    inputs = filter(
        None, [options["start_from"], *(name for each in design.conditions for name in each.speakers)]
    )
    experiment_folder(out, design, overwrite=overwrite, also=also, inputs=inputs)  # Refuses before the work.
    if options["render"]:
        from evosynth.emergence.prototypes import RenderSettings, require_formants

        require_formants(design.conditions[0], "Run 0")
    with progress_display() as progress:
        experiment = carry_out(
            design, progress=progress, **{name: options[name] for name in ("jobs", "scheduler", "timeout")}
        )

    write_experiment(experiment, out, overwrite=overwrite, links_sounds=options["render"])
    for header, rows in summaries(experiment):
        print_table(header, rows)
    typer.echo(f"Wrote {out / 'report.html'}")
    if options["render"]:
        # Claimed, so that it goes when other runs replace these.
        with experiment_folder(out, design, overwrite=overwrite).claimed(RENDERED):
            seed, jobs = design.seed % 2**31, options["jobs"]
            render_into(out / RENDERED, out, RenderSettings(), seed=seed, jobs=jobs, overwrite=overwrite)


@commands.command()
def imitation(
    context: typer.Context,
    tract: Annotated[
        str, Option(metavar="realistic|praat", help="De Boer's polynomials, or Praat's muscles and tube.")
    ] = "realistic",
    agents: Agents = 20,
    games: Annotated[int, _count("Imitation games in all.")] = 2000,
    noise: Annotated[float, _amount("Range of the noise on each formant: 0.1 is 10%.")] = 0.1,
    runs: Runs = 1,
    sweep: Sweeps = None,
    start_from: StartFrom = None,
    languages: Languages = None,
    speakers: Speakers = None,
    body_size: BodySize = 1.0,
    hearing: Hearing = "normalised",
    fix: Fix = None,
    bounds: Bounds = None,
    effort: Effort = 0.0,
    f3_weight: F3Weight = None,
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
    f2_weight: Annotated[float | None, _amount("Of the second formant in a squared distance.")] = None,
    focalisation: Annotated[float | None, _amount("Preference for vowels in which formants meet.")] = None,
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
        str,
        Option(metavar="abstract|realistic|praat", help="A bare square, de Boer's polynomials, or Praat's."),
    ] = "realistic",
    agents: Agents = 20,
    interactions: Annotated[
        int | None, _count("Interactions in all; by default 1000 per agent (100 if known-inverse).")
    ] = None,
    runs: Runs = 1,
    sweep: Sweeps = None,
    start_from: StartFrom = None,
    languages: Languages = None,
    speakers: Speakers = None,
    body_size: BodySize = 1.0,
    hearing: Hearing = "normalised",
    fix: Fix = None,
    bounds: Bounds = None,
    effort: Effort = 0.0,
    f3_weight: F3Weight = None,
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
