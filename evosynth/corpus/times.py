"""The columns of a table that say where each vowel lies."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from evosynth.analysis.audio import audio_info
from evosynth.common.errors import EvosynthError
from evosynth.common.tables import Table
from evosynth.corpus.tokens import Token

# These patterns are for names that have lost all but their letters and digits.
_WORDS = {
    "start": "start|begin|beginning|beg|onset|xmin|tmin|from|t1|tstart|tbeg|stime",
    "end": "end|ending|stop|finish|offset|xmax|tmax|to|t2|tend|tstop|etime",
    "at": "at|t|time|timepoint|mid|midpoint|middle|tmid|point|measurement",
    "duration": "dur|duration",
}
# In order of preference: a table may give the times of the vowel and of something larger.
_SUBJECTS = ("vowel|v|nucleus", "phone|phoneme|phon|ph|segment|seg", "token|interval|label|")
_UNIT = "(in)?((?P<small>ms|msecs?|milliseconds|samples?)|s|secs?|seconds|ssmsec)"
_TIME_LIKE = re.compile(r"start|beg|onset|offset|(^|[\W_])(end|t\d?)($|[\W_])|end$|time|[xt]m(in|ax)|mid")
_SAMPLED_ROWS = 25
# Seconds. No vowel is longer than the second, and no count of milliseconds shorter than the first.
_LONG_VOWEL, _LONGEST_VOWEL = 5, 60


@dataclass(frozen=True)
class Times:
    """The `columns` that were read, and each row's start, end and moment."""

    columns: list[str]
    rows: list[tuple[float | None, float | None, float | None]]

    def fault(self, row: int) -> str:
        start, end, at = self.rows[row]
        if at is not None or (start is None) == (end is None):
            return ""
        return f"The row has {'a start but no end' if end is None else 'an end but no start'}."


def read_times(table: Table, *, has_files: bool) -> Times:
    columns = {meaning: _column(table, meaning) for meaning in ("start", "end")}
    is_bounded = any(columns.values())
    if columns["start"] and not columns["end"]:
        columns["duration"] = _column(table, "duration")
    # Beside the bounds, a column named time need not be the moment to measure.
    columns["at"] = _column(table, "at", words="at" if is_bounded or not has_files else None)
    found = {meaning: name for meaning, name in columns.items() if name}
    if len(found) == 1 and is_bounded and has_files:
        ((meaning, name),) = found.items()
        raise EvosynthError(
            f"{table.path} has the vowels' {meaning} in {table.headers[name]!r}, but no column for their "
            f"{'end' if meaning == 'start' else 'start'}; name the two columns start and end."
        )
    values = {meaning: table.numbers(name) for meaning, name in found.items()}
    if "duration" in values:
        values["end"] = (values["start"] + values["duration"]).round(6)
    start, end, at = (
        [None if math.isnan(time) else time for time in values[meaning].tolist()]
        if meaning in values
        else [None] * len(table.cells)
        for meaning in ("start", "end", "at")
    )
    read = [name for meaning, name in found.items() if meaning != "duration"]
    return Times(read, list(zip(start, end, at, strict=True)))


def _column(table: Table, meaning: str, words: str | None = None) -> str | None:
    if meaning in table.headers and meaning != "duration":
        return meaning
    word = f"(time)?(?P<word>{words or _WORDS[meaning]})(time)?"
    for subject in _SUBJECTS:
        spelling = re.compile(f"(?P<before>{subject})?{word}(?P<after>{subject})?({_UNIT})?")
        found = {
            name: match
            for name in table.headers
            if (match := spelling.fullmatch(re.sub(r"[\W_]", "", name)))
            and (match["before"] or match["after"] or subject.endswith("|"))
            and _holds_times(table, name, match["word"])
        }
        in_seconds = [table.headers[name] for name, match in found.items() if not match["small"]]
        if len(in_seconds) > 1:
            names = " and ".join(map(repr, in_seconds))
            raise EvosynthError(f"{table.path} has {names}; name the one that is meant {meaning}.")
        for name in found:
            if not in_seconds:
                raise EvosynthError(f"{table.path} has {table.headers[name]!r}; give {meaning} in seconds.")
            if table.headers[name] in in_seconds:
                return name
    return None


def _holds_times(table: Table, name: str, word: str) -> bool:
    """An onset may be a consonant, and a time the number of a session."""
    if word in ("start", "end", "at", "begin", "beg", "xmin", "xmax", "tmin", "tmax"):
        return True
    if word in ("t", "time", "timepoint", "point", "measurement", "mid", "t1", "t2", "stop"):
        return table.has_numbers(name) and any(re.search(r"[.,]\d*[1-9]", cell) for cell in table.cells[name])
    return table.has_numbers(name)


def require_seconds(table: Table, times: Times, tokens: Sequence[Token]) -> None:
    """Refuse a table in which most rows' times make sense only in a smaller unit."""
    timed = [token for token in tokens if token.path and (token.end or token.at)]
    verdicts = []
    for token in timed[:: 1 + len(timed) // _SAMPLED_ROWS]:
        last, span = token.end or token.at or 0.0, token.duration
        with suppress(EvosynthError, ValueError):  # The token's own row will say why.
            is_beyond = last > max(audio_info(token.path).duration, _LONG_VOWEL)
            verdicts.append(
                is_beyond if span is None else span > (_LONG_VOWEL if is_beyond else _LONGEST_VOWEL)
            )
    if 2 * sum(verdicts) > len(verdicts):
        names = " and ".join(repr(table.headers[name]) for name in times.columns)
        raise EvosynthError(
            f"{table.path} has times in {names} that look like milliseconds or samples; give them in seconds."
        )


def unused_times(table: Table, times: Times, tokens: Sequence[Token]) -> list[str]:
    """Rows without times that share a recording get the same vowel. Refuse that if times seem to be meant."""
    counts = Counter((token.name, token.channel) for token in tokens if token.needs_measuring)
    shared = next((name for (name, _), count in counts.items() if count > 1), None)
    if times.columns or not counts:
        return []
    likely = [
        head for name, head in table.headers.items() if _TIME_LIKE.search(name) and table.has_numbers(name)
    ]
    names = " and ".join(map(repr, likely))
    if shared and likely:
        raise EvosynthError(
            f"{table.path} has several rows for {shared}, and it is unclear whether {names} place their "
            "vowels; name such columns start and end, or at."
        )
    if shared:
        return [
            f"{table.path} has no columns start and end, so all its rows for {shared} get the same vowel."
        ]
    return (
        [f"In {table.path}, the vowels were found without {names}; times go in start and end."]
        if likely
        else []
    )
