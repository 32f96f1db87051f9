"""The values in a file that Praat saved.

Praat's own reader drops the interval that follows one of no length, so text files are not left to it.
"""

import re
import tempfile
from pathlib import Path

from evosynth.common.errors import EvosynthError
from evosynth.common.text import read_text

# Praat's long and short formats differ only in what is skipped here: names, [indices] and ! comments.
_VALUE = re.compile(
    r'"(?P<text>(?:[^"]++|"")*+)"|(?<![^\s=])(?P<number>[-+]?[.\d]\S*)|![^\n]*|\[[^]\n]*]',
)
_OTHER_FORMATS = (b"ooBinaryFile", b"Praat chronological")


def is_praat_object(path: Path) -> bool:
    return any(mark in _head(path) for mark in (b"ooTextFile", *_OTHER_FORMATS))


class PraatObject:
    """Hands out the values of an object of the class `kind`, in the order of the file."""

    def __init__(self, path: Path, kind: str) -> None:
        self._path, self._kind = path, kind
        self._source = self._as_text()
        self._values = (found for found in _VALUE.finditer(self._source) if found.lastgroup)
        if not is_praat_object(path) or not self.text().startswith("ooTextFile"):
            raise self._fault("it lacks Praat's first line")
        if (found := self.text()).split(" ")[0] != kind:
            raise self._fault(f"it holds a {found}")

    def text(self) -> str:
        return self._next("text")["text"].replace('""', '"')

    def number(self) -> float:
        found = self._next("number")
        try:
            return float(found["number"].replace(",", "."))
        except ValueError:
            raise self._fault(f"line {self._line(found)} should have a number") from None

    def count(self) -> range:
        """A step for each of the items that the next number announces."""
        return range(int(min(self.number(), len(self._source))))

    def finish(self) -> None:
        if found := next(self._values, None):
            raise self._fault(f"from line {self._line(found)} it has more than its sizes state")

    def _next(self, sort: str) -> re.Match[str]:
        found = next(self._values, None)
        if found is None:
            raise self._fault("it ends too early")
        if found.lastgroup != sort:
            raise self._fault(f"line {self._line(found)} should have a {sort}")
        return found

    def _line(self, found: re.Match[str]) -> int:
        return 1 + self._source.count("\n", 0, found.start())

    def _fault(self, cause: str) -> EvosynthError:
        return EvosynthError(f"{self._path} is not a {self._kind} that Praat can read: {cause}.")

    def _as_text(self) -> str:
        if not any(mark in _head(self._path) for mark in _OTHER_FORMATS):
            return read_text(self._path)
        import parselmouth

        with tempfile.TemporaryDirectory(prefix="evosynth-") as folder:
            try:
                parselmouth.read(str(self._path)).save_as_short_text_file(f"{folder}/object")
            except parselmouth.PraatError as error:
                raise self._fault(str(error).splitlines()[0].rstrip(".")) from error
            return read_text(Path(folder, "object"))


def _head(path: Path) -> bytes:
    """Without the zero bytes of UTF-16."""
    try:
        with path.open("rb") as stream:
            return stream.read(100).replace(b"\0", b"")
    except OSError as error:
        raise EvosynthError(f"{path} cannot be read: {error.strerror}.") from error
