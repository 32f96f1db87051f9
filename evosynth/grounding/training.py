"""Training the two encoders on pairs alone, with checkpoints, and then the generator."""

import dataclasses
import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from threadpoolctl import threadpool_limits

from evosynth.common.errors import EvosynthError
from evosynth.common.folders import PAGE, OutputFolder, reading
from evosynth.common.networks import (
    Array,
    jax,
    load_weights,
    optax,
    save_weights,
    thread_map,
    to_numpy,
    warm_then_cool,
)
from evosynth.common.showing import Showable
from evosynth.common.types import AnyPath, Floats, Integers, Progress, no_progress
from evosynth.common.workers import job_count
from evosynth.grounding.corpus import DecodedPairs, read_corpus
from evosynth.grounding.encoders import Encoders, contrastive_loss
from evosynth.grounding.generator import close_up, things_in, train_generator
from evosynth.grounding.model import (
    RECORD,
    WEIGHTS,
    GroundModel,
    GroundRecord,
    GroundSettings,
    load_grounding,
    seen,
    untrained,
    write_model,
)
from evosynth.grounding.pairs import read_pairs
from evosynth.grounding.pictures import jostled
from evosynth.grounding.ranking import nearest, recall
from evosynth.grounding.speech import GAP, HOPS_PER_CELL, Packed, pack

CHECKPOINT = "checkpoint.npz"
CHECKPOINT_EVERY = 100
_LEARNING_RATE, _WEIGHT_DECAY = 0.01, 0.1
_FEWEST_HELD, _MOST_HELD = 20, 1000
_PICTURES_TO_DRAW_FROM, _DRAWING_STEPS = 2000, 1500
_EXAMPLES = 6
_DEFAULTS = GroundSettings()

# Muon orthogonalises each update, and gets much further than Adam in the same time.
_OPTIMISER = optax.contrib.muon(1.0, weight_decay=_WEIGHT_DECAY)


@dataclass(frozen=True, eq=False)
class Example:
    """A recording with its own picture, the pictures that the model finds for it, and what it draws."""

    audio: Path
    own: Integers
    found: Integers
    drawn: Integers


@dataclass(frozen=True, eq=False)
class Training(Showable):
    model: GroundModel
    examples: tuple[Example, ...]
    """From the held-out pairs, if there are any."""
    folder: OutputFolder


def train_grounding(
    source: AnyPath,
    out: AnyPath,
    settings: GroundSettings = _DEFAULTS,
    *,
    features: AnyPath | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> Training:
    """Learn from a table with the columns `audio` and `image`, or from a Flickr8k audio folder.

    The model is written to the folder `out`. If the same call was interrupted, it goes on from its last
    checkpoint and ends with the same weights. A finished model is trained again only with `overwrite`, and
    stays until the new one is whole. `features` is a folder with a .npy vector for each picture.
    """
    # BLAS's threads would change the last digits, and spin on every core between these small products.
    with threadpool_limits(1):
        return _train(source, out, settings, features, overwrite, job_count(jobs), progress)


def _train(
    source: AnyPath,
    out: AnyPath,
    settings: GroundSettings,
    features: AnyPath | None,
    overwrite: bool,
    jobs: int,
    progress: Progress,
) -> Training:
    pairs = read_pairs(source, split="train")
    if len({pair.image for pair in pairs}) < 2:
        raise EvosynthError(f"{source} names only one picture, so there is nothing to tell apart.")
    corpus = read_corpus(
        pairs, image_size=settings.image_size, features=features, jobs=jobs, progress=progress
    )
    request = {"settings": settings, "data": _digest(corpus)}
    inputs = [path for pair in pairs for path in (pair.audio, pair.image)]
    inputs += [Path(source)] if Path(source).is_file() else []
    with reading(()):  # A corpus's folder may hold its own model, so only its files count as inputs.
        folder = OutputFolder(out, request, overwrite=overwrite, names=(RECORD, WEIGHTS, PAGE), inputs=inputs)
    checkpoint = folder.path / CHECKPOINT

    held, kept = _split(corpus, settings)
    shown = held if len(held) else kept[:_MOST_HELD]
    pictures, image_of = np.unique(corpus.image_of[shown], return_inverse=True)
    with folder.claimed(CHECKPOINT):
        if not folder.is_begun:
            checkpoint.unlink(missing_ok=True)
        is_whole = folder.is_finished and all((folder.path / name).exists() for name in (RECORD, WEIGHTS))
        is_kept = is_whole and not overwrite
        if is_kept:
            model = load_grounding(folder.path)
        else:
            steps = settings.steps or min(max(30 * len(kept) // settings.batch, 400), 2000)
            record = GroundRecord(
                source=Path(source).absolute().name,
                pairs=len(kept),
                rate=corpus.rate,
                canvas=corpus.canvas,
                features=None if corpus.features is None else corpus.features.shape[1],
                settings=msgspec.structs.replace(settings, steps=steps),
            )
            model = _with_encoders(record, corpus, kept, steps, checkpoint, jobs, progress)
            model = _with_generator(model, corpus, kept, min(steps, _DRAWING_STEPS), progress)
        spoken, gallery = model.hear(corpus.clips(shown)), model.see(corpus.sights[k] for k in pictures)
        if not is_kept:
            scores = recall(spoken, gallery, image_of) if len(held) else None
            model = dataclasses.replace(model, record=msgspec.structs.replace(model.record, held_out=scores))
            with folder.staged() as stage:
                write_model(model, stage)
        checkpoint.unlink(missing_ok=True)

    rng = np.random.default_rng(settings.seed)
    chosen = rng.permutation(len(shown))[:_EXAMPLES]
    examples = [
        Example(
            pairs[shown[k]].audio,
            np.array(corpus.pixels[pictures[image_of[k]]]),
            corpus.pixels[pictures[best]],
            model.generator.draw(spoken[k], rng),
        )
        for k, best in zip(chosen, nearest(spoken[chosen], gallery, 4), strict=True)
    ]
    return Training(model, tuple(examples), folder)


def _digest(corpus: DecodedPairs) -> str:
    digest = hashlib.sha256()
    for array in (corpus.frames, corpus.bounds, corpus.image_of, corpus.pixels, corpus.features):
        digest.update(b"" if array is None else array.data)
    return digest.hexdigest()


def _split(corpus: DecodedPairs, settings: GroundSettings) -> tuple[Integers, Integers]:
    """The rows that are held out, and the rest. No picture is in both."""
    count = min(int(settings.hold_out * len(corpus.pixels)), _MOST_HELD)
    ranks = np.random.default_rng(settings.seed).permutation(len(corpus.pixels))
    is_held = ranks[corpus.image_of] < (count if count >= _FEWEST_HELD else 0)
    return np.flatnonzero(is_held), np.flatnonzero(~is_held)


@jax.jit
def _descend(
    encoders: Encoders, memory: Any, speech: Packed, sights: Array, scaling: Array, rate: Array
) -> Any:
    def loss_of(encoders: Encoders) -> Array:
        return contrastive_loss(encoders.speech(speech, len(sights)), seen(encoders, sights, scaling))

    loss, slope = jax.value_and_grad(loss_of)(encoders)
    moves, memory = _OPTIMISER.update(slope, memory, encoders)
    return jax.tree.map(lambda weight, move: weight + rate * move, encoders, moves), memory, loss


def _with_encoders(
    record: GroundRecord,
    corpus: DecodedPairs,
    rows: Integers,
    steps: int,
    checkpoint: Path,
    jobs: int,
    progress: Progress,
) -> GroundModel:
    seed, size, model = record.settings.seed, min(record.settings.batch, len(rows)), untrained(record)
    cells = int(size * (np.diff(corpus.bounds)[rows].mean() / HOPS_PER_CELL + GAP + 1))
    sample = corpus.sights[corpus.image_of[rows[:: 1 + len(rows) // 500]]].reshape(-1, model.scaling.shape[1])
    spread = sample.std(axis=0, dtype=float)
    scaling = np.array([sample.mean(axis=0, dtype=float), spread + 0.1 * spread.mean() + 1e-9], np.float32)

    def batch(step: int) -> tuple[Packed, Array]:
        # A generator for each step, so that a resumed run draws what an unbroken one would.
        rng = np.random.default_rng([seed, 1, step])
        chosen = rng.choice(rows, size, replace=False)
        sights = corpus.sights[corpus.image_of[chosen]]
        return pack(corpus.clips(chosen), cells, rng), sights if record.features else jostled(sights, rng)

    state: Sequence[Any] = (
        model.encoders,
        _OPTIMISER.init(model.encoders),
        np.zeros(steps, np.float32),
        np.array(0),
    )
    with suppress(EvosynthError):  # Without a sound checkpoint, the training starts from its first step.
        state = load_weights(checkpoint, state)
    encoders, memory, losses, done = state
    stage = "Resuming the training" if done else "Training"
    progress(stage, int(done), steps)
    for step, (speech, sights) in enumerate(
        thread_map(batch, range(done, steps), jobs=min(jobs, 2)), int(done)
    ):
        rate = np.float32(_LEARNING_RATE * warm_then_cool(step, steps))
        encoders, memory, loss = _descend(encoders, memory, speech, sights, scaling, rate)
        losses[step] = float(loss)  # NumPy's own conversion turns Ctrl-C into a ValueError.
        if (step + 1) % CHECKPOINT_EVERY == 0 or step + 1 == steps:
            save_weights(checkpoint, (encoders, memory, losses, np.array(step + 1)))
        progress(stage, step + 1, steps)
    curve = [round(float(part.mean()), 4) for part in np.array_split(losses, min(steps, 100))]
    return GroundModel(
        msgspec.structs.replace(record, losses=curve), to_numpy(encoders), scaling, model.generator
    )


def _with_generator(
    model: GroundModel, corpus: DecodedPairs, rows: Integers, steps: int, progress: Progress
) -> GroundModel:
    rng = np.random.default_rng([model.record.settings.seed, 2])
    pictures = rng.permutation(np.unique(corpus.image_of[rows]))[:_PICTURES_TO_DRAW_FROM]
    close_ups = []

    def sights() -> Any:
        for picture in pictures:
            pixels = corpus.pixels[picture]
            whole = [(corpus.sights[picture], close_up(pixels))] if model.record.features else None
            for sight, near in whole or islice(things_in(pixels), 8):
                close_ups.append(near)
                yield sight

    meanings: Floats = model.see(sights())
    generator = train_generator(np.stack(close_ups), meanings, steps=steps, rng=rng, progress=progress)
    return dataclasses.replace(model, generator=generator)
