"""A recorded syllable, word or sentence as something to copy. Nothing here knows any language."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np

from evosynth.analysis.audio import Audio, Recording, annotation_lag, audio_info, read_audio, require_times
from evosynth.analysis.measure import track_vowel
from evosynth.analysis.screening import require_speech
from evosynth.analysis.textgrids import read_tiers
from evosynth.analysis.tracks import pitch_track
from evosynth.common.errors import EvosynthError, require_between
from evosynth.common.types import Flags, Floats
from evosynth.copysynth.defaults import LONGEST_SPEECH, SHORTEST_SPEECH
from evosynth.copysynth.features import BANDS, CENTRES, COLUMNS, FORMANTS, NOISE, PITCH, hz_to_semitones
from evosynth.copysynth.target import Target, ready_targets, recording_name
from evosynth.copysynth.template import Template, recorded_features
from evosynth.copysynth.trajectory import FRAME_STEP
from evosynth.results.result import Segment

SHORTEST, LONGEST = SHORTEST_SPEECH, LONGEST_SPEECH
_PITCH_RANGE = (60.0, 600.0)
_WHISPER_F0 = 150.0  # only smooths the spectrum, and chooses the body
_RANGE, _LEAST_RANGE = 58.0, 42.0  # decibels below the strongest band at which a band is silent
_SOFT_BREATH = 0.75
# The chest rumbles under any noise, and in a vowel little depends on the treble.
_VOICED_BANDS = np.interp(CENTRES, (150, 300, 3000, 5000), (0.8, 1.2, 1.2, 0.5))
_VOICELESS_BANDS = np.interp(CENTRES, (150, 500), (0.35, 1.0))
_FORMANTS = (0.6, 1.0, 0.6)
_EDGES = 0.6
_MUFFLED = 32.0  # decibels below the loudest vowel
_SHORTEST_VOICING, _LONGEST_VOICING = 4, 80  # frames whose formants are tracked together


@dataclass(frozen=True)
class Utterance:
    """Times are seconds from the start of `audio`."""

    name: str
    audio: Audio
    f0: Floats  # at each of `frames`; NaN where there is no voice
    labels: tuple[Segment, ...] = ()

    @property
    def frames(self) -> Floats:
        return frame_times(self.audio.duration)

    @property
    def voiced(self) -> Flags:
        return np.asarray(np.isfinite(self.f0))

    @property
    def target(self) -> Target:
        """For what a copy has in common with a vowel: a name, a usual ceiling and the original's WAV."""
        f0 = np.median(self.filled_f0)
        return Target(self.name, np.array([f0, *[np.nan] * 3]), self.audio.duration, audio=self.audio)

    @property
    def filled_f0(self) -> Floats:
        frames, voiced = self.frames, self.voiced
        return (
            np.interp(frames, frames[voiced], self.f0[voiced])
            if voiced.any()
            else np.full(len(frames), _WHISPER_F0)
        )

    @cached_property
    def template(self) -> Template:
        features = recorded_features(self.audio, self.audio.start + self.frames, self.filled_f0)
        bands, voiced = features[:, BANDS], self.voiced
        # The recording's own background must not be copied as hiss.
        quietest = bands[np.argsort(bands.mean(axis=1))[: max(len(bands) // 12, 2)]]
        background = np.minimum(quietest.mean(axis=0) + 4, bands.max() - _LEAST_RANGE)
        floor = np.tile(np.maximum(background, bands.max() - _RANGE), (len(bands), 1))
        audible = np.clip((bands - floor).max(axis=1) / 15, 0, 1)

        padded = np.pad(np.maximum(bands, floor), ((0, 0), (3, 3)), mode="edge")
        prominence = padded[:, 3:-3] - np.lib.stride_tricks.sliding_window_view(padded, 7, axis=1).mean(
            axis=-1
        )
        weights = np.zeros((len(bands), COLUMNS))
        weights[:, BANDS] = np.where(voiced[:, np.newaxis], _VOICED_BANDS, _VOICELESS_BANDS)
        weights[:, BANDS] *= (0.9 + 0.35 * np.tanh(prominence / 4)) * (0.7 + 0.3 * audible[:, np.newaxis])
        # Consonants are told by their edges and their brief silences, so frames count more where the level changes.
        levels = np.lib.stride_tricks.sliding_window_view(np.pad(padded.mean(axis=1), 2, mode="edge"), 5)
        weights[:, BANDS] *= 1 + _EDGES * np.tanh(np.ptp(levels, axis=1, keepdims=True) / 15)
        weights[:, PITCH], weights[:, NOISE] = voiced * audible, audible
        hertz, certainty = self._formants()
        # A nasal or a voiced closure has no formants of the mouth to show.
        upper = bands[:, (CENTRES > 700) & (CENTRES < 3200)].max(axis=1)
        is_oral = np.clip((upper - upper.max() + _MUFFLED) / 8, 0, 1)
        features[:, FORMANTS], weights[:, FORMANTS] = (
            hz_to_semitones(hertz),
            np.outer(certainty * is_oral, _FORMANTS),
        )
        features[:, NOISE] = np.where(
            voiced, np.minimum(features[:, NOISE], -10), np.maximum(features[:, NOISE], 0)
        )
        none = np.zeros(len(bands))
        template = Template(
            np.nan_to_num(features),
            weights,
            floor,
            none,
            none,
            none,
            none,
            none,
            _SOFT_BREATH * audible,
            0 * floor,
        )
        return template.within_band(self.audio.rate / 2)

    def _formants(self) -> tuple[Floats, Floats]:
        """(frames, 3) hertz where there is a voice, and how far each frame's can be trusted."""
        times = self.audio.start + self.frames
        hertz, certainty = np.tile([500.0, 1500.0, 2500.0], (len(times), 1)), np.zeros(len(times))
        for first, last in np.flatnonzero(np.diff(self.voiced, prepend=False, append=False)).reshape(-1, 2):
            for own in np.array_split(np.arange(first, last), 1 + (last - first) // _LONGEST_VOICING):
                if len(own) >= _SHORTEST_VOICING:
                    with suppress(EvosynthError):  # Where no formants are found, the spectrum alone guides.
                        start, end = (
                            times[own[0]] - FRAME_STEP / 2,
                            min(times[own[-1]] + FRAME_STEP / 2, self.audio.end),
                        )
                        track = track_vowel(self.audio, start=start, end=end)
                        columns = [
                            np.interp(times[own], track.times, each)
                            for each in (*track.formants.T, track.certainty)
                        ]
                        hertz[own], certainty[own] = np.transpose(columns[:3]), columns[3]
        return hertz, certainty


def frame_times(duration: float) -> Floats:
    return np.arange(FRAME_STEP / 2, duration, FRAME_STEP)


def speech_pitch(audio: Audio, floor: float | None = None, ceiling: float | None = None) -> Floats:
    """F0 at `frame_times`, in a range that a first pass suits to the talker unless it is given."""
    padded = Audio(np.pad(audio.samples - audio.samples.mean(), audio.rate // 20), audio.rate, -0.05)
    low, high = floor or _PITCH_RANGE[0], ceiling or _PITCH_RANGE[1]
    if low >= high:
        raise EvosynthError(f"The pitch floor, {low:g} Hz, must be below the pitch ceiling, {high:g} Hz.")
    track = pitch_track(padded, floor=low, ceiling=high, step=FRAME_STEP)
    if (track.strength > 0.7).any():
        lower, upper = np.quantile(track.frequency[track.strength > 0.7], [0.35, 0.65])
        track = pitch_track(
            padded, floor=floor or max(0.68 * lower, 50), ceiling=ceiling or 1.85 * upper, step=FRAME_STEP
        )
    frames = frame_times(audio.duration)
    return np.asarray(
        track.frequency[np.interp(frames, track.times, np.arange(len(track.times))).round().astype(int)]
    )


def find_utterance(
    recording: Recording,
    *,
    start: float | None = None,
    end: float | None = None,
    channel: int | None = None,
    pitch_floor: float | None = None,
    pitch_ceiling: float | None = None,
) -> Utterance:
    """Read a recording, or a ready one by name, and refuse at once what is not speech or is too long."""
    if isinstance(recording, str) and not Path(recording).is_file():
        recording = ready if isinstance(ready := ready_targets().get(recording), Path) else recording
    for name, hertz in (("pitch_floor", pitch_floor), ("pitch_ceiling", pitch_ceiling)):
        if hertz is not None:
            require_between(name, hertz, 45, 1000)
    info = audio_info(recording)
    require_times(info.name, info.start, info.start + info.duration, start=start, end=end)
    seconds = (info.start + info.duration if end is None else end) - (info.start if start is None else start)
    if not SHORTEST <= round(seconds, 6) <= LONGEST:
        advice = "; choose a part with --start and --end" if seconds > LONGEST else ""
        raise EvosynthError(
            f"{info.name} gives {seconds:.4g} s, and a copy takes {SHORTEST:g} to {LONGEST:g} s{advice}."
        )
    audio = read_audio(recording, start=start, end=end, channel=channel)
    require_speech(audio)
    f0 = speech_pitch(audio, pitch_floor, pitch_ceiling)
    labels = _labels(Path(recording), audio) if isinstance(recording, str | PathLike) else ()
    return Utterance(recording_name(recording), audio, f0, labels)


def _labels(recording: Path, audio: Audio) -> tuple[Segment, ...]:
    """From the finest tier of a TextGrid of the same name: that with most labels in this stretch."""
    grid = recording.with_suffix(".TextGrid")
    found: list[tuple[Segment, ...]] = [()]
    for tier in read_tiers(grid) if grid.is_file() else ():
        origin = audio.start - annotation_lag(recording, tier.end)
        spans = (
            (label, max(start - origin, 0), min(end - origin, audio.duration))
            for start, end, label in tier.intervals
        )
        found.append(
            tuple(
                Segment(label, round(start, 4), round(end, 4))
                for label, start, end in spans
                if end - start > 0.005
            )
        )
    return max(found, key=len)
