"""Output folders that are never left half-written and never lose an earlier result."""

import hashlib
import os
import shutil
import tempfile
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


class Manifest(msgspec.Struct, kw_only=True):
    """The request that a folder answers, and the names in the folder that belong to it."""

    format: int = 1
    version: str = __version__
    request: Any
    entries: list[str]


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
    not `jobs`. The same request may write again; another needs `overwrite`. Files that evosynth
    did not write are left alone: one that has any of `names` is refused now, and any other clash later.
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
        self.resumes = earlier is not None and (earlier.request, earlier.version) == (
            self._request,
            __version__,
        )
        if earlier and not self.resumes and not overwrite:
            raise EvosynthError(
                f"{self.path} holds a different result; choose another --out or add --overwrite."
            )
        self._refuse_foreign(names)

    def claim(self, *names: str) -> None:
        """Take names for work that writes in place as it goes, such as checkpoints.

        What a different request left in the folder is removed first.
        """
        self._refuse_foreign(names)
        self.path.mkdir(parents=True, exist_ok=True)
        if not self.resumes:
            for entry in self.path.iterdir():
                if entry.name in self._entries:
                    remove_entry(entry)
            self._entries = set()
        self._entries |= set(names)
        manifest = Manifest(request=self._request, entries=sorted(self._entries))
        write_atomically(self.path / MANIFEST, to_json(manifest))
        self.resumes = True

    @contextmanager
    def staged(self) -> Iterator[Path]:
        """Yield an empty folder whose contents move into place only if the block ends well."""
        existed = self.path.exists()
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            with tempfile.TemporaryDirectory(prefix=".partial-", dir=self.path) as stage:
                yield Path(stage)
                entries = sorted(Path(stage).iterdir())
                self.claim(*(entry.name for entry in entries))
                for entry in entries:
                    if (self.path / entry.name).is_dir() or entry.is_dir():
                        remove_entry(self.path / entry.name)
                    entry.replace(self.path / entry.name)
        finally:
            if not existed and not any(self.path.iterdir()):
                self.path.rmdir()

    def _refuse_foreign(self, names: tuple[str, ...]) -> None:
        for name in names:
            if name not in self._entries and (self.path / name).exists() and not self.overwrite:
                raise EvosynthError(
                    f"{self.path / name} already exists; choose another --out or add --overwrite."
                )


def remove_entry(entry: Path) -> None:
    """Remove a file, a link or a whole folder, if it is there."""
    if entry.is_dir() and not entry.is_symlink():
        shutil.rmtree(entry)
    else:
        entry.unlink(missing_ok=True)
