"""Recordings in, WAV bytes out."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np
import parselmouth
import soundfile
from numpy.typing import ArrayLike

from evosynth.analysis.decoding import SampleSource, open_file
from evosynth.common.errors import EvosynthError
from evosynth.common.types import AnyPath, Floats

# Times that were rounded for a table or a TextGrid may pass the end of the file by this much.
ROUNDING = 0.006
_UNNAMED = "The recording"


@dataclass(frozen=True)
class Audio:
    """Mono float64 `samples`, the first of which lies `start` seconds into the file."""

    samples: Floats
    rate: int
    start: float = 0.0
    channel: int = 1
    name: str = _UNNAMED
    flags: tuple[str, ...] = ()
    """What was amiss with the file, though it could be read."""

    @property
    def duration(self) -> float:
        return len(self.samples) / self.rate

    @property
    def end(self) -> float:
        return self.start + self.duration

    def between(self, start: float, end: float) -> "Audio":
        """What there is between two file times."""
        first, last = (max(0, round((time - self.start) * self.rate)) for time in (start, end))
        return replace(self, samples=self.samples[first:last], start=self.start + first / self.rate)

    def frames(self, times: Floats, length: int) -> Floats:
        """(times, length) samples centred on each file time, with zeros beyond the ends."""
        firsts = np.round((times - self.start) * self.rate - length / 2).astype(int)
        indices = firsts[:, None] + np.arange(length)
        return np.where(
            (indices >= 0) & (indices < len(self.samples)), self.samples.take(indices, mode="clip"), 0
        )


Recording: TypeAlias = AnyPath | Audio | parselmouth.Sound | tuple[ArrayLike, float]
"""A file, or sound in memory. An array is (samples,), or has its channels along the shorter axis."""


@dataclass(frozen=True)
class AudioInfo:
    """A recording runs for `duration` seconds from `start`, which is 0 in a file."""

    duration: float
    rate: int
    channels: int
    start: float = 0.0
    name: str = _UNNAMED
    flags: tuple[str, ...] = ()


def audio_info(recording: Recording) -> AudioInfo:
    """The length in seconds, sample rate and channel count of a recording, without reading it."""
    with _opened(recording) as source:
        duration = source.length / source.rate
        return AudioInfo(duration, source.rate, source.channels, source.start, source.name, source.flags)


def read_audio(
    recording: Recording, *, start: float | None = None, end: float | None = None, channel: int | None = None
) -> Audio:
    """Any `Recording` as `Audio`, or only the part between `start` and `end`.

    Files may be WAV, FLAC, AIFF, Ogg or MP3. Times are those that Praat shows. Channels count from 1. The
    default is the one that is loudest in that part: a mix would cancel channels in opposite phase, and blend
    two talkers.
    """
    with _opened(recording) as source:
        name, rate, origin = source.name, source.rate, source.start
        require_times(name, origin, origin + source.length / rate, start=start, end=end)
        if isinstance(recording, Audio):
            channel = None if channel == recording.channel else channel
        if channel is not None and not 1 <= channel <= source.channels:
            raise EvosynthError(f"{name} has no channel {channel}; it has {source.channels}, counted from 1.")
        first = 0 if start is None else round((start - origin) * rate)
        last = source.length if end is None else round((end - origin) * rate)
        if first >= source.length:
            raise EvosynthError(f"{name} has no sound after {start} s.")
        block = source.read(first, min(max(last, first + 1), source.length))
    if channel is None:
        levels = (
            [np.nan_to_num(column, posinf=0, neginf=0).var() for column in block.T]
            if block.shape[1] > 1
            else [0]
        )
        channel = 1 + int(np.argmax(levels))
    samples = np.ascontiguousarray(block[:, channel - 1])
    if not np.isfinite(samples).all():
        raise EvosynthError(f"{name} is damaged: some of its samples are not numbers.")
    channel = recording.channel if isinstance(recording, Audio) else channel
    return Audio(samples, rate, origin + first / rate, channel, name, source.flags)


def annotation_lag(path: Path, length: float) -> float:
    """The seconds to add to the times of an annotation that lasts `length` seconds, to get Praat's.

    Aligners leave out the silence with which an MP3 begins, and Praat does not. The length tells which.
    """
    with open_file(path) as source:
        return source.mp3.lag(length) if source.mp3 else 0.0


@contextmanager
def _opened(recording: Recording) -> Iterator[SampleSource]:
    if isinstance(recording, str | PathLike):
        with open_file(Path(recording)) as source:
            yield source
    elif isinstance(recording, Audio):
        source = _in_memory(recording.samples, recording.rate)
        yield replace(source, name=recording.name, start=recording.start, flags=recording.flags)
    elif isinstance(recording, parselmouth.Sound):
        yield replace(_in_memory(recording.values, recording.sampling_frequency), start=recording.xmin)
    elif isinstance(recording, tuple) and len(recording) == 2:
        yield _in_memory(*recording)
    else:
        raise EvosynthError("A recording is a path, a parselmouth.Sound, or a pair (samples, rate).")


def _in_memory(samples: ArrayLike, rate: object) -> SampleSource:
    if not isinstance(rate, Real) or not 1 <= float(rate) < np.inf:
        raise EvosynthError("In a pair (samples, rate), the rate comes second and is a number of hertz.")
    values = np.asarray(samples)
    if values.dtype.kind not in "fiu" or values.ndim not in (1, 2) or not values.size:
        raise EvosynthError(f"{_UNNAMED} must be real numbers, in one row or column for each channel.")
    columns = np.atleast_2d(values)
    columns = columns.T if columns.shape[0] < columns.shape[1] else columns
    # Integers span their type's range, as in a WAV file.
    full_scale = 1.0 if values.dtype.kind == "f" else 2.0 ** (8 * min(values.itemsize, 4) - 1)
    middle = full_scale if values.dtype.kind == "u" else 0.0

    def read(first: int, last: int) -> Floats:
        return np.asarray((columns[first:last].astype(float) - middle) / full_scale)

    return SampleSource(_UNNAMED, round(float(rate)), columns.shape[1], len(columns), read)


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
