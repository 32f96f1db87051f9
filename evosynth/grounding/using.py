"""Finding pictures for speech, and drawing them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evosynth.common.errors import EvosynthError, require_between
from evosynth.common.types import AnyPath, Integers
from evosynth.grounding.model import GroundModel, load_grounding
from evosynth.grounding.pictures import pictures_in
from evosynth.grounding.ranking import nearest


class Match(NamedTuple):
    image: Path
    similarity: float
    """The cosine between the recording and the picture."""


def _paths(recordings: AnyPath | Sequence[AnyPath]) -> list[Path]:
    paths = (
        [recordings] if isinstance(recordings, str) or not isinstance(recordings, Sequence) else recordings
    )
    if not paths:
        raise EvosynthError("At least one recording is needed.")
    return [Path(path) for path in paths]


def search_images(
    model: GroundModel | AnyPath,
    recordings: AnyPath | Sequence[AnyPath],
    images: AnyPath,
    *,
    top: int = 10,
    features: AnyPath | None = None,
) -> list[list[Match]]:
    """For each recording, the `top` pictures in the folder `images`, best first."""
    require_between("top", top, 1, 10**6)
    model, pictures = load_grounding(model), pictures_in(images)
    spoken = model.hear_files(_paths(recordings))
    gallery = model.see_files(pictures, features)
    return [
        [Match(pictures[index], float(gallery[index] @ query)) for index in best]
        for query, best in zip(spoken, nearest(spoken, gallery, top), strict=True)
    ]


def imagine(
    model: GroundModel | AnyPath, recordings: AnyPath | Sequence[AnyPath], *, seed: int = 0
) -> list[Integers]:
    """For each recording, the things that it names side by side: (28, 28 * things, channels) bytes."""
    model, rng = load_grounding(model), np.random.default_rng(seed)
    return [model.generator.draw(meaning, rng) for meaning in model.hear_files(_paths(recordings))]
