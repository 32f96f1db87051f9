import csv
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import evosynth
from evosynth.evolution.lab import run as laboratory
from evosynth.evolution.lab.presets import ga_settings, resolve_settings
from evosynth.evolution.lab.run import ga
from evosynth.report.study_run import save_ga

# A narrow glottis makes most random individuals voiced.
NARROW = {"Interarytenoid": (0.4, 0.5), "PosteriorCricoarytenoid": (0, 0), "LateralCricoarytenoid": (0, 0)}
SHORT = {"population": 12, "generations": 3, "duration": 0.2, "bounds": NARROW, "jobs": 1}
QUICK = ("ga", "man-aa", "--population", 8, "--generations", 2, "--duration", 0.2)


@pytest.fixture(scope="module")
def unbroken():
    return ga("man-aa", **SHORT)


@pytest.fixture
def synthesised(monkeypatch):
    """The genes of every Artword that the search has had synthesised."""
    rows, real = [], laboratory.artword_sounds

    def noting(artwords, *arguments, **options):
        rows.extend(tuple(artword.genes[0]) for artword in artwords)
        return real(artwords, *arguments, **options)

    monkeypatch.setattr(laboratory, "artword_sounds", noting)
    return rows


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("[!.]*")}


def test_the_presets_are_the_papers():
    first, second, third = (resolve_settings({"preset": f"paper-{number}"}) for number in (1, 2, 3))
    for each in (first, second, third):
        assert (each.speaker, each.population, each.generations, each.duration) == ("male", 75, 50, 0.5)
    assert (first.method, first.elite) == ("elitism", 15)
    assert (second.selection, second.crossover, second.mutation, second.elite) == (
        "proportional",
        "one-point",
        "none",
        0,
    )
    assert (third.mutation, third.mutation_rate, third.sigma, third.elite) == ("gaussian", 0.1, 0.25, 0)


def test_options_override_the_file_which_overrides_its_preset(tmp_path):
    config = tmp_path / "mine.toml"
    config.write_text(
        'preset = "paper-2"\nselection = "tournament"\ntournament-size = 5\nbudget = 900\nfix.Masseter = 0.5'
    )
    settings = ga_settings(config, {"population": 100, "selection": "sus", "fix": {"Sphincter": 0}})
    assert (settings.mutation, settings.selection, settings.generations) == ("none", "sus", 8)
    assert settings.fix == {"Masseter": 0.5, "Sphincter": 0}
    assert ga_settings(config, {"generations": 2}).generations == 2


def test_ga_writes_a_fit_and_its_history(cli):
    outcome = cli(
        "ga",
        "--formants",
        "124,718,1091,2442",
        "--preset",
        "paper-1",
        "--budget",
        48,
        "--population",
        16,
        "--fix",
        "Masseter=-0.2",
        "--out",
        "é 1",
    )
    with Path("é 1/history.csv").open() as file:
        history = list(csv.DictReader(file))
    best = [float(row["best"]) for row in history]
    result = evosynth.load_result("é 1")
    assert outcome.status == 0 and len(contents("é 1")) == 7
    assert [row["generation"] for row in history] == ["0", "1", "2"]
    assert best == sorted(best, reverse=True) and float(history[0]["mean"]) > best[0]
    assert [row["syntheses"] for row in history] == ["16", "29", "42"]
    assert (result.speaker.name, result.genes["Masseter"]) == ("male", -0.2)
    artword = result.recipe.artword
    assert (artword.times.tolist(), artword.lungs.tolist()) == ([0, 0.1, 0.5], [0.15, 0, 0])


def test_a_silent_winner_is_reported_as_such(cli):
    outcome = cli(*QUICK, "--fix", "Interarytenoid=1", "--fix", "LateralCricoarytenoid=1", "--out", "mute")
    record = json.loads(Path("mute/result.json").read_text())
    assert (record["status"], record["achieved"]["f1"]) == ("approximate", None)
    assert "40,000" in outcome.out and "not voiced" in outcome.out


@pytest.mark.parametrize(("hyoglossus", "is_impossible"), [(0, False), (1, True)])
def test_ga_says_when_the_tract_of_its_winner_is_impossible(cli, hyoglossus, is_impossible):
    held = ("--bound", "all=0:0", "--bound", "Interarytenoid=0.4:0.5", "--fix", f"Hyoglossus={hyoglossus}")
    outcome = cli(*QUICK, *held, "--fix", f"Masseter={-hyoglossus}", "--out", "run")
    assert ("the tract is impossible" in outcome.out) == is_impossible
    assert ("the tract is impossible" in evosynth.load_result("run").reason) == is_impossible


def test_jobs_change_nothing_and_the_seed_does():
    options = SHORT | {"population": 20, "generations": 1}
    alone = ga("man-aa", **options)
    assert ga("man-aa", **options | {"jobs": 2}) == alone
    assert ga("man-aa", seed=1, **options).history != alone.history


def test_no_individual_is_synthesised_twice(synthesised):
    run = ga("man-aa", preset="paper-2", **SHORT | {"generations": 12})
    assert len(set(synthesised)) == len(synthesised) == run.history[-1].syntheses < run.settings.budget / 2


def test_muscles_that_praat_ignores_cost_no_synthesis(synthesised):
    ga("man-aa", **SHORT | {"bounds": {"all": (0.4, 0.4), "Risorius": (-1, 1)}})
    assert len(synthesised) == 1


def test_effort_costs_a_unit_for_each_tenth_of_mean_squared_activity():
    options = SHORT | {"generations": 0, "bounds": {"all": (0.4, 0.4), "Risorius": (-1, 1)}}
    fine = ga("man-aa", effort=2, **options).best - ga("man-aa", **options).best
    assert fine == pytest.approx(2 * 0.4**2 / 0.1 * 0.01 * (124 + 718 + 1091 + 2442))


def test_the_engines_give_like_statistics():
    options = SHORT | {"population": 6, "generations": 0, "duration": 0.25}
    fast, praat = (ga("man-aa", engine=engine, **options) for engine in ("fast", "praat"))
    assert fast.history[0].heard == praat.history[0].heard > 0
    assert (fast.best, fast.history[0].mean) == pytest.approx((praat.best, praat.history[0].mean), rel=0.1)
    assert praat.delivered_error == pytest.approx(praat.best, abs=2)


def test_a_checkpoint_cut_off_anywhere_resumes_to_the_same_run(tmp_path, unbroken, synthesised):
    path = tmp_path / "checkpoint.jsonl"
    ga("man-aa", checkpoint=path, **SHORT)
    whole = path.read_bytes()
    path.write_bytes(b"".join(whole.splitlines(keepends=True)[:22])[:-9])
    synthesised.clear()
    assert ga("man-aa", checkpoint=path, **SHORT) == unbroken
    assert len(synthesised) == unbroken.history[-1].syntheses - 20
    assert path.read_bytes() == whole
    with pytest.raises(evosynth.EvosynthError, match="not the checkpoint of this run"):
        ga("man-aa", checkpoint=path, seed=1, **SHORT)


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_after_a_kill_the_same_command_gives_the_files_of_an_unbroken_run(cli):
    arguments = [*map(str, QUICK), "--method", "cma-es", "--generations", "7", "--out", "killed"]
    checkpoint = Path("killed/checkpoint.jsonl")
    with subprocess.Popen(
        [sys.executable, "-m", "evosynth", *arguments], stderr=subprocess.DEVNULL
    ) as process:
        while process.poll() is None and not (
            checkpoint.exists() and checkpoint.read_bytes().count(b"\n") > 12
        ):
            time.sleep(0.005)
        process.kill()
    assert process.returncode == -signal.SIGKILL and checkpoint.exists()
    assert cli(*arguments).status == 0
    save_ga(ga("man-aa", method="cma-es", population=8, generations=7, duration=0.2), "unbroken")
    assert contents("killed") == contents("unbroken")


def test_ctrl_c_keeps_the_checkpoint_and_another_run_may_not_take_its_folder(cli, refusal, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(laboratory, "perform", interrupt)
    outcome = cli(*QUICK, "--out", "run")
    assert outcome.status == 130 and "same command" in outcome.err
    assert "--overwrite" in refusal(*QUICK, "--seed", 1, "--out", "run")
    assert Path("run/checkpoint.jsonl").read_text().count("\n") > 8


def test_a_stopped_rerun_keeps_the_old_result_and_still_notices_edits(cli, refusal, monkeypatch):
    def interrupt(*arguments, **options):
        assert "Another run is writing" in refusal(*QUICK, "--out", "run", "--overwrite")
        raise KeyboardInterrupt

    assert cli(*QUICK, "--out", "run").status == 0
    old = Path("run/vowel.wav").read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(laboratory, "perform", interrupt)
        assert cli(*QUICK, "--out", "run").status == 130
        Path("run/history.csv").write_text("edited")
        assert "history.csv was changed" in refusal(*QUICK, "--out", "run")
        assert cli(*QUICK, "--seed", 1, "--out", "run", "--overwrite").status == 130
    assert Path("run/vowel.wav").read_bytes() == old
    assert cli(*QUICK, "--seed", 1, "--out", "run", "--overwrite").status == 0
    assert evosynth.load_result("run").seed == 1
    assert Path("run/earlier/history.csv").read_text() == "edited"


@pytest.mark.parametrize(
    ("options", "config", "words"),
    [
        ("", "populaton = 10", "mine.toml: There is no setting 'populaton'; did you mean population?"),
        ("", "fix.Maseter = 0", "did you mean Masseter?"),
        ("", "population = 7.5", "population must be a whole number, not 7.5"),
        ("", "sigma = nan", "sigma must be between"),
        ("", "population = ", "mine.toml is not valid"),
        ("", "# nothing", "has no settings"),
        ("", "format = 2", "needs a newer evosynth"),
        ("--bound Tongue=0:1", None, "not one of the 28 muscles"),
        ("--population 1", None, "population must be between 2 and"),
        ("--elite 75", None, "between 0 and 74"),
        ("--generations 100000", None, "budget"),
        ("--budget 10", None, "for a population of 75"),
        ("--budget 150 --generations 1", None, "not both"),
        ("--selection tournament --tournament-size 76", None, "tournament_size"),
        ("--selection roulette", None, "choose from proportional, linear-rank"),
        ("--preset paper-4", None, "paper-1, paper-2, paper-3"),
        ("--preset paper-2 --mutation-rate 0.1", None, "no effect when mutation is none"),
        ("--weights 1,1,1", None, "four numbers"),
        ("--weights 0,0,0,0", None, "above 0"),
        ("--fitness mfcc", None, "needs a recording"),
        ("--fix all=0", None, "Every muscle is fixed"),
    ],
)
def test_bad_settings_are_refused_before_any_work(refusal, options, config, words):
    if config:
        Path("mine.toml").write_text(config)
    assert words in refusal("ga", "man-aa", *options.split(), *["--config", "mine.toml"] * bool(config))
    assert not Path("out").exists()
