import json
import shutil

import msgspec
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from evosynth.grounding.evaluation import evaluate_grounding
from evosynth.grounding.model import load_grounding, read_clip
from evosynth.grounding.scenes import COLOURS, SHAPES
from evosynth.grounding.training import CHECKPOINT_EVERY, train_grounding
from evosynth.report.grounding import write_training_page


def test_words_of_the_unwritten_language_are_recognised_in_a_new_voice(cli, language, trained):
    outcome = cli(
        "ground",
        "evaluate",
        trained[0],
        language / "test.csv",
        "--words",
        language / "words.csv",
        "--json",
        "--out",
        "scores",
    )
    scores = json.loads(outcome.out)
    words = scores["words"]
    assert words["precision"]["score"] > words["precision"]["chance"] + 0.2
    assert set(words["by_class"]["class"]) == {"colour", "shape"}
    assert words["gating"][0]["precision"]["score"] < words["precision"]["score"]
    assert (
        scores["recall"]["speech_to_image"]["10"]["score"]
        > 3 * scores["recall"]["speech_to_image"]["10"]["chance"]
    )


def test_search_lists_pictures_that_show_the_word(cli, language, trained):
    query = language / "words" / "red-2.wav"
    found = json.loads(
        cli("ground", "search", trained[0], query, "--images", language / "test", "--json").out
    )
    table = pd.read_csv(language / "test.csv")
    red = {(language / image).as_posix() for image in table.image[table.words.str.contains("red")]}
    assert len(found[str(query)]) == 10
    assert set(found[str(query)]) <= red


def test_drawings_have_the_colour_that_was_said(cli, language, trained):
    recordings = [language / "words" / f"{colour}-2.wav" for colour in ("red", "blue")]
    paths = cli("ground", "imagine", trained[0], *recordings).out.splitlines()
    red, blue = (np.asarray(Image.open(path))[:, :112].mean(axis=(0, 1)) for path in paths)
    assert red[0] > red[2] + 10
    assert blue[2] > blue[0] + 10


def test_an_interrupted_training_resumes_to_the_same_weights_at_other_jobs(
    language, settings, trained, tmp_path
):
    steps = []

    def interrupt(stage, done, total):
        if stage == "Training" and done == CHECKPOINT_EVERY + 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_grounding(language / "train.csv", tmp_path, settings, jobs=2, progress=interrupt)
    train_grounding(
        language / "train.csv", tmp_path, settings, jobs=2, progress=lambda *report: steps.append(report)
    )
    assert min(done for stage, done, _ in steps if "training" in stage.lower()) == CHECKPOINT_EVERY
    with np.load(tmp_path / "weights.npz") as resumed, np.load(trained[0] / "weights.npz") as unbroken:
        assert all(np.array_equal(resumed[name], unbroken[name]) for name in unbroken)


def test_overwrite_trains_again_and_the_old_model_stays_until_then(language, settings, trained, tmp_path):
    out = shutil.copytree(trained[0], tmp_path / "model")
    weights = (out / "weights.npz").read_bytes()

    def interrupt(stage, done, total):
        if stage == "Training":
            raise KeyboardInterrupt

    brief = msgspec.structs.replace(settings, steps=2)
    for asked in (settings, brief):
        with pytest.raises(KeyboardInterrupt):
            train_grounding(language / "train.csv", out, asked, overwrite=True, jobs=1, progress=interrupt)
        assert (out / "weights.npz").read_bytes() == weights
    for damaged in ("checkpoint.npz", "weights.npz", ".evosynth.json"):
        (out / damaged).write_text("damaged")
        train_grounding(language / "train.csv", out, brief, overwrite=True, jobs=1)
        assert load_grounding(out).record.settings.steps == 2


def test_what_a_model_makes_never_replaces_it(language, trained, refusal):
    model = shutil.copytree(trained[0], "model")
    for command, source in (("evaluate", "test.csv"), ("imagine", "test/0.wav")):
        assert "would replace" in refusal(
            "ground", command, model, language / source, "--out", model, "--overwrite"
        )
    assert load_grounding(model).record == trained[1].model.record


def test_a_recording_is_heard_alike_whatever_is_packed_beside_it(language, trained):
    model = trained[1].model
    clips = [read_clip(language / "test" / f"{number}.wav", model.record.rate) for number in range(60)]
    np.testing.assert_allclose(model.hear(clips)[[1, 59]], model.hear([clips[1], clips[59]]), atol=1e-4)


def test_a_flickr8k_folder_is_learnt_from_precomputed_features(language, settings, refusal, tmp_path, shown):
    for name in ("flickr_audio/wavs", "Flicker8k_Dataset", "Flickr8k_text", "features"):
        (tmp_path / name).mkdir(parents=True)
    lines = []
    for number, words in enumerate(pd.read_csv(language / "test.csv").words[:60]):
        shutil.copy(
            language / "test" / f"{number}.wav", tmp_path / "flickr_audio" / "wavs" / f"{number}_0.wav"
        )
        Image.new("RGB", (50 + number, 40)).save(tmp_path / "Flicker8k_Dataset" / f"{number}.jpg")
        np.save(
            tmp_path / "features" / f"{number}.npy",
            [word in words for word in (*COLOURS, *SHAPES)],
        )
        lines.append(f"{number}_0.wav {number}.jpg #0\n")
    (tmp_path / "flickr_audio" / "wav2capt.txt").write_text("".join(lines))
    for split, numbers in (("train", range(40)), ("test", range(40, 60))):
        (tmp_path / "Flickr8k_text" / f"Flickr_8k.{split}Images.txt").write_text(
            "".join(f"{n}.jpg\n" for n in numbers)
        )
    brief = msgspec.structs.replace(settings, steps=80)
    model = train_grounding(tmp_path, tmp_path / "model", brief, features=tmp_path / "features").model
    evaluation = evaluate_grounding(model, tmp_path, features=tmp_path / "features")
    recall = evaluation.recall
    assert shown(evaluation)[0].lines[0].get_ydata()[1] == recall.speech_to_image[5].score
    assert (model.record.pairs, recall.images) == (40, 20)
    assert recall.speech_to_image[5].score > 2 * recall.speech_to_image[5].chance
    assert "--features" in refusal("ground", "evaluate", tmp_path / "model", tmp_path)


def test_the_page_shows_the_examples(trained, open_page, shown):
    assert list(shown(trained[1])[0].lines[0].get_ydata()) == list(trained[1].model.record.losses)
    write_training_page(trained[1])
    page = open_page(trained[0] / "report.html")
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 36


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("gone.wav,1.png", "there is no file"),
        ("1.png,1.png", "1.png is not "),
        ("1.wav,1.wav", "1.wav cannot be read"),
    ],
)
def test_a_bad_file_is_reported_with_its_row_before_training(refusal, language, tmp_path, row, message):
    for name in ("0.wav", "0.png", "1.wav", "1.png"):
        shutil.copy(language / "test" / name, tmp_path)
    (tmp_path / "pairs.csv").write_text(f"audio,image\n0.wav,0.png\n{row}\n")
    sentence = refusal("ground", "train", "pairs.csv")
    assert "pairs.csv, line 3" in sentence
    assert message in sentence
    assert not (tmp_path / "out").exists()
