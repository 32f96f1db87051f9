"""The columns that every results.csv has."""

from pathlib import PurePosixPath

import numpy as np

from evosynth.analysis.likeness import VoiceQuality
from evosynth.common.types import Floats
from evosynth.results.result import FitResult
from evosynth.voice.muscles import MUSCLES

TABLE = "results.csv"
TARGET_COLUMNS = ("target_f0", "target_f1", "target_f2", "target_f3")
ACHIEVED_COLUMNS = ("f0", "f1", "f2", "f3")
ERROR_COLUMNS = ("error", "error_f0", "error_f1", "error_f2", "error_f3")
COLUMNS = (
    "id", "status", "reason", *TARGET_COLUMNS, *ACHIEVED_COLUMNS, "wav", *ERROR_COLUMNS, "flags",
    "ceiling", "speaker", "speaker_size", *MUSCLES,
)  # fmt: skip
_VOICES = [(side, name) for name in VoiceQuality.__struct_fields__ for side in ("original", "copy")]
LIKENESS_COLUMNS = ("spectral_distance", *(f"{side}_{name}" for side, name in _VOICES))
"""In decibels, for copies of recordings."""


def target_cells(hertz: Floats) -> dict[str, object]:
    return dict(zip(TARGET_COLUMNS, hertz.round(2).tolist(), strict=True))


def likeness_cells(result: FitResult) -> dict[str, object]:
    if (found := result.likeness) is None:
        return {}
    values = (found.distance, *(getattr(getattr(found, side), name) for side, name in _VOICES))
    return dict(zip(LIKENESS_COLUMNS, values, strict=True))


def result_row(result: FitResult, *, identifier: str, folder: str) -> dict[str, object]:
    """The `COLUMNS` of a fit whose files are in `folder`, relative to the table. Errors are fractions."""
    target, achieved = result.target.hertz, result.achieved.hertz
    errors = np.append(np.nan if result.error is None else result.error, achieved / target - 1)
    return {
        "id": identifier,
        "status": result.status,
        "reason": result.reason,
        **target_cells(target),
        **dict(zip(ACHIEVED_COLUMNS, achieved.round(2).tolist(), strict=True)),
        "wav": str(PurePosixPath(folder, f"{result.stem}.wav")),
        **dict(zip(ERROR_COLUMNS, errors.round(5).tolist(), strict=True)),
        "flags": " ".join(result.measurement.flags if result.measurement else ()),
        "ceiling": result.ceiling,
        "speaker": result.speaker.name,
        "speaker_size": result.speaker.size,
        **result.genes,
    }
