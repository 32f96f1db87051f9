"""MP3 files on the time axis that Praat shows for them, and in parts.

libsndfile guesses the length of a file that has no Xing tag and stops there, and it seeks by reading from the
start. So the frames are listed once, and it is handed only those that are needed.
"""

import io
import mmap
from array import array
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from evosynth.common.types import Floats

# Samples. Praat drops a fixed number at the start, whatever the encoder's own delay was.
_PRAAT_SKIP, _DECODER_DELAY = 625, 529
# A frame may begin 511 bytes of sound back, in the smallest frames, and it overlaps the one before.
_RUN_IN_BYTES, _RUN_IN_FRAMES = 2048, 3
_SAME_LENGTH = 0.1  # seconds
_KILOBITS = {
    1152: (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
    576: (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160),
}
_RATES = {3: (44100, 48000, 32000), 2: (22050, 24000, 16000), 0: (11025, 12000, 8000)}


class _Header(NamedTuple):
    size: int
    rate: int
    channels: int
    samples: int


@dataclass(frozen=True)
class Mp3:
    """`starts` and `sizes` locate the frames of sound in bytes. All else is counted in samples."""

    path: Path
    rate: int
    channels: int
    per_frame: int
    starts: "array[int]"
    sizes: "array[int]"
    tag_frame: int
    """Praat plays the frame that holds the tag as silence."""
    gapless_start: int
    """Where on Praat's axis other programs put time 0."""
    gapless_length: int
    is_cut_off: bool

    @property
    def praat_length(self) -> int:
        return (len(self.starts) - (not self.tag_frame)) * self.per_frame - _PRAAT_SKIP

    @property
    def length(self) -> int:
        """Praat's, and any of the recorded sound that it leaves out at the end."""
        recorded = self.gapless_start + self.gapless_length if self.tag_frame else 0
        return max(0, self.praat_length, recorded)

    def lag(self, seconds: float) -> float:
        """From the axis on which the file lasts about this long to Praat's, in seconds."""
        # Praat decodes the last frame only if other data follow it. Without a tag, aligners may guess.
        praat = [self.praat_length, len(self.starts) * self.per_frame - _PRAAT_SKIP]
        guess = (self.path.stat().st_size / self.sizes[0]) * self.per_frame
        gapless = [self.gapless_length] if self.tag_frame else [self.gapless_length, guess]
        from_praat, from_gapless = (
            min(abs(length / self.rate - seconds) for length in lengths) for lengths in (praat, gapless)
        )
        return self.gapless_start / self.rate if from_gapless < min(from_praat, _SAME_LENGTH) else 0.0

    def read(self, first: int, last: int) -> Floats:
        """(samples, channels) between two places on Praat's axis."""
        block = np.zeros((last - first, self.channels))
        first, last = (place + _PRAAT_SKIP - self.tag_frame for place in (first, last))
        if last <= 0:
            return block
        low = max(0, first // self.per_frame - _RUN_IN_FRAMES)
        needed_from = self.starts[low] - _RUN_IN_BYTES
        while low > 0 and self.starts[low] > needed_from:
            low -= 1
        frames = range(low, min(len(self.starts), last // self.per_frame + _RUN_IN_FRAMES))
        with self.path.open("rb") as stream:
            parts = [(stream.seek(self.starts[n]), stream.read(self.sizes[n]))[1] for n in frames]
        # The padding keeps libsndfile's guess of the length from falling short.
        data = b"".join(parts).ljust((len(parts) + 1) * (max(map(len, parts)) + 1), b"\0")
        skipped = low * self.per_frame
        with soundfile.SoundFile(io.BytesIO(data)) as file:
            wanted = min(last - skipped, len(parts) * self.per_frame)
            decoded = file.read(wanted, always_2d=True)[max(0, first - skipped) :]
        block[max(0, -first) :][: len(decoded)] = decoded
        return block


def open_mp3(path: Path) -> Mp3 | None:
    """None if the file holds no frames of MPEG layer III."""
    status = path.stat()
    return _index(path.resolve(), (status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=8)
def _index(path: Path, version: tuple[int, int]) -> Mp3 | None:
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        starts, sizes = _frames(data)
        header = _header(data[starts[0] : starts[0] + 4]) if len(starts) > 1 else None
        if header is None or 10 * sum(sizes) < starts[-1] - starts[0]:  # Chance matches lie far apart.
            return None
        tag = _tag(data[starts[0] : starts[0] + header.size], header)
    claimed, delay, padding = tag or (0, 0, 0)
    if tag:
        del starts[0], sizes[0]
    tag_frame = header.samples if tag else 0
    return Mp3(
        path,
        header.rate,
        header.channels,
        header.samples,
        starts,
        sizes,
        tag_frame,
        gapless_start=(tag_frame + delay + _DECODER_DELAY if tag else 0) - _PRAAT_SKIP,
        gapless_length=len(starts) * header.samples - delay - (max(padding, _DECODER_DELAY) if tag else 0),
        is_cut_off=claimed > len(starts) + 1,
    )


def _frames(data: mmap.mmap) -> tuple["array[int]", "array[int]"]:
    starts, sizes = array("q"), array("H")
    place = expected = 0
    while 0 <= place < len(data):
        head = data[place : place + 10]
        if head.startswith(b"ID3"):
            place += 10 + sum((byte & 127) << 7 * n for n, byte in enumerate(reversed(head[6:])))
            continue
        header = _header(head[:4])
        end = place + (header.size if header else 0)
        # After other data, bytes may look like a header by chance. A real one leads to the next.
        if header and end <= len(data) and ((starts and place == expected) or _header(data[end : end + 4])):
            starts.append(place)
            sizes.append(header.size)
            place = expected = end
        else:
            place = data.find(b"\xff", place + 1)
    return starts, sizes


@lru_cache(maxsize=1024)
def _header(head: bytes) -> _Header | None:
    if len(head) < 4 or head[0] != 0xFF or head[1] & 0xE6 != 0xE2:
        return None
    version, bit_rate, sample_rate = head[1] >> 3 & 3, head[2] >> 4, head[2] >> 2 & 3
    if version not in _RATES or bit_rate in (0, 15) or sample_rate == 3:
        return None
    samples, rate = 1152 if version == 3 else 576, _RATES[version][sample_rate]
    size = 125 * samples * _KILOBITS[samples][bit_rate - 1] // rate + (head[2] >> 1 & 1)
    return _Header(size, rate, 1 if head[3] >> 6 == 3 else 2, samples)


def _tag(frame: bytes, header: _Header) -> tuple[int, int, int] | None:
    """From a Xing tag: the count of frames, and the samples that the encoder added before and after."""
    side_information = {1152: (17, 32), 576: (9, 17)}[header.samples][header.channels - 1]
    tag = frame[4 + side_information :]
    if len(tag) < 12 or not tag.startswith((b"Xing", b"Info")):
        return None
    lame = 8 + sum(size for bit, size in enumerate((4, 4, 100, 4)) if tag[7] >> bit & 1)
    added = int.from_bytes(tag[lame + 21 : lame + 24])
    return int.from_bytes(tag[8:12]) if tag[7] & 1 else 0, added >> 12, added & 0xFFF
