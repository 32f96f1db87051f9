import os

import pytest

from evosynth.analysis.labels import vowel_labels
from evosynth.common.errors import EvosynthError
from evosynth.corpus.reading import read_corpus
from evosynth.corpus.tokens import Selection, folder_name


def tokens(source, *fields, **options):
    found = read_corpus(source, Selection(**options)).tokens
    return [tuple(getattr(token, name) for name in fields) for token in found]


@pytest.mark.parametrize(
    ("wanted", "others"),
    [
        ("AA1 IY0 ER2 ax-h AH0_B", "Y V M HH NG sp sil spn"),
        ("aa iy uw ahn", "y v w el"),
        ("i y ɚ ˈaː ɑ̃ ã aɪ̯ ej ɔj əw a˥˩ ə˞", "j w ɹ ʃ t͡ʃ n̩ sil <unk>"),
        ("{ @ Y V Q 2: 9 aI @U E:6 6 3` a~", "S N T j r <p:> ? tS"),
    ],
)
def test_the_default_labels_are_the_vowels_of_each_alphabet(wanted, others):
    assert vowel_labels([*wanted.split(), *others.split(), ""]) == set(wanted.split())


@pytest.mark.parametrize(
    ("phones", "words", "talker"),
    [
        ("phones", "words", "talk"),
        ("MAU", "ORT", "talk"),
        ("Ann - phone", "Ann - word", "Ann"),
        ("phone@Ann", "word@Ann", "Ann"),
        ("my labels", "Word", "talk"),
    ],
)
def test_the_phones_are_found_in_each_layout(tmp_path, record, annotate, phones, words, talker):
    record(tmp_path / "talk.wav", "a-i")
    annotate(
        tmp_path / "talk.TextGrid", {words: ["a", ("sea", 0.4)], phones: ["ɑ", "s", " i "]}, encoding="utf-16"
    )
    assert tokens(tmp_path, "label", "word", "start", "end", "talker") == [
        ("ɑ", "a", 0, 0.2, talker),
        ("i", "sea", 0.4, 0.6, talker),
    ]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [("AA|i", ["AA1", "i"]), ("^[AI]", ["AA1", "IY0"]), (".*", ["AA1", "sil", "i", "IY0"])],
)
def test_labels_match_whole_unless_the_pattern_is_anchored(tmp_path, record, annotate, labels, expected):
    record(tmp_path / "talk.wav", "a-i-i")
    annotate(tmp_path / "talk.TextGrid", {"phone": ["AA1", "sil", "i", "", "IY0"]})
    assert [label for (label,) in tokens(tmp_path, "label", labels=labels)] == expected


@pytest.mark.parametrize(
    ("ann", "bob", "channels"),
    [
        ((1, 0), (0, 1), [1, 2]),
        ((0.2, 1), (1, 0.2), [2, 1]),
        ((1, 0.03), (0.3, 0.1), [1, 2]),  # Bob's microphone is turned down, so he is louder on Ann's.
        ((0.001, 1), (0.001, 0.3), [2, 2]),
    ],
)
def test_each_speaker_gets_the_channel_that_holds_them(tmp_path, record, annotate, ann, bob, channels):
    record(tmp_path / "talk.wav", "ai", [ann, bob])
    annotate(tmp_path / "talk.TextGrid", {"Ann - phone": ["AA1", ""], "Bob - phone": ["", "IY1"]})
    assert tokens(tmp_path, "talker", "channel") == list(zip(["Ann", "Bob"], channels, strict=True))
    assert tokens(tmp_path, "channel", tier="Bob - phone") == [(channels[1],)]


def test_a_short_token_has_that_as_its_reason(tmp_path, record, annotate):
    record(tmp_path / "talk.wav", "a")
    annotate(tmp_path / "talk.TextGrid", {"phone": [("a", 0.11), ("a", 0.04), ("a", 0.05)]})
    faults = [fault for (fault,) in tokens(tmp_path, "fault")]
    assert faults[0] == faults[2] == ""
    assert "40 ms is below the minimum length of 50 ms" in faults[1]
    assert tokens(tmp_path, "fault", min_duration=0.03) == [("",)] * 3


def test_a_folder_is_searched_as_people_keep_it(tmp_path, record, annotate):
    for name in ("ann/a.wav", "ann/a.flac", "ann/._a.wav", ".trash/a.wav", "audio/Talk.WAV", "cut.wav"):
        record(tmp_path / name, "a")
    annotate(tmp_path / "aligned/talk.textgrid", {"phones": ["a"]})
    annotate(tmp_path / "cut.TextGrid", {"phones": ["a"]}, start=61.5)
    annotate(tmp_path / "lost.TextGrid", {"phones": ["a"]})
    if os.name == "posix":
        (tmp_path / "ann/loop").symlink_to(tmp_path)
    assert tokens(tmp_path, "id", "talker", "start") == [
        ("cut_0000000", "cut", 0),
        ("ann/a", "ann", None),
        ("ann/a-2", "ann", None),
        ("audio/Talk_0000000", "audio", 0),
    ]
    assert read_corpus(tmp_path, Selection()).notes == [
        f"{tmp_path / 'lost.TextGrid'} has no recording of the same name."
    ]
    assert tokens(tmp_path / "cut.TextGrid", "id") == [("cut_0000000",)]


def test_talkers_come_from_a_pattern_and_roles_are_told_apart(tmp_path, record, annotate):
    for name in ("f01_x", "m02_x"):
        record(tmp_path / f"{name}.wav", "aa")
        annotate(tmp_path / f"{name}.TextGrid", {"Speaker 1 - phone": ["a", ""], "Ann - phone": ["", "a"]})
    talkers = {talker for (talker,) in tokens(tmp_path, "talker")}
    assert talkers == {"Ann", "Speaker 1 (f01_x.wav)", "Speaker 1 (m02_x.wav)"}
    assert {talker for (talker,) in tokens(tmp_path, "talker", talker="(.*)_x")} == {"f01", "m02"}


def test_a_broken_textgrid_fails_alone(tmp_path, record, annotate):
    record(tmp_path / "bad.wav", "a")
    (tmp_path / "bad.TextGrid").write_text("not a TextGrid")
    record(tmp_path / "good.wav", "a")
    (bad,), (good,) = tokens(tmp_path, "fault")
    assert bad.startswith("bad.TextGrid is not a TextGrid") and str(tmp_path) not in bad
    assert not good


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "no obvious tier of phones; choose with --tier from 'one', 'two'"),
        ({"tier": "three"}, "no interval tier named 'three'; it has 'one', 'two'"),
        ({"tier": "ONE", "labels": "x"}, "no label that matches 'x', only 'a'"),
        ({"labels": "("}, "not a regular expression"),
    ],
)
def test_a_choice_that_finds_nothing_says_what_there_is(tmp_path, record, annotate, options, cause):
    record(tmp_path / "talk.wav", "a")
    annotate(tmp_path / "talk.TextGrid", {"one": ["a"], "two": ["i"]})
    with pytest.raises(EvosynthError, match=cause):
        tokens(tmp_path, **options)


def test_a_table_of_files_carries_its_other_columns(tmp_path):
    table = tmp_path / "list.csv"
    table.write_text(
        "Title\nFile Name;Start (s);End time;F1;input_f1;Age Group\nwav\\a.wav;0,1;0,3;500,5;x;old\n"
    )
    carried = {"input_input_f1": "500.5", "input_f1": "x", "Age Group": "old"}
    assert tokens(table, "id", "path", "start", "end", "typed", "carried") == [
        ("wav/a_0000100", tmp_path / "wav/a.wav", 0.1, 0.3, (None,) * 4, carried)
    ]
    assert tokens(table, "typed", use_formants=True) == [((None, 500.5, None, None),)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,file\nx,a.wav\nx,b.wav", "line 3: the id 'x' is already on line 2"),
        ("file,start (ms)\na.wav,100", "give start in seconds"),
        ("file,channel\na.wav,0", "counted from 1"),
        ("f1,f2\n500,1500", "no header row with a column file, or the columns f0"),
    ],
)
def test_a_table_that_cannot_be_meant_is_refused(tmp_path, text, cause):
    (tmp_path / "list.csv").write_text(text)
    with pytest.raises(EvosynthError, match=cause):
        tokens(tmp_path / "list.csv")


def test_folder_names_are_safe_and_differ_whatever_the_case():
    ids = [
        "a",
        "A",
        "é",
        "e\u0301",
        "../a",
        "a/b",
        "a_b",
        "a\\b",
        "nul",
        "a.",
        "..",
        "-rf",
        "x" * 300,
        "x" * 301,
    ]
    names = [folder_name(identifier) for identifier in ids]
    assert len({name.casefold() for name in names}) == len(ids)
    assert all(set(name) <= set("abcdefghijklmnopqrstuvwxyz0123456789_-~") for name in names)
    assert all(len(name) <= 60 and name[0].isalnum() and name != "nul" for name in names)
