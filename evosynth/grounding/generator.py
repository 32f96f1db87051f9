"""A small conditional variational autoencoder that draws one thing from a point in the shared space.

A word says what is in a scene and not where, so a generator of whole scenes would blur every layout
together. This one learns from the separate things in the training pictures, and draws them one by one.
"""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from PIL import Image
from scipy import ndimage

from evosynth.common.networks import (
    Array,
    Dense,
    eqx,
    jax,
    jnp,
    moved,
    optax,
    to_numpy,
    warm_then_cool,
    zeros_for,
)
from evosynth.common.types import Floats, Integers, Progress
from evosynth.grounding.encoders import SPACE
from evosynth.grounding.pictures import Canvas, background_of, on_canvas, to_picture
from evosynth.grounding.ranking import nearest

SIDE = 28
KNOWN = 2000
"""How many things a model remembers the place of."""
_STYLE, _HIDDEN, _BATCH = 8, 192, 96
_CONTRAST = 40  # of 255, from the background
_MARGIN = 1.4
_MOST_THINGS = 5
_WORTH_ADDING = 0.16  # in cosine, for a second thing; each later one can add less
_NEIGHBOURS = 25


def things_in(pixels: Integers) -> Iterator[tuple[Integers, Integers]]:
    """Each patch that stands apart on a plain background: alone in the picture, and as a close-up.

    A picture with no plain background, such as a photograph, is one thing.
    """
    background = background_of(pixels)
    contrast = np.abs(pixels.astype(np.int16) - background).max(axis=2)
    ink = contrast > _CONTRAST
    patches, count = ndimage.label(ndimage.maximum_filter(ink, 3))
    if not count or (contrast < _CONTRAST / 4).mean() < 0.4:
        yield pixels, close_up(pixels)
        return
    boxes = ndimage.find_objects(patches * ink)
    sides = [max(rows.stop - rows.start, columns.stop - columns.start) for rows, columns in boxes]
    for number, side in enumerate(sides, start=1):
        if side >= 0.4 * max(sides):
            alone = np.where((patches == number)[..., None], pixels, background)
            frame = round(_MARGIN * side)
            top, left = (
                (np.argwhere(ink & (patches == number)).mean(axis=0) + (1 - frame) / 2)
                .round()
                .astype(int)
                .tolist()
            )
            sheet = Image.new(
                "L" if len(background) == 1 else "RGB", (frame, frame), tuple(background.tolist())
            )
            sheet.paste(to_picture(alone), (-left, -top))
            yield alone, on_canvas(sheet, Canvas(SIDE, SIDE, len(background)))


def close_up(pixels: Integers) -> Integers:
    return on_canvas(to_picture(pixels), Canvas(SIDE, SIDE, pixels.shape[-1]))


class Generator(eqx.Module):
    looking: Dense
    styling: Dense
    layers: list[Dense]
    known: Array
    """(KNOWN, SPACE) where the image encoder puts things from the training pictures."""

    @classmethod
    def random(cls, rng: np.random.Generator, channels: int) -> Self:
        pixels = SIDE * SIDE * channels
        sizes = [(SPACE + _STYLE, _HIDDEN), (_HIDDEN, _HIDDEN), (_HIDDEN, pixels)]
        return cls(
            Dense.random(rng, pixels + SPACE, _HIDDEN // 2),
            Dense.random(rng, _HIDDEN // 2, 2 * _STYLE, gain=0.1),
            [Dense.random(rng, *size) for size in sizes],
            np.zeros((KNOWN, SPACE), np.float32),
        )

    def logits(self, meanings: Array, styles: Array) -> Array:
        xp = self.layers[0].weight.__array_namespace__()  # NumPy once trained, so drawing compiles nothing
        hidden = xp.concatenate([meanings * SPACE**0.5, styles], axis=-1)
        for layer in self.layers[:-1]:
            hidden = xp.maximum(layer(hidden), 0)
        return self.layers[-1](hidden)

    def loss(self, pixels: Array, meanings: Array, noise: Array) -> Array:
        seen = jax.nn.relu(self.looking(jnp.concatenate([pixels - pixels.mean(axis=0), meanings], axis=-1)))
        mean, log_spread = jnp.split(self.styling(seen), 2, axis=-1)
        logits = self.logits(meanings, mean + jnp.exp(log_spread) * noise)
        surprise = (mean**2 + jnp.exp(2 * log_spread) - 1) / 2 - log_spread
        # Dear styles leave it to the meaning to say what the thing is.
        return (
            SIDE * SIDE * optax.sigmoid_binary_cross_entropy(logits, pixels).mean()
            + 4 * surprise.sum(1).mean()
        )

    def things_meant(self, meaning: Floats) -> Floats:
        """(things, SPACE): the fewest kinds of known thing that add up to what was said."""
        # What all things have in common would otherwise be counted once for each.
        parts, best = self.known - self.known.mean(axis=0), -np.inf
        chosen: list[int] = []
        while len(chosen) < _MOST_THINGS:
            sums = parts[chosen].sum(axis=0) + parts
            nearness = sums @ meaning / (np.linalg.norm(sums, axis=1) + 1e-9)
            if nearness.max() < best + _WORTH_ADDING / max(1, len(chosen)):
                break
            chosen, best = [*chosen, int(nearness.argmax())], nearness.max()
        return np.asarray(self.known[chosen])

    def draw(self, meaning: Floats, rng: np.random.Generator) -> Integers:
        """(SIDE, things * SIDE, channels) bytes, with the most salient thing on the left."""
        things = self.things_meant(meaning)
        logits = self.logits(things, 0.5 * rng.standard_normal((len(things), _STYLE)))
        pixels = (127.5 * (1 + np.tanh(logits / 2))).round().astype(np.uint8)
        return np.hstack(list(pixels.reshape(len(things), SIDE, SIDE, -1)))


_OPTIMISER = optax.scale_by_adam()


@jax.jit
def _descend(
    generator: Generator, memory: Any, pixels: Array, meanings: Array, noise: Array, rate: Array
) -> Any:
    moves, memory = _OPTIMISER.update(
        jax.grad(Generator.loss)(generator, pixels / 255, meanings, noise), memory
    )
    return moved(generator, moves, rate), memory


def _typical(meanings: Floats) -> Floats:
    """Move each meaning towards its neighbours, so that an odd scrap of ink is never what a word draws."""
    for _ in range(3):
        meanings = meanings[nearest(meanings, meanings, _NEIGHBOURS)].mean(axis=1)
        meanings /= np.linalg.norm(meanings, axis=1, keepdims=True) + 1e-9
    return meanings


def train_generator(
    close_ups: Integers, meanings: Floats, *, steps: int, rng: np.random.Generator, progress: Progress
) -> Generator:
    """Learn to draw (n, SIDE, SIDE, channels) close-ups from their (n, SPACE) meanings."""
    generator = eqx.tree_at(
        lambda each: each.known, Generator.random(rng, close_ups.shape[-1]), np.zeros(0, "f")
    )
    memory = zeros_for(_OPTIMISER.init, generator)
    pixels = close_ups.reshape(len(close_ups), -1)
    for step in range(steps):
        rows, noise = (
            rng.integers(len(pixels), size=_BATCH),
            rng.standard_normal((_BATCH, _STYLE), np.float32),
        )
        rate = np.float32(0.004 * warm_then_cool(step, steps))
        generator, memory = _descend(generator, memory, pixels[rows], meanings[rows], noise, rate)
        progress("Learning to draw", step + 1, steps)
    known = _typical(meanings[np.resize(rng.permutation(len(meanings)), KNOWN)])
    return Generator(*to_numpy((generator.looking, generator.styling, generator.layers)), known)
