"""Gaussian tuning, population-vector decoding, and the attractors that decoding leads to.

Compiled code keeps a map as one row of single-precision numbers for each coordinate. Rows are padded
to whole SIMD loops with neurons so far away that they never respond.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evosynth.common.errors import EvosynthError, require_between
from evosynth.common.types import Floats, Integers
from evosynth.emergence.compiling import helper, inlined, kernel

single = np.float32
_PADDING = 64
_FAR_AWAY = 1000.0
_CACHE_LINE = 64
_SETTLED = 1e-5
_MOST_STEPS = 500
_CELLS_PER_SIGMA = 16
_TRAIL_SLOTS = 8191


def aligned_zeros(*shape: int) -> Floats:
    """Single-precision zeros that start on a cache line, so that no vector load straddles two."""
    memory = np.zeros(4 * math.prod(shape) + _CACHE_LINE, np.uint8)
    skip = -memory.ctypes.data % _CACHE_LINE
    return memory[skip : skip - _CACHE_LINE].view(single).reshape(shape)


def to_rows(vectors: Floats) -> Floats:
    """Preferred vectors (..., neurons, axes) as padded rows (..., axes, width)."""
    *leading, neurons, axes = vectors.shape
    rows = aligned_zeros(*leading, axes, neurons + -neurons % _PADDING)
    rows[..., :neurons] = vectors.swapaxes(-1, -2)
    rows[..., neurons:] = _FAR_AWAY
    return rows


@inlined
def sharpness_of(sigma: float) -> np.float32:
    return single(0.5 / (sigma * sigma))


@inlined
def decay(exponent: np.float32) -> np.float32:
    """exp(−exponent), with a floor of exp(−40). Unlike the library's exp, this vectorises."""
    x = (exponent if exponent < single(40) else single(40)) * single(-1 / 64)
    tail = single(1 / 24) + x * (single(1 / 120) + x * single(1 / 720))
    root = single(1) + x * (single(1) + x * (single(1 / 2) + x * (single(1 / 6) + x * tail)))
    for _ in range(6):
        root *= root
    return root


@helper
def _tune_quickly(
    rows: Floats, x: np.float32, y: np.float32, sharpness: np.float32, activity: Floats
) -> None:
    """A map's activity as `decay` gives it, to six digits and in half the time.

    It takes a power of two, whose whole part goes straight into the bits. The passes are short, because in
    a long one each operation waits for the last.
    """
    xs, ys, rate = rows[0], rows[1], single(sharpness * single(-1 / math.log(2)))
    for neuron in range(len(xs)):
        dx, dy = xs[neuron] - x, ys[neuron] - y
        power = (dx * dx + dy * dy) * rate
        activity[neuron] = power if power > single(-58) else single(-58)
    for neuron in range(len(xs)):
        whole = np.floor(activity[neuron])
        part = activity[neuron] - whole
        tail = single(0.05582631) + part * (single(0.00898934) + part * single(0.00187758))
        mantissa = single(single(1) + part * (single(0.69315308) + part * (single(0.24015361) + part * tail)))
        activity[neuron] = np.int32(mantissa.view(np.int32) + np.int32(np.int32(whole) << 23)).view(single)


@helper
def _quick_shift(rows: Floats, x: float, y: float, sigma: float, activity: Floats) -> tuple[float, float]:
    sound_x, sound_y, xs, ys = single(x), single(y), rows[0], rows[1]
    _tune_quickly(rows, sound_x, sound_y, sharpness_of(sigma), activity)
    total = shift_x = shift_y = single(0)
    for neuron in range(len(xs)):
        total += activity[neuron]
        shift_x += activity[neuron] * (xs[neuron] - sound_x)
        shift_y += activity[neuron] * (ys[neuron] - sound_y)
    return (
        (float(shift_x / total), float(shift_y / total))
        if total > 1e-6
        else _decoding_shift(rows, x, y, sigma)
    )


@helper
def respond(rows: Floats, x: float, y: float, sigma: float, rate: float, activity: Floats) -> None:
    """Write a map's `activity` for the sound (x, y), and pull the map towards that sound."""
    sharpness, sound_x, sound_y, step = sharpness_of(sigma), single(x), single(y), single(rate)
    xs, ys = rows[0], rows[1]
    for neuron in range(len(xs)):
        dx, dy = sound_x - xs[neuron], sound_y - ys[neuron]
        tuning = decay((dx * dx + dy * dy) * sharpness)
        activity[neuron] = tuning
        xs[neuron] += step * tuning * dx
        ys[neuron] += step * tuning * dy


@helper
def _decoding_shift(rows: Floats, x: float, y: float, sigma: float) -> tuple[float, float]:
    sharpness, sound_x, sound_y = sharpness_of(sigma), single(x), single(y)
    xs, ys = rows[0], rows[1]
    nearest = single(0)
    while True:
        total = shift_x = shift_y = single(0)
        for neuron in range(len(xs)):
            dx, dy = xs[neuron] - sound_x, ys[neuron] - sound_y
            tuning = decay((dx * dx + dy * dy - nearest) * sharpness)
            total += tuning
            shift_x += tuning * dx
            shift_y += tuning * dy
        if total > 1e-6 or nearest > 0:
            return float(shift_x / total), float(shift_y / total)
        # Far from every neuron the tuning underflows, so take it relative to the nearest.
        nearest = single(np.inf)
        for neuron in range(len(xs)):
            dx, dy = xs[neuron] - sound_x, ys[neuron] - sound_y
            if dx * dx + dy * dy < nearest:
                nearest = dx * dx + dy * dy


@kernel
def _search(
    rows: Floats, starts: Floats, sigma: float, quick: bool, trails: Integers, modes: Floats, basins: Integers
) -> int:
    """A search that crosses the trail of an earlier one ends where that did, which saves most steps.

    `trails` is a hash table of small cells, each with the number, from 1, of the search that passed.
    """
    count, scale, activity = 0, _CELLS_PER_SIGMA / sigma, np.empty_like(rows[0])
    for start in range(len(starts)):
        x, y, mode = starts[start, 0], starts[start, 1], -1
        for _ in range(_MOST_STEPS):
            cell = math.floor(x * scale) * 10_000_019 + math.floor(y * scale)
            slot = cell % _TRAIL_SLOTS
            if trails[slot, 0] == cell and 0 < trails[slot, 1] <= start:
                mode = basins[trails[slot, 1] - 1]
                break
            trails[slot, 0], trails[slot, 1] = cell, start + 1
            dx, dy = (
                _quick_shift(rows, x, y, sigma, activity) if quick else _decoding_shift(rows, x, y, sigma)
            )
            x, y = x + dx, y + dy
            if dx * dx + dy * dy < _SETTLED * _SETTLED:
                break
        if mode < 0:
            modes[count, 0], modes[count, 1], mode = x, y, 0
            while mode < count and math.hypot(modes[mode, 0] - x, modes[mode, 1] - y) >= sigma / 2:
                mode += 1
            count += mode == count
        basins[start] = mode
    return count


@kernel
def _decode(rows: Floats, sounds: Floats, sigma: float) -> None:
    for sound in range(len(sounds)):
        dx, dy = _decoding_shift(rows, sounds[sound, 0], sounds[sound, 1], sigma)
        sounds[sound, 0] += dx
        sounds[sound, 1] += dy


def _points(given: ArrayLike) -> Floats:
    points = np.array(given, np.float64, order="C")
    if points.ndim != 2 or points.shape[1] != 2 or not len(points) or not np.abs(points).max() <= 100:
        raise EvosynthError("Neurons and sounds must be arrays of shape (n, 2), with values within ±100.")
    return points


def decode(neurons: ArrayLike, sounds: ArrayLike, *, sigma: float) -> Floats:
    """The population vectors (m, 2) of a map with the preferred vectors `neurons` (n, 2) for `sounds` (m, 2).

    >>> decode([[0.2, 0.5], [0.4, 0.5]], [[0.3, 0.6]], sigma=0.1).round(3).tolist()
    [[0.3, 0.5]]
    """
    require_between("sigma", sigma, 0.001, 10)
    decoded = _points(sounds)
    _decode(to_rows(_points(neurons)), decoded, float(sigma))
    return decoded


class Basins(NamedTuple):
    attractors: Floats
    """(k, 2) fixed points of decoding."""
    reached: Integers
    """(m,) the attractor that each sound leads to."""


def find_basins(neurons: ArrayLike, sounds: ArrayLike, *, sigma: float, quick: bool = False) -> Basins:
    """Decode each of `sounds` (m, 2) again and again on the map `neurons` (n, 2), until it settles.

    `quick` takes less time, and changes the attractors in their seventh digit.

    >>> find_basins([[0.2, 0.5], [0.8, 0.5]], [[0, 0], [0.3, 1], [1, 1]], sigma=0.1).reached.tolist()
    [0, 0, 1]
    """
    require_between("sigma", sigma, 0.001, 10)
    starts = _points(sounds)
    modes, reached = np.empty_like(starts), np.empty(len(starts), np.int64)
    trails = np.zeros((_TRAIL_SLOTS, 2), np.int64)
    count = _search(to_rows(_points(neurons)), starts, float(sigma), quick, trails, modes, reached)
    return Basins(modes[:count], reached)
