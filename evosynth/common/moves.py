"""Moving files so that none is lost on the way."""

import itertools
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def files_under(entry: Path) -> list[Path]:
    """`entry` itself, or all that a folder holds. A link counts as a file, and is never followed."""
    if entry.is_symlink() or entry.is_file():
        return [entry]
    return (
        [file for inner in sorted(entry.iterdir()) for file in files_under(inner)] if entry.exists() else []
    )


def is_taken(path: Path) -> bool:
    return path.is_symlink() or path.exists()


def free_name(path: Path) -> Path:
    """`path`, or else the first of name-2, name-3... that is not taken."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(name for name in itertools.chain([path], numbered) if not is_taken(name))


def remove_emptied(files: Iterable[Path], root: Path) -> None:
    """Remove the folders below `root` that held `files` and now hold nothing."""
    folders = {root / folder for file in files for folder in file.relative_to(root).parents[:-1]}
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Not `tempfile`'s: on Windows, what is made in that stays closed to other users after a move."""
    folder = parent / f".partial-{secrets.token_hex(4)}"
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def all_or_none() -> Iterator[Callable[[Path, Path], None]]:
    """Yield a function that moves a file to a free name. If the block fails, every move is taken back."""
    done: list[tuple[Path, Path]] = []

    def move(source: Path, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        done.append((source, target))
        source.rename(target)

    try:
        yield move
    except BaseException:
        for source, target in reversed(done):
            if is_taken(target) and not is_taken(source):
                source.parent.mkdir(parents=True, exist_ok=True)
                target.rename(source)
        raise
