"""Output folders that are never left half-written and never lose an earlier result."""

import hashlib
import logging
import os
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import locket
import msgspec

from evosynth import __version__
from evosynth.common.errors import EvosynthError
from evosynth.common.moves import (
    all_or_none,
    files_under,
    free_name,
    is_taken,
    remove_emptied,
    scratch_folder,
)
from evosynth.common.records import read_record, to_json, to_plain
from evosynth.common.types import AnyPath

MANIFEST, LOCK = ".evosynth.json", ".evosynth.lock"
PAGE = "report.html"
EARLIER = "earlier"
"""The subfolder for files that are in the way, and that only their owner may delete."""

_FORMAT = 2
_ADVICE = "choose another --out or add --overwrite"
_named_inputs: ContextVar[tuple[Path, ...]] = ContextVar("named_inputs", default=())
_log = logging.getLogger(__name__)


class Work(msgspec.Struct, kw_only=True):
    """A request that was begun, and the names that it writes in place."""

    version: str
    request: Any
    names: list[str]


class Manifest(msgspec.Struct, kw_only=True):
    """The request that a folder answers, and the names in the folder that belong to it."""

    format: int = _FORMAT
    version: str
    request: Any
    entries: list[str]
    digests: dict[str, str] = {}
    """Of each finished file, by its path in the folder."""
    unfinished: Work | None = None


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
    manifest = _read_manifest(folder)
    return set(manifest.entries) if manifest else set()


@contextmanager
def reading(inputs: Iterable[Path]) -> Iterator[None]:
    """Within the block, these are among the `inputs` of every `OutputFolder`."""
    token = _named_inputs.set(tuple(inputs))
    try:
        yield
    finally:
        _named_inputs.reset(token)


class OutputFolder:
    """The folder for one request. Make it before the work starts, so that a refusal comes at once.

    `request` holds everything that decides the result (settings, seed, digests of the inputs), and
    not `jobs`. The same request may write again; another needs `overwrite`, and so does a result that was
    edited, or a user's file with the name of a new one (those in `names` are refused now, others later).

    A file is deleted only if it is as evosynth wrote it, and only once the new result is whole. Any other
    file stays where it is or, if it is in the way, moves to `EARLIER`. Even `overwrite` never replaces
    one of `inputs`, which are files and the folders of results.
    """

    def __init__(
        self,
        path: AnyPath,
        request: object,
        *,
        overwrite: bool = False,
        names: tuple[str, ...] = (),
        inputs: Iterable[AnyPath] = (),
    ) -> None:
        self.path = Path(path)
        self.overwrite = overwrite
        self._request = to_plain(request)
        given = {*_named_inputs.get(), *map(Path, inputs)}
        self._inputs = {each.resolve(): each for each in sorted(given) if each.exists()}
        self._is_locked = False
        nearest = next(folder for folder in (self.path, *self.path.absolute().parents) if folder.exists())
        if not nearest.is_dir():
            raise EvosynthError(f"{nearest} is a file, so results cannot be written to {self.path}.")
        if not os.access(nearest, os.W_OK):
            raise EvosynthError(f"{nearest} is not writable; choose another --out.")
        self._inspect(names)

    @contextmanager
    def claimed(self, *names: str) -> Iterator[None]:
        """Keep other runs out, and take `names` for work that writes in place, such as checkpoints.

        Unless `resumes`, what they hold is from other work. An earlier result stays until the block ends
        well, or until `staged` replaces it.
        """
        with self._locked():
            self._inspect(names)
            manifest = self._manifest
            with all_or_none() as move:
                for name in names:
                    is_other = name not in manifest.entries or name in manifest.digests
                    if is_other and is_taken(self.path / name):
                        self._keep(self.path / name, move)
                        manifest.digests.pop(name, None)
            manifest.entries = sorted({*manifest.entries, *names})
            manifest.unfinished = Work(version=self.begun_by, request=self._request, names=list(names))
            self._write_manifest()
            yield
            if self._manifest.unfinished:
                with self.staged():
                    pass

    @contextmanager
    def staged(self) -> Iterator[Path]:
        """Yield an empty folder whose contents move into place only if the block ends well."""
        existed = self.path.exists()
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            with scratch_folder(self.path) as stage:
                yield stage
                with self._locked():
                    self._move_in(stage)
        finally:
            if not existed and not any(self.path.iterdir()):
                self.path.rmdir()

    def _inspect(self, names: Iterable[str]) -> None:
        """Read the folder as it is now, and refuse if writing `names` would lose something."""
        try:
            found = _read_manifest(self.path)
        except EvosynthError as error:
            if not self.overwrite:
                raise EvosynthError(f"{str(error).rstrip('.')}; {_ADVICE}.") from error
            found = None
        manifest = self._manifest = found or Manifest(version=__version__, request=self._request, entries=[])
        work = manifest.unfinished
        # Another version may go on with unfinished work, but its finished result could differ.
        self._is_same = manifest.request == self._request and (
            manifest.version == __version__ or not (manifest.digests or self.overwrite)
        )
        self.is_begun = (
            work is not None
            and work.request == self._request
            and (work.version == __version__ or not self.overwrite)
        )
        """This request was begun here and stopped."""
        self.resumes = self.is_begun if work else found is not None and self._is_same
        """What was written in place belongs to this request."""
        self.is_finished = self._is_same and bool(manifest.digests)
        self.begun_by = (work or manifest).version if self.resumes else __version__
        self._refuse_inputs(names)
        if self.overwrite:
            return
        if found and (not self.resumes or (manifest.digests and not self._is_same)):
            raise _in_the_way(self.path, "holds a different result")
        for name in manifest.digests:
            if (self.path / name).is_file() and not self._is_own(self.path / name):
                raise _in_the_way(self.path / name, "was changed after evosynth wrote it")
        for name in names:
            if name not in manifest.entries and is_taken(self.path / name):
                raise _in_the_way(self.path / name, "already exists")

    def _refuse_inputs(self, names: Iterable[str]) -> None:
        root, at_stake = self.path.resolve(), {*self._manifest.entries} - {EARLIER} | {*names}
        for resolved, given in self._inputs.items():
            if resolved == root:
                is_lost = not self.resumes and any(is_taken(root / name) for name in at_stake)
            else:
                is_lost = resolved.is_relative_to(root) and resolved.relative_to(root).parts[0] in at_stake
            if is_lost:
                raise EvosynthError(f"The results would replace the input {given}; choose another --out.")

    def _move_in(self, stage: Path) -> None:
        names = {entry.name for entry in stage.iterdir()}
        self._inspect(names)  # Another run may have finished meanwhile.
        manifest = self._manifest
        new = {file.relative_to(stage).as_posix(): file_digest(file) for file in files_under(stage)}
        in_place = set(manifest.unfinished.names if manifest.unfinished and self.is_begun else ())
        stale = set() if self._is_same else set(manifest.entries) - in_place - {EARLIER}
        outgoing = self._outgoing(new, stale)
        if not self.overwrite:
            for file, is_own in outgoing.items():
                if not is_own and any(
                    name.startswith(f"{self._entry_of(file)}/") for name in manifest.digests
                ):
                    raise _in_the_way(file, "already exists")
        # Listed first, so that after a kill the same request does not take its own files for a user's.
        manifest.entries = sorted({*manifest.entries, *(n for n in names if not is_taken(self.path / n))})
        self._write_manifest()
        with scratch_folder(self.path) as discarded, all_or_none() as move:
            # Records go first and come last, so that a folder which has one is whole.
            for number, file in enumerate(sorted(outgoing, key=lambda file: file.suffix != ".json")):
                if outgoing[file]:
                    move(file, discarded / str(number))
                else:
                    self._keep(file, move)
            remove_emptied(outgoing, self.path)
            for name in sorted(new, key=lambda name: name.endswith(".json")):
                move(stage / name, self.path / name)
            self._manifest = Manifest(
                version=self.begun_by,
                request=self._request,
                entries=sorted(set(manifest.entries) - stale | names),
                digests=(manifest.digests if self._is_same else {}) | new,
            )
            self._write_manifest()

    def _outgoing(self, new: Iterable[str], stale: set[str]) -> dict[Path, bool]:
        """What must make way for the files `new`, and whether each may be deleted."""
        outgoing = self._result_files(stale)
        for name in new:
            for path in (self.path / folder for folder in reversed(Path(name).parents[:-1])):
                if path.is_symlink() or path.is_file():
                    break
            else:
                path = self.path / name
            if is_taken(path) and outgoing.keys().isdisjoint((path, *path.parents)):
                files = files_under(path) or [path]
                outgoing |= {file: self._is_own(file) for file in files}
        return outgoing

    def _result_files(self, entries: set[str]) -> dict[Path, bool]:
        """Only names that are really in the folder count, whatever its manifest lists."""
        digests = self._manifest.digests
        files: dict[Path, bool] = {}
        finished = {name.partition("/")[0] for name in digests}
        for entry in (entry for entry in self.path.iterdir() if entry.name in entries):
            if not entry.is_symlink() and (entry / MANIFEST).is_file():
                nested = OutputFolder(entry, None, overwrite=True)
                files |= nested._result_files(set(nested._manifest.entries) - {EARLIER})
                files |= {entry / name: True for name in (MANIFEST, LOCK) if (entry / name).exists()}
            elif entry.name in finished:
                listed = (file for file in files_under(entry) if self._name_of(file) in digests)
                files |= {file: self._is_own(file) for file in listed}
            else:  # Written in place, so nothing tells its files from a user's.
                files[entry] = False
        return files

    def _is_own(self, file: Path) -> bool:
        digest = self._manifest.digests.get(self._name_of(file))
        return digest is not None and not file.is_symlink() and file.is_file() and file_digest(file) == digest

    def _name_of(self, file: Path) -> str:
        return file.relative_to(self.path).as_posix()

    def _entry_of(self, file: Path) -> str:
        return file.relative_to(self.path).parts[0]

    def _keep(self, file: Path, move: Callable[[Path, Path], None]) -> None:
        if not is_taken(self.path / EARLIER):
            self._manifest.entries.append(EARLIER)
        kept = free_name(self.path / EARLIER / self._name_of(file))
        move(file, kept)
        _log.warning("%s is kept as %s.", file, kept)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        if self._is_locked:
            yield
            return
        self.path.mkdir(parents=True, exist_ok=True)
        lock = locket.lock_file(str(self.path.resolve() / LOCK), timeout=0)
        try:
            lock.acquire()
        except locket.LockError as error:
            raise EvosynthError(f"Another run is writing to {self.path}; let it finish first.") from error
        except OSError:
            pass  # Some network drives have no locks.
        self._is_locked = True
        try:
            yield
        finally:
            self._is_locked = False
            with suppress(locket.LockError):
                lock.release()

    def _write_manifest(self) -> None:
        write_atomically(self.path / MANIFEST, to_json(self._manifest))


def _read_manifest(folder: Path) -> Manifest | None:
    if not (folder / MANIFEST).is_file():
        return None
    manifest = read_record(folder / MANIFEST, Manifest, newest_format=_FORMAT)
    if manifest.format == 1 and not manifest.digests:  # That is how format 1 showed unfinished work.
        manifest.unfinished = Work(version=manifest.version, request=manifest.request, names=manifest.entries)
    manifest.format = _FORMAT
    return manifest


def _in_the_way(path: Path, cause: str) -> EvosynthError:
    return EvosynthError(f"{path} {cause}; {_ADVICE}.")
