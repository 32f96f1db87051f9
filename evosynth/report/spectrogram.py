"""A sound's spectrogram, for pages and plots."""

import io
from dataclasses import dataclass

import numpy as np
import parselmouth
from PIL import Image

from evosynth.analysis.audio import Audio
from evosynth.common.types import Floats
from evosynth.report.page import data_uri
from evosynth.results.result import FitResult

_DYNAMIC_RANGE = 50  # dB
_COLUMNS, _WIDEST_COLUMN = 450, 0.003


@dataclass(frozen=True)
class Spectrogram:
    shades: Floats  # (frequencies, times) from 0 for black to 1, the highest frequency first
    start: float  # the times that it covers, which stop short of the sound's ends
    end: float
    top: float

    @property
    def image(self) -> str:
        """A data URI."""
        jpeg = io.BytesIO()
        Image.fromarray((255 * self.shades).astype(np.uint8)).save(jpeg, format="jpeg", quality=80)
        return data_uri(jpeg.getvalue(), "image/jpeg")


def highest_frequency(result: FitResult) -> float:
    """Enough for F4, and for the fricatives of running speech."""
    third = np.nanmax([result.target.hertz[3], result.achieved.hertz[3], 0])
    return 8000.0 if result.stem == "speech" else max(5000.0, round(1.45 * third, -3))


def spectrogram(audio: Audio, *, top: float) -> Spectrogram:
    sound = parselmouth.Sound(np.diff(audio.samples, prepend=audio.samples[0]), audio.rate)  # pre-emphasis
    step = min(audio.duration / _COLUMNS, _WIDEST_COLUMN)
    power = sound.to_spectrogram(0.005, min(top, audio.rate / 2), step, top / 250)
    decibels = 10 * np.log10(power.values + 1e-30)
    # Digital silence stays white.
    shades = np.clip((max(decibels.max(), -200) - decibels) / _DYNAMIC_RANGE, 0, 1)
    start, end = audio.start + power.x_grid()[[0, -1]]
    return Spectrogram(shades[::-1], start, end, power.y_grid()[-1])
