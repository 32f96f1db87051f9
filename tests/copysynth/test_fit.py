import io
from dataclasses import replace
from functools import cache

import msgspec
import numpy as np
import parselmouth
import pytest
import soundfile
from parselmouth.praat import call

import evosynth
from evosynth.analysis import likeness
from evosynth.analysis.audio import Audio, read_audio
from evosynth.common.shipped import shipped_folder
from evosynth.copysynth.controls import TRACT, genes_to_controls
from evosynth.copysynth.objective import DISTINCT
from evosynth.copysynth.reading import read_vowel, wav_samples
from evosynth.copysynth.speaking import perform
from evosynth.copysynth.target import find_target
from evosynth.copysynth.verdict import steady_result
from evosynth.voice.muscles import Artword, settings_to_genes
from evosynth.voice.shape import POSSIBLE_WITHIN, genes_to_articulators, genes_to_tract

SCHWA = (120, 500, 1500, 2500)


def plain_praat(result):
    samples, rate = soundfile.read(io.BytesIO(result.wav))
    sound = parselmouth.Sound(samples, rate)
    middle = sound.duration / 4, 3 * sound.duration / 4
    formant = call(sound, "To Formant (burg)", 0, 5, result.ceiling, 0.025, 50)
    f0 = call(call(sound, "To Pitch", 0, 60, 600), "Get quantile", *middle, 0.5, "Hertz")
    return np.array([f0, *(call(formant, "Get quantile", n, *middle, "hertz", 0.5) for n in (1, 2, 3))])


fitted = cache(evosynth.fit)


def genes_of(result):
    return np.array(list(result.genes.values()))


@pytest.mark.parametrize("name", ["man-iy", "man-er", "woman-aa", "child-eh", "es-o"])
def test_copy_matches_and_the_report_is_what_plain_praat_hears(name):
    result = fitted(name)
    heard = plain_praat(result)
    assert result.status == "matched"
    assert heard == pytest.approx(result.achieved.hertz, rel=0.003)
    assert heard[1:] == pytest.approx(result.target.hertz[1:], rel=0.03)
    assert abs(12 * np.log2(heard[0] / result.target.f0)) < 1
    assert all(result.genes[muscle] == 0 for muscle in result.inert)
    assert np.abs(genes_of(result)).max() <= 1
    assert genes_to_tract(genes_of(result), result.speaker).impossibility <= POSSIBLE_WITHIN
    assert 0.7 <= result.speaker.size <= 1.25


def test_wav_is_trimmed_centred_faded_and_unclipped():
    samples, rate = soundfile.read(io.BytesIO(fitted(SCHWA).wav))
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
    options = {"speaker": fitted(SCHWA).speaker, "generations": 2, "duration": 0.1}
    free, thrifty = (evosynth.fit("man-ae", effort=effort, **options) for effort in (0, 3))
    efforts = [(genes_to_controls(genes_of(each), 1.0)[TRACT] ** 2).sum() for each in (free, thrifty)]
    assert efforts[1] < 0.8 * efforts[0]


def test_alternatives_have_other_shapes_and_the_same_formants():
    result = evosynth.fit(SCHWA, articulations=3, generations=4, duration=0.15)
    fits = [result, *result.alternatives]
    assert [(each.status, each.speaker) for each in fits] == [("matched", result.speaker)] * 3
    widths = (
        genes_to_tract(np.array([genes_of(each) for each in fits]), result.speaker).widths
        / result.speaker.size
    )
    assert np.sqrt(((widths - np.roll(widths, 1, axis=0)) ** 2).mean(axis=1)).min() >= DISTINCT


def test_i_is_high_front_and_spread_and_u_is_back_and_rounded_in_one_body():
    i = fitted("man-iy")
    others = (evosynth.fit(name, speaker=i.speaker, generations=3) for name in ("man-uw", "man-aa"))
    (_, _, _, forward, up, _, rounding) = genes_to_articulators(
        np.array([genes_of(each) for each in (i, *others)])
    ).T
    assert forward[0] > forward[1] + 3
    assert up[0] > up[2] + 3
    assert rounding[1] > max(rounding[0], 0) + 0.2


def test_a_label_guides_rounding_and_the_velum():
    speaker = fitted(SCHWA).speaker
    spread, rounded, nasal = (
        evosynth.fit((120, 420, 1550, 2400), label=label, speaker=speaker, generations=1)
        for label in ("ɘ", "ø", "ɛ̃")
    )
    assert spread.genes["OrbicularisOris"] < 0.1 < 0.2 < rounded.genes["OrbicularisOris"]
    assert nasal.genes["LevatorPalatini"] < 0.64 < 0.7 < spread.genes["LevatorPalatini"]


def test_a_copy_has_the_spectrum_of_its_recording_and_measures_like_it():
    result, recording = fitted("es-o"), read_audio(shipped_folder("targets") / "es-o.ogg")
    copy = Audio(wav_samples(result.wav), 22050)
    levels = (
        likeness.steady_levels(recording, result.measurement.at),
        likeness.steady_levels(copy, copy.duration / 2),
    )
    assert result.likeness.distance == pytest.approx(likeness.spectral_distance(*levels), abs=0.1)
    assert result.likeness.distance < 4
    assert np.abs(result.likeness.copy.decibels - result.likeness.original.decibels)[:2].max() < 4
    assert result.ceiling == result.measurement.ceiling


def test_a_recording_may_be_in_memory():
    sound = parselmouth.Sound(*soundfile.read(io.BytesIO(fitted(SCHWA).wav)))
    one, other = (
        evosynth.fit(each, generations=0, duration=0.1) for each in (sound, (sound.values[0], 22050))
    )
    assert one.wav == other.wav
    assert one.target.hertz == pytest.approx(SCHWA, rel=0.04)


def test_a_result_whose_genes_were_changed_is_not_saved_with_its_old_sound(tmp_path):
    result = msgspec.structs.replace(fitted(SCHWA), genes=dict(fitted(SCHWA).genes))
    evosynth.save(result, tmp_path / "kept")
    result.genes["Masseter"] = 0.5
    record = tmp_path / "kept/result.json"
    record.write_text(record.read_text().replace('"Vocalis": 0.0', '"Vocalis": 0.5'))
    for changed in (result, evosynth.load_result(tmp_path / "kept")):
        with pytest.raises(evosynth.EvosynthError, match="no longer match its sound"):
            evosynth.save(changed, tmp_path / "changed")
    assert not (tmp_path / "changed").exists()


@pytest.mark.parametrize(
    "samples", [np.zeros(3000), np.full(3000, np.nan), np.random.default_rng(0).normal(size=3000)]
)
def test_silence_nan_and_noise_have_no_formants(samples):
    assert np.isnan(read_vowel(samples, ceilings=[5000] * 3, near_f0=120).formants).all()


@pytest.mark.parametrize(
    ("muscles", "target", "reason"),
    [
        ({"Interarytenoid": -0.5}, SCHWA, "not voiced"),
        ({"OrbicularisOris": -1}, SCHWA, "impossible"),
        ({}, (140, 500, 1500, 2500), "semitones too low"),
        ({}, (120, 500, 1650, 2500), "F2 is"),
        ({}, "es-i", "the spectrum is"),
    ],
)
def test_the_verdict_names_what_is_wrong(muscles, target, reason):
    good = fitted(SCHWA)
    artword = Artword.steady(settings_to_genes(good.genes | muscles), duration=0.25)
    said = perform(artword, good.speaker, trim=good.trim, seed=0, breath=good.breath)
    result = steady_result(said, replace(find_target(target), chosen_ceiling=good.ceiling))
    assert result.status == "approximate"
    assert reason in result.reason
