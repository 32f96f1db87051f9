"""Interactions between neural maps (Oudeyer 2005, section 5), compiled.

Maps are the padded rows of `tuning`: (agents, 2, width) for sounds and (agents, 3, width) for
articulations, whose third coordinate stays 0 on the abstract tract.
"""

import math
from typing import NamedTuple

import numpy as np

from evosynth.common.types import Floats, Integers
from evosynth.emergence.compiling import helper, inlined, kernel
from evosynth.emergence.tract import LOWEST_PERCEPT, PERCEPT_SPAN, Articulation, Organs, in_body, percept_of
from evosynth.emergence.tuning import decay, respond, sharpness_of, single

MOST_TARGETS = 4
MARGIN = 0.5
"""By which the sounds of Praat's bodies may lie outside the unit square."""
BATCH = 4
"""Sounds that share one pass over the hearer's weights, which costs more than all else."""
# A vocalisation has a row for each point: where the tract is (three columns), then these.
X, Y, SALIENCE, NEURON, POINT_FIELDS = range(3, 8)
_COVARIANCE_RATE = 0.01  # The paper's c2, "a small constant".
_FORGETTING = 0.01  # Of the mean activities, which the paper takes "over a certain time interval".


class MapRules(NamedTuple):
    neurons: int
    sigma: float
    motor_sigma: float
    rate: float
    private: bool
    between: int
    dwell: float
    steadiness: float
    through_tract: bool
    overwrite: bool
    covariance: bool
    printed_motor: bool
    own_sounds: bool


class Brains(NamedTuple):
    perceptual: Floats
    motor: Floats
    weights: Floats
    """(agents, motor neuron, perceptual neuron)."""
    mean_activity: Floats
    """(agents, 2, width), perceptual and motor, for the covariance rule."""


@inlined
def _pair(agents: int, private: bool, random: np.random.Generator) -> tuple[int, int]:
    speaker = int(random.random() * agents)
    return speaker, speaker if private else (speaker + 1 + int(random.random() * (agents - 1))) % agents


@helper
def _vocalise(
    rows: Floats, organs: Organs, rules: MapRules, random: np.random.Generator, points: Floats
) -> int:
    """Fill `points` with two to four targets from a map and the path between them; return how many."""
    stride = rules.between + 1
    length = (1 + int(random.random() * (MOST_TARGETS - 1))) * stride + 1
    for target in range(0, length, stride):
        neuron = int(random.random() * rules.neurons)
        points[target, NEURON], points[target, SALIENCE] = neuron, 1
        for axis in range(len(rows)):
            points[target, axis] = rows[axis, neuron]
            for back in range(1, stride if target else 0):
                gap = points[target - stride, axis] - points[target, axis]
                points[target - back, axis] = points[target, axis] + gap * back / stride
    for point in range(length):
        x, y = points[point, 0], points[point, 1]
        if rules.through_tract:
            first, second = percept_of(organs, (x, y, points[point, 2]))
            x, y = (
                (first - LOWEST_PERCEPT[0]) / PERCEPT_SPAN[0],
                (second - LOWEST_PERCEPT[1]) / PERCEPT_SPAN[1],
            )
        points[point, X], points[point, Y] = x, y
        if point % stride:
            # A passing sound teaches in proportion to its duration, and less the faster it changes.
            points[point, NEURON], points[point, SALIENCE] = -1, 1 / rules.dwell
            if rules.steadiness > 0:
                dx, dy = x - points[point - 1, X], y - points[point - 1, Y]
                points[point, SALIENCE] *= math.exp(-(dx * dx + dy * dy) * sharpness_of(rules.steadiness))
    return length


@inlined
def _within_reach(nearest: Floats, x: float, y: float) -> tuple[float, float]:
    last = len(nearest) - 1
    column = min(max(round((x + MARGIN) / (1 + 2 * MARGIN) * last), 0), last)
    row = min(max(round((y + MARGIN) / (1 + 2 * MARGIN) * last), 0), last)
    return (
        (x, y) if math.isnan(nearest[column, row, 0]) else (nearest[column, row, 0], nearest[column, row, 1])
    )


@kernel
def interact_with_known_inverse(
    maps: Floats,
    nearest: Floats,
    count: int,
    organs: Organs,
    body_of: Integers,
    rules: MapRules,
    random: np.random.Generator,
    points: Floats,
    activity: Floats,
) -> None:
    """Agents with one map of sounds, which they know how to say. The last two arrays are scratch.

    `nearest` is that of a `Community`: what each body says for a sound that it cannot make.
    """
    for _ in range(count):
        speaker, hearer = _pair(len(maps), rules.private, random)
        for point in range(_vocalise(maps[speaker], organs, rules, random, points)):
            x, y, rate = points[point, X], points[point, Y], rules.rate * points[point, SALIENCE]
            if len(nearest):
                x, y = _within_reach(nearest[body_of[speaker]], x, y)
            respond(maps[speaker], x, y, rules.sigma, rate, activity)
            if hearer != speaker:
                respond(maps[hearer], x, y, rules.sigma, rate, activity)


@helper
def _pull_motor(rows: Floats, goal: Articulation, sigma: float, rate: float) -> None:
    sharpness, step = sharpness_of(sigma), single(rate)
    x, y, z = single(goal[0]), single(goal[1]), single(goal[2])
    xs, ys, zs = rows[0], rows[1], rows[2]
    for neuron in range(len(xs)):
        dx, dy, dz = x - xs[neuron], y - ys[neuron], z - zs[neuron]
        pull = step * decay((dx * dx + dy * dy + dz * dz) * sharpness)
        xs[neuron] += pull * dx
        ys[neuron] += pull * dy
        zs[neuron] += pull * dz


@helper
def _propagate(weights: Floats, activities: Floats, inputs: Floats) -> None:
    """inputs = activities · weightsᵀ for a batch, two motor neurons at a time to halve the loads."""
    a, b, c, d = activities[0], activities[1], activities[2], activities[3]
    for even in range(0, len(weights), 2):
        odd = even + 1
        even_a = even_b = even_c = even_d = odd_a = odd_b = odd_c = odd_d = single(0)
        even_weights, odd_weights = weights[even], weights[odd]
        for neuron in range(len(a)):
            even_a += even_weights[neuron] * a[neuron]
            even_b += even_weights[neuron] * b[neuron]
            even_c += even_weights[neuron] * c[neuron]
            even_d += even_weights[neuron] * d[neuron]
            odd_a += odd_weights[neuron] * a[neuron]
            odd_b += odd_weights[neuron] * b[neuron]
            odd_c += odd_weights[neuron] * c[neuron]
            odd_d += odd_weights[neuron] * d[neuron]
        inputs[0, even], inputs[1, even], inputs[2, even], inputs[3, even] = even_a, even_b, even_c, even_d
        inputs[0, odd], inputs[1, odd], inputs[2, odd], inputs[3, odd] = odd_a, odd_b, odd_c, odd_d


@helper
def _learn_covariance(weights: Floats, means: Floats, active: int, activity: Floats) -> None:
    heard_means, motor_means = means[0], means[1]
    for motor in range(len(weights)):
        surprise = (motor == active) - motor_means[motor]
        motor_means[motor] += _FORGETTING * surprise
        row, step = weights[motor], single(_COVARIANCE_RATE * surprise)
        if abs(step) > 1e-12:
            for neuron in range(len(row)):
                row[neuron] += step * (activity[neuron] - heard_means[neuron])
    for neuron in range(len(activity)):
        heard_means[neuron] += _FORGETTING * (activity[neuron] - heard_means[neuron])


@helper
def _hear_oneself(
    brains: Brains, agent: int, point: Floats, rules: MapRules, moves: bool, spare: Floats
) -> None:
    """Associate the active motor neuron with its sound."""
    neuron, rate = int(point[NEURON]), rules.rate * point[SALIENCE] if moves else 0.0
    if neuron < 0 and not moves:
        return
    activity = brains.weights[agent, neuron] if neuron >= 0 and rules.overwrite else spare
    respond(brains.perceptual[agent], point[X], point[Y], rules.sigma, rate, activity)
    if neuron >= 0 and rules.covariance:
        _learn_covariance(brains.weights[agent], brains.mean_activity[agent], neuron, activity)
    # Under the printed rule only the speaking neuron is active, and it is already at its goal.
    if moves and not rules.printed_motor:
        _pull_motor(brains.motor[agent], (point[0], point[1], point[2]), rules.motor_sigma, rate)


@helper
def _resonate(rows: Floats, inputs: Floats, rules: MapRules, rate: float) -> None:
    """Pull a motor map towards its most active neuron."""
    sign = single(-1 if rules.printed_motor else 1)
    winner, most = 0, sign * inputs[0]
    for neuron in range(rules.neurons):
        if sign * inputs[neuron] > most:
            winner, most = neuron, sign * inputs[neuron]
    goal = (np.float64(rows[0, winner]), np.float64(rows[1, winner]), np.float64(rows[2, winner]))
    if not rules.printed_motor:
        _pull_motor(rows, goal, rules.motor_sigma, rate)
        return
    # exp(−input/σ²), where the input comes from tuning with the paper's peak of 1/(√(2π)·σ).
    gain = 1 / (math.sqrt(2 * math.pi) * rules.sigma * rules.sigma * rules.sigma)
    for neuron in range(rules.neurons if rate > 0 else 0):
        step = rate * math.exp(-gain * inputs[neuron])
        for axis in range(3):
            rows[axis, neuron] += (step if step < 1 else 1.0) * (goal[axis] - rows[axis, neuron])


@kernel
def interact_with_learnt_weights(
    brains: Brains,
    count: int,
    organs: Organs,
    body_of: Integers,
    rules: MapRules,
    random: np.random.Generator,
    points: Floats,
    activities: Floats,
    inputs: Floats,
) -> None:
    """Agents with a perceptual map, a motor map and weights between. The last three arrays are scratch."""
    perceptual, motor, weights = brains.perceptual, brains.motor, brains.weights
    for _ in range(count):
        speaker, hearer = _pair(len(motor), rules.private, random)
        length = _vocalise(motor[speaker], in_body(organs, body_of[speaker]), rules, random, points)
        speaker_moves = rules.own_sounds and speaker != hearer
        # Batches are exact unless the hearer is the speaker, whose weights change from sound to sound.
        batch = 1 if speaker == hearer else BATCH
        for first in range(0, length, batch):
            slots = batch if first + batch < length else length - first
            for slot in range(slots):
                point = points[first + slot]
                _hear_oneself(brains, speaker, point, rules, speaker_moves, activities[slot])
                rate = rules.rate * point[SALIENCE]
                respond(perceptual[hearer], point[X], point[Y], rules.sigma, rate, activities[slot])
            _propagate(weights[hearer], activities, inputs)
            for slot in range(slots):
                _resonate(motor[hearer], inputs[slot], rules, rules.rate * points[first + slot, SALIENCE])
