import os

import pandas as pd
import pytest

from evosynth.corpus.run import BatchResult
from evosynth.evolution.limits import muscle_limits
from evosynth.report.batch import batch
from evosynth.report.batch_page import write_batch_page

LABEL = '=</script><img src=x onerror="hit=1">'
SPEAKER = "<b>Ann</b> & '{{7*7}}'"
NAME = "a #1 %20 é" + ('"\nexitScript' if os.name == "posix" else "")


@pytest.fixture(scope="module")
def result(tmp_path_factory, record, annotate):
    root = tmp_path_factory.mktemp("page")
    record(root / "corpus" / f"{NAME}.wav", "a-e")
    annotate(root / "corpus" / f"{NAME}.TextGrid", {f"{SPEAKER} - phone": [LABEL, "u", "e"]})
    return batch(root / "corpus", root / "out", labels=".+", generations=0, duration=0.1)


def column(page, field):
    return page.locator(f'td[data-field="{field}"]').all_text_contents()


def lengths(page):
    """The seconds of sound in each player."""
    return page.evaluate(
        """() => Promise.all([...document.querySelectorAll("audio")].map((player) => new Promise((done) => {
            player.onloadedmetadata = player.onerror = () => done(player.duration);
            player.preload = "metadata";
        })))"""
    )


def test_users_text_stays_text_and_the_players_work(result, open_page, tmp_path):
    page = open_page(result.folder / "report.html")
    assert column(page, "status")[0] == "failed"
    assert sorted(column(page, "label")) == [LABEL, "e", "u"]
    assert page.locator("h3").text_content().startswith(SPEAKER)
    assert page.locator("img, b").count() == 0
    assert [page.locator(mark).count() for mark in (".mark", ".arrow", ".region")] == [2, 2, 1]
    assert lengths(page) == pytest.approx([0.6, 0.2, 0.1, 0.2, 0.1], abs=0.002)

    page.locator(".mark").first.click()
    (identifier,) = column(page, "id")
    page.locator("td a").click()
    assert page.locator("h1").text_content() == identifier

    assert pd.read_csv(result.folder / "results.csv")["label"][0] == "'" + LABEL
    assert not any("exitScript" in path.read_text() for path in result.folder.rglob("*.praat"))


def test_5000_tokens_can_be_sorted_searched_and_paged(result, open_page, tmp_path):
    table = result.table.iloc[[0] * 4999 + [1]].reset_index(drop=True)
    table["id"] = [f"t{number}" for number in table.index]
    table["talker"] = [f"talker {number % 20}" for number in table.index]
    table["target_f2"] += table.index / 10
    write_batch_page(BatchResult(table, tmp_path, [], 0), name="many", limits=muscle_limits({}, {}))
    page = open_page(tmp_path / "report.html")
    assert column(page, "id")[0] == "t4999"
    assert page.locator("audio").count() <= 100 and page.locator("#charts section:visible").count() == 4

    for _ in range(2):
        page.get_by_role("button", name="F2").click()
    assert float(column(page, "f2")[0]) == round(table["target_f2"].max())
    page.get_by_role("button", name="Token").click()
    page.get_by_role("button", name="Next").click()
    assert column(page, "id")[:2] == ["t50", "t51"]
    page.select_option("#talker", label="talker 7")
    assert page.locator("#charts section:visible h3").text_content() == "talker 7 (250)"
    page.fill("#search", "t498")
    assert column(page, "id") == ["t4987"]
