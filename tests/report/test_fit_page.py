import re

import msgspec
import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from evosynth.analysis.audio import wav_bytes
from evosynth.copysynth.trajectory import LAG
from evosynth.report.articulation import reached_genes
from evosynth.report.fit import write_fit
from evosynth.report.movement import movement_charts
from evosynth.results import summary
from evosynth.results.result import Segment, Tracks, ViaPoint, Vowel
from evosynth.voice.head import head

DRAWN = (
    "[...document.querySelectorAll('.desk polygon')].flatMap(part => [...part.points].map(p => [p.x, -p.y]))"
)


def misdrawn(page, result, time):
    """The furthest that the page's head is from that of a moment, in millimetres."""
    wanted = head(reached_genes(result, np.array([time]))[0], result.speaker)
    return np.abs(np.array(page.evaluate(DRAWN)) @ [1, 1j] - np.concatenate([p.points for p in wanted])).max()


def test_a_tokens_page_says_what_was_measured_and_leads_back(vowel, open_page, tmp_path):
    (tmp_path / "list.html").write_text("<h1>list</h1>")
    write_fit(vowel, tmp_path / "a", back="../list.html", about={"word": "<i>casa", "talker": ""})
    page, found = open_page(tmp_path / "a/report.html"), vowel.measurement
    facts = dict(zip(*(page.locator(tag).all_inner_texts() for tag in ("dt", "dd")), strict=True))
    assert (facts["label"], facts["word"], "talker" in facts) == ("a", "<i>casa", False)
    assert facts["measured at"].startswith(f"{found.at:.3f} s")
    mark, picture = (page.locator(each).first.bounding_box() for each in ("#moment", "svg image"))
    share = (mark["x"] + mark["width"] / 2 - picture["x"]) / picture["width"]
    assert share == pytest.approx((found.at - found.start) / (found.end - found.start), abs=0.03)
    assert page.get_by_label("Spectra of original and copy").locator("polyline").count() == 2
    assert f"{vowel.likeness.copy.hnr:.1f}" in page.locator("table").nth(1).inner_text()
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 30)"
    assert not (tmp_path / "a/articulation.csv").exists()
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.click("#back")
    page.wait_for_url("**/list.html")


@pytest.mark.parametrize(("last_f2", "moves"), [(1250, False), (2000, True)])
def test_a_diphthong_is_pointed_to_glide(vowel, last_f2, moves):
    def said(f2):
        sound = (np.arange(1920) % 160 == 0) * 1.0
        for hertz in (0, 600, f2, 2600, 3500, 4500):
            sound = lfilter(
                [1], np.poly(0.98 * np.exp(np.array([2j, -2j]) * np.pi * hertz / 16000)).real, sound
            )
        return np.diff(sound) / np.abs(np.diff(sound)).max() / 2

    found = msgspec.structs.replace(vowel.measurement, flags=(), ceiling=5000.0)
    original = wav_bytes(np.append(said(1200), said(last_f2)), 16000)
    cautions = summary.cautions(msgspec.structs.replace(vowel, original=original, measurement=found))
    assert ["evosynth glide" in text for text in cautions] == [True] * moves


def test_a_zero_has_no_sign(vowel):
    target, achieved = Vowel(100, 500, 1500, 2500), Vowel(101, 500.1, 1499.9, 2475)
    rows = summary.comparison(msgspec.structs.replace(vowel, target=target, achieved=achieved))
    assert rows[-1] == ["error", "+1.0%", "0.0%", "0.0%", "-1.0%"]


@pytest.mark.parametrize("f3", [1700, 2450, 2950, 3900])
def test_the_ticks_of_a_glide_reach_f3(f3):
    frames = [Vowel(None, 250, 1200, f3)]
    tracks = Tracks(times=[0.1], target=frames, achieved=frames, counted=[True], breaks=0)
    assert max(movement_charts(tracks, 0.2).formants.y.ticks) >= f3


def test_the_table_has_walls_that_trail_the_muscles(word, tmp_path):
    write_fit(word, tmp_path)
    table = pd.read_csv(tmp_path / "articulation.csv", index_col="time")
    assert table.index[[0, 1, -1]].tolist() == [0, 0.005, 0.6]
    assert table["label"][[0.295, 0.3]].tolist() == ["<b>$ɑ^$", "'=m()"]
    still_to_go = 1 - table["lip_rounding"][0.3:] / 0.6
    assert np.trapezoid(still_to_go, still_to_go.index) == pytest.approx(LAG, abs=0.003)
    assert table["labial_width"][0.3] > 10 and table["jaw_angle"][0.4] == pytest.approx(4.3, abs=0.01)
    assert table.loc[0.4, ["constriction_place", "constriction_width", "nasal_width"]].tolist() == [
        "labial",
        0,
        0,
    ]
    assert table["nasal_width"][0.6] == pytest.approx(18 * 1.1)


def test_the_head_follows_the_cursor_and_the_sound(word, open_page, tmp_path):
    write_fit(word, tmp_path)
    page = open_page(tmp_path / "report.html")
    page.wait_for_function("[...document.querySelectorAll('audio')].every(sound => sound.readyState > 0)")
    assert page.locator(".label").all_inner_texts() == [label.name for label in word.labels]
    muscles = [name.split()[0] for name in page.locator(".activity .name").all_inner_texts()]
    assert muscles == ["OrbicularisOris", "LevatorPalatini", "Masseter"]

    page.locator(".label").last.click()
    assert float(page.inner_text("#clock")) == pytest.approx(0.45, abs=0.005)
    page.fill("#time", "0.32")
    assert misdrawn(page, word, 0.32) < 0.3 and misdrawn(page, word, 0.32 + LAG) > 2

    page.select_option("#speed", "0.25")
    page.get_by_role("button", name="▶ copy").click()
    page.wait_for_function(
        "(sound => sound.paused && sound.currentTime >= 0.35)(document.querySelector('#copy'))"
    )
    assert 0.35 <= float(page.inner_text("#clock")) < 0.6
    page.evaluate("document.querySelector('#original').play()")
    page.wait_for_function("document.querySelector('#clock').textContent == '0.600'")
    assert misdrawn(page, word, 0.6) < 0.3


def test_half_a_minute_stays_small_and_scrolls_to_the_cursor(word, open_page, tmp_path):
    starts = 0.6 * np.arange(50)
    wav = wav_bytes(np.tile(word.samples, len(starts)), word.rate)
    long = msgspec.structs.replace(
        word,
        duration=30.0,
        wav=wav,
        original=wav,
        seal="",
        via_points=tuple(
            ViaPoint(start + point.time, point.genes)
            for start in starts.tolist()
            for point in word.via_points[1:-1]
        ),
        labels=tuple(Segment(f"w{n}", start, start + 0.6) for n, start in enumerate(starts.tolist())),
    )
    write_fit(long, tmp_path)
    assert len(re.sub('audio/wav;[^"]*', "", (tmp_path / "report.html").read_text(encoding="utf-8"))) < 3e6
    page = open_page(tmp_path / "report.html")
    page.fill("#time", "24.4")
    assert misdrawn(page, long, 24.4) < 0.3
    view, cursor = (page.locator(each).bounding_box() for each in ("#score", "#cursor"))
    label = page.get_by_text("w40").bounding_box()
    assert view["x"] < cursor["x"] < view["x"] + view["width"]
    assert label["x"] < cursor["x"] < label["x"] + label["width"] and label["width"] > 150
