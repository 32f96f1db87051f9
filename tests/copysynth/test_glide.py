import io
import json

import numpy as np
import parselmouth
import pytest
import soundfile
from scipy.signal import lfilter

from evosynth import EvosynthError, load_result, save
from evosynth.analysis import likeness
from evosynth.analysis.audio import Audio, wav_bytes
from evosynth.copysynth.contour import contour_through, recorded_contour
from evosynth.copysynth.glide import glide
from evosynth.copysynth.reading import wav_samples
from evosynth.copysynth.settings import GlideSettings
from evosynth.copysynth.speaking import Performance
from evosynth.copysynth.target import find_target
from evosynth.copysynth.tracking import moving_result
from evosynth.voice.shape import POSSIBLE_WITHIN, genes_to_tract
from evosynth.voice.speakers import RATE

DURATION = 0.24
FIRST, LAST = np.array([135, 620, 1300, 2500]), np.array([115, 420, 1900, 2600])


def true_hertz(share):
    return FIRST + np.multiply.outer(share, LAST - FIRST)


def diphthong():
    """A pulse train through five resonators that move from FIRST to LAST."""
    hertz = true_hertz(np.linspace(0, 1, round(DURATION * RATE)))
    sound = lfilter([1], [1, -0.97], np.diff(np.floor(np.cumsum(hertz[:, 0]) / RATE), prepend=-1.0))
    radius = np.exp(-np.pi * 90 / RATE)
    for track in (*hertz[:, 1:].T, np.full(len(sound), 3500), np.full(len(sound), 4400)):
        before = earlier = 0.0
        for index, pull in enumerate(2 * radius * np.cos(2 * np.pi * track / RATE)):
            sound[index] = (1 - pull + radius**2) * sound[index] + pull * before - radius**2 * earlier
            before, earlier = sound[index], before
    sound -= sound.mean()
    return 0.5 * sound / np.abs(sound).max()


def measured(wav, ceiling, times):
    sound = parselmouth.Sound(*soundfile.read(io.BytesIO(wav)))
    pitch, formants = sound.to_pitch(0.01, 70, 400), sound.to_formant_burg(None, 5, ceiling)
    assert pitch.selected_array["frequency"].all()
    return np.array(
        [[pitch.get_value_at_time(t), *(formants.get_value_at_time(n, t) for n in (1, 2, 3))] for t in times]
    )


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("glide") / "añ ai.wav"
    soundfile.write(path, diphthong(), RATE)
    return path


@pytest.fixture(scope="module")
def copied(recording):
    result = glide(recording, start=0, end=DURATION, generations=3, jobs=1)
    save(result, recording.with_name("copy"))
    return result, recording.with_name("copy")


def test_the_copy_follows_the_movement_and_the_pitch(copied):
    result, _ = copied
    shares = np.array([0.2, 0.5, 0.8])
    errors = np.abs(measured(result.wav, result.ceiling, shares * DURATION) / true_hertz(shares) - 1)
    assert errors[:, 1:].mean() < 0.035
    assert errors[:, 0].max() < 0.04
    assert result.tracks.breaks == 0


def test_the_reported_error_is_that_of_the_delivered_wav(copied):
    result, _ = copied
    tracks = result.tracks
    found = measured(result.wav, result.ceiling, np.array(tracks.times)[tracks.counted])
    error = np.abs(found / tracks.hertz[0][tracks.counted] - 1)[:, 1:].mean()
    assert result.error == pytest.approx(error, abs=0.003)


def test_the_folder_makes_the_sound_again(copied):
    result, folder = copied
    parselmouth.praat.run_file(str(folder / "vowel.praat"))
    assert (folder / "remade.wav").read_bytes() == result.wav
    assert load_result(folder).tracks == result.tracks


def test_the_page_lays_the_copy_over_the_target(copied):
    page = (copied[1] / "report.html").read_text(encoding="utf-8")
    assert page.count('class="target-track"') == page.count('class="copy-track"') == 4


def test_the_copy_has_the_spectrum_of_the_recording_in_a_possible_tract(copied):
    result, _ = copied
    sounds = Audio(diphthong(), RATE), Audio(wav_samples(result.wav), RATE)
    distance = likeness.spectral_distance(*map(likeness.moving_levels, sounds))
    assert result.likeness.distance == pytest.approx(distance, abs=0.1)
    assert distance < 5
    genes = result.recipe.artword.genes_at(np.linspace(0, result.trim + DURATION, 100))
    assert genes_to_tract(genes, result.speaker).impossibility.max() <= POSSIBLE_WITHIN


def test_a_break_in_the_voice_is_noticed(recording, copied):
    contour = recorded_contour(recording, GlideSettings(), start=0, end=DURATION)
    whole, broken = diphthong(), diphthong()
    broken[2000:3400] = np.random.default_rng(0).normal(0, 0.01, 1400)
    result = copied[0]
    reasons = [
        moving_result(
            Performance(result.recipe, result.breath, wav_bytes(sound, RATE), True, result.recipe.artword),
            contour,
        ).reason
        for sound in (whole, broken, 0 * whole)
    ]
    assert reasons[0] == ""
    assert "the voice breaks" in reasons[1]
    assert reasons[2].startswith("the sound is not voiced")


def test_a_stretch_with_a_consonant_is_not_matched_as_a_vowel():
    vowel = diphthong()
    murmur = lfilter([0.002], [1, -1.9, 0.905], vowel)[2000:3500]
    result = glide(
        (np.concatenate([vowel[:3000], murmur, vowel[2000:]]), RATE), start=0, end=0.35, generations=0
    )
    assert result.status == "approximate"
    assert "consonant at 0.1" in result.reason and "`copy`" in result.reason


def test_a_cost_on_change_brings_postures_together(recording, copied):
    options = {
        "start": 0,
        "end": DURATION,
        "generations": 0,
        "speaker": copied[0].speaker,
        "fix": {"Sphincter": 0.25},
    }
    free, stiff = (
        glide(recording, smoothness=weight, **options).recipe.artword.genes for weight in (0.1, 30)
    )
    assert (stiff[:, 12] == 0.25).all()
    assert (np.diff(stiff[4:], 2, axis=0) ** 2).sum() < 0.8 * (np.diff(free[4:], 2, axis=0) ** 2).sum()


def test_vowels_are_joined_in_one_breath(cli, tmp_path):
    vowels = ["125,650,1200,2450", "man-ih", "120,480,950,2350"]
    outcome = cli("glide", "--through", *vowels, "--hold", 0.12, "--generations", 2, "--out", "joined")
    assert outcome.status == 0
    record = json.loads((tmp_path / "joined/result.json").read_text(encoding="utf-8"))
    centres = [(segment["start"] + segment["end"]) / 2 for segment in record["tracks"]["segments"]]
    found = measured((tmp_path / "joined/vowel.wav").read_bytes(), record["ceiling"], centres)
    wanted = [[125, 650, 1200, 2450], [136, 392, 1993, 2569], [120, 480, 950, 2350]]
    assert np.abs(found / wanted - 1).mean(axis=1).max() < 0.04


def test_a_stretched_utterance_keeps_its_proportions():
    contour = contour_through(
        [find_target("man-aa"), find_target("man-iy")], GlideSettings(duration=1.04, f0=100)
    )
    assert [(segment.start, segment.end) for segment in contour.segments] == [(0, 0.4), (0.64, 1.04)]
    assert contour.hertz[:, 0] == pytest.approx(100)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.wav"], "missing.wav"),
        (["man-aa"], "steady vowel"),
        (["man-aa", "man-iy"], "--through"),
        (["es-a", "--hold", 0.3], "--hold applies only to --through"),
        (["es-a", "--via-points", 1], "via-points"),
        (["--through", "man-aa"], "between 2 and"),
        (["--through", "man-aa", "man-iy", "--start", 0], "--start applies only to a recording"),
        (["--through", "man-aa", "man-iy", "--f0", 300], "F1 of man-iy"),
        (["--through", "man-aa", "man-iy", "--hold", 5], "limit is 10 s"),
        (["--through", "man-aa", "."], "no result.json"),
    ],
)
def test_bad_requests_are_refused(refusal, arguments, cause, tmp_path):
    assert cause in refusal("glide", *arguments)
    assert not (tmp_path / "out").exists()


def test_a_glide_cannot_be_one_of_several_steady_vowels(copied, refusal):
    assert "moving vowel" in refusal("glide", "--through", copied[1], "man-iy")


def test_formants_are_not_a_recording():
    with pytest.raises(EvosynthError, match="glide_through"):
        glide((120, 500, 1500, 2500))
