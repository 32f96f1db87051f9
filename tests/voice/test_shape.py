import numpy as np
import pytest

from evosynth.voice.muscles import settings_to_genes
from evosynth.voice.resonances import tube_resonances
from evosynth.voice.shape import POSSIBLE_WITHIN, genes_to_tract
from evosynth.voice.speakers import SPEAKERS


def test_shape_has_praats_widths_and_lengths_with_the_tip_pressed_shut():
    genes = settings_to_genes(
        {"Stylohyoid": 0.2, "Sphincter": 0.3, "Hyoglossus": 0.1, "Styloglossus": 0.2, "Genioglossus": 0.4}
        | {"UpperTongue": 0.6, "OrbicularisOris": 0.3, "Masseter": -0.2}
    )
    widths, lengths = genes_to_tract(genes, SPEAKERS["male"])[:2]
    stations = [0, 6, 13, 18, 22, 26]
    assert 1e3 * widths[stations] == pytest.approx([9.120, 3.981, 10.410, 13.213, -2.734, 16.726], abs=1e-3)
    assert 1e3 * lengths[stations] == pytest.approx([3.004, 6.537, 6.256, 6.339, 7.342, 8.540], abs=1e-3)


def test_uniform_tube_resonates_at_odd_quarter_wavelengths():
    found = tube_resonances(np.full(27, 0.05), np.full(27, 0.17 / 27))
    assert found[:3] == pytest.approx(np.array([1, 3, 5]) * 353 / (4 * (0.17 + 0.01)), rel=0.012)


@pytest.mark.parametrize(
    ("settings", "kind", "millimetres"),
    [
        ({"OrbicularisOris": -1}, "tangle", 14),  # the lip is 11 - 20 - 5 mm long
        ({"LowerTongue": 1, "UpperTongue": -0.5}, "tangle", 5),
        ({"Stylohyoid": 1, "Sternohyoid": -1, "Hyoglossus": 1}, "tangle", 2),
        ({"UpperTongue": 1, "LowerTongue": -0.4, "Masseter": 0.6}, "piercing", 2),
    ],
)
def test_flesh_through_flesh_is_impossible(settings, kind, millimetres):
    tract = genes_to_tract(settings_to_genes(settings), SPEAKERS["male"])
    assert 1e3 * getattr(tract, kind) > millimetres - 1e-6


def test_praats_own_a_is_possible():
    genes = settings_to_genes({"Hyoglossus": 0.4, "Masseter": -0.4})
    assert genes_to_tract(genes, SPEAKERS["male"]).impossibility < POSSIBLE_WITHIN
