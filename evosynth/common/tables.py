"""Reading tables as people save them, and writing tables that spreadsheets cannot misread."""

import csv
import io
import math
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from evosynth.common.errors import EvosynthError
from evosynth.common.folders import write_atomically
from evosynth.common.types import AnyPath, Floats

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
MAX_BYTES = 500_000_000
_HEADER_WITHIN = 50  # rows
_MISSING = {"", "na", "n/a", "nan", "null", "none", "-", "?", "--undefined--", "#n/a"}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_FORMULA_START = ("=", "+", "-", "@")

Rows = list[tuple[int, list[str]]]


@dataclass(frozen=True)
class Table:
    """Cells as stripped text, under normalised column names and indexed by their line in the file."""

    path: Path
    cells: pd.DataFrame
    headers: dict[str, str]
    """Each column's name as it was typed."""

    def fault(self, line: int, cause: str) -> EvosynthError:
        """An error that names the file and the line."""
        return EvosynthError(f"{self.path}, line {line}: {cause}.")

    def numbers(self, column: str) -> Floats:
        """A column as floats, NaN where it is empty. Decimal commas are read unless they are ambiguous."""
        texts = [text.replace("−", "-") for text in self.cells[column].tolist()]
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
    """Read CSV, TSV or xlsx. The header is the first row whose normalised names satisfy `is_header`.

    `needs` describes those names for the error message, as in "the columns audio and image".
    """
    path = Path(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise EvosynthError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB for a table.")
        for rows in _sheets(path) if path.suffix.lower() == ".xlsx" else _delimited_readings(path):
            remaining = iter(rows)
            for _, (_, header) in zip(range(_HEADER_WITHIN), remaining, strict=False):
                if is_header({column_name(cell) for cell in header}):
                    return _table(path, header, list(remaining))
    except OSError as error:
        raise EvosynthError(f"{path} cannot be read: {error.strerror or error}.") from error
    except UnicodeDecodeError as error:
        raise EvosynthError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8' or as .xlsx.") from error
    except (csv.Error, zipfile.BadZipFile, KeyError) as error:
        raise EvosynthError(f"{path} is not a readable table: {error}.") from error
    raise EvosynthError(f"{path} has no header row with {needs}.")


def _delimited_readings(path: Path) -> Iterable[Iterable[tuple[int, list[str]]]]:
    text = path.read_text(encoding="utf-8-sig")
    # Tabs and semicolons come first, because their files may also have commas in every row.
    for delimiter in sorted("\t;,|", key=lambda mark: mark not in text[:100_000]):
        yield _rows(path, text, delimiter)


def _rows(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    # A quotation mark that is never closed swallows the rest of the file, and with it this last line.
    lines = [*io.StringIO(text), "\n"]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    first = 1
    for row in reader:
        if reader.line_num < len(lines):
            yield first, row
        elif first < len(lines):
            raise EvosynthError(f"{path}, line {first}: a quotation mark is never closed.")
        first = reader.line_num + 1


def _sheets(path: Path) -> Iterable[Rows]:
    sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=str, na_filter=False, engine="openpyxl")
    for sheet in sheets.values():
        yield list(enumerate(sheet.to_numpy().tolist(), start=1))


def _table(path: Path, header: Sequence[str], rows: Rows) -> Table:
    names = [column_name(cell) for cell in header]
    named = [index for index, name in enumerate(names) if name]
    for index in named:
        if names.index(names[index]) != index:
            raise EvosynthError(f"{path} has two columns named {names[index]}.")
    kept: dict[int, list[str]] = {}
    for line, row in rows:
        cells = [_as_typed(cell.strip()) for cell in row] + [""] * (len(names) - len(row))
        if any(cells[len(names) :]):
            raise EvosynthError(f"{path}, line {line}: there are more cells than the header has names.")
        is_repeated_header = all(column_name(cells[index]) == names[index] for index in named)
        if any(cells) and not is_repeated_header:
            kept[line] = [cells[index] for index in named]
    if not kept:
        raise EvosynthError(f"{path} has no rows below its header.")
    columns = [names[index] for index in named]
    frame = pd.DataFrame(list(kept.values()), index=list(kept), columns=columns, dtype=object)
    return Table(path, frame, {names[index]: header[index].strip() for index in named})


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
