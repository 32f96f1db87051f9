"""How commands take a target and limits on the muscles, and show a fitted sound."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option, echo

from evosynth.cli.terminal import print_table
from evosynth.common.errors import EvosynthError

if TYPE_CHECKING:
    from evosynth.copysynth.target import Target
    from evosynth.results.result import FitResult

Recording = Annotated[
    str | None, Argument(metavar="[RECORDING]", help="A sound file, or a name from `evosynth targets`.")
]
Formants = Annotated[
    str | None, Option(metavar="F0,F1,F2,F3", help="Match these frequencies, not a recording.")
]
SpeakerName = Annotated[
    str,
    Option(
        "--speaker",
        metavar="NAME|PATH",
        help="auto tailors a body to the voice. Or male, female, child, a Speaker file or a result's folder.",
    ),
]
Generations = Annotated[int, Option(metavar="N", help="The most in one attempt.")]
Label = Annotated[str | None, Option(metavar="VOWEL", help="IPA or ARPAbet; guides rounding and nasality.")]
Smoothness = Annotated[float, Option(metavar="WEIGHT", help="The cost on change of command.")]
EngineName = Annotated[
    str,
    Option(
        "--engine", metavar="fast|praat", help="What the search listens to. Praat always makes the result."
    ),
]
Fix = Annotated[
    list[str] | None, Option(metavar="MUSCLE=VALUE", help="Hold a muscle still. May be repeated.")
]
Bound = Annotated[
    list[str] | None, Option(metavar="MUSCLE=LOW:HIGH", help="Bound a muscle, or `all`. May be repeated.")
]
Effort = Annotated[
    float, Option(metavar="WEIGHT", help="A further cost on leaving the rest posture; 1 is moderate.")
]


def chosen_target(recording: str | None, formants: str | None, **measuring: Any) -> "Target":
    from evosynth.copysynth.target import Target, find_target

    if formants is not None and recording is None:
        return find_target(Target.typed(formants), **measuring)
    if recording is not None and formants is None:
        return find_target(recording, **measuring)
    raise EvosynthError(
        "Give either a recording or --formants F0,F1,F2,F3, such as --formants 120,500,1500,2500."
    )


def parse_assignments(texts: Iterable[str] | None, count: int, form: str) -> dict[str, list[float]]:
    assigned = {}
    for text in texts or ():
        name, _, values = text.partition("=")
        try:
            numbers = [float(value) for value in values.split(":")]
        except ValueError:
            numbers = []
        if len(numbers) != count:
            raise EvosynthError(f"{text!r} does not have the form {form}.")
        assigned[name.strip()] = numbers
    return assigned


def parse_fix(texts: Iterable[str] | None) -> dict[str, float]:
    return {
        name: value
        for name, (value,) in parse_assignments(texts, 1, "MUSCLE=VALUE, as in Masseter=-0.5").items()
    }


def parse_bounds(texts: Iterable[str] | None) -> dict[str, tuple[float, float]]:
    return {
        name: (low, high)
        for name, (low, high) in parse_assignments(texts, 2, "MUSCLE=LOW:HIGH, as in all=0:1").items()
    }


def search_options(context: Context) -> dict[str, Any]:
    """The options that every search takes, from a command that has them."""
    given = context.params
    named = {name: given[name] for name in ("seed", "speaker", "engine", "generations", "effort", "jobs")}
    return named | {"fix": parse_fix(given["fix"]), "bounds": parse_bounds(given["bound"])}


def measure_options(context: Context) -> dict[str, Any]:
    """Those of `measure` that a command has."""
    names = ("start", "end", "at", "point", "channel", "ceiling", "pitch_floor", "pitch_ceiling")
    return {name: context.params[name] for name in names if name in context.params}


def print_result(result: "FitResult", out: Path) -> None:
    from evosynth.results.folder import alternative_folder
    from evosynth.results.summary import cautions, comparison, verdict, voices

    for header, *rows in filter(None, (comparison(result), voices(result))):
        print_table(header, rows)
    echo(verdict(result))
    for number, alternative in enumerate(result.alternatives, start=1):
        echo(f"{alternative_folder(number)} is {verdict(alternative)}")
    for caution in cautions(result):
        echo(caution)
    echo(f"Open {out / 'report.html'}")
