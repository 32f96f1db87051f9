import inspect
import json
import time

import numpy as np
import pandas as pd
import pytest

from evosynth import EvosynthError
from evosynth.cli import emerge as commands
from evosynth.emergence import experiment as experiments
from evosynth.emergence import upsid
from evosynth.emergence.experiment import emerge
from evosynth.emergence.settings import Imitation, Neural
from evosynth.emergence.store import read_experiment, store_experiment
from evosynth.emergence.tables import runs_table, sizes_table, vowels_table


@pytest.fixture
def stored(tmp_path):
    experiment = emerge(Neural(variant="known-inverse"), runs=2, sweep={"tract": ["abstract", "realistic"]})
    store_experiment(experiment, tmp_path)
    return experiment


def test_a_sweep_writes_tidy_tables_and_a_page(cli, tmp_path, open_page):
    out = tmp_path / "mes résultats"
    outcome = cli("emerge", "imitation", "--sweep", "noise=.1, 0.2", "--runs", 3, "--out", out)
    assert outcome.status == 0
    runs, vowels = pd.read_csv(out / "runs.csv"), pd.read_csv(out / "vowels.csv")
    assert runs["run"].tolist() == list(range(6))
    assert runs["noise"].tolist() == [0.1] * 3 + [0.2] * 3
    assert runs["success"].min() > 0.7
    assert vowels.groupby("run").size().tolist() == runs["shared"].tolist()
    last = vowels.query("run == 5")[["f1", "f2", "f3", "f4"]].to_numpy()
    assert last == pytest.approx(read_experiment(out).run(5).shared.formants, abs=0.06)
    page = open_page(out / "report.html")
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 5
    assert page.locator("#vowels tr").count() == 1 + runs["shared"][0]


def test_an_abstract_run_has_no_formants_and_is_not_overwritten(cli, refusal, tmp_path):
    command = ("emerge", "neural", "--variant", "known-inverse", "--tract", "abstract", "--snapshots", 1)
    assert cli(*command).status == 0
    out = tmp_path / "out" / "neural"
    assert {"run", "size", "agreement", "concentration", "entropy"} <= set(pd.read_csv(out / "runs.csv"))
    vowels = pd.read_csv(out / "vowels.csv")
    assert vowels["f1"].isna().all() and vowels["x"].between(0, 1).all()
    assert "different result" in refusal(*command, "--seed", 1)


def test_stored_runs_come_back_whole(stored, tmp_path):
    opened = read_experiment(tmp_path)
    assert opened.design == stored.design
    assert [run.shared.abstract for run in opened.runs] == [True, True, False, False]
    for before, after in zip(stored.runs, opened.runs, strict=True):
        assert before.measures == after.measures
        assert (len(after.agents), len(after.snapshots)) == (20, 11)
        np.testing.assert_equal(
            (before.vowels, before.systems, before.history, before.clouds),
            (after.vowels, after.systems, after.history, after.clouds),
        )
    with pytest.raises(EvosynthError, match="run must be between 0 and 3"):
        opened.run(4)


def test_damaged_newer_and_foreign_folders_are_named(stored, tmp_path):
    arrays, record = tmp_path / "systems.npz", tmp_path / "experiment.json"
    for damage in (
        lambda: arrays.write_bytes(arrays.read_bytes()[:999]),
        lambda: np.savez(arrays, clouds=[{}]),
    ):
        damage()
        with pytest.raises(EvosynthError, match=r"systems\.npz is damaged"):
            read_experiment(tmp_path)
    record.write_text(json.dumps({"format": 3}))
    with pytest.raises(EvosynthError, match="newer evosynth"):
        read_experiment(tmp_path)
    with pytest.raises(EvosynthError, match="not a folder written by"):
        read_experiment(tmp_path / "elsewhere")


def test_only_the_realistic_tract_is_compared_with_languages(stored):
    sizes = sizes_table(stored)
    assert set(sizes["tract"]) == {"realistic"}
    assert sizes[["percent", "upsid_percent"]].sum().tolist() == pytest.approx([100, 100], abs=0.1)
    assert (upsid.LANGUAGES, upsid.SIZES.most_common(1)[0][0]) == (451, 5)


def test_a_run_is_the_same_alone_in_a_sweep_and_on_two_workers(monkeypatch):
    alone = emerge(Imitation(noise=0.2), runs=2, seed=3, jobs=1)
    monkeypatch.setattr(experiments, "_WORKER_START", 1e-6)
    swept = emerge(Imitation(), runs=3, sweep={"noise": np.array([0.1, 0.2])}, seed=3, jobs=2)
    assert np.array_equal(alone.runs[1].vowels, swept.runs[4].vowels)
    assert alone.runs[0].measures != alone.runs[1].measures


def test_a_run_without_shared_vowels_still_has_its_row():
    experiment = emerge(Imitation(games=1))
    assert runs_table(experiment)["shared"].tolist() == [0]
    assert vowels_table(experiment).empty


@pytest.mark.parametrize(("command", "model"), [(commands.imitation, Imitation), (commands.neural, Neural)])
def test_every_setting_is_an_option_with_the_same_default(command, model):
    options = inspect.signature(command).parameters
    assert model(**{name: options[name].default for name in model.__struct_fields__}) == model()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("imitation --agents 1", "agents must be between 2 and 1,000"),
        ("imitation --games 1000000000", "games must be between"),
        ("imitation --noise 10", "noise must be between 0 and 0.9"),
        ("imitation --noise nan", "noise must be between"),
        ("imitation --runs 1000000", "runs must be between"),
        ("imitation --runs 50000 --agents 1000", "stored vowel systems"),
        ("imitation --turnover 0.1 --turnover-after 5000", "turnover has no effect"),
        ("imitation --sweep noise", "needs a name and values"),
        ("imitation --sweep noise=", "has no values"),
        ("imitation --sweep sigma=0.1", "cannot be swept"),
        ("imitation --sweep agents=2.5", "not a value of agents"),
        ("imitation --sweep noise=0,1,0,2", "twice"),
        ("imitation --sweep noise=0.1,2", "noise must be between"),
        ("neural --variant quick", "full or known-inverse"),
        ("neural --neurons 5000", "weights"),
        ("neural --runs 50000 --interactions 10000000", "CPU hours"),
        ("neural --dwell 10", "dwell has no effect"),
        ("neural --variant known-inverse --weight-rule frozen", "weight_rule has no effect"),
    ],
)
def test_bad_requests_are_refused_before_anything_is_written(refusal, tmp_path, arguments, cause):
    assert cause in refusal("emerge", *arguments.split())
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["runs.csv", "systems.npz", "render"])
def test_a_users_own_file_is_refused_before_any_run(cli, tmp_path, name):
    (tmp_path / name).write_text("mine")
    outcome = cli("emerge", "imitation", "--render", "--out", tmp_path)
    assert (outcome.status, (tmp_path / name).read_text()) == (2, "mine")
    assert "already exists" in outcome.err and "Running" not in outcome.err


def test_a_run_that_never_ends_is_stopped(refusal, monkeypatch):
    monkeypatch.setattr("evosynth.emergence.experiment._run_batch", lambda seed, batch: time.sleep(600))
    monkeypatch.setattr("evosynth.common.processes.PATIENCE", 0.5)
    assert "stopped after 0.5 s" in refusal("emerge", "imitation", "--timeout", 1)
