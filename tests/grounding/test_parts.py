import numpy as np
import pytest
from PIL import Image

from evosynth.analysis.audio import Audio
from evosynth.grounding.evaluation import evaluate_grounding
from evosynth.grounding.generator import things_in
from evosynth.grounding.language import coin_words
from evosynth.grounding.model import GroundModel
from evosynth.grounding.pictures import Canvas, choose_canvas, read_picture
from evosynth.grounding.ranking import recall
from evosynth.grounding.scenes import draw_scene
from evosynth.grounding.speech import log_mel


def test_random_vectors_score_the_stated_chance():
    rng = np.random.default_rng(0)
    scores = recall(rng.normal(size=(3000, 64)), rng.normal(size=(600, 64)), np.arange(3000) % 600)
    for rate in (scores.speech_to_image[10], scores.image_to_speech[10]):
        assert rate.chance == pytest.approx(1 / 60, rel=0.02)
        assert rate.score == pytest.approx(rate.chance, abs=0.012)


def test_a_listener_who_confuses_words_that_begin_alike_shows_a_competitor_effect(tmp_path, monkeypatch):
    names, axes = ("cat", "cap", "dog"), np.eye(3)
    rows = [f"{name}{k},{name}{k},{name}\n" for name in names for k in range(10)]
    for row in rows:
        (tmp_path / row.split(",")[0]).touch()
    (tmp_path / "pairs.csv").write_text("audio,image,words\n" + "".join(rows))
    (tmp_path / "words.csv").write_text("audio,word,Kind\ncat0,Cat,animal\ncap0,cap,thing\ndog0,dog,animal\n")

    class Listener(GroundModel):
        def see_files(self, paths, *_):
            return axes[[names.index(path.name[:3]) for path in paths]]

        hear_files = see_files

        def hear(self, clips):
            return axes[[0 if clip[0] == 1 and len(clip) < 8 else clip[0] for clip in clips]]

    monkeypatch.setattr(
        "evosynth.grounding.evaluation.read_clip", lambda path, rate: [names.index(path.name[:3])] * 8
    )
    listener = Listener(type("Record", (), {"rate": 8000}), None, None, None)
    words = evaluate_grounding(listener, tmp_path / "pairs.csv", words=tmp_path / "words.csv").words
    early = words.gating[0]
    assert (early.precision.score, early.precision.chance) == pytest.approx((2 / 3, 1 / 3))
    assert (early.competitors.score, early.competitors.chance) == (1, 0.5)
    assert (words.precision.score, list(words.by_cohort), list(words.by_class["Kind"])) == (
        1,
        [0, 1],
        ["animal", "thing"],
    )


def test_a_picture_reads_alike_in_any_mode_and_size(tmp_path):
    grey = np.full((20, 40), 255, np.uint8)
    grey[5:15, 5:20] = 60
    plain = Image.fromarray(grey)
    forms = [
        plain.convert("P"),
        plain.convert("RGB"),
        Image.fromarray(grey.astype(np.uint16) * 257),
        plain.resize((400, 200), 0),
    ]
    forms.append(Image.fromarray(np.dstack([np.full_like(grey, 60), 255 * (grey == 60).astype(np.uint8)])))
    for picture in forms:
        picture.save(tmp_path / "form.png")
        pixels = read_picture(tmp_path / "form.png", Canvas(20, 60, 1))[..., 0]
        assert np.abs(pixels - np.pad(grey, ((0, 0), (10, 10)), "edge").astype(int)).mean() < 2


def test_the_canvas_keeps_small_pictures_and_reduces_large_ones():
    assert choose_canvas([(28, 56, False), (28, 84, False)] * 5, 64) == Canvas(28, 84, 1)
    assert choose_canvas([(300, 1200, True)], 64) == Canvas(32, 128, 3)


def test_shapes_are_separate_things_and_a_busy_picture_is_one():
    rng = np.random.default_rng(0)
    assert len(list(things_in(np.asarray(draw_scene([("red", "cross"), ("yellow", "circle")], rng))))) == 2
    assert len(list(things_in(rng.integers(256, size=(40, 60, 3), dtype=np.uint8)))) == 1


def test_the_spectrum_does_not_depend_on_rate_level_or_silence():
    def chirp(rate):
        return np.sin(2 * np.pi * 3000 * (np.arange(rate // 2) / rate) ** 2) * np.hanning(rate // 2)

    one, other = (
        log_mel(Audio(chirp(8000), 8000), 8000),
        log_mel(Audio(np.pad(chirp(44100), 44100) / 50, 44100), 8000),
    )
    assert np.array_equal(one.argmax(axis=1), other.argmax(axis=1))
    np.testing.assert_allclose(one.max(axis=1), other.max(axis=1), atol=0.1)


def test_three_vowels_are_enough_for_eight_different_words():
    words = coin_words(3, 8, np.random.default_rng(0))
    assert len(set(words)) == 8
    assert np.diff(words).all()
