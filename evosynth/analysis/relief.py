"""Whether a sound has formants at all. Plain noise has none, and neither has an electroglottograph."""

from typing import NamedTuple

import numpy as np

from evosynth.analysis.audio import Audio
from evosynth.analysis.poles import HZ, power_spectra, usable_band
from evosynth.analysis.voicing import Voicing

_LEAST_SMOOTHING = 200.0


class Relief(NamedTuple):
    """In decibels: a spectrum's RMS `ripple` about a smooth curve, and its highest `rise` from a valley."""

    ripple: float
    rise: float

    @property
    def total(self) -> float:
        return 2 * self.ripple + self.rise


def spectral_relief(audio: Audio, voicing: Voicing) -> Relief:
    """The relief of a vowel's mean spectrum from 200 to 4000 Hz, with its harmonics smoothed away."""
    spectra = power_spectra(audio, voicing.sampled_times)
    box = np.ones(round(max(float(np.median(voicing.f0)), _LEAST_SMOOTHING) / HZ[1]))
    power = np.convolve(spectra.mean(axis=0), np.convolve(box, box), "same")
    heard = (HZ > 200) & (min(4000, 0.9 * usable_band(spectra, audio.rate)) > HZ)
    decibels = 10 * np.log10(power[heard] + 1e-4 * power[heard].max() + 1e-300)
    decades = np.log10(HZ[heard])
    ripple = decibels - np.polyval(np.polyfit(decades, decibels, 2), decades)
    untilted = decibels - 20 * decades
    return Relief(float(ripple.std()), float((untilted - np.minimum.accumulate(untilted)).max()))
