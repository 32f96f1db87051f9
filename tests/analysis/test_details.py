import json

import numpy as np
import parselmouth
import pytest
from parselmouth.praat import call

from evosynth.analysis.audio import Audio, read_audio
from evosynth.analysis.details import measure_in_detail
from evosynth.analysis.measure import measure, track_vowel
from evosynth.analysis.vowel import Choices
from evosynth.common.shipped import shipped_folder

RATE = 22050
BOUNDS = Choices(start=0.1, end=0.4)
FIRST, LAST = np.array([750, 1200, 2500]), np.array([350, 2100, 2700])


def voice(f0, formants, h2_drop, noise=-80):
    """The source has H2 `h2_drop` dB below H1, and then falls by 6 dB an octave. `noise` is in dB too."""
    hz = f0 * np.arange(1, int(5000 / f0))
    amplitudes = np.append(1, 10 ** (-h2_drop / 20) * 2 * f0 / hz[1:])
    for centre in formants:
        pole = np.exp(np.pi * (2j * centre - 80 - 0.024 * centre) / 16000)
        amplitudes = amplitudes * abs(np.poly([pole, pole.conj()]).sum())
        amplitudes /= np.abs(np.polyval(np.poly([pole, pole.conj()]), np.exp(2j * np.pi * hz / 16000)))
    samples = amplitudes @ np.cos(2 * np.pi * hz[:, None] * np.arange(RATE // 2) / RATE)
    samples += np.random.default_rng(0).normal(0, samples.std() * 10 ** (noise / 20), len(samples))
    return Audio(samples / np.abs(samples).max() / 2, RATE), 20 * np.log10(amplitudes)


@pytest.mark.parametrize("point", [0, 25, 50, 80, 100])
def test_a_point_is_a_fixed_place_in_the_vowel(vowel, point):
    audio = vowel(formants=FIRST, glide_to=tuple(LAST))
    found = measure(audio, start=0.1, end=0.4, point=point)
    assert found.at == pytest.approx(0.1 + 0.003 * point)
    assert (found.f1, found.f2, found.f3) == pytest.approx(FIRST + (LAST - FIRST) * point / 100, rel=0.08)
    assert track_vowel(audio, start=0.1, end=0.4, point=point).measurement == found


def test_the_command_takes_a_point_in_the_vowel_that_it_finds(cli, refusal, vowel, saved):
    path = saved(vowel(duration=2.0))
    assert json.loads(cli("measure", path, "--point", 90, "--json").out)["at"] == pytest.approx(1.9, abs=0.02)
    assert "between 0 and 100" in refusal("measure", path, "--point", 120)
    assert "not both" in refusal("measure", path, "--point", 50, "--at", 0.3)


def test_beside_a_point_a_time_only_picks_the_vowel(vowel):
    audio = Audio(np.concatenate([vowel().samples, vowel(150).samples / 2]), RATE)
    assert measure_in_detail(audio, Choices(at=0.65, point=50))[0].at == pytest.approx(0.75, abs=0.01)


@pytest.mark.parametrize("duration", [0.3, 1.5])
def test_the_track_has_every_tenth(vowel, duration):
    audio = vowel(formants=FIRST, glide_to=tuple(LAST), duration=duration)
    found, details = measure_in_detail(audio, Choices(start=0.1, end=0.1 + duration))
    assert found == measure(audio, start=0.1, end=0.1 + duration)
    assert [point.percent for point in details.track] == list(range(0, 101, 10))
    for point, truth in zip(details.track, np.linspace(FIRST, LAST, 11), strict=True):
        assert point.time == pytest.approx(0.1 + duration * point.percent / 100)
        assert (point.f0, point.f1, point.f2, point.f3) == pytest.approx((120, *truth), rel=0.08)


def test_only_the_voiced_part_of_a_track_has_an_f0(vowel, whisper):
    parts = vowel(pause=0), whisper((500, 1500, 2500)).between(0.1, 0.4)
    audio = Audio(np.concatenate([part.samples for part in parts]), RATE)
    pitches = [point.f0 for point in measure_in_detail(audio, Choices(start=0, end=0.6))[1].track]
    assert (pitches[1:5], pitches[6:]) == (pytest.approx([120] * 4, rel=0.02), [None] * 5)


def test_a_whisper_has_no_harmonics_and_a_low_cepstral_peak(vowel, whisper):
    phonation = measure_in_detail(whisper(), BOUNDS)[1].phonation
    assert (phonation.h1_h2, phonation.h1_a3_corrected, phonation.hnr) == (None, None, None)
    assert phonation.cpp < measure_in_detail(vowel(), BOUNDS)[1].phonation.cpp - 10


@pytest.mark.parametrize(("f0", "drop"), [(100, 0), (125, 12), (210, 6)])
@pytest.mark.parametrize("formants", [(700, 1200, 2500), (520, 1900, 2520)])
def test_harmonic_levels_are_the_sounds_and_corrected_ones_the_sources(f0, drop, formants):
    audio, levels = voice(f0, (*formants, 3600, 4600), drop)
    phonation = measure_in_detail(audio, BOUNDS)[1].phonation
    assert phonation.h1_h2 == pytest.approx(levels[0] - levels[1], abs=0.2)
    assert phonation.h1_h2_corrected == pytest.approx(drop, abs=1.5)
    # The formants above the third are not corrected for.
    _, source = voice(f0, (3600, 4600), drop)
    assert phonation.h1_a3_corrected == pytest.approx(
        source[0] - source[round(formants[2] / f0) - 1], abs=2.5
    )


@pytest.mark.parametrize("ratio", [10, 20, 30])
def test_hnr_is_the_ratio_of_voice_to_noise(ratio):
    audio, _ = voice(130, (700, 1200, 2500, 3600, 4600), 6, noise=-ratio)
    # The noise above 8 kHz is not heard.
    expected = ratio + 10 * np.log10(RATE / 16000)
    assert measure_in_detail(audio, BOUNDS)[1].phonation.hnr == pytest.approx(expected, abs=1)


@pytest.mark.parametrize("letter", "aeiou")
def test_bandwidths_hnr_and_cpp_of_a_recording_are_praats(letter):
    audio = read_audio(shipped_folder("targets") / f"es-{letter}.ogg")
    found, details = measure_in_detail(audio, Choices())
    sound = parselmouth.Sound(audio.samples, audio.rate)
    first, last = np.interp([0.25, 0.75], [0, 1], [found.start, found.end])

    formant = sound.to_formant_burg(0.005, 5, found.ceiling)
    moments = found.at + np.linspace(-0.01, 0.01, 5)
    for hz, bandwidth in zip(
        (found.f1, found.f2, found.f3), (details.b1, details.b2, details.b3), strict=True
    ):
        number = 1 + np.nanargmin([abs(formant.get_value_at_time(n, found.at) - hz) for n in range(1, 6)])
        praats = np.median([formant.get_bandwidth_at_time(number, moment) for moment in moments])
        assert bandwidth == pytest.approx(praats, rel=0.15)

    assert details.phonation.hnr == pytest.approx(
        call(sound.to_harmonicity_cc(), "Get mean", first, last), abs=1
    )

    cepstrogram = call(sound, "To PowerCepstrogram", 60, 0.002, 5000, 50)
    slices = [call(cepstrogram, "To PowerCepstrum (slice)", moment) for moment in np.linspace(first, last, 7)]
    settings = (60, 330, "None", 0.001, 0.05, "Straight", "Least squares")
    praats = np.mean([call(cepstrum, "Get peak prominence", *settings) for cepstrum in slices])
    assert details.phonation.cpp == pytest.approx(praats, abs=1)
