import shutil
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name

import pandas as pd
import pytest

import evosynth
from evosynth.report.saving import SAVERS

needs_jax = pytest.mark.skipif(find_spec("jax") is None, reason="JAX is not installed")


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("stored") / "0.1.0.zip", tmp_path)
    monkeypatch.chdir(tmp_path)


def again(result):
    evosynth.save(result, "again")
    loaded = evosynth.load("again")
    assert type(loaded) is type(result)
    return loaded


@needs_jax
def test_every_saver_exists_for_a_real_type():
    for kind, saver in SAVERS.items():
        assert resolve_name(f"evosynth.{kind}").__name__ == kind.partition(":")[2]
        assert callable(resolve_name(f"evosynth.report.{saver}"))


def test_a_fit_and_a_glide():
    for name in ("fit", "glide"):
        assert evosynth.load(name) == evosynth.load_result(name)
    assert again(evosynth.load("glide")) == evosynth.load("glide")


def test_a_batch():
    batch = evosynth.load("batch")
    assert batch.table["id"].tolist() == ["e"]
    pd.testing.assert_frame_equal(again(batch).table, batch.table)
    assert evosynth.load("again/tokens/e").wav == evosynth.load("batch/tokens/e").wav


def test_a_study_and_its_runs():
    study = evosynth.study("study.toml", checkpoints="checkpoints", jobs=1)
    loaded = again(study)
    assert (loaded.plan.configurations, loaded.plan.seeds) == (study.plan.configurations, study.plan.seeds)
    assert [(run.history, run.result) for run in loaded.runs] == [
        (run.history, run.result) for run in study.runs
    ]
    evosynth.save(study.runs[0], "run")
    assert evosynth.load("run") == study.runs[0]
    assert evosynth.speak("run").wav == study.runs[0].result.wav


def test_an_experiment():
    experiment = evosynth.load("imitation")
    assert again(experiment).design == experiment.design


@needs_jax
def test_a_grounding_model():
    model = evosynth.load("ground")
    assert again(model).record == model.record


@needs_jax
def test_a_motor_model():
    assert evosynth.load("motor").record == evosynth.load_motor("motor").record


def test_what_is_no_result_gets_a_sentence():
    Path("broken").mkdir()
    Path("broken/sweep.wav").touch()
    causes = {
        "nowhere": "does not exist",
        "e.wav": "not a folder",
        "pictures": "no result",
        "broken": "incomplete",
    }
    for path, cause in causes.items():
        with pytest.raises(evosynth.EvosynthError, match=cause):
            evosynth.load(path)
    with pytest.raises(evosynth.EvosynthError, match="A str is not a result"):
        evosynth.save("fit", "out")
