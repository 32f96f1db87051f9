"""Finding a speaker: by name, in a Speaker file, or in a result's folder."""

import math
from os import PathLike
from pathlib import Path

import msgspec
import numpy as np

from evosynth.common.errors import EvosynthError
from evosynth.common.records import read_record
from evosynth.common.types import AnyPath
from evosynth.voice.praat import long_text
from evosynth.voice.praat_files import numbers_to_speaker, speaker_text, text_to_numbers
from evosynth.voice.speakers import SPEAKERS, TAILORED, Speaker

SpeakerLike = Speaker | AnyPath

_LARGEST_FILE = 2**16
_RANGES = {
    "relativeSize": (0.4, 2.0),
    "cord.length": (0.002, 0.04),
    **{f"{fold}Cord.thickness": (2e-4, 0.01) for fold in ("lower", "upper")},
    **{f"{fold}Cord.mass": (5e-7, 0.02) for fold in ("lower", "upper")},
    **{f"{fold}Cord.k1": (0.2, 1000) for fold in ("lower", "upper")},
}
_RESHAPED = (0.4, 2.5)  # times the usual length for its size


class _Stored(msgspec.Struct):
    speaker: Speaker


def find_speaker(speaker: SpeakerLike, *, choices: str = "male, female or child") -> Speaker:
    """One of Praat's speakers by name, or that of a Speaker file or of a result's folder."""
    if isinstance(speaker, Speaker):
        return speaker
    if not isinstance(speaker, PathLike) and speaker.lower() in SPEAKERS:
        return SPEAKERS[speaker.lower()]
    path = Path(speaker)
    if not path.exists():
        raise EvosynthError(
            f"There is no speaker {str(speaker)!r}; choose {choices}, a Speaker file or a result's folder."
        )
    if path.is_file() and path.suffix != ".json":
        return read_speaker(path)
    record = path / "result.json" if path.is_dir() else path
    if not record.is_file():
        raise EvosynthError(f"{path} has no result.json; give a Speaker file or the folder of one sound.")
    return _simulable(read_record(record, _Stored).speaker, record)


def read_speaker(path: Path) -> Speaker:
    """A file in any of Praat's forms. One that holds a speaker of Praat's own is that speaker."""
    if path.stat().st_size > _LARGEST_FILE:
        raise EvosynthError(f"{path} is too large to be a Speaker file.")
    numbers = text_to_numbers(long_text(path, "Speaker"))
    if (masses := numbers["cord.numberOfMasses"]) != 2:
        raise EvosynthError(f"{path} has folds of {masses:g} masses, and evosynth simulates only those of 2.")
    if numbers["shunt.Dx"]:
        raise EvosynthError(f"{path} has a glottal shunt, which evosynth does not simulate.")
    _require_ranges(numbers, path)
    speaker = numbers_to_speaker(numbers, name=TAILORED)
    for stock in SPEAKERS.values():
        if np.allclose(_constants(speaker), _constants(stock), rtol=1e-9, atol=0):
            return stock
    return _simulable(speaker, path)


def _constants(speaker: Speaker) -> list[float]:
    *lengths, widths = msgspec.structs.astuple(speaker.anatomy)
    folds = map(msgspec.structs.astuple, (speaker.lower_fold, speaker.upper_fold))
    return [
        speaker.size,
        speaker.fold_length,
        *(value for fold in folds for value in fold),
        *lengths,
        *widths,
    ]


def _require_ranges(numbers: dict[str, float], path: Path) -> None:
    for name, (low, high) in _RANGES.items():
        if not low <= numbers[name] <= high:
            raise EvosynthError(
                f"{path} cannot be simulated: its {name} is {numbers[name]:g}, outside {low:g} to {high:g}."
            )


def _simulable(speaker: Speaker, path: Path) -> Speaker:
    numbers = text_to_numbers(speaker_text(speaker))
    _require_ranges(numbers, path)
    usual = text_to_numbers(speaker_text(msgspec.structs.replace(SPEAKERS["male"], size=speaker.size)))
    for name, value in numbers.items():
        is_anatomy = (
            name not in _RANGES and usual[name] and not name.startswith(("cord", "velum.a", "alveoli.a"))
        )
        if is_anatomy and not _RESHAPED[0] <= value / usual[name] <= _RESHAPED[1]:
            raise EvosynthError(
                f"{path} cannot be simulated: its {name} is {value:g}, far from {usual[name]:.3g}."
            )
    if 0.75 * speaker.anatomy.alveoli_x >= speaker.anatomy.palate_radius:
        raise EvosynthError(f"{path} cannot be simulated: its alveoli lie beyond its palate.")
    fastest = max(math.sqrt(fold.stiffness / fold.mass) for fold in (speaker.lower_fold, speaker.upper_fold))
    if fastest / (2 * math.pi) > 2000:
        raise EvosynthError(f"{path} cannot be simulated: its folds are too stiff for their mass.")
    return speaker
