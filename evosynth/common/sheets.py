"""The rows of a table file: delimited text, a workbook, or a Table that Praat saved."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from evosynth.common.errors import EvosynthError
from evosynth.common.praat_objects import PraatObject, is_praat_object
from evosynth.common.text import read_text

MAX_BYTES = 500_000_000
_HEADER_WITHIN = 50  # rows
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')

Row = tuple[int, list[str]]
HeaderTest = Callable[[Sequence[str]], bool]


@dataclass(frozen=True)
class Sheet:
    """The `rows` below a `header`, each with its line. The header is empty if none was found."""

    header: list[str]
    rows: list[Row]
    name: str = ""


def read_sheets(path: Path, is_header: HeaderTest) -> list[Sheet]:
    """One sheet, or those of a workbook that are not blank."""
    try:
        _require_small(path, path.stat().st_size)
    except OSError as error:
        raise EvosynthError(f"{path} cannot be read: {error.strerror}.") from error
    if is_praat_object(path):
        return [_praat_table(path, is_header)]
    if path.suffix.lower() == ".xlsx":
        return _workbook(path, is_header)
    return [_delimited(path, is_header)]


def _require_small(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise EvosynthError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB for a table.")


def _find_header(rows: Iterable[list[str]], is_header: HeaderTest) -> list[str]:
    return next(filter(is_header, islice(rows, _HEADER_WITHIN)), [])


def _praat_table(path: Path, is_header: HeaderTest) -> Sheet:
    table = PraatObject(path, "Table")
    header = [table.text() for _ in table.count()]
    rows = [(number + 1, [table.text() for _ in table.count()]) for number in table.count()]
    table.finish()
    return Sheet(_find_header([header], is_header), rows)


def _delimited(path: Path, is_header: HeaderTest) -> Sheet:
    text = read_text(path)
    lines = list(io.StringIO(text))
    # Tabs and semicolons come first, because their files may also have commas in every row.
    for delimiter in sorted("\t;,|", key=lambda mark: mark not in text[:100_000]):
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        header = []
        with suppress(csv.Error):
            header = _find_header(reader, is_header)
        if header:
            body = lines[reader.line_num :]
            read = _tabbed_rows if delimiter == "\t" else _quoted_rows
            return Sheet(header, list(read(path, body, reader.line_num + 1, delimiter)))
    return Sheet([], [])


def _quoted_rows(path: Path, lines: Sequence[str], first: int, delimiter: str) -> Iterator[Row]:
    """Strictly, since a stray quotation mark would swallow the rows up to the next."""
    padding = re.compile(rf'(?<=[^"]") +(?=[{delimiter}]|$)')
    unpadded = (padding.sub("", line) for line in lines)
    reader = csv.reader(unpadded, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = first
    try:
        for row in reader:
            yield line, row
            line = first + reader.line_num
    except csv.Error as error:
        raise EvosynthError(
            f"{path}, line {line}: a cell opens with a quotation mark and is not closed by one; "
            "if the mark is part of the text, separate the columns with tabs."
        ) from error


def _tabbed_rows(path: Path, lines: Sequence[str], first: int, delimiter: str) -> Iterable[Row]:
    """Spreadsheets quote their cells. Praat and scripts do not, and SAMPA marks stress with that sign."""
    with suppress(EvosynthError):
        rows = list(_quoted_rows(path, lines, first, delimiter))
        if not any(delimiter in cell and "\n" in cell for _, row in rows for cell in row):
            return rows

    def unquoted(cell: str) -> str:
        found = _QUOTED.fullmatch(cell.strip())
        return found[1].replace('""', '"') if found else cell

    return enumerate((list(map(unquoted, line.split(delimiter))) for line in lines), start=first)


def _workbook(path: Path, is_header: HeaderTest) -> list[Sheet]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            _require_small(path, sum(entry.file_size for entry in archive.infolist()))
        with (
            warnings.catch_warnings(action="ignore"),  # They are about styles and other things not read.
            closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            return [sheet for page in book.worksheets if (sheet := _worksheet(page, is_header))]
    except EvosynthError:
        raise
    # openpyxl lets through whatever its XML and zip readers raise.
    except Exception as error:
        raise EvosynthError(f"{path} is not a readable table: it is damaged, or not an xlsx file.") from error


def _worksheet(page: Any, is_header: HeaderTest) -> Sheet | None:
    page.reset_dimensions()  # One far-off cell would otherwise pad every row out to its column.
    filled = (
        (line, values)
        for line, values in enumerate(page.iter_rows(values_only=True), start=1)
        if values.count(None) < len(values)
    )

    def texts(values: Iterable[object]) -> list[str]:
        return ["" if value is None else str(value) for value in values]

    values = ()
    for _, values in islice(filled, _HEADER_WITHIN):
        if is_header(header := texts(values)):
            named = [index for index, name in enumerate(header) if name.strip()]
            rows = [(n, texts(row[i] if i < len(row) else None for i in named)) for n, row in filled]
            return Sheet([header[index] for index in named], rows, page.title)
    return Sheet([], [], page.title) if values else None
