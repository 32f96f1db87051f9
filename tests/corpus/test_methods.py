import pandas as pd
import pytest

import evosynth
from evosynth.common.errors import EvosynthError
from evosynth.corpus.reading import read_corpus
from evosynth.corpus.tokens import Selection

QUICK = {"generations": 0, "jobs": 1}


def test_glides_follow_the_tokens_bounds_in_the_talkers_body(tmp_path, record):
    record(tmp_path / "talk.wav", "-ao")
    rows = ["one,talk.wav,ann,a,0.22,0.36", "two,talk.wav,ann,o,0.43,0.55", "typed,,ann,,,"]
    (tmp_path / "list.csv").write_text("\n".join(["id,file,talker,label,start,end", *rows]))
    out = tmp_path / "out"
    table = evosynth.batch(tmp_path / "list.csv", out, method="glide", **QUICK).table
    assert table["status"][2] == "failed"
    for row in table[:2].itertuples():
        result = evosynth.load_result(out / "tokens" / row.id)
        assert (result.name, result.label) == (row.id, row.label) and len(result.via_points) > 2
        assert (result.measurement.start, result.measurement.end) == (row.start, row.end)
        assert (row.target_f2, row.spectral_distance) == (result.target.f2, result.likeness.distance)
        assert (out / "tokens" / row.id / "vowel.Speaker").read_bytes() == (
            out / "speakers/ann.Speaker"
        ).read_bytes()
    assert evosynth.batch(tmp_path / "list.csv", out, method="glide", **QUICK).fitted == 0
    assert not (out / "earlier").exists()
    with pytest.raises(EvosynthError, match="--overwrite"):
        evosynth.batch(tmp_path / "list.csv", out, **QUICK)


def test_copy_takes_words_or_whole_files_in_one_body(tmp_path, record, annotate):
    folder, out = tmp_path / "corpus/ann", tmp_path / "out"
    record(folder / "talk.wav", "-a")
    annotate(folder / "talk.TextGrid", {"words": ["sp", "ah"], "phones": ["sp", ("HH", 0.05), ("AA1", 0.15)]})
    record(folder / "whole.wav", "e")
    record(folder / "silent.wav", "-")
    record(folder / "long.wav", "-" * 150 + "a")
    result = evosynth.batch(folder.parent, out, method="copy", **QUICK)
    table = result.table.set_index("id")
    assert "is silent" in table["reason"]["ann/silent"] and "up to 30 s" in table["reason"]["ann/long"]
    word, whole = (
        evosynth.load_result((out / table["wav"][n]).parent) for n in ("ann/talk_0000200", "ann/whole")
    )
    assert (word.stem, word.name, word.duration) == ("speech", "ann/talk_0000200", pytest.approx(0.2))
    assert [(label.name, label.start) for label in word.labels] == [("HH", 0), ("AA1", 0.05)]
    assert word.speaker == whole.speaker and (out / "speakers/ann.Speaker").is_file()
    assert pd.read_csv(out / "measurements.csv")["word"].dropna().tolist() == ["ah"]
    assert evosynth.batch(folder.parent, out, method="copy", **QUICK).fitted == 0


def test_words_come_from_each_speakers_tier_or_the_one_that_is_named(tmp_path, record, annotate):
    def found(**options):
        tokens = read_corpus(tmp_path, Selection(words=True, **options)).tokens
        return [(token.talker, token.label) for token in tokens]

    record(tmp_path / "talk.wav", "aeo")
    tiers = {
        "Ann - words": ["we", "{LG}", "<p:>"],
        "Bo - words": ["", "sil", "oh"],
        "phrase": [("we oh", 0.6)],
    }
    annotate(tmp_path / "talk.TextGrid", tiers)
    assert found() == [("Ann", "we"), ("Bo", "oh")]
    assert found(tier="phrase") == [("talk", "we oh")]
    annotate(tmp_path / "talk.TextGrid", {"phones": ["a", "e", "o"]})
    with pytest.raises(EvosynthError, match="no tier of words"):
        found()
