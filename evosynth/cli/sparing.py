"""Every path on a command line counts as an input, so that no command can replace what it reads."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperArgument, TyperCommand

_SHIPPED = ("paper", "simulated", "auto", "male", "female", "child")


class _SparingCommand(TyperCommand):
    def invoke(self, ctx: Any) -> Any:
        from evosynth.common.folders import reading

        with reading(self._inputs(ctx.params) if "out" in ctx.params else ()):
            return super().invoke(ctx)

    def _inputs(self, values: dict[str, Any]) -> Iterator[Path]:
        for parameter in self.params:
            value = None if parameter.name == "out" else values.get(parameter.name or "")
            takes_folders = isinstance(parameter, TyperArgument) or parameter.name == "speaker"
            for word in value if isinstance(value, list | tuple) else [value]:
                if isinstance(word, str | Path) and _is_path(str(word), takes_folders):
                    yield Path(word)


def _is_path(word: str, takes_folders: bool) -> bool:
    """In `fit es-a --speaker child --out child`, no word names an input, whatever folders there are."""
    if not os.path.isdir(word):  # noqa: PTH112  (Path raises on a word too long for a name.)
        return os.path.isfile(word)  # noqa: PTH113
    if Path(word).name != word:
        return True
    from evosynth.copysynth.target import ready_targets

    return takes_folders and word not in (*_SHIPPED, *ready_targets())


def spare_inputs(app: typer.Typer) -> None:
    """Apply to every command of `app`, in its groups too."""
    for command in app.registered_commands:
        command.cls = _SparingCommand
    for group in app.registered_groups:
        if group.typer_instance:
            spare_inputs(group.typer_instance)
