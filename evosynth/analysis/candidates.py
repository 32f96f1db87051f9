"""Every way to read F1–F3 from a frame's poles, and the evidence for and against each.

A candidate is three poles of one ceiling. Its cost is a weighted sum of the terms below. None of them knows
a vowel category; benchmarks/tune_measuring.py sets the weights.
"""

from dataclasses import dataclass

import numpy as np

from evosynth.analysis.poles import HZ, KEPT, Poles, find_poles
from evosynth.common.types import Flags, Floats

CEILINGS = np.array(
    [3500, 3750, 4000, 4250, 4500, 4750, 5000, 5250, 5500, 5800, 6100, 6400, 6800, 7200, 7600.0]
)
# Which poles are F1-F3: Praat's plain reading first, then those that pass over false poles.
CHOICES = np.array([(0, 1, 2), (0, 1, 3), (0, 2, 3), (1, 2, 3), (0, 2, 4), (1, 3, 4)])
_IS_SKIPPED = np.array(
    [[pole < choice[2] and pole not in choice for pole in range(KEPT)] for choice in CHOICES]
)
_IS_BELOW = np.arange(KEPT) < CHOICES[:, :1]
# Poles are counted in bins on a scale that is logarithmic above a few hundred hertz.
_BINS = 160
_KNEE = 300.0
_BIN_WIDTH = np.log1p(HZ[-1] / _KNEE) / (_BINS - 1)


@dataclass(frozen=True)
class Candidates:
    """`formants` is (frames, ceilings, choices, 3); the other arrays are (frames, ceilings, choices).

    `size` is the logarithm of how much higher F4 and the ceiling are than those of a 17.5 cm tract.
    """

    formants: Floats
    size: Floats
    exists: Flags
    terms: dict[str, Floats]


def find_candidates(spectra: Floats, f0: Floats, band: float) -> Candidates:
    """The candidates of (frames, 513) `spectra`, whose frames have the pitches `f0`."""
    poles = find_poles(spectra, CEILINGS, band)
    exists = np.isfinite(poles.frequencies[..., CHOICES[:, 2]])
    formants = np.where(exists[..., None], poles.frequencies[..., CHOICES], (500.0, 1500.0, 2500.0))
    bandwidths = np.nan_to_num(poles.bandwidths[..., CHOICES], nan=1000)
    ceiling = CEILINGS[:, None]
    f4 = poles.frequencies[..., CHOICES[:, 2] + 1]
    f4 = np.where(np.isnan(f4), np.maximum(0.7 * ceiling, 1.2 * formants[..., 2]), f4)
    pitch = f0[:, None, None]
    terms = (
        _sharpness(poles, formants, bandwidths, pitch)
        | _agreement(poles, formants)
        | _levels(spectra, formants, f4, pitch)
        | _anatomy(formants, f4, ceiling, pitch)
    )
    size = np.log(f4 / 3500 * ceiling / 5000) / 2
    return Candidates(
        formants, size, exists, {name: np.broadcast_to(term, exists.shape) for name, term in terms.items()}
    )


def size_for_pitch(f0: Floats | float) -> Floats:
    """By how much, in log frequency, the resonances of a typical voice at this pitch exceed a man's."""
    return np.asarray(0.12 + 0.28 * np.clip(np.log(f0 / 170), -0.4, 0.55))


def _above(values: Floats, limit: Floats | float) -> Floats:
    return np.asarray(np.maximum(values - limit, 0))


def _narrowness(poles: Poles) -> Floats:
    """Near 1 for a pole as sharp as a formant, near 0 for one that only shapes the slope."""
    return np.nan_to_num(1 / (1 + (poles.bandwidths / (250 + 0.06 * poles.frequencies)) ** 2))


def _sharpness(poles: Poles, formants: Floats, bandwidths: Floats, f0: Floats) -> dict[str, Floats]:
    """Formants are narrow and false poles are wide. Narrowness on a lone harmonic earns little."""
    widths = np.log((bandwidths + f0[..., None] / 2) / 300)
    narrow = _narrowness(poles)
    between = _IS_SKIPPED & ~_IS_BELOW
    terms = {f"B{n + 1}": widths[..., n] for n in range(3)}
    terms |= {f"B{n + 1} wide": _above(widths[..., n], 0) ** 2 for n in range(3)}
    # Linear prediction blurs a formant that lies on the flank of a stronger one.
    is_crowded = np.exp(-np.diff(formants, axis=-1) / 400)
    return terms | {
        "B2 apart from F1": widths[..., 1] * (1 - is_crowded[..., 0]),
        "B1 apart from F2": widths[..., 0] * (1 - is_crowded[..., 0]),
        "B2 apart from F3": widths[..., 1] * (1 - is_crowded[..., 1]),
        "skips": between.sum(axis=1).astype(float),
        "skips sharp": narrow @ between.T,
        "skips sharp above F2": narrow @ (between & (np.arange(KEPT) > CHOICES[:, 1:2])).T,
        "skips first": _IS_BELOW[:, 0].astype(float),
        "skips first sharp": narrow @ _IS_BELOW.T,
    }


def _bin(hz: Floats) -> np.ndarray:
    return np.asarray(np.round(np.log1p(np.nan_to_num(hz) / _KNEE) / _BIN_WIDTH), dtype=int)


def _agreement(poles: Poles, formants: Floats) -> dict[str, Floats]:
    """A real formant stays put when the ceiling moves. One that most ceilings see must not be left out."""
    frames = len(formants)
    counts = np.zeros((frames, _BINS))
    np.add.at(counts, (np.arange(frames)[:, None, None], _bin(poles.frequencies)), _narrowness(poles))
    counts /= len(CEILINGS)
    offsets = np.arange(_BINS) - np.arange(_BINS)[:, None]
    rows, bins = np.arange(frames)[:, None, None, None], _bin(formants)
    support = (counts @ np.exp(-0.5 * (offsets / 1.5) ** 2))[rows, bins]
    below = np.cumsum(counts, axis=1)
    under, over = (below[rows, np.clip(bins + side, 0, _BINS - 1)] for side in (-4, 3))
    missed = _above(under[..., 1:], over[..., :2])
    return {f"F{n + 1} unsupported": -np.log(support[..., n] + 0.1) for n in range(3)} | {
        "missed below F1": under[..., 0],
        "missed below F2": missed[..., 0],
        "missed below F3": missed[..., 1],
    }


def _levels(spectra: Floats, formants: Floats, f4: Floats, f0: Floats) -> dict[str, Floats]:
    """Formant frequencies predict the spectrum's levels (Fant): two that merge are too loud for one."""
    peaks = np.concatenate([formants, f4[..., None]], axis=-1)
    f1, f2, f3 = np.moveaxis(formants, -1, 0)
    shoulder = np.minimum(f1 + np.maximum(1.4 * f0, 280), (f1 + f2) / 2)
    valleys = np.stack(
        [np.maximum(f1 / 2, np.minimum(f0, f1)), shoulder, (f1 + f2) / 2, (f2 + f3) / 2], axis=-1
    )
    hz = np.concatenate([peaks, valleys], axis=-1)
    rows = np.arange(len(spectra))[:, None, None, None]
    width = np.maximum(f0[..., None], 150)
    total = np.cumsum(spectra / (spectra.sum(axis=1, keepdims=True) + 1e-30), axis=1)
    low, high = (
        np.clip(np.round((hz + side * width) / HZ[1]).astype(int), 0, len(HZ) - 1) for side in (-0.6, 0.6)
    )
    heard = np.log10(total[rows, high] - total[rows, low] + 1e-7)

    spacing = np.sqrt(f4 / 3.5 * CEILINGS[:, None] / 5)[..., None]
    f5, f6 = f4[..., None] + spacing, f4[..., None] + 2 * spacing
    gain = np.ones_like(hz)
    for resonance in (*np.split(peaks, 4, axis=-1), f5, f6):
        gain *= resonance**4 / ((resonance**2 - hz**2) ** 2 + (hz * (width / 2 + 0.04 * resonance)) ** 2)
    # The resonances above the sixth lift the spectrum by about this much.
    lift = 0.87 * hz**2 / (spacing * (f6 + spacing / 2))
    excess = heard - np.log10(gain) - lift

    terms = {f"L{n + 1} weak": -heard[..., n] for n in range(3)}
    l1, l2, l3, l4, foot, flank, first_valley, second_valley = np.moveaxis(excess, -1, 0)
    # A peak's height above the line between its neighbours does not depend on the microphone's tilt.
    octaves = np.diff(np.log(peaks), axis=-1) + 1e-6
    along = octaves[..., :2] / (octaves[..., :2] + octaves[..., 1:])
    steps = {
        "L2 against neighbours": l2 - l1 - (l3 - l1) * along[..., 0],
        "L3 against neighbours": l3 - l2 - (l4 - l2) * along[..., 1],
        "L2 against L1": l2 - l1,
        "L3 against L2": l3 - l2,
        "L3 against L1": l3 - l1,
        "L4 against L1": l4 - l1,
        "L4 against L3": l4 - l3,
        "foot of F1": foot - l1,
        "flank of F1": flank - l1,
        "first valley": first_valley - (l1 + l2) / 2,
        "flank against valley": flank - first_valley,
        "second valley": second_valley - (l2 + l3) / 2,
    }
    for name, step in steps.items():
        terms[f"{name} high"] = np.hypot(_above(step, 0), 0.5)
        terms[f"{name} low"] = np.hypot(_above(-step, 0), 0.5)
    return terms


def _anatomy(formants: Floats, f4: Floats, ceiling: Floats, f0: Floats) -> dict[str, Floats]:
    """What any human tract can do, and the loose link between a voice's pitch and its tract's size."""
    f1, f2, f3 = np.moveaxis(np.log(formants / (500, 1500, 2500)), -1, 0)
    fourth, top = np.log(f4 / 3500), np.log(ceiling / 5000)
    size = size_for_pitch(f0)
    spread = {
        "ceiling for pitch": top - size,
        "F3 for pitch": f3 - size,
        "F4 for pitch": fourth - size,
        "F3 for ceiling": f3 - top,
        "F4 for ceiling": fourth - top,
    }
    limits = {
        "F1 too high": _above(f1 - size, 0.45),
        "beyond any child": _above(f3, 0.55) + _above(f2, 0.8),
        "F3 too high": _above(f3 - size, 0.25),
        "F3 high without F2": _above(f3 - size, 0.2) * np.clip((f3 - f2 + 0.2) / 0.1, 0, 1),
        "open and front": _above(0.6 * (f1 - size) + f2 - size, 0.35),
        "low F2 and F3": _above(size - f3, 0.15) * _above(size - f2, 0.3),
        "F2 a harmonic above F1": _above(-np.diff(formants[..., :2])[..., 0] / f0, -1.6),
        "F3 on F2": _above(f2 - f3, 0.42),
    }
    return spread | {f"{name} squared": value**2 for name, value in spread.items()} | limits
