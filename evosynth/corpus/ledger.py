"""The files that a batch renews in place, and whether each is still as it was written."""

import hashlib
from contextlib import suppress
from pathlib import Path

import msgspec

from evosynth.common.folders import EARLIER, write_atomically
from evosynth.common.moves import free_name, is_taken, remove_emptied


class Entry(msgspec.Struct, frozen=True):
    """The file `name`, relative to the batch's folder, was written with this content."""

    name: str
    digest: str
    format: int


_FORMAT = 1


def content_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


class Ledger:
    """A file is entered before it is written, so that no kill makes it look like a user's."""

    def __init__(self, root: Path, path: Path, notes: list[str]) -> None:
        self._root, self._path, self._notes = root, path, notes
        self._digests: dict[str, tuple[str, ...]] = {}
        for line in path.read_bytes().splitlines() if path.exists() else ():
            with suppress(msgspec.DecodeError, UnicodeDecodeError):  # A kill can cut a line short.
                self._remember(msgspec.json.decode(line, type=Entry))

    def names(self, folder: str) -> list[str]:
        """Those that were ever written in a subfolder."""
        return [name for name in self._digests if name.startswith(f"{folder}/")]

    def write(self, name: str, content: bytes) -> None:
        """Anything in the way that evosynth did not write moves to earlier/."""
        path, digest = self._root / name, content_digest(content)
        is_there = path.is_file() and path.read_bytes() == content
        if not is_there and is_taken(path) and not self._is_own(name, path):
            self.put_aside(name)
        if digest not in self._digests.get(name, ()):
            with self._path.open("ab") as file:
                file.write(b"\n" + msgspec.json.encode(entry := Entry(name, digest, _FORMAT)))
            self._remember(entry)
        if not is_there:
            path.parent.mkdir(exist_ok=True)
            write_atomically(path, content)

    def put_aside(self, name: str) -> None:
        if is_taken(path := self._root / name):
            kept = free_name(self._root / EARLIER / name)
            kept.parent.mkdir(parents=True, exist_ok=True)
            path.rename(kept)
            self._notes.append(f"{path} is kept as {kept}.")

    def discard(self, name: str, within: Path | None = None) -> None:
        """Delete a file if it is as it was written. `within` is a folder that it has moved to."""
        if self._is_own(name, path := (within or self._root) / name):
            path.unlink()
            remove_emptied([path], self._root)

    def _is_own(self, name: str, path: Path) -> bool:
        return path.is_file() and content_digest(path.read_bytes()) in self._digests.get(name, ())

    def _remember(self, entry: Entry) -> None:
        self._digests[entry.name] = (*self._digests.get(entry.name, ()), entry.digest)
