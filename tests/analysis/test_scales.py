import numpy as np
import pytest

from evosynth.analysis import scales


@pytest.mark.parametrize(
    ("name", "at_1000_hz"), [("cents", 3986.3), ("mel", 1000), ("bark", 8.51), ("erb_rate", 15.62)]
)
def test_a_scale_has_its_known_value_and_an_inverse(name, at_1000_hz):
    there, back = getattr(scales, f"hz_to_{name}"), getattr(scales, f"{name}_to_hz")
    hz = np.array([[60.0, 440.0], [2500.0, 8000.0]])
    assert there(1000) == pytest.approx(at_1000_hz, rel=1e-3)
    assert back(there(hz)) == pytest.approx(hz)
