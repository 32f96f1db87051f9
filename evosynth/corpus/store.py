"""A batch's folder: what is finished, and what became of results that no longer apply."""

import csv
import hashlib
import io
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import msgspec

from evosynth import __version__
from evosynth.analysis.measure import Measurement
from evosynth.common.errors import EvosynthError
from evosynth.common.folders import EARLIER, PAGE, OutputFolder, reading, write_atomically, written_entries
from evosynth.common.moves import all_or_none, files_under, free_name, is_taken, remove_emptied
from evosynth.common.records import read_record, to_json
from evosynth.corpus.tasks import Analysis, Fitted
from evosynth.corpus.tokens import ascii_folder_name, folder_name
from evosynth.results.table import TABLE, TARGET_COLUMNS
from evosynth.voice.praat_files import speaker_text
from evosynth.voice.speaker_files import read_speaker
from evosynth.voice.speakers import Speaker

TOKENS, SPEAKERS = "tokens", "speakers"
SPARE_TABLE = "results-new.csv"
_PRIVATE, _STAMP, _REPLACED = ".batch", ".token.json", "replaced"
_JOURNAL = f"{_PRIVATE}/measurements.jsonl"
ENTRIES = (TABLE, PAGE, TOKENS, SPEAKERS, EARLIER, _PRIVATE)
_FORMAT = 2


class State(msgspec.Struct, kw_only=True):
    format: int = _FORMAT
    fitting: str = ""
    """The digest of the seed and the settings of the fits."""
    tables: list[str] = []
    """Digests of the last two tables written. Any other results.csv was edited."""
    spare_table: str = ""
    """The digest of `SPARE_TABLE`."""
    replaced: dict[str, str] = {}
    """The folders in earlier/ that go when this batch is whole, with the digest of the table in each."""
    speakers: dict[str, str] = {}
    """The digest of each Speaker file, by its name."""


class Stamp(msgspec.Struct, frozen=True, kw_only=True):
    """Kept in a token's folder: the task that it answers, its row, and the files that evosynth wrote."""

    format: int = _FORMAT
    key: str
    row: dict[str, Any]
    sizes: dict[str, int]
    digests: dict[str, str] = {}
    """Format 1 has none, so its files cannot be told from edited ones, and are never deleted."""


def token_folder(identifier: str) -> str:
    """Relative to results.csv."""
    return f"{TOKENS}/{folder_name(identifier)}"


def _folder_names(identifier: str) -> list[str]:
    """Those under which a token's fit may be stored."""
    return list(dict.fromkeys((ascii_folder_name(identifier), folder_name(identifier))))


class Store:
    """Every change is a rename or an appended line, so the folder is sound whenever the run stops."""

    def __init__(self, path: Path, journal: IO[bytes]) -> None:
        self.path = path
        self.notes: list[str] = []
        self._journal = journal
        self._state = _read_state(path)
        journal.seek(0)
        self._analyses = {analysis.key: analysis for analysis in _analyses_in(journal)}
        self._speakers: dict[str, Speaker] = {}
        journal.seek(max(journal.tell() - 1, 0))
        if journal.read(1) not in (b"", b"\n"):
            journal.write(b"\n")

    @property
    def fitting(self) -> str:
        return self._state.fitting

    def begin_fitting(self, fitting: str) -> None:
        if fitting != self._state.fitting:
            self.retire(self._token_folders())
            self.retire_speakers()
            self._state.fitting = fitting
            self._save_state()

    def speaker(self, talker: str) -> Speaker | None:
        """As the file now has it, so that a user's own takes effect."""
        if talker not in self._speakers and (path := self._speaker_file(talker)).is_file():
            self._speakers[talker] = read_speaker(path)
        return self._speakers.get(talker)

    def add_speaker(self, talker: str, speaker: Speaker) -> None:
        path, content = self._speaker_file(talker), speaker_text(speaker).encode()
        path.parent.mkdir(exist_ok=True)
        self._state.speakers[path.name] = _digest(content)
        self._save_state()
        write_atomically(path, content)

    def retire_speakers(self) -> None:
        """Each fit has a copy of its Speaker, so only a file that was edited needs keeping."""
        for name, digest in self._state.speakers.items():
            _delete_unchanged(path := self.path / SPEAKERS / name, digest)
            if path.is_file():
                kept = free_name(self.path / EARLIER / name)
                kept.parent.mkdir(exist_ok=True)
                path.rename(kept)
                self.notes.append(f"The edited {path} is kept as {kept}.")
        self._state.speakers = {}

    def _speaker_file(self, talker: str) -> Path:
        return self.path / SPEAKERS / f"{folder_name(talker)}.Speaker"

    def retire(self, folders: list[Path]) -> None:
        """Move fits to earlier/ with a copy of their table, where they stay until `finish`."""
        if not folders:
            return
        place, table = free_name(self.path / EARLIER / _REPLACED), self.path / TABLE
        place.mkdir(parents=True)
        content = table.read_bytes() if table.is_file() else b""
        if content:
            write_atomically(place / TABLE, content)
        self._state.replaced[place.name] = _digest(content) if _digest(content) in self._state.tables else ""
        self._save_state()
        for folder in folders:
            self._move_fit(folder, place / folder.relative_to(self.path))

    def finish(self) -> None:
        """The batch is whole, so delete the files that it replaces, if they are as evosynth wrote them."""
        for place in sorted(self.path.glob(f"{EARLIER}/{_REPLACED}*")):
            if place.name not in self._state.replaced:
                continue
            files = {place / TABLE: self._state.replaced.pop(place.name)}
            for path in place.glob(f"*/*/{_STAMP}"):
                if (stamp := _read_stamp(path.parent)) and stamp.digests:
                    files |= {path.parent / name: digest for name, digest in stamp.digests.items()}
                    path.unlink()
            for file, digest in files.items():
                _delete_unchanged(file, digest)
            remove_emptied(files, self.path)
            if place.exists():
                self.notes.append(f"Earlier files that you may have edited are kept in {place}.")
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
        for name in _folder_names(identifier):
            folder = self.path / TOKENS / name
            if (row := _whole_row(folder, key)) is not None:
                return row
            self._put_aside(folder)
            aside = self._aside(folder, key)
            if (row := _whole_row(aside, key)) is not None:
                self._move_fit(aside, folder)
                return row
        return None

    def add_fit(self, fitted: Fitted) -> None:
        stage = self.path / _PRIVATE / "partial"
        shutil.rmtree(stage, ignore_errors=True)
        sizes = {name: len(content) for name, content in fitted.files.items()}
        digests = {name: _digest(content) for name, content in fitted.files.items()}
        stamp = to_json(Stamp(key=fitted.key, row=fitted.row, sizes=sizes, digests=digests))
        for name, content in (fitted.files | {_STAMP: stamp}).items():
            (stage / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(stage / name, content)
        self._move_fit(stage, self.path / token_folder(fitted.identifier))

    def keep_only(self, identifiers: Iterable[str]) -> None:
        names = {name for identifier in identifiers for name in _folder_names(identifier)}
        for folder in self._token_folders():
            if folder.name not in names:
                self._put_aside(folder)

    def write_table(self, content: bytes, *, is_last: bool) -> None:
        """Replace results.csv. Windows forbids that while a spreadsheet has it open."""
        spare = self.path / SPARE_TABLE
        with suppress(PermissionError):
            _delete_unchanged(spare, self._state.spare_table)
        try:
            self._replace_table(content)
        except PermissionError:
            if is_last:
                spare, self._state.spare_table = free_name(spare), _digest(content)
                self._save_state()
                write_atomically(spare, content)
                self.notes.append(
                    f"{self.path / TABLE} is open in another program and out of date; the results are in "
                    f"{spare}. Close it and run the same command again to renew it."
                )

    def _replace_table(self, content: bytes) -> None:
        """A table that was edited, or has targets that this one lacks, is kept."""
        path = self.path / TABLE
        old = path.read_bytes() if path.is_file() else content
        if old != content:
            is_edited = _digest(old) not in self._state.tables
            kept = self.path / EARLIER / f"results-{_digest(old)[:8]}.csv"
            if is_edited or not _targets(old) <= _targets(content):
                if not (kept.is_file() and kept.read_bytes() == old):
                    kept = free_name(kept)
                    kept.parent.mkdir(exist_ok=True)
                    write_atomically(kept, old)
                note = f"The {'edited' if is_edited else 'earlier'} {TABLE} is kept as {kept}."
                self.notes += [] if note in self.notes else [note]
        self._state.tables = [_digest(old), _digest(content)]
        self._save_state()
        write_atomically(path, content)

    def _token_folders(self) -> list[Path]:
        return [stamp.parent for stamp in self.path.glob(f"{TOKENS}/*/{_STAMP}")]

    def _aside(self, folder: Path, key: str) -> Path:
        return self.path / EARLIER / f"{folder.name}.{key[:8]}"

    def _put_aside(self, folder: Path) -> None:
        if (folder / _STAMP).exists():
            stamp = _read_stamp(folder)
            aside = self._aside(folder, stamp.key if stamp else "damaged")
            while aside.exists():
                aside = aside.with_name(f"{aside.name}+")
            self._move_fit(folder, aside)

    def _move_fit(self, source: Path, target: Path) -> None:
        """Move a token's files. The user's stay, unless they have the name of one that arrives."""
        stamp, held = (
            _read_stamp(source),
            [file.relative_to(source).as_posix() for file in files_under(source)],
        )
        names = [name for name in held if name != _STAMP and (stamp is None or name in stamp.sizes)]
        with all_or_none() as move:
            if len(names) + 1 == len(held) and not is_taken(target):
                move(source, target)
                return
            for name in (*names, _STAMP):
                if is_taken(target / name):
                    kept = free_name(self.path / EARLIER / target.name / name)
                    move(target / name, kept)
                    self.notes.append(f"{target / name} is kept as {kept}.")
                move(source / name, target / name)
        remove_emptied((source / name for name in held), source.parent)

    def _save_state(self) -> None:
        write_atomically(self.path / _PRIVATE / "state.json", to_json(self._state))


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
    for name in {TOKENS, SPEAKERS, EARLIER} - written_entries(out):
        if (out / name).exists():
            raise EvosynthError(f"{out / name} already exists and is not evosynth's; choose another --out.")
    with reading(()):  # A corpus may hold its own results, so only its files count as inputs.
        folder = OutputFolder(out, {"batch": measuring}, overwrite=overwrite, names=ENTRIES, inputs=inputs)
    if folder.resumes and not overwrite:
        advice = "choose another --out or add --overwrite"
        has_fits = any(out.glob(f"{TOKENS}/*/{_STAMP}"))
        if has_fits and fitting is not None and fitting != _read_state(out).fitting:
            raise EvosynthError(f"{out} holds fits with another seed or other settings; {advice}.")
        earlier = {row[0] for row in _targets((out / TABLE).read_bytes())} if (out / TABLE).exists() else None
        if earlier and earlier.isdisjoint(name.removeprefix("'") for name in identifiers):
            raise EvosynthError(f"{out} holds the results of other tokens; {advice}.")
    journal_path = out / _JOURNAL
    with folder.claimed(*ENTRIES):
        journal_path.parent.mkdir(exist_ok=True)
        with journal_path.open("a+b" if folder.resumes else "w+b") as journal:
            store = Store(out, journal)
            if not folder.resumes:
                stamps = (stamp for name in (TOKENS, EARLIER) for stamp in out.glob(f"{name}/*/{_STAMP}"))
                store.retire([stamp.parent for stamp in stamps])
                store.retire_speakers()
            if folder.begun_by != __version__:
                store.notes.append(
                    f"Tokens that evosynth {folder.begun_by} finished are kept; --overwrite does all again."
                )
            yield store


def stored_measurements(out: Path) -> list[Measurement]:
    """All that the batch in `out` has made; none if there is no batch."""
    with suppress(OSError), (out / _JOURNAL).open("rb") as journal:
        return [analysis.measurement for analysis in _analyses_in(journal) if analysis.measurement]
    return []


def _analyses_in(journal: IO[bytes]) -> Iterator[Analysis]:
    for line in journal:
        with suppress(msgspec.DecodeError, UnicodeDecodeError):  # A kill can cut the last line short.
            yield msgspec.json.decode(line, type=Analysis)


def _read_state(out: Path) -> State:
    path = out / _PRIVATE / "state.json"
    return (
        msgspec.structs.replace(read_record(path, State, newest_format=_FORMAT), format=_FORMAT)
        if path.exists()
        else State()
    )


def _read_stamp(folder: Path) -> Stamp | None:
    try:
        return read_record(folder / _STAMP, Stamp, newest_format=_FORMAT)
    except EvosynthError:
        return None


def _whole_row(folder: Path, key: str) -> dict[str, Any] | None:
    stamp = _read_stamp(folder)
    with suppress(OSError):
        if stamp and stamp.key == key:
            is_whole = all((folder / name).stat().st_size == size for name, size in stamp.sizes.items())
            return stamp.row if is_whole else None
    return None


def _delete_unchanged(file: Path, digest: str) -> None:
    if file.is_file() and _digest(file.read_bytes()) == digest:
        file.unlink()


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
