"""From recordings to the MFCCs that the speech encoder hears.

The mel filters and the cosine transform are a few lines here, because importing librosa's takes longer
than a whole search.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import soxr

from evosynth.analysis.audio import Audio
from evosynth.common.errors import EvosynthError
from evosynth.common.types import Floats, Integers

BANDS, CEPSTRA = 32, 16
HOP, WINDOW = 0.01, 0.025
HOPS_PER_CELL = 4
"""The encoder hears a frame every 20 ms, and halves that rate: a cell of 40 ms holds two frames."""
GAP = 2
"""Empty cells between clips, as many as one convolution reaches across."""
HEARINGS = 5
_PIECE = 4  # the fewest cells between cuts
_LOWEST = 80.0
_DECIBEL = np.log(10) / 10
_SILENT, _FLOOR = 45 * _DECIBEL, 50 * _DECIBEL  # below the loudest frame
_COLOUR_REMOVED = 0.5


class Packed(NamedTuple):
    """Clips end to end, so that any mix of lengths takes one compiled program and no padding."""

    cepstra: Floats  # (2 * cells, CEPSTRA)
    owners: Integers  # (cells,) the clip that each cell belongs to, or -1


@cache
def _mel_filters(rate: int, size: int) -> Floats:
    mels = np.linspace(np.log1p(_LOWEST / 700), np.log1p(0.475 * rate / 700), BANDS + 2)
    edges, hertz = 700 * np.expm1(mels), np.fft.rfftfreq(size, 1 / rate)
    triangles = [np.interp(hertz, edges[band : band + 3], [0, 1, 0]) for band in range(BANDS)]
    return np.array(triangles, np.float32).T


@cache
def _cosines(count: int) -> Floats:
    """(count, BANDS) rows of the cosine transform."""
    return np.cos(np.pi / BANDS * np.outer(np.arange(count), np.arange(BANDS) + 0.5)).astype(np.float32)


def log_mel(audio: Audio, rate: int) -> Floats:
    """(frames, BANDS) log power every 10 ms, without the silence at either end."""
    samples = audio.samples - audio.samples.mean()
    if not np.ptp(samples):
        raise EvosynthError(f"{audio.name} is silent.")
    samples = (samples / np.abs(samples).max()).astype(np.float32)
    if audio.rate != rate:
        samples = soxr.resample(samples, audio.rate, rate)
    width = round(WINDOW * rate)
    samples = np.pad(samples, width // 2 + 1)
    emphasised = samples[1:] - 0.95 * samples[:-1]
    frames = np.lib.stride_tricks.sliding_window_view(emphasised, width)[:: round(HOP * rate)]
    size = 1 << width.bit_length()
    spectra = np.fft.rfft(frames * np.hanning(width).astype(np.float32), size)
    bands = np.log((spectra.real**2 + spectra.imag**2) @ _mel_filters(rate, size) + 1e-9)
    level = bands.max(axis=1)
    loud = np.flatnonzero(level > level.max() - _SILENT)
    return np.asarray(bands[loud[0] : loud[-1] + 1], np.float16)


def cells_of(frames: int) -> int:
    return max(1, round(frames / HOPS_PER_CELL))


def _levelled(clip: Floats) -> Floats:
    """Take out loudness, and part of the spectral colour: all of it would erase a lone word's vowel."""
    clip = clip.astype(np.float32)
    level = clip.max(axis=1)
    colour = clip[level > level.max() - 25 * _DECIBEL].mean(axis=0)
    smooth = _cosines(4)[1:]
    clip -= _COLOUR_REMOVED * 2 / BANDS * (smooth @ colour) @ smooth
    return np.asarray(clip - clip.max())


def pack(clips: Sequence[Floats], cells: int, rng: np.random.Generator | None = None) -> Packed:
    """Lay log-mel clips in a row of `cells` cells. With `rng`, each is distorted and the row is filled."""
    lengths = np.array([cells_of(len(clip)) for clip in clips])
    if rng is not None:
        wanted = lengths * np.exp(rng.uniform(-0.35, 0.35, len(clips)))
        lengths = 1 + (wanted / wanted.sum() * (cells - (GAP + 1) * len(clips))).astype(int)
    bands, owners = np.full((2 * cells, BANDS), -_FLOOR, np.float32), np.full(cells, -1, np.int32)
    first = 0
    for number, (clip, length) in enumerate(zip(clips, lengths.tolist(), strict=True)):
        pace = np.ones(2 * length) if rng is None else np.exp(_wander(rng, 2 * length, 8, 0.25))
        moments = ((np.cumsum(pace) - pace / 2) / pace.sum() * len(clip)).astype(int)
        levelled = _levelled(clip)
        frames = (levelled[np.maximum(moments - 1, 0)] + levelled[moments]) / 2
        bands[2 * first : 2 * (first + length)] = frames if rng is None else _in_another_voice(frames, rng)
        owners[first : first + length] = number
        if rng is not None:
            _cut_at_pauses(owners[first : first + length], frames, rng)
        first += length + GAP
    bands = np.log(np.exp(bands) + np.float32(np.exp(-_FLOOR))) + np.float32(_FLOOR / 2)
    lifter = np.sqrt(1 + np.arange(CEPSTRA, dtype=np.float32)) / (2 * BANDS)
    return Packed(bands @ _cosines(CEPSTRA).T * lifter, owners)


def _cut_at_pauses(owners: Integers, frames: Floats, rng: np.random.Generator) -> None:
    """Open up to three gaps at quiet moments.

    Otherwise the encoder learns a caption's length from the share of it that lies at an edge, and is
    misled by slow talkers and by lone words.
    """
    level = frames.max(axis=1).reshape(-1, 2).mean(axis=1)
    level = level[:-1] + level[1:] + rng.normal(0, 1, len(level) - 1)
    level[:_PIECE] = level[-_PIECE:] = np.inf
    for _ in range(rng.integers(4)):
        if np.isfinite(level).any():
            cut = int(level.argmin())
            owners[cut : cut + GAP] = -1
            level[max(0, cut - _PIECE - 1) : cut + GAP + _PIECE] = np.inf


def _wander(rng: np.random.Generator, length: int, span: int, spread: float) -> Floats:
    """A random line with a corner every `span` steps."""
    corners = rng.normal(0, spread, length // span + 3)
    return np.asarray(np.interp(np.arange(length) / span + rng.random(), np.arange(len(corners)), corners))


def _warped(frames: Floats, shift: float, ripple: Floats | float = 0.0) -> Floats:
    """Move the spectrum down by `shift` bands, and less at its low end, as a longer tract would."""
    index = np.arange(BANDS)
    sources = np.clip(index + shift * np.minimum(1, (index + 3) / 14) + ripple, 0, BANDS - 1)
    return np.asarray(frames @ np.maximum(0, 1 - np.abs(index[:, None] - sources)))


def hearings(clip: Floats) -> list[Floats]:
    """A clip as it is, higher, lower, slower and faster. Their mean embedding depends less on the speaker."""
    paces = [clip[np.arange(0, len(clip) - 0.1, pace).astype(int)] for pace in (0.8, 1.25)]
    return [clip, _warped(clip, -1), _warped(clip, 1), *paces]


def _in_another_voice(frames: Floats, rng: np.random.Generator) -> Floats:
    """What another tract, microphone and room might have made of (frames, BANDS) log power."""
    index, count = np.arange(BANDS), len(frames)
    frames = _warped(frames, rng.uniform(-1.8, 1.8), _wander(rng, BANDS, 10, 0.7))
    level = frames.mean(axis=1, keepdims=True)
    frames = (level + (frames - level) * rng.uniform(0.75, 1.25)) * rng.uniform(0.8, 1.2)
    frames += _wander(rng, BANDS, 8, 4 * _DECIBEL) + rng.normal(0, 5 * _DECIBEL) * (2 * index / BANDS - 1)
    frames += _wander(rng, count, 8, 4 * _DECIBEL)[:, None]
    frames -= frames.max()
    noise = _wander(rng, BANDS, 12, 4 * _DECIBEL) - rng.uniform(22, 60) * _DECIBEL
    frames = np.log(np.exp(frames) + np.exp(noise + 1.5 * (rng.random(frames.shape) - 0.5)))
    low, width = rng.integers(BANDS), rng.integers(7)
    frames[:, low : low + width] = frames.mean(axis=1, keepdims=True)
    for start in rng.integers(count, size=rng.poisson(count / 25)):
        frames[start : start + rng.integers(1, 5)] = frames[start]
    return np.asarray(frames)
