import numpy as np
import pandas as pd
import parselmouth
import pytest
from parselmouth.praat import call

from evosynth import EvosynthError, load_result
from evosynth.emergence import tabulating
from evosynth.emergence.bodies import MAN, PEOPLE, Body
from evosynth.emergence.design import make_design
from evosynth.emergence.experiment import emerge
from evosynth.emergence.prototypes import RenderSettings, Script
from evosynth.emergence.settings import Imitation, Neural
from evosynth.emergence.store import read_experiment, store_experiment
from evosynth.emergence.tables import summary_table, vowels_table
from evosynth.emergence.tract import speak
from evosynth.voice.muscles import muscle_index, settings_to_genes
from evosynth.voice.praat_files import speaker_text
from evosynth.voice.shape import POSSIBLE_WITHIN, genes_to_tract

MIXED = {"tract": "praat", "speakers": ["men", "children"]}


def test_the_published_tract_gives_the_runs_of_the_first_release():
    game = emerge(Imitation(games=5000), seed=5, jobs=1).runs[0].measures
    assert (game.size, game.shared, game.success, game.energy) == pytest.approx((9.2, 9, 0.978, 21.3007567))
    maps = emerge(Neural(variant="known-inverse"), seed=5, jobs=1).runs[0].measures
    assert (maps.size, maps.concentration, maps.entropy) == pytest.approx((4, 0.9856, 1.9808), abs=2e-3)


def test_praat_says_what_the_agents_heard_without_a_search(cli, tmp_path, monkeypatch):
    monkeypatch.delattr("evosynth.emergence.rendering.fit_target")
    assert (
        cli("emerge", "imitation", "--tract", "praat", "--noise", 0.14, "--render", "--jobs", 1).status == 0
    )
    folder, errors = tmp_path / "out/imitation", []
    for vowel in pd.read_csv(folder / "vowels.csv").itertuples():
        result = load_result(folder / "render" / vowel.id)
        track = parselmouth.Sound(str(folder / "render" / vowel.id / "vowel.wav")).to_formant_burg(
            None, 5, result.ceiling
        )
        found = np.array(
            [call(track, "Get quantile", number, 0.1, 0.3, "hertz", 0.5) for number in (1, 2, 3)]
        )
        errors.append(np.abs(found / (vowel.f1, vowel.f2, vowel.f3) - 1).mean())
        assert result.genes["Styloglossus"] == pytest.approx(vowel.Styloglossus, abs=1e-3)
        assert (
            genes_to_tract(settings_to_genes(result.genes), result.speaker).impossibility <= POSSIBLE_WITHIN
        )
    assert len(errors) > 2 and np.median(errors) < 0.02


def test_every_articulation_is_an_open_and_possible_posture():
    body, table = emerge(Imitation(tract="praat", games=1), jobs=1).body(0)
    tract = genes_to_tract(table.genes_of(np.random.default_rng(0).random((3000, 3)), body), body.speaker)
    assert tract.impossibility.max() <= POSSIBLE_WITHIN and tract.widths.min() > 1e-3


def test_limits_hold_and_shrink_the_vowel_space():
    tied = Body("men", MAN, {"OrbicularisOris": 0}, {"Mylohyoid": (-1, 0.1)}, effort=3)
    grid, free = tied.reach.grid(tied.rest()), emerge(Imitation(tract="praat", games=1), jobs=1).tables[0]
    spaces = [tied.reach.resonances(postures).reshape(-1, 4) for postures in (free.postures, grid)]
    assert spaces[1][:, 1].min() > 1.25 * spaces[0][:, 1].min()
    assert spaces[1][:, 1].max() < spaces[0][:, 1].max()
    table = tabulating.TractTable(grid, None, np.zeros(11), 1.0)
    genes = table.genes_of(np.random.default_rng(0).random((200, 3)), tied)
    assert not genes[:, muscle_index("OrbicularisOris")].any()
    assert genes[:, muscle_index("Mylohyoid")].max() <= 0.1


@pytest.mark.parametrize(
    ("settings", "measure"),
    [(Imitation(**MIXED), "success"), (Neural(variant="known-inverse", **MIXED), "agreement")],
)
def test_men_and_children_understand_each_other_better_with_normalised_hearing(settings, measure):
    experiment = emerge(settings, runs=12, sweep={"hearing": ["raw", "normalised"]}, jobs=1)
    raw, normalised = summary_table(experiment)[measure]
    assert normalised > raw + 0.02
    man, child = experiment.runs[-1].agents[:2]
    assert child.formants[:, 2].mean() > 1.12 * man.formants[:, 2].mean()


def test_the_full_maps_share_vowels_that_the_body_can_say():
    experiment = emerge(Neural(tract="praat", agents=4, neurons=200), jobs=1)
    run = experiment.runs[0]
    assert run.measures.agreement > 0.6 and run.measures.concentration > 0.35
    formants, percepts = speak(run.shared.articulations, experiment.community(0).organs())
    assert run.shared.formants == pytest.approx(formants, abs=0.01)
    assert run.shared.percepts == pytest.approx(percepts, abs=0.3)


def test_a_stored_run_needs_neither_the_cache_nor_the_engine(tmp_path, monkeypatch):
    experiment = emerge(Imitation(**MIXED), jobs=1)
    store_experiment(experiment, tmp_path)
    monkeypatch.setenv("EVOSYNTH_CACHE", str(tmp_path / "empty"))
    monkeypatch.delattr(tabulating, "tabulate")
    pd.testing.assert_frame_equal(vowels_table(read_experiment(tmp_path)), vowels_table(experiment))
    child = Script.of(tmp_path, RenderSettings(agent=1))
    assert child.has_own_muscles and child.speaker == PEOPLE["children"]
    as_a_man = Script.of(tmp_path, RenderSettings(agent=1, speaker="male"))
    assert not as_a_man.has_own_muscles and as_a_man.scale == 0.77


def test_a_body_is_mapped_once_and_again_if_its_file_is_damaged(tmp_path, monkeypatch):
    first, made = emerge(Imitation(tract="praat"), jobs=1), []
    monkeypatch.setenv("EVOSYNTH_CACHE", str(tmp_path))
    monkeypatch.setattr(tabulating, "tabulate", lambda body: made.append(body) or first.tables[0])
    for damage, count in ((False, 1), (False, 1), (True, 2)):
        if damage:
            next(tmp_path.rglob("*.npz")).write_bytes(b"PK")
        assert np.array_equal(emerge(Imitation(tract="praat"), jobs=1).runs[0].vowels, first.runs[0].vowels)
        assert len(made) == count


def test_limits_size_and_speakers_can_be_swept(cli, monkeypatch):
    table = emerge(Imitation(tract="praat", games=1), jobs=1).tables[0]
    monkeypatch.setattr(
        "evosynth.emergence.experiment.tables_for", lambda bodies, **_: (table,) * len(bodies)
    )
    sweeps = ["fix=none,OrbicularisOris=0+Sphincter=0", "size=.9,1", "speakers=men,men+women"]
    options = [part for sweep in sweeps for part in ("--sweep", sweep)]
    assert cli("emerge", "imitation", "--tract", "praat", "--fix", "Masseter=0", *options).status == 0
    runs, design = pd.read_csv("out/imitation/runs.csv"), read_experiment("out/imitation").design
    assert runs.loc[5, ["fix", "body_size", "speakers"]].tolist() == [
        "Masseter=0+OrbicularisOris=0+Sphincter=0",
        0.9,
        "men+women",
    ]
    assert [design.bodies[body].speaker.size for body in design.cast(5)] == [0.99, 0.855]


def test_a_batchs_talkers_each_get_an_agent(tmp_path):
    (tmp_path / "speakers").mkdir()
    for number in range(22):
        (tmp_path / f"speakers/t{number:02}.Speaker").write_text(speaker_text(PEOPLE["women"]))
    design = make_design(Imitation(tract="praat", speakers=tmp_path))
    assert (design.conditions[0].agents, design.bodies[21].name) == (22, "t21")
    with pytest.raises(EvosynthError, match="10 agents are too few for 22"):
        make_design(Imitation(tract="praat", speakers=tmp_path, agents=10))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--tract praat --fix all=0 --fix Masseter=1 --fix UpperTongue=1", "no open and possible tract"),
        ("--tract praat --fix Mouth=0", "not one of the 28 muscles"),
        ("--tract praat --speakers men+robots", "robots"),
        ("--tract praat --speakers .", "holds no Speaker files"),
        ("--tract praat --hearing raw", "different bodies"),
        ("--tract praat --sweep bound=Masseter=0", "MUSCLE=LOW:HIGH"),
        ("--tract abstract", "realistic or praat"),
        ("--effort 1", "unless the tract is praat"),
    ],
)
def test_bad_bodies_are_refused_before_anything_is_written(refusal, tmp_path, arguments, cause):
    assert cause in refusal("emerge", "imitation", *arguments.split())
    assert not any(tmp_path.iterdir())
