"""Saturated recordings. An overdriven amplifier rounds the peaks off, which adds the same false resonances
as clipping but leaves no plateau to find.

Speech is well predicted by a linear filter and its distortion is not. So of the curves that could have
squashed the sound, the right one is that whose inverse makes it most likely under linear prediction.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np

from evosynth.analysis.audio import Audio
from evosynth.common.types import Floats

# The inverses of a hard, a medium and a soft knee. Each runs to infinity at -1 and 1.
_INVERSES: tuple[Callable[[Floats], Floats], ...] = (
    np.arctanh,
    lambda heard: heard / np.sqrt(1 - heard**2),
    lambda heard: np.tan(np.pi / 2 * heard),
)
# How far beyond the highest sample the amplifier's limit may lie, as a share of half the sound's range.
_HEADROOMS = np.geomspace(1e-4, 1, 13)
_GENTLE_HEADROOM = 1.0
# Undistorted vowels gain less than this in log likelihood a sample.
_LEAST_GAIN = 0.03
_JUDGED_SECONDS = 0.12
_ORDER = 16


def desaturate(audio: Audio) -> tuple[Audio, float]:
    """The sound before it was squashed, and the share of their height that its peaks had lost."""
    low, high = audio.samples.min(), audio.samples.max()
    if low == high:
        return audio, 0.0
    heard = (2 * audio.samples - low - high) / (high - low)
    size = min(round(_JUDGED_SECONDS * audio.rate), len(heard))
    energy = np.cumsum(np.append(0, (heard - heard.mean()) ** 2))
    judged = heard[(energy[size:] - energy[:-size]).argmax() :][:size]

    def expanded(samples: Floats, curve: int, below: float, above: float) -> Floats:
        return _INVERSES[curve]((2 * samples + below - above) / (2 + below + above))

    def likelihood(shape: tuple[int, float, float]) -> float:
        samples = expanded(judged, *shape)
        slopes = (expanded(judged + 1e-7, *shape) - samples) / 1e-7
        return _likelihood(samples, slopes)

    unchanged = _likelihood(judged, np.ones(size))
    if likelihood((0, _GENTLE_HEADROOM, _GENTLE_HEADROOM)) < unchanged + _LEAST_GAIN / 5:
        return audio, 0.0
    best = max(((n, room, room) for n, room in product(range(len(_INVERSES)), _HEADROOMS)), key=likelihood)
    best = max(((best[0], room, best[2]) for room in _HEADROOMS), key=likelihood)
    best = max(((best[0], best[1], room) for room in _HEADROOMS), key=likelihood)
    if likelihood(best) < unchanged + _LEAST_GAIN:
        return audio, 0.0
    samples = expanded(heard, *best)
    least_slope = np.diff(expanded(np.linspace(-1, 1, 201), *best)).min() / 0.01
    return replace(audio, samples=samples), float(1 - 2 * least_slope / np.ptp(samples))


def _likelihood(samples: Floats, slopes: Floats) -> float:
    """The log likelihood of each heard sample, if a map with these `slopes` turns them into `samples`."""
    window = np.hanning(len(samples))
    tapered = (samples - samples.mean()) * window
    lags = np.array([tapered[lag:] @ tapered[: len(tapered) - lag] for lag in range(_ORDER + 1)])
    lags[0] *= 1 + 1e-9
    steps = np.arange(_ORDER + 1)
    error = 1 / np.linalg.solve(lags[np.abs(steps - steps[:, None])], steps == 0)[0]
    return float(np.average(np.log(slopes), weights=window**2) - np.log(error) / 2)
