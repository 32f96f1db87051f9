import random
from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import evosynth
from evosynth.copysynth import controls
from evosynth.copysynth.body import REFERENCE
from evosynth.copysynth.descent import descend
from evosynth.copysynth.features import BANDS, H1_H2, NOISE, PITCH, RIVAL, frame_features, semitones_to_hz
from evosynth.copysynth.inversion import first_guess
from evosynth.copysynth.postures import Repertoire
from evosynth.copysynth.probing import Prober
from evosynth.copysynth.problem import Schedule
from evosynth.copysynth.search import Search, Strategy
from evosynth.copysynth.settings import FitSettings
from evosynth.copysynth.tailoring import _rehearsed, steady_problem
from evosynth.copysynth.target import find_target
from evosynth.copysynth.template import steady_template
from evosynth.copysynth.untangling import tangle_costs, untangled
from evosynth.evolution.limits import muscle_limits
from evosynth.voice.shape import articulators_to_tract

FREE = muscle_limits({}, {})


@pytest.fixture(scope="module")
def problem():
    return steady_problem(steady_template(find_target("es-e")), FitSettings())


def test_controls_survive_their_genes():
    wanted = np.random.default_rng(0).uniform(controls.LOWEST, controls.HIGHEST, (200, controls.COUNT))
    controls.tether_tongue(wanted)
    genes = controls.controls_to_genes(wanted, FREE)
    assert np.abs(genes).max() <= 1
    assert controls.genes_to_controls(genes, wanted[:, -1]) == pytest.approx(wanted, abs=1e-3)


def test_a_muscles_partner_makes_up_for_its_being_fixed():
    wanted = np.zeros(controls.COUNT)
    wanted[controls.JAW] = -0.5
    genes = controls.controls_to_genes(wanted, muscle_limits({"Masseter": 0.2, "Interarytenoid": 0.4}, {}))
    assert genes[[24, 0]].tolist() == [0.2, 0.4]
    assert controls.genes_to_controls(genes, 0.0) == pytest.approx(wanted, abs=1e-4)


def test_features_of_a_known_sound_and_of_its_doubled_period():
    phase = 2 * np.pi * 150 * np.arange(4410) / 22050
    plain = np.sin(phase) + 0.5 * np.sin(2 * phase)
    clear, doubled = frame_features(
        np.array([plain, plain + 0.4 * np.sin(phase / 2)]), np.array([0.1]), np.array([140.0])
    )[:, 0]
    assert semitones_to_hz(clear[PITCH]) == pytest.approx(150, rel=0.001)
    assert clear[H1_H2] == pytest.approx(6.02, abs=0.1)
    assert clear[NOISE] < -30 and clear[RIVAL] < 0 < 1 < doubled[RIVAL]


def test_the_forward_model_foresees_what_the_engine_says(problem):
    genomes = first_guess(problem, 16, np.random.default_rng(0))
    expected, (heard, _) = problem.expected(genomes).features, Prober("fast", 0, 1).hear(problem, genomes)
    assert np.median((heard - expected)[..., BANDS].std(axis=-1)) < 4
    assert np.median(np.abs(heard - expected)[..., PITCH]) < 1


def test_descent_lowers_the_expected_cost_and_keeps_the_bounds(problem):
    start = problem.genomes(np.random.default_rng(0).normal([0] * 10 + [1], 0.2, (8, 1, controls.COUNT)))
    found, costs = descend(problem, start, steps=8)
    assert (costs < 0.6 * problem.knot_costs(problem.expected(start), start)).all()
    assert (problem.bounds[0] <= found).all() and (found <= problem.bounds[1]).all()


def test_breeding_improves_on_the_first_guess_and_the_guided_mutation_does_most(problem):
    founders = first_guess(problem, 16, np.random.default_rng(0))

    def best(**changes):
        search = Search(problem, Prober("fast", 0, 1), Strategy(patience=9)._replace(**changes))
        return [generation.best.error for generation in search.generations(founders, 4, 0)]

    whole, unguided, idle = best(), best(steps=0), best(steps=0, mutation=0)
    assert idle[-1] == pytest.approx(idle[0])
    assert whole[-1] < min(0.9 * whole[0], unguided[-1])


def test_the_number_of_blas_threads_does_not_change_the_sound():
    def wav(threads):
        with threadpool_limits(threads):
            return evosynth.fit("man-ih", generations=1, duration=0.1).wav

    assert wav(1) == wav(2)


def test_a_rehearsal_draws_only_on_its_seed(problem):
    genome = first_guess(problem, 2, np.random.default_rng(0))[0]
    search = Search(problem.around(genome), Prober("fast", 0, 1), Strategy())
    before = random.getstate()
    assert _rehearsed(search, genome, 1) == _rehearsed(search, genome, 1)
    assert random.getstate() == before


def test_any_movement_is_made_possible():
    template = steady_template(find_target("man-aa"))[np.zeros(10, int)]
    times = np.arange(10) * 0.04
    moving = replace(
        steady_problem(template, FitSettings(speaker=REFERENCE)),
        schedule=Schedule(times, times, np.arange(10), 0.4),
    )
    wild = moving.genomes(np.random.default_rng(0).normal(0, 0.8, (100, 10, controls.COUNT)))
    assert tangle_costs(moving, wild).any(axis=1).all()
    assert not tangle_costs(moving, untangled(moving, wild)).any()


def test_blends_are_opened_where_they_would_close_and_keep_their_ends():
    def narrowest(rows):
        return articulators_to_tract(
            rows[..., controls.TRACT] * controls.ARTICULATOR_UNITS, REFERENCE.dimensions
        ).widths.min(-1)

    pairs = np.random.default_rng(0).normal(0, 0.6, (4000, 2, controls.COUNT))
    pairs = pairs[narrowest(pairs).min(axis=1) > 1.5e-3]
    postures, shares = pairs[narrowest(pairs.mean(axis=1)).argmin()], np.linspace([1, 0], [0, 1], 11)
    joined = type("Joined", (), {"speaker": REFERENCE})
    opened = Repertoire(joined, postures, postures[0, controls.TRACT]).blends(shares)
    assert narrowest(shares @ postures).min() < 0.5e-3 < 1e-3 < narrowest(opened).min()
    assert np.allclose(opened[[0, -1]], postures)
