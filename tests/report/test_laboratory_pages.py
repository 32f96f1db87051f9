import io
import math
from itertools import combinations

import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

import evosynth
from evosynth.evolution.lab import tables
from evosynth.report import lettering, study_plots, study_words

LONG = "a name that goes on and on " * 4
STUDY = f"""
targets = ["man-aa"]
seeds = 1
shared = {{ duration = 0.2, population = 4, generations = 1, scale = "bark" }}
configurations = {{ "遗传算法" = {{}}, "{LONG}for ever" = {{ method = "random" }} }}
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "small.toml"
    path.write_text(STUDY, encoding="utf-8")
    return evosynth.study(path, jobs=1)


def test_the_pages_say_what_was_run_and_agree_on_the_syntheses(study, open_page, tmp_path):
    evosynth.save_study(study, tmp_path)
    page, run = open_page(tmp_path / "report.html"), study.runs[0]
    assert "one seed cannot tell" in page.inner_text(".verdict")
    syntheses = page.locator("table").nth(1).locator("td").nth(4).inner_text()
    page.locator("li a").first.click()
    page.wait_for_selector("#search")
    assert "a genetic algorithm with 4 individuals" in page.inner_text("#search")
    assert f"{run.best:.3g} Bark" in page.inner_text("#search")
    assert f" {syntheses} syntheses in the search" in page.inner_text("body")
    page.click("#back")
    page.wait_for_selector(".verdict")


@pytest.mark.parametrize(
    ("over_first", "last_over", "words"),
    [
        ((0.2, 0.9), (1.1, 3), "“b” has the lowest error in Praat, 10 Hz, and wins"),
        ((0.2, 1.2), (1.1, 3), "5 seeds cannot tell it from “a”."),
        ((0.2, 0.9), (0.9, 3), "5 seeds cannot tell it from “c”."),
        ((math.nan,) * 2, (math.nan,) * 2, "from “a” or “c”."),
    ],
)
def test_a_winner_must_beat_every_rival(over_first, last_over, words):
    summary = pd.DataFrame({"configuration": list("abc"), "delivered_error": [20, 10, 30], "runs": 5})
    pairs = pd.DataFrame([("b", "a", *over_first), ("c", "b", *last_over)])
    pairs = pairs.set_axis(["configuration", "against", "low", "high"], axis=1).assign(
        measure="delivered_error"
    )
    assert words in study_words.verdict(summary, pairs)


@pytest.mark.filterwarnings("error")
def test_long_and_chinese_names_are_drawn_without_boxes_or_overprinting(study):
    history = tables.history_table(study)
    for figure in (study_plots.performance_figure, study_plots.diversity_figure):
        figure(study.plan, history).savefig(io.BytesIO())
    figure = study_plots.comparison_figure(study.plan, tables.runs_table(study), tables.summary_table(study))
    FigureCanvasAgg(figure).draw()
    texts = [*figure.axes[0].get_yticklabels(), *(axes.xaxis.label for axes in figure.axes)]
    for axes in figure.axes:
        low, high = axes.get_xlim()
        texts += [
            text for text in axes.get_xticklabels(which="both") if low <= text.get_position()[0] <= high
        ]
    boxes = [text.get_window_extent() for text in texts if text.get_text()]
    assert len(boxes) > 6 and not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert all(box.x0 >= 0 and box.x1 <= figure.bbox.x1 for box in boxes)


def test_a_name_that_no_font_can_spell_is_numbered(monkeypatch):
    monkeypatch.setattr(lettering, "_family_with", lambda letter: None)
    assert lettering.lettering(["ɑ", "遗传", "遗传 GA"]).labels == ["ɑ", "no. 2", "no. 3  GA"]


def test_a_notebook_shows_a_study_and_its_runs(study, shown):
    assert "Undecided" in shown(study)[1]
    axes, html = shown(run := study.runs[0])
    assert list(axes.lines[1].get_ydata()) == [census.best for census in run.history]
    assert axes.get_ylabel() == "Error (Bark)" and html.count("<audio") == 1
