"""What the motor model and the grounding model share: JAX, a layer, and weights without pickle.

Import JAX, Equinox and Optax from here, so that a missing extra is explained and the numbers are repeatable.
"""

import io
import math
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from evosynth.common.errors import EvosynthError
from evosynth.common.extras import require_learn
from evosynth.common.folders import write_atomically

require_learn()
# XLA's sums depend on how many threads share them. Each gets one, and `jobs` runs several side by side.
os.environ.setdefault("PJRT_NPROC", "1")

import equinox as eqx  # noqa: E402
import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import optax  # noqa: E402

jax.config.update("jax_cpu_enable_async_dispatch", False)  # type: ignore[no-untyped-call]

__all__ = ["Array", "Dense", "eqx", "jax", "jnp", "optax"]

Array = Any
"""A NumPy or JAX array, or a tracer."""
Tree = TypeVar("Tree")
Item = TypeVar("Item")


class Dense(eqx.Module):
    """An affine map of the last axis. NumPy draws the weights: JAX would compile a program per shape."""

    weight: Array
    bias: Array

    @classmethod
    def random(cls, rng: np.random.Generator, inputs: int, outputs: int, *, gain: float = 1.0) -> Self:
        weight = gain / inputs**0.5 * rng.standard_normal((inputs, outputs), np.float32)
        return cls(weight, np.zeros(outputs, np.float32))

    def __call__(self, values: Array) -> Array:
        return values @ self.weight + self.bias


def to_numpy(tree: Tree) -> Tree:
    return jax.tree.map(np.asarray, tree)  # type: ignore[no-any-return]


def zeros_for(initialise: Callable[[Any], Tree], weights: object) -> Tree:
    """An optimiser's memory, all zero, without the program per shape that JAX would compile for it."""
    shapes = jax.eval_shape(initialise, weights)
    return jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), shapes)  # type: ignore[no-any-return]


def warm_then_cool(step: int, steps: int) -> float:
    """The share of the full learning rate: a short ramp, then half a cosine."""
    return min((step + 1) / 30, (1 + math.cos(math.pi * step / steps)) / 2)


def moved(weights: Tree, moves: Tree, rate: Array) -> Tree:
    return jax.tree.map(lambda weight, move: weight - rate * move, weights, moves)  # type: ignore[no-any-return]


def save_weights(path: Path, tree: object) -> None:
    """Write every array of a tree to an .npz file, under the name of its place in the tree."""
    leaves = {jax.tree_util.keystr(place): leaf for place, leaf in jax.tree.leaves_with_path(tree)}
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, **leaves)
    write_atomically(path, content.getvalue())


def load_weights(path: Path, like: Tree) -> Tree:
    """Read a tree with the structure and shapes of `like`."""

    def read(place: Any, leaf: Array) -> Array:
        array = stored[jax.tree_util.keystr(place)].astype(leaf.dtype, casting="same_kind")
        if array.shape != leaf.shape or not np.isfinite(array).all():
            raise ValueError
        return array

    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            return jax.tree.map_with_path(read, like)  # type: ignore[no-any-return]
    except OSError as error:
        raise EvosynthError(f"{path} cannot be read: {error.strerror or error}.") from error
    except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise EvosynthError(f"{path} is damaged, or belongs to another model.") from error


def thread_map(work: Callable[[Item], Tree], items: Iterable[Item], *, jobs: int) -> Iterator[Tree]:
    """Yield `work(item)` in order, at most `jobs` items ahead. Threads share compiled programs."""
    if jobs == 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(jobs) as pool:
        pending = []
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > jobs:
                yield pending.pop(0).result()
        for future in pending:
            yield future.result()
