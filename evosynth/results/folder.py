"""A fit's folder on disk."""

from pathlib import Path

import msgspec

from evosynth.common.errors import EvosynthError
from evosynth.common.folders import write_atomically
from evosynth.common.records import read_record, to_json
from evosynth.common.types import AnyPath
from evosynth.results.result import FORMAT, FitResult

WAV, RECORD = "vowel.wav", "result.json"


def result_files(stem: str = "vowel") -> tuple[str, ...]:
    return (*(f"{stem}.{kind}" for kind in ("wav", "Artword", "Speaker", "praat")), RECORD)


FILES = result_files()


def alternative_folder(number: int) -> str:
    """The name of the subfolder for an alternative, counted from 1."""
    return f"alternative-{number}"


def write_result(result: FitResult, folder: Path) -> None:
    """Write `FILES`. result.json comes last, so a folder that has it is whole."""
    if not result.is_as_spoken:
        raise EvosynthError(
            f"The settings of {result.name} no longer match its sound; evosynth.speak says them."
        )
    folder.mkdir(parents=True, exist_ok=True)
    for number, alternative in enumerate(result.alternatives, start=1):
        write_result(alternative, folder / alternative_folder(number))
    write_atomically(folder / f"{result.stem}.wav", result.wav)
    for name, text in result.recipe.files().items():
        write_atomically(folder / name, text.encode())
    record = msgspec.structs.asdict(result)
    del record["wav"], record["original"], record["alternatives"], record["seal"]
    write_atomically(folder / RECORD, to_json(record))


def load_result(folder: AnyPath) -> FitResult:
    """Read the folder of any fitted sound, with its alternatives.

    >>> load_result("out/es-a").genes["Masseter"]  # doctest: +SKIP
    -0.41
    """
    folder = Path(folder)

    def present(name: str) -> Path:
        if not (folder / name).is_file():
            raise EvosynthError(f"{folder} is not the folder of a fit: it has no {name}.")
        return folder / name

    result = read_record(present(RECORD), FitResult, newest_format=FORMAT)
    wav = present(f"{result.stem}.wav").read_bytes()
    # A record that was edited no longer describes the Artword and the Speaker beside it.
    stored = {
        folder / name: text for name, text in result.recipe.files().items() if not name.endswith(".praat")
    }
    is_edited = any(
        path.is_file() and path.read_bytes().split() != text.encode().split() for path, text in stored.items()
    )
    alternatives: list[FitResult] = []
    while (inner := folder / alternative_folder(len(alternatives) + 1) / RECORD).is_file():
        alternatives.append(load_result(inner.parent))
    return msgspec.structs.replace(
        result, wav=wav, alternatives=tuple(alternatives), seal="edited" if is_edited else ""
    )
