"""Measuring a delivered WAV with plain Praat, independently of evosynth's own code."""

import io

import numpy as np
import parselmouth
import soundfile
from parselmouth.praat import call


def read_sound(wav: bytes) -> parselmouth.Sound:
    samples, rate = soundfile.read(io.BytesIO(wav))
    return parselmouth.Sound(samples, rate)


def formants(sound: parselmouth.Sound, ceiling: float, method: str = "burg") -> np.ndarray:
    """Median F1–F3 over the middle half, with five formants below the ceiling. `method` is burg or sl."""
    track = call(sound, f"To Formant ({method})", 0, 5, ceiling, 0.025, 50)
    middle = sound.duration / 4, 3 * sound.duration / 4
    return np.array([call(track, "Get quantile", number, *middle, "hertz", 0.5) for number in (1, 2, 3)])


def pitch(sound: parselmouth.Sound) -> float:
    track = call(sound, "To Pitch", 0, max(60, 3.1 / sound.duration), 600)
    return call(track, "Get quantile", sound.duration / 4, 3 * sound.duration / 4, 0.5, "Hertz")


def percent_error(found: np.ndarray, wanted: np.ndarray) -> float:
    """The mean absolute relative error. A formant that was not found counts as 100% off."""
    return float(100 * np.nan_to_num(np.abs(found / wanted - 1), nan=1).mean())
