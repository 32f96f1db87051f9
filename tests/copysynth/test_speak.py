import io
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import parselmouth
import pytest
import soundfile
from msgspec import structs
from parselmouth.praat import call

import evosynth
from evosynth.common.shipped import shipped_folder
from evosynth.voice.praat import delivered_wav


@pytest.fixture(scope="module")
def vowel(tmp_path_factory):
    result, folder = evosynth.fit("man-ah", duration=0.16, jobs=1), tmp_path_factory.mktemp("speak") / "ʌ 1"
    evosynth.save(result, folder)
    return result, folder


@pytest.fixture(scope="module")
def movement(tmp_path_factory):
    result = evosynth.glide_through(["man-aa", "man-eh"], hold=0.1, transition=0.06, generations=2, jobs=1)
    evosynth.save(result, folder := tmp_path_factory.mktemp("speak") / "glide")
    return result, folder


def sound_of(result):
    return parselmouth.Sound(*soundfile.read(io.BytesIO(result.wav)))


def pitch_of(result):
    return call(sound_of(result).to_pitch(), "Get quantile", 0, 0, 0.5, "Hertz")


def activity(result, muscle):
    return np.array([point.genes[muscle] for point in result.via_points])


def open_in_praat(folder, *change):
    script = str(shipped_folder("praat_scripts") / "open_result.praat")
    return parselmouth.praat.run_file(script, str(folder), False, False, *change, capture_output=True)[0][0]


def test_unchanged_results_give_the_same_bytes(vowel, movement, cli):
    for number, (result, folder) in enumerate((vowel, movement)):
        assert cli("speak", folder, "--out", number).status == 0
        assert Path(f"{number}/vowel.wav").read_bytes() == result.wav


@pytest.mark.parametrize("name", ["fit", "glide"])
def test_results_of_the_first_release_are_said_by_their_own_script(name, tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "stored/0.1.0.zip", tmp_path)
    parselmouth.praat.run_file(str(tmp_path / name / "vowel.praat"))
    assert evosynth.speak(tmp_path / name).wav == (tmp_path / name / "remade.wav").read_bytes()
    longer = evosynth.speak(tmp_path / name, duration=0.4)
    assert longer.achieved.f0 == pytest.approx(longer.target.f0, rel=0.03)


def test_a_changed_muscle_is_heard_measured_and_compared(vowel, cli, open_page):
    before, folder = vowel
    lips = before.genes["OrbicularisOris"] + 0.4
    outcome = cli("speak", folder, "--set", f"orbicularisoris={lips}", "--set", "Risorius=1", "--out", "o")
    now = evosynth.load("o")
    assert "Praat ignores Risorius" in outcome.out
    assert now.genes == before.genes | {"OrbicularisOris": lips, "Risorius": 1}
    assert now.achieved.f2 < 0.98 * before.achieved.f2
    assert (now.target, now.original) == (before.achieved, before.wav)
    assert delivered_wav(now.recipe) == now.wav
    page = open_page(Path("o/report.html"))
    assert page.locator("audio").count() == 2
    assert f"{before.achieved.f2:.0f}" in page.inner_text("table")


def test_edited_genes_are_said(vowel, movement):
    for result, _ in (vowel, movement):
        edited = structs.replace(result, genes=result.genes | {"Masseter": result.genes["Masseter"] - 0.1})
        said = evosynth.speak(edited)
        assert said.is_as_spoken and said.wav != result.wav
        assert said.genes["Masseter"] == pytest.approx(edited.genes["Masseter"], abs=1e-5)


def test_a_shift_and_a_stretch_keep_a_movement(movement):
    before, _ = movement
    shifted = evosynth.speak(before, shift={"Masseter": -0.05})
    assert activity(shifted, "Masseter") == pytest.approx(activity(before, "Masseter") - 0.05, abs=1e-5)
    longer = evosynth.speak(before, duration=2 * before.duration)
    assert sound_of(longer).duration == pytest.approx(2 * before.duration, abs=1e-4)
    was, now = longer.tracks.hertz[..., :3]
    assert np.nanmedian(np.abs(now / was - 1), axis=0).max() < 0.03
    assert now[-6, 2] > 1.2 * now[5, 2]


@pytest.mark.parametrize("f0", [90, 190])
def test_another_pitch_keeps_the_tract(vowel, f0):
    before, _ = vowel
    now = evosynth.speak(before, f0=f0)
    assert pitch_of(now) == pytest.approx(f0, rel=0.02)
    changed = {muscle for muscle in now.genes if now.genes[muscle] != before.genes[muscle]}
    assert changed <= {"Cricothyroid", "Interarytenoid"}


def test_a_child_says_the_same_gesture_higher(vowel):
    before, _ = vowel
    now = evosynth.speak(before, speaker="child", duration=0.12)
    assert now.speaker.name == "child" and now.genes["Masseter"] == before.genes["Masseter"]
    assert (now.achieved.hertz[:3] > 1.15 * before.achieved.hertz[:3]).all()


def test_a_lost_voice_and_an_impossible_tract_are_flagged(vowel, movement):
    for result, _ in (vowel, movement):
        mute = evosynth.speak(result, set={"Interarytenoid": -0.5})
        assert mute.status == "approximate" and "voice is gone" in mute.reason
    assert "impossible" in evosynth.speak(vowel[0], set={"Styloglossus": 1, "Masseter": 1}).reason


def test_a_sweep_plays_each_step_and_opens_again(vowel, cli, open_page):
    assert (
        cli(
            "speak", vowel[1], "--sweep", "OrbicularisOris=0:0.6", "--steps", 3, "--jobs", 1, "--out", "s"
        ).status
        == 0
    )
    table, sweep = pd.read_csv("s/results.csv"), evosynth.load("s")
    assert (
        table["value"].tolist() == table["OrbicularisOris"].tolist() == sweep.values.tolist() == [0, 0.3, 0.6]
    )
    assert table["f2"].is_monotonic_decreasing
    assert [sound_of(step).get_intensity() for step in sweep.steps] == pytest.approx([70] * 3, abs=0.05)
    page = open_page(Path("s/report.html"))
    page.locator(".mark").nth(1).click()
    page.wait_for_function("document.getElementById('step-2').currentTime > 0")


def test_praat_changes_a_muscle_as_speak_does(vowel, movement):
    for (result, folder), how in ((vowel, "set"), (movement, "shift")):
        sound = open_in_praat(folder, "masseter", "Set to" if how == "set" else "Shift by", -0.1)
        said = evosynth.speak(result, **{how: {"Masseter": -0.1}})
        assert sound.n_samples == len(said.samples)
        assert sound.get_rms() == pytest.approx(said.samples.std(), rel=0.15)  # a thump would take the peak
        ours, theirs = (each.to_formant_burg(None, 5, result.ceiling) for each in (sound, sound_of(said)))
        for number in (1, 2):
            one, other = (call(each, "Get quantile", number, 0, 0, "hertz", 0.5) for each in (ours, theirs))
            assert one == pytest.approx(other, rel=0.03)
    with pytest.raises(parselmouth.PraatError, match="not one of the 28 muscles"):
        open_in_praat(vowel[1], "Mass.*", "Set to", 0)


@pytest.mark.skipif(shutil.which("praat") is None, reason="Praat is not installed")
def test_the_scripts_own_recipe_runs_in_plain_praat(vowel, tmp_path):
    folder = shutil.copytree(vowel[1], tmp_path / "copy")
    major = subprocess.run(["praat", "--version"], capture_output=True, text=True, check=True).stdout.split()[
        1
    ][0]
    recipe = (folder / "vowel.praat").read_text().split(f"Praat {major}: ")[1].split(".praat")[0] + ".praat"
    subprocess.run(recipe.split(), cwd=folder, check=True)
    assert soundfile.info(folder / "remade.wav").frames == len(vowel[0].samples)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--set Maseter=0", "did you mean Masseter?"),
        ("--set Masseter=1.5", "between -1 and 1"),
        ("--set Masseter=nan", "between -1 and 1"),
        ("--set Masseter", "MUSCLE=VALUE"),
        ("--set Masseter=0 --set Masseter=1", "twice"),
        ("--set Masseter=0 --shift masseter=0.1", "both set and shifted"),
        ("--shift LevatorPalatini=1.9", "takes LevatorPalatini to"),
        ("--f0 150 --set Cricothyroid=0", "either it or f0"),
        ("--f0 5", "between 40 and 1,000"),
        ("--duration 99", "duration must be"),
        ("--speaker giant", "no speaker 'giant'"),
        ("--steps 3", "only to --sweep"),
        ("--sweep Masseter=0:2", "between -1 and 1"),
        ("--sweep Risorius=0:1", "Praat ignores Risorius"),
        ("--sweep Masseter=0:1 --steps 1", "number of steps"),
    ],
)
def test_bad_changes_are_refused(vowel, refusal, arguments, cause):
    assert cause in refusal("speak", vowel[1], *arguments.split())
    assert not Path("out").exists()


def test_speaking_never_replaces_its_own_input(vowel, refusal):
    result, folder = vowel
    assert "replace the input" in refusal(
        "speak", folder, "--shift", "Masseter=-0.1", "--out", folder, "--overwrite"
    )
    assert json.loads((folder / "result.json").read_bytes())["genes"] == result.genes
