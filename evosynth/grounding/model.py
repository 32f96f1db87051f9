"""A trained grounding model, and its folder on disk."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np

from evosynth import __version__
from evosynth.analysis.audio import audio_info, read_audio
from evosynth.common.errors import EvosynthError, require_between
from evosynth.common.folders import write_atomically
from evosynth.common.networks import Array, Dense, jax, load_weights, save_weights
from evosynth.common.records import read_record, to_json
from evosynth.common.types import AnyPath, Floats
from evosynth.grounding.encoders import SPACE, Encoders, FeatureEncoder, ImageEncoder, SpeechEncoder
from evosynth.grounding.generator import Generator
from evosynth.grounding.pairs import read_each
from evosynth.grounding.pictures import Canvas, read_features, read_picture, require_own_names
from evosynth.grounding.ranking import Recall
from evosynth.grounding.speech import GAP, HEARINGS, Packed, cells_of, hearings, log_mel, pack

RECORD, WEIGHTS = "grounding.json", "weights.npz"
LONGEST = 60.0  # seconds
_CELLS, _CLIPS, _PICTURES = 1920, 128, 32  # in one compiled call


class GroundSettings(msgspec.Struct, frozen=True, kw_only=True):
    steps: int | None = None
    """By default, 30 passes over the pairs, within 400 to 2000 steps."""
    batch: int = 48
    width: int = 96
    """Channels in the speech encoder; the image encoder's follow from it."""
    image_size: int = 64
    """Pictures are reduced to this many pixels squared, keeping their shape."""
    hold_out: float = 0.05
    """The share of the pictures that are kept for scoring, if that comes to 20 or more; at most 1000."""
    seed: int = 0

    def __post_init__(self) -> None:
        if self.steps is not None:
            require_between("steps", self.steps, 1, 10**7)
        require_between("batch", self.batch, 2, 2048)
        require_between("width", self.width, 12, 1024)
        require_between("image_size", self.image_size, 16, 256)
        require_between("hold_out", self.hold_out, 0, 0.5)
        require_between("seed", self.seed, 0, 2**31 - 1)


class GroundRecord(msgspec.Struct, frozen=True, kw_only=True):
    format: int = 1
    version: str = __version__
    source: str
    pairs: int
    """Those that were trained on."""
    rate: int
    canvas: Canvas
    features: int | None
    """The length of the precomputed image features, if the model takes those."""
    settings: GroundSettings
    losses: list[float] = []
    """The mean contrastive loss in each of up to 100 stretches of the training."""
    held_out: Recall | None = None

    def random_encoders(self, rng: np.random.Generator) -> Encoders:
        speech, width = SpeechEncoder.random(rng, self.settings.width), self.settings.width
        if self.features:
            return Encoders(speech, FeatureEncoder(Dense.random(rng, self.features, SPACE)))
        return Encoders(speech, ImageEncoder.random(rng, self.canvas.channels, width))


def read_clip(path: AnyPath, rate: int) -> Floats:
    """A recording as (frames, bands) log-mel power."""
    duration = audio_info(path).duration
    if duration > LONGEST:
        raise EvosynthError(f"{path} lasts {duration:.0f} s, and the limit is {LONGEST:.0f} s.")
    return log_mel(read_audio(path), rate)


@dataclass(frozen=True, eq=False)
class GroundModel:
    record: GroundRecord
    encoders: Encoders
    scaling: Floats
    """(2, channels or features) the mean and spread of what the image encoder is given."""
    generator: Generator

    def hear(self, clips: Iterable[Floats]) -> Floats:
        """(n, SPACE) unit vectors for log-mel clips."""
        rows = _rows(hearing for clip in clips for hearing in hearings(clip))
        vectors = np.vstack(
            [np.asarray(_hear(self.encoders.speech, pack(row, _CELLS)))[: len(row)] for row in rows]
        )
        sums = vectors.reshape(-1, HEARINGS, SPACE).sum(axis=1)
        return np.asarray(sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-9))

    def see(self, sights: Iterable[Array]) -> Floats:
        """(n, SPACE) unit vectors for pictures on the model's canvas, or for their features."""
        remaining, vectors = iter(sights), []
        while group := list(islice(remaining, _PICTURES)):
            batch = np.stack(group + group[:1] * (_PICTURES - len(group)))
            vectors.append(np.asarray(_see(self.encoders, batch, self.scaling))[: len(group)])
        return np.vstack(vectors)

    def hear_files(self, recordings: Sequence[Path], places: Sequence[str] = ()) -> Floats:
        """`places` are the rows that named the files, for refusals."""
        return self.hear(read_each(lambda path: read_clip(path, self.record.rate), recordings, places))

    def see_files(
        self, pictures: Sequence[Path], features: AnyPath | None, places: Sequence[str] = ()
    ) -> Floats:
        if self.record.features and features is None:
            raise EvosynthError(
                "This model was trained on image features; name their folder with --features."
            )
        if features is not None and not self.record.features:
            raise EvosynthError("This model was trained on pixels, so it cannot use --features.")
        if features is None:
            return self.see(read_each(lambda path: read_picture(path, self.record.canvas), pictures, places))
        require_own_names(pictures)
        return self.see(
            read_each(lambda path: read_features(path, features, self.record.features), pictures, places)
        )


def _rows(clips: Iterable[Floats]) -> Iterator[list[Floats]]:
    row: list[Floats] = []
    used = 0
    for clip in clips:
        cells = cells_of(len(clip)) + GAP
        if used + cells > _CELLS or len(row) == _CLIPS:
            yield row
            row, used = [], 0
        row.append(clip)
        used += cells
    yield row


@jax.jit
def _hear(encoder: SpeechEncoder, speech: Packed) -> Array:
    return encoder(speech, _CLIPS)


def seen(encoders: Encoders, sights: Array, scaling: Array) -> Array:
    return encoders.image((sights - scaling[0]) / scaling[1])


_see = jax.jit(seen)


def write_model(model: GroundModel, folder: Path) -> None:
    save_weights(folder / WEIGHTS, _weights(model))
    write_atomically(folder / RECORD, to_json(model.record))


def _weights(model: GroundModel) -> dict[str, Array]:
    return {"encoders": model.encoders, "scaling": model.scaling, "generator": model.generator}


def untrained(record: GroundRecord) -> GroundModel:
    rng = np.random.default_rng(record.settings.seed)
    scaling = np.ones((2, record.features or record.canvas.channels), np.float32)
    return GroundModel(
        record, record.random_encoders(rng), scaling, Generator.random(rng, record.canvas.channels)
    )


def load_grounding(model: GroundModel | AnyPath) -> GroundModel:
    """Read the folder that `ground train` wrote. A model is returned as it is."""
    if isinstance(model, GroundModel):
        return model
    folder = Path(model)
    if not (folder / RECORD).is_file():
        raise EvosynthError(f"{folder} is not a finished model of evosynth ground train: it has no {RECORD}.")
    record = read_record(folder / RECORD, GroundRecord)
    return GroundModel(record, **load_weights(folder / WEIGHTS, _weights(untrained(record))))
