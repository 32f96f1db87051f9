"""What each release wrote must open in every later one. Never remake an archive; add one for a new format.

To save room, only batches have their pages, and the large arrays of the picture generator are zeroed.
The recordings are cut from targets/ or made by evosynth.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evosynth
from evosynth.common.records import to_plain
from evosynth.copysynth.reading import wav_samples
from evosynth.evolution.lab import run as lab
from evosynth.voice.praat import delivered_wav
from evosynth.voice.speakers import Anatomy


@pytest.fixture(autouse=True, params=["0.1.0"])
def release(request, tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name(f"{request.param}.zip"), tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("evosynth.common.folders.__version__", "99.0")
    monkeypatch.setattr("evosynth.corpus.store.__version__", "99.0")


@pytest.mark.parametrize("folder", ["fit", "glide"])
def test_a_result_opens_whole_and_still_makes_its_sound(folder):
    result = evosynth.load_result(folder)
    evosynth.save(result, "again")
    stored, again = (json.loads(Path(name, "result.json").read_bytes()) for name in (folder, "again"))
    assert again["speaker"].pop("anatomy") == to_plain(Anatomy())
    assert {name: again[name] for name in stored} == stored
    remade, original = wav_samples(delivered_wav(result.recipe)), wav_samples(result.wav)
    assert np.corrcoef(remade, original)[0, 1] > 0.9


def test_a_finished_result_is_not_replaced_by_another_version(refusal):
    assert "different result" in refusal("fit", "es-a", "--duration", 0.1, "--out", "fit")


def test_a_batch_keeps_its_finished_tokens():
    table = pd.read_csv("batch/results.csv", dtype=str)
    result = evosynth.batch("tokens.csv", "batch", duration=0.1, jobs=1)
    assert result.fitted == 0 and result.measurements["cpp"].notna().all()
    pd.testing.assert_frame_equal(pd.read_csv("batch/results.csv", dtype=str)[table.columns], table)
    assert "finished are kept" in result.notes[0]


def test_a_stopped_batch_keeps_its_copies_and_says_the_rest_in_one_body():
    shutil.unpack_archive(Path(__file__).with_name("0.1.0-stopped-batch.zip"))
    before = pd.read_csv("half/results.csv")
    files = {path: path.read_bytes() for path in Path("half/tokens").rglob("*.*")}
    result = evosynth.batch("ann.csv", "half", generations=0, duration=0.1, jobs=1)
    assert result.fitted == 2 and files == {path: path.read_bytes() for path in files}
    after = pd.read_csv("half/results.csv")
    pd.testing.assert_frame_equal(after.loc[:1, before.columns], before[:2], check_dtype=False)
    assert after["target_f2"].equals(before["target_f2"])
    body = Path("half/speakers/Ann.Speaker").read_bytes()
    assert [Path("half/tokens", name, "vowel.Speaker").read_bytes() for name in "io"] == [body, body]
    assert not Path("half/earlier").exists()


def test_overwriting_a_batch_without_digests_deletes_none_of_its_files():
    sound = Path("batch/tokens/e/vowel.wav").read_bytes()
    result = evosynth.batch("tokens.csv", "batch", duration=0.1, generations=0, jobs=1, overwrite=True)
    assert result.fitted == 1
    assert Path("batch/earlier/replaced/tokens/e/vowel.wav").read_bytes() == sound


def test_checkpoints_resume_without_a_synthesis(monkeypatch):
    monkeypatch.delattr(lab, "artword_sounds")
    resumed = evosynth.ga("man-aa", population=8, generations=1, duration=0.2, checkpoint="ga.jsonl")
    (stored,) = evosynth.study("study.toml", checkpoints="checkpoints", jobs=1).runs
    assert resumed.best == stored.best == pytest.approx(384.317)


@pytest.mark.parametrize("folder", ["imitation", "neural"])
def test_an_experiment_gives_its_tables_again(folder):
    evosynth.write_experiment(evosynth.read_experiment(folder), "again")
    for name in ("runs.csv", "vowels.csv", "history.csv"):
        stored = pd.read_csv(Path(folder, name))
        pd.testing.assert_frame_equal(pd.read_csv(Path("again", name))[stored.columns], stored)


def test_a_motor_model_is_the_same_spring():
    pytest.importorskip("jax")
    jaw = evosynth.probe_motor("motor").articulators["jaw"]
    assert (jaw.frequency, jaw.damping) == pytest.approx((1.9959, 0.2982), rel=1e-3)


def test_a_grounding_model_finds_the_same_pictures():
    pytest.importorskip("jax")
    best = [found[0] for found in evosynth.search_images("ground", ["red-2.wav", "blue-2.wav"], "pictures")]
    assert [match.image.name for match in best] == ["11.png", "0.png"]
    assert [match.similarity for match in best] == pytest.approx([0.3146, 0.3757], abs=2e-3)
