"""The vowels that a continuum or an utterance is made of: any target of `fit`, or a fit itself."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evosynth.common.errors import EvosynthError
from evosynth.copysynth.target import Target, TargetLike, find_target
from evosynth.results.folder import RECORD, WAV, load_result
from evosynth.results.result import FitResult
from evosynth.results.table import TABLE

VowelLike = TargetLike | FitResult


class Source(NamedTuple):
    target: Target
    fit: FitResult | None = None


def find_vowel(vowel: VowelLike) -> Source:
    """A fit, or its folder, stands for the sound that it achieved."""
    where = vowel.name if isinstance(vowel, FitResult) else str(vowel)
    if isinstance(vowel, str | PathLike):
        path = Path(vowel)
        if path.name in (RECORD, WAV) and path.with_name(RECORD).is_file():
            path = path.parent
        if path.is_dir():
            vowel = load_result(path)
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
