"""All that a corpus table says of a token, beyond its `Measurement`."""

from statistics import median

import msgspec
import numpy as np

from evosynth.analysis.measure import Measurement, vowel_measurement
from evosynth.analysis.phonation import Phonation, measure_phonation
from evosynth.analysis.talkers import TalkerPrior
from evosynth.analysis.tracks import WINDOW, formant_track
from evosynth.analysis.voicing import STEP
from evosynth.analysis.vowel import AnalysedVowel, Choices, Measurable, analyse

PERCENTS = range(0, 101, 10)
# A pole further than this from a formant, in log frequency, is another resonance.
_SAME_POLE = 0.14
_PHONATION_MOMENTS = 7


class TrackPoint(msgspec.Struct, frozen=True, array_like=True):
    """The reading at a `percent` of the vowel, which is a `time` in the file. `f0` is None if unvoiced."""

    percent: int
    time: float
    f0: float | None
    f1: float
    f2: float
    f3: float


class Details(msgspec.Struct, frozen=True):
    """Bandwidths in hertz at the moment measured, the vowel at every tenth, and its voice quality.

    A bandwidth is plain Praat's at the measurement's ceiling, and None if Praat does not see that formant.
    """

    b1: float | None
    b2: float | None
    b3: float | None
    track: tuple[TrackPoint, ...]
    phonation: Phonation


def measure_in_detail(
    recording: Measurable, choices: Choices, prior: TalkerPrior | None = None
) -> tuple[Measurement, Details]:
    """What `measure` gives with these `choices`, and the token's details.

    >>> found, details = measure_in_detail("targets/es-i.ogg", Choices(start=0.17, end=0.31))
    >>> len(details.track), details.b1 < found.f1
    (11, True)
    """
    vowel = analyse(recording, choices, prior)
    found = vowel_measurement(vowel, choices)
    b1, b2, b3 = _bandwidths(vowel, found)
    if not vowel.voicing.is_whole:
        vowel = analyse(recording, choices, prior, frames=None)
    track = tuple(_track_point(vowel, found, percent) for percent in PERCENTS)
    return found, Details(b1, b2, b3, track, _phonation(vowel, found, choices))


def _bandwidths(vowel: AnalysedVowel, found: Measurement) -> list[float | None]:
    times = vowel.voicing.times[vowel.steady]
    around = vowel.audio.between(times[0] - WINDOW - STEP / 4, times[-1] + WINDOW + STEP / 4)
    plain = formant_track(around, ceiling=found.ceiling, step=STEP / 2)
    frames = np.arange(len(plain.times))
    bandwidths = []
    for hz in (found.f1, found.f2, found.f3):
        gaps = np.nan_to_num(np.abs(np.log(plain.frequencies / hz)), nan=np.inf)
        widths = plain.bandwidths[frames, gaps.argmin(axis=1)][gaps.min(axis=1) < _SAME_POLE]
        bandwidths.append(round(float(np.median(widths)), 1) if len(widths) else None)
    return bandwidths


def _reading(vowel: AnalysedVowel, time: float) -> list[float]:
    """F0 to F3, with NaN for an F0 where there is no voice."""
    frames = vowel.frames_around(time)
    f0 = median(vowel.voicing.f0[frames].tolist()) if vowel.voicing.is_voiced_near(time, STEP) else np.nan
    return [f0, *map(median, vowel.formants[frames].T.tolist())]


def _track_point(vowel: AnalysedVowel, found: Measurement, percent: int) -> TrackPoint:
    time = found.start + (found.end - found.start) * percent / 100
    f0, f1, f2, f3 = (round(hz, 1) for hz in _reading(vowel, time))
    return TrackPoint(percent, round(time, 4), None if np.isnan(f0) else f0, f1, f2, f3)


def _phonation(vowel: AnalysedVowel, found: Measurement, choices: Choices) -> Phonation:
    """Over the middle half of the vowel, or within a tenth of it on either side of a fixed point."""
    centre, reach = (0.5, 0.25) if choices.share is None else (choices.share, 0.1)
    shares = np.linspace(max(centre - reach, 0), min(centre + reach, 1), _PHONATION_MOMENTS)
    times = found.start + shares * (found.end - found.start)
    hertz = np.array([_reading(vowel, time) for time in times])
    return measure_phonation(vowel.audio, times, hertz[:, 0], hertz[:, 1:])
