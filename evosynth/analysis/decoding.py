"""Opening a sound file, and saying why when that fails."""

import mmap
import os
import re
import shlex
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import soundfile

from evosynth.analysis.mp3 import Mp3, open_mp3
from evosynth.common.errors import EvosynthError
from evosynth.common.types import Floats

WRONG_LENGTH = "wrong-length"
"""The flag of a WAV file that was read although its header misstates its length."""
# A WAV written to a pipe cannot know its length, and claims at least this many bytes.
_UNKNOWN_SIZE = 0x7F000000
_UNKNOWN_FRAMES = 2**62
# A WAV that lacks more than this, in seconds or as a share of its length, was cut short.
_MOST_MISSING, _MOST_MISSING_SHARE = 0.25, 0.08
_MOST_TRAILING_BYTES = 4096
# How files begin: those that can be read; and MP4, WebM, WMA, AMR and raw AAC, which cannot.
_CONTAINERS = (b"RIFF", b"RF64", b"FORM", b"fLaC", b"OggS")
_READABLE = (*_CONTAINERS, b"ID3", b"\xff\xfb", b"\xff\xf3")
_UNREADABLE = re.compile(
    rb"....(ftyp|moov|mdat|wide)|RIFF....AVI |\x1aE\xdf\xa3|0&\xb2u|#!AMR"
    rb"|\xff[\xf1\xf9]|\0\0\x01\xba|FLV|wvpk",
    re.DOTALL,
)
_STDERR_LOCK = threading.RLock()


@dataclass(frozen=True)
class SampleSource:
    """`length` samples, from `start` seconds on. `read` gives (samples, channels) between two of them."""

    name: str
    rate: int
    channels: int
    length: int
    read: Callable[[int, int], Floats]
    start: float = 0.0
    flags: tuple[str, ...] = ()
    mp3: Mp3 | None = None


@contextmanager
def open_file(path: Path) -> Iterator[SampleSource]:
    head = b""
    try:
        with path.open("rb") as stream:
            head = stream.read(12)
        if not head:
            raise EvosynthError(f"{path} is empty.")
        if _UNREADABLE.match(head):
            raise _needs_converting(path, "is in a format that cannot be decoded")
        with ExitStack() as stack:
            source = _source(path, head, stack)
            if source.length == 0:
                raise EvosynthError(f"{path} is empty: it has a header but no sound.")
            if source.length > _UNKNOWN_FRAMES:
                raise _needs_converting(path, "is cut off or does not state its length")
            yield source
    except OSError as error:
        raise EvosynthError(f"{path} cannot be read: {error.strerror}.") from error
    # soundfile raises TypeError for a name that ends in .raw.
    except (soundfile.SoundFileError, TypeError) as error:
        if head.startswith(_READABLE):
            raise EvosynthError(
                f"{path} is cut off, damaged or in a codec that cannot be decoded."
            ) from error
        raise EvosynthError(f"{path} is not audio in WAV, FLAC, AIFF, Ogg or MP3 format.") from error


def _source(path: Path, head: bytes, stack: ExitStack) -> SampleSource:
    if path.suffix.lower() == ".mp3" or head.startswith((b"ID3", b"\xff")):
        stack.enter_context(_muted_decoder())
        if not head.startswith(_CONTAINERS) and (mp3 := open_mp3(path)):
            if mp3.is_cut_off:
                raise _cut_off(path)
            return SampleSource(str(path), mp3.rate, mp3.channels, mp3.length, mp3.read, mp3=mp3)
    mended = _mended_wav(path, stack) if head.startswith(b"RIFF") else None
    name = os.fsencode(path) if os.name == "posix" else path  # soundfile fails on names that are not UTF-8
    file = stack.enter_context(soundfile.SoundFile(mended or name))
    if _is_cut_off(file):
        raise _cut_off(path)

    def read(first: int, last: int) -> Floats:
        file.seek(first)
        block: Floats = file.read(last - first, always_2d=True)
        if len(block) < last - first:
            raise _cut_off(path)
        return block

    flags = (WRONG_LENGTH,) if mended else ()
    return SampleSource(str(path), file.samplerate, file.channels, file.frames, read, flags=flags)


def _mended_wav(path: Path, stack: ExitStack) -> mmap.mmap | None:
    """A private view with the true length, if the header's is a little too long or was never updated."""
    with path.open("rb") as stream:
        data = stack.enter_context(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY))

    def number(place: int) -> int:
        return int.from_bytes(data[place : place + 4], "little")

    place, bytes_per_second = 12, 0
    while (chunk := data[place : place + 4]) != b"data":
        if len(chunk) < 4 or not chunk.strip(b"\0"):
            return None
        if chunk == b"fmt ":
            bytes_per_second = number(place + 16)
        place += 8 + number(place + 4) + number(place + 4) % 2
    claimed, present = number(place + 4), len(data) - place - 8
    if claimed > present:
        is_wrong = claimed - present <= min(_MOST_MISSING * bytes_per_second, _MOST_MISSING_SHARE * claimed)
    else:
        end = place + 8 + claimed
        after = data[end : end + 5].removeprefix(b"\0" * (claimed % 2))
        is_chunk = re.match(rb"\w[\w ]{3}", after) and number(end + 4 + claimed % 2) <= present - claimed
        is_sound = not is_chunk and not after.startswith((b"ID3", b"TAG", b"APET"))
        is_wrong = is_sound and present - claimed > (_MOST_TRAILING_BYTES if claimed else 0)
    if not is_wrong or not 0 < present < 2**32 - place:
        return None
    data[4:8] = (len(data) - 8).to_bytes(4, "little")
    data[place + 4 : place + 8] = present.to_bytes(4, "little")
    return data


def _cut_off(path: Path) -> EvosynthError:
    return EvosynthError(f"{path} is cut off or damaged: part of its sound is missing.")


def _is_cut_off(file: Any) -> bool:
    """libsndfile opens a truncated file without complaint, and only notes it in its log."""
    log = file.extra_info
    if sizes := re.search(r"^\s*(?:data|SSND|riff|Riff size) : (\d+) \(should be (\d+)\)", log, re.MULTILINE):
        return int(sizes[2]) + 8 < int(sizes[1]) < _UNKNOWN_SIZE
    # Half an Ogg page counts as junk. Many whole Ogg files lack the end-of-stream bit, so that says nothing.
    return "Junk after the last page" in log


def _needs_converting(path: Path, cause: str) -> EvosynthError:
    wav = f"{path.stem}-converted.wav" if path.suffix.lower() == ".wav" else f"{path.stem}.wav"
    # ffmpeg would take a leading dash for an option, and what precedes a colon for a protocol.
    lead = "" if path.is_absolute() or not re.match("-|.*:", str(path)) else f".{os.sep}"
    words = ["ffmpeg", "-i", f"{lead}{path}", f"{lead}{path.with_name(wav)}"]
    command = shlex.join(words) if os.name == "posix" else subprocess.list2cmdline(words)
    return EvosynthError(f"{path} {cause}; convert it with: {command}")


@contextmanager
def _muted_decoder() -> Iterator[None]:
    """libsndfile's MP3 decoder writes its remarks straight to standard error, and has no switch for that."""
    with _STDERR_LOCK, Path(os.devnull).open("wb") as nowhere:
        saved = os.dup(2)
        try:
            os.dup2(nowhere.fileno(), 2)
            yield
        finally:
            os.dup2(saved, 2)
            os.close(saved)
