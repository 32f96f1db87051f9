"""What a long copy has finished, so that it can go on after a kill."""

from pathlib import Path

import msgspec

from evosynth.common.errors import EvosynthError
from evosynth.common.folders import write_atomically
from evosynth.common.records import read_record
from evosynth.results.result import Step
from evosynth.voice.speakers import Speaker

CHECKPOINT = "checkpoint.json"


class Piece(msgspec.Struct, frozen=True):
    number: int
    knots: list[list[list[float]]]  # (candidates, knots, 11) controls, the best first
    history: list[Step]
    syntheses: int


class _Record(msgspec.Struct):
    run: str
    format: int = 1
    speaker: Speaker | None = None
    pieces: dict[int, Piece] = {}


class Checkpoint:
    """Without a `path`, it keeps nothing beyond the run that `identity` names."""

    def __init__(self, path: Path | None, identity: str) -> None:
        self._path = path
        self._record = read_record(path, _Record) if path and path.exists() else _Record(identity)
        if self._record.run != identity:
            raise EvosynthError(f"{path} is not the checkpoint of this copy; remove it or choose another.")

    @property
    def speaker(self) -> Speaker | None:
        return self._record.speaker

    @property
    def pieces(self) -> dict[int, Piece]:
        return self._record.pieces

    def add_speaker(self, speaker: Speaker) -> Speaker:
        self._record.speaker = speaker
        self._save()
        return speaker

    def add_piece(self, piece: Piece) -> None:
        self._record.pieces[piece.number] = piece
        self._save()

    def _save(self) -> None:
        if self._path:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self._path, msgspec.json.encode(self._record))
