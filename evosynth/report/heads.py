"""Heads for templates/heads.html."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from evosynth.voice.head import Part, Window, head, window
from evosynth.voice.muscles import settings_to_genes
from evosynth.voice.shape import Points
from evosynth.voice.speakers import Speaker


class Drawing(NamedTuple):
    parts: list[Part]
    window: Window

    @staticmethod
    def path(points: Points) -> str:
        """The `points` of a polygon, in millimetres with y downwards."""
        return " ".join(f"{point.real:.1f},{-point.imag:.1f}" for point in points.tolist())

    @property
    def view_box(self) -> str:
        left, right, bottom, top = self.window
        return " ".join(str(math.floor(each)) for each in (left, -top, right - left, top - bottom))


def drawing(genes: Mapping[str, float], speaker: Speaker, *, beside: Iterable[Speaker] = ()) -> Drawing:
    """Drawings that are made `beside` the same speakers, and shown equally wide, have one scale."""
    return Drawing(head(settings_to_genes(genes), speaker), window([speaker, *beside]))
