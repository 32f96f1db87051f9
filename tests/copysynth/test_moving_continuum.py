import io
from pathlib import Path

import numpy as np
import pandas as pd
import parselmouth
import pytest
import soundfile
from parselmouth.praat import call
from scipy.signal import lfilter

import evosynth
from evosynth.copysynth.continuum import ContinuumPlan
from evosynth.copysynth.continuum_settings import ContinuumSettings
from evosynth.copysynth.courses import Course, aligned
from evosynth.copysynth.features import BANDS, CENTRES, H1_H2
from evosynth.results.carrier import Carrier
from evosynth.results.continuum import Shares

RATE = 16000
NO_CUES = dict.fromkeys(("vary", "hold", "cross", "levels"))


def vowel(duration, f0, f1, f2, *, fall=0.95):
    """A source-filter vowel whose F0 and F2 each go from one value to another."""
    count = round(duration * RATE)
    phase = np.cumsum(np.linspace(*f0, count)) / RATE
    samples = lfilter([1], [1, -fall], sum(np.cos(2 * np.pi * number * phase) for number in range(1, 36)))
    for hertz in (np.full(count, f1), np.linspace(*f2, count), *np.outer([2500, 3500, 4500], np.ones(count))):
        radius, source, samples = np.exp(-np.pi * (60 + 0.03 * hertz[0]) / RATE), samples, np.zeros(count + 2)
        pull = 2 * radius * np.cos(2 * np.pi * hertz / RATE)
        for k in range(count):
            samples[k + 2] = (
                (1 - pull[k] + radius**2) * source[k] + pull[k] * samples[k + 1] - radius**2 * samples[k]
            )
        samples = samples[2:]
    edge = np.minimum(np.arange(count), np.arange(count)[::-1]) / (0.005 * RATE)
    return 0.3 * samples / np.abs(samples).max() * np.minimum(edge, 1)


def hiss(duration):
    return 0.02 * np.diff(np.random.default_rng(0).normal(size=round(duration * RATE) + 1))


@pytest.fixture(scope="module")
def words(tmp_path_factory):
    folder = tmp_path_factory.mktemp("words")
    short, long = vowel(0.14, (125, 120), 480, (1850, 1800)), vowel(0.22, (140, 110), 660, (1800, 1400))
    sounds = {
        "short": [np.zeros(800), short, np.zeros(800)],
        "long": [np.zeros(800), long, np.zeros(800)],
        "drawled": [np.zeros(800), vowel(0.3, (125, 120), 530, (1850, 1800)), np.zeros(800)],
        "endless": [vowel(0.7, (125, 120), 600, (1500, 1500))],
        "word": [hiss(0.1), short, hiss(0.1), np.zeros(800)],
        "late": [hiss(0.2), short, hiss(0.06), np.zeros(800)],
        "reversed": [long, hiss(0.3), short],
    }
    for name, parts in sounds.items():
        soundfile.write(folder / f"{name}.wav", np.concatenate(parts), RATE)
    return folder


@pytest.fixture(scope="module")
def grid(words):
    made = evosynth.continuum(
        words / "short.wav",
        words / "long.wav",
        steps=3,
        cross="duration",
        levels=2,
        carrier=words / "word.wav",
        start=0.1,
        end=0.24,
        generations=2,
        jobs=1,
    )
    evosynth.save(made, words / "grid", labels=("hid", "had"))
    return made, words / "grid"


def planned(words, **cues):
    ends = words / "short.wav", words / "long.wav"
    where = dict.fromkeys(("method", "carrier", "start", "end"))
    return ContinuumPlan.between(
        *ends, ContinuumSettings(steps=3), seed=0, cues=NO_CUES | cues, **where
    ).steps


def formants_of(path, shares=(0.25, 0.75)):
    sound = parselmouth.Sound(str(path))
    track, reach = sound.to_formant_burg(None, 5, 5000), 0.08 * sound.duration
    times = sound.duration * np.array(shares)
    return [
        [call(track, "Get quantile", n, t - reach, t + reach, "hertz", 0.5) for n in (1, 2)] for t in times
    ]


def test_a_grid_varies_the_movement_one_way_and_only_the_duration_the_other(grid):
    made, folder = grid
    table = pd.read_csv(folder / "results.csv")
    assert (table["level"].tolist(), table["step"].tolist()) == ([1, 1, 1, 2, 2, 2], [1, 2, 3] * 2)
    durations = [soundfile.info(folder / wav).duration for wav in table["wav"]]
    assert durations == pytest.approx([0.14] * 3 + [0.22] * 3, abs=0.025)
    assert len(set(durations)) == 2 and len({step.speaker for step in made.steps}) == 1
    short, long = np.reshape([formants_of(folder / wav) for wav in table["wav"]], (2, 3, 2, 2))
    assert long[:, :, 0] == pytest.approx(np.array([[480] * 2, [567] * 2, [660] * 2]), rel=0.08)
    assert long[:, 1, 1] == pytest.approx([1812, 1650, 1500], rel=0.05)
    assert short == pytest.approx(long, rel=0.07)
    for one, other in zip(made.steps[:3], made.steps[3:], strict=True):
        assert [point.genes for point in one.via_points[:3]] == [
            point.genes for point in other.via_points[:3]
        ]


def test_the_experiment_plays_the_spliced_words(grid, words):
    made, folder = grid
    table, (word, _) = pd.read_csv(folder / "results.csv"), soundfile.read(words / "word.wav")
    assert pd.read_csv(folder / "conditions.csv")["stimulus"].tolist() == table["carrier_wav"].tolist()
    assert '"/spliced.wav"' in (folder / "continuum.ExperimentMFC").read_text()
    for path, step in zip(table["carrier_wav"], made.steps, strict=True):
        samples, rate = soundfile.read(folder / path)
        middle = samples[1600 : 3840 - len(word)]
        assert len(middle) / rate == pytest.approx(step.duration, abs=1e-3)
        assert samples[:1600] == pytest.approx(word[:1600], abs=2e-3)
        assert samples[3840 - len(word) :] == pytest.approx(word[3840:], abs=2e-3)
        assert middle.std() == pytest.approx(word[1600:3840].std(), rel=0.03)


def test_a_splice_in_the_middle_of_a_loud_sound_neither_clicks_nor_clips(grid):
    tone = 0.95 * np.sin(2 * np.pi * 130 * np.arange(RATE // 2) / RATE)
    for wav in Carrier.read((tone, RATE), 0.1017, 0.3019).spliced(grid[0].steps[:2]):
        samples, _ = soundfile.read(io.BytesIO(wav))
        jumps, joints = np.abs(np.diff(samples)), (1627, len(samples) - (len(tone) - 4830))
        assert np.abs(samples).max() < 0.995
        assert max(jumps[joint - 8 : joint + 8].max() for joint in joints) < 1.3 * jumps[:1000].max()


def test_a_continuum_opens_whole_and_its_page_numbers_the_steps(grid, open_page, tmp_path):
    made, folder = grid
    loaded = evosynth.load(folder)
    assert (loaded.design, loaded.played, loaded.summary) == (made.design, made.spliced, made.summary)
    evosynth.save(loaded, tmp_path / "again")
    for name in ("results.csv", "continuum.ExperimentMFC"):
        assert (tmp_path / "again" / name).read_bytes() == (folder / name).read_bytes()
    page = open_page(folder / "report.html")
    assert page.locator(".mark text").all_text_contents() == ["1", "2", "3"]
    page.get_by_label("Play duration-2-step-1 in the word").click()
    page.wait_for_function("document.getElementById('duration-2-step-1/spliced.wav').currentTime > 0")


def test_copies_in_one_body_stay_in_it_as_ends(grid, cli):
    made, folder = grid
    ends = folder / "duration-1-step-1", folder / "duration-2-step-3"
    assert (
        cli(
            "continuum",
            *ends,
            "--steps",
            3,
            "--vary",
            "duration",
            "--generations",
            0,
            "--jobs",
            1,
            "--out",
            "d",
        ).status
        == 0
    )
    steps = evosynth.load("d").steps
    assert {step.speaker for step in steps} == {made.steps[0].speaker}
    durations = np.linspace(made.steps[0].duration, made.steps[-1].duration, 3)
    assert [step.duration for step in steps] == pytest.approx(durations, abs=1e-3)


def test_each_cue_moves_alone(words):
    plan = planned(words, vary="spectrum")

    def cues(**changed):
        blend = plan._blend(Shares(0, 0, 0, 0, 0)._replace(**changed))
        template, _ = blend.template_at(blend.duration * np.array([0.2, 0.8]))
        bands = template.features[:, BANDS]
        return {
            "spectrum": template.features[1, -2],
            "duration": 10 * blend.duration,
            "pitch": template.f0[0] / 10,
            "loudness": np.diff(10 * np.log10((10 ** (bands / 10)).sum(axis=1)))[0],
            "voice": template.features[0, H1_H2],
        }

    usual = cues()
    for cue in Shares._fields:
        assert [name for name, value in cues(**{cue: 1}).items() if abs(value - usual[name]) > 0.02] == [cue]


def test_a_peak_slides_between_the_ends(words):
    plan = planned(words, vary="spectrum")
    is_near = (CENTRES > 1200) & (CENTRES < 2100)
    peaks = []
    for share in (0, 0.5, 1):
        blend = plan._blend(Shares(*[share] * 5))
        power = 10 ** (
            blend.template_at(np.array([0.85 * blend.duration]))[0].features[0, BANDS][is_near] / 5
        )
        peaks.append(power @ CENTRES[is_near] / power.sum())
    assert peaks[0] > peaks[2] + 250
    assert peaks[1] == pytest.approx(np.mean(peaks[::2]), abs=50)


def test_cues_are_held_where_asked(words):
    design = planned(words, hold={"Duration": "last", "pitch": "first", "voice": "mean"}).design
    assert design.shares(2) == [Shares(0, 1, 0, 0, 0.5), Shares(1, 1, 0, 1, 0.5)]


def test_words_are_aligned_by_their_sounds(words):
    path = aligned(
        *(Course.of(words / name, is_speech=True, ceiling=None) for name in ("word.wav", "late.wav"))
    )
    assert np.interp([0.1, 0.24], *path.T) == pytest.approx([0.2, 0.34], abs=0.03)


def test_steady_steps_say_what_they_drop(words):
    def notes(first, last):
        where = dict.fromkeys(("method", "carrier", "start", "end"))
        return ContinuumPlan.between(
            first, last, ContinuumSettings(), seed=0, cues=NO_CUES, **where
        ).steps.notes

    assert "differ mainly in duration" in notes(words / "short.wav", words / "drawled.wav")[0]
    assert notes("es-i", "es-a") == ()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("short.wav endless.wav --method glide", "cannot be aligned"),
        ("word.wav reversed.wav --method copy", "cannot be aligned"),
        ("short.wav short.wav --method glide", "same sound"),
        ("short.wav man-eh --method glide", "nothing to follow"),
        ("short.wav long.wav --method sing", "fit, glide or copy"),
        ("short.wav long.wav --vary colour", "no cue 'colour'"),
        ("short.wav long.wav --hold pitch=high", "first, last or mean"),
        ("short.wav long.wav --vary pitch --hold pitch=first", "both varied and held"),
        ("short.wav long.wav --cross duration --duration 0.2", "both crossed and held"),
        ("short.wav long.wav --cross pitch --levels 50", "whole grid"),
        ("short.wav long.wav --vary pitch --method fit", "cues need --method"),
        ("short.wav long.wav --start 0.1", "times in a --carrier"),
        ("short.wav long.wav --carrier word.wav --start 0.1 --end 9", "end = 9 s is outside"),
        ("short.wav long.wav --carrier word.wav --start 0.2 --end 0.1", "must come before"),
        ("short.wav long.wav --carrier word.wav --start 0.35 --end 0.38", "is silent"),
    ],
)
def test_bad_requests_are_refused(words, refusal, arguments, cause):
    assert cause in refusal(
        "continuum", *(words / word if ".wav" in word else word for word in arguments.split())
    )
    assert not Path("out").exists()
