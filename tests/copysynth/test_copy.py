import json
import shutil

import numpy as np
import parselmouth
import pytest
import soundfile
from parselmouth.praat import call
from scipy.signal import lfilter

import evosynth
from evosynth.analysis import likeness
from evosynth.analysis.audio import Audio, read_audio
from evosynth.common.shipped import shipped_folder
from evosynth.copysynth import pieces
from evosynth.copysynth.reading import wav_samples
from evosynth.copysynth.utterance import find_utterance
from evosynth.voice.shape import POSSIBLE_WITHIN, genes_to_tract

SKY = shipped_folder("targets") / "words/sky.ogg"
WORD = {"start": 0.3, "end": 0.85}
RATE = 16000


@pytest.fixture(scope="module")
def copied(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copy")
    recording = shutil.copy(SKY, folder / "sky é.ogg")
    grid = call("Create TextGrid", 0, soundfile.info(SKY).duration, "words", "")
    call(grid, "Set interval text", 1, 1, "<sky>")
    grid.save(str(folder / "sky é.TextGrid"))
    result = evosynth.copy(recording, **WORD, generations=3, jobs=1)
    evosynth.save(result, folder / "out")
    return result, folder / "out"


def levels(audio):
    return likeness.band_levels(audio, audio.start + np.arange(0.02, audio.duration - 0.02, 0.0125))


def test_the_copy_has_the_hiss_the_silence_and_the_vowel_of_the_word(copied):
    result, _ = copied
    original, copy = levels(read_audio(SKY, **WORD)), levels(Audio(wav_samples(result.wav), 22050))
    original, copy = (np.maximum(each, each.max() - 55) for each in (original, copy))
    assert np.corrcoef(original.ravel(), copy.ravel())[0, 1] > 0.85
    wanted, found = result.tracks.hertz[..., 0]
    assert np.nanmedian(np.abs(12 * np.log2(found / wanted))) < 0.5
    assert (np.isnan(wanted) == np.isnan(found)).mean() > 0.8
    assert 0.2 < np.isnan(found).mean() < 0.8


def test_the_sound_is_praats_own_with_one_stated_filter(copied):
    result, folder = copied
    record = json.loads((folder / "result.json").read_text(encoding="utf-8"))
    parselmouth.praat.run_file(str(folder / "speech.praat"))
    assert (folder / "remade.wav").read_bytes() == (folder / "speech.wav").read_bytes() == result.wav
    assert 0 < record["high_pass"] <= 60
    assert (folder / "speech.praat").read_text().count("Filter") == 1
    assert evosynth.load_result(folder).recipe.files() == result.recipe.files()


def test_the_genes_stay_in_range_and_the_tract_possible(copied):
    result, _ = copied
    genes = result.recipe.artword.genes_at(np.arange(0, result.trim + result.duration, 0.003))
    assert np.abs(genes).max() <= 1
    assert genes_to_tract(genes, result.speaker).tangle.max() <= POSSIBLE_WITHIN
    assert [label.name for label in result.labels] == ["<sky>"]


def test_a_stopped_copy_goes_on_and_gives_the_same_bytes_at_any_jobs(copied, tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "_PIECE", (0.2, 0.3))
    options = {**WORD, "speaker": copied[0].speaker, "generations": 0}
    steps = []

    def stop_after_one(stage, done, total):
        if stage == "Copying":
            steps.append(done)
            if done == 1 and len(steps) == 2:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evosynth.copy(SKY, **options, jobs=1, checkpoint=tmp_path / "kept.json", progress=stop_after_one)
    resumed = evosynth.copy(
        SKY, **options, jobs=1, checkpoint=tmp_path / "kept.json", progress=stop_after_one
    )
    assert steps[:3] == [0, 1, 1]
    assert resumed.wav == evosynth.copy(SKY, **options, jobs=2).wav
    with pytest.raises(evosynth.EvosynthError, match="not the checkpoint of this copy"):
        evosynth.copy(SKY, **options, seed=1, checkpoint=tmp_path / "kept.json")


def test_the_command_writes_the_folder_and_keeps_no_checkpoint(copied, cli, tmp_path):
    outcome = cli("copy", SKY, "--start", 0.3, "--end", 0.6, "--speaker", copied[1], "--generations", 0)
    names = {path.name for path in (tmp_path / "out/sky-copy").glob("[!.]*")}
    assert outcome.status == 0
    assert {
        "speech.wav",
        "speech.Artword",
        "speech.Speaker",
        "speech.praat",
        "result.json",
        "report.html",
    } <= names
    assert "checkpoint.json" not in names


def melody(chord):
    times = np.arange(RATE // 3) / RATE
    notes = [
        sum(np.sin(2 * np.pi * root * ratio * k * times) / k for ratio in chord for k in range(1, 7))
        * np.exp(-4 * times)
        for root in (262, 330, 392, 349, 294, 262)
    ]
    return 0.1 * np.concatenate(notes)


NOISE = np.random.default_rng(0).normal(0, 0.1, 2 * RATE)


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.zeros(RATE), "is silent"),
        (NOISE / 10_000, "is silent"),
        (NOISE, "only noise"),
        (lfilter([0.1], [1, -0.95], NOISE), "only noise"),
        (NOISE * np.hanning(len(NOISE)), "only noise"),
        (melody([1]), "music"),
        (melody([1, 1.25, 1.5]), "music"),
        (np.tile(NOISE, 16), "0.08 to 30 s; choose a part"),
    ],
    ids=range(8),
)
def test_what_is_not_speech_is_refused_at_once(refusal, tmp_path, samples, cause):
    soundfile.write(tmp_path / "x.wav", samples, RATE)
    assert cause in refusal("copy", "x.wav")
    assert not (tmp_path / "out").exists()


def test_a_whisper_is_not_taken_for_noise():
    sound = parselmouth.Sound(*soundfile.read(SKY)).convert_to_mono().resample(RATE)
    hiss = parselmouth.Sound(np.random.default_rng(0).normal(size=sound.n_samples), RATE)
    whisper = call([call(sound, "To LPC (burg)", 14, 0.01, 0.005, 50), hiss], "Filter", True).values[0]
    assert find_utterance((whisper / np.abs(whisper).max(), RATE)).voiced.mean() < 0.2
