"""A fit's folder on disk."""

from pathlib import Path
from typing import Any

import msgspec

from evosynth.common.errors import EvosynthError
from evosynth.common.folders import write_atomically
from evosynth.common.records import read_record, to_json
from evosynth.common.types import AnyPath
from evosynth.results.changes import Respeaking
from evosynth.results.result import FORMAT, FitResult

WAV, RECORD, ORIGINAL = "vowel.wav", "result.json", "original.wav"


def result_files(stem: str = "vowel") -> tuple[str, ...]:
    return (*(f"{stem}.{kind}" for kind in ("wav", "Artword", "Speaker", "praat")), RECORD)


FILES = result_files()


def alternative_folder(number: int) -> str:
    """The name of the subfolder for an alternative, counted from 1."""
    return f"alternative-{number}"


def _keeps_original(result: FitResult) -> bool:
    """A continuum that moves fits its ends again, and a sound that was said again is compared with it."""
    return bool(result.via_points) or Respeaking.of(result) is not None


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
    if result.original and _keeps_original(result):
        write_atomically(folder / ORIGINAL, result.original)
    for name, text in result.recipe.files().items():
        write_atomically(folder / name, text.encode())
    record = msgspec.structs.asdict(result)
    del record["wav"], record["original"], record["alternatives"], record["seal"]
    write_atomically(folder / RECORD, to_json(record))


def _words(text: bytes) -> list[bytes]:
    """Praat's own speakers are written with 12 where a record that was read has 12.0."""
    return [word.removesuffix(b".0") for word in text.split()]


def load_result(folder: AnyPath) -> FitResult:
    """Read the folder of any fitted sound, with its alternatives."""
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
        path.is_file() and _words(path.read_bytes()) != _words(text.encode()) for path, text in stored.items()
    )
    has_original = _keeps_original(result) and (folder / ORIGINAL).is_file()
    original = (folder / ORIGINAL).read_bytes() if has_original else b""
    alternatives: list[FitResult] = []
    while (inner := folder / alternative_folder(len(alternatives) + 1) / RECORD).is_file():
        alternatives.append(load_result(inner.parent))
    fields: dict[str, Any] = msgspec.structs.asdict(result) | {"wav": wav, "original": original}
    fields.update(alternatives=tuple(alternatives), seal="edited" if is_edited else "")
    return FitResult(**fields)  # In older releases of msgspec, `replace` would not seal it.
