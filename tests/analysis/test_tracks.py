import numpy as np
import pytest

from evosynth.analysis.poles import find_poles, power_spectra
from evosynth.analysis.tracks import formant_track, pitch_track


def test_tracks_are_in_file_time_and_mark_silence(vowel):
    audio = vowel().between(0.25, 0.5)
    pitch = pitch_track(audio, floor=75, ceiling=300, step=0.01)
    assert pitch.frequency[pitch.times < 0.37] == pytest.approx(120, rel=0.01)
    assert np.isnan(pitch.frequency[pitch.times > 0.44]).all()
    track = formant_track(audio, ceiling=5000, step=0.01)
    assert track.frequencies[0, :3] == pytest.approx([500, 1500, 2500], rel=0.05)
    assert 0.25 < track.times[0] < 0.3


def test_a_sound_too_short_for_praat_has_no_frames(vowel):
    assert len(pitch_track(vowel().between(0.2, 0.235), floor=75, ceiling=300, step=0.01).times) == 0
    assert formant_track(vowel().between(0.2, 0.205), ceiling=5000, step=0.01).frequencies.shape == (0, 5)


@pytest.mark.parametrize("ceiling", [4000.0, 5500.0, 7200.0])
def test_poles_from_the_spectrum_are_praats_burg_poles(vowel, ceiling):
    audio = vowel(190, np.array([420, 1900, 2600]) * max(ceiling / 5000, 1))
    burg = formant_track(audio.between(0.15, 0.35), ceiling=ceiling, step=0.02)
    poles = find_poles(power_spectra(audio, burg.times), np.array([ceiling]), 7600)
    sharp = burg.bandwidths[:, :4] < 300
    assert sharp.sum() >= 3 * len(burg.times)
    assert poles.frequencies[:, 0, :4][sharp] == pytest.approx(burg.frequencies[:, :4][sharp], rel=0.01)
