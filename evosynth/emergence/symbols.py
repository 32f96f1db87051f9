"""The nearest IPA symbol to a vowel of the models' tract."""

import numpy as np

from evosynth.analysis.scales import hz_to_bark
from evosynth.common.types import Floats
from evosynth.emergence.tract import speak

# Position, height and rounding. As in de Boer's tract, [e] and [o] lie halfway up.
LANDMARKS = {
    "i": (0, 1, 0), "y": (0, 1, 1), "ɨ": (0.5, 1, 0), "ʉ": (0.5, 1, 1), "ɯ": (1, 1, 0), "u": (1, 1, 1),
    "e": (0, 0.5, 0), "ø": (0, 0.5, 1), "ə": (0.5, 0.4, 0.3), "ɤ": (1, 0.5, 0), "o": (1, 0.5, 1),
    "ɛ": (0, 0.25, 0), "œ": (0, 0.25, 1), "ʌ": (1, 0.2, 0), "ɔ": (1, 0.2, 1),
    "æ": (0, 0.1, 0), "a": (0.25, 0, 0), "ɑ": (1, 0, 0),
}  # fmt: skip
_WEIGHTS = np.array([1.0, 0.3, 0.1])


def nearest_symbols(formants: Floats) -> list[str]:
    """For (n, 3 or more) formants in hertz, by their distance in Bark, in which F1 counts most.

    >>> nearest_symbols(np.array([[260, 2150, 3100], [400, 850, 2200]]))
    ['i', 'o']
    """
    landmarks = hz_to_bark(speak(list(LANDMARKS.values()))[0][:, :3])
    distances = (hz_to_bark(formants[:, np.newaxis, :3]) - landmarks) ** 2 @ _WEIGHTS
    return [list(LANDMARKS)[index] for index in distances.argmin(axis=1)]
