import numpy as np
import pandas as pd
import parselmouth
import pytest
from parselmouth.praat import call

from evosynth import EvosynthError, load, load_result, save
from evosynth.cli.app import run
from evosynth.emergence.experiment import emerge
from evosynth.emergence.prototypes import RenderSettings
from evosynth.emergence.rendering import Recital, render
from evosynth.emergence.settings import Imitation
from evosynth.emergence.store import read_experiment
from evosynth.emergence.symbols import nearest_symbols
from evosynth.report.rendering import save_rendering

GAME = ["emerge", "imitation", "--agents", 5, "--games", 300, "--noise", 0.35, "--snapshots", 2, "--jobs", 1]
SPY = """() => {
    window.played = [];
    document.addEventListener("ended", event => played.push([event.target.id, event.target.duration]), true);
}"""


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("render") / "pequeño juego"
    assert run([str(part) for part in (*GAME, "--render", "--out", folder)]) == 0
    return folder


@pytest.fixture(scope="module")
def over_time(runs):
    rendering = render(runs, snapshots=True, speaker="auto", f0=150, duration=0.12, generations=1, jobs=1)
    save_rendering(rendering, runs.with_name("over time"))
    return rendering, runs.with_name("over time")


def test_the_male_speaker_says_the_real_formants_of_each_prototype(runs):
    prototypes = pd.read_csv(runs / "vowels.csv")[["f1", "f2", "f3"]].to_numpy()
    table = pd.read_csv(runs / "render/results.csv")
    assert len(table) > 1
    assert table[["target_f1", "target_f2", "target_f3"]].to_numpy() == pytest.approx(prototypes, abs=0.11)
    assert set(table["speaker"]) == {"tailored male"}
    assert set(table["speaker_size"]) == {1.1}
    errors = []
    for row, wanted in zip(table.itertuples(), prototypes, strict=True):
        track = parselmouth.Sound(str(runs / "render" / row.wav)).to_formant_burg(None, 5, row.ceiling)
        found = [call(track, "Get quantile", number, 0.1, 0.3, "hertz", 0.5) for number in (1, 2, 3)]
        errors.append(np.abs(found / wanted - 1).mean())
        assert load_result(runs / "render" / row.id).name == row.ipa
    assert table["error"].tolist() == pytest.approx(errors, abs=0.002)
    assert np.median(errors) < 0.03


def test_system_wav_has_every_vowel_at_one_level(runs):
    table = pd.read_csv(runs / "render/results.csv")
    system = parselmouth.Sound(str(runs / "render/system.wav"))
    levels = [system.extract_part(onset, onset + 0.4).get_intensity() for onset in table["onset"]]
    assert levels == pytest.approx([70] * len(table), abs=0.05)
    assert system.duration == pytest.approx(table["onset"].iloc[-1] + 0.4)


def test_all_snapshots_have_one_speaker_and_the_chosen_pitch(over_time, runs):
    rendering, _ = over_time
    assert len(rendering.vowels) == sum(map(len, read_experiment(runs).run(0).snapshots))
    assert len({vowel.result.speaker for vowel in rendering.vowels}) == 1
    assert [v.result.achieved.f0 for v in rendering.vowels] == pytest.approx(
        [150] * len(rendering.vowels), rel=0.06
    )


def test_the_slider_moves_through_time_and_a_click_plays_the_vowel(over_time, runs, open_page):
    rendering, folder = over_time
    page = open_page(folder / "report.html")
    page.evaluate(SPY)
    for count, (key, time) in enumerate((("End", 300), ("ArrowLeft", 150)), start=1):
        page.press("#time", key)
        names = [vowel.id for vowel in rendering.vowels if vowel.system.time == time]
        marks = page.locator(".mark:visible")
        assert [mark.get_attribute("data-play") for mark in marks.all()] == names
        assert page.inner_text("#when") == f"{time} games"
        marks.last.click()
        page.wait_for_function(f"played.length == {count}")
        assert page.evaluate("played.at(-1)") == [names[-1], pytest.approx(0.12, abs=0.001)]

    # Without snapshots the earlier prototypes are still shown, and the page says how to hear them.
    page = open_page(runs / "render/report.html")
    page.press("#time", "ArrowLeft")
    assert page.locator(".mark:visible").count() == 0
    assert page.locator(".target:visible").count() == len(rendering.recital.script.systems[1])
    assert "--snapshots" in page.inner_text("section:visible")


def test_an_agent_and_a_child_get_their_own_targets():
    experiment = emerge(Imitation(agents=5, games=300), runs=2, jobs=1)
    recital = Recital.of(experiment, RenderSettings(run=1, agent=3, speaker="child"), seed=0)
    hertz = np.array([line.target.hertz for line in recital.lines])
    assert hertz[:, 1:] == pytest.approx(1.57 * experiment.run(1).agents[3].formants[:, :3], abs=0.1)
    assert (hertz[:, 0] == 300).all()
    with pytest.raises(EvosynthError, match="agent"):
        Recital.of(experiment, RenderSettings(agent=5), seed=0)


def test_a_mans_usual_vowels_get_their_usual_symbols():
    formants = [[267, 2294, 2937], [400, 2050, 2600], [526, 1854, 2481], [718, 1091, 2442], [290, 760, 2239]]
    assert nearest_symbols(np.array(formants)) == ["i", "e", "ɛ", "ɑ", "u"]


def test_the_abstract_tract_has_nothing_to_render(cli, refusal, tmp_path):
    abstract = ["emerge", "neural", "--tract", "abstract", "--variant", "known-inverse", "--agents", 2]
    assert "no formants" in refusal(*abstract, "--render", "--out", "a")
    assert not (tmp_path / "a").exists()
    assert cli(*abstract, "--out", "a").status == 0
    assert "no formants" in refusal("render", "a")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--run", 1], "run"),
        (["--agent", 0, "--snapshots"], "no snapshots"),
        (["--f0", 900], "lowest F1"),
        (["--speaker", "robot"], "robot"),
    ],
)
def test_bad_requests_are_refused(runs, refusal, arguments, cause):
    assert cause in refusal("render", runs, *arguments)


def test_the_runs_are_never_replaced_by_their_rendering(runs, refusal):
    assert "holds the runs" in refusal("render", runs, "--out", runs, "--overwrite")
    assert "no experiment.json" in refusal("render", runs / "render")


def test_a_rendering_that_was_loaded_is_saved_as_it_was(over_time, tmp_path):
    save(load(over_time[1]), tmp_path / "again")
    for name in ("results.csv", "system.wav"):
        assert (tmp_path / "again" / name).read_bytes() == (over_time[1] / name).read_bytes()


def test_the_runs_page_plays_and_links_the_vowels_under_their_own_names(runs, open_page):
    page, names = open_page(runs / "report.html"), pd.read_csv(runs / "render/results.csv")["id"].tolist()
    page.evaluate(SPY)
    assert (
        page.locator("#vowels a").all_inner_texts()
        == names
        == pd.read_csv(runs / "vowels.csv")["id"].tolist()
    )
    page.locator("#vowels button").last.click()
    page.wait_for_function("played.length")
    assert page.evaluate("played[0]") == [names[-1], pytest.approx(0.4, abs=0.001)]
    page.click("text=Hear run 0")
    page.click("text=The runs")
    assert page.url == (runs / "report.html").as_uri()


def test_the_slider_stays_under_the_pointer_and_no_dot_covers_a_symbol(runs, open_page):
    page = open_page(runs / "render/report.html")
    page.set_viewport_size({"width": 1000, "height": 600})
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    page.add_style_tag(content=".target { pointer-events: all }")
    on_top = """mark => {
        mark.scrollIntoView({block: "center"});
        const box = mark.getBoundingClientRect();
        return mark.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
    }"""
    assert all(mark.evaluate(on_top) for mark in page.locator(".mark:visible").all())
    places = []
    for key in ("End", "Home"):
        page.press("#time", key)
        places.append((page.locator("#time").bounding_box(), page.evaluate("document.body.scrollHeight")))
    assert places[0] == places[1]


def test_a_results_folder_is_a_speaker_and_a_high_pitch_gets_new_folds(runs, over_time):
    rendering, folder = over_time
    borrowed = Recital.of(runs, RenderSettings.of({"speaker": folder / rendering.vowels[0].id}), seed=0)
    assert borrowed.script.speaker == rendering.vowels[0].result.speaker
    high = render(runs, f0=200, duration=0.12, generations=1, jobs=1)
    assert {vowel.result.speaker.size for vowel in high.vowels} == {1.1}
    assert [vowel.result.achieved.f0 for vowel in high.vowels] == pytest.approx(
        [200] * len(high.vowels), rel=0.06
    )
    assert "tailored folds" in high.notes[0]
