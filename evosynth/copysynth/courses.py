"""The ends of a continuum that moves, and which of their moments correspond."""

import zlib
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.distance import cdist

from evosynth.analysis.audio import Recording
from evosynth.common.errors import EvosynthError
from evosynth.common.types import Floats
from evosynth.copysynth.contour import Contour, recorded_contour
from evosynth.copysynth.features import BANDS, FORMANTS, PITCH
from evosynth.copysynth.settings import GlideSettings
from evosynth.copysynth.target import Target, find_target, is_in_memory, ready_targets, recording_name
from evosynth.copysynth.template import Template
from evosynth.copysynth.trajectory import resampled
from evosynth.copysynth.utterance import Utterance, find_utterance
from evosynth.copysynth.vowels import VowelLike
from evosynth.results.result import FitResult

LONGEST = 3.0
"""Seconds of an end. Each step is searched whole."""
_MOST_STRETCH = 4.0
# Another vowel changes the spectra as much as other words do, and one consonant the voicing, but not both.
_MOST_UNLIKE, _MOST_MISMATCH = 9.5, 0.25  # decibels, and a share of the time


@dataclass(frozen=True)
class Course:
    """An end as something to copy. Times are seconds of its copy."""

    source: Contour | Utterance
    frames: Floats
    template: Template
    vocalic: Floats
    """How far each frame's formants can be trusted."""
    result: FitResult | None = None
    """A copy that was made before."""

    @classmethod
    def of(cls, end: VowelLike, *, is_speech: bool, ceiling: float | None) -> Self:
        """A copy stands for its recording if it has kept that, and otherwise for its own sound."""
        result = end if isinstance(end, FitResult) else None
        name, recording, where = _recording(end)
        if is_speech:
            utterance = find_utterance(recording, start=where.get("start"), end=where.get("end"))
            template = utterance.template
            vocalic = template.weights[:, FORMANTS].max(axis=1)
            return cls(replace(utterance, name=name), utterance.frames, template, vocalic, result)
        settings = GlideSettings(duration=result.duration if result else None)
        where["ceiling"] = ceiling or where.get("ceiling")
        contour = recorded_contour(recording, settings, label=getattr(end, "label", None), **where)
        if result and result.tracks and result.likeness and result.original and not ceiling:
            # They were tracked with the sound on either side of the vowel, which is gone now.
            contour = replace(
                contour, hertz=resampled(contour.times, np.array(result.tracks.times), result.tracks.hertz[0])
            )
        contour = replace(contour, target=replace(contour.target, name=name))
        frames = contour.schedule.frames
        return cls(contour, frames, contour.template(), np.ones(len(frames)), result)

    @property
    def target(self) -> Target:
        return self.source.target

    @property
    def identity(self) -> object:
        sound = zlib.crc32(self.target.original_wav + (self.result.wav if self.result else b""))
        return self.target.name, self.target.duration, sound

    def at(self, times: Floats) -> tuple[Template, Floats]:
        """The template and `vocalic` at other times."""
        columns = [
            resampled(times, self.frames, column.reshape(len(column), -1)).reshape(
                len(times), *column.shape[1:]
            )
            for column in (*vars(self.template).values(), self.vocalic)
        ]
        return Template(*columns[:-1]), columns[-1]


def _recording(end: VowelLike) -> tuple[str, Recording, dict[str, Any]]:
    """The end's name, its sound, and the options of `measure` that are already known."""
    if isinstance(end, FitResult):
        is_copy = bool(end.via_points and end.likeness and end.original)
        audio = replace(end.sounds["original" if is_copy else "copy"], name=end.name)
        where: dict[str, Any] = {"start": 0.0, "end": audio.duration, "ceiling": end.ceiling}
        if is_copy and end.measurement:
            where |= {
                "pitch_floor": end.measurement.pitch_floor,
                "pitch_ceiling": end.measurement.pitch_ceiling,
            }
        return end.name, audio, where
    if isinstance(end, Target) and end.is_recorded and end.measurement:
        return end.name, end.surroundings, {"start": end.measurement.start, "end": end.measurement.end}
    if isinstance(end, str | PathLike) and (
        Path(end).is_file() or isinstance(ready_targets().get(str(end)), Path)
    ):
        return recording_name(end), end, {}
    if is_in_memory(end):
        return "recording", end, {}
    raise EvosynthError(
        f"{find_target(end).name} is only a set of formants, so there is nothing to follow; `fit` it first."
    )


def aligned(first: Course, last: Course) -> Floats:
    """(n, 2) times that correspond in the two ends, from their starts to their ends.

    Vowels are stretched evenly, and speech is warped so that its spectra are most alike.
    """
    names, durations = (
        f"{first.target.name} and {last.target.name}",
        np.array([first.target.duration, last.target.duration]),
    )
    if durations.max() > _MOST_STRETCH * durations.min():
        raise EvosynthError(
            f"{names} cannot be aligned: they last {durations[0]:.2f} and {durations[1]:.2f} s, and one "
            f"may be at most {_MOST_STRETCH:g} times as long as the other."
        )
    if durations.max() > LONGEST:
        raise EvosynthError(
            f"{names} last up to {durations.max():.1f} s, and a continuum that moves at most {LONGEST:g} s."
        )
    if isinstance(first.source, Contour):
        return np.array([0 * durations, durations])

    from librosa.sequence import dtw

    shares = (np.arange(count := max(len(first.frames), len(last.frames))) + 0.5) / count
    one, other = (end.at(shares * end.target.duration)[0] for end in (first, last))
    # A floor that follows the noisier recording, so that two silences are alike.
    levels = [each.features[:, BANDS] - each.features[:, BANDS].max() for each in (one, other)]
    floor = np.maximum(*(each.floor - each.features[:, BANDS].max() for each in (one, other))).max(axis=0)
    distances = cdist(*(np.maximum(each, floor) for each in levels)) / np.sqrt(len(floor))
    _, path = dtw(
        C=distances,
        step_sizes_sigma=np.array([[1, 1], [1, 2], [2, 1]]),
        weights_mul=np.array([2.0, 3.2, 3.2]),
    )
    is_heard = (
        np.maximum(*((each - floor).max(axis=1)[frames] for each, frames in zip(levels, path.T, strict=True)))
        > 10
    )
    voiced = [
        (each.weights[:, PITCH] > 0.3)[frames] for each, frames in zip((one, other), path.T, strict=True)
    ]
    unlike, mismatch = (each[is_heard].mean() for each in (distances[*path.T], voiced[0] != voiced[1]))
    if unlike > _MOST_UNLIKE and mismatch > _MOST_MISMATCH:
        raise EvosynthError(
            f"{names} cannot be aligned: only one is voiced for {mismatch:.0%} of the time, and their "
            f"spectra stay {unlike:.0f} dB apart, so they do not seem to be nearly the same words."
        )
    inner = gaussian_filter1d(shares[path[::-1]], 1.5, axis=0, mode="nearest")
    return np.asarray(np.vstack([np.zeros(2), inner, np.ones(2)]) * durations)
