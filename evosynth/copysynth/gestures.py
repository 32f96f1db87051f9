"""A result's muscles and lung pressure over time, in a form that can be changed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evosynth.common.errors import EvosynthError
from evosynth.common.types import Floats
from evosynth.copysynth.trajectory import INFLATION, LAG, pascals_of, squeeze, whole_samples
from evosynth.results.result import FitResult
from evosynth.voice.muscles import Artword, muscle_index
from evosynth.voice.speakers import Speaker

_BREATH_STEP = 0.1  # the lungs are corrected at every knot, so a long hold needs some
_ONSET = 0.01


@dataclass(frozen=True)
class Gestures:
    """Times are seconds of Praat's untrimmed sound, of which `duration` are heard after the `trim`."""

    times: Floats
    genes: Floats  # (times, 28)
    pascals: Floats  # in the lungs
    speaker: Speaker
    trim: float
    duration: float

    @classmethod
    def of(cls, result: FitResult) -> Self:
        artword, breath = result.recipe.artword, result.breath
        if breath.pressures:
            pascals = np.interp(artword.times, breath.times, breath.pressures)
        else:  # Such a breath squeezes the lungs once, and then only makes up for the air that leaves.
            held = pascals_of(INFLATION + np.array(breath.lungs[:2]) - breath.lungs[0], result.speaker)
            pascals = np.interp(artword.times, breath.times[:2], held)
        return cls(artword.times, artword.genes, pascals, result.speaker, result.trim, result.duration)

    @property
    def artword(self) -> Artword:
        """Lungs is as if no air left; see `planned_breath`."""
        end = self.trim + self.duration
        gaps = np.arange(0, end, _BREATH_STEP)
        gaps = gaps[np.abs(gaps[:, np.newaxis] - self.times).min(axis=1) > _BREATH_STEP / 3]
        times = np.unique(np.minimum([*self.times, *gaps, end], end))
        breath = np.sqrt(np.maximum(np.interp(times, self.times, self.pascals), 0) / 1000)
        return Artword(times, INFLATION - squeeze(breath, self.speaker), self._genes_at(times))

    def _genes_at(self, times: Floats) -> Floats:
        return Artword(self.times, self.pascals, self.genes).genes_at(times)

    def stretched(self, duration: float) -> Self:
        """The walls keep their place in the sound, since they trail the muscles by the same lag."""
        duration, origin = whole_samples(duration), self.trim - LAG
        times = self.times + np.maximum(self.times - origin, 0) * (duration / self.duration - 1)
        is_still = not np.ptp(self.genes, axis=0).any() and not np.ptp(self.pascals[1:])
        return replace(self, times=self.times if is_still else times, duration=duration)

    def excerpt(self, start: float, duration: float) -> Self:
        """What is heard from `start`, with the tube lengths of the whole."""
        later = self.times[(self.times > start + 2 * _ONSET) & (self.times < start + self.trim + duration)]
        moments = np.array([0, start + _ONSET, *later, start + self.trim + duration])
        return replace(
            self,
            times=np.maximum(moments - start, 0),
            genes=self._genes_at(moments),
            pascals=np.interp(moments, self.times, self.pascals),
            duration=whole_samples(duration),
        )

    def moved(self, values: Mapping[str, float], shifts: Mapping[str, float]) -> tuple[Self, list[str]]:
        """With muscles set and shifted, and a note for each that meets its limit for a while."""
        genes, notes = self.genes.copy(), []
        for muscle, value in values.items():
            genes[:, muscle_index(muscle)] = value
        for muscle, shift in shifts.items():
            shifted = (genes[:, muscle_index(muscle)] + shift).round(12)
            is_beyond = np.abs(shifted) > 1
            if is_beyond.all():
                nearest = shifted[np.abs(shifted).argmin()]
                raise EvosynthError(
                    f"A shift of {shift:+g} takes {muscle} to {nearest:.3f}, and an activity must be "
                    "between -1 and 1."
                )
            if is_beyond.any():
                notes.append(f"{muscle} stops at {np.sign(shift):g} where the shift would take it further.")
            genes[:, muscle_index(muscle)] = np.clip(shifted, -1, 1)
        return replace(self, genes=genes), notes
