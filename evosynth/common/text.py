"""Text files in the encodings that Excel, Notepad and Praat save."""

from pathlib import Path

from charset_normalizer import from_bytes

from evosynth.common.errors import EvosynthError

# In order of preference, since nearly any bytes are valid Windows-1252. UTF-16 needs its byte-order mark.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_text(path: Path) -> str:
    """The text of a file, with every line ending as a line feed."""
    try:
        # IPA counts as mess to this library, so its limit on mess is lifted.
        readings = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1e9)
    except OSError as error:
        raise EvosynthError(f"{path} cannot be read: {error.strerror}.") from error
    texts = [str(found) for name in _ENCODINGS for found in readings if name in found.could_be_from_charset]
    if not texts or "\0" in texts[0]:
        raise EvosynthError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8.")
    return texts[0].replace("\r\n", "\n").replace("\r", "\n")
