"""A quick guess at the frame that a body makes: the tube's acoustics, corrected by a small network.

The network learnt from the fast engine's own babbling (scripts/train_forward_model.py). It only steers
a search. What it gets wrong, the engine's sounds put right.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np

from evosynth.common.types import Floats, Integers
from evosynth.copysynth.controls import BREATH, GLOTTIS, TENSION, VELUM, velum_to_width
from evosynth.copysynth.features import BAND_COUNT, BANDS, CENTRES, COLUMNS, RIVAL
from evosynth.voice.shape import Tract
from evosynth.voice.transfer import transfer_levels

WEIGHTS = Path(__file__).with_name("forward.npz")
FORMAT = 1
_BLUR = np.maximum(0.5 * np.gradient(CENTRES), 80.0)
_RISE = 20 * np.log10(CENTRES / 1000)
_WIDTH_UNIT = 1e-3
# The folds' traits that tension changes: it is a factor on the stiffness of both.
_TENSED = np.array([0, 0, 0, 1, 0.5, 0, 0])
_PHARYNX, _LIPS = 13, 23  # the stations at which the mouth and the teeth begin


class Prediction(NamedTuple):
    features: Floats  # (..., COLUMNS), without formants
    doubt: Floats  # (...) the log of the expected error in decibels, which is high where the voice is erratic


def network_inputs(states: Floats, tract: Tract, folds: Floats, size: Floats, neighbours: Integers) -> Floats:
    """(..., frames, inputs) for (..., frames, 11) states. The first are the tube's own levels.

    `folds` (..., 7) and `size` broadcast against the frames, and `neighbours` is that of a `Timeline`.
    """
    batch = states.shape[:-1]
    size, lengths = np.broadcast_to(size, batch), np.broadcast_to(tract.lengths, tract.widths.shape)
    velum = 1e-3 * size * velum_to_width(states[..., VELUM])
    sections = [np.array(each.reshape(-1, each.shape[-1])) for each in (tract.widths, lengths)]
    levels = transfer_levels(sections[0], sections[1], velum.flatten(), size.flatten(), CENTRES, _BLUR)
    widths = np.arcsinh(tract.widths.astype(np.float32) / _WIDTH_UNIT)
    narrowest = [part.min(axis=-1, keepdims=True) for part in np.split(widths, [_PHARYNX, _LIPS], axis=-1)]
    airflow = np.concatenate(
        [np.minimum(narrowest[1], narrowest[2]), states[..., [GLOTTIS, TENSION, VELUM, BREATH]]], axis=-1
    )
    parts = [
        np.maximum(levels.reshape(*batch, -1) + _RISE, -60.0),
        widths,
        *narrowest,
        np.add.reduceat(lengths, [0, 4, _PHARYNX, 19, _LIPS], axis=-1),
        np.log(size)[..., np.newaxis],
        folds + states[..., [TENSION]] * _TENSED,
        np.log(states[..., [BREATH]] + 0.1),
        airflow,
        *(airflow[..., frames, :] - airflow for frames in neighbours),
    ]
    return np.concatenate(parts, axis=-1, dtype=np.float32)


@cache
def _weights() -> dict[str, Floats]:
    with np.load(WEIGHTS, allow_pickle=False) as stored:
        return {name: stored[name].astype(np.float32) for name in stored.files}


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _activate(sums: Floats, bias: Floats) -> Floats:
    """A smooth ramp that needs no exponential, in place."""
    for row in range(len(sums)):
        for unit in range(len(bias)):
            value = sums[row, unit] + bias[unit]
            sums[row, unit] = (
                np.float32(0.5) * value * (np.float32(1) + value / np.sqrt(np.float32(1) + value * value))
            )
    return sums


def predict(inputs: Floats) -> Prediction:
    """From `network_inputs`."""
    weights, rows = _weights(), inputs.reshape(-1, inputs.shape[-1])
    hidden: Floats = (np.clip(rows, weights["low"], weights["high"]) - weights["centre"]) / weights["spread"]
    hidden = _activate(hidden @ weights["w0"], weights["b0"])
    for layer in range(1, int(weights["depth"])):
        hidden += _activate(hidden @ weights[f"w{layer}"], weights[f"b{layer}"])
    outputs = hidden @ weights["w_out"] + weights["b_out"]
    features = np.full((len(rows), COLUMNS), np.nan)
    features[:, : RIVAL + 1] = outputs[:, : RIVAL + 1]
    # How much of the tube's own curve shows in the sound: all of it in a vowel, none behind a closure.
    features[:, BANDS] += outputs[:, [-2]] * rows[:, :BAND_COUNT]
    return Prediction(features.reshape(*inputs.shape[:-1], -1), outputs[:, -1].reshape(inputs.shape[:-1]))
