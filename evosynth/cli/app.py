"""The `evosynth` command."""

import io
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from evosynth import __version__
from evosynth.cli import batch, continuum, copy, emerge, fit, ga, glide, ground, measure, motor, render, speak
from evosynth.cli.sparing import spare_inputs
from evosynth.cli.terminal import INTERRUPTED
from evosynth.common.errors import EvosynthError
from evosynth.common.pools import ONE_THREAD

# Plain help, because importing rich would double the time that --help takes.
app = typer.Typer(
    add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)
for module in (fit, measure, batch, ga, glide, copy, speak, continuum, render):
    app.add_typer(module.commands)
app.add_typer(emerge.commands, name="emerge")
app.add_typer(motor.commands, name="motor")
app.add_typer(ground.commands, name="ground")
spare_inputs(app)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"evosynth {__version__}")
        raise typer.Exit


@app.callback()
def _evosynth(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Evolve the muscle settings that make Praat's articulatory synthesiser say a vowel."""


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Bad input gives 2 and one sentence."""
    try:
        # On Windows, Typer would take a regular expression such as ".*" for a pattern of file names.
        return int(
            app(arguments, prog_name="evosynth", standalone_mode=False, windows_expand_args=False) or 0
        )
    except EvosynthError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename or 'A file'} could not be used: {error.strerror or error}."
    except typer.TyperException as error:
        message = error.format_message()
    typer.echo(message, err=True)
    return 2


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Not every terminal has IPA symbols.
        sys.stdout.reconfigure(errors="backslashreplace")
    os.environ.update(ONE_THREAD)
    status = run()
    if status == INTERRUPTED and "jax" in sys.modules:
        os._exit(status)  # XLA crashes if the interpreter shuts down while it compiles.
    sys.exit(status)
