import subprocess
import sys

import msgspec
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.path import Path

import evosynth
from evosynth.voice.head import head, window
from evosynth.voice.muscles import settings_to_genes
from evosynth.voice.shape import outline
from evosynth.voice.speakers import SPEAKERS, Anatomy

MALE = SPEAKERS["male"]


def parts(speaker=MALE, **settings):
    return {part.name: part for part in head(settings_to_genes(settings), speaker)}


def gap(first, second):
    """From a set of points to a line."""
    dense = np.linspace(second[:-1], second[1:], 200).ravel()
    return np.abs(np.reshape(first, (-1, 1)) - dense).min(axis=1)


def test_tongue_and_palate_lie_where_the_synthesiser_has_them():
    speaker = msgspec.structs.replace(MALE, anatomy=Anatomy(palate_radius=0.043))
    settings = {"Styloglossus": 0.4, "Masseter": -0.3, "LevatorPalatini": 1}
    inner, outer = (1e3 * wall for wall in outline(settings_to_genes(settings), speaker))
    drawn = parts(speaker, **settings)
    assert gap(inner[5:20], drawn["tongue"].edge).max() < 0.5
    assert gap(outer[14:22], drawn["palate"].edge).max() < 0.5
    assert gap(outer[4:13], drawn["skull"].edge).max() < 0.5


def test_the_velum_touches_the_pharynx_only_when_it_is_shut():
    shut, ajar, wide = (
        gap(drawn["palate"].edge, drawn["skull"].edge[:30]).min()
        for drawn in (parts(LevatorPalatini=activity) for activity in (0.75, 0.6, 0))
    )
    assert shut < 0.1 and 1 < ajar < wide


def test_the_mouth_is_air_and_the_head_fits_its_window():
    left, right, bottom, top = window([MALE])
    for lips, jaw, larynx in ((1, 0, 1), (-0.25, -1, -1)):
        drawn = parts(OrbicularisOris=lips, Masseter=jaw, Sternohyoid=larynx).values()
        points = np.concatenate([part.points for part in drawn]).round(6)
        assert left - 0.01 <= points.real.min() and points.real.max() <= right
        assert bottom - 0.01 <= points.imag.min() and points.imag.max() <= top + 0.01
    holders = [
        [
            name
            for name, part in parts().items()
            if Path(part.points.view(float).reshape(-1, 2)).contains_point(at)
        ]
        for at in ((0, 37), (0, 10))
    ]
    assert holders == [[], ["jaw", "tongue"]]


def test_heads_share_one_scale(vowel):
    bodies = {name: msgspec.structs.replace(vowel, speaker=SPEAKERS[name]) for name in ("male", "child")}
    axes = evosynth.plot_tracts(bodies, ax=Figure().add_subplot())
    heights = np.array([np.ptp(patch.get_xy()[:, 1]) for patch in axes.patches]).reshape(2, -1).max(axis=1)
    assert heights[1] / heights[0] == pytest.approx(0.7 / 1.1) and axes.get_aspect() == 1
    assert [text.get_text() for text in axes.texts] == ["male", "child", "2 cm"]


def test_moments_of_a_stored_word_are_overlaid_under_their_labels(word, tmp_path):
    evosynth.save(word, tmp_path / "word")
    axes = evosynth.plot_tracts(tmp_path / "word", at=[0.1, 0.5], overlay=True, ax=Figure().add_subplot())
    assert [text.get_text() for text in axes.get_legend().texts] == ["<b>$ɑ^$, 0.1 s", "=m(), 0.5 s"]
    axes.figure.savefig(tmp_path / "word.pdf")


def test_what_cannot_be_drawn_is_refused(word):
    with pytest.raises(evosynth.EvosynthError, match="A time in am"):
        evosynth.plot_tracts(word, at=0.7)
    with pytest.raises(evosynth.EvosynthError, match="no tract"):
        evosynth.plot_tracts([])


def test_pages_need_no_matplotlib_and_a_list_no_numba():
    script = (
        "import sys, evosynth.report.page; assert 'numba' not in sys.modules; "
        "import evosynth.report.fit; assert 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
