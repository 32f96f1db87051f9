import numpy as np
import pandas as pd
import pytest
import soundfile

import evosynth
from evosynth.common.errors import EvosynthError
from evosynth.corpus.normalising import normalised
from evosynth.corpus.reading import read_corpus
from evosynth.corpus.tokens import Selection

PHONES = ["sp", "AA1", "EY0", "T", "IY2", "OW1", "UW1"]
FORMANTS = ["f0", "f1", "f2", "f3"]


@pytest.fixture(scope="module")
def out(tmp_path_factory, record, annotate):
    root = tmp_path_factory.mktemp("tables")
    record(root / "corpus/ann.wav", "-ae-iou")
    annotate(root / "corpus/ann.TextGrid", {"phones": PHONES, "words": ["", ("eight", 0.6), ("iou", 0.6)]})
    record(root / "corpus/bob.wav", "ai--")
    annotate(root / "corpus/bob.TextGrid", {"phones": ["a", "i", "", "u"]})
    result = evosynth.batch(root / "corpus", root / "out", measure_only=True, point=30, jobs=1)
    assert any("not normalised for bob:" in note for note in result.notes)
    return root / "out"


def read(path):
    return pd.read_csv(path, dtype={"stress": str}).fillna({"previous": "", "following": ""})


def test_a_row_has_the_tokens_context_its_measurement_and_its_own_sound(out):
    table, results = read(out / "measurements.csv"), read(out / "results.csv")
    assert table.loc[1, ["word", "previous", "following", "stress"]].tolist() == ["eight", "AA1", "T", "0"]
    np.testing.assert_array_equal(table[FORMANTS], results[[f"target_{name}" for name in FORMANTS]])
    assert table["at"][:7].tolist() == pytest.approx((table["start"] + 0.3 * table["duration"])[:7].tolist())
    assert table.loc[:6, ["h1_h2", "h1_h2_corrected", "h1_a3_corrected", "cpp", "hnr"]].notna().all(axis=None)
    assert table["b1"][:7].between(10, 500).all()
    assert table["reason"].notna().tolist() == [False] * 7 + [True]
    excerpt, rate = soundfile.read(out / table["original"][1])
    source = soundfile.read(out / table["file"][1])[0][round(0.4 * rate) : round(0.6 * rate)]
    assert np.corrcoef(excerpt, source)[0, 1] > 0.9999


def test_formants_are_normalised_within_a_talker_who_has_enough_vowels(out):
    table = read(out / "measurements.csv")
    for name in ("f1", "f2"):
        hertz = table[name][:5].to_numpy()
        lobanov, nearey = (hertz - hertz.mean()) / hertz.std(ddof=1), np.log(hertz) - np.log(hertz).mean()
        np.testing.assert_allclose(table[f"{name}_lobanov"][:5], lobanov, atol=1e-4)
        np.testing.assert_allclose(table[f"{name}_nearey"][:5], nearey, atol=1e-4)
    assert table.filter(regex="lobanov|nearey")[5:].isna().all(axis=None)


def test_a_reading_that_is_probably_wrong_does_not_move_the_others(out):
    table = read(out / "measurements.csv")[:5]
    wrong = table[:1].assign(id="wrong", f1=1500.0, confidence=0.1)
    scores, _ = normalised(pd.concat([table, wrong], ignore_index=True))
    pd.testing.assert_frame_equal(scores[:5], table[scores.columns])
    assert scores["f1_lobanov"][5] > 3


def test_tracks_have_every_tenth_and_agree_with_the_point(out):
    table, tracks = read(out / "measurements.csv"), pd.read_csv(out / "tracks.csv")
    assert list(tracks.columns) == ["id", "percent", "time", *FORMANTS]
    assert tracks["percent"].tolist() == list(range(0, 101, 10)) * 7
    np.testing.assert_allclose(tracks[tracks["percent"] == 30][FORMANTS], table[FORMANTS][:7], atol=0.11)


def test_a_corrected_table_keeps_its_context_and_carried_columns(out):
    table = pd.read_csv(out / "results.csv").assign(Duration="long", age=31)
    table.loc[1, "target_f2"] = 2000
    table.to_csv(out / "corrected.csv", index=False)
    found = evosynth.batch(
        out / "corrected.csv", out.parent / "again", measure_only=True, jobs=1
    ).measurements
    assert found.loc[1, ["f2", "following", "input_duration", "age"]].tolist() == [2000, "T", "long", "31"]
    assert found["cpp"][0] == read(out / "measurements.csv")["cpp"][0]


@pytest.mark.parametrize(
    ("sound", "lines_up"),
    [("-a-e-o---", True), ("-a-e-o", True), ("--a-e-o-", False), ("a-e-o-", False), ("--a-e-o--", False)],
)
def test_a_textgrid_of_another_length_is_used_only_if_it_lines_up(
    tmp_path, record, annotate, sound, lines_up
):
    record(tmp_path / "talk.wav", sound)
    annotate(tmp_path / "talk.TextGrid", {"phones": ["", "a", "t", "e", "t", "o", ""]})
    if lines_up:
        assert [token.start for token in read_corpus(tmp_path, Selection()).tokens] == [0.2, 0.6, 1.0]
    else:
        with pytest.raises(EvosynthError, match="do not line up"):
            read_corpus(tmp_path, Selection())
