"""Every pair decoded once into temporary files, from which training reads a batch at a time."""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from evosynth.analysis.audio import audio_info
from evosynth.common.networks import Array, thread_map
from evosynth.common.types import AnyPath, Floats, Integers, Progress
from evosynth.grounding.model import read_clip
from evosynth.grounding.pairs import Pair, blaming, distinct_pictures
from evosynth.grounding.pictures import (
    Canvas,
    choose_canvas,
    read_features,
    read_picture,
    require_own_names,
    shape_of,
)

_LOWEST_RATE, _HIGHEST_RATE = 8000, 16000
_SURVEYED = 300  # pictures that decide the canvas
_CHUNK = 64
Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class DecodedPairs:
    rate: int
    canvas: Canvas
    frames: Floats  # every clip's log-mel frames, end to end
    bounds: Integers  # (pairs + 1,)
    image_of: Integers  # (pairs,)
    pixels: Integers  # (pictures, height, width, channels)
    features: Floats | None  # (pictures, features)

    @property
    def sights(self) -> Array:
        """What the image encoder is given."""
        return self.pixels if self.features is None else self.features

    def clips(self, rows: Iterable[int]) -> list[Floats]:
        return [self.frames[self.bounds[row] : self.bounds[row + 1]] for row in rows]


def _spooled(arrays: Iterable[Array]) -> tuple[Array, Integers]:
    """Arrays joined in a mapped file that vanishes with the process, and where each of them starts."""
    bounds = [0]
    with tempfile.TemporaryFile() as file:
        for array in arrays:
            file.write(array.tobytes())
            bounds.append(bounds[-1] + len(array))
        file.flush()
        mapped = np.memmap(file, array.dtype, "r", shape=(bounds[-1], *array.shape[1:]))
    return np.asarray(mapped), np.array(bounds)


def read_corpus(
    pairs: Sequence[Pair], *, image_size: int, features: AnyPath | None, jobs: int, progress: Progress
) -> DecodedPairs:
    """Read every file. One that cannot be used is refused with its row."""

    def each(stage: str, rows: Sequence[Pair], read: Callable[[Pair], Value]) -> Iterable[Value]:
        def read_chunk(first: int) -> list[Value]:
            values = []
            for pair in rows[first : first + _CHUNK]:
                with blaming(pair.place):
                    values.append(read(pair))
            return values

        for number, values in enumerate(thread_map(read_chunk, range(0, len(rows), _CHUNK), jobs=jobs)):
            progress(stage, number * _CHUNK + len(values), len(rows))
            yield from values

    # Bands that only some recordings have would tell the network which recording it hears.
    lowest = min(each("Checking recordings", pairs, lambda pair: audio_info(pair.audio).rate))
    rate = min(max(lowest, _LOWEST_RATE), _HIGHEST_RATE)
    firsts, image_of = distinct_pictures(pairs)
    surveyed = [firsts[k] for k in np.random.default_rng(0).permutation(len(firsts))[:_SURVEYED]]
    canvas = choose_canvas(
        list(each("Sizing pictures", surveyed, lambda pair: shape_of(pair.image))), image_size
    )
    pixels, _ = _spooled(
        each("Reading pictures", firsts, lambda pair: read_picture(pair.image, canvas)[None])
    )
    vectors = None
    if features is not None:
        require_own_names([pair.image for pair in firsts])
        with blaming(firsts[0].place):
            size = len(read_features(firsts[0].image, features, None))
        vectors, _ = _spooled(
            each("Reading features", firsts, lambda pair: read_features(pair.image, features, size)[None])
        )
    frames, bounds = _spooled(each("Reading recordings", pairs, lambda pair: read_clip(pair.audio, rate)))
    return DecodedPairs(rate, canvas, frames, bounds, image_of, pixels, vectors)
