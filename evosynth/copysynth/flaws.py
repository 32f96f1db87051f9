"""Measuring a copy of running speech against its recording, and finding the stretches that went wrong."""

import warnings

import numpy as np

from evosynth.analysis import likeness
from evosynth.analysis.audio import Audio
from evosynth.analysis.tracks import formant_track
from evosynth.common.types import Flags, Floats
from evosynth.copysynth import verdict
from evosynth.copysynth.features import BANDS
from evosynth.copysynth.reading import wav_samples
from evosynth.copysynth.speaking import Performance
from evosynth.copysynth.speech_template import runs_of
from evosynth.copysynth.template import recorded_features
from evosynth.copysynth.trajectory import FRAME_STEP, resampled
from evosynth.copysynth.utterance import Utterance, speech_pitch
from evosynth.results.result import FitResult, Segment, Tracks, Vowel
from evosynth.voice.speakers import RATE

MATCHED_SHARE = 0.1
"""Of the time, in flawed stretches."""
_FLAWED_LEVEL, _FLAWED_SPECTRUM, _FLAWED_PITCH = 8.0, 7.0, 2.0  # decibels, decibels and semitones
_BRIEFEST = 3  # frames


def speech_result(said: Performance, utterance: Utterance) -> FitResult:
    target, frames, template = utterance.target, utterance.frames, utterance.template
    sound, voiced = Audio(wav_samples(said.wav), RATE), utterance.voiced
    wanted_f0 = utterance.filled_f0
    f0 = speech_pitch(sound, max(0.45 * float(np.median(wanted_f0)), 45), 2.2 * float(wanted_f0.max()))
    f0 = np.append(f0, np.nan)[: len(frames)]

    floor = template.floor
    original = np.maximum(
        recorded_features(utterance.audio, utterance.audio.start + frames, wanted_f0)[:, BANDS], floor
    )
    bands = recorded_features(sound, frames, wanted_f0)[:, BANDS]
    is_strong = original >= floor + min(20, (original - floor).max())
    copy = np.maximum(bands - np.median((bands - original)[is_strong]), floor)
    level, shape = (copy - original).mean(axis=1), (copy - original).std(axis=1)
    is_loud = (original - floor).max(axis=1) > 20
    flaws = _stretches(
        frames,
        {
            "too weak": level < -_FLAWED_LEVEL,
            "too loud": level > _FLAWED_LEVEL,
            "no voice": voiced & is_loud & np.isnan(f0),
            "wrong pitch": np.abs(12 * np.log2(f0 / utterance.f0)) > _FLAWED_PITCH,
            "wrong spectrum": shape > _FLAWED_SPECTRUM,
        },
    )
    share = sum(flaw.end - flaw.start for flaw in flaws) / said.duration
    faults = [f"{share:.0%} of it was copied badly"] * (share > MATCHED_SHARE)

    counted, ceiling = voiced & is_loud, min(target.ceiling, utterance.audio.rate / 2)
    wanted, heard = (
        np.column_stack([pitch, np.where(counted[:, np.newaxis], _formants(audio, frames, ceiling), np.nan)])
        for audio, pitch in ((utterance.audio, utterance.f0), (sound, f0))
    )
    is_middle = np.abs(frames - said.duration / 2) <= said.duration / 4
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a whisper has no such frames
        middles = [
            Vowel.from_hertz(np.nanmedian(each[is_middle], axis=0).round(1)) for each in (wanted, heard)
        ]
    usual = np.s_[:, : likeness.BAND_COUNT]
    return said.result(
        faults=faults + verdict.body_faults(said, closures=True),
        name=utterance.name,
        stem="speech",
        target=middles[0],
        achieved=middles[1],
        error=None,
        ceiling=ceiling,
        likeness=verdict.compared(
            original[usual], copy[usual], likeness.voice_quality(utterance.audio), sound
        ),
        flaws=flaws,
        labels=utterance.labels,
        tracks=Tracks(
            times=frames.round(6).tolist(),
            target=[Vowel.from_hertz(row) for row in wanted.round(1)],
            achieved=[Vowel.from_hertz(row) for row in heard.round(1)],
            counted=counted.tolist(),
            breaks=int((counted & np.isnan(f0)).sum()),
        ),
        original=target.original_wav,
    )


def _formants(audio: Audio, frames: Floats, ceiling: float) -> Floats:
    track = formant_track(audio, ceiling=ceiling, step=FRAME_STEP)
    return resampled(audio.start + frames, track.times, track.frequencies[:, :3])


def _stretches(frames: Floats, signs: dict[str, Flags]) -> tuple[Segment, ...]:
    """Runs of frames that show any sign, each named by its commonest."""
    table = np.array(list(signs.values()))
    edges = runs_of(np.asarray(table.any(axis=0)))
    return tuple(
        Segment(
            list(signs)[table[:, first:last].sum(axis=1).argmax()],
            round(float(frames[first] - FRAME_STEP / 2), 4),
            round(float(frames[last - 1] + FRAME_STEP / 2), 4),
        )
        for first, last in edges
        if last - first >= _BRIEFEST
    )
