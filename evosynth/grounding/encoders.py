"""The two networks that put speech and pictures into one space."""

from typing import Self

import numpy as np

from evosynth.common.networks import Array, Dense, eqx, jax, jnp
from evosynth.grounding.speech import CEPSTRA, GAP, Packed

SPACE = 64
_POOLED = 192
_REACH = 2 * GAP + 1
_SHARPEST = 8.0  # the bound on attention scores, which keeps their exponentials finite


def _convolve(layer: Dense, values: Array, size: int, stride: int = 1) -> Array:
    """Slide a layer over (batch, time, channels) or (batch, height, width, channels)."""
    axes = "HW"[: values.ndim - 2]
    kernel = layer.weight.reshape(*[size] * len(axes), values.shape[-1], -1)
    layout = (f"N{axes}C", f"{axes}IO", f"N{axes}C")
    strides = [stride] * len(axes)
    return (
        jax.lax.conv_general_dilated(values, kernel, strides, "SAME", dimension_numbers=layout) + layer.bias
    )


def _unit(vectors: Array) -> Array:
    return vectors * jax.lax.rsqrt((vectors**2).sum(axis=-1, keepdims=True) + 1e-8)


def _normalised(values: Array) -> Array:
    return _unit(values) * values.shape[-1] ** 0.5


class SpeechEncoder(eqx.Module):
    """Convolutions over MFCCs, pooled by attention with one weighting of time per feature."""

    first: Dense
    halving: Dense
    blocks: list[Dense]
    values: Dense
    attention: Dense
    out: Dense

    @classmethod
    def random(cls, rng: np.random.Generator, width: int) -> Self:
        return cls(
            Dense.random(rng, 3 * CEPSTRA, width),
            Dense.random(rng, 4 * width, width),
            [Dense.random(rng, _REACH * width, width) for _ in range(3)],
            Dense.random(rng, width, _POOLED),
            Dense.random(rng, width, _POOLED),
            Dense.random(rng, _POOLED, SPACE),
        )

    def __call__(self, speech: Packed, clips: int) -> Array:
        """(clips, SPACE) unit vectors. The gaps are zeroed at each layer, so clips cannot hear each other."""
        inside = (speech.owners >= 0)[None, :, None]
        inside_frames = jnp.repeat(inside, 2, axis=1)
        hidden = jax.nn.relu(_convolve(self.first, speech.cepstra * inside_frames, 3)) * inside_frames
        hidden = jax.nn.relu(_convolve(self.halving, hidden, 4, stride=2))
        for block in self.blocks:
            hidden += jax.nn.relu(_convolve(block, _normalised(hidden) * inside, _REACH))
        hidden = _normalised(hidden[0])
        weights = jnp.exp(_SHARPEST * jnp.tanh(self.attention(hidden) / _SHARPEST))
        members = (speech.owners == jnp.arange(clips)[:, None]).astype(weights.dtype)
        pooled = members @ (weights * jax.nn.relu(self.values(hidden))) / (members @ weights + 1e-9)
        return _unit(self.out(pooled))


class ImageEncoder(eqx.Module):
    """Convolutions over pixels, and the strongest response of each feature anywhere in the picture."""

    layers: list[Dense]
    values: Dense
    out: Dense

    @classmethod
    def random(cls, rng: np.random.Generator, channels: int, width: int) -> Self:
        sizes = [(25 * channels, width // 6), (9 * (width // 6), width // 2)]
        sizes += [(9 * (width // 2), 2 * width // 3), (9 * (2 * width // 3), 2 * width // 3)]
        layers = [Dense.random(rng, *size, gain=1.4) for size in sizes]
        return cls(layers, Dense.random(rng, sizes[-1][1], _POOLED), Dense.random(rng, _POOLED, SPACE))

    def __call__(self, pixels: Array) -> Array:
        """(n, SPACE) unit vectors for (n, height, width, channels) standardised pixels."""
        hidden = pixels
        for layer, size, stride in zip(self.layers, (5, 3, 3, 3), (2, 2, 2, 1), strict=True):
            hidden = jax.nn.relu(_convolve(layer, hidden, size, stride))
        return _unit(self.out(jax.nn.relu(self.values(_normalised(hidden)).max(axis=(1, 2)))))


class FeatureEncoder(eqx.Module):
    """A linear map of features that another network has computed from the picture."""

    out: Dense

    def __call__(self, features: Array) -> Array:
        return _unit(self.out(features))


class Encoders(eqx.Module):
    speech: SpeechEncoder
    image: ImageEncoder | FeatureEncoder


def contrastive_loss(spoken: Array, seen: Array, temperature: float = 0.1) -> Array:
    """InfoNCE in both directions: row i of each belongs with row i of the other."""
    scores = spoken @ seen.T / temperature
    both = jax.nn.logsumexp(scores, axis=0) + jax.nn.logsumexp(scores, axis=1)
    return (both / 2 - jnp.diagonal(scores)).mean()
