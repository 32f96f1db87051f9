"""The checkpoint of a run: every score so far. A run is resumed by playing it again with these."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from evosynth.common.errors import EvosynthError
from evosynth.common.folders import write_atomically
from evosynth.evolution.lab.fitness import Score

Scores = dict[str, Score]


@contextlib.contextmanager
def journal(path: Path | None, run: str) -> Iterator[tuple[Scores, Callable[[str, Score], None]]]:
    """Yield the scores by key, and a function that adds one to them and at once to the file at `path`.

    `run` identifies the run. Whatever follows a line that was cut short is dropped.
    """
    scores: Scores = {}
    if path is None:
        yield scores, scores.__setitem__
        return
    header = msgspec.json.encode({"format": 1, "run": run}) + b"\n"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, header)
    with path.open("a+b") as file:
        file.seek(0)
        if file.readline(len(header)) != header:
            raise EvosynthError(f"{path} is not the checkpoint of this run; remove it or choose another.")
        intact = len(header)
        with contextlib.suppress(msgspec.DecodeError):
            for line in file:
                if not line.endswith(b"\n"):
                    break
                key, error, is_heard = msgspec.json.decode(line, type=tuple[str, float, bool])
                scores[key] = Score(error, is_heard)
                intact += len(line)
        file.truncate(intact)

        def record(key: str, score: Score) -> None:
            scores[key] = score
            file.write(msgspec.json.encode((key, *score)) + b"\n")
            file.flush()

        yield scores, record
