"""Fitting perceptrons to trials: one step at a time, as in the paper, or through rollouts."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from evosynth.common.networks import Array, Dense, jax, jnp, moved, optax, to_numpy, warm_then_cool, zeros_for
from evosynth.common.types import Floats, Integers
from evosynth.motor.model import MotorSettings
from evosynth.motor.network import Perceptron, stack

_ROLLOUT = 1.5  # seconds
_ROLLOUTS, _SINGLE_STEPS = 16, 512  # in a batch
_LEARNING_RATE = 0.01
_DECAY = 0.01
_FROM_START = 0.5


@dataclass(frozen=True, eq=False)
class Lesson:
    """Some trials end to end."""

    states: Floats  # (samples, states)
    drives: Floats  # (samples, drives)
    lengths: Integers  # (trials,)
    pace: Floats
    rate: float

    def windows(self, rng: np.random.Generator, shape: tuple[int, int], length: int) -> tuple[Floats, ...]:
        """States, drives and weights of random stretches, each (members, length, batch, ...)."""
        ends = np.cumsum(self.lengths)
        trial = np.searchsorted(ends, rng.integers(ends[-1], size=shape), side="right")
        latest = np.maximum(self.lengths[trial] - length // 2 - 1, 1)
        # A trial no longer than a rollout is often run from its start, as it will be when it is scored.
        is_whole = (self.lengths[trial] <= length) & (rng.random(shape) < _FROM_START)
        first = (ends - self.lengths)[trial] + np.where(is_whole, 0, rng.integers(latest))
        rows, last = first[:, None] + np.arange(length)[:, None], ends[trial][:, None] - 1
        inside = (rows <= last).astype(np.float32)[..., None]
        rows = np.minimum(rows, last)
        return self.states.take(rows, axis=0), self.drives.take(rows, axis=0), inside

    def least_squares(self) -> Dense:
        """The linear model that best predicts the next sample, with any growing mode damped."""
        rows = np.delete(np.arange(len(self.states)), np.cumsum(self.lengths) - 1)
        inputs = np.column_stack([self.states[rows], self.drives[rows], np.ones(len(rows))])
        changes = (self.states[rows + 1] - self.states[rows]) / self.pace
        ridge = 1e-3 * len(rows) * np.eye(inputs.shape[1])
        weight = np.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ changes)
        identity = np.eye(len(self.pace))
        transition = identity + weight[: len(identity)] * self.pace
        transition *= min(1, (1 - 0.05 * self.pace.min()) / np.abs(np.linalg.eigvals(transition)).max())
        weight[: len(identity)] = (transition - identity) / self.pace
        return Dense(weight[:-1].astype(np.float32), weight[-1].astype(np.float32))


def _rollout_loss(network: Perceptron, states: Array, drives: Array, inside: Array, pace: Array) -> Array:
    count = len(pace) // 2
    misses = (network.run(states[0], drives, pace) - states)[..., :count]
    error = (inside * optax.huber_loss(misses)).sum() / (inside.sum() * count)
    # With the logarithm, the pull towards a linear model weakens as the fit gets good.
    size = (network.out**2).sum() / count + (network.hidden.weight[len(pace) :] ** 2).sum()
    return jnp.log(error + 1e-5) + _DECAY * size


def _one_step_loss(network: Perceptron, states: Array, drives: Array, inside: Array, pace: Array) -> Array:
    return ((network.change(states[0], drives[0]) - (states[1] - states[0]) / pace) ** 2).mean()


_OPTIMISER = optax.chain(optax.clip_by_global_norm(1.0), optax.scale_by_adam(b2=0.99))


@partial(jax.jit, static_argnames="is_rollout")
def _descend(
    committee: Perceptron, memory: Any, free: Array, batch: Any, pace: Array, rate: Array, is_rollout: bool
) -> Any:
    """One step of Adam for each member. `free` says whether its hidden and its direct path may change."""

    def one(network: Perceptron, memory: Any, free: Array, batch: Any) -> Any:
        slope = jax.grad(_rollout_loss if is_rollout else _one_step_loss)(network, *batch, pace)
        direct = jax.tree.map(lambda part: free[1] * part, slope.direct)
        slope = jax.tree.map(jnp.nan_to_num, Perceptron(slope.hidden, free[0] * slope.out, direct))
        moves, memory = _OPTIMISER.update(slope, memory)
        return moved(network, moves, rate), memory

    return jax.vmap(one)(committee, memory, free, batch)


def learn(lesson: Lesson, settings: MotorSettings, rng: np.random.Generator) -> Perceptron:
    """Train `settings.members` networks and, as the last of the committee, a linear model."""
    is_rollout, linear = settings.method == "rollout", lesson.least_squares()
    members = [
        Perceptron.random(rng, len(linear.weight), settings.hidden, len(lesson.pace))
        for _ in range(settings.members + 1)
    ]
    free = np.array([(1, is_rollout)] * settings.members + [(0, is_rollout)], np.float32)
    committee = stack(
        [
            Perceptron(member.hidden, member.out, linear if is_rollout or not hidden else member.direct)
            for member, (hidden, _) in zip(members, free, strict=True)
        ]
    )
    memory = zeros_for(jax.vmap(_OPTIMISER.init), committee)
    length = min(round(_ROLLOUT * lesson.rate), int(lesson.lengths.max())) if is_rollout else 2
    steps = settings.steps if is_rollout else 5 * settings.steps
    for step in range(steps):
        batch = lesson.windows(rng, (len(members), _ROLLOUTS if is_rollout else _SINGLE_STEPS), length)
        rate = _LEARNING_RATE * warm_then_cool(step, steps)
        committee, memory = _descend(
            committee, memory, free, batch, lesson.pace, np.float32(rate), is_rollout
        )
    return to_numpy(committee)
