import numpy as np
import pytest

from evosynth.emergence.experiment import emerge
from evosynth.emergence.settings import Neural
from evosynth.emergence.tables import runs_table, summary_table
from evosynth.emergence.tract import speak

QUICK = {"variant": "known-inverse", "tract": "abstract"}
SMALL_FULL = {"tract": "abstract", "agents": 4, "neurons": 250, "interactions": 5000}


def means(runs=3, **settings):
    return summary_table(emerge(Neural(snapshots=1, **settings), runs=runs, jobs=1)).iloc[0]


def test_an_untrained_map_has_attractors_but_no_code():
    untrained = means(**QUICK, interactions=0)
    assert untrained["size"] > 4
    assert untrained["entropy"] == pytest.approx(7.97, abs=0.03)
    assert untrained["concentration"] < 0.15 and untrained["agreement"] < 0.15


@pytest.mark.parametrize(("tract", "size", "entropy"), [("abstract", 5.3, 2.39), ("realistic", 4.9, 2.30)])
def test_known_inverse_maps_crystallise(tract, size, entropy):
    trained = means(20, variant="known-inverse", tract=tract)
    assert trained["size"] == pytest.approx(size, abs=0.6)
    assert trained["entropy"] == pytest.approx(entropy, abs=0.15)
    assert trained["concentration"] > 0.95 and trained["agreement"] > 0.9


@pytest.mark.parametrize("settings", [QUICK | {"interactions": 4000}, SMALL_FULL])
def test_codes_are_shared_only_if_agents_hear_each_other(settings):
    social, private = means(**settings), means(**settings, private=True)
    assert social["agreement"] > 0.85 and social["chance"] < 0.5
    assert private["agreement"] < 0.3
    assert social["concentration"] > 0.6 and private["concentration"] > 0.9
    assert social["entropy"] < 3.5


def test_production_does_not_cluster_unless_the_weights_learn():
    assert means(**SMALL_FULL, weight_rule="frozen")["concentration"] < 0.2


def test_a_lone_agent_crystallises():
    lone = means(agents=1, tract="abstract", neurons=200)
    assert lone["concentration"] > 0.9 and lone["size"] > 3
    assert np.isnan(lone["agreement"])


def test_wider_tuning_gives_fewer_vowels():
    assert means(**QUICK, sigma=0.065)["size"] > 7
    assert means(**QUICK, sigma=0.15)["size"] == 1


def test_the_printed_rules_collapse_each_motor_map_to_a_private_point():
    printed = means(1, tract="abstract", printed=True, agents=6, neurons=200, interactions=600)
    assert printed["size"] == 1 and printed["agreement"] < 0.3


def test_trajectories_merge_all_vowels_unless_steady_sounds_count_most():
    assert means(**QUICK, between=10)["size"] == 1
    steady = means(**QUICK, between=10, dwell=10, steadiness=0.01, interactions=6000)
    assert steady["size"] >= 3 and steady["agreement"] > 0.9


def test_the_plateau_stop_waits_for_entropy_to_fall_and_level_out():
    settings = Neural(**QUICK, until_plateau=True, neurons=100, interactions=30000)
    still, settled = emerge(settings, sweep={"rate": [0, 0.4]}, jobs=1).runs
    assert (still.measures.stopped_at, still.measures.plateau) == (30000, False)
    assert settled.measures.plateau and 3000 < settled.measures.stopped_at < 30000
    assert np.ptp(settled.history[-5:, 1]) <= 0.02
    times = [system.time for system in settled.snapshots]
    assert 6 <= len(times) <= 11 and (times[0], times[-1]) == (0, settled.measures.stopped_at)


def test_populations_with_different_tuning_differ_more_in_size():
    settings = Neural(variant="known-inverse", snapshots=1)
    runs = runs_table(emerge(settings, runs=20, sweep={"sigma_spread": [0, 0.2]}, jobs=1))
    alike, varied = runs.groupby("sigma_spread")["size"].std()
    assert varied > 2 * alike


@pytest.mark.parametrize("variant", ["full", "known-inverse"])
def test_each_attractor_has_an_articulation_that_says_it(variant):
    run = emerge(Neural(variant=variant, agents=3, neurons=201), jobs=1).runs[0]
    assert len(run.shared) == run.measures.size
    for system in (run.shared, *run.agents):
        formants, percepts = speak(system.articulations)
        assert system.formants == pytest.approx(formants, abs=0.01)
        assert percepts == pytest.approx(system.percepts, abs=0.05)
