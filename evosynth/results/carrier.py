"""Splicing sounds into a recorded word, in place of its vowel."""

import io
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import soundfile

from evosynth.analysis.audio import Audio, Recording, audio_info, read_audio, require_times, wav_bytes
from evosynth.analysis.likeness import resampled
from evosynth.analysis.measure import measure
from evosynth.analysis.tracks import pitch_track
from evosynth.common.errors import EvosynthError
from evosynth.common.types import Floats
from evosynth.results.result import FitResult
from evosynth.voice.praat import FADE

LONGEST = 30.0
_SILENT = 0.01  # of the carrier's level
_HIGHEST_PEAK = 0.99
_FOREIGN = 3.0  # semitones


@dataclass(frozen=True)
class Carrier:
    """A word or sentence, and the file times of the part that is replaced."""

    audio: Audio
    start: float
    end: float

    @classmethod
    def read(cls, recording: Recording, start: float | None, end: float | None) -> Self:
        """Without times, the vowel is found as `measure` finds it."""
        info = audio_info(recording)
        require_times(info.name, info.start, info.start + info.duration, start=start, end=end)
        if info.duration > LONGEST:
            raise EvosynthError(
                f"{info.name} lasts {info.duration:.0f} s, and a carrier at most {LONGEST:g} s; "
                "cut the word out first."
            )
        if start is None or end is None:
            found = measure(recording, start=start, end=end)
            start, end = found.start if start is None else start, found.end if end is None else end
        if end - start < 2 * FADE:
            raise EvosynthError(f"In {info.name}, the part to replace must last at least {2 * FADE:g} s.")
        audio = read_audio(recording, channel=read_audio(recording, start=start, end=end).channel)
        carrier = cls(
            replace(audio, samples=audio.samples - audio.samples.mean()), start, min(end, audio.end)
        )
        if carrier.vowel.samples.std() <= _SILENT * audio.samples.std():
            raise EvosynthError(
                f"{info.name} is silent from {start:g} to {end:g} s, so no level can be matched."
            )
        return carrier

    @property
    def vowel(self) -> Audio:
        return self.audio.between(self.start, self.end)

    @property
    def identity(self) -> object:
        return zlib.crc32(self.audio.samples.tobytes()), self.start, self.end

    def notes(self, f0: float) -> list[str]:
        """About steps of this pitch."""
        pitch = pitch_track(self.vowel, floor=60, ceiling=600, step=0.01).frequency
        own = float(np.nanmedian(pitch)) if np.isfinite(pitch).any() else f0
        return [
            f"The carrier's vowel has an F0 of {own:.0f} Hz and the steps have {f0:.0f} Hz; --f0 sets theirs."
        ] * bool(abs(12 * np.log2(own / f0)) > _FOREIGN)

    def spliced(self, results: Sequence[FitResult]) -> tuple[bytes, ...]:
        """WAVs at the carrier's rate. If one would clip, all are made softer alike."""
        words = [self._word(Audio(*soundfile.read(io.BytesIO(result.wav)))) for result in results]
        gain = min(1, _HIGHEST_PEAK / max(np.abs(word).max() for word in words))
        return tuple(wav_bytes(gain * word, self.audio.rate) for word in words)

    def _word(self, step: Audio) -> Floats:
        """The recording fades out as the step fades in, and back, all within the part that is replaced."""
        rate, vowel = self.audio.rate, self.vowel.samples
        samples = resampled(step, rate).samples
        samples = samples * vowel.std() / (samples.std() or 1)
        count = min(round(FADE * rate), len(vowel) // 2)
        leaving = np.cos(np.pi / 2 * (np.arange(count) + 0.5) / count) ** 2
        samples[:count] += leaving * vowel[:count]
        samples[-count:] += leaving[::-1] * vowel[-count:]
        first = round((self.vowel.start - self.audio.start) * rate)
        return np.concatenate([self.audio.samples[:first], samples, self.audio.samples[first + len(vowel) :]])
