import pytest

from evosynth.analysis import scales


@pytest.mark.parametrize(
    ("name", "at_1000_hz"), [("cents", 3986.3), ("mel", 1000), ("bark", 8.51), ("erb_rate", 15.62)]
)
def test_a_scale_has_its_known_value(name, at_1000_hz):
    assert getattr(scales, f"hz_to_{name}")(1000) == pytest.approx(at_1000_hz, rel=1e-3)
