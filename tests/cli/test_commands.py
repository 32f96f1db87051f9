import pytest
import typer

from evosynth.cli.app import app


def commands(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} ")
        elif name != "targets":
            yield pytest.param(command, id=prefix + name)


@pytest.mark.parametrize("command", list(commands(typer.main.get_command(app))))
def test_a_command_that_computes_takes_a_seed_and_jobs(command):
    assert {"seed", "jobs"} <= {parameter.name for parameter in command.params}
