import numpy as np
import pytest

from evosynth import EvosynthError
from evosynth.motor.signals import prepare, smooth
from evosynth.motor.trials import Trial, Trials, read_trials


def written(frame, tmp_path, **options):
    frame.to_csv(tmp_path / "trials.csv", index=False, **options)
    return tmp_path / "trials.csv"


@pytest.fixture
def frame(trials):
    return trials.table().query("time < 0.25").reset_index(drop=True)


def test_a_table_reads_the_same_with_decimal_commas_and_rows_in_any_order(frame, tmp_path):
    clean = read_trials(written(frame, tmp_path))
    mixed = read_trials(
        written(frame.sort_values("time", ascending=False, kind="stable"), tmp_path, sep=";", decimal=",")
    )
    assert (clean.rate, clean.articulators, clean.simulated) == (200, ("jaw", "lip"), True)
    assert clean.digest == mixed.digest


def test_times_rounded_to_milliseconds_are_not_taken_for_uneven_sampling(frame, tmp_path):
    frame["time"] = (frame["time"] * 200 / 725).round(3)
    assert read_trials(written(frame, tmp_path)).rate == pytest.approx(725, rel=0.01)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f: f.drop(index=60), "line 62: trial 2 goes from 0.045 to 0.055 s"),
        (lambda f: f.assign(pos_jaw=f.pos_jaw.mask(f.index == 7)), "line 9: pos_jaw has no value"),
        (
            lambda f: f.assign(time=f.time.mask(f.index == 3, 0.01)),
            "line 5: trial 1 has the time 0.01 s twice",
        ),
        (lambda f: f.assign(time=f.time.mask(f.trial == "3", 2 * f.time)), "trial 3 is sampled at 100 Hz"),
        (lambda f: f.assign(time=f.time * (1 + 0.7 * f.time)), "trial 1 is sampled unevenly"),
        (lambda f: f.assign(time=1000 * f.time), "time must be in seconds"),
        (lambda f: f.drop(columns="time"), "has no column time"),
        (lambda f: f.drop(columns=["pos_jaw", "pos_lip"]), "has no column pos_<articulator>"),
    ],
)
def test_a_faulty_table_is_refused_with_the_place(frame, tmp_path, spoil, message):
    with pytest.raises(EvosynthError, match=message):
        read_trials(written(spoil(frame), tmp_path))


def test_smoothing_halves_the_cutoff_and_delays_nothing():
    waves = np.sin(2 * np.pi * np.arange(400)[:, None] / 200 * [3, 40])
    np.testing.assert_allclose(smooth(waves, 200, 40)[50:-50], waves[50:-50] * [1, 0.5], atol=0.01)


def test_raw_emg_is_rectified_and_a_lone_trial_is_cut_into_folds():
    rng, envelope = np.random.default_rng(0), 1.1 + np.sin(np.arange(4000) / 100)
    emg = np.column_stack([envelope * rng.standard_normal(4000), envelope - 1.1])
    signals = prepare(
        Trials("one", 1000, ("raw", "centred"), ("jaw",), (Trial("1", emg, envelope[:, None]),)),
        rate=100,
        folds=4,
    )
    assert [muscle.rectified for muscle in signals.muscles] == [True, False]
    assert len(signals.emg) == 4
    assert np.corrcoef(np.vstack(signals.emg).T)[0, 1] > 0.8
