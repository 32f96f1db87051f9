"""An earlier results.csv as input: which rows were corrected, and which stand as they were measured."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from evosynth.common.errors import EvosynthError
from evosynth.common.tables import Table, read_table
from evosynth.corpus.columns import CONTEXT, MEASUREMENTS
from evosynth.corpus.journal import stored_measurements
from evosynth.corpus.tokens import Token

_PLACED = ("f0", "f1", "f2", "f3", "start", "end", "at", "channel")


def with_measurements(tokens: Sequence[Token], table: Table) -> list[Token]:
    """Give each untouched row its measurement back, from the records beside the table."""
    known = {
        _key(getattr(analysis.measurement, name) for name in _PLACED): analysis
        for analysis in stored_measurements(table.path.parent)
    }
    if not known and {"flags", "confidence"} <= table.headers.keys():
        # Corrected rows cannot be told from the others, so all keep their warnings.
        cells = zip(tokens, table.cells["flags"], table.numbers("confidence").tolist(), strict=True)
        return [
            replace(token, flags=tuple(flags.split()), confidence=None if math.isnan(share) else share)
            for token, flags, share in cells
        ]
    return [
        replace(token, typed=(None,) * 4, measured=found.measurement, details=found.details)
        if (found := known.get(_key((*token.typed, token.start, token.end, token.at, token.channel))))
        else token
        for token in tokens
    ]


def with_context(tokens: Sequence[Token], table: Table) -> list[Token]:
    """Give each row its neighbours and stress back, from the measurements beside the table."""
    try:
        path = table.path.with_name(MEASUREMENTS)
        cells = read_table(path, is_header=lambda names: names >= {"id", *CONTEXT}, needs="ids").cells
    except EvosynthError:
        return list(tokens)
    known = {row.pop("id"): row for row in cells[["id", *CONTEXT]].to_dict("records")}
    return [
        replace(token, **{str(name): cell for name, cell in known.get(token.id, {}).items() if cell})
        for token in tokens
    ]


def _key(values: Iterable[float | None]) -> tuple[float | None, ...]:
    """A spreadsheet may change the last digits of a number."""
    return tuple(value and round(value, 6) for value in values)
