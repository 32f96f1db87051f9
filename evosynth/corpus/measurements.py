"""measurements.csv and tracks.csv: the recordings' own values, in tables for statistics."""

from collections.abc import Mapping, Sequence

import msgspec
import pandas as pd

from evosynth.analysis.details import TrackPoint
from evosynth.analysis.phonation import Phonation
from evosynth.common.tables import column_name
from evosynth.corpus.columns import CONTEXT
from evosynth.corpus.normalising import NORMALISED, normalised
from evosynth.corpus.tasks import Analysis
from evosynth.corpus.tokens import Token
from evosynth.results.table import ACHIEVED_COLUMNS as FORMANTS
from evosynth.results.table import TARGET_COLUMNS

_BANDWIDTHS, _PHONATION = ("b1", "b2", "b3"), Phonation.__struct_fields__
_COLUMNS = (
    "id", "file", "talker", "label", "word", *CONTEXT, "start", "end", "duration", "at", *FORMANTS,
    *_BANDWIDTHS, *NORMALISED, *_PHONATION, "confidence", "flags", "original", "channel", "ceiling", "reason",
)  # fmt: skip


def measurements_frame(
    tokens: Sequence[Token],
    results: pd.DataFrame,
    analyses: Mapping[str, Analysis],
    originals: Mapping[str, str],
) -> tuple[pd.DataFrame, list[str]]:
    """A row for each token, and notes. `results` is results.csv before any token is fitted."""

    def detailed(token: Token) -> tuple[float | None, ...]:
        details = analyses[token.id].details if token.id in analyses else None
        if details is None:
            return (None,) * len((*_BANDWIDTHS, *_PHONATION))
        return details.b1, details.b2, details.b3, *msgspec.structs.astuple(details.phonation)

    table = results[["id", "file", "talker", "label", "word", "start", "end", "at", "confidence", "flags"]]
    table = table.assign(
        **{name: results[column] for name, column in zip(FORMANTS, TARGET_COLUMNS, strict=True)},
        **{name: [getattr(token, name) for token in tokens] for name in CONTEXT},
        duration=(results["end"] - results["start"]).round(6),
        original=[originals.get(token.id, "") for token in tokens],
        channel=results["channel"],
        ceiling=results["target_ceiling"],
        reason=results["reason"].where(results["status"] == "failed", ""),
    )
    details = pd.DataFrame(map(detailed, tokens), columns=[*_BANDWIDTHS, *_PHONATION], dtype=float)
    scores, notes = normalised(table)
    own = pd.concat([table, details, scores], axis=1)[list(_COLUMNS)]
    return pd.concat([own, _carried(results[list(tokens[0].carried)])], axis=1), notes


def _carried(columns: pd.DataFrame) -> pd.DataFrame:
    """The input's other columns, under headers that do not clash."""
    columns = columns[[header for header in columns if column_name(str(header)) not in CONTEXT]]
    taken, headers = {*_COLUMNS, *map(column_name, columns.columns)}, []
    for header in columns.columns:
        if (name := column_name(header)) in _COLUMNS:
            while name in taken:
                name = f"input_{name}"
            taken.add(header := name)
        headers.append(header)
    return columns.set_axis(headers, axis="columns")


def tracks_frame(tokens: Sequence[Token], analyses: Mapping[str, Analysis]) -> pd.DataFrame:
    """Eleven rows for each token that was measured."""
    rows = (
        (token.id, *msgspec.structs.astuple(point))
        for token in tokens
        if token.id in analyses and (details := analyses[token.id].details)
        for point in details.track
    )
    return pd.DataFrame(rows, columns=["id", *TrackPoint.__struct_fields__]).astype({"f0": float})
