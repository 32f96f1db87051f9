import numpy as np
import pytest

from evosynth.analysis.audio import Audio
from evosynth.copysynth.reading import read_vowel
from evosynth.copysynth.target import Target
from evosynth.evolution.lab.fitness import Judge, frequency_error
from evosynth.evolution.lab.peaks import spectral_peaks
from evosynth.evolution.lab.presets import PRESETS, resolve_settings

RATE = 22050
TIMES = np.arange(RATE // 2) / RATE
HERTZ = np.array([120.0, 500, 1500, 2500])
SCALES = ["hz", "cents", "mel", "bark", "erb"]
DISTANCES = ["absolute", "squared", "euclidean"]


def vowel(f0=120.0, formants=(500, 1500, 2500)):
    """Half a second of harmonics through five resonances, at 0.5 Pa."""
    phase = 2 * np.pi * np.cumsum(f0 * np.ones_like(TIMES)) / RATE
    numbers = np.arange(1, 41)
    hz, poles = numbers[:, None] * np.mean(f0), np.array([*formants, 3500, 4500])
    gains = np.prod(poles**2 / (poles**2 - hz**2 + 90j * hz), axis=1) / numbers
    samples = (gains @ np.exp(1j * numbers[:, None] * phase)).real
    return 0.5 * samples / samples.std()


STEADY = vowel()


def judge(sound=STEADY, **options):
    """A judge whose target is the very sound."""
    heard = read_vowel(sound[2205:], ceilings=[5000], near_f0=120, share=0.5).hertz
    audio = Audio(sound if options.get("analysis") == "fft" else sound[2205:], RATE)
    return Judge(Target("itself", heard, audio=audio), resolve_settings(options))


def test_the_papers_error_sums_hertz_and_charges_ten_thousand_for_each_missing():
    paper = resolve_settings({})
    assert frequency_error(np.array([110, 520, 1400, 2503]), HERTZ, paper) == 133
    assert frequency_error(np.array([110, 520, np.nan, np.nan]), HERTZ, paper) == 20030


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"distance": "squared"}, 120**2 + 50**2),
        ({"distance": "euclidean"}, 130),
        ({"weights": (0.5, 2, 1, 1)}, 160),
        ({"scale": "cents"}, 1365.0),
        ({"scale": "mel"}, 199.9),
        ({"scale": "bark"}, 1.661),
        ({"scale": "erb"}, 3.369),
    ],
)
def test_distances_weights_and_scales_give_the_values_of_their_formulas(options, expected):
    found = np.array([240.0, 550, 1500, 2500])
    assert frequency_error(found, HERTZ, resolve_settings(options)) == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("distance", DISTANCES)
def test_a_missing_formant_costs_more_than_any_wrong_one(scale, distance):
    settings = resolve_settings({"scale": scale, "distance": distance})
    wrong, missing = (
        frequency_error(np.array([120, f1, 1500, 2500]), HERTZ, settings) for f1 in (5000, np.nan)
    )
    assert frequency_error(HERTZ, HERTZ, settings) == 0 < wrong < missing


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"analysis": "fft"},
        {"voice_breaks": 1, "intensity": 1, "wobble": 1},
        *({"fitness": name, "dtw": dtw} for name in ("mfcc", "log-mel") for dtw in (False, True)),
        *({"fitness": "log-mel", "distance": name} for name in DISTANCES[1:]),
    ],
    ids=str,
)
def test_a_target_scores_zero_and_a_near_vowel_beats_a_far_one_which_beats_silence(options):
    sounds = STEADY, vowel(formants=(530, 1450, 2500)), vowel(formants=(750, 1150, 2750)), 0 * STEADY
    itself, near, far, silent = (score.error for score in map(judge(**options), sounds))
    assert itself == pytest.approx(0, abs=1e-9)
    assert itself < near < far < silent


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("analysis", ["praat", "fft"])
def test_a_silent_candidate_has_no_formants(preset, analysis):
    score = Judge(Target.typed(HERTZ), resolve_settings({"preset": preset, "analysis": analysis}))
    thump = np.sin(2 * np.pi * 67 * TIMES) * np.exp(-60 * TIMES)
    assert {score(sound) for sound in (0 * STEADY, 1e-7 * STEADY, thump, np.nan * STEADY)} == {(40000, False)}


FLAWED = {
    "voice_breaks": STEADY * (np.abs(TIMES - 0.44) > 0.03),
    "intensity": STEADY / 25,
    "wobble": vowel(120 * (1 + 0.08 * np.sin(2 * np.pi * 5 * TIMES))),
}


@pytest.mark.parametrize("term", FLAWED)
def test_each_term_fines_its_own_flaw_most(term):
    plain, strict = judge(), judge(**{term: 1})
    fines = {flaw: (strict(sound).error - plain(sound).error) / strict.unit for flaw, sound in FLAWED.items()}
    assert fines.pop(term) > max(0.5, 3 * max(fines.values()))


@pytest.mark.parametrize("fitness", ["mfcc", "log-mel"])
def test_time_warping_forgives_timing_and_spectra_ignore_loudness(fitness):
    other = vowel(formants=(750, 1150, 2750))
    early, late = (np.where(turn > TIMES, STEADY, other) for turn in (0.2, 0.4))
    assert judge(early, fitness=fitness, dtw=True)(late).error < judge(early, fitness=fitness)(late).error / 4
    assert judge(fitness=fitness)(STEADY / 10).error == pytest.approx(0, abs=1e-6)


def test_fft_peaks_find_a_known_vowel_and_nothing_in_noise():
    noise = np.random.default_rng(0).normal(size=len(TIMES))
    assert spectral_peaks(Audio(STEADY, RATE), ceiling=5000) == pytest.approx(HERTZ, rel=0.04)
    assert np.isnan(spectral_peaks(Audio(noise, RATE), ceiling=5000)).all()
