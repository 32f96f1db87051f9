import shutil
from pathlib import Path

import pytest

from evosynth.common.folders import OutputFolder
from evosynth.common.shipped import shipped_folder

QUICK = ["--generations", 0, "--duration", 0.1, "--jobs", 1]


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_no_command_replaces_the_fit_that_it_reads(cli, refusal):
    assert cli("fit", "es-a", "--out", "out/vowel", *QUICK).status == 0
    before = contents()
    for command in (
        ["fit", "out/vowel/vowel.wav"],
        ["ga", "out/vowel/vowel.wav", "--out", "out/vowel"],
        ["continuum", "out/vowel", "man-iy", "--steps", 3, "--out", "out/vowel"],
        ["glide", "--through", "out/vowel", "man-iy", "--out", "out/vowel"],
    ):
        assert "would replace the input out" in refusal(*command, "--overwrite")
    assert contents() == before


def test_a_language_does_not_replace_the_experiment_that_it_reads(cli, refusal):
    assert cli("emerge", "imitation", "--agents", 5, "--out", "game").status == 0
    assert "would replace the input game" in refusal(
        "ground", "language", "game", "--out", "game", "--overwrite"
    )


@pytest.mark.parametrize("out", ["man-aa", "male"])
def test_a_folder_named_after_a_target_or_a_speaker_is_no_input(cli, out):
    with OutputFolder(out, "earlier").staged() as stage:
        (stage / "result.json").touch()
    brief = ["--population", 2, "--generations", 0, "--duration", 0.2, "--jobs", 1]
    assert cli("ga", "man-aa", "--speaker", "male", "--out", out, "--overwrite", *brief).status == 0


def test_a_study_does_not_replace_a_recording_that_its_file_names(refusal):
    with OutputFolder("out", "earlier").staged() as stage:
        (stage / "runs").mkdir()
        shutil.copy(shipped_folder("targets") / "es-a.ogg", stage / "runs/a.ogg")
    Path("study.toml").write_text('targets = [{ file = "out/runs/a.ogg" }]\n[configurations.one]\n')
    assert "would replace the input out/runs/a.ogg" in refusal(
        "study", "study.toml", "--out", "out", "--overwrite"
    ).replace("\\", "/")
