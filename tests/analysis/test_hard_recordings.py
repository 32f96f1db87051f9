"""Sounds that mislead a plain tracker, each with a known right reading."""

import json

import numpy as np
import pytest

from evosynth.analysis.audio import Audio
from evosynth.analysis.measure import measure, summarise_token, track_vowel
from evosynth.analysis.talkers import pool_talker
from evosynth.common.errors import EvosynthError

RATE = 22050
OPEN = (720, 1200, 2500)


def times_of(audio):
    return np.arange(len(audio.samples)) / audio.rate


def formants(found):
    return found.f1, found.f2, found.f3


def with_uneven_cycles(audio, f0, depth, cycles=2):
    return Audio(audio.samples * (1 + depth * np.cos(2 * np.pi * f0 / cycles * times_of(audio) + 1)), RATE)


def with_hum(audio, mains):
    hum = sum(np.sin(2 * np.pi * mains * n * times_of(audio) + n) / n for n in range(1, 6))
    return Audio(audio.samples + hum / hum.std() * audio.between(0.15, 0.35).samples.std() / 5.6, RATE)


@pytest.mark.parametrize(("f0", "cycles"), [(105, 2), (135, 2), (230, 2), (190, 3)])
def test_uneven_cycles_do_not_lower_the_pitch(vowel, f0, cycles):
    assert measure(with_uneven_cycles(vowel(f0, OPEN), f0, 0.25, cycles)).f0 == pytest.approx(f0, rel=0.02)


@pytest.mark.parametrize(("f0", "mains"), [(101, 50), (121, 60), (198, 50), (238, 60)])
def test_hum_does_not_lower_the_pitch(vowel, f0, mains):
    found = measure(with_hum(vowel(f0, OPEN), mains))
    assert found.f0 == pytest.approx(f0, rel=0.02)
    assert (found.start, found.end) == pytest.approx((0.1, 0.4), abs=0.03)


@pytest.mark.parametrize("hz", [35, 60, 80])
def test_a_thump_does_not_lower_the_pitch(vowel, hz):
    audio = vowel(210, OPEN, duration=0.15)
    since = np.maximum(times_of(audio) - 0.09, 0)
    thump = 1.2 * np.sin(2 * np.pi * hz * since) * np.exp(-since / 0.08)
    assert measure(Audio((audio.samples + thump) / 2, RATE)).f0 == pytest.approx(210, rel=0.02)


@pytest.mark.parametrize("truth", [(58, 480, 1000, 2400), (250, 500, 1000, 3000), (125, 250, 2000, 2750)])
def test_formants_on_even_harmonics_do_not_raise_the_pitch(vowel, truth):
    assert measure(vowel(truth[0], truth[1:])).f0 == pytest.approx(truth[0], rel=0.02)


def test_a_tone_is_followed_over_more_than_an_octave():
    times = np.arange(RATE // 2) / RATE
    contour = 330 * (120 / 330) ** (2 * times)
    phase = 2 * np.pi * np.cumsum(contour) / RATE
    track = track_vowel(Audio(sum(np.cos(n * phase) / n for n in range(1, 25)), RATE), start=0.03, end=0.47)
    assert track.f0 == pytest.approx(np.interp(track.times, times, contour), rel=0.04)


def test_confidence_falls_when_the_octave_is_in_doubt(vowel):
    audio = vowel(200, OPEN)
    confidences = [measure(with_uneven_cycles(audio, 200, depth)).confidence for depth in (0, 0.7, 0.8, 0.9)]
    assert confidences[0] > 0.9 > 0.8 > min(confidences[1:])


@pytest.mark.parametrize("truth", [(450, 1700, 2600), (400, 2200, 2900), (650, 1100, 2500)])
def test_whisper_has_formants_and_no_pitch(whisper, truth):
    audio = whisper(truth)
    for heard in (audio, with_hum(audio, 50)):
        with pytest.raises(EvosynthError, match="give its start and end"):
            measure(heard)
        assert measure(heard, start=0.1, end=0.6).f0 is None
    found = measure(audio, start=0.1, end=0.6)
    # Pre-emphasis is meant for a voice, and lifts a low F1 in noise by a tenth or so.
    assert formants(found) == pytest.approx(truth, rel=0.15)
    assert "unvoiced" in found.flags
    assert np.isnan(track_vowel(audio, start=0.1, end=0.6).f0).all()


def test_an_unvoiced_vowel_is_printed_without_f0_and_left_out_of_a_prior(cli, whisper, saved):
    command = ("measure", saved(whisper()), "--start", 0.1, "--end", 0.6)
    assert json.loads(cli(*command, "--json").out)["f0"] is None
    assert cli(*command).out.split()[:2] == ["f0", "none"]
    assert pool_talker([summarise_token(whisper(), start=0.1, end=0.6)] * 4) is None


@pytest.mark.parametrize("level", [0, 0.1])
def test_bounds_do_not_make_a_vowel_of_silence_or_noise(level):
    with pytest.raises(EvosynthError, match=r"silent|no formants"):
        measure(Audio(np.random.default_rng(0).normal(0, level, RATE), RATE), start=0.3, end=0.4)


@pytest.mark.parametrize("duration", [0.06, 0.3, 3.0])
@pytest.mark.parametrize("order", [1, -1])
def test_a_steadier_neighbour_does_not_draw_the_moment_to_the_edge(vowel, duration, order):
    neighbour = vowel(formants=(300, 1100, 2400), duration=0.05 + 0.18 * duration, pause=0)
    glide = vowel(formants=(600, 1200, 2500), glide_to=(400, 2000, 2700), duration=0.82 * duration, pause=0)
    audio = Audio(np.concatenate([neighbour.samples, glide.samples / 2][::order]), RATE)
    start = 0.05 if order == 1 else 0
    assert 0.2 <= (measure(audio, start=start, end=start + duration).at - start) / duration <= 0.8


def test_generous_bounds_with_a_pause_in_the_middle_still_find_the_vowel(vowel):
    audio = Audio(np.pad(vowel(duration=0.1, pause=0.02).samples, (0, RATE)), RATE)
    found = measure(audio, start=0, end=1.1)
    assert formants(found) == pytest.approx((500, 1500, 2500), rel=0.05)
    assert "off-centre" in found.flags


@pytest.mark.parametrize("last", [(320, 2200, 2800), (350, 800, 2400)])
@pytest.mark.parametrize("order", [1, -1])
def test_a_diphthong_keeps_its_quiet_end(vowel, last, order):
    first, last = [OPEN, last][::order]
    audio = vowel(formants=first, glide_to=last, duration=0.4)
    fade = 10 ** (np.interp(times_of(audio), (0.1, 0.5), (0, -14)[::order]) / 20)
    track = track_vowel(Audio(audio.samples * fade, RATE))
    assert (track.measurement.start, track.measurement.end) == pytest.approx((0.1, 0.5), abs=0.02)
    assert track.formants[[1, -2], 1] == pytest.approx((first[1], last[1]), rel=0.1)


def test_a_nasal_is_no_part_of_the_vowel(vowel):
    parts = vowel(formants=OPEN, pause=0), vowel(formants=(250, 1100, 2300), duration=0.2, pause=0)
    audio = Audio(np.concatenate([parts[0].samples, parts[1].samples / 6]), RATE)
    assert measure(audio).end == pytest.approx(0.3, abs=0.03)


def electroglottograph(audio, f0):
    cycle = f0 * times_of(audio) % 1
    contact = np.interp(cycle, (0, 0.05, 0.2, 0.5), (0, 1, 0.9, 0)) * (np.abs(times_of(audio) - 0.25) < 0.16)
    return 0.9 * contact + np.random.default_rng(0).normal(0, 1e-3, len(cycle))


@pytest.mark.parametrize("truth", [(120, *OPEN), (210, 400, 2500, 3100), (110, 330, 750, 2300)])
@pytest.mark.parametrize("microphone", [1, 2])
def test_a_louder_electroglottograph_is_not_the_microphone(vowel, saved, truth, microphone):
    audio = vowel(truth[0], truth[1:])
    channels = [audio.samples / 4, electroglottograph(audio, truth[0])][:: 3 - 2 * microphone]
    found = measure(saved(np.column_stack(channels)))
    assert found.channel == microphone
    assert formants(found) == pytest.approx(truth[1:], rel=0.1)


def test_a_quieter_talker_with_clearer_formants_is_not_preferred(vowel, saved):
    channels = vowel(230, (280, 600, 2700)).samples, vowel(120, (290, 2250, 3000)).samples / 3
    assert measure(saved(np.column_stack(channels))).channel == 1


@pytest.mark.parametrize(
    "curve", [np.tanh, np.arctan, lambda x: np.tanh(x + 0.2), lambda x: x / np.hypot(1, x)]
)
@pytest.mark.parametrize("truth", [(480, 850, 2500), (340, 800, 2300)])
def test_saturated_peaks_are_restored(vowel, saved, curve, truth):
    found = measure(saved(0.6 * curve(8 * vowel(120, truth).samples)))
    assert formants(found) == pytest.approx(truth, rel=0.07)
    assert "saturated" in found.flags
