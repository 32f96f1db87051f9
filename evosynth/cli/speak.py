"""`evosynth speak`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from evosynth.cli import options, targets
from evosynth.cli.terminal import print_table, progress_display
from evosynth.common.errors import EvosynthError
from evosynth.copysynth import defaults

if TYPE_CHECKING:
    from evosynth.copysynth.speak import SpeakOptions
    from evosynth.results.result import FitResult

commands = typer.Typer()

_LONGEST_NAME = 100


@commands.command()
def speak(
    result: Annotated[Path, Argument(help="The folder of any fitted sound.")],
    values: Annotated[
        list[str] | None, Option("--set", metavar="MUSCLE=VALUE", help="From -1 to 1. May be repeated.")
    ] = None,
    shift: Annotated[
        list[str] | None, Option(metavar="MUSCLE=DELTA", help="Add to a muscle throughout. May be repeated.")
    ] = None,
    speaker: Annotated[
        str | None,
        Option(metavar="NAME|PATH", help="male, female, child, a Speaker file or a result's folder."),
    ] = None,
    f0: Annotated[float | None, Option(metavar="HZ", help="The pitch at the middle.")] = None,
    duration: Annotated[float | None, Option(metavar="SECONDS", help="Stretch the whole to this.")] = None,
    sweep: Annotated[
        list[str] | None, Option(metavar="MUSCLE=LOW:HIGH", help="Make a row of sounds along one muscle.")
    ] = None,
    steps: Annotated[
        int | None, Option(metavar="N", help=f"Of --sweep; {defaults.STEPS} by default.")
    ] = None,
    ceiling: Annotated[
        float | None, Option(metavar="HZ", help="The formant ceiling; the result's, scaled with the speaker.")
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="N", help="Of Praat's noise; the result's by default.")
    ] = None,
    jobs: options.Jobs = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Have Praat say a result again, with other muscles, body, pitch or duration."""
    if steps is not None and not sweep:
        raise EvosynthError("--steps applies only to --sweep.")
    if len(sweep or ()) > 1:
        raise EvosynthError("Only one muscle can be swept at a time.")
    swept = targets.parse_assignments(sweep, 2, "MUSCLE=LOW:HIGH, as in Masseter=-0.5:0.2")
    given: SpeakOptions = {
        "set": _by_muscle(values, "MUSCLE=VALUE, as in Masseter=-0.5"),
        "shift": _by_muscle(shift, "MUSCLE=DELTA, as in Masseter=-0.2"),
        "speaker": speaker,
        "f0": f0,
        "duration": duration,
        "ceiling": ceiling,
        "seed": seed,
    }

    from evosynth.copysynth import speak as speaking
    from evosynth.copysynth.vowels import stored_result
    from evosynth.report.saving import save
    from evosynth.report.speak import sweep_cells

    earlier = stored_result(result)
    words = [earlier.name[:60], *speaking.checked_changes(earlier, given).phrases, *(sweep or ())]
    name = "-".join(words if words[1:] else [*words, "again"]).replace(" ", "")
    out = out or options.default_out(name[:_LONGEST_NAME])
    if not swept:
        with progress_display() as progress:
            said = speaking.speak(earlier, progress=progress, **given)
        save(said, out, overwrite=overwrite)
        _print(said, earlier)
    for muscle, (low, high) in swept.items():
        count = defaults.STEPS if steps is None else steps
        with progress_display() as progress:
            row = speaking.sweep(
                earlier, muscle, low, high, steps=count, jobs=jobs, progress=progress, **given
            )
        save(row, out, overwrite=overwrite)
        print_table(*sweep_cells(row))
        for note in row.notes:
            typer.echo(note)
    typer.echo(f"Open {out / 'report.html'}")


def _by_muscle(texts: list[str] | None, form: str) -> dict[str, float]:
    found = targets.parse_assignments(texts, 1, form)
    if len(found) < len(texts or ()):
        raise EvosynthError(f"A muscle is given twice in {', '.join(texts or ())}.")
    return {name: value for name, (value,) in found.items()}


def _print(said: "FitResult", earlier: "FitResult") -> None:
    from evosynth.report.speak import change_cells, warnings_about

    if said.settings == earlier.settings:
        typer.echo("Praat gave the very same sound.")
        return
    print_table(*change_cells(said))
    for warning in warnings_about(said):
        typer.echo(warning)
