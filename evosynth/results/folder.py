"""A fit's folder on disk."""

from pathlib import Path

import msgspec

from evosynth.common.errors import EvosynthError
from evosynth.common.folders import write_atomically
from evosynth.common.records import read_record, to_json
from evosynth.common.types import AnyPath
from evosynth.results.result import FORMAT, FitResult

WAV, RECORD = "vowel.wav", "result.json"
FILES = (WAV, "vowel.Artword", "vowel.Speaker", "vowel.praat", RECORD)


def alternative_folder(number: int) -> str:
    """The name of the subfolder for an alternative, counted from 1."""
    return f"alternative-{number}"


def write_result(result: FitResult, folder: Path) -> None:
    """Write `FILES`. result.json comes last, so a folder that has it is whole."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, alternative in enumerate(result.alternatives, start=1):
        write_result(alternative, folder / alternative_folder(number))
    write_atomically(folder / WAV, result.wav)
    for name, text in result.recipe.files().items():
        write_atomically(folder / name, text.encode())
    record = msgspec.structs.asdict(result)
    del record["wav"], record["original"], record["alternatives"]
    write_atomically(folder / RECORD, to_json(record))


def load_result(folder: AnyPath) -> FitResult:
    """Read the folder of any fitted sound, with its alternatives.

    >>> load_result("out/es-a").genes["Masseter"]  # doctest: +SKIP
    -0.41
    """
    folder = Path(folder)
    for name in (RECORD, WAV):
        if not (folder / name).is_file():
            raise EvosynthError(f"{folder} is not the folder of a fit: it has no {name}.")
    result = read_record(folder / RECORD, FitResult, newest_format=FORMAT)
    alternatives: list[FitResult] = []
    while (inner := folder / alternative_folder(len(alternatives) + 1) / RECORD).is_file():
        alternatives.append(load_result(inner.parent))
    return msgspec.structs.replace(result, wav=(folder / WAV).read_bytes(), alternatives=tuple(alternatives))
