import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evosynth.motor.model import MotorSettings, load_motor
from evosynth.motor.planning import ViaPoints, plan_movement
from evosynth.motor.probing import fit_spring
from evosynth.motor.speaking import speak_plan
from evosynth.motor.training import train_motor
from evosynth.report.motor import save_motor, save_speech
from evosynth.results.folder import load_result
from evosynth.voice.praat import delivered_wav


@pytest.fixture(scope="module")
def folder(model, tmp_path_factory):
    out = tmp_path_factory.mktemp("modèle 1")
    save_motor(model, out)
    return out


def test_the_network_predicts_held_out_trials_from_their_own_emg(model):
    scores = model.record.scores
    assert scores.network.mean > 0.97
    assert max(scores.mean_trajectory.mean, scores.shuffled_emg.mean) < 0.1


def test_a_held_out_trial_does_not_reach_the_networks_that_score_it(trials):
    def prediction_of_first(changed):
        kept = list(trials.trials)
        kept[changed] = replace(kept[changed], emg=kept[changed].emg[::-1])
        found = train_motor(replace(trials, trials=tuple(kept)), MotorSettings(steps=5, folds=2), jobs=1)
        return found.held_out[0].predicted

    same_fold, again, other_fold = map(prediction_of_first, (1, 2, 11))
    assert np.abs(same_fold - again).max() < 0.1 * np.abs(same_fold - other_fold).max()


def test_the_number_of_jobs_changes_nothing(trials):
    one, two = (train_motor(trials, MotorSettings(steps=10, folds=2), jobs=jobs) for jobs in (1, 2))
    assert one.record == two.record


def test_the_papers_one_step_training_runs_from_a_simulated_table(cli):
    cli("motor", "simulate", "--articulator", "jaw=2:0.3", "--trials", 4, "--duration", 2, "--out", "plant")
    outcome = cli(
        "motor",
        "train",
        "plant/simulated.csv",
        "--method",
        "one-step",
        "--steps",
        60,
        "--folds",
        2,
        "--out",
        "m",
    )
    assert "simulated plant" in outcome.out
    model = load_motor("m")
    assert model.record.scores.network.mean > 0.5
    assert not model.committee.direct.weight.any()


def test_the_release_test_recovers_the_plant(cli, folder):
    found = json.loads(cli("motor", "probe", folder, "--json").out)
    for name, frequency, damping in (("jaw", 2.0, 0.3), ("lip", 1.0, 0.24)):
        assert found[name]["frequency"] == pytest.approx(frequency, rel=0.05)
        assert found[name]["damping"] == pytest.approx(damping, rel=0.15)
    shifts = {muscle: step["shift"] for muscle, step in found["lip"]["steps"].items()}
    assert shifts["lip_up"] > shifts["jaw_up"] > 0 > shifts["jaw_down"] > shifts["lip_down"]


@pytest.mark.parametrize(("frequency", "damping"), [(1.0, 0.24), (8.0, 0.05), (2.0, 1.5)])
def test_a_spring_is_measured_whether_or_not_it_oscillates(frequency, damping):
    times, poles = np.arange(500) / 100, 2 * np.pi * frequency * np.roots([1, 2 * damping, 1])
    swing = (poles[1] * np.exp(poles[0] * times) - poles[0] * np.exp(poles[1] * times)) / np.diff(poles)
    assert fit_spring(times, swing.real) == pytest.approx((frequency, damping, 1), rel=0.01)


def test_a_plan_passes_its_via_points_with_smooth_commands(cli, folder, tmp_path):
    (tmp_path / "via.csv").write_text("time,pos_jaw,pos_lip\n0.5,0.4,\n0.9,-0.4,0.4\n1.3,0.3,-0.3\n")
    assert cli("motor", "plan", folder, "via.csv", "--out", "plan").status == 0
    table, record = pd.read_csv("plan/plan.csv"), json.loads((tmp_path / "plan/plan.json").read_text())
    commands, model = table.filter(like="emg_").to_numpy(), load_motor(folder)
    positions = model.predict(commands, table.filter(like="pos_").to_numpy()[0])
    assert np.interp([0.5, 0.9, 1.3], table.time, positions[:, 0]) == pytest.approx(
        [0.4, -0.4, 0.3], abs=0.04
    )
    assert commands.min() >= 0
    assert record["smooth"]["change"] < record["stepwise"]["change"] / 3


def test_a_notebook_shows_each_articulators_own_release(model, shown):
    axes, html = shown(model)
    assert [text.get_text() for text in axes.get_legend().texts] == ["jaw", "lip"]
    jaw, lip = (line.get_xdata()[np.argmin(line.get_ydata() / line.get_ydata()[0])] for line in axes.lines)
    assert (jaw, lip) == pytest.approx((0.26, 0.52), abs=0.06)  # half a period
    assert "simulated plant" in html


def test_a_via_point_out_of_reach_is_reported_as_missed(model):
    assert plan_movement(model, ViaPoints(np.array([0.05]), np.array([[np.nan, 2.0]]))).smooth.worst_miss > 1


def test_faster_speech_undershoots_in_praats_sound(model, tmp_path, shown):
    speech = speak_plan(model, ["man-iy", "man-aa", "man-iy"], rates=[2, 8], jobs=1)
    slow, fast = speech.utterances
    assert speech.breaks == 0
    assert (fast.undershoot > slow.undershoot).all()
    assert fast.undershoot.mean() > slow.undershoot.mean() + 0.5
    assert fast.spoken[1, 0] < slow.spoken[1, 0]
    assert shown(speech)[1].count("<audio") == 2
    assert shown(slow.plan)[0].lines[0].get_ydata() == pytest.approx(slow.plan.smooth.positions[:, 0])
    save_speech(speech, tmp_path)
    stored = load_result(tmp_path / "rate-8")
    assert delivered_wav(stored.recipe) == stored.wav


def test_bad_requests_get_one_sentence(refusal, folder, tmp_path):
    (tmp_path / "via.csv").write_text("time,pos_velum\n0.5,1\n")
    assert "knows only jaw, lip" in refusal("motor", "plan", folder, "via.csv")
    assert "two different vowels" in refusal("motor", "speak", folder, "man-iy", "man-iy")
    assert "holds a different result" in refusal("motor", "train", "simulated", "--out", folder)
    (tmp_path / "motor.json").write_bytes((folder / "motor.json").read_bytes())
    np.savez(tmp_path / "weights.npz", **{".hidden.weight": np.array([{}])})
    assert "weights.npz is damaged" in refusal("motor", "probe", tmp_path)


def test_without_the_extra_the_commands_say_what_to_install():
    script = (
        "import sys; sys.modules['jax'] = None; from evosynth.cli.app import run; "
        "print(run(['motor', 'probe', 'm']), run(['ground', 'imagine', 'm', 'a.wav']))"
    )
    outcome = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert outcome.stdout.split() == ["2", "2"]
    assert outcome.stderr.count('pip install ".[learn]"') == 2
