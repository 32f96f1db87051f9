import numpy as np
import pytest
import soundfile
from scipy.signal import lfilter

import evosynth

RATE = 16000


def test_an_unvoiced_vowel_gets_its_formants_and_no_f0(tmp_path, vowels):
    whisper = np.random.default_rng(0).normal(size=RATE // 2)
    for hz in (500, 1700, 2600, 3600, 4600, 5600, 6600, 7500):
        radius = np.exp(-np.pi * (40 + 0.03 * hz) / RATE)
        whisper = lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * hz / RATE), radius**2], whisper)
    soundfile.write(tmp_path / "talk.wav", np.append(whisper / np.abs(whisper).max() / 2, vowels["a"]), RATE)
    (tmp_path / "list.csv").write_text("file,start,end\ntalk.wav,0.05,0.4\ntalk.wav,0.52,0.68\n")
    table = evosynth.batch(tmp_path / "list.csv", out=tmp_path / "out", measure_only=True, jobs=1).table
    assert list(table["status"]) == ["measured", "measured"]
    assert list(table["target_f0"].isna()) == [True, False]
    assert list(table.loc[0, ["target_f1", "target_f2"]]) == pytest.approx([500, 1700], rel=0.1)
    assert "nan" not in (tmp_path / "out" / "report.html").read_text().lower().replace("isnan", "").split()
