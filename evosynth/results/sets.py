"""Sets of sounds that are heard together, such as the steps of a continuum or the vowels of a system."""

import io
from collections.abc import Sequence

import numpy as np
import soundfile

from evosynth.analysis.audio import wav_bytes
from evosynth.results.result import FitResult
from evosynth.voice.speakers import RATE, sample_count

LEVEL = 0.0632
"""The RMS of every sound in a set: Praat's 70 dB, which leaves room for the peaks of a low voice."""
PAUSE = 0.2
MAX_STEPS = 100


def numbered(stem: str, count: int) -> list[str]:
    """Names from 1 that sort in order.

    >>> numbered("step", 10)[8:]
    ['step-09', 'step-10']
    """
    return [f"{stem}-{number:0{len(str(count))}d}" for number in range(1, count + 1)]


def in_a_row(results: Sequence[FitResult]) -> tuple[bytes, list[float]]:
    """One WAV of the sounds as they are, with a `PAUSE` between them, and the time at which each starts."""
    silence = np.zeros(sample_count(PAUSE))
    parts = [part for result in results for part in (soundfile.read(io.BytesIO(result.wav))[0], silence)]
    starts = np.cumsum([0, *map(len, parts)])[:-1:2] / RATE
    return wav_bytes(np.concatenate(parts[:-1]), RATE), starts.round(5).tolist()
