import msgspec
import numpy as np
import parselmouth
import pytest
from parselmouth.praat import call

from evosynth import MUSCLES, EvosynthError, synthesise
from evosynth.copysynth.features import BANDS, frame_features
from evosynth.copysynth.reading import read_vowel
from evosynth.voice.fast import fast_sounds
from evosynth.voice.muscles import INERT_MUSCLES, Artword, muscle_index, settings_to_genes
from evosynth.voice.praat import Recipe, raw_sound
from evosynth.voice.rumble import high_passed
from evosynth.voice.speakers import RATE, SPEAKERS, Anatomy, Fold, Speaker
from evosynth.voice.synthesis import artword_sounds

VOWEL = {
    "Interarytenoid": 0.5, "Cricothyroid": 0.3, "Stylohyoid": 0.2, "Sphincter": 0.3, "Hyoglossus": 0.1,
    "Styloglossus": 0.2, "Genioglossus": 0.4, "OrbicularisOris": 0.3, "Masseter": -0.2, "LevatorPalatini": 1,
}  # fmt: skip
GENES = settings_to_genes(VOWEL)
ANATOMY = Anatomy(
    -0.28, 0.025, 0.04, 0.03, 0.08, 0.116, -0.01, -0.003, -0.012, 0.012, -0.003, 0.027, 0.031, 0.04,
    0.025, 0.011, 0.005, 0.008, 0.013,
)  # fmt: skip
RESHAPED = Speaker("x", 1.05, 0.0105, Fold(2e-3, 1e-4, 18), Fold(2.2e-3, 2e-4, 15), 9, anatomy=ANATOMY)


def random_genes(count, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, (count, 28))


def gap(first, second):
    return np.abs(first - second).max(axis=-1) / np.abs(second).max(axis=-1)


@pytest.mark.parametrize("name", SPEAKERS)
def test_driver_gives_what_praats_own_commands_give(name):
    artword = call("Create Artword", "a", 0.1)
    call(artword, "Set target", 0, 0.15, "Lungs")
    for muscle, activity in VOWEL.items():
        for time in (0, 0.1):
            call(artword, "Set target", time, activity, muscle)
    speaker = call("Create Speaker", "s", name.title(), "2")
    plain = call([artword, speaker], "To Sound", 22050, SPEAKERS[name].oversampling, *[0] * 9).values[0]
    ours = synthesise(GENES, speaker=name, duration=0.1)[0]
    assert gap(ours[:200], plain[:200]) < 1e-9  # before any turbulence
    assert np.isfinite(ours).all()


def test_same_seed_gives_same_samples_whatever_praat_drew_before():
    first = synthesise(GENES, duration=0.04, seed=3)
    parselmouth.praat.run("x = randomGauss (0, 1)")
    assert np.array_equal(first, synthesise(GENES, duration=0.04, seed=3))
    assert np.array_equal(first, synthesise(GENES, duration=0.04, seed=3))
    assert not np.array_equal(first, synthesise(GENES, duration=0.04, seed=4))


def test_inert_muscles_change_nothing_in_praat():
    busy = GENES.copy()
    busy[[muscle_index(name) for name in INERT_MUSCLES]] = 0.9
    assert np.array_equal(*synthesise([GENES, busy], duration=0.02))


@pytest.mark.parametrize("speaker", [*SPEAKERS, RESHAPED], ids=[*SPEAKERS, "reshaped"])
def test_fast_waveform_follows_praat(speaker):
    genes = np.vstack([GENES, 0.6 * random_genes(7)])
    fast, praat = (synthesise(genes, speaker=speaker, duration=0.025, engine=e) for e in ("fast", "praat"))
    assert gap(fast[:, :200], praat[:, :200]).max() < 1e-3
    assert np.median(gap(fast, praat)) < 0.01  # by now the two have different noise


def test_fast_waveform_follows_praat_while_the_muscles_move():
    artword = Artword.through(
        np.array([0.003, 0.018]), np.array([GENES, 0.5 * random_genes(1)[0]]), duration=0.02
    )
    (fast,) = artword_sounds([artword], SPEAKERS["male"], engine="fast")
    praat = raw_sound(Recipe(artword, SPEAKERS["male"], 0))
    assert gap(fast, praat) < 0.01
    assert gap(synthesise(GENES, duration=0.02)[0], praat) > 0.1


@pytest.mark.parametrize(
    ("name", "adduction", "ceiling"), [("male", 0.5, 5500), ("female", 0.48, 6000), ("child", 0.48, 8500)]
)
def test_fast_pitch_and_formants_follow_praat(name, adduction, ceiling):
    genes = settings_to_genes(
        {"Interarytenoid": adduction, "LevatorPalatini": 1, "Hyoglossus": 0.2, "Masseter": -0.3}
    )
    near_f0 = np.mean(SPEAKERS[name].pitch_range)
    fast, praat = (
        read_vowel(
            synthesise(genes, speaker=name, duration=0.4, engine=engine)[0, 4400:],
            ceilings=[ceiling],
            near_f0=near_f0,
        )
        for engine in ("fast", "praat")
    )
    assert fast.hertz == pytest.approx(praat.hertz, rel=0.015)


CONSONANTS = {
    "b": {"Masseter": 0.7, "OrbicularisOris": 0.3},
    "t": {"UpperTongue": 0.8, "Interarytenoid": 0.3},
    "k": {"Styloglossus": 1, "Masseter": 0.6, "Interarytenoid": 0.3},
    "m": {"Masseter": 0.7, "OrbicularisOris": 0.3, "LevatorPalatini": 0.3},
    "s": {"UpperTongue": 0.6, "Interarytenoid": 0.3},
    "h": {"Interarytenoid": 0.2},
}


@pytest.mark.parametrize("consonant", CONSONANTS)
def test_fast_spectrogram_follows_praat_through_a_consonant_and_its_release(consonant):
    vowel = {"Interarytenoid": 0.51, "LevatorPalatini": 0.9, "Masseter": -0.2}
    genes = np.array(
        [settings_to_genes(each) for each in (vowel, *[vowel | CONSONANTS[consonant]] * 2, vowel)]
    )
    artword = Artword.through(np.array([0.14, 0.17, 0.3, 0.33]), genes, duration=0.45)
    (fast,) = fast_sounds([artword], [RESHAPED], holds_pressure=True)
    sounds = high_passed(
        np.array([fast.sound, *(raw_sound(Recipe(fast.artword, RESHAPED, s)) for s in (0, 1))])
    )
    times = np.arange(0.11, 0.43, 0.0125)
    ours, praat, other_noise = np.maximum(
        frame_features(sounds, times, np.full(len(times), 130.0))[..., BANDS], 15
    )
    assert np.ptp(praat.mean(axis=1)) > 6
    assert np.abs(ours - praat).mean() < np.abs(other_noise - praat).mean() + 0.7


def test_held_pressure_keeps_a_long_vowel_level_in_praat():
    artword = Artword(
        np.array([0, 0.01, 0.4, 0.8]), np.array([0.2, 0.05, 0.05, 0.05]), np.tile(GENES, (4, 1))
    )
    (fast,) = fast_sounds([artword], [RESHAPED], holds_pressure=True)
    held, leaking = (np.diff(raw_sound(Recipe(each, RESHAPED, 0))) for each in (fast.artword, artword))
    early, late = slice(RATE // 10, RATE // 5), slice(-RATE // 10, None)
    assert held[late].std() == pytest.approx(held[early].std(), rel=0.03)
    assert leaking[late].std() < 0.95 * leaking[early].std()


def test_each_lane_has_a_body_of_its_own():
    smaller = msgspec.structs.replace(
        RESHAPED, size=0.9, lower_fold=Fold(2.5e-3, 4e-5, 25), anatomy=Anatomy()
    )
    artword = Artword.steady(GENES, duration=0.05)
    together = [spoken.sound for spoken in fast_sounds([artword] * 2, [RESHAPED, smaller])]
    assert np.array_equal(together[1], next(fast_sounds([artword], [smaller])).sound)
    assert gap(*together) > 0.1


def test_fast_sound_depends_on_neither_its_neighbours_nor_the_jobs():
    genes = random_genes(35)
    together = synthesise(genes, duration=0.05, engine="fast")
    assert np.array_equal(together[::-1], synthesise(genes[::-1], duration=0.05, engine="fast", jobs=2))
    assert np.array_equal(together[20], synthesise(genes[20], duration=0.05, engine="fast")[0])


def test_praat_engine_gives_the_same_in_two_processes():
    genes = [GENES, GENES * 0.9]
    assert np.array_equal(synthesise(genes, duration=0.03), synthesise(genes, duration=0.03, jobs=2))


@pytest.mark.parametrize(
    ("genes", "options", "cause"),
    [
        (np.zeros((2, 27)), {}, r"\(n, 28\)"),
        (np.full(28, np.nan), {}, MUSCLES[0]),
        (np.full(28, -1.2), {}, "between -1 and 1"),
        (GENES, {"speaker": "bass"}, "no speaker"),
        (GENES, {"engine": "quick"}, "no engine"),
        (GENES, {"duration": 0}, "duration"),
    ],
)
def test_bad_requests_are_refused(genes, options, cause):
    with pytest.raises(EvosynthError, match=cause):
        synthesise(genes, **options)
