import io

import numpy as np
import parselmouth
import pytest
import soundfile
from evosynth.evolution.judging import UNVOICED, fit_error, shortfalls
from evosynth.evolution.search import effort_of
from evosynth.evolution.seeding import DISTINCT, shape_distance
from parselmouth.praat import call

import evosynth
from evosynth.copysynth.reading import Reading, listen

SCHWA = (120, 500, 1500, 2500)


def plain_praat(result):
    samples, rate = soundfile.read(io.BytesIO(result.wav))
    sound = parselmouth.Sound(samples, rate)
    middle = sound.duration / 4, 3 * sound.duration / 4
    formant = call(sound, "To Formant (burg)", 0, 5, result.ceiling, 0.025, 50)
    f0 = call(call(sound, "To Pitch", 0, 60, 600), "Get quantile", *middle, 0.5, "Hertz")
    return np.array([f0, *(call(formant, "Get quantile", n, *middle, "hertz", 0.5) for n in (1, 2, 3))])


def genes_of(result):
    return np.array(list(result.genes.values()))


@pytest.mark.parametrize("name", ["man-iy", "man-er", "woman-aa", "child-eh", "es-o"])
def test_copy_matches_and_the_report_is_what_plain_praat_hears(name):
    result = evosynth.fit(name)
    heard = plain_praat(result)
    assert result.status == "matched"
    assert heard == pytest.approx(result.achieved.hertz, rel=0.003)
    assert heard[1:] == pytest.approx(result.target.hertz[1:], rel=0.03)
    assert abs(12 * np.log2(heard[0] / result.target.f0)) < 1
    assert all(result.genes[muscle] == 0 for muscle in result.inert)
    assert np.abs(genes_of(result)).max() <= 1


def test_wav_is_trimmed_centred_faded_and_unclipped():
    samples, rate = soundfile.read(io.BytesIO(evosynth.fit(SCHWA).wav))
    assert (rate, len(samples)) == (22050, 8820)
    assert np.abs(samples).max() == pytest.approx(0.9, abs=0.001)
    assert abs(samples.mean()) < 0.005
    assert np.abs(samples[[0, -1]]).max() < 0.001
    assert samples[300:1000].std() == pytest.approx(samples[-1000:-300].std(), rel=0.2)


def test_seed_decides_the_bytes_at_any_jobs():
    first, again, other = (
        evosynth.fit(SCHWA, seed=s, jobs=j, generations=2) for s, j in [(5, 1), (5, 2), (6, 1)]
    )
    assert first == again
    assert first.genes != other.genes


def test_praat_engine_runs_the_same_search():
    result = evosynth.fit(SCHWA, engine="praat", generations=1, duration=0.15, jobs=1)
    assert result.error < 0.02
    assert result.settings["engine"] == "praat"


def test_pitch_beyond_a_chosen_speaker_is_called_approximate():
    result = evosynth.fit((330, 700, 1200, 2600), speaker="male", generations=0, duration=0.1)
    assert (result.speaker.name, result.status) == ("male", "approximate")
    assert "semitones too low" in result.reason


def test_bite_block_and_bounds_hold():
    result = evosynth.fit(SCHWA, fix={"masseter": -0.4, "Mylohyoid": 0}, bounds={"all": (0, 1)})
    others = {name: value for name, value in result.genes.items() if name != "Masseter"}
    assert (result.genes["Masseter"], result.genes["Mylohyoid"], result.status) == (-0.4, 0, "matched")
    assert min(others.values()) >= 0


def test_effort_costs_activity():
    free, thrifty = (evosynth.fit("man-ae", effort=effort) for effort in (0, 3))
    assert effort_of(genes_of(thrifty)) < 0.8 * effort_of(genes_of(free))


def test_alternatives_have_other_shapes_and_the_same_formants():
    result = evosynth.fit(SCHWA, articulations=3)
    fits = [result, *result.alternatives]
    assert [(each.status, each.speaker) for each in fits] == [("matched", result.speaker)] * 3
    for count in (1, 2):
        assert (
            shape_distance(genes_of(fits[count])[None], [genes_of(each) for each in fits[:count]]) >= DISTINCT
        )


@pytest.mark.parametrize(
    "samples", [np.zeros(3000), np.full(3000, np.nan), np.random.default_rng(0).normal(size=3000)]
)
def test_silence_nan_and_noise_have_no_formants(samples):
    reading = listen(samples, ceilings=[5000] * 3, near_f0=120)
    assert np.isnan(reading.formants).all()
    assert fit_error(reading, np.array(SCHWA), np.array(SCHWA[1:])) == UNVOICED


@pytest.mark.parametrize(
    ("change", "tube", "reason"),
    [
        ({"roughness": 0.3}, SCHWA[1:], "rough"),
        ({"wobble": 0.5}, SCHWA[1:], "unsteady"),
        ({"formants": np.array([SCHWA[1:], (500, 900, 1500), SCHWA[1:]])}, SCHWA[1:], "neighbouring"),
        ({}, (500, 2500, 3500), "not a resonance"),
    ],
)
def test_exact_but_unreal_match_loses_to_a_real_one_that_is_slightly_off(change, tube, reason):
    target, tube = np.array(SCHWA), np.array(tube)
    exact = Reading(120, np.tile(target[1:], (3, 1)), flutter=0, roughness=0, wobble=0, swell=0)
    real, unreal = exact._replace(formants=exact.formants * 1.02), exact._replace(**change)
    assert fit_error(real, target, target[1:]) < fit_error(unreal, target, tube)
    assert shortfalls(real, target, target[1:]) == []
    assert reason in shortfalls(unreal, target, tube)[0]
