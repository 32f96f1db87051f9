"""A sound's spectrogram with its measured formants, for a page."""

import io
from dataclasses import dataclass

import numpy as np
import parselmouth
import soundfile
from PIL import Image

from evosynth.analysis.audio import Audio
from evosynth.analysis.tracks import formant_track
from evosynth.report.charts import Chart, chart
from evosynth.report.page import data_uri

_DYNAMIC_RANGE = 50  # dB
_COLUMNS, _DOTS = 450, 70


@dataclass(frozen=True)
class Spectrogram:
    audio: str  # data URIs
    image: str
    chart: Chart
    span: tuple[float, float]  # the times that the image covers
    top: float  # its highest frequency
    dots: list[tuple[float, float]]  # time and frequency of Burg's F1–F3
    ceiling: float


def spectrogram(wav: bytes, *, ceiling: float, top: float) -> Spectrogram:
    samples, rate = soundfile.read(io.BytesIO(wav))
    audio = Audio(samples, rate)
    sound = parselmouth.Sound(np.diff(samples, prepend=samples[0]), rate)  # pre-emphasis
    power = sound.to_spectrogram(0.005, min(top, rate / 2), audio.duration / _COLUMNS, 20.0)
    decibels = 10 * np.log10(power.values + 1e-30)
    shade = np.clip((decibels.max() - decibels) / _DYNAMIC_RANGE, 0, 1)
    png = io.BytesIO()
    Image.fromarray((255 * shade[::-1]).astype(np.uint8)).save(png, format="png")
    track = formant_track(audio, ceiling=ceiling, step=max(0.005, audio.duration / _DOTS))
    dots = [
        (time, hertz)
        for time, row in zip(track.times, track.frequencies, strict=True)
        for hertz in row[:3]
        if hertz < top
    ]
    return Spectrogram(
        audio=data_uri(wav, "audio/wav"),
        image=data_uri(png.getvalue(), "image/png"),
        chart=chart(("Time (s)", 0, audio.duration), ("Frequency (Hz)", 0, top), height=300),
        span=(power.x_grid()[0], power.x_grid()[-1]),
        top=power.y_grid()[-1],
        dots=dots,
        ceiling=ceiling,
    )
