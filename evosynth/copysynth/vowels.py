"""The vowels that a continuum or an utterance is made of: any target of `fit`, or a fit itself."""

import os
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evosynth.common.errors import EvosynthError
from evosynth.common.types import AnyPath
from evosynth.copysynth.target import Target, TargetLike, find_target
from evosynth.results.folder import RECORD, WAV, load_result
from evosynth.results.result import FitResult
from evosynth.results.table import TABLE

VowelLike = TargetLike | FitResult


class Source(NamedTuple):
    target: Target
    fit: FitResult | None = None


def result_folder(path: AnyPath) -> Path | None:
    """The folder that `path` names, directly or by the record or the sound of a result in it."""
    path = Path(path)
    if path.name in (RECORD, WAV, "speech.wav") and path.with_name(RECORD).is_file():
        return path.parent
    return path if os.path.isdir(path) else None  # noqa: PTH112  (Path raises on a word too long for a name.)


def stored_result(result: FitResult | AnyPath) -> FitResult:
    return result if isinstance(result, FitResult) else load_result(result_folder(result) or result)


def opened(vowel: VowelLike) -> VowelLike:
    """A result for its folder, and anything else as it is."""
    return stored_result(vowel) if isinstance(vowel, str | PathLike) and result_folder(vowel) else vowel


def find_vowel(vowel: VowelLike) -> Source:
    """A fit, or its folder, stands for the sound that it achieved."""
    where = vowel.name if isinstance(vowel, FitResult) else str(vowel)
    vowel = opened(vowel)
    if not isinstance(vowel, FitResult):
        return Source(find_target(vowel))
    if vowel.via_points:
        raise EvosynthError(f"{where} is a moving vowel, and a steady one is needed here.")
    if not np.isfinite(vowel.achieved.hertz).all():
        raise EvosynthError(f"{where} is a fit without a voice or without three formants; fit it again.")
    return Source(Target(vowel.name, vowel.achieved.hertz.round(1), vowel.duration, label=vowel.label), vowel)


def find_vowels(vowels: Sequence[VowelLike]) -> list[Source]:
    """The folder of a continuum or a rendered system stands for all of its fits, in order."""
    if isinstance(vowels, str | PathLike):
        raise EvosynthError(f"The vowels must be a list, not the single name {vowels}.")
    return [find_vowel(each) for vowel in vowels for each in _fits_within(vowel) or [vowel]]


def _fits_within(vowel: VowelLike) -> list[VowelLike]:
    if isinstance(vowel, str | PathLike) and Path(vowel, TABLE).is_file():
        return [record.parent for record in sorted(Path(vowel).glob(f"*/{RECORD}"))]
    return []
