import json

import msgspec
import numpy as np
import pytest

import evosynth
from evosynth.corpus.tasks import Analysis


def test_an_unvoiced_vowel_gets_its_formants_and_no_f0(tmp_path, whisper):
    whisper(tmp_path / "talk.wav")
    (tmp_path / "list.csv").write_text("file,start,end\ntalk.wav,0.05,0.4\ntalk.wav,0.52,0.68\n")
    table = evosynth.batch(tmp_path / "list.csv", out=tmp_path / "out", measure_only=True, jobs=1).table
    assert list(table["status"]) == ["measured", "measured"]
    assert list(table["target_f0"].isna()) == [True, False]
    assert list(table.loc[0, ["target_f1", "target_f2"]]) == pytest.approx([500, 1700], rel=0.1)
    assert "nan" not in (tmp_path / "out" / "report.html").read_text().lower().split()


@pytest.fixture
def measured(tmp_path, record):
    """Measure a batch of one vowel, and return its table and the last line of its journal."""
    record(tmp_path / "talk.wav", " a ")
    (tmp_path / "list.csv").write_text("file,start,end\ntalk.wav,0.22,0.38\n")

    def run():
        table = evosynth.batch(tmp_path / "list.csv", tmp_path / "out", measure_only=True, jobs=1).table
        return table, msgspec.json.decode(run.journal.read_bytes().splitlines()[-1], type=Analysis)

    run.journal = tmp_path / "out" / ".batch" / "measurements.jsonl"
    return run


def test_details_are_journalled_once(measured):
    _, analysis = measured()
    assert [point.time for point in analysis.details.track] == pytest.approx(np.linspace(0.22, 0.38, 11))
    assert analysis.details.phonation.hnr > 5
    journal = measured.journal.read_bytes()
    assert measured()[1] == analysis
    assert measured.journal.read_bytes() == journal


def test_a_journal_of_format_1_keeps_its_measurement_and_gains_details(measured):
    _, analysis = measured()
    old = msgspec.structs.replace(analysis.measurement, f1=777.7)
    measured.journal.write_bytes(msgspec.json.encode({"key": analysis.key, "measurement": old}) + b"\n")
    table, completed = measured()
    assert (table["target_f1"][0], completed.measurement) == (777.7, old)
    assert completed.details.track == analysis.details.track


def test_a_refusal_of_format_1_is_tried_again(measured):
    _, analysis = measured()
    measured.journal.write_text(json.dumps({"key": analysis.key, "reason": "It is creaky."}) + "\n")
    assert measured()[1] == analysis
