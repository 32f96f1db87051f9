import numpy as np
import pytest

from evosynth.emergence.experiment import emerge
from evosynth.emergence.settings import Imitation
from evosynth.emergence.tables import summary_table
from evosynth.emergence.tract import speak


def one_run(**settings):
    return emerge(Imitation(**settings), jobs=1).runs[0]


def test_more_noise_gives_fewer_vowels_at_high_success():
    summary = summary_table(emerge(Imitation(), runs=25, sweep={"noise": [0.1, 0.15, 0.2]}, jobs=1))
    assert summary["shared"].tolist() == pytest.approx([6.8, 4.6, 3.0], abs=0.5)
    assert summary["size"].tolist() == pytest.approx([6.7, 4.5, 2.9], abs=0.5)
    assert summary["success"].tolist() == pytest.approx([0.91, 0.95, 0.97], abs=0.025)
    assert summary["energy"].tolist() == pytest.approx([10.5, 2.9, 0.8], rel=0.25)


def test_a_system_survives_slow_turnover_and_not_fast():
    settings = Imitation(games=10000, turnover_after=5000)
    experiment = emerge(settings, runs=5, sweep={"turnover": [0.001, 0.2]}, jobs=1)
    slow, fast = summary_table(experiment)["shared"]
    assert slow > 8 and fast < 3
    assert all(len(run.snapshots[5]) > 6 for run in experiment.runs)


def test_no_agent_keeps_two_vowels_that_should_merge():
    for system in one_run(games=3000).agents:
        one, other = np.triu_indices(len(system), 1)
        assert np.linalg.norm(system.articulations[one] - system.articulations[other], axis=1).min() > 0.1699
        assert np.sqrt((system.percepts[one] - system.percepts[other]) ** 2 @ [1, 0.3]).min() > 0.9339


def test_inventories_can_grow_large_without_noise():
    run = one_run(agents=2, games=4000, noise=0, invention=0.5, cleaning=0)
    assert run.measures.size > 32
    assert run.agents[1].percepts == pytest.approx(speak(run.agents[1].articulations)[1], abs=1e-4)


def test_shared_vowels_are_articulations_that_sound_like_their_clusters():
    shared = one_run().shared
    formants, percepts = speak(shared.articulations)
    assert shared.formants == pytest.approx(formants, abs=0.01)
    assert percepts == pytest.approx(shared.percepts, abs=0.05)
    assert shared.shares.min() >= 0.5


def test_taking_more_snapshots_does_not_change_the_run():
    few, many = one_run(snapshots=2), one_run(snapshots=7)
    assert few.measures == many.measures
    assert [system.time for system in few.snapshots] == [0, 1000, 2000]
