"""What the commands show: progress on standard error, tables on standard output."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from typer import echo

INTERRUPTED = 130


@contextmanager
def progress_display() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a `Progress` callback: a bar on a terminal, a line for each stage elsewhere."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

    console = Console(stderr=True, markup=False, highlight=False)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
    )
    stages: dict[str, TaskID] = {}
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bars:

        def show(stage: str, done: int, total: int) -> None:
            if stage not in stages:
                stages[stage] = bars.add_task(stage)
                if not console.is_terminal:
                    console.print(f"{stage}...", soft_wrap=True)
            bars.update(stages[stage], completed=done, total=total)

        yield show


@contextmanager
def resumable_progress() -> Iterator[Callable[[str, int, int], None]]:
    """`progress_display`, for work that Ctrl-C does not lose."""
    try:
        with progress_display() as progress:
            yield progress
    except KeyboardInterrupt:
        echo("Stopped. What is finished is saved, and the same command does the rest.", err=True)
        raise


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print text cells, the first column to the left and the others to the right."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = [
        Column(name, justify="right" if index else "left", overflow="fold")
        for index, name in enumerate(header)
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*row)
    Console(markup=False, highlight=False, emoji=False).print(table)
