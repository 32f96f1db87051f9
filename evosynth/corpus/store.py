"""A batch's folder: what is finished, and what became of results that no longer apply."""

import csv
import io
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from evosynth import __version__
from evosynth.common.errors import EvosynthError
from evosynth.common.folders import EARLIER, PAGE, OutputFolder, reading, write_atomically, written_entries
from evosynth.common.moves import all_or_none, files_under, free_name, is_taken, remove_emptied
from evosynth.common.records import read_record, to_json
from evosynth.corpus.columns import MEASUREMENTS, TRACKS
from evosynth.corpus.journal import JOURNAL, PRIVATE, Journal
from evosynth.corpus.ledger import Ledger, content_digest
from evosynth.corpus.stamps import (
    STAMP,
    TOKENS,
    Stamp,
    Wanted,
    folder_names,
    read_stamp,
    token_folder,
    whole_stamp,
)
from evosynth.corpus.tasks import digest
from evosynth.results.table import TABLE, TARGET_COLUMNS

SPEAKERS, ORIGINALS, _REPLACED = "speakers", "originals", "replaced"
ENTRIES = (TABLE, MEASUREMENTS, TRACKS, PAGE, TOKENS, SPEAKERS, ORIGINALS, EARLIER, PRIVATE)
_FORMAT = 2


class State(msgspec.Struct, kw_only=True):
    format: int = _FORMAT
    fitting: str = ""
    """The digest of the seed and the settings of the fits."""
    tables: list[str] = []
    """Digests of the last two tables written. Any other results.csv was edited."""
    replaced: dict[str, str] = {}
    """The folders in earlier/ that go when this batch is whole, with the digest of the table in each."""


class Store:
    """Every change is a rename or an appended line, so the folder is sound whenever the run stops."""

    def __init__(self, path: Path, journal: Journal) -> None:
        self.path = path
        self.notes: list[str] = []
        self.journal = journal
        self._state = _read_state(path)
        self.ledger = Ledger(path, path / PRIVATE / "written.jsonl", self.notes)
        self._expected: set[tuple[str, ...]] = set()
        self._last_table = ""

    @property
    def fitting(self) -> str:
        return self._state.fitting

    def begin_fitting(self, fitting: str) -> None:
        if fitting != self._state.fitting:
            self.retire(self._token_folders())
            self._state.fitting = fitting
            self._save_state()

    def retire(self, folders: list[Path]) -> None:
        """Move fits and bodies to earlier/ with a copy of their table, where they stay until `finish`."""
        speakers = [name for name in self.ledger.names(SPEAKERS) if (self.path / name).is_file()]
        if not folders and not speakers:
            return
        place, table = free_name(self.path / EARLIER / _REPLACED), self.path / TABLE
        place.mkdir(parents=True)
        content = table.read_bytes() if table.is_file() else b""
        if content:
            write_atomically(place / TABLE, content)
        self._state.replaced[place.name] = (
            content_digest(content) if content_digest(content) in self._state.tables else ""
        )
        self._save_state()
        for folder in folders:
            self._move_fit(folder, place / folder.relative_to(self.path))
        with all_or_none() as move:
            for name in speakers:
                move(self.path / name, place / name)

    def finish(self) -> None:
        """The batch is whole, so delete the files that it replaces, if they are as evosynth wrote them."""
        for place in sorted(self.path.glob(f"{EARLIER}/{_REPLACED}*")):
            if place.name not in self._state.replaced:
                continue
            files = {place / TABLE: self._state.replaced.pop(place.name)}
            for path in place.glob(f"*/*/{STAMP}"):
                if (stamp := read_stamp(path.parent)) and stamp.digests:
                    files |= {path.parent / name: written for name, written in stamp.digests.items()}
                    path.unlink()
            for file, written in files.items():
                _delete_unchanged(file, written)
            for name in self.ledger.names(SPEAKERS):
                self.ledger.discard(name, within=place)
            remove_emptied(files, self.path)
            if place.exists():
                self.notes.append(f"Earlier files that you may have edited are kept in {place}.")
            self._save_state()

    def find_fit(self, identifier: str, wanted: Wanted) -> Stamp | None:
        """That of a whole folder that answers, brought back from earlier/ if it is there."""
        for name in folder_names(identifier):
            folder = self.path / TOKENS / name
            if stamp := whole_stamp(folder, wanted):
                return stamp
            self._put_aside(folder)
            for aside in (self._aside(folder, wanted), self._aside(folder, Wanted(wanted.key, None, None))):
                if stamp := whole_stamp(aside, wanted):
                    self._move_fit(aside, folder)
                    return stamp
        return None

    def add_fit(self, identifier: str, wanted: Wanted, row: dict[str, Any], files: dict[str, bytes]) -> None:
        stage = self.path / PRIVATE / "partial"
        shutil.rmtree(stage, ignore_errors=True)
        sizes = {name: len(content) for name, content in files.items()}
        digests = {name: content_digest(content) for name, content in files.items()}
        stamp = to_json(Stamp(**wanted._asdict(), row=row, sizes=sizes, digests=digests))
        for name, content in (files | {STAMP: stamp}).items():
            (stage / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(stage / name, content)
        self._move_fit(stage, self.path / token_folder(identifier))

    def keep_only(self, identifiers: Iterable[str]) -> None:
        names = {name for identifier in identifiers for name in folder_names(identifier)}
        for folder in self._token_folders():
            if folder.name not in names:
                self._put_aside(folder)

    def expect(self, table: bytes) -> None:
        """Name the targets as measured. A glide's row will have others, and yet nothing is lost by that."""
        self._expected = _targets(table)

    def write_table(self, content: bytes, *, is_last: bool) -> None:
        self._renew(TABLE, content, self._replace_table, is_last=is_last)

    def write_file(self, name: str, content: bytes) -> None:
        self._renew(name, content, lambda content: self.ledger.write(name, content), is_last=True)

    def write_page(self, write: Callable[[Path], None]) -> list[str]:
        """Returns the notes that came too late to be on it."""
        count, draft = len(self.notes), self.path / PRIVATE / PAGE
        write(draft)
        self.write_file(PAGE, draft.read_bytes())
        draft.unlink()
        return self.notes[count:]

    def _renew(self, name: str, content: bytes, replace: Callable[[bytes], None], *, is_last: bool) -> None:
        """Windows forbids replacing a file while a spreadsheet has it open."""
        spare = name.replace(".", "-new.")
        with suppress(PermissionError):
            self.ledger.discard(spare)
        try:
            replace(content)
        except PermissionError:
            if is_last:
                spare = free_name(self.path / spare).name
                self.ledger.write(spare, content)
                self.notes.append(
                    f"{self.path / name} is open in another program and out of date; the results are in "
                    f"{self.path / spare}. Close it and run the same command again to renew it."
                )

    def _replace_table(self, content: bytes) -> None:
        """A table that was edited, or has targets that this run lacks, is kept."""
        path = self.path / TABLE
        old = path.read_bytes() if path.is_file() else content
        if old != content and content_digest(old) != self._last_table:
            is_edited = content_digest(old) not in self._state.tables
            kept = self.path / EARLIER / f"results-{content_digest(old)[:8]}.csv"
            if is_edited or not _targets(old) <= _targets(content) | self._expected:
                if not (kept.is_file() and kept.read_bytes() == old):
                    kept = free_name(kept)
                    kept.parent.mkdir(exist_ok=True)
                    write_atomically(kept, old)
                note = f"The {'edited' if is_edited else 'earlier'} {TABLE} is kept as {kept}."
                self.notes += [] if note in self.notes else [note]
                for name in () if is_edited else (MEASUREMENTS, TRACKS):
                    self.ledger.put_aside(name)
        self._state.tables = [content_digest(old), content_digest(content)]
        self._save_state()
        write_atomically(path, content)
        self._last_table = content_digest(content)

    def _token_folders(self) -> list[Path]:
        return [stamp.parent for stamp in self.path.glob(f"{TOKENS}/*/{STAMP}")]

    def _aside(self, folder: Path, task: Wanted) -> Path:
        key = task.key if task.labels is None else digest(*task)
        return self.path / EARLIER / f"{folder.name}.{key[:8]}"

    def _put_aside(self, folder: Path) -> None:
        if (folder / STAMP).exists():
            stamp = read_stamp(folder)
            task = Wanted(stamp.key, stamp.labels, stamp.body) if stamp else Wanted("damaged", None, None)
            aside = self._aside(folder, task)
            while aside.exists():
                aside = aside.with_name(f"{aside.name}+")
            self._move_fit(folder, aside)

    def _move_fit(self, source: Path, target: Path) -> None:
        """Move a token's files. The user's stay, unless they have the name of one that arrives."""
        stamp, held = (
            read_stamp(source),
            [file.relative_to(source).as_posix() for file in files_under(source)],
        )
        names = [name for name in held if name != STAMP and (stamp is None or name in stamp.sizes)]
        with all_or_none() as move:
            if len(names) + 1 == len(held) and not is_taken(target):
                move(source, target)
                return
            for name in (*names, STAMP):
                if is_taken(target / name):
                    kept = free_name(self.path / EARLIER / target.name / name)
                    move(target / name, kept)
                    self.notes.append(f"{target / name} is kept as {kept}.")
                move(source / name, target / name)
        remove_emptied((source / name for name in held), source.parent)

    def _save_state(self) -> None:
        write_atomically(self.path / PRIVATE / "state.json", to_json(self._state))


@contextmanager
def open_store(
    out: Path,
    identifiers: Iterable[str],
    *,
    measuring: object,
    fitting: str | None,
    overwrite: bool,
    inputs: Iterable[Path] = (),
) -> Iterator[Store]:
    """Refuse at once if `out` holds other work. `fitting` is None when nothing will be fitted."""
    for name in {TOKENS, SPEAKERS, ORIGINALS, EARLIER} - written_entries(out):
        if (out / name).exists():
            raise EvosynthError(f"{out / name} already exists and is not evosynth's; choose another --out.")
    with reading(()):  # A corpus may hold its own results, so only its files count as inputs.
        folder = OutputFolder(out, {"batch": measuring}, overwrite=overwrite, names=ENTRIES, inputs=inputs)
    if folder.resumes and not overwrite:
        advice = "choose another --out or add --overwrite"
        has_fits = any(out.glob(f"{TOKENS}/*/{STAMP}"))
        if has_fits and fitting is not None and fitting != _read_state(out).fitting:
            raise EvosynthError(f"{out} holds fits with another seed or other settings; {advice}.")
        earlier = {row[0] for row in _targets((out / TABLE).read_bytes())} if (out / TABLE).exists() else None
        if earlier and earlier.isdisjoint(name.removeprefix("'") for name in identifiers):
            raise EvosynthError(f"{out} holds the results of other tokens; {advice}.")
    journal_path = out / JOURNAL
    with folder.claimed(*ENTRIES):
        journal_path.parent.mkdir(exist_ok=True)
        with journal_path.open("a+b" if folder.resumes else "w+b") as journal:
            store = Store(out, Journal(journal))
            if not folder.resumes:
                stamps = (stamp for name in (TOKENS, EARLIER) for stamp in out.glob(f"{name}/*/{STAMP}"))
                store.retire([stamp.parent for stamp in stamps])
            if folder.begun_by != __version__:
                store.notes.append(
                    f"Tokens that evosynth {folder.begun_by} finished are kept; --overwrite does all again."
                )
            yield store


def _read_state(out: Path) -> State:
    path = out / PRIVATE / "state.json"
    return (
        msgspec.structs.replace(read_record(path, State, newest_format=_FORMAT), format=_FORMAT)
        if path.exists()
        else State()
    )


def _delete_unchanged(file: Path, written: str) -> None:
    if file.is_file() and content_digest(file.read_bytes()) == written:
        file.unlink()


def _targets(table: bytes) -> set[tuple[str, ...]]:
    """The id and the target of each row that has one."""
    with suppress(csv.Error, KeyError):
        rows = csv.DictReader(io.StringIO(table.decode(errors="replace"), newline=""), restval="")
        return {
            (row["id"].removeprefix("'"), *(row[name] for name in TARGET_COLUMNS))
            for row in rows
            if row[TARGET_COLUMNS[1]]
        }
    return set()
