import os
import shutil
from dataclasses import replace

import pandas as pd
import pytest
import soundfile

from evosynth.evolution.limits import muscle_limits
from evosynth.report.batch import batch
from evosynth.report.batch_page import write_batch_page

LABEL = '=</script><img src=x onerror="hit=1">'
SPEAKER = "<b>Ann</b> & '{{7*7}}'"
NAME = "a #1 %20 é" + ('"\nexitScript' if os.name == "posix" else "")


@pytest.fixture(scope="module")
def result(tmp_path_factory, record, annotate):
    root = tmp_path_factory.mktemp("page")
    record(root / "corpus" / f"{NAME}.wav", "ae--")
    annotate(root / "corpus" / f"{NAME}.TextGrid", {f"{SPEAKER} - phone": [LABEL, "e", "", "u"]})
    return batch(root / "corpus", root / "out", labels=".+", generations=0, duration=0.1, jobs=1)


def column(page, field):
    return page.locator(f'td[data-field="{field}"]').all_text_contents()


def played(page, act, count=1):
    """The file and the seconds of each sound that is heard to its end."""
    page.evaluate(
        """() => {
            const player = document.querySelector("audio");
            window.stop_hearing?.abort();
            window.stop_hearing = new AbortController();
            window.heard = [];
            const note = () => heard.push([decodeURIComponent(player.src), player.currentTime]);
            document.addEventListener("ended", note, { capture: true, signal: stop_hearing.signal });
        }"""
    )
    act()
    page.wait_for_function(f"heard.length >= {count}")
    return [(source.rpartition("/")[2], round(seconds, 2)) for source, seconds in page.evaluate("heard")]


def test_users_text_stays_text_and_the_players_work(result, open_page, tmp_path):
    page = open_page(result.folder / "report.html")
    assert column(page, "status")[0] == "failed"
    assert sorted(column(page, "label")) == [LABEL, "e", "u"]
    assert page.locator("h3").first.text_content().startswith(SPEAKER)
    assert page.locator("img, b").count() == 0
    assert [page.locator(mark).count() for mark in (".mark", ".arrow", ".region")] == [2, 2, 1]
    assert page.locator("#bodies svg.head").count() == 2
    assert played(page, page.locator("#bodies button").first.click) == [("vowel.wav", 0.1)]

    identifier = column(page, "id")[1]
    page.locator("td a").first.click()
    assert page.locator("h1").text_content() == identifier

    assert pd.read_csv(result.folder / "results.csv")["label"][0] == "'" + LABEL
    assert not any("exitScript" in path.read_text() for path in result.folder.rglob("*.praat"))


def test_every_readable_token_plays_its_own_sound_after_a_move(tmp_path, record, open_page):
    for name in ("talk.aiff", "talk.flac"):
        soundfile.write(tmp_path / name, *soundfile.read(record(tmp_path / "talk.wav", "a-e")))
    rows = [
        "aiff,talk.aiff,0.02,0.18",
        "flac,talk.flac,0.43,0.55",
        "silent,talk.wav,0.25,0.35",
        "gone,no.wav,0,1",
    ]
    (tmp_path / "list.csv").write_text("\n".join(["id,file,start,end", *rows]))
    batch(tmp_path / "list.csv", tmp_path / "out", measure_only=True, jobs=1)
    page = open_page(shutil.move(tmp_path / "out", tmp_path / "far" / "away") / "report.html")
    for name, seconds in (("aiff", 0.16), ("flac", 0.12), ("silent", 0.1)):
        assert played(page, page.get_by_label(f"Play the original of {name}").click) == [
            (f"{name}.wav", seconds)
        ]
    assert page.locator("td button").count() == 3

    page.get_by_role("link", name="2 to check").click()
    assert sorted(column(page, "id")) == ["gone", "silent"]


def test_a_ring_plays_by_mouse_and_by_keyboard_and_leaves_the_list_alone(result, open_page):
    page = open_page(result.folder / "report.html")
    ring = page.locator(".mark").first
    for act in (ring.click, lambda: ring.press("Enter")):
        original, copy = played(page, act, count=2)
        assert (original[1], copy) == (0.2, ("vowel.wav", 0.1))
    assert page.input_value("#search") == "" and len(column(page, "id")) == 3
    assert page.locator("#charts .picked a").text_content() in column(page, "id")


def test_the_list_is_as_it_was_after_a_visit_to_a_token(result, open_page):
    page = open_page(result.folder / "report.html")
    for _ in range(2):
        page.locator("th button").first.click()
    page.fill("#search", "0200")
    (identifier,) = column(page, "id")
    for go_back in (page.go_back, page.locator('a[href="../../report.html"]').click):
        page.locator("td a").click()
        page.wait_for_url("**/tokens/**")
        go_back()
        page.wait_for_selector("#tokens td")
        assert (page.input_value("#search"), column(page, "id")) == ("0200", [identifier])
    page.fill("#search", "")
    assert column(page, "id") == sorted(result.table["id"], reverse=True)


def test_5000_tokens_can_be_sorted_searched_and_paged(result, open_page, tmp_path):
    table = result.table.iloc[[0] * 4999 + [2]].reset_index(drop=True)
    table["id"] = [f"t{number}" for number in table.index]
    table["talker"] = [f"talker {number % 20}" for number in table.index]
    table["target_f2"] += table.index / 10
    many = replace(result, table=table, measurements=table.assign(original="a.wav"))
    write_batch_page(many, tmp_path / "report.html", name="many", method="fit", limits=muscle_limits({}, {}))
    page = open_page(tmp_path / "report.html")
    assert column(page, "id")[0] == "t4999"
    assert len(column(page, "id")) == 50 and page.locator("#charts section:visible").count() == 4

    for _ in range(2):
        page.get_by_role("button", name="F2").click()
    assert float(column(page, "f2")[0]) == round(table["target_f2"].max())
    page.locator("th button").first.click()
    page.get_by_role("button", name="Next").click()
    assert column(page, "id")[:2] == ["t50", "t51"]
    page.select_option("#talker", label="talker 7")
    assert page.locator("#charts section:visible h3").text_content() == "talker 7 (250)"
    page.fill("#search", "t498")
    assert column(page, "id") == ["t4987"]
