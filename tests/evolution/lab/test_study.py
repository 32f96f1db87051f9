import shutil
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import evosynth
from evosynth.common.shipped import shipped_folder
from evosynth.evolution.lab import run as laboratory
from evosynth.evolution.lab.plan import read_plan
from evosynth.evolution.lab.study import study
from evosynth.evolution.lab.tables import comparison_table, geometric_interval

AWKWARD = "$x^ <img src=x onerror=fail()> é"
STUDY = f"""
targets = ["man-aa"]
seeds = 2
budget = 16

[shared]
duration = 0.2
bounds = {{ Interarytenoid = [0.4, 0.5], PosteriorCricoarytenoid = [0, 0], LateralCricoarytenoid = [0, 0] }}

[configurations.random]
method = "random"
population = 16

[configurations."{AWKWARD}"]
population = 8
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "small.toml").write_text(STUDY, encoding="utf-8")
    return folder, study(folder / "small.toml", jobs=1, checkpoints=folder / "checkpoints")


def test_the_papers_study_is_shipped():
    plan = read_plan("paper")
    assert (list(plan.configurations), len(plan.seeds)) == (["paper-1", "paper-2", "paper-3"], 15)
    assert {(each.population, each.generations) for each in plan.configurations.values()} == {(75, 50)}


def test_a_stopped_study_resumes_and_writes_every_run_with_tables_and_graphs(
    finished, cli, monkeypatch, open_page
):
    folder, unbroken = finished
    command, real, delivered = ("study", folder / "small.toml", "--jobs", 1), laboratory.perform, []

    def stop_at_the_third(*arguments, **options):
        delivered.append(options["seed"])
        if len(delivered) == 3:
            raise KeyboardInterrupt
        return real(*arguments, **options)

    monkeypatch.setattr(laboratory, "perform", stop_at_the_third)
    monkeypatch.setattr(
        "evosynth.evolution.lab.study.parallel_map", lambda work, tasks, **_: map(work, tasks)
    )
    assert [cli(*command).status, cli(*command).status] == [130, 0]
    assert delivered == [0, 0, 1, 1, 1]

    out = Path("out/small")
    runs, history, summary = (pd.read_csv(out / f"{name}.csv") for name in ("runs", "history", "summary"))
    assert [(out / wav).read_bytes() for wav in runs["wav"]] == [run.result.wav for run in unbroken.runs]
    assert evosynth.load_result(out / "runs/random/man-aa/seed-1").genes == unbroken.runs[2].result.genes
    assert set(history.groupby(["configuration", "seed"])["candidates"].max()) == {16}
    assert summary["best"][0] == pytest.approx(np.sqrt(unbroken.runs[0].best * unbroken.runs[2].best))
    assert len(list(out.glob("plots/*.png"))) == 3
    page = open_page(out / "report.html")
    assert AWKWARD in page.inner_text("body") and page.locator("img").count() == 3
    page.locator("li a").last.click()
    page.wait_for_url("**/seed-1/report.html")
    assert page.inner_text("h1") == "man-aa"


def test_a_cluster_gives_the_same_runs_and_writes_no_checkpoint_itself(finished, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    folder, local = finished
    real, journals = laboratory.journal, []
    monkeypatch.setattr(laboratory, "journal", lambda path, run: journals.append(path) or real(path, run))
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
    ) as cluster:
        remote = study(folder / "small.toml", scheduler=cluster.scheduler_address, checkpoints=tmp_path)
    assert remote.runs == local.runs
    assert journals == [None] * 4 and len(list(tmp_path.glob("*.json"))) == 4


def test_a_run_that_never_ends_is_stopped(finished, refusal, monkeypatch):
    monkeypatch.setattr("evosynth.evolution.lab.study._run_trial", lambda task, jobs: time.sleep(600))
    monkeypatch.setattr("evosynth.evolution.lab.study._ample_seconds", lambda trial: 0.1)
    command = ("study", finished[0] / "small.toml", "--jobs", 1)
    assert "stopped after 0.3 s (see --timeout)" in refusal(*command)
    assert "timeout must be between" in refusal(*command, "--timeout", 0)


def test_ratios_are_paired_by_seed(finished):
    runs = finished[1].runs
    ratios = np.array([runs[1].best / runs[0].best, runs[3].best / runs[2].best])
    row = comparison_table(finished[1]).iloc[0]
    assert (row["measure"], row["configuration"], row["against"]) == ("best", AWKWARD, "random")
    assert (row["ratio"], row["low"], row["high"]) == pytest.approx(geometric_interval(ratios))
    assert (row["wins"], row["losses"]) == ((ratios < 1).sum(), (ratios > 1).sum())


def test_errors_in_different_units_are_not_compared(finished, tmp_path):
    (tmp_path / "bark.toml").write_text(STUDY + 'scale = "bark"', encoding="utf-8")
    mixed = study(
        tmp_path / "bark.toml",
        jobs=1,
        checkpoints=shutil.copytree(finished[0] / "checkpoints", tmp_path / "c"),
    )
    assert comparison_table(mixed)["measure"].tolist() == ["delivered_error"]


def test_intervals_are_students_on_the_logarithms():
    values = np.array([3.0, 40, 12, 7, 150])
    expected = np.exp(stats.ttest_1samp(np.log(values), 0).confidence_interval())
    assert geometric_interval(values) == pytest.approx((stats.gmean(values), *expected))
    assert np.isnan(geometric_interval([3.0])[1:]).all()


def test_recordings_are_found_beside_the_file_and_seeds_are_shifted(tmp_path):
    shutil.copy(shipped_folder("targets") / "es-a.ogg", tmp_path / "mine.ogg")
    (tmp_path / "study.toml").write_text(
        'targets = ["mine.ogg", {file = "mine.ogg", name = "low", ceiling = 5200}, [120, 500, 1500, 2500]]\n'
        "seeds = [3, 7]\n[configurations.plain]"
    )
    plan = read_plan(tmp_path / "study.toml", seed=10)
    assert [target.name for target in plan.targets] == ["mine", "low", "120-500-1500-2500"]
    assert (plan.targets[1].measurement.ceiling, plan.seeds) == (5200, [13, 17])


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("seeds", "seed", "seed"),
        ("seeds = 2", "seeds = 0", "number of seeds"),
        ("seeds = 2", "seeds = [1, 1]", "Two seeds"),
        ("population = 16", "popsize = 16", "configuration random: There is no setting 'popsize'"),
        ("Interarytenoid", "Interaritenoid", "did you mean Interarytenoid?"),
        ("budget = 16", "", "unequal budgets"),
        ('["man-aa"]', '["man-aa", "absent.wav"]', "absent.wav"),
        ('["man-aa"]', '["man-aa", "man-aa"]', "Two targets"),
        ("population = 8", 'population = 8\nfitness = "mfcc"', "needs a recording"),
    ],
)
def test_a_faulty_study_is_refused_before_any_work(refusal, old, new, words):
    Path("bad.toml").write_text(STUDY.replace(old, new), encoding="utf-8")
    message = refusal("study", "bad.toml")
    assert words in message and "bad.toml" in message
    assert not Path("out").exists()
