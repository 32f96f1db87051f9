"""Output folders that are never left half-written and never lose an earlier result."""

import hashlib
import os
import shutil
import tempfile
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from evosynth import __version__
from evosynth.common.errors import EvosynthError
from evosynth.common.records import read_record, to_json, to_plain
from evosynth.common.types import AnyPath

MANIFEST = ".evosynth.json"
PAGE = "report.html"


class Manifest(msgspec.Struct, kw_only=True):
    """The request that a folder answers, and the names in the folder that belong to it."""

    format: int = 1
    version: str
    request: Any
    entries: list[str]
    digests: dict[str, str] = {}
    """Of each finished file, by its path in the folder."""


def printable(text: str) -> str:
    """A file's name may hold bytes that are not text, and macOS splits its accents."""
    return unicodedata.normalize("NFC", text.encode(errors="backslashreplace").decode())


def file_digest(path: AnyPath) -> str:
    """Identify a file by its bytes, for use in a request."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` in one step, so that a kill or a full disk leaves the old file or the new."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def written_entries(folder: Path) -> set[str]:
    """The names in `folder` that evosynth wrote."""
    manifest = folder / MANIFEST
    return set(read_record(manifest, Manifest).entries) if manifest.is_file() else set()


class OutputFolder:
    """The folder for one request. Make it before the work starts, so that a refusal comes at once.

    `request` holds everything that decides the result (settings, seed, digests of the inputs), and
    not `jobs`. The same request may write again; another needs `overwrite`, and so does a result that was
    edited. Files that evosynth did not write are left alone, in subfolders too: one that has any of
    `names` is refused now, and any other clash later.
    """

    def __init__(
        self, path: AnyPath, request: object, *, overwrite: bool = False, names: tuple[str, ...] = ()
    ) -> None:
        self.path = Path(path)
        self.overwrite = overwrite
        self._request = to_plain(request)
        nearest = next(folder for folder in (self.path, *self.path.absolute().parents) if folder.exists())
        if not nearest.is_dir():
            raise EvosynthError(f"{nearest} is a file, so results cannot be written to {self.path}.")
        if not os.access(nearest, os.W_OK):
            raise EvosynthError(f"{nearest} is not writable; choose another --out.")
        manifest = self.path / MANIFEST
        earlier = read_record(manifest, Manifest) if manifest.exists() else None
        self._entries = set(earlier.entries) if earlier else set()
        self._digests = earlier.digests if earlier else {}
        # Another version may go on with unfinished work, but its finished result could differ.
        self.resumes = (
            earlier is not None
            and earlier.request == self._request
            and (earlier.version == __version__ or not (self._digests or overwrite))
        )
        self.begun_by = earlier.version if earlier and self.resumes else __version__
        if earlier and not self.resumes and not overwrite:
            raise _in_the_way(self.path, "holds a different result")
        self._refuse_edited()
        self._refuse_foreign(names)

    def claim(self, *names: str) -> None:
        """Take names for work that writes in place as it goes, such as checkpoints.

        What a different request left in the folder is removed first.
        """
        self._refuse_foreign(names)
        self.path.mkdir(parents=True, exist_ok=True)
        if not self.resumes:
            self._clear()
        self._entries |= set(names)
        # The digests of files that are about to change would pass for edits after a kill.
        self._digests = {
            file: digest for file, digest in self._digests.items() if _entry_of(file) not in names
        }
        self._write_manifest()
        self.resumes = True

    @contextmanager
    def staged(self) -> Iterator[Path]:
        """Yield an empty folder whose contents move into place only if the block ends well."""
        existed = self.path.exists()
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            with tempfile.TemporaryDirectory(prefix=".partial-", dir=self.path) as stage:
                yield Path(stage)
                self._refuse_edited()
                self._move_in(Path(stage))
        finally:
            if not existed and not any(self.path.iterdir()):
                self.path.rmdir()

    def _move_in(self, stage: Path) -> None:
        self.claim(*(entry.name for entry in stage.iterdir()))
        sources = sorted(stage.rglob("*"))
        # Records come last, so that a folder which has one is whole.
        for source in sorted(sources, key=lambda source: source.is_file() and source.suffix == ".json"):
            name = source.relative_to(stage).as_posix()
            if source.is_dir() != (self.path / name).is_dir():
                remove_entry(self.path / name)
            if source.is_dir():
                (self.path / name).mkdir(exist_ok=True)
            else:
                self._digests[name] = file_digest(source)
                source.replace(self.path / name)
        self._write_manifest()

    def _clear(self) -> None:
        """Remove the earlier result. Only names that are really in the folder count, whatever it lists."""
        finished = set(map(_entry_of, self._digests))
        for entry in [entry for entry in self.path.iterdir() if entry.name in self._entries]:
            is_nested = (entry / MANIFEST).is_file()
            if entry.is_symlink() or not (is_nested or (entry.is_dir() and entry.name in finished)):
                remove_entry(entry)
                continue
            if is_nested:
                OutputFolder(entry, None, overwrite=True)._clear()
                (entry / MANIFEST).unlink()
            for inner in [*sorted(entry.rglob("*"), reverse=True), entry]:
                is_empty = inner.is_dir() and not any(inner.iterdir())
                if is_empty or inner.relative_to(self.path).as_posix() in self._digests:
                    remove_entry(inner)
        self._entries, self._digests = set(), {}

    def _write_manifest(self) -> None:
        manifest = Manifest(
            version=self.begun_by, request=self._request, entries=sorted(self._entries), digests=self._digests
        )
        write_atomically(self.path / MANIFEST, to_json(manifest))

    def _refuse_edited(self) -> None:
        for name, digest in () if self.overwrite else self._digests.items():
            if (self.path / name).is_file() and file_digest(self.path / name) != digest:
                raise _in_the_way(self.path / name, "was changed after evosynth wrote it")

    def _refuse_foreign(self, names: tuple[str, ...]) -> None:
        for name in names:
            if name not in self._entries and (self.path / name).exists() and not self.overwrite:
                raise _in_the_way(self.path / name, "already exists")


def _entry_of(file: str) -> str:
    return file.partition("/")[0]


def _in_the_way(path: Path, cause: str) -> EvosynthError:
    return EvosynthError(f"{path} {cause}; choose another --out or add --overwrite.")


def remove_entry(entry: Path) -> None:
    """Remove a file, a link or a whole folder, if it is there."""
    if entry.is_dir() and not entry.is_symlink():
        shutil.rmtree(entry)
    else:
        entry.unlink(missing_ok=True)
