"""Having Praat speak a candidate, and reporting what is in the WAV that it wrote."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evosynth.common.types import Floats
from evosynth.evolution.aiming import resonances
from evosynth.evolution.judging import check_ceilings, compensated, fit_error, formant_errors, shortfalls
from evosynth.evolution.listening import Reading, listen, wav_samples
from evosynth.evolution.targets import Target
from evosynth.results.result import Check, FitResult, Step, Vowel, or_none
from evosynth.voice.muscles import Artword, Breath, genes_to_settings
from evosynth.voice.praat import Recipe, delivered_wav
from evosynth.voice.speakers import RATE, Speaker, sample_count


@dataclass(frozen=True)
class Voicing:
    """How a speaker is made to sound, and the ceiling at which the sound is measured."""

    speaker: Speaker
    breath: Breath
    trim: float
    ceiling: float


@dataclass(frozen=True)
class Delivery:
    """A steady vowel from Praat, and its reading."""

    target: Target
    genes: Floats
    voicing: Voicing
    recipe: Recipe
    wav: bytes
    reading: Reading

    @property
    def resonances(self) -> Floats:
        return resonances(self.genes, self.voicing.speaker.size)

    @property
    def compensated(self) -> Floats:
        """The resonances to aim for next."""
        return compensated(self.reading, self.target.hertz, self.resonances)

    @property
    def error(self) -> float:
        """On the scale of the search, penalties included."""
        return fit_error(self.reading, self.target.hertz, self.resonances)

    @property
    def shortfalls(self) -> list[str]:
        return shortfalls(self.reading, self.target.hertz, self.resonances)

    def result(self, *, settings: dict[str, Any], history: Sequence[Step], syntheses: int) -> FitResult:
        voicing, reading, faults = self.voicing, self.reading, self.shortfalls
        ceilings = check_ceilings(voicing.ceiling, self.target.usual_ceiling)
        checks = [
            Check(ceiling, or_none(formants))
            for ceiling, formants in zip(ceilings[1:], reading.formants[1:], strict=True)
        ]
        is_whole = np.isfinite(reading.hertz).all()
        return FitResult(
            name=self.target.name,
            status="approximate" if faults else "matched",
            reason="; ".join(faults),
            target=Vowel.from_hertz(self.target.hertz),
            achieved=Vowel.from_hertz(reading.hertz),
            error=float(formant_errors(reading, self.target.hertz)[0]) if is_whole else None,
            genes=genes_to_settings(self.genes),
            ceiling=voicing.ceiling,
            checks=tuple(checks),
            speaker=voicing.speaker,
            oversampling=voicing.speaker.oversampling,
            breath=voicing.breath,
            trim=voicing.trim,
            duration=whole_samples(self.target.duration),
            rms=self.recipe.rms,
            seed=self.recipe.seed,
            settings=settings,
            measurement=self.target.measurement,
            history=tuple(history),
            syntheses=syntheses,
            wav=self.wav,
            original=self.target.original_wav,
        )


def whole_samples(seconds: float) -> float:
    """Praat centres a sound's samples in its time, so only whole numbers of them trim exactly."""
    return sample_count(seconds) / RATE


def deliver(
    target: Target, genes: Floats, voicing: Voicing, *, seed: int, rms: float | None = None
) -> Delivery:
    """Render (28,) genes in Praat for as long as the target lasts, and measure the middle half."""
    duration = voicing.trim + whole_samples(target.duration)
    recipe = Recipe(
        Artword.steady(genes, duration=duration, breath=voicing.breath),
        voicing.speaker,
        seed,
        voicing.trim,
        rms,
    )
    wav = delivered_wav(recipe)
    ceilings = check_ceilings(voicing.ceiling, target.usual_ceiling)
    reading = listen(
        wav_samples(wav), ceilings=ceilings, near_f0=voicing.speaker.nearest_f0(target.hertz[0]), share=0.5
    )
    return Delivery(target, genes, voicing, recipe, wav, reading)
