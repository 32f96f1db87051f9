import numpy as np
import pytest

from evosynth.analysis.audio import Audio
from evosynth.analysis.likeness import voice_quality


def test_a_subharmonic_is_not_taken_for_the_first_harmonic():
    times = np.arange(4800) / 16000
    levels = {100: 0.2, 200: 1.0, 300: 0.2, 400: 0.5, 2400: 0.05}
    uneven = Audio(sum(level * np.sin(2 * np.pi * hertz * times) for hertz, level in levels.items()), 16000)
    assert voice_quality(uneven).h1_h2 == pytest.approx(-14, abs=1)
    assert voice_quality(uneven, known_f0=200).h1_h2 == pytest.approx(6, abs=1)
