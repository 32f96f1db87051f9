"""What a vowel that moves should do: its tracks, and the postures that will follow them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Unpack

import numpy as np
from msgspec import structs

from evosynth.analysis.audio import Recording
from evosynth.analysis.measure import track_vowel
from evosynth.analysis.tracks import WINDOW
from evosynth.common.errors import EvosynthError, require_between
from evosynth.common.types import Flags, Floats, Integers
from evosynth.copysynth.features import (
    BANDS,
    CENTRES,
    COLUMNS,
    FORMANTS,
    H1_H2,
    NOISE,
    PITCH,
    hz_to_semitones,
)
from evosynth.copysynth.problem import Schedule
from evosynth.copysynth.settings import MAX_VIA_POINTS, GlideSettings
from evosynth.copysynth.target import (
    LONGEST,
    MeasureOptions,
    Target,
    is_in_memory,
    ready_targets,
    recording_name,
)
from evosynth.copysynth.template import Template, recorded_features, ripple_of, steady_template
from evosynth.copysynth.trajectory import FRAME_STEP, LAG, resampled
from evosynth.results.result import Segment

_TRACK_STEP = 0.01
_VIA_SPACING = 0.04
_EDGE = 0.1  # of the vowel at either end, where the neighbouring consonants pull on it
_SLIGHT = 0.1  # the weight of a frame that only guides
_UPPER = (CENTRES > 600) & (CENTRES < 4000)
_ABRUPT, _FAINT = 14.0, 24.0  # decibels: a change within 40 ms, and a dip between two peaks


@dataclass(frozen=True)
class Contour:
    """Times are seconds of the delivered sound. `target` holds the medians over its middle half."""

    target: Target
    times: Floats  # (frames,)
    hertz: Floats  # (frames, 4)
    weights: Floats  # (frames,) up to 1
    via_times: Floats
    via_postures: Integers  # which posture each via-point has; a held vowel has the same one twice
    segments: tuple[Segment, ...] = ()
    vowels: tuple[Target, ...] = ()
    """Those that are joined."""

    @property
    def counted(self) -> Flags:
        """The frames over which errors are reported."""
        return np.asarray(self.weights >= self.weights.max() / 2)

    @property
    def schedule(self) -> Schedule:
        duration = self.target.duration
        frames = _frame_times(duration, FRAME_STEP, margin=FRAME_STEP)
        return Schedule(frames, self.via_times - LAG, self.via_postures, duration)

    def template(self) -> Template:
        target, frames = self.target, self.schedule.frames
        hertz = resampled(frames, self.times, self.hertz)
        weights: Floats = np.ones((len(frames), COLUMNS))
        trust = np.interp(frames, self.times, self.weights)[:, np.newaxis]
        if target.measurement:
            start, end = target.measurement.start, target.measurement.end
            around = target.surroundings, start + frames * (end - start) / target.duration, hertz[:, 0]
            features = recorded_features(*around)
            features[:, NOISE] = np.minimum(features[:, NOISE], -8.0)  # a copy of a vowel keeps its voice
            weights[:, BANDS] = np.where(np.abs(frames / target.duration - 0.5) <= 0.5 - _EDGE / 2, 1, 0.5)[
                :, np.newaxis
            ]
            weights[:, H1_H2:] = trust
            band = target.surroundings.rate / 2
            template = Template.of_vowel(
                features, weights, band=band, ceiling=target.ceiling, label=target.label
            )
            template = replace(template, ripple=ripple_of(*around))
        else:
            held = Template.joined([steady_template(vowel) for vowel in self.vowels])
            held.features[:, BANDS] -= held.features[:, BANDS].max(axis=1, keepdims=True) - 60
            template = held[np.interp(frames, self.via_times, self.via_postures).round().astype(int)]
            features = resampled(frames, self.via_times, held.features[self.via_postures])
            weights = template.weights * np.where(np.arange(COLUMNS) == PITCH, 1, trust)
            template = replace(
                template,
                features=features,
                weights=weights,
                floor=0 * template.floor,
                ceiling=np.full(len(frames), target.ceiling),
            )
        template.features[:, PITCH], template.features[:, FORMANTS] = (
            hz_to_semitones(hertz[:, 0]),
            hz_to_semitones(hertz[:, 1:]),
        )
        template.weights[:, FORMANTS] = trust
        return template


def consonant_in(contour: Contour, template: Template) -> float | None:
    """The time of a recording's first sign of a consonant, away from its ends: no voice, a dip or a jump."""
    if not contour.target.measurement:
        return None
    frames, duration = contour.schedule.frames, contour.target.duration
    upper = 10 * np.log10((10 ** (template.features[:, BANDS][:, _UPPER] / 10)).sum(axis=1))
    peaks = np.minimum(np.maximum.accumulate(upper), np.maximum.accumulate(upper[::-1])[::-1])
    is_inner = np.abs(frames - duration / 2) <= duration / 2 - max(_EDGE * duration, 0.03)
    jumps = np.zeros(len(frames))
    jumps[1:-2] = np.abs(upper[3:] - upper[:-3]) * (is_inner[3:] & is_inner[:-3])
    is_voiceless = (np.interp(frames, contour.times, contour.weights) <= _SLIGHT) & (
        upper < upper.max() - _ABRUPT
    )
    is_consonant = is_inner & ((jumps > _ABRUPT) | (peaks - upper > _FAINT) | is_voiceless)
    return float(frames[is_consonant.argmax()]) if is_consonant.any() else None


def _frame_times(duration: float, step: float = _TRACK_STEP, margin: float = WINDOW) -> Floats:
    """By default, the moments at which the formant tracker's window fits into the sound."""
    half_count = int(max(duration / 2 - margin, 0) / step)
    return duration / 2 + step * np.arange(-half_count, half_count + 1)


def middle_medians(times: Floats, hertz: Floats, duration: float) -> Floats:
    return np.asarray(np.median(hertz[np.abs(times - duration / 2) <= duration / 4], axis=0).round(1))


def recorded_contour(
    recording: Recording,
    settings: GlideSettings,
    *,
    label: str | None = None,
    **measuring: Unpack[MeasureOptions],
) -> Contour:
    """Track the vowel in a recording, or in a ready one by name."""
    if isinstance(recording, str | PathLike):
        path = recording if Path(recording).is_file() else ready_targets().get(str(recording), recording)
        if isinstance(path, list):
            raise EvosynthError(
                f"{recording} is a steady vowel, not a recording; join several with --through."
            )
        if Path(path).is_dir():
            raise EvosynthError(f"{path} is a folder, not a recording; join fitted vowels with --through.")
        recording = path
    elif not is_in_memory(recording):
        raise EvosynthError("A glide copies a recording; glide_through joins vowels given as formants.")
    if {measuring.pop("at", None), measuring.pop("point", None)} != {None}:
        raise EvosynthError("A glide copies the whole vowel, so it takes start and end, and not at.")
    track = track_vowel(recording, **measuring)  # type: ignore[misc]
    # That the formants move is no caution here.
    flags = tuple(flag for flag in track.measurement.flags if flag != "moving")
    found = structs.replace(track.measurement, flags=flags, ceiling=track.ceiling)
    target = Target.measured(found, name=recording_name(recording)).with_sound(recording).labelled(label)
    target = target.as_asked(settings.duration, None)
    duration = target.duration

    times = _frame_times(duration)
    shares = times / duration
    columns = np.column_stack([track.f0, track.formants, track.certainty])
    frames = resampled(found.start + shares * (found.end - found.start), track.times, columns)
    hertz, certainty = frames[:, :4], frames[:, 4]
    is_inner = np.abs(shares - 0.5) <= 0.5 - _EDGE
    weights = np.where(certainty > 0, (1 + certainty) / 2 * np.where(is_inner, 1, 0.3), _SLIGHT)

    count = settings.via_points or max(round(duration / _VIA_SPACING) + 1, 3)
    margin = min(_EDGE * duration, _VIA_SPACING / 2)
    via_times = np.linspace(margin, duration - margin / 4, count)
    return Contour(
        replace(target, hertz=middle_medians(times, hertz, duration)),
        times,
        hertz,
        weights,
        via_times,
        np.arange(count),
    )


def contour_through(vowels: Sequence[Target], settings: GlideSettings) -> Contour:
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
    is_held = np.abs(times[:, np.newaxis] - centres).min(axis=1) <= max(hold / 2 - 0.04, _TRACK_STEP)
    name = "+".join(vowel.name for vowel in vowels)
    return Contour(
        Target(name, middle_medians(times, hertz, duration), duration, chosen_ceiling=settings.ceiling),
        times,
        hertz,
        np.where(is_held, 1.0, _SLIGHT),
        via_times,
        postures,
        tuple(
            Segment(vowel.name, round(start, 6), round(start + hold, 6))
            for vowel, start in zip(vowels, starts.tolist(), strict=True)
        ),
        tuple(Target(vowel.name, row, label=vowel.label) for vowel, row in zip(vowels, held, strict=True)),
    )
