"""How far a vowel reaches among the frames of a voice. Frames are indices, 10 ms apart."""

import numpy as np

from evosynth.common.types import Flags, Floats

# The vowel's core reaches as far as the level stays within this many decibels of its peak.
_CORE_DECIBELS = 12.0
_TAIL_DECIBELS = 30.0
# A consonant's closure takes more than this many decibels off the formants within three frames.
_CLOSURE = 7.5
# A level that rises this far again belongs to the next syllable.
_RECOVERY = 5.0


def runs_of(wanted: Flags) -> list[np.ndarray]:
    """The indices of each unbroken stretch."""
    indices = np.flatnonzero(wanted)
    return np.split(indices, np.flatnonzero(np.diff(indices) > 1) + 1) if len(indices) else []


def most_prominent(
    runs: list[np.ndarray], decibels: Floats, distance: Floats | None
) -> tuple[np.ndarray, bool]:
    """The frames of the loud stretch that is nearest, or has most energy; and whether another comes close."""
    if distance is not None:
        run = min(runs, key=lambda run: distance[run].min())
        nearest = run[distance[run].argmin()]
        peak = decibels[run[distance[run] <= distance[nearest] + 0.1]].max()
        loud = decibels[run] >= min(peak - _CORE_DECIBELS, decibels[nearest])
        return next(run[part] for part in runs_of(loud) if nearest in run[part]), False
    parts = [
        run[part] for run in runs for part in runs_of(decibels[run] >= decibels[run].max() - _CORE_DECIBELS)
    ]
    prominence = np.array([(10 ** (decibels[part] / 20)).sum() for part in parts])
    return parts[prominence.argmax()], bool((prominence > prominence.max() / 2).sum() > 1)


def with_quiet_ends(core: np.ndarray, run: np.ndarray, decibels: Floats, upper: Floats) -> tuple[int, int]:
    """The first and the last frame of a vowel whose loud `core` lies in the voiced `run`.

    The close end of a diphthong is far quieter than its open one, but is reached gradually. A nasal or a
    stop's voice bar is as quiet, and is reached at a stroke, above all in the `upper` band of frequencies.
    """
    peak = decibels[core].max()
    after = np.arange(max(core[-1] - 3, core[0]), run[-1] + 1)
    before = np.arange(min(core[0] + 3, core[-1]), run[0] - 1, -1)
    first, last = (way[_fade_length(decibels[way] - peak, upper[way])] for way in (before, after))
    return min(first, core[0]), max(last, core[-1])


def _fade_length(decibels: Floats, upper: Floats) -> int:
    """For how many frames a vowel fades away, in levels that lead outwards and are relative to its peak."""
    has_closed = np.zeros(len(decibels), dtype=bool)
    has_closed[3:] = np.minimum(decibels[:-3] - decibels[3:], upper[:-3] - upper[3:]) > _CLOSURE
    has_closed[3:] |= upper[:-3] - upper[3:] > 1.5 * _CLOSURE
    has_recovered = decibels > np.minimum.accumulate(decibels) + _RECOVERY
    ends = np.flatnonzero(has_closed | has_recovered | (decibels < -_TAIL_DECIBELS))
    if not len(ends):
        return len(decibels) - 1
    return int(decibels[: ends[0]].argmin()) if has_recovered[ends[0]] else max(int(ends[0]) - 1, 0)
