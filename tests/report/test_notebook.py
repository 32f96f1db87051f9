import base64
import inspect
import re
import shutil
import typing
from importlib.util import find_spec

import msgspec
import numpy as np
import parselmouth
import pytest

import evosynth
from evosynth.common.shipped import shipped_folder
from evosynth.common.showing import Showable
from evosynth.report.notebook import _VIEWS


def sounds(html):
    return list(map(base64.b64decode, re.findall('audio/wav;base64,([^"]*)', html)))


def test_samples_are_those_of_the_saved_wav(vowel, tmp_path):
    evosynth.save(vowel, tmp_path)
    sound = parselmouth.Sound(str(tmp_path / "vowel.wav"))
    assert np.array_equal(vowel.samples, sound.values[0]) and vowel.rate == sound.sampling_frequency


def test_a_fit_plays_both_sounds_and_plots_its_formants(vowel, shown):
    axes, html = shown(msgspec.structs.replace(vowel, name="<script>"))
    assert sounds(html) == [vowel.original, vowel.wav]
    assert "<script" not in html and "<style" not in html
    assert [line.get_ydata()[0] for line in axes.lines] == [
        *vowel.target.hertz[1:],
        *vowel.achieved.hertz[1:],
    ]


def test_a_word_shows_its_labels_and_flaws(word, shown):
    axes, html = shown(word)
    assert [text.get_text() for text in axes.child_axes[0].get_xticklabels()] == ["<b>$ɑ^$", "=m()"]
    assert "<td>too weak</td>" in html


def test_without_axes_a_plot_gets_a_figure_of_its_own(vowel):
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    first, second = vowel.plot().figure, evosynth.plot_tracts(vowel).figure
    assert first is not second is pyplot.gcf()
    pyplot.close("all")


def test_a_continuum_plays_every_step(shown):
    continuum = evosynth.continuum("man-ih", "man-eh", steps=3, duration=0.1, generations=0, jobs=1)
    axes, html = shown(continuum)
    assert sounds(html)[1:] == [step.wav for step in continuum.steps]
    assert axes.lines[0].get_xydata() == pytest.approx(continuum.hertz[:, [2, 1]])
    assert axes.xaxis_inverted() and axes.yaxis_inverted()


def test_an_experiment_and_its_rendering_show_the_same_vowels(shown):
    experiment = evosynth.emerge(evosynth.Imitation(games=300, agents=5), jobs=1)
    count = len(experiment.run(0).shared)
    assert len(shown(experiment)[0].lines[-1].get_xdata()) == count
    axes, html = shown(evosynth.render(experiment, duration=0.1, generations=0, jobs=1))
    assert len(axes.texts) == len(sounds(html)) - 1 == count


def test_measurements_are_plotted(shown, tmp_path):
    (tmp_path / "in").mkdir()
    path = shutil.copy(shipped_folder("targets") / "es-a.ogg", tmp_path / "in")
    track = evosynth.track_vowel(path)
    assert np.array_equal(shown(track)[0].lines[2].get_ydata(), track.formants[:, 1])
    batch = evosynth.batch(tmp_path / "in", tmp_path / "out", measure_only=True, jobs=1)
    axes, html = shown(batch)
    assert axes.lines[0].get_xydata().tolist() == batch.table[["target_f2", "target_f1"]].to_numpy().tolist()
    assert "1 measured" in html


@pytest.mark.skipif(not find_spec("jax"), reason="Some of the types need JAX")
def test_every_return_type_is_exported_and_every_showable_has_a_view():
    public = [getattr(evosynth, name) for name in evosynth.__all__]
    returned = [inspect.signature(each).return_annotation for each in public if inspect.isfunction(each)]
    for kind in returned:
        returned += typing.get_args(kind)
    own = {kind for kind in returned if inspect.isclass(kind) and kind.__module__.startswith("evosynth")}
    assert len(own) > 15 and own <= {each for each in public if inspect.isclass(each)}
    assert {kind.__name__ for kind in own if issubclass(kind, Showable)} == set(_VIEWS)
