import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import parselmouth
import pytest
import soundfile

import evosynth
from evosynth.common.shipped import shipped_folder
from evosynth.copysynth.reading import read_vowel

FILES = {"vowel.wav", "vowel.Artword", "vowel.Speaker", "vowel.praat", "result.json", "report.html"}
QUICK = ("fit", "--formants", "120,500,1500,2500", "--generations", 2, "--duration", 0.15)
AWKWARD_NAME = "é <img src=x onerror=fail()> 'a$' &"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fit") / "voyelle é 1"
    recording = shutil.copy(shipped_folder("targets") / "es-e.ogg", folder.with_name(f"{AWKWARD_NAME}.ogg"))
    result = evosynth.fit(recording)
    evosynth.save(result, folder)
    return result, folder


def run_script(name, *arguments):
    return parselmouth.praat.run_file(
        str(shipped_folder("praat_scripts") / name), *arguments, capture_output=True
    )


def test_fit_writes_the_documented_folder(cli):
    outcome = cli("fit", "es-a")
    folder = Path("out/es-a")
    record = json.loads((folder / "result.json").read_text())
    assert outcome.status == 0
    assert "achieved" in outcome.out and "Evolving" in outcome.err
    assert {path.name for path in folder.glob("[!.]*")} == FILES
    assert (record["format"], record["status"], list(record["genes"])) == (
        1,
        "matched",
        list(evosynth.MUSCLES),
    )
    assert {"ceiling", "oversampling", "trim", "seed", "settings", "versions"} < set(record)
    vowel = record["measurement"]["end"] - record["measurement"]["start"]
    assert soundfile.info(folder / "vowel.wav").duration == pytest.approx(vowel, abs=1e-4)


def test_result_survives_its_folder(saved):
    result, folder = saved
    loaded = evosynth.load_result(folder)
    assert loaded.original == b""
    assert all(
        getattr(loaded, name) == getattr(result, name)
        for name in set(result.__struct_fields__) - {"original"}
    )


def test_script_remakes_the_very_bytes_in_the_same_praat(saved):
    result, folder = saved
    parselmouth.praat.run_file(str(folder / "vowel.praat"))
    assert (folder / "remade.wav").read_bytes() == result.wav


@pytest.mark.skipif(shutil.which("praat") is None, reason="Praat is not installed")
def test_script_remakes_the_vowel_in_plain_praat(saved):
    result, folder = saved
    (folder / "remade.wav").unlink(missing_ok=True)
    subprocess.run(["praat", "--no-pref-files", "--run", folder / "vowel.praat"], check=True)
    samples, _ = soundfile.read(folder / "remade.wav")
    heard = read_vowel(samples, ceilings=[result.ceiling], near_f0=result.target.f0, share=0.5)
    assert heard.hertz == pytest.approx(result.achieved.hertz, rel=0.025)


def test_page_plays_both_sounds_and_keeps_the_name_as_text(saved, open_page):
    result, folder = saved
    page = open_page(folder / "report.html")
    page.wait_for_function("[...document.querySelectorAll('audio')].every(a => a.readyState > 0)")
    assert page.eval_on_selector_all("audio", "all => all.map(a => a.duration)") == pytest.approx(
        [result.duration] * 2, abs=0.002
    )
    assert page.inner_text("h1") == AWKWARD_NAME
    assert page.locator("svg").count() == 6
    assert page.get_by_text("no effect in Praat").count() == 12


def test_praat_script_opens_a_result(saved):
    result, folder = saved
    objects, text = run_script("open_result.praat", str(folder), True, False, "", "Set to", 0)
    assert objects[0].duration == pytest.approx(result.duration)
    assert f"Status: {result.status}\n" in text
    assert f"F2\t{result.target.f2:.0f}\t{result.achieved.f2:.0f}" in text


def test_praat_script_measures_a_vowel(saved):
    result, folder = saved
    _, text = run_script("measure_vowel.praat", str(folder / "vowel.wav"), 0, 0, result.ceiling, 60, 500)
    assert np.array(text.split("--formants")[1].split(","), float) == pytest.approx(
        result.achieved.hertz, rel=0.005
    )


def test_praat_script_speaks_a_results_table_with_each_rows_speaker(saved, tmp_path):
    result, folder = saved
    table = folder.with_name("results.csv")
    genes = ",".join(map(str, result.genes.values()))
    table.write_text(
        f"wav,{','.join(result.genes)}\n{',' * 28}\n{folder.name}/vowel.wav,{genes}\n", encoding="utf-8"
    )
    run_script("synthesise_genes.praat", str(table), "Fitted", 0.3, str(tmp_path / "sounds"))
    assert [path.name for path in (tmp_path / "sounds").iterdir()] == ["row_2.wav"]
    samples, _ = soundfile.read(tmp_path / "sounds/row_2.wav")
    heard = read_vowel(samples[3500:], ceilings=[result.ceiling], near_f0=result.target.f0)
    assert heard.hertz == pytest.approx(result.achieved.hertz, rel=0.03)


def test_a_different_result_is_only_replaced_when_told_and_other_files_stay(cli, refusal):
    assert cli(*QUICK, "--out", "here").status == cli(*QUICK, "--out", "here").status == 0
    first = Path("here/vowel.wav").read_bytes()
    Path("here/notes.txt").write_text("mine")
    assert "--overwrite" in refusal(*QUICK, "--out", "here", "--seed", 1)
    assert Path("here/vowel.wav").read_bytes() == first
    assert cli(*QUICK, "--out", "here", "--seed", 1, "--overwrite").status == 0
    assert Path("here/vowel.wav").read_bytes() != first
    assert Path("here/notes.txt").read_text() == "mine"


def test_a_users_own_file_of_the_same_name_is_refused_before_the_search(cli):
    Path("vowel.wav").write_text("mine")
    outcome = cli(*QUICK, "--out", ".")
    assert (outcome.status, Path("vowel.wav").read_text()) == (2, "mine")
    assert "already exists" in outcome.err and "Evolving" not in outcome.err


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only names that are text")
def test_a_name_in_another_encoding_is_fitted(cli):
    recording = shutil.copy(shipped_folder("targets") / "es-a.ogg", os.fsdecode("é.ogg".encode("latin-1")))
    assert cli("fit", recording, "--generations", 0, "--out", "here").status == 0
    assert evosynth.load_result("here").name == r"\udce9"


def test_a_terminal_without_ipa_still_gets_the_output():
    command = [sys.executable, "-m", "evosynth", "targets"]
    assert b"man-iy" in subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "ascii"})


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "either a recording or --formants"),
        ("es-a --formants 120,500,1500,2500", "either a recording or --formants"),
        ("--formants 120,1500,500,2500", "out of order"),
        ("--formants 120,abc,1500,2500", "four numbers"),
        ("--formants 120,nan,1500,2500", "four numbers"),
        ("--formants 500,1500,2500", "four numbers"),
        ("--formants 0.12,0.5,1.5,2.5", "F0 in hertz"),
        ("missing.wav", "missing.wav"),
        ("es-a --start 5", "outside"),
        ("man-iy --at 0.1", "only to a recording"),
        ("es-a --speaker bass", "no speaker"),
        ("es-a --fix Maseter=0", "did you mean Masseter"),
        ("es-a --fix Masseter", "MUSCLE=VALUE"),
        ("es-a --bound all=1:0", "out of order"),
        ("es-a --duration 60", "duration"),
        ("es-a --seed x", "--seed"),
    ],
)
def test_bad_input_gets_one_sentence_and_leaves_nothing(refusal, arguments, cause):
    assert cause in refusal("fit", *arguments.split())
    assert not list(Path().iterdir())
