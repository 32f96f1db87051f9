"""What each release wrote must open in every later one. Never remake an archive; add one for a new format.

To save room, only batches have their pages, and the large arrays of the picture generator are zeroed.
The recordings are cut from targets/ or made by evosynth.
"""

import importlib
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

from_0_2 = pytest.mark.parametrize("release", ["0.2.0"], indirect=True)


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


@pytest.mark.parametrize(
    ("release", "folder", "more"),
    [("0.1.0", "imitation", ()), ("0.1.0", "neural", ()), ("0.2.0", "dialect", ("changes.csv", "drift.csv"))],
    indirect=["release"],
)
def test_an_experiment_gives_its_tables_again(folder, more):
    evosynth.write_experiment(evosynth.read_experiment(folder), "again")
    for name in ("runs.csv", "vowels.csv", "history.csv", *more):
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


@from_0_2
@pytest.mark.parametrize("folder", ["copy", "batch/tokens/i"])
def test_a_copy_in_a_tailored_body_opens_whole_and_still_makes_its_sound(folder):
    result = evosynth.load_result(folder)
    evosynth.save(result, "again")
    stored, again = (json.loads(Path(name, "result.json").read_bytes()) for name in (folder, "again"))
    assert {name: again[name] for name in stored} == stored
    assert result.speaker.anatomy != Anatomy() and result.likeness and result.breath.pressures
    assert np.corrcoef(wav_samples(delivered_wav(result.recipe)), result.samples)[0, 1] > 0.9


@from_0_2
def test_a_copy_of_speech_keeps_its_recording_its_labels_and_its_articulation():
    result = evosynth.load_result("copy")
    assert result.original == Path("copy/original.wav").read_bytes()
    assert [(label.name, label.start) for label in result.labels] == [("i", 0.05)]
    evosynth.save(result, "again")
    stored, again = (pd.read_csv(Path(name, "articulation.csv")) for name in ("copy", "again"))
    pd.testing.assert_frame_equal(again[stored.columns], stored, atol=0.02)


@from_0_2
def test_a_stopped_copy_keeps_its_body_and_searches_no_finished_piece_again(cli, monkeypatch):
    monkeypatch.setattr(importlib.import_module("evosynth.copysynth.copy"), "evolve_copy", None)
    assert cli("copy", "i.wav", "--generations", 0, "--jobs", 1, "--out", "stopped-copy").status == 0
    resumed, unbroken = map(evosynth.load_result, ("stopped-copy", "copy"))
    assert (resumed.speaker, resumed.history) == (unbroken.speaker, unbroken.history)
    assert resumed.achieved.hertz[[0, 2]] == pytest.approx(unbroken.achieved.hertz[[0, 2]], rel=0.1)


@from_0_2
def test_a_batch_keeps_its_talkers_body_and_says_a_new_token_in_it():
    body, sound = (
        Path("batch", name).read_bytes() for name in ("speakers/Ann.Speaker", "tokens/i/vowel.wav")
    )
    Path("tokens.csv").write_text(
        "id,file,talker,label,start,end\ni,i.wav,Ann,i,,\nnew,i.wav,Ann,i,0.06,0.2\n"
    )
    assert evosynth.batch("tokens.csv", "batch", generations=0, duration=0.1, jobs=1).fitted == 1
    assert Path("batch/tokens/i/vowel.wav").read_bytes() == sound
    assert Path("batch/tokens/new/vowel.Speaker").read_bytes() == body


@from_0_2
def test_a_manifest_tells_an_edited_file_from_those_that_overwriting_may_delete():
    Path("copy/articulation.csv").write_text("edited")
    evosynth.save(evosynth.load_result("batch/tokens/i"), "copy", overwrite=True)
    assert not list(Path("copy").rglob("speech.*"))
    assert [path.read_text() for path in Path("copy").rglob("articulation.csv")] == ["edited"]
