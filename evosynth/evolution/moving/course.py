"""What a moving vowel should do: its tracks, where its via-points lie, and where it is checked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Unpack

import numpy as np
from msgspec import structs

from evosynth.analysis.audio import read_audio
from evosynth.analysis.measure import track_vowel
from evosynth.analysis.tracks import WINDOW
from evosynth.common.errors import EvosynthError, require_between
from evosynth.common.types import AnyPath, Flags, Floats, Integers
from evosynth.evolution.moving.settings import MAX_VIA_POINTS, GlideSettings
from evosynth.evolution.targets import LONGEST, MeasureOptions, Target, ready_targets
from evosynth.results.result import Segment

_FRAME = 0.01
_VIA_SPACING = 0.07
_EDGE = 0.1  # of the vowel at either end, where the neighbouring consonants pull on it
_SLIGHT = 0.1  # the weight of a frame that only guides


@dataclass(frozen=True)
class Course:
    """Times are seconds of the delivered sound. `target` holds the medians over its middle half."""

    target: Target
    times: Floats  # (frames,)
    hertz: Floats  # (frames, 4)
    weights: Floats  # (frames,) up to 1
    via_times: Floats
    via_postures: Integers  # which posture each via-point has; a held vowel has the same one twice
    checkpoints: Floats
    segments: tuple[Segment, ...] = ()

    @property
    def counted(self) -> Flags:
        """The frames over which errors are reported."""
        return np.asarray(self.weights >= self.weights.max() / 2)

    @cached_property
    def stretches(self) -> list[Integers]:
        """For each checkpoint, the frames that lie nearest to it and matter about as much."""
        distances = np.abs(self.times[:, np.newaxis] - self.checkpoints)
        central = distances.argmin(axis=0)
        distances[self.counted[:, np.newaxis] != self.counted[central]] = np.inf
        is_near = np.isfinite(distances) & (distances <= distances.min(axis=1, keepdims=True))
        return [
            np.union1d(np.flatnonzero(near), frame) for near, frame in zip(is_near.T, central, strict=True)
        ]

    @cached_property
    def goals(self) -> Floats:
        """(checkpoints, 4) F0 and F1–F3."""
        return self.hertz_at(self.checkpoints)

    @cached_property
    def goal_weights(self) -> Floats:
        return np.array([self.weights[frames].mean() for frames in self.stretches])

    @property
    def central_f0(self) -> float:
        """The middle of the pitch range."""
        return float(np.sqrt(np.quantile(self.hertz[self.counted, 0], [0.05, 0.95]).prod()))

    def hertz_at(self, times: Floats) -> Floats:
        return resampled(times, self.times, self.hertz)


def resampled(times: Floats, known_times: Floats, columns: Floats) -> Floats:
    """(times, n) from (known times, n), linear between them and constant beyond."""
    return np.column_stack([np.interp(times, known_times, column) for column in columns.T])


def _frame_times(duration: float) -> Floats:
    """The moments at which the formant tracker's window fits into the sound."""
    half_count = int(max(duration / 2 - WINDOW, 0) / _FRAME)
    return duration / 2 + _FRAME * np.arange(-half_count, half_count + 1)


def _middle_medians(times: Floats, hertz: Floats, duration: float) -> Floats:
    return np.asarray(np.median(hertz[np.abs(times - duration / 2) <= duration / 4], axis=0).round(1))


def recorded_course(
    recording: AnyPath, settings: GlideSettings, **measuring: Unpack[MeasureOptions]
) -> Course:
    """Track the vowel in a file, or in a ready recording by name."""
    if not isinstance(recording, str | PathLike):
        raise EvosynthError("A glide copies a recording; glide_through joins vowels given as formants.")
    path = recording if Path(recording).is_file() else ready_targets().get(str(recording), recording)
    if isinstance(path, list):
        raise EvosynthError(f"{recording} is a steady vowel, not a recording; join several with --through.")
    if Path(path).is_dir():
        raise EvosynthError(f"{path} is a folder, not a recording; join fitted vowels with --through.")
    if measuring.pop("at", None) is not None:
        raise EvosynthError("A glide copies the whole vowel, so it takes start and end, and not at.")
    track = track_vowel(path, **measuring)  # type: ignore[misc]
    found = track.measurement
    audio = read_audio(path, start=found.start, end=found.end, channel=found.channel)
    # That the formants move is no caution here.
    flags = tuple(flag for flag in found.flags if flag != "moving")
    found = structs.replace(found, flags=flags, ceiling=track.ceiling)
    target = Target.measured(found, name=Path(path).stem, audio=audio)
    duration = settings.duration or target.duration
    replace(target, duration=duration).require_speakable(0)

    times = _frame_times(duration)
    shares = times / duration
    columns = np.column_stack([track.f0, track.formants, track.certainty])
    frames = resampled(found.start + shares * target.duration, track.times, columns)
    hertz, certainty = frames[:, :4], frames[:, 4]
    is_inner = np.abs(shares - 0.5) <= 0.5 - _EDGE
    weights = np.where(certainty > 0, (1 + certainty) / 2 * np.where(is_inner, 1, 0.3), _SLIGHT)

    count = settings.via_points or int(np.clip(round(duration / _VIA_SPACING) + 1, 3, MAX_VIA_POINTS))
    margin = min(_EDGE * duration, _VIA_SPACING / 2)
    via_times = np.linspace(margin, duration - margin, count)
    checkpoints = np.linspace(margin, duration - margin, 2 * count - 1)
    target = replace(target, hertz=_middle_medians(times, hertz, duration), duration=duration)
    return Course(target, times, hertz, weights, via_times, np.arange(count), checkpoints)


def course_through(vowels: Sequence[Target], settings: GlideSettings) -> Course:
    """Hold each vowel in turn, with straight transitions between them."""
    require_between("The number of vowels to join", len(vowels), 2, MAX_VIA_POINTS)
    hold, period = settings.hold, settings.hold + settings.transition
    if settings.duration is not None:
        stretch = settings.duration / (len(vowels) * period - settings.transition)
        hold, period = hold * stretch, period * stretch
        if hold < 0.05:
            raise EvosynthError(f"{settings.duration:g} s is too short for {len(vowels)} vowels.")
    starts = period * np.arange(len(vowels))
    duration = round(float(starts[-1] + hold), 6)
    if duration > LONGEST:
        raise EvosynthError(
            f"The utterance would last {duration:g} s, and the limit is {LONGEST:g} s; shorten --hold."
        )
    held = np.array([vowel.hertz for vowel in vowels])
    held[:, 0] = settings.f0 or held[:, 0]
    for vowel, (f0, f1, *_) in zip(vowels, held, strict=True):
        if f0 >= f1:
            raise EvosynthError(f"An F0 of {f0:.0f} Hz is not below the F1 of {vowel.name}, {f1:.0f} Hz.")

    times, centres = _frame_times(duration), starts + hold / 2
    via_times, postures = np.column_stack([starts, starts + hold]).ravel(), np.arange(len(vowels)).repeat(2)
    hertz = np.exp(resampled(times, via_times, np.log(held[postures])))
    # The tract's walls and the tracker's window both round off the corners of a hold.
    is_held = np.abs(times[:, np.newaxis] - centres).min(axis=1) <= max(hold / 2 - 0.04, _FRAME)
    name = "+".join(vowel.name for vowel in vowels)
    return Course(
        Target(name, _middle_medians(times, hertz, duration), duration),
        times,
        hertz,
        np.where(is_held, 1.0, _SLIGHT),
        via_times,
        postures,
        np.linspace(centres[0], centres[-1], 2 * len(vowels) - 1),
        tuple(
            Segment(vowel.name, round(start, 6), round(start + hold, 6))
            for vowel, start in zip(vowels, starts.tolist(), strict=True)
        ),
    )
