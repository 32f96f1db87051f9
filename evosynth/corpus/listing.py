"""Tokens from a table of files or of typed formants."""

import math
import re
from pathlib import Path, PurePosixPath

from evosynth.common.errors import EvosynthError
from evosynth.common.tables import Table, column_name, read_table
from evosynth.corpus.columns import COLUMNS, DESCRIPTION
from evosynth.corpus.tokens import Corpus, Selection, Token, timed_id
from evosynth.results.table import ACHIEVED_COLUMNS as FORMANTS
from evosynth.results.table import TARGET_COLUMNS

_OWN = {column_name(name) for name in COLUMNS}
_SPELLINGS = {
    "file": r"file_?name|file_?path",
    **{name: rf"{name}(_?time)?(_?[(\[]?(s|sec|seconds)[)\]]?)?" for name in ("start", "end", "at")},
    **{f"f{number}": rf"f_?{number}(_?[(\[]?hz[)\]]?)?" for number in range(4)},
}
_MILLISECONDS = re.compile(r"(start|end|at)(_?time)?_?[(\[]?(ms|msec)[)\]]?")


def read_listing(path: Path, selection: Selection) -> Corpus:
    """One token for each row. The targets in an earlier results.csv count as typed formants."""
    table = read_table(path, is_header=_is_header, needs="a column file, or the columns f0, f1, f2 and f3")
    columns = _meanings(set(table.cells.columns))
    is_results = {"status", *TARGET_COLUMNS} <= columns.keys()
    if selection.tier is not None:
        raise EvosynthError(f"--tier applies to a folder with TextGrids, and {path} is a table.")
    for name in table.cells.columns:
        if (found := _MILLISECONDS.fullmatch(name)) and found[1] not in columns:
            raise EvosynthError(f"{path} has {table.headers[name]!r}; give {found[1]} in seconds.")
    formants = _formant_columns(path, columns, selection.use_formants, is_results)

    def texts(meaning: str) -> list[str]:
        return table.cells[columns[meaning]].tolist() if meaning in columns else [""] * len(table.cells)

    def numbers(meaning: str | None) -> list[float | None]:
        if meaning not in columns:
            return [None] * len(table.cells)
        return [None if math.isnan(value) else value for value in table.numbers(columns[meaning]).tolist()]

    read = {columns[meaning] for meaning in ("id", *DESCRIPTION, *formants) if meaning in columns}
    carried = _carried(table, read | (_OWN if is_results else set()))
    text = {meaning: texts(meaning) for meaning in ("id", "file", "talker", "label", "word")}
    times = {meaning: numbers(meaning) for meaning in ("start", "end", "at", "channel")}
    typed = list(zip(*map(numbers, formants or [None] * 4), strict=True))
    _require_distinct(table, text["id"])
    tokens = []
    for row, line in enumerate(table.cells.index):
        name = text["file"][row].replace("\\", "/")
        start, end, at, channel = (column[row] for column in times.values())
        if channel is not None and (channel < 1 or channel % 1):
            raise table.fault(line, f"channel is {channel:g}, and channels are counted from 1")
        if name:
            identifier = timed_id(
                name.removesuffix(PurePosixPath(name).suffix), at if start is None else start
            )
        else:
            identifier = "-".join(f"{hertz:g}" for hertz in typed[row] if hertz is not None) or "empty"
        tokens.append(
            Token(
                id=text["id"][row] or identifier,
                path=path.parent / name if name else None,
                name=name,
                talker=text["talker"][row],
                label=text["label"][row],
                word=text["word"][row],
                channel=None if channel is None else int(channel),
                start=start,
                end=end,
                at=at,
                typed=typed[row],
                fault="" if name else _missing(typed[row], bool(formants)),
                carried={header: cells[row] for header, cells in carried.items()},
            )
        )
    notes = []
    if is_results and formants:
        notes.append(f"The targets in {path} were used as they stand, and only empty ones were measured.")
    if selection.labels is not None:
        wanted = selection.chosen_labels(text["label"])
        tokens = [token for token in tokens if token.label in wanted]
        if not tokens:
            raise EvosynthError(f"{path} has no label that matches {selection.labels!r}.")
    return Corpus(tokens, notes)


def _meanings(names: set[str]) -> dict[str, str]:
    """The column for each meaning, so that "F1 (Hz)" serves as f1 and "Start time" as start."""
    spelled = {
        meaning: name
        for name in sorted(names)
        for meaning, spelling in _SPELLINGS.items()
        if re.fullmatch(spelling, name)
    }
    return spelled | {name: name for name in names}


def _is_header(names: set[str]) -> bool:
    columns = _meanings(names).keys()
    return "file" in columns or columns >= set(FORMANTS) or columns >= {"status", *TARGET_COLUMNS}


def _formant_columns(
    path: Path, columns: dict[str, str], use: bool | None, is_results: bool
) -> tuple[str, ...]:
    if "file" in columns and not (is_results if use is None else use):
        return ()
    if is_results:
        return TARGET_COLUMNS
    if not columns.keys() & set(FORMANTS):
        raise EvosynthError(f"--use-formants needs a column f0, f1, f2 or f3, and {path} has none.")
    return FORMANTS


def _missing(typed: tuple[float | None, ...], is_typed: bool) -> str:
    absent = [name for name, hertz in zip(FORMANTS, typed, strict=True) if hertz is None]
    if not is_typed:
        return "The row names no file; formants beside a file column count only with --use-formants."
    return f"The row has no {' or '.join(absent)}, and no file to measure." if absent else ""


def _carried(table: Table, read: set[str]) -> dict[str, list[str]]:
    """The other columns, under headers that do not clash with those of results.csv."""
    taken = _OWN | set(table.headers)
    carried = {}
    for name, header in table.headers.items():
        if name not in read:
            if name in _OWN:
                header = name
                while header in taken:
                    header = f"input_{header}"
                taken.add(header)
            carried[header] = table.texts(name)
    return carried


def _require_distinct(table: Table, identifiers: list[str]) -> None:
    lines: dict[str, int] = {}
    for line, identifier in zip(table.cells.index, identifiers, strict=True):
        if identifier and lines.setdefault(identifier, line) != line:
            raise table.fault(line, f"the id {identifier!r} is already on line {lines[identifier]}")
