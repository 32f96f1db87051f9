"""Reading tables as people save them, and writing tables that spreadsheets cannot misread."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from evosynth.common.errors import EvosynthError
from evosynth.common.folders import write_atomically
from evosynth.common.sheets import Sheet, read_sheets
from evosynth.common.types import AnyPath, Floats

SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xlsx", ".table")
_SHEET_LINES = 2**32
_MISSING = {"", "na", "n/a", "nan", "null", "none", "-", "?", "--undefined--", "#n/a"}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_PLAIN_DIGITS = str.maketrans("０１２３４５６７８９．－−", "0123456789.--")
# Spreadsheets group thousands with these spaces, which nobody types between two numbers.
_GROUPING = re.compile(r"(?<=\d)[\u00a0\u202f\u2009](?=\d{3}(?!\d))")
# A row of units is dropped only if they are those that are assumed, or if any would do.
_UNIT = re.compile(r"[(\[](s|secs?|seconds|hz|[mµμu]?v|[cm]?m|units?)[)\]]|-*", re.IGNORECASE)
_FORMULA_START = ("=", "+", "-", "@")


@dataclass(frozen=True)
class Table:
    """Cells as stripped text, under normalised column names and indexed by their line in the file."""

    path: Path
    cells: pd.DataFrame
    headers: dict[str, str]
    """Each column's name as it was typed."""
    sheets: tuple[str, ...] = ()
    """The names of a workbook's sheets, where several were joined. `place` tells their lines apart."""
    other_sheets: tuple[str, ...] = ()
    """Those that were left out, as they lack the header."""

    def place(self, line: int) -> str:
        """An index of `cells`, as the user would look for it."""
        sheet, line = divmod(line, _SHEET_LINES)
        return f"line {line} of the sheet {self.sheets[sheet]!r}" if self.sheets else f"line {line}"

    def fault(self, line: int, cause: str) -> EvosynthError:
        """An error that names the file and the line."""
        return EvosynthError(f"{self.path}, {self.place(line)}: {cause}.")

    def has_numbers(self, column: str) -> bool:
        return any(_NUMBER.fullmatch(text) for text in self.cells[column])

    def numbers(self, column: str) -> Floats:
        """A column as floats, NaN where it is empty. Decimal commas are read unless they are ambiguous."""
        texts = [_GROUPING.sub("", text.translate(_PLAIN_DIGITS)) for text in self.cells[column].tolist()]
        values = np.full(len(texts), math.nan)
        for row, text in enumerate(texts):
            if _NUMBER.fullmatch(text):
                values[row] = float(text.replace(",", "."))
            if not math.isfinite(values[row]) and text.lower() not in _MISSING:
                raise self.fault(self.cells.index[row], f"{column} is {text!r}, which is not a plain number")
        for row, text in enumerate(texts):
            if self._is_ambiguous(text):
                raise self.fault(
                    self.cells.index[row],
                    f"the {'comma' if ',' in text else 'point'} in {column} {text!r} could mark decimals or "
                    "thousands; use one decimal mark throughout, and no thousands separator",
                )
        return values

    def texts(self, column: str) -> list[str]:
        """A column as it was typed, except that numbers with decimal commas get points."""
        texts: list[str] = self.cells[column].tolist()
        is_numeric = all(_NUMBER.fullmatch(text) or text.lower() in _MISSING for text in texts)
        if is_numeric and any("," in text for text in texts) and self._decimal_marks == {","}:
            return [text.replace(",", ".") for text in texts]
        return texts

    def _is_ambiguous(self, text: str) -> bool:
        """1,234 needs other cells to show that commas mark decimals. 1.234 only must not be contradicted."""
        if not _MAYBE_THOUSANDS.fullmatch(text):
            return False
        return self._decimal_marks != {","} if "," in text else self._decimal_marks == {","}

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """Those in numbers that can be read in only one way."""
        numbers = filter(_NUMBER.fullmatch, self.cells.to_numpy().flat)
        return {
            mark for text in numbers if not _MAYBE_THOUSANDS.fullmatch(text) for mark in ".," if mark in text
        }


def column_name(header: str) -> str:
    """' Start Time ' becomes 'start_time'."""
    return "_".join(header.lower().split())


def read_table(path: AnyPath, *, is_header: Callable[[set[str]], bool], needs: str) -> Table:
    """Read CSV, TSV, xlsx or a Praat Table. A workbook's sheets are joined.

    The header is the first row whose normalised names satisfy `is_header`. `needs` describes those names
    for the error message, as in "the columns audio and image".
    """
    path = Path(path)
    sheets = read_sheets(path, lambda row: is_header({column_name(cell) for cell in row}))
    if not any(sheet.header for sheet in sheets):
        raise EvosynthError(f"{path} has no header row with {needs}.")
    filled = [(sheet, cells) for sheet in sheets if sheet.header and len(cells := _cells(path, sheet))]
    if not filled:
        raise EvosynthError(f"{path} has no rows below its header.")
    first, first_cells = filled[0]
    for number, (sheet, cells) in enumerate(filled):
        if differing := set(cells.columns) ^ set(first_cells.columns):
            raise EvosynthError(
                f"{path} has the sheets {first.name!r} and {sheet.name!r}, and only one of them has the "
                f"column {min(differing)}; give them the same columns, or save each on its own."
            )
        cells.index += number * _SHEET_LINES
    return Table(
        path,
        pd.concat([cells for _, cells in filled]),
        {column_name(cell): cell.strip() for cell in first.header if cell.strip()},
        tuple(sheet.name for sheet, _ in filled) if len(filled) > 1 else (),
        tuple(sheet.name for sheet in sheets if not sheet.header),
    )


def _cells(path: Path, sheet: Sheet) -> pd.DataFrame:
    names = [column_name(cell) for cell in sheet.header]
    named: dict[str, int] = {}
    for index, name in enumerate(names):
        if name and named.setdefault(name, index) != index:
            raise EvosynthError(f"{path} has two columns named {name}.")
    kept: dict[int, list[str]] = {}
    for line, row in sheet.rows:
        cells = [_as_typed(cell.strip()) for cell in row] + [""] * (len(names) - len(row))
        if any(cells[len(names) :]):
            raise EvosynthError(f"{path}, line {line}: there are more cells than the header has names.")
        is_repeated_header = all(column_name(cells[index]) == name for name, index in named.items())
        is_units = not kept and all(map(_UNIT.fullmatch, cells))
        if any(cells) and not (is_repeated_header or is_units or "".join(cells) == "```"):
            kept[line] = [cells[index] for index in named.values()]
    return pd.DataFrame(list(kept.values()), index=list(kept), columns=list(named), dtype=object)


def _as_typed(cell: str) -> str:
    """Undo `_as_text`, so that a table of results can be read back."""
    return cell[1:] if cell[:1] == "'" and _as_text(cell[1:]) == cell else cell


def _as_text(cell: object) -> object:
    if (
        isinstance(cell, str)
        and len(cell) > 1
        and cell.lstrip().startswith(_FORMULA_START)
        and not _NUMBER.fullmatch(cell)
    ):
        return "'" + cell
    return cell


def write_table(path: Path, frame: pd.DataFrame) -> None:
    """Write `table_bytes` in one step."""
    write_atomically(path, table_bytes(frame))


def table_bytes(frame: pd.DataFrame) -> bytes:
    """UTF-8 CSV. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    safe = frame.copy()
    for column in frame.select_dtypes(exclude=["number", "bool"]):
        safe[column] = frame[column].map(_as_text)
    safe.columns = pd.Index([_as_text(name) for name in frame.columns])
    return safe.to_csv(index=False, lineterminator="\n").encode()
