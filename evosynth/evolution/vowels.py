"""The vowels that a continuum or an utterance is made of: any target of `fit`, or a fit itself."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evosynth.common.errors import EvosynthError
from evosynth.evolution.targets import Target, TargetLike, find_target
from evosynth.results.folder import RECORD, WAV, load_result
from evosynth.results.result import FitResult
from evosynth.results.table import TABLE

VowelLike = TargetLike | FitResult


class Source(NamedTuple):
    target: Target
    fit: FitResult | None = None


def find_vowel(vowel: VowelLike) -> Source:
    """A fit, or its folder, stands for the sound that it achieved. Text with commas is F0,F1,F2,F3."""
    where = vowel.name if isinstance(vowel, FitResult) else str(vowel)
    if isinstance(vowel, str | PathLike):
        path = Path(vowel)
        if path.name in (RECORD, WAV) and path.with_name(RECORD).is_file():
            path = path.parent
        if path.is_dir():
            vowel = load_result(path)
        elif isinstance(vowel, str) and "," in vowel and not path.exists() and vowel[-1].isdigit():
            vowel = Target.typed(vowel)
    if not isinstance(vowel, FitResult):
        return Source(find_target(vowel))
    if vowel.via_points:
        raise EvosynthError(f"{where} is a moving vowel, and a steady one is needed here.")
    if not np.isfinite(vowel.achieved.hertz).all():
        raise EvosynthError(f"{where} is a fit without a voice or without three formants; fit it again.")
    return Source(Target(vowel.name, vowel.achieved.hertz.round(1), vowel.duration), vowel)


def find_vowels(vowels: Sequence[VowelLike]) -> list[Source]:
    if isinstance(vowels, str | PathLike):
        raise EvosynthError(f"The vowels must be a list, not the single name {vowels}.")
    return [find_vowel(vowel) for vowel in vowels]


def fits_within(folder: str) -> list[Path]:
    """The fits in the folder of a continuum or a rendered system, in order. Anything else has none."""
    is_set = Path(folder, TABLE).is_file()
    return sorted(record.parent for record in Path(folder).glob(f"*/{RECORD}")) if is_set else []
