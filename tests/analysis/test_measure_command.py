import json

import numpy as np
import pytest


def test_measure_prints_the_values_and_how_they_were_found(cli, vowel, saved):
    path = saved(vowel())
    found = json.loads(cli("measure", path, "--at", 0.3, "--json").out)
    assert [found[name] for name in ("f0", "f1", "f2", "f3")] == pytest.approx(
        [120, 500, 1500, 2500], rel=0.05
    )
    assert (found["format"], found["at"], found["flags"]) == (1, 0.3, [])
    text = cli("measure", path, "--at", 0.3, "--ceiling", 5100).out
    assert all(words in text for words in ("120 Hz", "0.300 s", "5100 Hz", "confidence"))


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.zeros(8000), "silent"),
        (np.full(8000, 0.3), "silent"),
        (np.random.default_rng(0).normal(0, 0.1, 8000), "no voiced vowel"),
        (np.sin(np.arange(8000) * 0.3), "pure tone"),
        (np.zeros(0), "empty"),
        (np.ones(10), "only 1 ms"),
        (np.full(8000, np.nan), "not numbers"),
        (np.zeros(8000 * 61), "--start and --end"),
    ],
)
def test_a_recording_without_a_vowel_is_refused(refusal, saved, samples, cause):
    sentence = refusal("measure", saved(samples, "bad.wav", rate=8000, subtype="FLOAT"))
    assert "bad.wav" in sentence and cause in sentence


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot be read"),
        (b"", "empty"),
        (b"f1,f2\n" * 9, "not audio"),
        (b"\0\0\0 ftypM4A ", "ffmpeg -i"),
    ],
)
def test_a_file_that_is_not_usable_audio_is_refused(refusal, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "take.m4a").write_bytes(content)
    sentence = refusal("measure", "take.m4a")
    assert "take.m4a" in sentence and cause in sentence


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--start 2", "outside"),
        ("--end 2", "outside"),
        ("--at -1", "outside"),
        ("--at nan", "outside"),
        ("--start 0.3 --end 0.2", "before"),
        ("--start 0.2 --end 0.3 --at 0.35", "between"),
        ("--at 0.01", "no voiced vowel at 0.01 s"),
        ("--channel 2", "no channel 2"),
        ("--ceiling 5", "between 2,000"),
        ("--pitch-floor 300 --pitch-ceiling 200", "below"),
    ],
)
def test_impossible_choices_are_refused(refusal, vowel, saved, options, cause):
    assert cause in refusal("measure", saved(vowel()), *options.split())
