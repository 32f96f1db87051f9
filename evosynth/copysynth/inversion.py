"""The first guess, from the forward model and without synthesis."""

from dataclasses import replace

import numpy as np

from evosynth.common.types import Flags, Floats, Integers
from evosynth.copysynth import body, controls
from evosynth.copysynth.controls import BREATH, GLOTTIS, NOSE_SHUT, TENSION, TRACT, VELUM
from evosynth.copysynth.descent import descend
from evosynth.copysynth.features import BANDS, FORMANTS, NOISE, PITCH
from evosynth.copysynth.problem import Problem

# The share of a codebook, the narrowest width in millimetres, and the chances of voice and of an open nose.
MANNERS = {
    "vowel": (0.42, (2.5, 99.0), 0.93, 0.15),
    "approximant": (0.18, (1.0, 2.5), 0.8, 0.1),
    "fricative": (0.2, (-2.0, 1.0), 0.35, 0.05),
    "stop": (0.2, (-7.0, -0.5), 0.6, 0.4),
}
_LOOSER_FORMANTS = 0.35  # until a sound has shown how far the tracker reads from the resonances
_ALIKE = 0.5  # most descents end in the same place, and a search needs other starts
_SEAM = 0.3  # the cost of changing from one trajectory to another
_BLOCK = 32  # frames whose candidates are in memory together


def first_guess(problem: Problem, count: int, rng: np.random.Generator) -> Floats:
    """`count` genomes, the most promising first."""
    weights = dict(problem.weights)
    problem = replace(
        problem, weights=weights | {"formants": _LOOSER_FORMANTS * weights.get("formants", 0), "tolerance": 0}
    )
    if problem.schedule:
        return _trajectories(problem, count, rng)
    if problem.speaker:
        knots, _ = _candidates(problem, np.arange(len(problem.template)), 2 * count, 8, rng)
        if len(problem.template) == 1:
            genomes, _ = descend(problem, problem.genomes(_unlike_first(knots)[:count]), steps=2)
            return _with_other_voices(problem, genomes, rng)
        genomes, costs = descend(problem, problem.genomes(knots[:count]), steps=6)
    else:
        genomes, costs = _bodies(problem, count, rng)
    return genomes[np.argsort(costs.sum(axis=1), kind="stable")]


def _unlike_first(knots: Floats) -> Floats:
    """(n, 1, 11) postures in their order, but those last that resemble an earlier one."""
    is_repeat = resembles_earlier(knots[:, 0, :TENSION], _ALIKE)
    return knots[np.argsort(is_repeat, kind="stable")]


def resembles_earlier(points: Floats, within: float) -> Flags:
    """For each of (n, k) points, whether it lies near an earlier one that is no repeat itself."""
    is_near = np.linalg.norm(points[:, np.newaxis] - points, axis=-1) < within
    is_repeat = np.zeros(len(points), bool)
    for index in range(1, len(points)):
        is_repeat[index] = (is_near[index, :index] & ~is_repeat[:index]).any()
    return is_repeat


def _with_other_voices(problem: Problem, genomes: Floats, rng: np.random.Generator) -> Floats:
    """The forward model may be wrong about how these folds behave, so half of the guesses spread out."""
    knots, shared = problem.split(genomes)
    count = len(genomes) // 2
    others = knots[np.arange(count) % 3].copy()
    others[:, 0, GLOTTIS] = rng.permutation(np.linspace(-1.1, 1.0, count))
    others[:, 0, BREATH] = rng.uniform(0.6, 1.4, count)
    others[:, 0, TENSION] += rng.normal(
        0, 0.4 if problem.speaker and problem.speaker.is_stock else 0.15, count
    )
    return np.vstack([genomes[: len(genomes) - count], problem.genomes(others, shared[np.arange(count) % 3])])


def _bodies(problem: Problem, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Find postures in the usual body, and then let bodies and postures change together."""
    frames, is_lone = np.arange(len(problem.template)), len(problem.template) == 1
    knots, _ = _candidates(problem.settled(problem.usual), frames, 24 if is_lone else 8, 6, rng)
    starts = 3 * count if is_lone else count
    shared = np.tile(problem.usual, (starts, 1))
    shared[:, body.FOLDS] += (
        rng.normal(0, 0.2, (starts, body.FOLDS.stop - body.FOLDS.start))
        * (body.HIGHEST - body.LOWEST)[body.FOLDS]
        * (np.arange(body.FOLDS.start, body.FOLDS.stop) != body.FREQUENCY)
    )
    chosen = knots[np.arange(starts) % (12 if is_lone else 1)]
    genomes, costs = descend(problem, problem.genomes(chosen, shared), steps=8)
    genomes = genomes[np.argsort(costs.sum(axis=1), kind="stable")[: count if is_lone else count // 2]]
    if not is_lone:  # In a better body, other kinds of posture may win.
        best = problem.settled(problem.split(genomes[0])[1])
        knots, _ = _candidates(best, frames, 8, 8, rng)
        genomes = np.vstack(
            [genomes, problem.genomes(np.tile(knots[0], (len(genomes), 1, 1)), problem.split(genomes)[1])]
        )
    return descend(problem, genomes, steps=8)


def codebook(problem: Problem, count: int, rng: np.random.Generator) -> Floats:
    """About (count, 11) possible postures of every manner that the template may need."""
    pool: Floats = np.zeros((6 * count, 1, controls.COUNT))
    pool[:, 0, TRACT] = rng.normal(0, rng.uniform(0.3, 0.7, (len(pool), 1)), (len(pool), TRACT.stop))
    single = problem.frames_apart(np.zeros(1, int))
    pool = single.split(single.genomes(pool))[0][:, 0]
    tract, _ = problem.tracts(pool, problem.usual)
    narrowest = 1e3 * tract.widths.min(axis=1)
    is_usable = (tract.tangle < 2.5e-3) & (tract.widths[:, :10].min(axis=1) > 5e-4)
    only_vowels, rows = problem.template.vocalic.all(), [pool[np.argsort(tract.impossibility)[:1]]]
    for name, (share, (least, most), voiced, nasal) in MANNERS.items():
        if only_vowels and least < 0:
            continue
        chosen = pool[is_usable & (narrowest > least) & (narrowest < most)][
            : round(share * count * (1 + only_vowels))
        ]
        size = len(chosen)
        is_voiced = only_vowels | (rng.random(size) < voiced)
        chosen[:, GLOTTIS] = np.where(is_voiced, rng.normal(0.1, 0.35, size), rng.uniform(0.8, 2.6, size))
        chosen[:, VELUM] = np.where(rng.random(size) < nasal, rng.uniform(0.4, 2, size), NOSE_SHUT)
        chosen[:, BREATH] = rng.uniform(
            *((0.8, 1.1) if only_vowels else (0.9, 2.2) if name == "fricative" else (0.2, 1.4)), size
        )
        rows.append(chosen)
    rows[0][:, BREATH] = 1.0
    return np.concatenate(rows)


def _candidates(
    problem: Problem, frames: Integers, count: int, steps: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """(count, frames, 11) postures for each frame alone, the best first, and their (count, frames) costs."""
    book = codebook(problem, 400 if problem.template.vocalic.all() else 2500, rng)
    single = problem.frames_apart(frames[:1])
    entries = single.expected(single.genomes(book[:, np.newaxis]))
    found = []
    for block in np.array_split(frames, -(-len(frames) // _BLOCK)):
        apart = problem.frames_apart(block)
        apart = replace(apart, gain="given" if problem.gain == "given" else "each frame")
        template, features = (
            apart.template,
            np.broadcast_to(entries.features, (len(book), len(block), entries.features.shape[-1])),
        )
        scene = apart.hearing(entries, features)
        levels = np.maximum(features[..., BANDS] - scene.gain[..., np.newaxis], template.floor)
        misses = (levels - np.maximum(template.features[:, BANDS], template.floor)) * template.weights[
            :, BANDS
        ]
        distances = misses.std(axis=-1) + 0.35 * np.abs(misses.mean(axis=-1))
        off = np.abs(features - template.features) * template.weights
        distances += 0.1 * off[..., NOISE] + off[..., FORMANTS].sum(axis=-1) * problem.has_formants
        distances += 5 * np.outer(book[:, VELUM] < 0, template.nasal > 0)
        nearest = np.argsort(distances, axis=0, kind="stable")[np.arange(count) % len(book)]
        knots = book[nearest]
        # Pitch goes with about the cube root of the folds' stiffness.
        rise = (template.features[:, PITCH] - np.median(entries.features[nearest, 0, PITCH])) * np.log(2) / 12
        knots[..., TENSION] = np.clip(2 * rise, -0.5, 0.5)
        genomes, costs = descend(apart, apart.genomes(knots), steps=steps)
        order = np.argsort(costs, axis=0, kind="stable")
        found.append(
            (
                np.take_along_axis(apart.split(genomes)[0], order[..., None], 0),
                np.take_along_axis(costs, order, 0),
            )
        )
    knots, costs = (np.concatenate(part, axis=1) for part in zip(*found, strict=True))
    return knots, costs


def cheapest_path(costs: Floats, knots: Floats, move_costs: Floats, *, switching: bool = False) -> Integers:
    """Viterbi: one of n candidates at each time, for (n, times) costs and (n, times, 11) controls.

    With `switching`, the candidates are whole trajectories whose costs include their own moves.
    """
    totals, parents = costs[:, 0], []
    for time in range(1, costs.shape[1]):
        moves = 0.5 * (knots[:, np.newaxis, time] - knots[:, time - 1]) ** 2 @ move_costs[time - 1]
        if switching:
            apart = knots[:, np.newaxis, time - 1 : time + 1] - knots[:, time - 1 : time + 1]
            moves = (apart**2).sum(axis=2) @ move_costs[time - 1] + _SEAM * ~np.eye(
                len(knots), dtype=bool
            ) * move_costs[time - 1].any()
        parents.append((totals + moves).argmin(axis=1))
        totals = (totals + moves).min(axis=1) + costs[:, time]
    path = [totals.argmin()]
    for parent in reversed(parents):
        path.append(parent[path[-1]])
    return np.array(path[::-1])


def _trajectories(problem: Problem, count: int, rng: np.random.Generator) -> Floats:
    """Choose paths through each posture's candidates, and then smooth and improve them as wholes."""
    timeline = problem.timeline
    influence = np.zeros((timeline.knots, 2))
    for column, values in enumerate((np.arange(len(problem.template)), np.ones(len(problem.template)))):
        influence[:, column] = timeline.pooled(values.astype(float))
    heard = np.flatnonzero(influence[:, 1] > 0)
    frames = (
        np.interp(np.arange(timeline.knots), heard, influence[heard, 0] / influence[heard, 1])
        .round()
        .astype(int)
    )
    fixed = problem.settled(problem.usual)
    is_speech = not problem.template.vocalic.all()
    knots, costs = _candidates(fixed, frames, 32 if is_speech else 12, 4 if is_speech else 5, rng)
    costs = costs * np.maximum(influence[:, 1], 0.1)
    paths = [
        cheapest_path(
            costs + (number > 0) * rng.gumbel(0, 0.4, costs.shape),
            knots,
            problem.move_costs * 2 ** rng.uniform(-1, 2),
        )
        for number in range(4)
    ]
    genomes, costs = descend(problem, problem.genomes(knots[paths, np.arange(timeline.knots)]), steps=10)
    genomes = genomes[np.argsort(costs.sum(axis=1), kind="stable")]
    return genomes[np.arange(count) % len(genomes)]
