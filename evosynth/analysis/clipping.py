"""Clipped recordings. Flat tops add false resonances at three and five times F1, so the peaks are rebuilt."""

from dataclasses import replace

import numpy as np

from evosynth.analysis.audio import Audio
from evosynth.common.types import Flags, Floats

# Less clipping than this share of the samples does not move the formants.
_HARMLESS = 0.003
_BLOCK = 0.2
_ROUNDS = 4
# How far back the predictor looks, in seconds.
_MEMORY = 0.001


def clipped_samples(samples: Floats) -> Flags:
    """The samples on a plateau at either extreme; none if there are too few to matter."""
    found = np.zeros(len(samples), dtype=bool)
    for side in (samples, -samples):
        flat = side == side.max()
        if (flat[2:] & flat[1:-1] & flat[:-2]).any():
            found |= flat
    # A lossy codec makes the plateaus at full scale ripple, but they still hold more samples than the slopes.
    size = np.abs(samples)
    top, slope = ((size > 0.85) & (size < 1.15)).sum(), ((size > 0.7) & (size <= 0.85)).sum()
    if not found.any() and size.max() > 1 and top > 2.5 * slope + 4 * (size >= 1.15).sum():
        found = size > 0.8
    return found if found.mean() > _HARMLESS else np.zeros_like(found)


def declip(audio: Audio, clipped: Flags) -> Audio:
    """Replace the clipped samples by those that linear prediction finds most likely."""
    samples = audio.samples.copy()
    order = round(_MEMORY * audio.rate) + 2
    size = round(_BLOCK * audio.rate)
    for first in range(0, len(samples), size):
        block = slice(max(first - 8 * order, 0), first + size + 8 * order)
        if clipped[block].any():
            rebuilt = _interpolate(audio.samples[block], np.flatnonzero(clipped[block]), order)
            samples[first : first + size] = rebuilt[first - block.start :][:size]
    return replace(audio, samples=samples)


def _interpolate(heard: Floats, missing: np.ndarray, order: int) -> Floats:
    """Alternate between fitting the predictor and solving for the samples, starting from smooth arcs."""
    from scipy.linalg import solve_toeplitz, solveh_banded

    known = heard.copy()
    known[missing] = 0
    reach = min(order, len(missing) - 1)
    gaps = np.full((reach + 1, len(missing)), order + 1)
    for offset in range(reach + 1):
        gaps[offset, : len(missing) - offset] = missing[offset:] - missing[: len(missing) - offset]
    predictor = np.pad([1.0, -2.0, 1.0], (0, order - 2))
    for _ in range(_ROUNDS):
        kernel = np.correlate(predictor, predictor, "full")
        bands = np.append(kernel[order:], 0)[np.minimum(gaps, order + 1)]
        bands[0] *= 1 + 1e-10
        solved = solveh_banded(bands, -np.convolve(known, kernel)[order + missing], lower=True)
        samples = known.copy()
        samples[missing] = solved
        tapered = samples * np.hanning(len(samples))
        lags = np.array([tapered[lag:] @ tapered[: len(tapered) - lag] for lag in range(order + 1)])
        lags[0] = lags[0] * (1 + 1e-8) + 1e-300
        predictor = np.append(1, -solve_toeplitz(lags[:-1], lags[1:]))
    return samples
