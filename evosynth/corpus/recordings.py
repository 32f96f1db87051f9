"""Tokens from a folder of recordings, alone or with TextGrids."""

import bisect
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from evosynth.analysis.audio import annotation_lag, audio_info
from evosynth.analysis.labels import vowel_labels, vowel_stresses
from evosynth.analysis.textgrids import (
    Interval,
    Tier,
    is_phone_name,
    read_tiers,
    segment_tier,
    speaker_channels,
    stress_tier,
    word_tier,
)
from evosynth.common.errors import EvosynthError
from evosynth.common.folders import printable, written_entries
from evosynth.corpus.alignment import lines_up
from evosynth.corpus.pairing import MISMATCH, pair_textgrids
from evosynth.corpus.tokens import Corpus, Selection, Token, timed_id
from evosynth.results.result import Segment

TEXTGRID = ".textgrid"
_READABLE = (
    ".wav", ".wave", ".bwf", ".flac", ".aif", ".aiff", ".aifc", ".ogg", ".oga", ".opus", ".mp3", ".mp2",
    ".au", ".snd", ".caf", ".w64", ".rf64", ".sph", ".nist", ".voc",
)  # fmt: skip
# These get a row that says how to convert them, where they would otherwise go unnoticed.
_UNREADABLE = (
    ".m4a", ".m4b", ".aac", ".wma", ".webm", ".weba", ".mp4", ".m4v", ".mov", ".3gp", ".3gpp", ".3g2", ".3ga",
    ".amr", ".awb", ".mkv", ".mka", ".avi", ".wmv", ".asf", ".mpg", ".mpeg", ".mts", ".flv", ".ogv", ".ac3",
    ".wv", ".ape", ".spx", ".dss", ".ds2", ".nsp", ".shn",
)  # fmt: skip
SOUNDS = (*_READABLE, *_UNREADABLE)
_ROLE = re.compile(
    r"(speaker|spk|talker|interviewe[re]|participant|subject|informant|unknown)[ _-]?\w?|\w", re.IGNORECASE
)


@dataclass
class _Remarks:
    notes: list[str] = field(default_factory=list)
    passed_over: Counter[str] = field(default_factory=Counter)


def read_recordings(source: Path, selection: Selection) -> Corpus:
    """Every recording in a folder and its subfolders, or the one recording or TextGrid that is named."""
    root = source if source.is_dir() else source.parent
    files = list(_walk(root)) if source.is_dir() else sorted(root.iterdir())
    sounds = [path for path in files if path.suffix.lower() in SOUNDS]
    grids = [path for path in files if _is_grid(path)]
    if source.is_dir():
        pairs = pair_textgrids(sounds, grids, selection)
    else:
        named = root / source.name
        pairs = pair_textgrids(sounds, [named] if _is_grid(named) else grids, selection)
        sounds, grids = (list(pairs), [named]) if _is_grid(named) else ([named], [])
        pairs = {sound: pairs[sound] for sound in sounds if sound in pairs}
    tokens: list[Token] = []
    remarks = _Remarks()
    refusals = []
    for sound in sounds:
        relative = sound.relative_to(root)
        whole = Token(
            id=printable(relative.with_suffix("").as_posix()),
            path=sound,
            name=printable(relative.as_posix()),
            talker=printable(relative.parent.as_posix()) if relative.parent.parts else "",
        )
        if sound in pairs:
            try:
                tokens += _annotated(whole, sound, pairs[sound], selection, remarks)
            except EvosynthError as error:
                refusals.append(error)
                tokens.append(replace(whole, fault=whole.explain(error)))
        elif selection.tier is not None or selection.labels is not None:
            tokens.append(replace(whole, fault=f"{whole.name} has no TextGrid of the same name."))
        else:
            tokens.append(whole)
    if refusals and len(refusals) == len(pairs) and all(token.fault for token in tokens):
        raise refusals[0]
    if sounds and not pairs and (selection.tier is not None or selection.labels is not None):
        raise EvosynthError(f"--tier and --labels need TextGrids, but no recording in {source} has one.")
    paired = {grid for found in pairs.values() for grid in found}
    # The note on labels comes first, since only the first few are printed.
    notes = [*(selection.passed_over(remarks.passed_over) if tokens else ()), *remarks.notes]
    notes += [f"{grid} has no recording of the same name." for grid in grids if grid not in paired]
    return Corpus(_tell_roles_apart(tokens), [printable(note) for note in notes])


def _is_grid(path: Path) -> bool:
    return path.suffix.lower() == TEXTGRID


def _walk(root: Path) -> Iterator[Path]:
    """Every file but hidden ones and evosynth's own results."""

    def refuse(error: OSError) -> None:
        raise EvosynthError(f"{error.filename} cannot be read: {error.strerror}.") from error

    seen = set()
    for folder, folders, files in os.walk(root, onerror=refuse, followlinks=True):
        here = Path(folder)
        if here.resolve() in seen:
            folders.clear()
            continue
        seen.add(here.resolve())
        ignored = written_entries(here) | {"__MACOSX", "$RECYCLE.BIN", "System Volume Information"}
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in ignored)
        yield from (here / name for name in sorted(files) if name[0] != "." and name not in ignored)


def _annotated(
    whole: Token, sound: Path, grids: Sequence[Path], selection: Selection, remarks: _Remarks
) -> list[Token]:
    grid, *rivals = grids
    if rivals:
        names = " or ".join(path.name for path in grids)
        raise EvosynthError(f"{sound} could go with {names}; give the right one the recording's name.")
    tiers = read_tiers(grid)
    chosen = [tier for tier in selection.chosen_tiers(grid, tiers) if tier.intervals]
    info = audio_info(sound)
    first, last = min(tier.start for tier in tiers), max(tier.end for tier in tiers)
    # A part that Praat extracted with "preserve times" starts later than its WAV file, which starts at 0.
    origin = first if abs(last - first - info.duration) < 0.01 else 0.0
    lag = annotation_lag(sound, last - origin)
    if lag:
        remarks.notes.append(
            f"{grid} was not made on Praat's time axis for its MP3, so its times were moved by "
            f"{1000 * lag:+.0f} ms."
        )

    def moved(time: float) -> float:
        return round(min(max(time - origin + lag, 0.0), info.duration) if lag else time - origin, 6)

    channels = _channels(sound, tiers, chosen, lag - origin, info.channels)
    excess = 0.0 if lag else info.duration - (last - origin)
    if not _lines_up(sound, tiers, chosen, channels, origin, excess):
        raise EvosynthError(
            f"{grid} lasts {last - origin:.2f} s but its recording {info.duration:.2f} s, and its labels "
            "do not line up with the sound; annotate this recording, or use the one that was annotated."
        )
    if abs(excess) > MISMATCH:
        remarks.notes.append(
            f"{grid} ends at {last:.2f} s but its recording at {info.duration:.2f} s; do they match?"
        )
    tokens = []
    for tier in chosen:
        stem = f"{whole.id}_{tier.speaker}" if tier.speaker else whole.id
        talker = tier.speaker or whole.talker or whole.id
        if tier.number:
            talker = f"{tier.speaker or whole.id} (tier {tier.number})"
        wanted = selection.chosen_labels(tier.labels)
        remarks.passed_over.update(label for label in tier.labels if label not in wanted)
        words, segments, marks = word_tier(tiers, tier), segment_tier(tiers, tier), stress_tier(tiers, tier)
        stresses = {} if selection.words else vowel_stresses(tier.labels)
        phones = _phone_tier(tiers, tier) if selection.words else None
        for interval in tier.intervals:
            if interval.label in wanted:
                middle = (interval.start + interval.end) / 2
                previous, following = segments.neighbours(interval)
                token = replace(
                    whole,
                    id=timed_id(stem, interval.start - origin),
                    talker=talker,
                    label=interval.label,
                    word=words.label_at(middle) if words else "",
                    previous=previous,
                    following=following,
                    stress=(marks and marks.label_at(middle)) or stresses.get(interval.label, ""),
                    segments=_within(phones, interval) if phones else (),
                    channel=channels[tier.name, tier.number],
                    start=moved(interval.start),
                    end=moved(interval.end),
                )
                tokens.append(token)
    if not tokens:
        labels = list(dict.fromkeys(label for tier in chosen for label in tier.labels))
        found = f"only {', '.join(repr(label[:20]) for label in labels[:8])}" if labels else "nor any other"
        sought = (
            f"{selection.kind} label"
            if selection.labels is None
            else f"label that matches {selection.labels!r}"
        )
        remarks.notes.append(f"{grid} has no {sought}, {found}; see --tier and --labels.")
    return tokens


def _lines_up(
    sound: Path,
    tiers: Sequence[Tier],
    chosen: Sequence[Tier],
    channels: Mapping[tuple[str, int], int],
    origin: float,
    excess: float,
) -> bool:
    """Judged by the chosen speakers' vowels, whichever labels were asked for, or else by their words."""
    vowels: list[tuple[Interval, int]] = []
    others: list[tuple[Interval, int]] = []
    for tier in chosen:
        phones, channel = _phone_tier(tiers, tier) or tier, channels[tier.name, tier.number]
        wanted = set() if word_tier(tiers, phones) is phones else vowel_labels(phones.labels)
        for start, end, label in phones.intervals:
            interval = Interval(start - origin, end - origin, label)
            (vowels if label in wanted else others).append((interval, channel))
    return lines_up(sound, vowels or others, excess, are_vowels=bool(vowels))


def _phone_tier(tiers: Sequence[Tier], words: Tier) -> Tier | None:
    own = [tier for tier in tiers if (tier.speaker, tier.number) == (words.speaker, words.number)]
    phones = (tier for tier in own if is_phone_name(tier.kind))
    return max(phones, key=lambda tier: len(tier.intervals), default=None)


def _within(phones: Tier, word: Interval) -> tuple[Segment, ...]:
    """The phones whose middles lie in the word, in seconds from its start."""
    first, last = (
        bisect.bisect(phones.intervals, time, key=lambda phone: (phone.start + phone.end) / 2)
        for time in (word.start, word.end)
    )
    return tuple(
        Segment(label, round(max(start - word.start, 0), 4), round(min(end, word.end) - word.start, 4))
        for start, end, label in phones.intervals[first:last]
    )


def _channels(
    sound: Path, tiers: Sequence[Tier], chosen: Sequence[Tier], shift: float, count: int
) -> dict[tuple[str, int], int]:
    """By tier name and number. Speakers not asked for count too, so that asking for one changes nothing."""
    kinds = {tier.kind for tier in chosen}
    spoken = [tier for tier in tiers if tier.kind in kinds and tier.intervals]
    turns = []
    for tier in spoken:
        vowels = Selection().chosen_labels(tier.labels) or set(tier.labels)
        turns.append(
            [
                Interval(start + shift, end + shift, label)
                for start, end, label in tier.intervals
                if label in vowels
            ]
        )
    channels = speaker_channels(sound, turns, count) if spoken else []
    return {(tier.name, tier.number): channel for tier, channel in zip(spoken, channels, strict=True)}


def _tell_roles_apart(tokens: list[Token]) -> list[Token]:
    """The "Speaker 1" of one interview is seldom the "Speaker 1" of the next."""
    files = defaultdict(set)
    for token in tokens:
        files[token.talker].add(token.name)
    return [
        replace(token, talker=f"{token.talker} ({token.name})")
        if token.start is not None
        and token.talker != Path(token.name).parent.as_posix()
        and len(files[token.talker]) > 1
        and _ROLE.fullmatch(token.talker)
        else token
        for token in tokens
    ]
