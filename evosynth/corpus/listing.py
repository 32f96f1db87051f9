"""Tokens from a table of files or of typed formants."""

import math
import re
from collections import Counter
from pathlib import Path, PurePosixPath

from evosynth.analysis.labels import vowel_stresses
from evosynth.common.errors import EvosynthError
from evosynth.common.tables import Table, column_name, read_table
from evosynth.corpus.columns import COLUMNS, DESCRIPTION
from evosynth.corpus.corrections import with_context, with_measurements
from evosynth.corpus.times import read_times, require_seconds, unused_times
from evosynth.corpus.tokens import Corpus, Selection, Token, timed_id
from evosynth.results.table import ACHIEVED_COLUMNS as FORMANTS
from evosynth.results.table import TARGET_COLUMNS

_OWN = {column_name(name) for name in COLUMNS}
_SPELLINGS = {
    "file": r"file_?name|file_?path",
    **{f"f{number}": rf"f_?{number}(_?[(\[]?hz[)\]]?)?" for number in range(4)},
    "label": r"vowel|phone|phoneme",
    "previous": r"(pre|prev|previous|preceding)_?(seg|segment|phone|label)|prev|preceding",
    "following": r"(fol|foll|following|next)_?(seg|segment|phone|label)|next",
}
_TEXTS = ("id", "file", "talker", "label", "word", "previous", "following", "stress")
# Other carried columns may hold lists such as 1,2, so their commas stay.
_QUANTITY = re.compile(r"(target_|input_)*[fb]_?[0-5](\W.*|_.*)?|dur(ation)?(\W.*|_.*)?")


def read_listing(path: Path, selection: Selection) -> Corpus:
    """One token for each row. The targets in an earlier results.csv count as typed formants."""
    table = read_table(path, is_header=_is_header, needs="a column file, or the columns f0, f1, f2 and f3")
    columns = _meanings(set(table.cells.columns))
    is_results = {"status", *TARGET_COLUMNS} <= columns.keys()
    if selection.tier is not None:
        raise EvosynthError(f"--tier applies to a folder with TextGrids, and {path} is a table.")
    times = read_times(table, has_files="file" in columns)
    formants = _formant_columns(path, columns, selection.use_formants, is_results)

    def texts(meaning: str) -> list[str]:
        return table.cells[columns[meaning]].tolist() if meaning in columns else [""] * len(table.cells)

    def numbers(meaning: str | None) -> list[float | None]:
        if meaning not in columns:
            return [None] * len(table.cells)
        return [None if math.isnan(value) else value for value in table.numbers(columns[meaning]).tolist()]

    read = {columns[meaning] for meaning in ("id", *DESCRIPTION, *formants) if meaning in columns}
    # A column named vowel serves as the label, and still keeps its own name in the results.
    read = (read - {columns.get("label", "")}) | {"label", *times.columns}
    carried = _carried(table, read | (_OWN if is_results else set()))
    text = {meaning: texts(meaning) for meaning in _TEXTS}
    stresses = vowel_stresses(text["label"])
    channels = numbers("channel")
    typed = list(zip(*map(numbers, formants or [None] * 4), strict=True))
    _require_distinct(table, text["id"])
    tokens = []
    for row, line in enumerate(table.cells.index):
        name = text["file"][row].replace("\\", "/")
        (start, end, at), channel = times.rows[row], channels[row]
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
                previous=text["previous"][row],
                following=text["following"][row],
                stress=text["stress"][row] or stresses[text["label"][row]],
                channel=None if channel is None else int(channel),
                start=start,
                end=end,
                at=at,
                typed=typed[row],
                fault=times.fault(row) if name else _missing(typed[row], bool(formants)),
                carried={header: cells[row] for header, cells in carried.items()},
            )
        )
    require_seconds(table, times, tokens)
    notes = unused_times(table, times, tokens)
    notes += [
        f"The sheet {name!r} of {path} has no header row, and was left out." for name in table.other_sheets
    ]
    if is_results:
        tokens = with_context(tokens, table)
    if is_results and formants:
        tokens = with_measurements(tokens, table)
        notes.append(f"The targets in {path} were used as they stand, and only empty ones were measured.")
    if selection.labels is not None:
        wanted = selection.chosen_labels(text["label"])
        notes[:0] = selection.passed_over(Counter(label for label in text["label"] if label not in wanted))
        tokens = [token for token in tokens if token.label in wanted]
        if not tokens:
            raise EvosynthError(f"{path} has no label that matches {selection.labels!r}.")
    return Corpus(tokens, notes)


def _meanings(names: set[str]) -> dict[str, str]:
    """The column for each meaning, so that "F1 (Hz)" serves as f1."""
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
            carried[header] = table.texts(name) if _QUANTITY.fullmatch(name) else table.cells[name].tolist()
    return carried


def _require_distinct(table: Table, identifiers: list[str]) -> None:
    lines: dict[str, int] = {}
    for line, identifier in zip(table.cells.index, identifiers, strict=True):
        if identifier and lines.setdefault(identifier, line) != line:
            raise table.fault(line, f"the id {identifier!r} is already on {table.place(lines[identifier])}")
