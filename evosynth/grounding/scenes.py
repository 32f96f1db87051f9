"""Drawn scenes of coloured shapes."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

COLOURS = {"red": (215, 45, 40), "blue": (40, 90, 215), "green": (35, 160, 70), "yellow": (235, 190, 20)}
_ANGLES = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_ARM = np.array([1 - 0.3j, 1 + 0.3j, 0.3 + 0.3j])
SHAPES = {
    "circle": 0.9 * np.exp(1j * _ANGLES),
    "triangle": -1.1j * np.exp(1j * _ANGLES[::16]),
    "cross": np.concatenate([_ARM * 1j**turn for turn in range(4)]),
    "square": 1.1 * np.exp(1j * _ANGLES[6::12]),
}
"""Outlines as complex numbers."""
_CELL, _FINE = 28, 4


def draw_scene(things: Sequence[tuple[str, str]], rng: np.random.Generator) -> Image.Image:
    """One or two (colour, shape) things on white, each at its own place, size and angle."""
    scene = Image.new("RGB", (2 * _CELL * _FINE, _CELL * _FINE), "white")
    pen = ImageDraw.Draw(scene)
    for (colour, shape), cell in zip(things, rng.permutation(2), strict=False):
        centre = complex(cell + 0.5, 0.5) + complex(*rng.uniform(-0.05, 0.05, 2))
        outline = centre + SHAPES[shape] * rng.uniform(0.27, 0.35) * np.exp(1j * rng.uniform(-0.2, 0.2))
        shade = tuple(np.clip(COLOURS[colour] + rng.integers(-15, 16, 3), 0, 255).tolist())
        pen.polygon([(point.real, point.imag) for point in _CELL * _FINE * outline], fill=shade)
    return scene.reduce(_FINE)
