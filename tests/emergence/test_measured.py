import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evosynth import load, save
from evosynth.emergence.bodies import PEOPLE
from evosynth.emergence.comparisons import changes_table, dialect_table, drift_table, languages_table
from evosynth.emergence.design import make_design
from evosynth.emergence.experiment import emerge
from evosynth.emergence.measured import read_dialect, read_languages
from evosynth.emergence.resemblance import among_languages, distances
from evosynth.emergence.settings import Imitation, Neural
from evosynth.emergence.store import read_experiment
from evosynth.voice.praat_files import speaker_text

VOWELS = {"i": (320, 2150, 2800), "ɪ": (335, 2080, 2700), "a": (700, 1300, 2450), "u": (330, 800, 2400)}


def dialect(path, scales=(("Ann", 1.15), ("bo", 1)), vowels=VOWELS, prefix=""):
    rows = [
        (who, label, *np.multiply(hertz, scale)) for who, scale in scales for label, hertz in vowels.items()
    ]
    pd.DataFrame(rows, columns=["talker", "label", *(f"{prefix}f{n}" for n in (1, 2, 3))]).to_csv(
        path, index=False
    )
    return path


def languages(path, systems):
    rows = [(name, f"v{n}", *hertz[:2]) for name, system in systems.items() for n, hertz in enumerate(system)]
    pd.DataFrame(rows, columns=["language", "vowel", "f1", "f2"]).to_csv(path, index=False)
    return path


def test_the_distance_is_that_of_the_best_pairing_about_the_means():
    one, other = np.random.default_rng(0).uniform((250, 700), (800, 2300), (2, 5, 2))
    first, second = (7 * np.arcsinh(each / 650) for each in (one, other))
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    best = min(
        np.linalg.norm(first - second[list(order)], axis=1).mean()
        for order in itertools.permutations(range(5))
    )
    assert distances([one], [other[:4], other])[0].tolist() == pytest.approx([np.inf, best])


def test_a_language_is_not_compared_with_its_own_other_studies(tmp_path):
    lines = ["language;system;vowel;F1;F2"]
    for name, system, a in (("x", 1, 700), ("x", 2, 700), ("y", 3, 800)):
        lines += [f"{name};{system};;{f1};{f2}" for f1, f2 in ((300, 2200), (a, 1300), (300, 800))]
    (tmp_path / "l.csv").write_text("\n".join(lines))
    gap = 7 * (np.arcsinh(800 / 650) - np.arcsinh(700 / 650))
    assert among_languages(read_languages(tmp_path / "l.csv")) == pytest.approx(4 / 9 * gap)


def test_each_run_is_given_its_nearest_language(cli, tmp_path):
    own = emerge(Imitation(noise=0.15), jobs=1).runs[0].shared.formants
    table = languages(
        tmp_path / "l.csv", {"far": own * [1.3, 1, 1, 1], "$<b>twin$": own[::-1], "two": own[:2]}
    )
    assert cli("emerge", "imitation", "--noise", 0.15, "--languages", table, "--out", "o").status == 0
    (run,), (summary,) = pd.read_csv("o/runs.csv").itertuples(), pd.read_csv("o/languages.csv").itertuples()
    assert (run.language, run.language_distance) == ("$<b>twin$", 0)
    assert 0 < summary.languages < summary.random
    assert "nearest to $&lt;b&gt;twin$" in Path("o/report.html").read_text(encoding="utf-8")
    table.unlink()
    assert languages_table(read_experiment("o"))["random"][0] == pytest.approx(summary.random)


def test_three_vowels_on_praats_tract_are_i_a_u(tmp_path):
    table = languages(tmp_path / "l.csv", {"iau": [(300, 2200), (700, 1300), (330, 800)]})
    sweep = {"tract": ["realistic", "praat"]}
    published, praat = languages_table(
        emerge(Imitation(games=5000, noise=0.2), runs=30, sweep=sweep, languages=table, jobs=1)
    ).itertuples()
    assert praat.distance < 0.6 * min(published.distance, praat.random)


@pytest.mark.parametrize(
    "settings",
    [
        Imitation(invention=0),
        Imitation(invention=0, tract="praat", speakers="men"),
        Neural(variant="known-inverse", tract="praat", speakers="men"),
        Neural(agents=4, neurons=100),
    ],
)
def test_close_vowels_of_a_dialect_merge_and_the_others_stay(settings, tmp_path):
    experiment = emerge(settings, start_from=dialect(tmp_path / "d.csv"), jobs=1)
    start = dialect_table(experiment)
    assert start["error"].max() < 0.05
    scales = start.groupby("talker")["scale"].first()
    assert scales["bo"] / scales["Ann"] == pytest.approx(1.15, abs=0.05)
    changes = changes_table(experiment).set_index("label").loc[list(VOWELS)]
    assert changes["merged_with"].tolist() == ["ɪ", "i", "", ""]
    assert changes["outcome"].tolist() == ["merged", "merged", "kept", "kept"]
    assert changes["start_f2"].tolist() == pytest.approx([hertz[1] for hertz in VOWELS.values()], rel=0.08)
    assert drift_table(experiment).query("time == 0")["vowel"].nunique() == 4


def test_a_label_that_talkers_say_in_two_ways_has_split(tmp_path):
    rows = ["talker,label,f1,f2", "a,i,300,2200", "b,i,300,2200", "a,o,650,1250", "b,o,330,850"]
    (tmp_path / "d.csv").write_text("\n".join(rows))
    changes = changes_table(emerge(Imitation(games=100, invention=0), start_from=tmp_path / "d.csv", jobs=1))
    assert changes["outcome"].tolist() == ["kept", "split"]


def test_a_batchs_folder_gives_the_recordings_vowels_and_their_bodies(tmp_path):
    table = pd.read_csv(dialect(tmp_path / "results.csv", prefix="target_")).assign(f1=1000, f2=3000)
    pd.concat([table, table, table.assign(target_f1=900)]).to_csv(tmp_path / "results.csv", index=False)
    assert read_dialect(tmp_path)[1].hertz == tuple(VOWELS.values())
    (tmp_path / "speakers").mkdir()
    (tmp_path / "speakers/bo.Speaker").write_text(speaker_text(PEOPLE["children"]))
    bodies = make_design(Imitation(tract="praat"), start_from=tmp_path).bodies
    assert [(body.name, body.speaker.size) for body in bodies] == [("women", 0.95), ("bo", 0.85)]


def test_praat_speaks_a_dialect_before_and_after(cli, tmp_path, open_page):
    table = dialect(tmp_path / "d.csv", scales=[("bo", 1)])
    options = ["--tract", "praat", "--invention", 0, "--render", "--jobs", 1, "--out", "o"]
    assert cli("emerge", "imitation", "--start-from", table, *options).status == 0
    said = pd.read_csv("o/render/results.csv").groupby("time")["label"].agg(sorted)
    assert said.to_dict() == {0: ["a", "i", "u", "ɪ"], 2000: ["a", "i ɪ", "u"]}
    assert Path("o/render/before.wav").stat().st_size > Path("o/render/after.wav").stat().st_size
    save(load("o/render"), "again")
    assert Path("again/results.csv").read_bytes() == Path("o/render/results.csv").read_bytes()
    assert "merged" in open_page(tmp_path / "o/report.html").inner_text("#changes")


@pytest.mark.parametrize(
    ("arguments", "text", "cause"),
    [
        ("imitation --start-from", "label,f1,f2\na,700,1300", "columns talker, label, f1 and f2"),
        ("imitation --start-from", "talker,label,f1,f2\nx,a,700,1300\ny,a,,", "for the talker 'y'"),
        ("imitation --start-from", "talker,label,f1,f2\nx,a,6.5,10.1", "line 2: f1 is 6.5"),
        ("neural --tract abstract --start-from", "talker,label,f1,f2\nx,a,700,1300", "no formants"),
        ("imitation --languages", "language,f1,f2\nx,700,1300", "columns language, vowel, f1 and f2"),
        ("imitation --languages", "language,vowel,f1,f2\n,a,700,1300", "line 2: the language has no name"),
    ],
)
def test_bad_tables_are_refused_before_any_run(refusal, tmp_path, arguments, text, cause):
    (tmp_path / "t.csv").write_text(text)
    assert cause in refusal("emerge", *arguments.split(), "t.csv")
    assert not (tmp_path / "out").exists()
