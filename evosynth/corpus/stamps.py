"""A token's folder: its name, and the stamp that says which task it answers and whether it is whole."""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from evosynth.common.errors import EvosynthError
from evosynth.common.records import read_record
from evosynth.corpus.tokens import ascii_folder_name, folder_name

TOKENS = "tokens"
STAMP = ".token.json"
_FORMAT = 2


class Wanted(NamedTuple):
    """Digests of a token's task, of its labels, and of its talker's body. With None, any body will do."""

    key: str
    labels: str | None
    body: str | None


class Stamp(msgspec.Struct, frozen=True, kw_only=True):
    """Kept in a token's folder: the task that it answers, its row, and the files that evosynth wrote."""

    format: int = _FORMAT
    key: str
    row: dict[str, Any]
    sizes: dict[str, int]
    digests: dict[str, str] = {}
    """Format 1 has none, so its files cannot be told from edited ones, and are never deleted."""
    labels: str | None = None
    body: str | None = None
    """Format 1 used neither, so its fits stand whatever these are."""

    def answers(self, wanted: Wanted) -> bool:
        pairs = zip((self.key, self.labels, self.body), wanted, strict=True)
        return all(own == other or None in (own, other) for own, other in pairs)


def token_folder(identifier: str) -> str:
    """Relative to results.csv."""
    return f"{TOKENS}/{folder_name(identifier)}"


def folder_names(identifier: str) -> list[str]:
    """Those under which a token's fit may be stored."""
    return list(dict.fromkeys((ascii_folder_name(identifier), folder_name(identifier))))


def read_stamp(folder: Path) -> Stamp | None:
    try:
        return read_record(folder / STAMP, Stamp, newest_format=_FORMAT)
    except EvosynthError:
        return None


def whole_stamp(folder: Path, wanted: Wanted) -> Stamp | None:
    stamp = read_stamp(folder)
    with suppress(OSError):
        if stamp and stamp.answers(wanted):
            is_whole = all((folder / name).stat().st_size == size for name, size in stamp.sizes.items())
            return stamp if is_whole else None
    return None
