"""Where the vowel is, and its pitch."""

from dataclasses import dataclass

import numpy as np
import soxr

from evosynth.analysis.audio import Audio
from evosynth.analysis.tracks import PERIODS_PER_WINDOW, SILENCE, PitchTrack, pitch_track
from evosynth.common.errors import EvosynthError
from evosynth.common.types import Flags, Floats

STEP = 0.01
WIDEST_RANGE = (50.0, 700.0)
_RATE = 8000
# The vowel reaches as far as the level stays within this many decibels of its peak.
_EDGE_DECIBELS = 12.0
# How far from `at` the nearest voiced frame may be, in seconds.
_REACH = 0.04


class NoVowelError(EvosynthError):
    """There is no voice in the sound."""


@dataclass(frozen=True)
class Voicing:
    """One vowel at steps of 10 ms. The arrays are (frames,); `f0` is bridged where `strength` is 0."""

    start: float
    end: float
    times: Floats
    f0: Floats
    strength: Floats
    decibels: Floats
    floor: float
    ceiling: float
    has_rival: bool = False


def find_voicing(
    audio: Audio,
    *,
    start: float | None,
    end: float | None,
    at: float | None,
    floor: float | None,
    ceiling: float | None,
    usual_pitch: float | None = None,
) -> Voicing:
    """The vowel between `start` and `end`, or else the one at `at`, or else the most prominent one.

    Pitch is tracked over every human range first, and then near the pitch that most of the vowel has.
    """
    smooth, bright = _two_bands(audio)
    silence = _silence(smooth)
    lowest = max(WIDEST_RANGE[0], 1.05 * PERIODS_PER_WINDOW / audio.duration)
    wide = (floor or min(lowest, (ceiling or np.inf) / 2), ceiling or max(WIDEST_RANGE[1], 2 * (floor or 0)))
    pitch = pitch_track(smooth, floor=wide[0], ceiling=wide[1], step=STEP, silence=silence)
    ringing = _ringing(bright, pitch)
    if floor is None and ceiling is None and len(ringing) > 0.2 * (pitch.strength > 0).sum():
        wide = (wide[0], max(0.45 * float(np.median(ringing)), 1.5 * wide[0]))
        pitch = pitch_track(smooth, floor=wide[0], ceiling=wide[1], step=STEP, silence=silence)
    low, high = audio.start if start is None else start, audio.end if end is None else end
    inside = (pitch.times >= low - STEP / 2) & (pitch.times <= high + STEP / 2)
    decibels = _decibels(bright, pitch.times)
    voiced, searched = inside & (pitch.strength > 0), int(inside.sum())
    runs = [run for run in _runs(voiced) if _is_voice(bright, pitch, run, searched)]
    if at is not None:
        runs = [run for run in runs if pitch.times[run[0]] - _REACH <= at <= pitch.times[run[-1]] + _REACH]
    if not runs:
        raise _no_vowel(audio, start=start, end=end, at=at)

    vowel, has_rival = _most_prominent(runs, decibels, None if at is None else np.abs(pitch.times - at))
    if start is None:
        low = max(low, min(pitch.times[vowel[0]] - STEP / 2, np.inf if at is None else at))
    if end is None:
        high = min(high, max(pitch.times[vowel[-1]] + STEP / 2, -np.inf if at is None else at))

    centre = _main_pitch(pitch.frequency[vowel], pitch.strength[vowel])
    weakest = 0.0
    if usual_pitch is not None and centre < usual_pitch / 1.6:
        # Creak can drag a whole track down an octave. Some frames then repeat clearly at the usual pitch.
        usual = pitch_track(
            smooth.between(low, high), floor=usual_pitch / 1.4, ceiling=usual_pitch * 1.4, step=STEP
        )
        if (usual.strength > 0.95).sum() >= 4:
            centre = float(np.median(usual.frequency[usual.strength > 0.95]))
            weakest = 0.8
    narrow = (floor or max(round(centre / 1.6), wide[0]), ceiling or round(centre * 1.6))
    closer = pitch_track(
        smooth.between(low - 0.05, high + 0.05),
        floor=narrow[0],
        ceiling=narrow[1],
        step=STEP,
        silence=silence,
    )
    if not (closer.strength[(closer.times >= low) & (closer.times <= high)] > weakest).any():
        closer, narrow, weakest = pitch, wide, 0.0
    count = max(1, round((high - low) / STEP))
    times = (low + high) / 2 + STEP * (np.arange(count) - (count - 1) / 2)
    voiced = closer.strength > weakest
    return Voicing(
        float(low),
        float(high),
        times,
        np.interp(times, closer.times[voiced], closer.frequency[voiced]),
        np.interp(times, closer.times, closer.strength * voiced),
        _decibels(bright, times),
        float(narrow[0]),
        float(narrow[1]),
        has_rival,
    )


def _no_vowel(audio: Audio, *, start: float | None, end: float | None, at: float | None) -> NoVowelError:
    where = ""
    if at is not None:
        where = f" at {at:.10g} s"
    elif start is not None or end is not None:
        where = f" between {start or audio.start:.10g} and {end or round(audio.end, 3):.10g} s"
    if np.ptp(audio.samples) == 0:
        return NoVowelError(f"{audio.name} is silent{where}.")
    return NoVowelError(f"{audio.name} has no voiced vowel{where}, only silence, noise, whisper or creak.")


def _two_bands(audio: Audio) -> tuple[Audio, Audio]:
    """The sound with its formants damped, which trackers mistake for a pitch, and with its bass removed."""
    samples = soxr.resample(audio.samples, audio.rate, _RATE)
    size = 1 << (len(samples) + _RATE // 20).bit_length()
    hz = np.fft.rfftfreq(size, 1 / _RATE)
    spectrum = np.fft.rfft(samples, size)
    smooth = -np.expm1(-((hz / 50) ** 4)) / np.hypot(1, hz / 600)
    bright = hz**3 / np.hypot(hz**3, 300.0**3)
    first, second = (np.fft.irfft(spectrum * gain)[: len(samples)] for gain in (smooth, bright))
    return Audio(first, _RATE, audio.start), Audio(second, _RATE, audio.start)


def _silence(audio: Audio) -> float:
    """Praat's silence threshold, lowered if the peak is only a click far above the rest."""
    peaks = np.sort(np.maximum.reduceat(np.abs(audio.samples), np.arange(0, len(audio.samples), _RATE // 50)))
    return SILENCE * float(np.clip(2 * peaks[-5:][0] / (peaks[-1] or 1.0), 0.02, 1))


def _decibels(audio: Audio, times: Floats) -> Floats:
    window = np.hanning(round(0.04 * audio.rate))
    return 10 * np.log10(audio.frames(times, len(window)) ** 2 @ window + 1e-20)


def _runs(wanted: Flags) -> list[np.ndarray]:
    indices = np.flatnonzero(wanted)
    return np.split(indices, np.flatnonzero(np.diff(indices) > 1) + 1) if len(indices) else []


def _ringing(bright: Audio, pitch: PitchTrack) -> Floats:
    """The high pitches that are really F1, dying away between the pulses of a deep voice."""
    high = pitch.frequency > 250
    energy = np.cumsum(bright.frames(pitch.times[high], round(0.03 * bright.rate)) ** 2, axis=1)
    span = round(0.008 * bright.rate)
    recent = energy[:, span:] - energy[:, :-span]
    # A dip with more energy on both sides; the start or the end of a vowel has more on one side only.
    before = np.maximum.accumulate(recent, axis=1)
    after = np.maximum.accumulate(recent[:, ::-1], axis=1)[:, ::-1]
    return pitch.frequency[high][(np.minimum(before, after) > 2.5 * recent).any(axis=1)]


def _is_voice(bright: Audio, pitch: PitchTrack, run: np.ndarray, searched: int) -> bool:
    """Rumble can pass for a pitch, but a voice repeats in its higher harmonics too, or holds its pitch."""
    times, periods = pitch.times[run], 1 / pitch.frequency[run]
    length = round(0.025 * bright.rate)
    before = bright.frames(times - periods / 2, length)
    likeness = np.zeros(len(run))
    for slip in (-0.5, 0, 0.5):
        after = bright.frames(times + periods / 2 + slip / bright.rate, length)
        scale = np.sqrt((before**2).sum(axis=1) * (after**2).sum(axis=1)) + 1e-20
        likeness = np.maximum(likeness, (before * after).sum(axis=1) / scale)
    holds = np.abs(np.diff(np.log(periods))) < 0.06
    # The fewer frames were searched, the fewer chances noise had to repeat by accident.
    repeats = np.maximum(likeness - 0.5, 0).sum() > min(0.8, 0.06 * searched)
    return bool(repeats or (pitch.strength[run[1:]][holds] - 0.5).sum() > np.clip(0.1 * searched, 0.7, 3.5))


def _most_prominent(
    runs: list[np.ndarray], decibels: Floats, distance: Floats | None
) -> tuple[np.ndarray, bool]:
    """The frames of the loud stretch that is nearest, or has most energy; and whether another comes close."""
    if distance is not None:
        run = min(runs, key=lambda run: distance[run].min())
        nearest = run[distance[run].argmin()]
        peak = decibels[run[distance[run] <= distance[nearest] + 0.1]].max()
        loud = decibels[run] >= min(peak - _EDGE_DECIBELS, decibels[nearest])
        return next(run[part] for part in _runs(loud) if nearest in run[part]), False
    parts = [
        run[part] for run in runs for part in _runs(decibels[run] >= decibels[run].max() - _EDGE_DECIBELS)
    ]
    prominence = np.array([(10 ** (decibels[part] / 20)).sum() for part in parts])
    return parts[prominence.argmax()], bool((prominence > prominence.max() / 2).sum() > 1)


def _main_pitch(frequency: Floats, strength: Floats) -> float:
    """The pitch that most frames are near. Creak halves pitch, so the higher octave has the edge."""
    octaves = np.log2(frequency)
    choices = np.quantile(octaves, np.linspace(0, 1, 21), method="nearest")
    votes = (np.abs(octaves - choices[:, None]) < 0.35) @ strength**2 * 2**choices
    return float(2 ** np.median(octaves[np.abs(octaves - choices[votes.argmax()]) < 0.35]))
