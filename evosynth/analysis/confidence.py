"""The chance that a reading has no gross error. benchmarks/tune_measuring.py fits the regressions."""

import numpy as np

from evosynth.analysis.formants import weights
from evosynth.analysis.vowel import AnalysedVowel


def formant_confidence(vowel: AnalysedVowel) -> float:
    """The chance that no formant is over 15% off."""
    return _chance(formant_terms(vowel), "confidence")


def pitch_confidence(vowel: AnalysedVowel) -> float:
    """The chance that F0 is not over 20% off."""
    return _chance(pitch_terms(vowel), "pitch confidence")


def _chance(terms: dict[str, float], group: str) -> float:
    return float(1 / (1 + np.exp(sum(weights(group)[name] * value for name, value in terms.items()))))


def formant_terms(vowel: AnalysedVowel) -> dict[str, float]:
    """The signs of a wrong formant."""
    path, steady = vowel.path, vowel.steady
    terms = {
        "constant": 1.0,
        "rivals": np.log(1.02 - path.share.mean()),
        "scatter": path.scatter[steady].mean(),
        "cost": min(path.cost[steady].mean(), 40.0),
        "sparse harmonics": min(np.median(vowel.voicing.f0[steady] / path.formants[steady, 0]), 0.7),
        "clipping": vowel.clipped**0.5,
        "saturation": vowel.squashed**2,
        "unvoiced": not vowel.voicing.is_voiced_near(vowel.at),
    }
    return {name: float(value) for name, value in terms.items()}


def pitch_terms(vowel: AnalysedVowel) -> dict[str, float]:
    """The signs of a wrong F0."""
    voicing, steady = vowel.voicing, vowel.steady
    f0 = np.median(voicing.f0[steady])
    terms = {
        "constant": 1.0,
        "weakness": 1 - voicing.strength[steady].mean(),
        "octave in doubt": np.exp(-voicing.octave_margin / 2),
        "very low": max(np.log2(90 / f0), 0),
        "unlike the rest": min(abs(np.log2(f0 / np.median(voicing.f0))), 1),
    }
    return {name: float(value) for name, value in terms.items()}
