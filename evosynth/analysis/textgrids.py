"""TextGrids as aligners lay them out: which tiers hold the phones, and whose they are."""

import bisect
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evosynth.analysis.audio import read_audio
from evosynth.analysis.measure import measure
from evosynth.common.errors import EvosynthError
from evosynth.common.praat_objects import PraatObject

# The usual names, in order of preference.
_PHONE_KINDS = ("vowel", "phone", "phoneme", "mau", "segment", "seg", "phon", "phn")
_WORD_KINDS = ("word", "ort", "ort-mau")
_PROSE_KINDS = (*_WORD_KINDS, "kan", "kan-mau", "phrase", "sentence", "utterance", "note", "trn")
_NEXT_TO = 0.001  # seconds
_SAMPLED_INTERVALS, _MOST_VOTES = 40, 5
# A talker's own microphone is at most this much quieter than another, and stands out by this much.
_GAIN_DECIBELS, _CONTRAST_DECIBELS = 20, 1.5

LabelChoice = Callable[[Iterable[str]], set[str]]


class Interval(NamedTuple):
    start: float
    end: float
    label: str


@dataclass(frozen=True)
class Tier:
    """The labelled intervals of a tier that runs from `start` to `end`.

    FAVE's and MFA's "Ann - phones" and ELAN's "phones@Ann" have the `speaker` Ann and the `kind` phone.
    """

    name: str
    speaker: str
    kind: str
    start: float
    end: float
    intervals: list[Interval]
    number: int = 0
    """Counts from 1 the tiers that have the same speaker and kind. It is 0 if there is no other."""

    @property
    def labels(self) -> list[str]:
        return [interval.label for interval in self.intervals]

    def label_at(self, time: float) -> str:
        index = bisect.bisect_right(self.intervals, time, key=lambda interval: interval.start) - 1
        return self.intervals[index].label if index >= 0 and time < self.intervals[index].end else ""

    def neighbours(self, interval: Interval) -> tuple[str, str]:
        """The labels just before and after it, which are empty where it borders on a pause."""
        return self.label_at(interval.start - _NEXT_TO), self.label_at(interval.end + _NEXT_TO)


def read_tiers(path: Path) -> list[Tier]:
    """The interval tiers of a TextGrid in any of Praat's formats and encodings."""
    tiers = []
    for name, intervals in _interval_tiers(path):
        parts = re.fullmatch(r"(?P<speaker>.+) - (?P<kind>.+)", name) or re.fullmatch(
            r"(?P<kind>[^@]+)@(?P<speaker>.+)", name
        )
        speaker, kind = (parts["speaker"].strip(), parts["kind"]) if parts else ("", name)
        labelled = [Interval(start, end, label.strip()) for start, end, label in intervals if label.strip()]
        span = (intervals[0][0], intervals[-1][1]) if intervals else (0.0, 0.0)
        tiers.append(Tier(name, speaker, _kind(kind), *span, labelled))
    totals = Counter((tier.speaker, tier.kind) for tier in tiers)
    seen: Counter[tuple[str, str]] = Counter()
    for index, tier in enumerate(tiers):
        if totals[role := (tier.speaker, tier.kind)] > 1:
            seen[role] += 1
            tiers[index] = replace(tier, number=seen[role])
    return tiers


def _interval_tiers(path: Path) -> Iterator[tuple[str, list[Interval]]]:
    grid = PraatObject(path, "TextGrid")
    grid.number(), grid.number()
    for _ in grid.count():
        sort, name, _start, _end = grid.text(), grid.text(), grid.number(), grid.number()
        if sort == "IntervalTier":
            yield name, sorted(Interval(grid.number(), grid.number(), grid.text()) for _ in grid.count())
        else:
            for _ in grid.count():
                grid.number(), grid.text()
    grid.finish()


def is_phone_name(name: str) -> bool:
    return _kind(name) in _PHONE_KINDS


def _kind(name: str) -> str:
    return name.strip().strip('"').casefold().removesuffix("s")


def choose_tiers(path: Path, tiers: Sequence[Tier], wanted: str | None, choose: LabelChoice) -> list[Tier]:
    """The tiers named `wanted`; else each speaker's phones; else the one tier with labels to `choose`."""
    names = ", ".join(repr(tier.name) for tier in tiers) or "none"
    if wanted is not None:
        chosen = [tier for tier in tiers if tier.name == wanted] or [
            tier for tier in tiers if _kind(wanted) in (tier.kind, _kind(tier.name))
        ]
        if not chosen:
            raise EvosynthError(f"{path} has no interval tier named {wanted!r}; it has {names}.")
        return chosen
    if chosen := _for_each_speaker([tier for tier in tiers if tier.intervals], _PHONE_KINDS):
        return chosen
    chosen = [tier for tier in tiers if tier.kind not in _PROSE_KINDS and choose(tier.labels)]
    if len({tier.kind for tier in chosen}) != 1:
        raise EvosynthError(f"{path} has no obvious tier of phones; choose with --tier from {names}.")
    return chosen


def word_tier(tiers: Sequence[Tier], phones: Tier) -> Tier | None:
    return _companion(tiers, phones, _WORD_KINDS)


def stress_tier(tiers: Sequence[Tier], phones: Tier) -> Tier | None:
    return _companion(tiers, phones, (_kind("stress"),))


def segment_tier(tiers: Sequence[Tier], phones: Tier) -> Tier:
    """The tier that has the consonants too, if `phones` is only for vowels."""
    return (phones.kind == "vowel" and _companion(tiers, phones, _PHONE_KINDS[1:])) or phones


def _companion(tiers: Sequence[Tier], phones: Tier, kinds: Sequence[str]) -> Tier | None:
    """The same speaker's tier of another kind. Among tiers of one name, the second goes with the second."""
    own = [tier for tier in _for_each_speaker(tiers, kinds) if tier.speaker == phones.speaker]
    return next((tier for tier in own if tier.number == phones.number), own[0] if own else None)


def _for_each_speaker(tiers: Sequence[Tier], kinds: Sequence[str]) -> list[Tier]:
    known = sorted((tier for tier in tiers if tier.kind in kinds), key=lambda tier: -kinds.index(tier.kind))
    preferred = {tier.speaker: tier.kind for tier in known}
    return [tier for tier in tiers if preferred.get(tier.speaker) == tier.kind]


def speaker_channels(recording: Path, turns: Sequence[Sequence[Interval]], channels: int) -> list[int]:
    """For each speaker's intervals, the channel that holds that speaker, counted from 1.

    The loudest channel may be the other talker's microphone turned up. So a speaker gets the channel that
    rises most, compared with the other channels, when that speaker talks. The order of the tiers is no guide.
    """
    if channels == 1:
        return [1] * len(turns)
    levels = np.array([_levels(recording, intervals, channels) for intervals in turns])
    balance = levels - levels.mean(axis=1, keepdims=True)
    contrast = balance - balance.mean(axis=0)
    contrast[levels < levels.max(axis=1, keepdims=True) - _GAIN_DECIBELS] = -np.inf
    is_clear = contrast.max(axis=1) > _CONTRAST_DECIBELS / 2
    return [
        1 + int(contrast[speaker].argmax())
        if is_clear[speaker]
        else _usual_channel(recording, intervals) or 1 + int(levels[speaker].argmax())
        for speaker, intervals in enumerate(turns)
    ]


def _usual_channel(recording: Path, intervals: Sequence[Interval]) -> int | None:
    """The one that `measure` takes for a few of the intervals, since the loudest need not be a microphone."""
    votes: Counter[int] = Counter()
    for start, end, _ in intervals[:: 1 + len(intervals) // _MOST_VOTES]:
        with suppress(EvosynthError):
            votes[measure(recording, start=start, end=min(end, start + 1)).channel] += 1
        if 2 * max(votes.values(), default=0) > _MOST_VOTES:
            break
    return votes.most_common(1)[0][0] if votes else None


def _levels(recording: Path, intervals: Sequence[Interval], channels: int) -> list[float]:
    """Each channel's median level in decibels, over a sample of the intervals."""
    powers = []
    for start, end, _ in intervals[:: 1 + len(intervals) // _SAMPLED_INTERVALS]:
        try:
            parts = [
                read_audio(recording, start=start, end=min(end, start + 1), channel=channel + 1)
                for channel in range(channels)
            ]
        except EvosynthError:
            continue  # The token's own row will say why.
        powers.append([part.samples.var() for part in parts])
    return list(10 * np.log10(np.median(powers or [[0.0] * channels], axis=0) + 1e-12))
