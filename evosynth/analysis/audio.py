"""Recordings in, WAV bytes out."""

import io
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from evosynth.common.errors import EvosynthError
from evosynth.common.types import AnyPath, Floats

# Times that were rounded for a table or a TextGrid may pass the end of the file by this much.
ROUNDING = 0.006
# A WAV written to a pipe cannot know its length, and claims at least this many bytes.
_UNKNOWN_SIZE = 0x7F000000
_UNKNOWN_FRAMES = 2**62
# How files begin: those that can be read; and MP4, WebM, WMA, AMR and raw AAC, which cannot.
_READABLE = (b"RIFF", b"RF64", b"FORM", b"fLaC", b"OggS", b"ID3", b"\xff\xfb", b"\xff\xf3")
_UNREADABLE = re.compile(rb"....ftyp|\x1aE\xdf\xa3|0&\xb2u|#!AMR|\xff[\xf1\xf9]", re.DOTALL)
_STDERR_LOCK = threading.RLock()


@dataclass(frozen=True)
class Audio:
    """Mono float64 `samples`, the first of which lies `start` seconds into the file."""

    samples: Floats
    rate: int
    start: float = 0.0
    channel: int = 1
    name: str = "The recording"

    @property
    def duration(self) -> float:
        return len(self.samples) / self.rate

    @property
    def end(self) -> float:
        return self.start + self.duration

    def between(self, start: float, end: float) -> "Audio":
        """What there is between two file times."""
        first, last = (max(0, round((time - self.start) * self.rate)) for time in (start, end))
        return Audio(
            self.samples[first:last], self.rate, self.start + first / self.rate, self.channel, self.name
        )

    def frames(self, times: Floats, length: int) -> Floats:
        """(times, length) samples centred on each file time, with zeros beyond the ends."""
        firsts = np.round((times - self.start) * self.rate - length / 2).astype(int)
        indices = firsts[:, None] + np.arange(length)
        return np.where(
            (indices >= 0) & (indices < len(self.samples)), self.samples.take(indices, mode="clip"), 0
        )


@dataclass(frozen=True)
class AudioInfo:
    duration: float
    rate: int
    channels: int


def audio_info(path: AnyPath) -> AudioInfo:
    """The length in seconds, sample rate and channel count of a recording, without reading it."""
    with _opened(Path(path)) as file:
        return AudioInfo(file.frames / file.samplerate, file.samplerate, file.channels)


def read_audio(
    path: AnyPath, *, start: float | None = None, end: float | None = None, channel: int | None = None
) -> Audio:
    """Read a WAV, FLAC, AIFF, Ogg or MP3 file, or only the part between `start` and `end`.

    Channels count from 1. The default is the one that is loudest in that part: a mix would cancel
    channels in opposite phase, and blend two talkers.
    """
    with _opened(Path(path)) as file:
        rate = file.samplerate
        require_times(str(path), 0.0, file.frames / rate, start=start, end=end)
        if channel is not None and not 1 <= channel <= file.channels:
            raise EvosynthError(f"{path} has no channel {channel}; it has {file.channels}, counted from 1.")
        first = round((start or 0.0) * rate)
        last = file.frames if end is None else min(round(end * rate), file.frames)
        file.seek(first)
        block = file.read(max(last - first, 1), always_2d=True)
        # The length of an MP3 is only an estimate, unless it has one of these tags.
        if len(block) < last - first and (
            file.format != "MP3" or re.search(b"Xing|Info", _head(Path(path), 2**18))
        ):
            raise _cut_off(path)
    if not len(block):
        raise EvosynthError(f"{path} has no sound after {start} s.")
    if channel is None:
        levels = (
            [np.nan_to_num(column, posinf=0, neginf=0).var() for column in block.T]
            if block.shape[1] > 1
            else [0]
        )
        channel = 1 + int(np.argmax(levels))
    samples = np.ascontiguousarray(block[:, channel - 1])
    if not np.isfinite(samples).all():
        raise EvosynthError(f"{path} is damaged: some of its samples are not numbers.")
    return Audio(samples, rate, first / rate, channel, str(path))


def require_times(
    name: str,
    first: float,
    last: float,
    *,
    start: float | None = None,
    end: float | None = None,
    at: float | None = None,
) -> None:
    """Refuse times that are out of order, or outside a recording that runs from `first` to `last`."""
    for label, time, limit in (("start", start, last), ("end", end, last + ROUNDING), ("at", at, last)):
        if time is not None and not first <= time < limit:
            raise EvosynthError(
                f"{name} runs from {first:.10g} to {last:.3f} s, so {label} = {time:.10g} s is outside it."
            )
    low, high = first if start is None else start, last if end is None else end
    if low >= high:
        raise EvosynthError(f"In {name}, start ({low:.10g} s) must come before end ({high:.10g} s).")
    if at is not None and not low <= at <= high:
        raise EvosynthError(
            f"In {name}, at ({at:.10g} s) must lie between start ({low:.10g} s) and end ({high:.10g} s)."
        )


def wav_bytes(samples: Floats, rate: int) -> bytes:
    """A 16-bit PCM WAV file of mono samples, clipped to [-1, 1]."""
    buffer = io.BytesIO()
    steps = np.clip(np.round(np.asarray(samples) * 32768), -32768, 32767).astype(np.int16)
    soundfile.write(buffer, steps, rate, format="WAV", subtype="PCM_16")
    return buffer.getvalue()


def _cut_off(path: AnyPath) -> EvosynthError:
    return EvosynthError(f"{path} is cut off or damaged: part of its sound is missing.")


def _is_cut_off(file: Any) -> bool:
    """libsndfile opens a truncated file without complaint, and only notes it in its log."""
    log = file.extra_info
    if sizes := re.search(r"^\s*(?:data|SSND|riff|Riff size) : (\d+) \(should be (\d+)\)", log, re.MULTILINE):
        return int(sizes[2]) + 8 < int(sizes[1]) < _UNKNOWN_SIZE
    # Half an Ogg page counts as junk. Many whole Ogg files lack the end-of-stream bit, so that says nothing.
    return "Junk after the last page" in log


def _head(path: Path, size: int) -> bytes:
    try:
        with path.open("rb") as stream:
            return stream.read(size)
    except OSError as error:
        raise EvosynthError(f"{path} cannot be read: {error.strerror}.") from error


def _needs_converting(path: Path, cause: str) -> EvosynthError:
    wav = f"{path.stem}-converted.wav" if path.suffix.lower() == ".wav" else f"{path.stem}.wav"
    return EvosynthError(f'{path} {cause}; convert it with: ffmpeg -i "{path}" "{path.with_name(wav)}"')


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


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    head = _head(path, 12)
    if not head:
        raise EvosynthError(f"{path} is empty.")
    if _UNREADABLE.match(head):
        raise _needs_converting(path, "is in a format that cannot be decoded")
    is_mp3 = path.suffix.lower() == ".mp3" or head.startswith((b"ID3", b"\xff"))
    name = os.fsencode(path) if os.name == "posix" else path  # soundfile fails on names that are not UTF-8
    try:
        with _muted_decoder() if is_mp3 else nullcontext(), soundfile.SoundFile(name) as file:
            if _is_cut_off(file):
                raise _cut_off(path)
            if file.frames == 0:
                raise EvosynthError(f"{path} is empty: it has a header but no sound.")
            if file.frames > _UNKNOWN_FRAMES:
                raise _needs_converting(path, "is cut off or does not state its length")
            yield file
    # soundfile raises TypeError for a name that ends in .raw.
    except (soundfile.SoundFileError, TypeError) as error:
        if head.startswith(_READABLE):
            raise EvosynthError(
                f"{path} is cut off, damaged or in a codec that cannot be decoded."
            ) from error
        raise EvosynthError(f"{path} is not audio in WAV, FLAC, AIFF, Ogg or MP3 format.") from error
