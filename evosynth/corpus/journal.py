"""A batch's measurements, each kept as a line as soon as it is made."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

import msgspec

from evosynth.corpus.tasks import Analysis

PRIVATE = ".batch"
JOURNAL = f"{PRIVATE}/measurements.jsonl"


class Journal:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        file.seek(0)
        self._analyses = {analysis.key: analysis for analysis in _analyses_in(file)}
        file.seek(max(file.tell() - 1, 0))
        if file.read(1) not in (b"", b"\n"):
            file.write(b"\n")

    def get(self, key: str) -> Analysis | None:
        return self._analyses.get(key)

    def add(self, analysis: Analysis) -> None:
        self._analyses[analysis.key] = analysis
        if not analysis.passing:
            self._file.write(msgspec.json.encode(analysis) + b"\n")
            self._file.flush()


def stored_measurements(out: Path) -> list[Analysis]:
    """All that the batch in `out` has made, in order; none if there is no batch."""
    with suppress(OSError), (out / JOURNAL).open("rb") as journal:
        return [analysis for analysis in _analyses_in(journal) if analysis.measurement]
    return []


def _analyses_in(journal: IO[bytes]) -> Iterator[Analysis]:
    for line in journal:
        with suppress(msgspec.DecodeError, UnicodeDecodeError):  # A kill can cut the last line short.
            yield msgspec.json.decode(line, type=Analysis)
