"""Which recording goes with which picture: from a table, or from a Flickr8k audio folder."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from evosynth.common.errors import EvosynthError
from evosynth.common.tables import Table, read_table
from evosynth.common.text import read_text
from evosynth.common.types import AnyPath, Integers

Value = TypeVar("Value")


@dataclass(frozen=True, slots=True)
class Pair:
    audio: Path
    image: Path
    place: str
    """The file and line that name the two."""


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Put a row's place in front of any refusal."""
    try:
        yield
    except EvosynthError as error:
        if not place:
            raise
        raise EvosynthError(f"{place}: {error}") from error


def read_each(read: Callable[[Path], Value], paths: Sequence[Path], places: Sequence[str]) -> Iterator[Value]:
    for path, place in zip(paths, places or [""] * len(paths), strict=True):
        with blaming(place):
            value = read(path)
        yield value


def distinct_pictures(pairs: Sequence[Pair]) -> tuple[list[Pair], Integers]:
    """The first pair with each picture, and for every pair the index of its picture among those."""
    numbers: dict[Path, int] = {}
    image_of = np.array([numbers.setdefault(pair.image, len(numbers)) for pair in pairs])
    return [pairs[row] for row in np.unique(image_of, return_index=True)[1]], image_of


def files_in(table: Table, column: str) -> list[Path]:
    """A column of paths that are relative to the table, with either kind of slash."""
    paths = []
    for line, text in zip(table.cells.index, table.cells[column], strict=True):
        if not text:
            raise table.fault(line, f"{column} is empty")
        paths.append(Path(os.path.normpath(table.path.parent / text.replace("\\", "/"))))
        if not paths[-1].is_file():
            raise table.fault(line, f"there is no file {paths[-1]}")
    return paths


def places_in(table: Table) -> list[str]:
    return [f"{table.path}, {table.place(line)}" for line in table.cells.index]


def words_in(cell: str) -> list[str]:
    return re.findall(r"[^\s,;|]+", cell)


def read_pair_table(path: AnyPath) -> tuple[list[Pair], Table]:
    table = read_table(path, is_header={"audio", "image"}.issubset, needs="the columns audio and image")
    columns = files_in(table, "audio"), files_in(table, "image"), places_in(table)
    return [Pair(*row) for row in zip(*columns, strict=True)], table


def read_pairs(source: AnyPath, *, split: str) -> list[Pair]:
    """The pairs of a table, whose other columns are dropped here, or one `split` of a Flickr8k folder."""
    return _flickr_pairs(Path(source), split) if Path(source).is_dir() else read_pair_table(source)[0]


def _flickr_pairs(folder: Path, split: str) -> list[Pair]:
    root = folder.absolute().parent if (folder / "wav2capt.txt").is_file() else folder
    audio = folder if root != folder else folder / "flickr_audio"
    index = audio / "wav2capt.txt"
    if not index.is_file():
        raise EvosynthError(f"{folder} is neither a table nor a Flickr8k folder: there is no {index}.")
    images = next(
        (root / name for name in ("Flicker8k_Dataset", "Flickr8k_Dataset") if (root / name).is_dir()), None
    )
    if images is None:
        raise EvosynthError(f"{root} has no folder Flicker8k_Dataset or Flickr8k_Dataset.")
    name = f"Flickr_8k.{split}Images.txt"
    listing = next((path for path in (root / "Flickr8k_text" / name, root / name) if path.is_file()), None)
    if listing is None:
        raise EvosynthError(f"{root} has no Flickr8k_text/{name}, which lists the pictures to use.")
    wanted, pairs = {line.strip() for line in read_text(listing).splitlines()}, []
    for number, fields in enumerate(map(str.split, read_text(index).splitlines()), start=1):
        if len(fields) == 1:
            raise EvosynthError(f"{index}, line {number}: a recording and a picture are expected.")
        if fields and fields[1] in wanted:
            pairs.append(Pair(audio / "wavs" / fields[0], images / fields[1], f"{index}, line {number}"))
    if not pairs:
        raise EvosynthError(f"{index} names none of the pictures in {listing}.")
    return pairs
