"""An earlier results.csv as input: which rows were corrected, and which stand as they were measured."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from evosynth.common.tables import Table
from evosynth.corpus.store import stored_measurements
from evosynth.corpus.tokens import Token


def with_measurements(tokens: Sequence[Token], table: Table) -> list[Token]:
    """Give each untouched row its measurement back, from the records beside the table."""
    known = {
        _key((found.f0, found.f1, found.f2, found.f3, found.start, found.end, found.at, found.channel)): found
        for found in stored_measurements(table.path.parent)
    }
    if not known and {"flags", "confidence"} <= table.headers.keys():
        # Corrected rows cannot be told from the others, so all keep their warnings.
        cells = zip(tokens, table.cells["flags"], table.numbers("confidence").tolist(), strict=True)
        return [
            replace(token, flags=tuple(flags.split()), confidence=None if math.isnan(share) else share)
            for token, flags, share in cells
        ]
    return [
        replace(token, typed=(None,) * 4, measured=found)
        if (found := known.get(_key((*token.typed, token.start, token.end, token.at, token.channel))))
        else token
        for token in tokens
    ]


def _key(values: Iterable[float | None]) -> tuple[float | None, ...]:
    """A spreadsheet may change the last digits of a number."""
    return tuple(value and round(value, 6) for value in values)
