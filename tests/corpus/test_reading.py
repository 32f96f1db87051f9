import os

import numpy as np
import parselmouth
import pytest
import soundfile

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


def test_folder_names_keep_ipa():
    ids = ["ɛ", "ɑ̃ː", "ə˞", "a˥˩", "ʊ_0001500", "啊", "aɪ̯"]
    assert [folder_name(identifier) for identifier in ids] == ids
    assert folder_name("Ann/ɛ: ").startswith("ann_ɛ~")
    assert len({folder_name(name).upper() for name in ("ɛ", "Ɛ", "ı", "i", "ß", "ss")}) == 6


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
    assert all(set(name) <= set("abcdeéfghijklmnopqrstuvwxyz0123456789_-~") for name in names)
    assert all(len(name) <= 60 and name[0].isalnum() and name != "nul" for name in names)


@pytest.mark.parametrize(
    "header",
    [
        "beg,end,x",
        "phone_start,phone_end,word_start",
        "xmin,xmax,x",
        "tmin,tmax,time",
        "Onset (s),Offset (s),x",
        "vowelStart,vowelEnd,onset",
        "Begin Time - ss.msec,End Time - ss.msec,x",
        "t1,t2,x",
    ],
)
def test_the_usual_names_for_times_are_taken(tmp_path, header):
    (tmp_path / "list.csv").write_text(f"file,{header}\na.wav,0.1,0.3,0.05")
    assert tokens(tmp_path / "list.csv", "start", "end", "at") == [(0.1, 0.3, None)]


@pytest.mark.parametrize(
    ("text", "times"),
    [
        ("onset,duration\na.wav,0.1,0.2", (0.1, 0.3, None)),
        ("midpoint\na.wav,0.2", (None, None, 0.2)),
        ("onset,time\na.wav,st,2", (None, None, None)),
    ],
)
def test_other_columns_place_a_vowel_only_if_they_hold_times(tmp_path, text, times):
    (tmp_path / "list.csv").write_text(f"file,{text}")
    assert tokens(tmp_path / "list.csv", "start", "end", "at") == [times]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("beg\na.wav,0.1", "start in 'beg', but no column for their end"),
        ("t_on,end\na.wav,0.1,0.2", "end in 'end', but no column for their start"),
        ("start,end\na.wav,20,60\na.wav,210,250", "look like milliseconds"),
        ("at\na.wav,120", "look like milliseconds"),
        ("onset_ms,offset_ms\na.wav,20,60", "give start in seconds"),
        ("beg,onset,end\na.wav,0.1,0.15,0.3", "'beg' and 'onset'; name the one"),
        ("word_start,word_end\na.wav,0,0.2\na.wav,0.2,0.4", "unclear whether 'word_start' and 'word_end'"),
    ],
)
def test_times_that_would_measure_the_wrong_sound_are_refused(tmp_path, record, text, cause):
    record(tmp_path / "a.wav", "ai")
    (tmp_path / "list.csv").write_text(f"file,{text}")
    with pytest.raises(EvosynthError, match=cause):
        tokens(tmp_path / "list.csv")


def test_a_row_with_half_a_pair_fails_alone_and_lists_stay_lists(tmp_path):
    (tmp_path / "list.csv").write_text("file;start;end;blocks\na.wav;0,1;0,3;1,2\na.wav;0,4;;3")
    assert tokens(tmp_path / "list.csv", "fault", "carried") == [
        ("", {"blocks": "1,2"}),
        ("The row has a start but no end.", {"blocks": "3"}),
    ]


def test_tokens_know_their_neighbours_and_stress(tmp_path, record, annotate):
    context = ("label", "previous", "following", "stress")
    record(tmp_path / "talk.wav", "-a-i-")
    annotate(tmp_path / "talk.TextGrid", {"phones": ["B", "AA1", "", "IY0", "T"]})
    assert tokens(tmp_path, *context) == [("AA1", "B", "", "1"), ("IY0", "", "T", "0")]
    annotate(tmp_path / "talk.TextGrid", {"vowel": ["", "a"], "phones": ["b", "a", "d"], "stress": ["", "s"]})
    assert tokens(tmp_path, *context) == [("a", "b", "d", "s")]
    (tmp_path / "list.csv").write_text("file,vowel,pre_seg,fol_seg,stress\na.wav,AA,B,D,2\nb.wav,IY1,,,")
    assert tokens(tmp_path / "list.csv", *context) == [("AA", "B", "D", "2"), ("IY1", "", "", "1")]


def test_the_labels_passed_over_are_counted(tmp_path, record, annotate):
    for name in ("one", "two"):
        record(tmp_path / f"{name}.wav", "-a--")
        annotate(tmp_path / f"{name}.TextGrid", {"phones": ["t", "a", "아", "t"]})
    (note,) = read_corpus(tmp_path, Selection()).notes
    assert note.endswith("t ×4, 아 ×2")


def test_an_interval_of_no_length_hides_no_other(tmp_path, record, annotate):
    record(tmp_path / "talk.wav", "ai")
    annotate(tmp_path / "talk.TextGrid", {"phones": [("sp", 0), "a", ("t", 0), ("sp", 0), "i"]})
    assert tokens(tmp_path, "label", "start", "following") == [("a", 0, "i"), ("i", 0.2, "")]


@pytest.mark.parametrize("form", ["text", "short text", "chronological text", "binary"])
def test_each_of_praats_textgrid_formats_is_read(tmp_path, record, form):
    record(tmp_path / "talk.wav", "ai")
    grid = parselmouth.TextGrid(0, 0.4, "bell phones", "bell")
    parselmouth.praat.call(grid, "Insert point", 1, 0.1, "ding [1] !")
    parselmouth.praat.call(grid, "Insert boundary", 2, 0.2)
    parselmouth.praat.call(grid, "Set interval text", 2, 2, '"ɪ')
    parselmouth.praat.call(grid, f"Save as {form} file", str(tmp_path / "talk.TextGrid"))
    assert tokens(tmp_path, "label", "start", "end") == [('"ɪ', 0.2, 0.4)]


def test_tiers_of_one_name_are_two_talkers(tmp_path, record, annotate):
    record(tmp_path / "talk.wav", "ai", [(0.1, 1), (1, 0.1)])
    grid = tmp_path / "talk.TextGrid"
    annotate(grid, {"words": ["ah"], "phones": ["a", ""], "words2": ["", "ee"], "phones2": ["", "i"]})
    grid.write_text(grid.read_text().replace('s2"', 's"'))
    assert tokens(tmp_path, "talker", "word", "channel") == [
        ("talk (tier 1)", "ah", 2),
        ("talk (tier 2)", "ee", 1),
    ]


@pytest.mark.parametrize(
    ("sounds", "grids"), [("wav/{}", "aligned/{}"), ("{}/wav", "{}/tg"), ("{}", "out/mfa/{}")]
)
def test_textgrids_in_a_parallel_tree_find_their_own_recordings(tmp_path, record, annotate, sounds, grids):
    for talker in ("ann", "bob", "cat"):
        record(tmp_path / sounds.format(talker) / "list.wav", "a")
    for talker, label in (("ann", "a"), ("bob", "o"), ("dan", "u")):
        annotate(tmp_path / grids.format(talker) / "list.TextGrid", {"phones": [label]})
    assert tokens(tmp_path, "label") == [("a",), ("o",), ("",)]


def test_a_longer_name_serves_when_nothing_else_could_be_meant(tmp_path, record, annotate):
    for name in ("kim", "kim_2", "lee", "max"):
        record(tmp_path / f"{name}.wav", "a")
    annotate(tmp_path / "kim_words.TextGrid", {"words": ["a"]})
    annotate(tmp_path / "lee_2.TextGrid", {"phones": ["a", "i", "u"]})
    for name, label in (("kim_phones", "a"), ("kim_2.wav", "o"), ("max_ann", "e"), ("max_bob", "i")):
        annotate(tmp_path / f"{name}.TextGrid", {"phones": [label]})
    assert tokens(tmp_path, "name", "label", "fault") == [
        ("kim.wav", "a", ""),
        ("kim_2.wav", "o", ""),
        ("lee.wav", "", ""),
        (
            "max.wav",
            "",
            "max.wav could go with max_ann.TextGrid or max_bob.TextGrid; "
            "give the right one the recording's name.",
        ),
    ]
    assert tokens(tmp_path / "kim.wav", "label") == [("a",)]
    assert tokens(tmp_path / "max_bob.TextGrid", "label") == [("i",)]


def test_a_film_or_a_phones_recording_is_not_overlooked(tmp_path):
    for name in ("a.3gp", "b.MP4", "c.mov"):
        (tmp_path / name).write_bytes(b"\0\0\0 ftypisom")
    assert tokens(tmp_path, "name") == [("a.3gp",), ("b.MP4",), ("c.mov",)]


@pytest.mark.filterwarnings("ignore:Time measurements in MP3")
def test_an_mp3s_textgrid_is_read_on_the_axis_that_its_length_shows(tmp_path, record, annotate):
    lag = 1056 / 16000
    length = parselmouth.Sound(str(record(tmp_path / "talk.mp3", "-a-"))).duration
    annotate(tmp_path / "talk.TextGrid", {"phones": [("", 0.2 + lag), "a", ("", length - 0.4 - lag)]})
    assert tokens(tmp_path, "start", "end") == [(0.266, 0.466)]
    annotate(tmp_path / "talk.TextGrid", {"phones": ["", "a", ""]})
    assert tokens(tmp_path, "start", "end") == [(0.266, 0.466)]


def test_a_lone_speaker_gets_the_channel_with_the_voice_and_not_the_loudest(tmp_path, vowels, annotate):
    voice = np.concatenate([vowels["a"], vowels["i"]]) / 20
    noise = np.random.default_rng(0).normal(0, 0.2, len(voice))
    soundfile.write(tmp_path / "talk.wav", np.column_stack([noise, voice]), 16000)
    annotate(tmp_path / "talk.TextGrid", {"phones": ["a", "i"]})
    assert tokens(tmp_path, "channel") == [(2,), (2,)]
