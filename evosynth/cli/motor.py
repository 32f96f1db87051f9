"""`evosynth motor`: the forward dynamics of Hirayama et al. (1991)."""

from pathlib import Path
from typing import Annotated, Any, cast

import typer
from typer import Argument, Option, echo

from evosynth.cli import options
from evosynth.cli.terminal import print_table, progress_display
from evosynth.common.errors import EvosynthError
from evosynth.common.numerals import number_text

commands = typer.Typer(no_args_is_help=True, help="Learn how muscles move articulators, and plan movements.")

Model = Annotated[Path, Argument(metavar="MODEL", help="A folder written by motor train.")]
_SIMULATED = "The model learnt from a simulated plant."


@commands.command()
def train(
    table: Annotated[
        Path,
        Argument(
            metavar="TABLE", help="Has trial, time, emg_<muscle>… and pos_<articulator>…; or: simulated"
        ),
    ],
    method: Annotated[str, Option(metavar="rollout|one-step", help="one-step is the paper's.")] = "rollout",
    hidden: Annotated[int, Option(metavar="N", help="Hidden units.")] = 16,
    history: Annotated[float, Option(metavar="SECONDS", help="Of past EMG, for rollouts.")] = 0.1,
    steps: Annotated[int, Option(metavar="N", help="Of descent; one-step takes five for each.")] = 600,
    folds: Annotated[int, Option(metavar="N", help="Blocks of trials, each held out once.")] = 4,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Train a forward model, and score it running free on held-out trials."""
    from evosynth.motor.model import MotorSettings
    from evosynth.motor.training import find_trials, train_motor
    from evosynth.report.motor import motor_folder, save_motor

    settings = MotorSettings(
        method=cast(Any, method), hidden=hidden, history=history, steps=steps, folds=folds, seed=seed
    )
    trials, out = find_trials(table), out or options.default_out(f"motor-{table.stem}")
    motor_folder(out, trials.digest, settings, overwrite=overwrite)
    with progress_display() as progress:
        model = train_motor(trials, settings, jobs=jobs, progress=progress)
    save_motor(model, out, overwrite=overwrite)
    rows = [
        [label, *(f"{value:.3f}" for value in (score.mean, *score.by_articulator.values()))]
        for label, score in model.record.scores.labelled().items()
    ]
    print_table(["held-out R²", "mean", *model.articulators], rows)
    if model.record.simulated:
        echo(_SIMULATED)
    echo(f"Open {out / 'report.html'}")


@commands.command()
def probe(
    model: Model, json: options.Json = False, seed: options.Seed = 0, jobs: options.Jobs = None
) -> None:
    """Release each articulator, and step up each muscle. No seed or number of jobs changes the result."""
    from evosynth.common.records import to_json
    from evosynth.motor.model import load_motor
    from evosynth.motor.probing import probe_motor

    loaded = load_motor(model)
    found = probe_motor(loaded).articulators
    if json:
        echo(to_json(found), nl=False)
        return
    print_table(
        ["release", "frequency (Hz)", "damping", "R² of the spring", "rest"],
        [
            [name, f"{d.frequency:.2f}", f"{d.damping:.3f}", f"{d.fit:.3f}", f"{d.rest:.3g}"]
            for name, d in found.items()
        ],
    )
    if len(found) > 1:
        echo()
        swings = [
            [name, *(number_text(d.couplings.get(other, 1), "{:+.2f}") for other in found)]
            for name, d in found.items()
        ]
        print_table(["swing on releasing", *found], swings)
    echo()
    shifts = [
        [muscle, *(number_text(d.steps[muscle].shift, "{:+.3g}") for d in found.values())]
        for muscle in loaded.muscles
    ]
    print_table(["shift after a step in", *found], shifts)
    for name in (name for name, dynamics in found.items() if not dynamics.settles):
        echo(f"{name} does not come to rest in the model, so its frequency and damping describe no spring.")
    if loaded.record.simulated:
        echo(_SIMULATED)


@commands.command()
def plan(
    model: Model,
    via_points: Annotated[
        Path, Argument(metavar="VIA_POINTS", help="A table with time and pos_<articulator>…")
    ],
    smoothness: Annotated[float, Option(metavar="WEIGHT", help="More gives up accuracy for it.")] = 1e-4,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Turn via-points into smooth, non-negative commands. No seed or number of jobs changes a plan."""
    from evosynth.motor.planning import REACHED, plan_movement
    from evosynth.report.motor import save_plan

    out = out or options.default_out(f"plan-{via_points.stem}")
    with progress_display() as progress:
        found = plan_movement(model, via_points, smoothness=smoothness, progress=progress)
    save_plan(found, out, overwrite=overwrite)
    rows = [
        [name, f"{movement.worst_miss:.1%}", f"{movement.change:.3g}", f"{movement.travel:.3g}"]
        for name, movement in (("smooth", found.smooth), ("stepwise", found.stepwise))
    ]
    print_table(["commands", "worst miss", "squared change", "absolute change"], rows)
    if found.smooth.worst_miss > REACHED:
        echo("Not every via-point is reached: allow more time, a smaller movement or less --smoothness.")
    echo(f"Open {out / 'report.html'}")


@commands.command()
def speak(
    model: Model,
    vowels: Annotated[
        list[str], Argument(metavar="VOWEL...", help="Folders of fits, or any targets of fit.")
    ],
    rate: Annotated[
        list[float] | None,
        Option(metavar="N", help="Vowels a second; may be repeated. 2, 4 and 8 by default."),
    ] = None,
    effort: Annotated[float, Option(metavar="WEIGHT", help="The cost of changing a command.")] = 0.01,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Plan a movement through vowels, and have Praat say it at several rates."""
    from evosynth.motor.model import load_motor
    from evosynth.motor.speaking import RATES, speak_request, speech_request
    from evosynth.report.motor import save_speech, speech_folder

    loaded, out = load_motor(model), out or options.default_out("speech")
    request = speech_request(vowels, rates=rate or RATES, effort=effort, seed=seed)
    speech_folder(out, loaded, request.identity, overwrite=overwrite)
    with progress_display() as progress:
        speech = speak_request(loaded, request, jobs=jobs, progress=progress)
    save_speech(speech, out, overwrite=overwrite)
    rows = [
        [f"{each.rate:g} a second", *(f"{bark:.2f}" for bark in (*each.undershoot, each.undershoot.mean()))]
        for each in speech.utterances
    ]
    print_table(["undershoot (Bark)", *speech.names, "mean"], rows)
    if speech.breaks:
        echo("The voice breaks, and the report says at which rates; try another --seed.")
    if loaded.record.simulated:
        echo(_SIMULATED)
    echo(f"Open {out / 'report.html'}")


@commands.command()
def simulate(
    articulator: Annotated[
        list[str] | None, Option(metavar="NAME=HZ:DAMPING", help="As in jaw=2:0.3; may be repeated.")
    ] = None,
    trials: Annotated[int, Option(metavar="N")] = 24,
    duration: Annotated[float, Option(metavar="SECONDS", help="Of each trial.")] = 5.0,
    position_noise: Annotated[float, Option(metavar="SHARE", help="Of the standard deviation.")] = 0.02,
    emg_noise: Annotated[float, Option(metavar="SHARE", help="Of the standard deviation.")] = 0.1,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write trials of a simulated plant, as a table that motor train reads."""
    from evosynth.common.folders import OutputFolder
    from evosynth.common.tables import write_table
    from evosynth.motor.plant import ARTICULATORS, simulate_plant

    springs = dict(map(_spring, articulator)) if articulator else ARTICULATORS
    made = simulate_plant(
        springs,
        trials=trials,
        duration=duration,
        position_noise=position_noise,
        emg_noise=emg_noise,
        seed=seed,
    )
    out = out or options.default_out("plant")
    with OutputFolder(out, {"plant": made.digest}, overwrite=overwrite).staged() as stage:
        write_table(stage / "simulated.csv", made.table())
    echo(f"Wrote {out / 'simulated.csv'}")


def _spring(text: str) -> tuple[str, tuple[float, float]]:
    try:
        name, numbers = text.split("=")
        frequency, damping = map(float, numbers.split(":"))
    except ValueError as error:
        raise EvosynthError(f"{text!r} does not have the form NAME=HZ:DAMPING, as in jaw=2:0.3.") from error
    return name.strip(), (frequency, damping)
