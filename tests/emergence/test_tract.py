import numpy as np
import pytest

from evosynth import EvosynthError
from evosynth.emergence.inversion import articulate
from evosynth.emergence.runs import structure_of
from evosynth.emergence.tract import percept_to_square, speak


@pytest.mark.parametrize(
    ("articulation", "formants", "percept"),
    [
        ((0, 0, 0), (708, 1517, 2427, 3678), (7.5797, 12.3120)),
        ((0, 1, 0), (252, 2202, 3242, 3938), (1.8273, 15.6179)),
        ((1, 1, 1), (276, 740, 2177, 3506), (2.0995, 7.8368)),
        ((0, 0.5, 0), (395, 2027, 2552, 3438), (4.1849, 13.9528)),
        ((0.5, 0.5, 0.5), (399.5, 1352.5, 2061.5, 3096.5), (4.2508, 11.7122)),
        ((0.1, 0.7, 0.1), (315.67, 1960.41, 2543.23, 3415.88), (2.8808, 13.9712)),
    ],
)
def test_check_values_in_all_four_cases_of_the_ear(articulation, formants, percept):
    said, heard = speak(articulation)
    assert said == pytest.approx(formants, abs=0.006)
    assert heard == pytest.approx(percept, abs=6e-5)


def test_everything_the_tract_says_fits_the_unit_square():
    cube = np.stack(np.meshgrid(*[np.linspace(0, 1, 21)] * 3), axis=-1).reshape(-1, 3)
    square = percept_to_square(speak(cube)[1])
    assert square.min(axis=0) == pytest.approx(0.01, abs=0.01)
    assert square.max(axis=0) == pytest.approx(0.99, abs=0.01)


@pytest.mark.parametrize("articulation", [(0, 0), (0, 0, 1.5), (0, np.nan, 0)])
def test_an_articulation_outside_the_cube_is_refused(articulation):
    with pytest.raises(EvosynthError, match="three numbers"):
        speak(articulation)


def test_inversion_keeps_the_speakers_own_way_to_say_a_vowel():
    spread = np.array([[0.5, 0.5, 0.05]])
    goal = speak(spread)[1]
    rounded = articulate(goal, [[0.1, 0.55, 1.0]], goal)
    unrounded = articulate(goal, [[0.55, 0.45, 0.0]], goal)
    assert speak(np.vstack([rounded, unrounded]))[1] == pytest.approx(np.vstack([goal, goal]), abs=0.02)
    assert rounded[0, 2] - unrounded[0, 2] > 0.5


def test_the_five_common_vowels_have_their_structure():
    i_e_a_o_u = [(0, 1, 0), (0, 0.5, 0), (0, 0, 0), (1, 0.5, 1), (1, 1, 1)]
    assert structure_of(speak(i_e_a_o_u)[1]) == "2-0-2-1"
    assert structure_of(speak([(0.5, 0.5, 0.5)])[1]) == "0-1-0-0"
