"""The three-layer perceptron of Hirayama et al. (1991), and its recurrent use (their figure 4)."""

from typing import Self

import numpy as np

from evosynth.common.networks import Array, Dense, eqx, jax, jnp

LAGS = 5
"""How many stretches the EMG's history is averaged in."""
_FURTHEST = 12.0  # standard deviations; an unstable network stops here and does not overflow


class Perceptron(eqx.Module):
    """From state and EMG to the state's change, through tanh units and a direct linear path.

    A committee is a Perceptron whose arrays have one more axis in front.
    """

    hidden: Dense
    out: Array  # (hidden, states)
    direct: Dense

    @classmethod
    def random(cls, rng: np.random.Generator, inputs: int, hidden: int, states: int) -> Self:
        first = Dense(
            Dense.random(rng, inputs, hidden, gain=0.7).weight, rng.uniform(-1, 1, hidden).astype("f")
        )
        return cls(first, np.zeros((hidden, states), np.float32), Dense.random(rng, inputs, states, gain=0))

    def change(self, state: Array, drive: Array) -> Array:
        inputs = jnp.concatenate([state, drive], axis=-1)
        return self.direct(inputs) + jnp.tanh(self.hidden(inputs)) @ self.out

    def run(self, start: Array, drives: Array, pace: Array) -> Array:
        """(time, n, states) from (n, states) and (time, n, drives), feeding each state back in.

        `pace` is the size of a typical change in one step, so that the weights can be near 1.
        """
        states, units = start.shape[-1], len(self.out)
        weight = jnp.concatenate([self.hidden.weight, self.direct.weight], axis=1)
        # The EMG's share does not depend on the state, so it is one product outside the loop.
        pushes = drives @ weight[states:] + jnp.concatenate([self.hidden.bias, self.direct.bias])

        def advance(state: Array, push: Array) -> tuple[Array, Array]:
            sums = push + state @ weight[:states]
            change = sums[:, units:] + jnp.tanh(sums[:, :units]) @ self.out
            return jnp.clip(state + pace * change, -_FURTHEST, _FURTHEST), state

        return jax.lax.scan(advance, start, pushes)[1]


def stack(members: list[Perceptron]) -> Perceptron:
    return jax.tree.map(lambda *arrays: np.stack(arrays), *members)  # type: ignore[no-any-return]


def select(committee: Perceptron, members: int | slice) -> Perceptron:
    return jax.tree.map(lambda array: array[members], committee)  # type: ignore[no-any-return]


def with_history(emg: Array, span: int) -> Array:
    """(time, ..., muscles) EMG, joined by its means over stretches of the last `span` samples.

    Before the start, the EMG is taken to have had its first value.
    """
    xp, length = emg.__array_namespace__(), len(emg)
    padded = xp.concatenate([xp.repeat(emg[:1], span, axis=0), emg])
    means = [
        sum(padded[span - lag : span - lag + length] for lag in lags.tolist()) / len(lags)
        for lags in np.array_split(np.arange(1, span + 1), LAGS)
        if len(lags)
    ]
    # Differences, because the means themselves are so alike that descent would crawl.
    return xp.concatenate([emg, *(mean - emg for mean in means)], axis=-1)


def run_committee(committee: Perceptron, start: Array, drives: Array, pace: Array) -> Array:
    """(members, time, n, states). `start` is (members, n, states)."""
    return jax.vmap(lambda member, first: member.run(first, drives, pace))(committee, start)
