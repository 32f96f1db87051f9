"""A recorded syllable, word or sentence as something to copy. Nothing here knows any language."""

from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np

from evosynth.analysis.audio import Audio, Recording, annotation_lag, audio_info, read_audio, require_times
from evosynth.analysis.screening import require_speech
from evosynth.analysis.textgrids import read_tiers
from evosynth.analysis.tracks import PitchTrack, pitch_track
from evosynth.common.errors import EvosynthError, require_between
from evosynth.common.types import Flags, Floats
from evosynth.copysynth.defaults import LONGEST_SPEECH, SHORTEST_SPEECH
from evosynth.copysynth.speech_template import speech_template
from evosynth.copysynth.target import Target, ready_targets, recording_name
from evosynth.copysynth.template import Template
from evosynth.copysynth.trajectory import FRAME_STEP
from evosynth.results.result import Segment

SHORTEST, LONGEST = SHORTEST_SPEECH, LONGEST_SPEECH
_PITCH_RANGE = (60.0, 600.0)
_RINGING = 320.0
_WHISPER_F0 = 150.0  # only smooths the spectrum, and chooses the body


@dataclass(frozen=True)
class Utterance:
    """Times are seconds from the start of `audio`."""

    name: str
    audio: Audio
    f0: Floats  # at each of `frames`; NaN where there is no voice
    labels: tuple[Segment, ...] = ()
    pitch_limits: tuple[float | None, float | None] = (None, None)
    """As the user gave them."""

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
        return speech_template(self.audio, self.frames, self.filled_f0, self.voiced)


def frame_times(duration: float) -> Floats:
    return np.arange(FRAME_STEP / 2, duration, FRAME_STEP)


def _loud_pitches(audio: Audio, floor: float, ceiling: float) -> tuple[PitchTrack, Flags]:
    """A track, and those of its voiced frames that tell of the talker, and not of a hum or a whistle."""
    track = pitch_track(audio, floor=floor, ceiling=ceiling, step=FRAME_STEP)
    levels = audio.frames(track.times, audio.rate // 40).std(axis=1) * (track.strength > 0.5)
    return track, levels > 0.25 * levels.max(initial=0)


def speech_pitch(audio: Audio, floor: float | None = None, ceiling: float | None = None) -> Floats:
    """F0 at `frame_times`, in a range that a first pass suits to the talker unless it is given."""
    padded = Audio(np.pad(audio.samples - audio.samples.mean(), audio.rate // 20), audio.rate, -0.05)
    low, high = floor or _PITCH_RANGE[0], ceiling or _PITCH_RANGE[1]
    if low >= high:
        raise EvosynthError(f"The pitch floor, {low:g} Hz, must be below the pitch ceiling, {high:g} Hz.")
    track, loud = _loud_pitches(padded, low, high)
    is_high = not ceiling and loud.any() and np.median(track.frequency[loud]) > _RINGING > low
    # A weak periodicity this high is the first formant ringing, as it does in creak.
    if is_high and np.median(track.strength[loud]) < 0.85:
        track, loud = _loud_pitches(padded, low, _RINGING)
    if loud.any():
        lower, upper = np.quantile(track.frequency[loud], [0.3, 0.7])
        track, _ = _loud_pitches(padded, floor or max(0.68 * lower, 50), ceiling or 1.85 * upper)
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
    return Utterance(recording_name(recording), audio, f0, labels, (pitch_floor, pitch_ceiling))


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
