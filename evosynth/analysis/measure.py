"""From a recording to the F0 and F1–F3 of its vowel."""

from dataclasses import dataclass

import msgspec
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from evosynth.analysis.confidence import formant_confidence, pitch_confidence
from evosynth.analysis.decoding import WRONG_LENGTH
from evosynth.analysis.moment import is_central
from evosynth.analysis.talkers import TalkerPrior, TokenSummary
from evosynth.analysis.vowel import AnalysedVowel, Choices, Measurable, analyse
from evosynth.common.errors import EvosynthError
from evosynth.common.showing import Showable
from evosynth.common.types import Floats

DOUBTFUL_BELOW = 0.8
# A talker's prior pools many tokens, so a short stretch of each is enough.
_SUMMARY_FRAMES, _SUMMARY_SECONDS = 4, 0.1
_NOTABLY_SQUASHED = 0.25
FLAGS = {
    "doubtful": "F0 or a formant may be badly wrong, so check it on a spectrogram",
    "ceiling-disputed": "other ceilings give different formants, which seem more likely",
    "high-pitch": "the harmonics are so far apart that F1 leans towards one of them",
    "weak-voicing": "the voice is creaky, breathy or noisy here, so check F0",
    "unvoiced": "the vowel is creaky, whispered or voiceless here, so it has no F0",
    "off-centre": "the middle of the given times is all but silent, so the sound beside it was measured",
    "moving": "the formants change by over 10% within 30 ms of the moment measured",
    "short": "the vowel is shorter than 50 ms",
    "clipped": "the recording is clipped, and its peaks were rebuilt before measuring",
    "saturated": "the recording is overdriven, and its peaks were restored before measuring",
    "narrow-band": "the recording's treble ends close to F3",
    "several-vowels": "there is more than one vowel; choose another with --at, or --start and --end",
    WRONG_LENGTH: "the file's header misstates its length, so check that the recording is whole",
}


class Measurement(msgspec.Struct, frozen=True):
    """A vowel's pitch and formants in hertz, and how they were found.

    The vowel runs from `start` to `end`, and was measured `at` a moment, all in seconds of the file.
    `f0` is None if the voice has no pitch there. `confidence` estimates the chance that F0 is not over 20%
    off and no formant over 15%. `flags` are keys of `FLAGS`.
    """

    f0: float | None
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


@dataclass(frozen=True)
class VowelTrack(Showable):
    """A whole vowel, at steps of 10 ms and without gaps, and its `measurement` at one moment.

    `times` and `f0` are (frames,), and `formants` is (frames, 3). `certainty` is 0 in an unvoiced frame,
    and elsewhere the probability of its formants against rival readings. `ceiling` suits the whole vowel.
    `f0` bridges unvoiced frames, and is NaN throughout if no frame is voiced.
    """

    times: Floats
    f0: Floats
    formants: Floats
    certainty: Floats
    ceiling: float
    measurement: Measurement


def measure(
    recording: Measurable,
    *,
    start: float | None = None,
    end: float | None = None,
    at: float | None = None,
    point: float | None = None,
    channel: int | None = None,
    ceiling: float | None = None,
    pitch_floor: float | None = None,
    pitch_ceiling: float | None = None,
    prior: TalkerPrior | None = None,
) -> Measurement:
    """Measure the vowel in a file, a `parselmouth.Sound` or a pair (samples, rate).

    Whatever is not given is chosen for this token.
    `point` is the moment as a percentage of the vowel, in place of `at`.
    With a `ceiling`, the formants are plain Praat's at that ceiling. `prior` comes from `pool_talker`.

    >>> vowel = measure("targets/es-i.ogg", start=0.17, end=0.31)
    >>> round(vowel.f1, -2), round(vowel.f2, -2)
    (400.0, 2600.0)
    """
    if at is not None and point is not None:
        raise EvosynthError("Give the moment either as a time (at) or as a percentage (point), not both.")
    choices = Choices(
        start=start,
        end=end,
        at=at,
        point=point,
        channel=channel,
        ceiling=ceiling,
        pitch_floor=pitch_floor,
        pitch_ceiling=pitch_ceiling,
    )
    return vowel_measurement(analyse(recording, choices, prior), choices)


def summarise_token(
    recording: Measurable,
    *,
    start: float | None = None,
    end: float | None = None,
    at: float | None = None,
    channel: int | None = None,
) -> TokenSummary:
    """The first pass over a corpus: what one token says about its talker.

    >>> from evosynth.analysis.talkers import pool_talker
    >>> prior = pool_talker(summarise_token(f"targets/es-{vowel}.ogg") for vowel in "aeiou")
    >>> round(measure("targets/es-i.ogg", prior=prior).f0, -2)
    200.0
    """
    if start is not None and end is not None and start <= (at or start) <= end:
        middle = (start + end) / 2 if at is None else at
        start, end = max(start, middle - _SUMMARY_SECONDS / 2), min(end, middle + _SUMMARY_SECONDS / 2)
    vowel = analyse(
        recording, Choices(start=start, end=end, at=at, channel=channel), None, frames=_SUMMARY_FRAMES
    )
    f0 = round(float(np.median(vowel.voicing.f0)), 1) if vowel.voicing.has_pitch else None
    return TokenSummary(f0, round(float(np.median(vowel.formants[:, 2])), 1))


def track_vowel(
    recording: Measurable,
    *,
    start: float | None = None,
    end: float | None = None,
    point: float | None = None,
    channel: int | None = None,
    ceiling: float | None = None,
    pitch_floor: float | None = None,
    pitch_ceiling: float | None = None,
    prior: TalkerPrior | None = None,
) -> VowelTrack:
    """F0 and F1–F3 through the whole vowel. The options are those of `measure`.

    >>> track_vowel("targets/es-i.ogg", start=0.17, end=0.31).formants.shape
    (14, 3)
    """
    choices = Choices(
        start=start,
        end=end,
        point=point,
        channel=channel,
        ceiling=ceiling,
        pitch_floor=pitch_floor,
        pitch_ceiling=pitch_ceiling,
    )
    vowel = analyse(recording, choices, prior, frames=None)
    voicing = vowel.voicing
    return VowelTrack(
        voicing.times,
        np.where(voicing.has_pitch, _smoothed(voicing.f0[:, None])[:, 0], np.nan),
        _smoothed(vowel.formants),
        vowel.path.share * (voicing.strength > 0),
        ceiling or vowel.best_ceiling(np.arange(len(voicing.times))),
        vowel_measurement(vowel, choices),
    )


def _smoothed(columns: Floats) -> Floats:
    """A running median of five frames, which keeps glides and drops spikes, and then a mean of three."""
    windows = sliding_window_view(np.pad(columns, ((3, 3), (0, 0)), mode="edge"), 5, axis=0)
    medians = np.median(windows, axis=2)
    return np.asarray((medians[:-2] + 2 * medians[1:-1] + medians[2:]) / 4)


def _movement(vowel: AnalysedVowel) -> float:
    """The furthest that a formant strays from its median within 30 ms of `at`, in log frequency."""
    distance = np.abs(vowel.voicing.times - vowel.at)
    logs = np.log(vowel.path.formants[distance <= max(0.031, distance.min())])
    return float(np.abs(logs - np.median(logs, axis=0)).max())


def vowel_measurement(vowel: AnalysedVowel, choices: Choices) -> Measurement:
    """The reading at an analysed vowel's moment, with its confidence and flags."""
    voicing, steady = vowel.voicing, vowel.steady
    is_voiced = voicing.is_voiced_near(vowel.at)
    f0 = float(np.median(voicing.f0[steady]))
    formants = np.median(vowel.formants[steady], axis=0)
    confidence = formant_confidence(vowel)
    is_disputed = np.abs(np.log(formants / np.median(vowel.path.formants[steady], axis=0))).max() > 0.14
    if is_disputed:
        confidence = min(confidence, 1 - confidence)
    if is_voiced:
        confidence *= pitch_confidence(vowel)
    raised = {
        "doubtful": confidence < DOUBTFUL_BELOW,
        "ceiling-disputed": is_disputed,
        "high-pitch": is_voiced and (f0 > 350 or f0 > 0.75 * formants[0]),
        "weak-voicing": is_voiced and voicing.strength[steady].mean() < 0.6,
        "unvoiced": not is_voiced,
        "off-centre": choices.at is None and choices.share is None and not is_central(voicing, vowel.at),
        "moving": _movement(vowel) > 0.1,
        "short": voicing.end - voicing.start < 0.0499,
        "clipped": vowel.clipped > 0,
        "saturated": vowel.squashed > _NOTABLY_SQUASHED,
        "narrow-band": formants[2] > 0.8 * vowel.band,
        "several-vowels": voicing.has_rival and (choices.start is None or choices.end is None),
        WRONG_LENGTH: WRONG_LENGTH in vowel.audio.flags,
    }
    f1, f2, f3 = formants.round(1).tolist()
    return Measurement(
        f0=round(f0, 1) if is_voiced else None,
        f1=f1,
        f2=f2,
        f3=f3,
        start=round(voicing.start, 4) if choices.start is None else float(choices.start),
        end=round(voicing.end, 4) if choices.end is None else float(choices.end),
        at=float(vowel.at) if vowel.at == choices.at else round(vowel.at, 4),
        channel=vowel.audio.channel,
        ceiling=float(choices.ceiling or vowel.best_ceiling(steady)),
        pitch_floor=round(voicing.floor, 1),
        pitch_ceiling=round(voicing.ceiling, 1),
        confidence=round(confidence, 3),
        flags=tuple(flag for flag, applies in raised.items() if applies),
    )
