"""Which TextGrid belongs to which recording."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from evosynth.analysis.audio import audio_info
from evosynth.analysis.textgrids import is_phone_name, read_tiers
from evosynth.common.errors import EvosynthError
from evosynth.common.folders import printable
from evosynth.corpus.tokens import Selection

MISMATCH = 0.1
"""The seconds by which a TextGrid's length may differ from its recording's."""
_SEPARATOR = re.compile(r"[ _.-]")

Key = TypeVar("Key", bound=Hashable)
Pairs = dict[Path, list[Path]]


def pair_textgrids(sounds: Sequence[Path], grids: Sequence[Path], selection: Selection) -> Pairs:
    """For each recording that has one, its TextGrid; or several, if any of them could be meant."""
    exact = {grid.with_suffix(""): grid for grid in grids}
    beside = {(grid.parent, _stem(grid)): grid for grid in grids}
    pairs = {
        sound: [grid]
        for sound in sounds
        if (grid := exact.get(sound.with_suffix("")) or beside.get((sound.parent, _stem(sound))))
    }
    taken = {grid for (grid,) in pairs.values()}
    named = _grouped(sounds, _stem)
    spare = _grouped((grid for grid in grids if grid not in taken), lambda grid: _owner(grid, named))
    for stem, candidates in spare.items():
        single = [sound for sound in named.get(stem, ()) if sound not in pairs]
        same_name = [grid for grid in candidates if _stem(grid) == stem]
        mirrored = _by_folder(named.get(stem, []), same_name)
        superseded = {grid for sound, found in mirrored.items() if sound in pairs for grid in found}
        pairs |= _by_folder(single, [grid for grid in same_name if grid not in superseded])
        longer_name = [grid for grid in candidates if _stem(grid) != stem]
        for sound, found in _by_folder(named.get(stem, []), longer_name).items():
            if sound not in pairs and (suitable := _suitable(sound, found, selection)):
                pairs[sound] = suitable
    return pairs


def _stem(path: Path) -> str:
    return printable(path.stem).casefold()


def _grouped(paths: Iterable[Path], key: Callable[[Path], Key]) -> dict[Key, list[Path]]:
    groups = defaultdict(list)
    for path in paths:
        groups[key(path)].append(path)
    return dict(groups)


def _owner(grid: Path, stems: Container[str]) -> str:
    """The longest name of a recording with which the TextGrid's name begins, up to a separator."""
    stem = _stem(grid)
    beginnings = [stem[: found.start()] for found in _SEPARATOR.finditer(stem)]
    return next((name for name in (stem, *reversed(beginnings)) if name in stems), stem)


def _by_folder(sounds: Sequence[Path], grids: Sequence[Path]) -> Pairs:
    """Match corpus/ann/ to aligned/ann/, by leaving out the folders that only tell the two trees apart."""
    if not sounds or not grids:
        return {}
    folders = {path: [printable(name).casefold() for name in path.parent.parts] for path in (*sounds, *grids)}

    def places(own: Sequence[Path], other: Sequence[Path]) -> dict[tuple[str, ...], list[Path]]:
        tree = set.intersection(*(set(folders[path]) for path in own))
        tree -= {name for path in other for name in folders[path]}
        return _grouped(own, lambda path: tuple(name for name in folders[path] if name not in tree))

    found, beside = places(grids, sounds), _grouped(grids, lambda grid: grid.parent)
    return {
        sound: matches
        for place, here in places(sounds, grids).items()
        for sound in here
        if (matches := beside.get(sound.parent) or found.get(place))
    }


def _suitable(sound: Path, grids: Sequence[Path], selection: Selection) -> list[Path]:
    """Of TextGrids with longer names, those that have the recording's length and a tier to measure."""

    def suits(grid: Path) -> bool:
        try:
            tiers = selection.chosen_tiers(grid, read_tiers(grid))
            return abs(max(tier.end for tier in tiers) - audio_info(sound).duration) <= MISMATCH
        except EvosynthError:
            return False  # It is then listed as a TextGrid without a recording.

    def is_named_for_it(grid: Path) -> bool:
        ending = _stem(grid)[len(_stem(sound)) + 1 :]
        return ending in ("word", "words") if selection.words else is_phone_name(ending)

    suitable = list(filter(suits, grids))
    return list(filter(is_named_for_it, suitable)) or suitable
