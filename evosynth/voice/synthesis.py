"""Sounds from either engine."""

from collections.abc import Iterator, Sequence
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from evosynth.common.errors import EvosynthError, require_between
from evosynth.common.types import Floats
from evosynth.common.workers import job_count, parallel_map
from evosynth.voice.muscles import MUSCLES, Artword
from evosynth.voice.praat import Recipe, raw_sound
from evosynth.voice.speaker_files import SpeakerLike, find_speaker
from evosynth.voice.speakers import Speaker, sample_count

Engine = Literal["fast", "praat"]
MAX_DURATION = 60.0
MAX_SAMPLES = 10**9
MAX_SEED = 2**31 - 1


def require_engine(engine: str) -> None:
    if engine not in get_args(Engine):
        raise EvosynthError(f"There is no engine {engine!r}; choose fast or praat.")


def artword_sounds(
    artwords: Sequence[Artword], speaker: Speaker, *, engine: Engine, seed: int = 0, jobs: int = 1
) -> Iterator[Floats]:
    """Yield the raw pressure of each Artword, in order. All must share their `times`."""
    if engine == "fast":
        from evosynth.voice.fast import fast_sounds

        return (spoken.sound for spoken in fast_sounds(artwords, [speaker] * len(artwords), jobs=jobs))
    recipes = [Recipe(artword, speaker, seed) for artword in artwords]
    return parallel_map(raw_sound, recipes, jobs=jobs if len(recipes) > 1 else 1)


def synthesise(
    genes: ArrayLike,
    *,
    speaker: SpeakerLike = "male",
    duration: float = 0.5,
    engine: Engine = "praat",
    jobs: int | None = 1,
    seed: int = 0,
) -> Floats:
    """The raw (n, samples) pressure at 22050 Hz for (n, 28) genes.

    Lungs goes from 0.15 to 0 over the first 0.1 s. `seed` sets Praat's turbulence noise; the fast
    engine's noise is fixed.

    >>> synthesise(np.zeros((2, 28)), duration=0.02).shape
    (2, 441)
    """
    require_engine(engine)
    require_between("duration", duration, 0.001, MAX_DURATION)
    require_between("seed", seed, 0, MAX_SEED)
    try:
        rows = np.atleast_2d(np.asarray(genes, dtype=float))
    except (TypeError, ValueError) as error:
        raise EvosynthError("genes must be an (n, 28) array of numbers.") from error
    if rows.shape[1:] != (len(MUSCLES),):
        raise EvosynthError(f"genes must have the shape (n, 28), not {rows.shape}.")
    for row, column in np.argwhere(~(np.abs(rows) <= 1))[:1]:
        require_between(f"{MUSCLES[column]} in row {row}", rows[row, column], -1, 1)
    require_between("The number of samples asked for", len(rows) * sample_count(duration), 0, MAX_SAMPLES)
    artwords = [Artword.steady(row, duration=duration) for row in rows]
    sounds = artword_sounds(artwords, find_speaker(speaker), engine=engine, seed=seed, jobs=job_count(jobs))
    return np.fromiter(sounds, dtype=np.dtype((float, sample_count(duration))), count=len(rows))
