"""Where the vowel is, and its pitch."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import soxr

from evosynth.analysis.audio import Audio
from evosynth.analysis.extent import most_prominent, runs_of, with_quiet_ends
from evosynth.analysis.periodicity import RATE, is_hum, is_voice, multiple_contrasts, ringing
from evosynth.analysis.tracks import PERIODS_PER_WINDOW, SILENCE, PitchTrack, pitch_track
from evosynth.common.errors import EvosynthError
from evosynth.common.types import Floats

STEP = 0.01
WIDEST_RANGE = (50.0, 700.0)
# How far from a moment the nearest voiced frame may be, in seconds, for the moment to have a pitch.
_REACH = 0.04
# Between men's and women's: it stands in where formants are judged by a pitch that a whisper lacks.
_MIDDLING_PITCH = 170.0
_PRAATS_FLOOR = 75.0
# The decibels of contrast at which a multiple of the tracked pitch is taken for the true one.
_CONTRAST, _CONTRAST_BELOW_FLOOR = 4.0, 2.0
# The pitch is tracked above the first of these frequencies, or above the second if rumble is strong.
_BASS, _RUMBLE = 70.0, 150.0
# The pitch range reaches this factor either side of the vowel's main pitch.
_SPREAD = 1.6


class NoVowelError(EvosynthError):
    """There is no vowel in the sound."""


@dataclass(frozen=True)
class Voicing:
    """One vowel at steps of 10 ms. The arrays are (frames,); `f0` is bridged where `strength` is 0.

    `voiced_times` are the moments with a pitch, in any octave; without any, `f0` is only a typical pitch.
    `octave_margin` is by how many decibels the harmonics decided between the tracked pitch and its multiples.
    """

    start: float
    end: float
    times: Floats
    f0: Floats
    strength: Floats
    decibels: Floats
    floor: float
    ceiling: float
    voiced_times: Floats
    has_rival: bool = False
    octave_margin: float = np.inf

    @property
    def has_pitch(self) -> bool:
        return len(self.voiced_times) > 0

    @property
    def is_whole(self) -> bool:
        """Whether the frames cover the vowel from `start` to `end`."""
        return len(self.times) == len(_frame_times(self.start, self.end))

    @property
    def sampled_times(self) -> Floats:
        """Up to a dozen frames, spread over those that are not all but silent."""
        heard = self.times[self.decibels > self.decibels.max() - 30]
        return np.asarray(heard[:: 1 + len(heard) // 12])

    def is_voiced_near(self, moment: float, reach: float = _REACH) -> bool:
        return bool((np.abs(self.voiced_times - moment) <= reach + STEP / 2).any())


class _Bands(NamedTuple):
    """A sound `whole`; with formants damped, which trackers take for a pitch; without bass; without F1."""

    whole: Audio
    smooth: Audio
    bright: Audio
    upper: Audio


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
    Only with both `start` and `end` can the vowel be unvoiced.
    """
    whole, smooth, bright, upper = bands = _bands(audio)
    silence = _silence(smooth)
    pitch, wide = _wide_track(smooth, bright, floor, ceiling, silence)
    low, high = audio.start if start is None else start, audio.end if end is None else end
    inside = (pitch.times >= low - STEP / 2) & (pitch.times <= high + STEP / 2)
    decibels = _decibels(bright, pitch.times)
    runs = runs_of(inside & (pitch.strength > 0) & ~is_hum(pitch, decibels))
    runs = [run for run in runs if is_voice(whole, bright, pitch.at(run), int(inside.sum()))]
    near = [
        run
        for run in runs
        if at is None or pitch.times[run[0]] - _REACH <= at <= pitch.times[run[-1]] + _REACH
    ]
    if not near:
        if start is None or end is None:
            raise no_vowel(audio, start=start, end=end, at=at)
        times = _frame_times(start, end)
        typical = np.full(len(times), usual_pitch or _MIDDLING_PITCH)
        levels = _decibels(bright, times)
        return Voicing(start, end, times, typical, np.zeros(len(times)), levels, *wide, np.empty(0))

    core, has_rival = most_prominent(near, decibels, None if at is None else np.abs(pitch.times - at))
    run = next(run for run in near if core[0] in run)
    first, last = pitch.times[list(with_quiet_ends(core, run, decibels, _decibels(upper, pitch.times)))]
    if start is None:
        low = max(low, min(first - STEP / 2, np.inf if at is None else at))
    if end is None:
        high = min(high, max(last + STEP / 2, -np.inf if at is None else at))

    tracked = _main_pitch(pitch.at(core))
    multiple, margin = _true_multiple(
        bands, pitch.at(core), tracked, ceiling or max(wide[1], WIDEST_RANGE[1])
    )
    usual = _pitch_above_creak(smooth.between(low, high), multiple * tracked, usual_pitch)
    centre, weakest = (usual, 0.8) if usual else (multiple * tracked, 0.0)
    bottom, top = centre / _SPREAD, centre * _SPREAD
    if centre == tracked:
        within = run[(pitch.times[run] >= low) & (pitch.times[run] <= high)]
        reached = _pitches_reached(whole, pitch.at(within), centre)
        bottom, top = min(bottom, reached.min() / 1.1), max(top, reached.max() * 1.1)
    narrow = (floor if floor and multiple == 1 else max(round(bottom), wide[0]), ceiling or round(top))
    around = smooth.between(low - 0.05, high + 0.05)
    closer = pitch_track(around, floor=narrow[0], ceiling=narrow[1], step=STEP, silence=silence)
    if not (closer.strength[(closer.times >= low) & (closer.times <= high)] > weakest).any():
        closer, narrow, weakest = pitch, wide, 0.0
    times = _frame_times(low, high)
    voiced = closer.strength > weakest
    strength = np.interp(times, closer.times, closer.strength * voiced)
    return Voicing(
        float(low),
        float(high),
        times,
        np.interp(times, closer.times[voiced], closer.frequency[voiced]),
        strength,
        _decibels(bright, times),
        float(narrow[0]),
        float(narrow[1]),
        np.concatenate([pitch.times[np.concatenate(runs)], times[strength > 0.8]]),
        has_rival,
        margin,
    )


def _wide_track(
    smooth: Audio, bright: Audio, floor: float | None, ceiling: float | None, silence: float
) -> tuple[PitchTrack, tuple[float, float]]:
    """The pitch over every human range, short of a ringing F1; and that range."""
    lowest = max(WIDEST_RANGE[0], 1.05 * PERIODS_PER_WINDOW / smooth.duration)
    wide = (floor or min(lowest, (ceiling or np.inf) / 2), ceiling or max(WIDEST_RANGE[1], 2 * (floor or 0)))
    pitch = pitch_track(smooth, floor=wide[0], ceiling=wide[1], step=STEP, silence=silence)
    false_pitches = ringing(bright, pitch)
    if floor is None and ceiling is None and len(false_pitches) > 0.2 * (pitch.strength > 0).sum():
        wide = (wide[0], max(0.45 * float(np.median(false_pitches)), 1.5 * wide[0]))
        pitch = pitch_track(smooth, floor=wide[0], ceiling=wide[1], step=STEP, silence=silence)
    return pitch, wide


def _pitch_above_creak(smooth: Audio, found: float, usual: float | None) -> float | None:
    """Creak can drag a whole track down an octave. Some frames then repeat clearly near the `usual` pitch."""
    if usual is None or found >= usual / _SPREAD:
        return None
    pitch = pitch_track(smooth, floor=usual / 1.4, ceiling=usual * 1.4, step=STEP)
    clear = pitch.frequency[pitch.strength > 0.95]
    return float(np.median(clear)) if len(clear) >= 4 else None


def _frame_times(start: float, end: float) -> Floats:
    count = max(1, round((end - start) / STEP))
    return np.asarray((start + end) / 2 + STEP * (np.arange(count) - (count - 1) / 2))


def no_vowel(audio: Audio, *, start: float | None, end: float | None, at: float | None) -> NoVowelError:
    """The refusal of a sound that has no vowel at these times."""
    where = ""
    if at is not None:
        where = f" at {at:.10g} s"
    elif start is not None or end is not None:
        where = f" between {start or audio.start:.10g} and {end or round(audio.end, 3):.10g} s"
    if np.ptp(audio.samples) == 0:
        return NoVowelError(f"{audio.name} is silent{where}.")
    if start is not None and end is not None:
        return NoVowelError(f"{audio.name} has no voiced vowel{where}, and no formants either.")
    return NoVowelError(
        f"{audio.name} has no voiced vowel{where}; if it is whispered or creaky, give its start and end."
    )


def _bands(audio: Audio) -> _Bands:
    samples = soxr.resample(audio.samples, audio.rate, RATE)
    size = 1 << (len(samples) + RATE // 20).bit_length()
    hz = np.fft.rfftfreq(size, 1 / RATE)
    spectrum = np.fft.rfft(samples, size)
    power = np.abs(spectrum) ** 2
    bass = _RUMBLE if power[hz < 90].sum() > 0.1 * power.sum() else _BASS
    smooth = -np.expm1(-((hz / bass) ** 4)) / np.hypot(1, hz / 600)
    bright, upper = (hz**3 / np.hypot(hz**3, corner**3) for corner in (300.0, 1000.0))
    filtered = (np.fft.irfft(spectrum * gain)[: len(samples)] for gain in (smooth, bright, upper))
    return _Bands(*(Audio(band, RATE, audio.start) for band in (samples, *filtered)))


def _silence(audio: Audio) -> float:
    """Praat's silence threshold, lowered if the peak is only a click far above the rest."""
    peaks = np.sort(np.maximum.reduceat(np.abs(audio.samples), np.arange(0, len(audio.samples), RATE // 50)))
    return SILENCE * float(np.clip(2 * peaks[-5:][0] / (peaks[-1] or 1.0), 0.02, 1))


def _decibels(audio: Audio, times: Floats) -> Floats:
    window = np.hanning(round(0.04 * audio.rate))
    return 10 * np.log10(audio.frames(times, len(window)) ** 2 @ window + 1e-20)


def _main_pitch(pitch: PitchTrack) -> float:
    """The pitch that most frames are near. Creak halves pitch, so the higher octave has the edge."""
    octaves = np.log2(pitch.frequency)
    choices = np.quantile(octaves, np.linspace(0, 1, 21), method="nearest")
    votes = (np.abs(octaves - choices[:, None]) < 0.35) @ pitch.strength**2 * 2**choices
    return float(2 ** np.median(octaves[np.abs(octaves - choices[votes.argmax()]) < 0.35]))


def _pitches_reached(audio: Audio, pitch: PitchTrack, centre: float) -> Floats:
    """The pitches that a tone glides to from `centre`, and any higher ones that the harmonics bear out."""
    reached = [centre]
    jumps = np.flatnonzero(np.abs(np.diff(np.log(pitch.frequency))) > 0.12)
    for frames in np.split(np.arange(len(pitch.times)), jumps + 1):
        part = pitch.at(frames[pitch.strength[frames] > 0.7])
        if len(part.times) < 3:
            continue
        is_wanted = np.abs(np.log2(part.frequency / centre)).min() < 0.1
        if not is_wanted and part.frequency.min() > centre:
            halved = part._replace(frequency=part.frequency / 2)
            is_wanted = multiple_contrasts(audio, halved, 1.1 * part.frequency.max())[2] > 2 * _CONTRAST
        if is_wanted:
            reached += part.frequency.tolist()
    return np.array(reached)


def _true_multiple(bands: _Bands, pitch: PitchTrack, tracked: float, highest: float) -> tuple[int, float]:
    """How many of the voice's cycles one tracked period holds, and the margin of that verdict in decibels.

    With uneven cycles or hum, a sound repeats a little better after several cycles than after one.
    """
    alike = pitch.at(np.abs(np.log2(pitch.frequency / tracked)) < 0.35)
    contrasts = multiple_contrasts(bands.whole, alike, highest)
    needed = (_CONTRAST if tracked >= _PRAATS_FLOOR else _CONTRAST_BELOW_FLOOR) + 4 / len(alike.times)
    multiple = max(contrasts, key=contrasts.__getitem__, default=1)
    excess = contrasts.get(multiple, -np.inf) - needed
    if excess <= 0:
        return 1, -excess
    # A strong first harmonic keeps the sound from repeating at the multiple, whatever the others say.
    around, higher = bands.smooth.between(alike.times[0] - 0.02, alike.times[-1] + 0.02), multiple * tracked
    check = pitch_track(around, floor=higher / 1.4, ceiling=higher * 1.4, step=STEP)
    return (multiple, excess) if (check.strength > 0).sum() >= len(alike.times) / 3 else (1, _CONTRAST)
