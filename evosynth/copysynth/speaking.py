"""Having Praat say an Artword for good, and turning that into a result."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evosynth.common.types import Floats
from evosynth.copysynth.trajectory import INFLATION, pascals_of, whole_samples
from evosynth.results.result import FitResult, ViaPoint
from evosynth.voice.fast import fast_sounds
from evosynth.voice.muscles import Artword, Breath, genes_to_settings
from evosynth.voice.praat import Recipe, delivered_wav
from evosynth.voice.rumble import HIGH_PASS
from evosynth.voice.shape import genes_to_tract
from evosynth.voice.speakers import Speaker

_EMPTIEST = -0.5  # of Lungs


@dataclass(frozen=True)
class Performance:
    """Praat's WAV of a recipe."""

    recipe: Recipe
    breath: Breath
    wav: bytes
    moves: bool
    gestures: Artword
    """With only the knots at which a muscle other than Lungs changes its speed."""

    @property
    def duration(self) -> float:
        return whole_samples(self.recipe.artword.duration - self.recipe.trim)

    @property
    def genes(self) -> Floats:
        """At the middle of the sound."""
        return np.asarray(self.recipe.artword.genes_at(np.array([self.recipe.trim + self.duration / 2]))[0])

    def impossibility(self, *, closures: bool = False) -> float:
        """Metres of the worst crossing. With `closures`, the tongue may press into the roof."""
        artword = self.recipe.artword
        times = np.union1d(self.gestures.times, np.arange(self.recipe.trim, artword.duration, 0.005))
        tract = genes_to_tract(artword.genes_at(times) if self.moves else self.genes, self.recipe.speaker)
        return float(np.max(tract.tangle if closures else tract.impossibility))

    def result(self, *, faults: list[str], **measured: Any) -> FitResult:
        """A result with everything that remakes the sound, and what the caller `measured` in it."""
        recipe = self.recipe
        corners = zip(self.gestures.times.tolist(), self.gestures.genes, strict=True)
        return FitResult(
            status="approximate" if faults else "matched",
            reason="; ".join(faults),
            genes=genes_to_settings(self.genes),
            via_points=tuple(ViaPoint(time, genes_to_settings(row)) for time, row in corners)
            if self.moves
            else (),
            speaker=recipe.speaker,
            oversampling=recipe.speaker.oversampling,
            breath=self.breath,
            trim=recipe.trim,
            duration=self.duration,
            rms=recipe.rms,
            high_pass=recipe.high_pass,
            seed=recipe.seed,
            settings={},
            wav=self.wav,
            **measured,
        )


def planned_breath(artword: Artword, speaker: Speaker) -> Breath:
    """The course of Lungs that keeps up the pressure, for an Artword whose Lungs is as if no air left."""

    def lungs_from(inflation: float) -> Floats:
        fuller = replace(artword, lungs=artword.lungs + inflation - INFLATION)
        return np.nan_to_num(next(fast_sounds([fuller], [speaker], holds_pressure=True)).artword.lungs)

    lungs = lungs_from(INFLATION)
    if lungs.min() < _EMPTIEST:  # A long sound starts from a deeper breath.
        lungs = lungs_from(INFLATION + 1.2 * (_EMPTIEST - lungs.min()))
    columns = artword.times, lungs.round(6), pascals_of(artword.lungs, speaker).round(2)
    return Breath(*(tuple(column.tolist()) for column in columns))


def perform(
    artword: Artword,
    speaker: Speaker,
    *,
    trim: float,
    seed: int,
    rms: float | None = None,
    moves: bool = False,
    breath: Breath | None = None,
) -> Performance:
    """Without a `breath`, one is planned from the Artword's Lungs. A sound that `moves` is high-passed."""
    breath = breath or planned_breath(artword, speaker)
    duration = trim + whole_samples(artword.duration - trim)
    speeds = np.diff(artword.genes, axis=0) / np.diff(artword.times)[:, np.newaxis]
    is_corner = np.append(True, np.abs(np.diff(speeds, axis=0, append=0)).max(axis=1) > 1e-6)
    gestures = Artword(*(column[is_corner] for column in (artword.times, artword.lungs, artword.genes)))
    artword = Artword.through(gestures.times, gestures.genes, duration=duration, breath=breath)
    recipe = Recipe(artword, speaker, seed, trim, rms, HIGH_PASS if moves else None)
    return Performance(recipe, breath, delivered_wav(recipe), moves, gestures)
