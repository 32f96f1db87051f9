"""Whether a TextGrid still lines up with a recording of another length.

A difference at the end does no harm. One at the start or in the middle puts every later label on other sound.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from evosynth.analysis.audio import audio_info, read_audio
from evosynth.analysis.textgrids import Interval
from evosynth.common.types import Floats
from evosynth.corpus.pairing import MISMATCH

_HARMLESS = 0.02  # seconds
_NEARBY = np.linspace(-0.3, 0.3, 13)
_SAMPLED, _LONGEST, _STEP = 40, 1.0, 0.01
_SLIGHTLY, _CLEARLY, _RANGE = 1.0, 2.0, 40.0  # decibels


def lines_up(
    sound: Path, intervals: Sequence[tuple[Interval, int]], excess: float, *, are_vowels: bool
) -> bool:
    """`intervals` come with their channels. The recording is `excess` seconds longer than its TextGrid."""
    if abs(excess) <= _HARMLESS:
        return True
    duration = audio_info(sound).duration
    inside = sorted(each for each in intervals if each[0].start >= 0 and each[0].end <= duration)
    half = len(inside) // 2
    for part in (inside[:half], inside[half:]) if half >= _SAMPLED / 2 else filter(None, [inside]):
        sample = part[:: 1 + len(part) // _SAMPLED]
        levels = np.array([_levels(sound, duration, *each, [0, excess, *_NEARBY]) for each in sample])
        here, moved, *nearby = np.maximum(levels, levels.max() - _RANGE).mean(axis=0)
        if moved > here + _CLEARLY:
            return False
        # Vowels are louder than what surrounds them, so they must be where the labels say.
        is_peak = here >= max(np.mean(nearby) + _SLIGHTLY, max(nearby) - _SLIGHTLY)
        if are_vowels and abs(excess) > MISMATCH and not is_peak:
            return False
    return True


def _levels(
    sound: Path, duration: float, interval: Interval, channel: int, shifts: Sequence[float]
) -> Floats:
    """The interval's mean decibels when moved by each of the `shifts`. Beyond the recording is silence."""
    levels = np.full(len(shifts), -120.0)
    for index, shift in enumerate(shifts):
        start, end = interval.start + shift, min(interval.end, interval.start + _LONGEST) + shift
        if start < duration - _STEP and end > _STEP and end > start:
            audio = read_audio(sound, start=max(start, 0), end=min(end, duration), channel=channel)
            times = np.arange(start + _STEP / 2, max(end, start + _STEP), _STEP)
            powers = audio.frames(times, round(2 * _STEP * audio.rate)).var(axis=1)
            levels[index] = (
                10 * np.log10(np.maximum(powers, powers.max() * 10 ** (-_RANGE / 10)) + 1e-12).mean()
            )
    return levels
