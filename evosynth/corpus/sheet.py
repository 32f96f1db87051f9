"""The rows of results.csv while a batch runs."""

import time
from collections.abc import Sequence

import pandas as pd

from evosynth.common.tables import table_bytes
from evosynth.corpus.rows import Job, Row, results_frame, target_row, token_row
from evosynth.corpus.store import Store
from evosynth.corpus.tokens import Token

NOT_YET = "Not fitted yet; run the same command again."
# results.csv is rewritten this often, in seconds, unless that would take over a fiftieth of the time.
_REFRESH, _REFRESH_SHARE = 5.0, 50


class ResultRows:
    """`rows` hold what is known before fitting, in the order of the input. `fits` hold the copies' cells."""

    def __init__(self, tokens: Sequence[Token], store: Store) -> None:
        self.rows: dict[str, Row] = {token.id: token_row(token, store.path) for token in tokens}
        self.fits: dict[str, Row] = {}
        self._store = store
        self._carried = list(tokens[0].carried)
        self._due = 0.0

    def enter(self, job: Job, *, will_be_fitted: bool) -> None:
        self.rows[job.token.id] |= target_row(job.target, job.token)
        self.rows[job.token.id]["reason"] = NOT_YET if will_be_fitted else ""

    def fail(self, identifier: str, reason: str) -> None:
        self.rows[identifier] |= {"status": "failed", "reason": reason}

    def frame(self) -> pd.DataFrame:
        # The flags are those of the measuring, and of typed values.
        rows = (
            row | self.fits.get(name, {}) | {"flags": row.get("flags")} for name, row in self.rows.items()
        )
        return results_frame(rows, self._carried)

    def refresh(self) -> None:
        if time.monotonic() > self._due:
            self.save()

    def save(self, *, is_last: bool = False) -> pd.DataFrame:
        started = time.monotonic()
        frame = self.frame()
        self._store.write_table(table_bytes(frame), is_last=is_last)
        self._due = started + max(_REFRESH, _REFRESH_SHARE * (time.monotonic() - started))
        return frame
