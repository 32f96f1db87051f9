"""Tokens from a folder of recordings, alone or with TextGrids."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from evosynth.analysis.audio import audio_info
from evosynth.analysis.textgrids import Interval, Tier, choose_tiers, read_tiers, speaker_channels, word_tier
from evosynth.common.errors import EvosynthError
from evosynth.common.folders import printable, written_entries
from evosynth.corpus.tokens import Corpus, Selection, Token, timed_id

TEXTGRID = ".textgrid"
# The last few cannot be read. They get a row that says so, where they would otherwise go unnoticed.
SOUNDS = (
    ".wav", ".flac", ".aif", ".aiff", ".aifc", ".ogg", ".oga", ".opus", ".mp3", ".au", ".caf", ".w64",
    ".rf64", ".sph", ".nist", ".m4a", ".aac", ".wma", ".webm",
)  # fmt: skip
_ROLE = re.compile(
    r"(speaker|spk|talker|interviewe[re]|participant|subject|informant|unknown)[ _-]?\w?|\w", re.IGNORECASE
)
_MISMATCH = 0.1  # seconds


def read_recordings(source: Path, selection: Selection) -> Corpus:
    """Every recording in a folder and its subfolders, or the one recording or TextGrid that is named."""
    if source.is_dir():
        root, files = source, list(_walk(source))
    else:
        root = source.parent
        files = [path for path in sorted(root.iterdir()) if _stem(path) == _stem(source)]
        files = [path for path in files if path.name == source.name or _is_grid(path) != _is_grid(source)]
    sounds = [path for path in files if path.suffix.lower() in SOUNDS]
    grids = [path for path in files if _is_grid(path)]
    pairs = _pair(sounds, grids)
    tokens: list[Token] = []
    notes: list[str] = []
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
                tokens += _annotated(whole, sound, pairs[sound], selection, notes)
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
    paired = set(pairs.values())
    notes += [f"{grid} has no recording of the same name." for grid in grids if grid not in paired]
    return Corpus(_tell_roles_apart(tokens), [printable(note) for note in notes])


def _is_grid(path: Path) -> bool:
    return path.suffix.lower() == TEXTGRID


def _stem(path: Path) -> str:
    return printable(path.stem).casefold()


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


def _pair(sounds: Sequence[Path], grids: Sequence[Path]) -> dict[Path, Path]:
    """A recording's TextGrid has its name, and lies beside it or is the only one of that name elsewhere."""
    exact = {grid.with_suffix(""): grid for grid in grids}
    beside = {(grid.parent, _stem(grid)): grid for grid in grids}
    pairs = {
        sound: grid
        for sound in sounds
        if (grid := exact.get(sound.with_suffix("")) or beside.get((sound.parent, _stem(sound))))
    }
    paired = {*pairs, *pairs.values()}
    single: dict[str, list[Path]] = defaultdict(list)
    for path in (*sounds, *grids):
        if path not in paired:
            single[_stem(path)].append(path)
    for paths in single.values():
        if [_is_grid(path) for path in paths] == [False, True]:
            pairs[paths[0]] = paths[1]
    return pairs


def _annotated(whole: Token, sound: Path, grid: Path, selection: Selection, notes: list[str]) -> list[Token]:
    tiers = read_tiers(grid)
    chosen = [
        tier for tier in choose_tiers(grid, tiers, selection.tier, selection.chosen_labels) if tier.intervals
    ]
    info = audio_info(sound)
    first, last = min(tier.start for tier in tiers), max(tier.end for tier in tiers)
    # A part that Praat extracted with "preserve times" starts later than its WAV file, which starts at 0.
    offset = first if abs(last - first - info.duration) < 0.01 else 0.0
    if abs(last - offset - info.duration) > _MISMATCH:
        notes.append(
            f"{grid} ends at {last:.2f} s but its recording at {info.duration:.2f} s; do they match?"
        )
    channels = _channels(sound, tiers, chosen, offset, info.channels)
    tokens = []
    for tier in chosen:
        wanted, words = selection.chosen_labels(tier.labels), word_tier(tiers, tier.speaker)
        stem = f"{whole.id}_{tier.speaker}" if tier.speaker else whole.id
        tokens += [
            replace(
                whole,
                id=timed_id(stem, start - offset),
                talker=tier.speaker or whole.talker or whole.id,
                label=label,
                word=words.label_at((start + end) / 2) if words else "",
                channel=channels[tier.name],
                start=round(start - offset, 6),
                end=round(end - offset, 6),
            )
            for start, end, label in tier.intervals
            if label in wanted
        ]
    if not tokens:
        labels = list(dict.fromkeys(label for tier in chosen for label in tier.labels))
        found = f"only {', '.join(repr(label[:20]) for label in labels[:8])}" if labels else "nor any other"
        sought = "vowel label" if selection.labels is None else f"label that matches {selection.labels!r}"
        notes.append(f"{grid} has no {sought}, {found}; see --tier and --labels.")
    return tokens


def _channels(
    sound: Path, tiers: Sequence[Tier], chosen: Sequence[Tier], offset: float, count: int
) -> dict[str, int]:
    """By tier name. Speakers who were not asked for count too, so that asking for one changes nothing."""
    kinds = {tier.kind for tier in chosen}
    spoken = [tier for tier in tiers if tier.kind in kinds and tier.intervals]
    turns = []
    for tier in spoken:
        vowels = Selection().chosen_labels(tier.labels) or set(tier.labels)
        turns.append(
            [
                Interval(start - offset, end - offset, label)
                for start, end, label in tier.intervals
                if label in vowels
            ]
        )
    channels = speaker_channels(sound, turns, count) if spoken else []
    return {tier.name: channel for tier, channel in zip(spoken, channels, strict=True)}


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
