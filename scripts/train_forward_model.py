"""Train the network of evosynth/copysynth/forward.py on what babble.py wrote. Needs the extra "learn".

python scripts/train_forward_model.py FOLDER STEPS

It goes on from the network that is there. To start afresh, delete forward.npz.
"""

import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import optax

from evosynth.copysynth.features import BAND_COUNT, BANDS, H1_H2, NOISE, PITCH, RIVAL
from evosynth.copysynth.forward import FORMAT, WEIGHTS

WIDTH, DEPTH, BATCH, RATE = 192, 4, 512, 3e-3
HELD_OUT = 20_000
OUTPUTS = RIVAL + 3
UNITS = np.array([10.0] * BAND_COUNT + [6, 10, 10, 1, 0.5, 1], np.float32)
PERIODIC = -6.0  # decibels of noise, below which pitch and harmonics mean something


def activate(sums):
    return 0.5 * sums * (1 + sums * jax.lax.rsqrt(1 + sums * sums))


def errors(weights, scales, inputs, features):
    """Absolute errors of the bands, pitch, noise and H1–H2, and the doubt."""
    hidden = (jnp.clip(inputs, scales["low"], scales["high"]) - scales["centre"]) / scales["spread"]
    hidden = activate(hidden @ weights["w0"] + weights["b0"])
    for layer in range(1, DEPTH):
        hidden += activate(hidden @ weights[f"w{layer}"] + weights[f"b{layer}"])
    outputs = (hidden @ weights["w_out"] + weights["b_out"]) * UNITS
    misses = outputs[:, : RIVAL + 1] - features
    bands = misses[:, BANDS] + outputs[:, -2:-1] * inputs[:, :BAND_COUNT]
    level = bands.mean(axis=1)
    is_periodic = features[:, NOISE] < PERIODIC
    smooth = lambda miss, within: jnp.sqrt(miss**2 + within**2) - within  # noqa: E731
    return {
        "shape": jnp.sqrt(((bands - level[:, None]) ** 2).mean(axis=1) + 0.25),
        "level": smooth(level, 1.0),
        "pitch": smooth(misses[:, PITCH], 0.1) * is_periodic,
        "noise": smooth(misses[:, NOISE], 1.0),
        "h1_h2": smooth(misses[:, H1_H2], 0.5) * is_periodic,
        "rival": smooth(misses[:, RIVAL], 0.7) * (features[:, NOISE] < 0),
    }, outputs[:, -1]


def loss(weights, scales, inputs, features):
    parts, doubt = errors(weights, scales, inputs, features)
    error = (
        parts["shape"]
        + 0.6 * parts["level"]
        + 0.6 * parts["pitch"]
        + 0.2 * parts["noise"]
        + 0.2 * parts["h1_h2"]
        + 3 * parts["rival"]
    )
    # Frames that can be predicted count for more than those of an erratic voice.
    trust = jax.lax.stop_gradient(jnp.exp(-0.7 * jnp.clip(doubt, 0, 3)))
    known = jax.lax.stop_gradient(error)
    return (trust * error).mean() + 0.3 * (known * jnp.exp(-doubt) + doubt).mean()


def train(inputs, features, steps):
    rng = np.random.default_rng(0)
    sample = inputs[:: len(inputs) // 100_000 + 1]
    scales = {"low": inputs.min(0), "high": inputs.max(0), "centre": sample.mean(0), "spread": sample.std(0)}
    sizes = {"0": (inputs.shape[1], WIDTH), **{str(n): (WIDTH, WIDTH) for n in range(1, DEPTH)}}
    weights = {f"w{name}": rng.normal(0, size[0] ** -0.5, size) for name, size in sizes.items()}
    weights |= {f"b{name}": np.zeros(WIDTH) for name in sizes} | {"w_out": np.zeros((WIDTH, OUTPUTS))}
    weights["b_out"] = np.append(features.mean(0), [0.5, 2]) / UNITS
    if WEIGHTS.exists():
        stored = dict(np.load(WEIGHTS))
        scales |= {name: stored[name] for name in ("centre", "spread")}
        weights = {name: stored[name] / (UNITS if name.endswith("_out") else 1) for name in weights}
    weights = jax.tree.map(jnp.float32, weights)
    schedule = optax.linear_onecycle_schedule(steps, RATE, 0.05, 0.95, 25, 100)
    optimiser = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(schedule, b2=0.99, weight_decay=0.03))

    @jax.jit
    def step(weights, memory, inputs, features):
        updates, memory = optimiser.update(jax.grad(loss)(weights, scales, inputs, features), memory, weights)
        return optax.apply_updates(weights, updates), memory

    memory = optimiser.init(weights)
    for number in range(1, steps + 1):
        rows = rng.integers(HELD_OUT, len(inputs), BATCH)
        weights, memory = step(weights, memory, inputs[rows], features[rows])
        if number % (steps // 5) == 0:
            parts, _ = errors(weights, scales, inputs[:HELD_OUT], features[:HELD_OUT])
            is_clear = features[:HELD_OUT, NOISE] < -15
            medians = {
                name: (np.median(part[is_clear]), np.median(part[~is_clear])) for name, part in parts.items()
            }
            print(
                number,
                *(f"{name} {clear:.2f}/{other:.2f}" for name, (clear, other) in medians.items()),
                flush=True,
            )
    weights = weights | {name: weights[name] * UNITS for name in ("w_out", "b_out")}
    return {name: np.asarray(value, np.float32) for name, value in (weights | scales).items()}


if __name__ == "__main__":
    files = [
        np.load(path) for path in sorted(Path(sys.argv[1]).glob("*.npz"), key=lambda path: -int(path.stem))
    ]
    inputs, features = (np.concatenate([file[name] for file in files]) for name in ("inputs", "features"))
    print(f"{len(inputs):,} frames; median errors on held-out ones, clearly voiced/other")
    np.savez_compressed(
        WEIGHTS, format=FORMAT, depth=DEPTH, **train(inputs, features[:, : RIVAL + 1], int(sys.argv[2]))
    )
