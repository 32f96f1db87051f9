import dataclasses

import numpy as np
import pandas as pd
import parselmouth
import pytest
from parselmouth.praat import call

from evosynth import load_result
from evosynth.copysynth.continuum import continuum
from evosynth.report.continuum import save_continuum
from evosynth.voice.shape import SHAPING

LABELS = ('b"it_ɪ', "\\FI50%")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("continuum") / "bit à bet"
    found = continuum("man-ih", (120, 560, 1750, 2480), steps=4, duration=0.16, jobs=1)
    save_continuum(found, folder, labels=LABELS)
    return found, folder


def test_steps_are_even_and_alike_as_measured_on_their_wavs(made):
    _, folder = made
    table = pd.read_csv(folder / "results.csv")
    sounds = [parselmouth.Sound(str(folder / wav)) for wav in table["wav"]]
    tracks = [sound.to_formant_burg(None, 5, table["ceiling"][0]) for sound in sounds]
    formants = np.array(
        [[call(t, "Get quantile", n, 0.04, 0.12, "hertz", 0.5) for n in (1, 2)] for t in tracks]
    )
    moves = np.diff(7 * np.arcsinh(formants / 650), axis=0)
    gaps = np.linalg.norm(moves, axis=1)
    assert gaps == pytest.approx(gaps.mean(), rel=0.2)
    assert (np.sign(moves) == [1, -1]).all()
    assert formants[[0, -1]] == pytest.approx(np.array([[392, 1993], [560, 1750]]), rel=0.03)
    assert table[["f1", "f2"]].to_numpy() == pytest.approx(formants, rel=0.005)
    pitches = [call(sound.to_pitch(), "Get quantile", 0, 0, 0.5, "Hertz") for sound in sounds]
    assert max(pitches) / min(pitches) < 1.03
    assert [sound.get_intensity() for sound in sounds] == pytest.approx([70] * 4, abs=0.05)
    assert len({sound.n_samples for sound in sounds}) == 1
    assert len({(folder / name / "vowel.Speaker").read_text() for name in table["id"]}) == 1


def test_praat_reads_the_experiment_and_finds_its_sounds(made, tmp_path):
    _, folder = made
    experiment = parselmouth.read(str(folder / "continuum.ExperimentMFC"))
    assert experiment.class_name == "ExperimentMFC"
    experiment.save_as_text_file(str(tmp_path / "read.txt"))
    lines = (tmp_path / "read.txt").read_text(encoding="utf-16").splitlines()
    fields = [tuple(part.strip() for part in line.split(" = ", 1)) for line in lines if " = " in line]
    head, tail = (dict(fields)[f"stimulusFileName{part}"].strip('"') for part in ("Head", "Tail"))
    names = [value[1:-1].replace('""', '"') for key, value in fields if key == "name" and value != '""']
    assert [parselmouth.Sound(str(folder / (head + name + tail))).n_samples for name in names[:4]] == [
        3528
    ] * 4
    assert names[4:] == list(LABELS)
    assert ("label", '"\\bsFI50\\% "') in fields


def test_the_psychopy_list_names_every_sound(made):
    found, folder = made
    conditions = pd.read_csv(folder / "conditions.csv")
    assert all(name.isidentifier() for name in conditions)
    assert [(folder / wav).read_bytes() for wav in conditions["stimulus"]] == [
        step.wav for step in found.steps
    ]


def test_uneven_or_backward_steps_are_reported(made):
    found, _ = made
    assert found.faults == []
    gapped, crossed = (
        " ".join(dataclasses.replace(found, steps=tuple(found.steps[i] for i in order)).faults)
        for order in ((0, 1, 3), (0, 2, 1, 3))
    )
    assert "uneven" in gapped and "steadily" not in gapped
    assert "steadily" in crossed


def test_muscle_steps_lie_evenly_between_two_fits_of_one_speaker(made, cli, tmp_path):
    found, folder = made
    ends = folder / "step-1", folder / "step-4"
    assert cli("continuum", *ends, "--steps", 3, "--space", "muscle", "--jobs", 1, "--out", "m").status == 0
    steps = [load_result(tmp_path / f"m/step-{number}") for number in (1, 2, 3)]
    genes, given = (np.array([list(s.genes.values()) for s in each]) for each in (steps, found.steps))
    assert genes[:, SHAPING] == pytest.approx(np.linspace(given[0], given[-1], 3)[:, SHAPING], abs=1e-6)
    assert {step.speaker for step in steps} == {found.steps[0].speaker}
    assert steps[0].achieved.f1 < steps[1].achieved.f1 < steps[2].achieved.f1
    assert steps[1].target.f1 is None and steps[1].error is None
    assert steps[1].achieved.f0 == pytest.approx(steps[1].target.f0, rel=0.015)


def test_another_request_does_not_replace_a_continuum(made, refusal):
    assert "different result" in refusal("continuum", "man-iy", "man-ih", "--out", made[1])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["man-iy", "man-iy"], "same F1 and F2"),
        (["man-iy", "missing.wav"], "missing.wav"),
        (["man-iy", "120,500,1500"], "four numbers"),
        (["man-iy", "man-ih", "--steps", 1], "number of steps"),
        (["man-iy", "man-ih", "--steps", 10**6], "number of steps"),
        (["man-iy", "man-ih", "--space", "mel"], "bark or muscle"),
        (["man-iy", "man-ih", "--f0", 300], "F1 of man-iy"),
        (["man-iy", "man-ih", "--labels", "one"], "two different texts"),
    ],
)
def test_bad_requests_are_refused(refusal, arguments, cause):
    assert cause in refusal("continuum", *arguments)
