"""A batch's folder: what is finished, and what became of results that no longer apply."""

import csv
import hashlib
import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import msgspec

from evosynth import __version__
from evosynth.common.errors import EvosynthError
from evosynth.common.folders import PAGE, OutputFolder, remove_entry, write_atomically, written_entries
from evosynth.common.records import read_record, to_json
from evosynth.corpus.tasks import Analysis, Fitted
from evosynth.corpus.tokens import folder_name
from evosynth.results.table import TABLE, TARGET_COLUMNS

TOKENS, EARLIER = "tokens", "earlier"
_PRIVATE, _STAMP = ".batch", ".token.json"
ENTRIES = (TABLE, PAGE, TOKENS, EARLIER, _PRIVATE)


class State(msgspec.Struct, kw_only=True):
    format: int = 1
    fitting: str = ""
    """The digest of the seed and the settings of the fits."""
    tables: list[str] = []
    """Digests of the last two tables written. Any other results.csv was edited."""


class Stamp(msgspec.Struct, frozen=True, kw_only=True):
    """Kept in a token's folder: the task that it answers, its row, and the size of each file."""

    format: int = 1
    key: str
    row: dict[str, Any]
    sizes: dict[str, int]


def token_folder(identifier: str) -> str:
    """Relative to results.csv."""
    return f"{TOKENS}/{folder_name(identifier)}"


class Store:
    """Every change is one rename or one appended line, so the folder is sound whenever the run stops."""

    def __init__(self, path: Path, journal: IO[bytes]) -> None:
        self.path = path
        self.notes: list[str] = []
        self._journal = journal
        self._state = _read_state(path)
        self._analyses: dict[str, Analysis] = {}
        journal.seek(0)
        line = b"\n"
        for line in journal:
            with suppress(msgspec.DecodeError, UnicodeDecodeError):  # A kill can cut the last line short.
                analysis = msgspec.json.decode(line, type=Analysis)
                self._analyses[analysis.key] = analysis
        if not line.endswith(b"\n"):
            journal.write(b"\n")

    @property
    def fitting(self) -> str:
        return self._state.fitting

    def begin_fitting(self, fitting: str) -> None:
        if fitting != self._state.fitting:
            for folder in self._token_folders():
                remove_entry(folder)
            self._state.fitting = fitting
            self._save_state()

    def analysis(self, key: str) -> Analysis | None:
        return self._analyses.get(key)

    def add_analysis(self, analysis: Analysis) -> None:
        self._analyses[analysis.key] = analysis
        if not analysis.passing:
            self._journal.write(msgspec.json.encode(analysis) + b"\n")
            self._journal.flush()

    def fitted_row(self, identifier: str, key: str) -> dict[str, Any] | None:
        """The row of a whole folder that answers `key`, brought back from earlier/ if it is there."""
        folder = self.path / token_folder(identifier)
        if (row := _whole_row(folder, key)) is not None:
            return row
        self._put_aside(folder)
        aside = self._aside(folder, key)
        if (row := _whole_row(aside, key)) is not None:
            aside.rename(folder)
        return row

    def add_fit(self, fitted: Fitted) -> None:
        stage = self.path / _PRIVATE / "partial"
        remove_entry(stage)
        sizes = {name: len(content) for name, content in fitted.files.items()}
        stamp = to_json(Stamp(key=fitted.key, row=fitted.row, sizes=sizes))
        for name, content in (fitted.files | {_STAMP: stamp}).items():
            (stage / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(stage / name, content)
        (self.path / TOKENS).mkdir(exist_ok=True)
        stage.rename(self.path / token_folder(fitted.identifier))

    def keep_only(self, identifiers: Iterable[str]) -> None:
        names = {folder_name(identifier) for identifier in identifiers}
        for folder in self._token_folders():
            if folder.name not in names:
                self._put_aside(folder)

    def write_table(self, content: bytes) -> None:
        """Replace results.csv. One that was edited, or has targets that this one lacks, is kept."""
        path = self.path / TABLE
        old = path.read_bytes() if path.is_file() else content
        if old != content:
            is_edited = _digest(old) not in self._state.tables
            if is_edited or not _targets(old) <= _targets(content):
                kept = self.path / EARLIER / f"results-{_digest(old)[:8]}.csv"
                kept.parent.mkdir(exist_ok=True)
                write_atomically(kept, old)
                self.notes.append(f"The {'edited' if is_edited else 'earlier'} {TABLE} is kept as {kept}.")
        self._state.tables = [_digest(old), _digest(content)]
        self._save_state()
        write_atomically(path, content)

    def _token_folders(self) -> list[Path]:
        return [stamp.parent for stamp in self.path.glob(f"{TOKENS}/*/{_STAMP}")]

    def _aside(self, folder: Path, key: str) -> Path:
        return self.path / EARLIER / f"{folder.name}.{key[:8]}"

    def _put_aside(self, folder: Path) -> None:
        if folder.exists():
            stamp = _read_stamp(folder)
            aside = self._aside(folder, stamp.key if stamp else "damaged")
            while aside.exists():
                aside = aside.with_name(f"{aside.name}+")
            aside.parent.mkdir(exist_ok=True)
            folder.rename(aside)

    def _save_state(self) -> None:
        write_atomically(self.path / _PRIVATE / "state.json", to_json(self._state))


@contextmanager
def open_store(
    out: Path, identifiers: Iterable[str], *, measuring: object, fitting: str | None, overwrite: bool
) -> Iterator[Store]:
    """Refuse at once if `out` holds other work. `fitting` is None when nothing will be fitted."""
    folder = OutputFolder(out, {"batch": measuring}, overwrite=overwrite)
    for name in {TOKENS, EARLIER} - written_entries(out):
        if (out / name).exists():
            raise EvosynthError(f"{out / name} already exists and is not evosynth's; choose another --out.")
    if folder.resumes and not overwrite:
        advice = "choose another --out or add --overwrite"
        has_fits = any(out.glob(f"{TOKENS}/*/{_STAMP}"))
        if has_fits and fitting is not None and fitting != _read_state(out).fitting:
            raise EvosynthError(f"{out} holds fits with another seed or other settings; {advice}.")
        earlier = {row[0] for row in _targets((out / TABLE).read_bytes())} if (out / TABLE).exists() else None
        if earlier and earlier.isdisjoint(name.removeprefix("'") for name in identifiers):
            raise EvosynthError(f"{out} holds the results of other tokens; {advice}.")
    journal_path = out / _PRIVATE / "measurements.jsonl"
    if journal_path.exists():
        with journal_path.open("ab") as journal:
            _lock(journal, out)
    folder.claim(*ENTRIES)
    journal_path.parent.mkdir(exist_ok=True)
    with journal_path.open("a+b") as journal:
        _lock(journal, out)
        store = Store(out, journal)
        if folder.begun_by != __version__:
            store.notes.append(
                f"Tokens that evosynth {folder.begun_by} finished are kept; --overwrite does all again."
            )
        yield store


def _lock(file: IO[bytes], out: Path) -> None:
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise EvosynthError(f"Another batch is writing to {out}; let it finish first.") from error
        except OSError:
            pass  # Some network drives have no locks.


def _read_state(out: Path) -> State:
    path = out / _PRIVATE / "state.json"
    return read_record(path, State) if path.exists() else State()


def _read_stamp(folder: Path) -> Stamp | None:
    try:
        return read_record(folder / _STAMP, Stamp)
    except EvosynthError:
        return None


def _whole_row(folder: Path, key: str) -> dict[str, Any] | None:
    stamp = _read_stamp(folder)
    with suppress(OSError):
        if stamp and stamp.key == key:
            is_whole = all((folder / name).stat().st_size == size for name, size in stamp.sizes.items())
            return stamp.row if is_whole else None
    return None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def _targets(table: bytes) -> set[tuple[str, ...]]:
    """The id and the target of each row that has one."""
    with suppress(csv.Error, KeyError):
        rows = csv.DictReader(io.StringIO(table.decode(errors="replace"), newline=""), restval="")
        return {
            (row["id"].removeprefix("'"), *(row[name] for name in TARGET_COLUMNS))
            for row in rows
            if row[TARGET_COLUMNS[0]]
        }
    return set()
