import subprocess
import sys

import msgspec
import numpy as np
import pytest
import soxr

from evosynth.analysis.audio import Audio
from evosynth.analysis.measure import measure, summarise_token, track_vowel
from evosynth.analysis.talkers import TalkerPrior, TokenSummary, pool_talker
from evosynth.analysis.tracks import formant_track
from evosynth.common.errors import EvosynthError

NEUTRAL = (120, 500, 1500, 2500)


def values(found):
    return found.f0, found.f1, found.f2, found.f3


def joined(*sounds):
    return Audio(np.concatenate([sound.samples for sound in sounds]), sounds[0].rate)


@pytest.mark.parametrize(
    "truth",
    [
        (60, 550, 1300, 2600),
        (110, 290, 2250, 3000),
        (110, 330, 700, 2300),
        (120, 470, 1330, 1690),
        (125, 270, 1800, 2150),
        (210, 430, 800, 2800),
        (220, 900, 1300, 2850),
        (260, 280, 2900, 3600),
        (290, 1100, 1700, 3600),
        (480, 960, 1900, 3850),
    ],
)
def test_vowels_of_any_voice_are_measured_without_settings(vowel, truth):
    found = measure(vowel(truth[0], truth[1:]))
    assert found.f0 == pytest.approx(truth[0], rel=0.01)
    assert values(found) == pytest.approx(truth, rel=0.1)
    assert (found.start, found.end) == pytest.approx((0.1, 0.4), abs=0.03)


@pytest.mark.parametrize(
    ("name", "rate", "subtype", "gain"),
    [
        ("v.wav", 8000, "ULAW", 1),
        ("v.wav", 96000, "PCM_24", 0.001),
        ("v.wav", 44100, "FLOAT", 1e-7),
        ("v.wav", 16000, "DOUBLE", 30000),
        ("v.flac", 48000, "PCM_16", 0.02),
        ("v.aiff", 11025, "PCM_16", 1),
        ("v.ogg", 44100, "VORBIS", 1),
        ("v.mp3", 44100, "MPEG_LAYER_III", 1),
    ],
)
def test_format_rate_and_level_do_not_matter(vowel, saved, name, rate, subtype, gain):
    samples = gain * soxr.resample(vowel().samples, 22050, rate)
    assert values(measure(saved(samples, name, rate=rate, subtype=subtype))) == pytest.approx(
        NEUTRAL, rel=0.05
    )


def test_opposite_phase_an_offset_or_a_noisy_channel_do_not_hide_the_vowel(vowel, saved):
    voice = vowel().samples
    noise = np.random.default_rng(0).normal(0, 0.2, len(voice))
    for channels, used in (([voice, -voice], 1), ([voice / 9 + 0.4], 1), ([noise, voice / 9], 2)):
        found = measure(saved(np.column_stack(channels), subtype="FLOAT"))
        assert values(found) == pytest.approx(NEUTRAL, rel=0.05)
        assert found.channel == used


def test_a_click_does_not_hide_a_quiet_vowel(vowel):
    samples = vowel().samples / 200
    samples[500:520] = 0.9
    assert values(measure(Audio(samples, 22050))) == pytest.approx(NEUTRAL, rel=0.05)


def test_times_choose_among_vowels(vowel):
    audio = joined(vowel(), vowel(150, (700, 1100, 2600)))
    assert "several-vowels" in measure(audio).flags
    assert measure(audio, at=0.3).f0 == pytest.approx(120, rel=0.01)
    second = measure(audio, start=0.62, end=0.88)
    assert (second.start, second.end, round(second.f0), second.flags) == (0.62, 0.88, 150, ())


def test_a_steady_stretch_is_preferred_to_a_glide(vowel):
    glide = vowel(formants=(700, 1100, 2500), glide_to=(500, 1500, 2500), duration=0.15, pause=0)
    assert values(measure(joined(glide, vowel(duration=0.15, pause=0)))) == pytest.approx(NEUTRAL, rel=0.05)


def test_a_35_ms_vowel_is_measured_and_flagged(vowel):
    found = measure(vowel(duration=0.035, pause=0))
    assert values(found) == pytest.approx(NEUTRAL, rel=0.06)
    assert "short" in found.flags


def test_clipped_peaks_are_rebuilt(vowel):
    found = measure(Audio(np.clip(6 * vowel(120, (480, 850, 2500)).samples, -1, 1), 22050))
    assert values(found) == pytest.approx((120, 480, 850, 2500), rel=0.06)
    assert "clipped" in found.flags


def test_a_given_ceiling_gives_plain_praat_even_when_that_is_wrong(vowel):
    audio = vowel(210, (430, 2600, 3200))
    found = measure(audio, ceiling=3500)
    plain = formant_track(audio.between(0.15, 0.35), ceiling=3500, step=0.005)
    assert values(found)[1:] == pytest.approx(np.median(plain.frequencies[:, :3], axis=0), rel=0.03)
    assert {"ceiling-disputed", "doubtful"} <= set(found.flags)


def test_plain_praat_agrees_at_the_stated_ceiling(vowel):
    audio = vowel(260, (520, 2700, 3700))
    found = measure(audio)
    plain = formant_track(audio.between(0.15, 0.35), ceiling=found.ceiling, step=0.005)
    assert values(found)[1:] == pytest.approx(np.median(plain.frequencies[:, :3], axis=0), rel=0.02)


def test_a_given_pitch_range_is_obeyed(vowel):
    found = measure(vowel(240), pitch_floor=80, pitch_ceiling=160)
    assert (round(found.f0), found.pitch_floor, found.pitch_ceiling) == (120, 80, 160)


def test_confidence_falls_when_harmonics_are_sparse(vowel):
    assert measure(vowel()).confidence > 0.9 > measure(vowel(450, (330, 700, 2300))).confidence


@pytest.mark.parametrize("slope", [0, 0.5, 1, 2])
def test_noise_of_any_colour_is_refused(slope):
    spectrum = np.fft.rfft(np.random.default_rng(0).normal(size=48000))
    with pytest.raises(EvosynthError, match="no voiced vowel"):
        measure(Audio(np.fft.irfft(spectrum / np.arange(1, 24002) ** slope), 16000))


def test_a_diphthong_is_tracked_from_end_to_end(vowel):
    first, last = (750, 1200, 2500), (350, 2100, 2700)
    track = track_vowel(vowel(formants=first, glide_to=last), start=0.1, end=0.4)
    truth = np.column_stack(
        [np.interp(track.times, (0.1, 0.4), ends) for ends in zip(first, last, strict=True)]
    )
    assert track.formants == pytest.approx(truth, rel=0.08)
    assert track.f0 == pytest.approx(120, rel=0.03)


def test_a_prior_survives_json_and_ignores_order(vowel):
    summaries = [summarise_token(vowel(f0, (500, 1500, 2300 + 2 * f0))) for f0 in (100, 110, 120, 135)]
    stored = msgspec.json.decode(msgspec.json.encode(summaries[::-1]), type=list[TokenSummary])
    assert pool_talker(stored) == pool_talker(summaries)
    assert pool_talker(summaries).f3 == pytest.approx(2530, rel=0.03)
    assert pool_talker(summaries[:3]) is None


def test_a_talkers_usual_pitch_settles_a_creaky_vowel(vowel):
    audio = joined(vowel(200, duration=0.08, pause=0), vowel(100, duration=0.3, pause=0))
    assert measure(audio).f0 == pytest.approx(100, rel=0.02)
    assert measure(audio, prior=TalkerPrior(185, 220, 2500, 0.05)).f0 == pytest.approx(200, rel=0.02)


def test_a_prior_from_other_voices_leaves_a_child_alone(vowel):
    child = vowel(290, (600, 2600, 3700))
    men = [TokenSummary(100 + 3 * index, 2400 + 10 * index) for index in range(12)]
    assert measure(child, prior=pool_talker([*men, summarise_token(child)])) == measure(child)


def test_importing_the_measurement_loads_nothing_slow():
    slow = {"scipy", "pandas", "numba", "librosa"}
    code = f"import sys, evosynth.analysis.measure; print(*{slow} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""


def test_digital_silence_beside_a_vowel_has_no_formants(vowel):
    sound = vowel()
    cut = sound.between(0.2, 0.4)
    with pytest.raises(EvosynthError, match="no voiced vowel"):
        measure(joined(cut, Audio(np.zeros(len(cut.samples)), cut.rate)), start=0.2, end=0.4)
