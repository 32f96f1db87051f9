"""Reading measured vowels: a dialect to start from, and languages to compare with."""

import logging
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd

from evosynth.common.errors import EvosynthError
from evosynth.common.tables import Table, read_table
from evosynth.common.types import AnyPath, Floats

MAX_VOWELS = 100
MAX_LANGUAGE_SYSTEMS = 2000
_HERTZ = {"f1": (100, 2000), "f2": (300, 5000), "f3": (800, 7000)}
_BATCH_TABLES = ("measurements.csv", "results.csv")
_log = logging.getLogger(__name__)


class MeasuredSystem(msgspec.Struct, frozen=True):
    """The vowels of one talker, or of one study of a language."""

    name: str
    labels: tuple[str, ...]
    hertz: tuple[tuple[float, ...], ...]
    """F1 and F2 of each label, and F3 where all have one."""

    @property
    def formants(self) -> Floats:
        return np.array(self.hertz)


def _formants(table: Table, prefix: str, names: Sequence[str]) -> pd.DataFrame:
    frame = pd.DataFrame({name: table.numbers(prefix + name) for name in names}, index=table.cells.index)
    frame = frame.mask(frame == 0)  # as many corpora mark a formant that was not found
    for name in names:
        low, high = _HERTZ[name]
        for line, value in frame[name][(frame[name] < low) | (frame[name] > high)].items():
            raise table.fault(int(str(line)), f"{prefix}{name} is {value:g}, which is not {low} to {high} Hz")
    return frame


def _systems(table: Table, formants: pd.DataFrame, owner: list[str], label: str) -> list[MeasuredSystem]:
    """The median of each label's tokens. The first of the columns `owner` names a system."""
    cells, systems = table.cells, []
    is_usable = formants[["f1", "f2"]].notna().all(axis=1) & (cells[label] != "")
    for (name, *_), rows in cells.groupby(owner, sort=False):
        lines = rows.index[is_usable[rows.index]]
        medians = formants.loc[lines].groupby(cells[label][lines], sort=False).median().dropna(axis=1)
        whose = f"the {owner[0]} {name!r}" if name else f"the rows without a {owner[0]}"
        if not len(lines):
            raise EvosynthError(f"{table.path} has no labelled vowel with an f1 and f2 for {whose}.")
        if len(medians) > MAX_VOWELS:
            raise EvosynthError(
                f"{table.path} has {len(medians)} vowels for {whose}; the limit is {MAX_VOWELS}."
            )
        systems.append(
            MeasuredSystem(str(name), tuple(medians.index), tuple(map(tuple, medians.to_numpy().tolist())))
        )
    if unusable := cells.index[~is_usable].tolist():
        note = "%s: rows without a %s, f1 or f2 are left out (%d, the first on %s)."
        _log.warning(note, table.path, label, len(unusable), table.place(unusable[0]))
    return systems


def read_dialect(path: AnyPath) -> tuple[MeasuredSystem, ...]:
    """Each talker's vowels, from a table of `batch`, its folder, or any table with such columns."""
    path = Path(path)
    if path.is_dir():
        path = next(
            (path / name for name in _BATCH_TABLES if (path / name).is_file()), path / _BATCH_TABLES[0]
        )

    def is_header(names: set[str]) -> bool:
        has_formants = {"f1", "f2"} <= names or {"target_f1", "target_f2"} <= names
        return has_formants and "talker" in names and not names.isdisjoint(("label", "vowel"))

    table = read_table(path, is_header=is_header, needs="the columns talker, label, f1 and f2")
    # In results.csv the plain names are those of Praat's copies.
    prefix = "target_" if {"target_f1", "target_f2"} <= set(table.cells) else ""
    formants = _formants(table, prefix, [name for name in _HERTZ if prefix + name in table.cells])
    talkers = _systems(table, formants, ["talker"], "label" if "label" in table.cells else "vowel")
    if (count := len(labels_of(talkers))) > MAX_VOWELS:
        raise EvosynthError(f"{path} has {count:,} different labels; the limit is {MAX_VOWELS}.")
    return tuple(talkers)


def labels_of(talkers: Sequence[MeasuredSystem]) -> list[str]:
    return list(dict.fromkeys(label for talker in talkers for label in talker.labels))


def read_languages(path: AnyPath) -> tuple[MeasuredSystem, ...]:
    """A column `system` tells apart several studies of one language."""
    needed = {"language", "vowel", "f1", "f2"}
    table = read_table(path, is_header=needed.issubset, needs="the columns language, vowel, f1 and f2")
    for line in table.cells.index[table.cells["language"] == ""]:
        raise table.fault(line, "the language has no name")
    owner = [name for name in ("language", "system") if name in table.cells]
    if (count := len(table.cells[owner].drop_duplicates())) > MAX_LANGUAGE_SYSTEMS:
        raise EvosynthError(f"{path} has {count:,} vowel systems; the limit is {MAX_LANGUAGE_SYSTEMS:,}.")
    labels = table.cells["vowel"]  # A row without a symbol is a vowel of its own.
    table.cells["vowel"] = [
        label or table.place(line) for line, label in zip(labels.index, labels, strict=True)
    ]
    if table.cells.duplicated([*owner, "vowel"]).any():
        _log.warning(
            "%s: rows with the same %s and vowel count as one, by their median.", path, ", ".join(owner)
        )
    return tuple(_systems(table, _formants(table, "", ["f1", "f2"]), owner, "vowel"))
