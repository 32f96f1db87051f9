"""The error of a candidate's sound: the paper's, and its variants."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evosynth.analysis import scales
from evosynth.analysis.audio import Audio
from evosynth.analysis.tracks import pitch_track
from evosynth.common.errors import EvosynthError
from evosynth.common.types import Floats
from evosynth.copysynth.reading import read_vowel
from evosynth.copysynth.target import Target
from evosynth.evolution.lab.peaks import spectral_peaks
from evosynth.evolution.lab.settings import GaSettings
from evosynth.voice.speakers import RATE, SPEAKERS, sample_count

ONSET = 0.1
"""The seconds that the lungs take to empty. The voice starts after them."""

_SCALES: dict[str, Callable[[Floats], Floats]] = {
    "hz": np.asarray,
    "cents": scales.hz_to_cents,
    "mel": scales.hz_to_mel,
    "bark": scales.hz_to_bark,
    "erb": scales.hz_to_erb_rate,
}
# A missing frequency counts as this interval: the paper's 10,000 Hz, placed where every scale is defined.
_MISSING = np.array([20.0, 10020.0])
_SILENT_SPECTRUM = 200.0  # dB in every band, which no sound is from any other
_SILENCE = 1e-5  # pascals from one sample to the next
_FULL_VOICE = 0.2  # pascals, or 80 dB


class Score(NamedTuple):
    error: float
    is_heard: bool
    """Whether the sound had a pitch or, for a spectral fitness, was not silent."""


class Flaws(NamedTuple):
    """What a voice is fined for. The defaults are the worst, and those of silence."""

    breaks: float = 1.0  # the share of frames without a pitch
    weakness: float = 60.0  # decibels short of a full voice
    wobble: float = 12.0  # the standard deviation of the pitch, in semitones


def frequency_error(found: Floats, wanted: Floats, settings: GaSettings) -> float:
    """The distance between two sets of (4,) F0 and F1–F3, with NaN in `found` for what is missing.

    >>> frequency_error(np.array([110, 520, 1500, np.nan]), np.array([120, 500, 1500, 2500]), GaSettings())
    10030.0
    """
    scale = _SCALES[settings.scale]
    gaps = np.nan_to_num(np.abs(scale(found) - scale(wanted)), nan=float(np.ptp(scale(_MISSING))))
    total = float(np.dot(settings.weights, gaps if settings.distance == "absolute" else gaps**2))
    return float(np.sqrt(total)) if settings.distance == "euclidean" else total


def voice_flaws(audio: Audio, near_f0: float) -> Flaws:
    pitch = pitch_track(audio, floor=near_f0 / 2.3, ceiling=2.5 * near_f0, step=0.01)
    semitones = 12 * np.log2(pitch.frequency[pitch.strength > 0])
    weakness = float(np.clip(20 * np.log10(_FULL_VOICE / audio.samples.std()), 0, Flaws().weakness))
    if not len(semitones):
        return Flaws(weakness=weakness)
    return Flaws(1 - len(semitones) / len(pitch.times), weakness, float(semitones.std()))


def is_silent(sound: Floats) -> bool:
    """Whether the middle half of what follows the onset is inaudible, or the synthesis broke down."""
    voice = sound[sample_count(ONSET) :]
    middle = voice[len(voice) // 4 : 3 * len(voice) // 4]
    return bool(not np.isfinite(sound).all() or np.diff(middle).std() < _SILENCE)


def require_suitable(target: Target, settings: GaSettings) -> None:
    """Refuse a target that this fitness cannot use."""
    if target.audio is None:
        if settings.fitness != "formants":
            raise EvosynthError(
                f"The {settings.fitness} fitness needs a recording, and {target.name} is only formants."
            )
    elif settings.uses_fft and np.isnan(spectral_peaks(target.audio, ceiling=settings.formant_ceiling)).any():
        raise EvosynthError(
            f"The FFT of {target.audio.name} lacks a pitch or three formants; use the praat analysis."
        )


class Judge:
    """Scores raw sounds against one target, which it analyses as it does them."""

    def __init__(self, target: Target, settings: GaSettings) -> None:
        require_suitable(target, settings)
        self._settings = settings
        self._near_f0 = SPEAKERS[settings.speaker].nearest_f0(target.hertz[0])
        # One unit each for a tenth of the frames broken, a decibel of weakness and a semitone of wobble.
        self._weights = np.array([10 * settings.voice_breaks, settings.intensity, settings.wobble])
        self._allowed = Flaws(0, 0, 0)
        self._wanted, audio = target.hertz, target.audio
        if audio is not None and self._weights.any():
            own = voice_flaws(audio, target.hertz[0])
            # A recording's level says nothing of the voice's, and one too short to track shows no flaws.
            self._allowed = own._replace(weakness=0) if own.breaks < 1 else self._allowed
        if audio is not None and settings.fitness != "formants":
            self._top = min(settings.formant_ceiling, audio.rate / 2)
            self._wanted = self._frames(audio)
        elif audio is not None and settings.uses_fft:
            self._wanted = self._frequencies(audio)
        self.unit = 1.0
        """What one unit of a fine costs: the error of frequencies that are all 1% off, or 1 for spectra."""
        if settings.fitness == "formants":
            self.unit = frequency_error(1.01 * self._wanted, self._wanted, settings)

    def __call__(self, sound: Floats) -> Score:
        """Score a whole synthesis, in pascals at 22050 Hz."""
        settings = self._settings
        voice = None if is_silent(sound) else Audio(sound[sample_count(ONSET) :], RATE)
        if settings.fitness == "formants":
            hertz = np.full(4, np.nan)
            if voice is not None:
                hertz = self._frequencies(Audio(sound, RATE) if settings.uses_fft else voice)
            error, is_heard = frequency_error(hertz, self._wanted, settings), bool(np.isfinite(hertz[0]))
        else:
            error, is_heard = self._spectral_error(voice), voice is not None
        if self._weights.any():
            flaws = Flaws() if voice is None else voice_flaws(voice, self._near_f0)
            error += self.unit * float(self._weights @ np.maximum(np.subtract(flaws, self._allowed), 0))
        return Score(error, is_heard)

    def _frequencies(self, audio: Audio) -> Floats:
        ceiling = self._settings.formant_ceiling
        if self._settings.uses_fft:
            return spectral_peaks(audio, ceiling=ceiling)
        return read_vowel(audio.samples, ceilings=[ceiling], near_f0=self._near_f0, share=0.5).hertz

    def _frames(self, audio: Audio) -> Floats:
        from evosynth.evolution.lab.spectra import spectral_frames

        return spectral_frames(audio, cepstral=self._settings.fitness == "mfcc", top=self._top)

    def _spectral_error(self, audio: Audio | None) -> float:
        from evosynth.evolution.lab.spectra import frames_distance

        found = self._wanted + _SILENT_SPECTRUM if audio is None else self._frames(audio)
        return frames_distance(found, self._wanted, distance=self._settings.distance, dtw=self._settings.dtw)
