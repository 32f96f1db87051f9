"""From a recording to the F0 and F1–F3 of its vowel."""

import msgspec
import numpy as np

from evosynth.analysis.audio import Audio, read_audio
from evosynth.analysis.tracks import formant_track, pitch_track
from evosynth.common.errors import EvosynthError
from evosynth.common.types import AnyPath


class Measurement(msgspec.Struct, frozen=True):
    """A vowel's pitch and formants in hertz, and how they were found."""

    f0: float
    f1: float
    f2: float
    f3: float
    start: float
    end: float
    at: float
    channel: int
    ceiling: float
    pitch_floor: float
    pitch_ceiling: float
    confidence: float
    flags: tuple[str, ...] = ()


def measure(
    recording: AnyPath | Audio,
    *,
    start: float | None = None,
    end: float | None = None,
    at: float | None = None,
    channel: int | None = None,
    ceiling: float | None = None,
    pitch_floor: float | None = None,
    pitch_ceiling: float | None = None,
) -> Measurement:
    """Measure the vowel in a file or an `Audio`."""
    if isinstance(recording, Audio):
        audio = recording.between(start or recording.start, end or recording.end)
    else:
        audio = read_audio(recording, start=start, end=end, channel=channel)
    floor, top = pitch_floor or 60.0, pitch_ceiling or 520.0
    pitch = pitch_track(audio, floor=floor, ceiling=top, step=0.01)
    voiced = pitch.times[pitch.strength > 0]
    if not len(voiced):
        raise EvosynthError(f"{audio.name} has no voiced vowel.")
    f0 = float(np.nanmedian(pitch.frequency))
    at = float(np.quantile(voiced, 0.4)) if at is None else at
    ceiling = ceiling or (5000.0 if f0 < 165 else 5500.0)
    track = formant_track(audio.between(at - 0.04, at + 0.04), ceiling=ceiling, step=0.005)
    f1, f2, f3 = np.nanmedian(track.frequencies[:, :3], axis=0).tolist()
    first, last = float(voiced[0]), float(voiced[-1])
    return Measurement(f0, f1, f2, f3, first, last, at, audio.channel, ceiling, floor, top, 0.5)
