"""An unwritten language: words made of a population's own vowels, spoken by Praat, for drawn scenes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from evosynth.analysis.audio import wav_bytes
from evosynth.common.errors import EvosynthError, require_between
from evosynth.common.folders import OutputFolder
from evosynth.common.tables import write_table
from evosynth.common.types import AnyPath, Floats, Progress, no_progress
from evosynth.common.workers import parallel_map
from evosynth.copysynth.contour import contour_through
from evosynth.copysynth.glide import glide_through
from evosynth.copysynth.postures import Repertoire
from evosynth.copysynth.reading import wav_samples
from evosynth.copysynth.settings import GlideSettings
from evosynth.copysynth.target import Target
from evosynth.copysynth.trajectory import resampled
from evosynth.emergence.store import read_experiment
from evosynth.grounding.scenes import COLOURS, SHAPES, draw_scene
from evosynth.voice.speakers import RATE

VOICES = ((140.0, 1.06), (105.0, 1.0), (170.0, 1.12), (120.0, 1.09), (155.0, 1.03), (190.0, 1.16))
"""F0, and the factor on the population's formants. The first voice is heard only in the test."""
_WORD_LENGTH = 3
_PACE = GlideSettings(hold=0.09, transition=0.06)
_PAUSES = (0.04, 0.12)
_TEST_SCENES = 200

Word = tuple[int, ...]


@dataclass(frozen=True)
class Language:
    folder: Path
    lexicon: dict[str, Word]
    """Each meaning's vowels, counted from 1 in the order of the run's shared system."""
    errors: tuple[float | None, ...]
    """For each voice, the mean relative error of F1–F3 when Praat says the vowels in a row."""


class _Voice(NamedTuple):
    wavs: list[bytes]
    error: float | None


def make_language(
    emerged: AnyPath,
    out: AnyPath,
    *,
    run: int = 0,
    voices: int = 4,
    kinds: int = 4,
    scenes: int = 1000,
    seed: int = 0,
    overwrite: bool = False,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> Language:
    """Coin words for `kinds` colours and as many shapes from the vowels of a run of `emerge`.

    The folder `out` gets train.csv for `train_grounding`, and test.csv and words.csv, in a voice that the
    training never hears, for `evaluate_grounding`.
    """
    require_between("voices", voices, 2, len(VOICES))
    require_between("kinds", kinds, 2, len(COLOURS))
    require_between("scenes", scenes, 20, 50_000)
    system = read_experiment(emerged).run(run).shared
    if system.abstract:
        raise EvosynthError(f"{emerged} used the abstract tract, whose vowels have no formants to speak.")
    if len(system) < _WORD_LENGTH:
        raise EvosynthError(f"Run {run} of {emerged} has {len(system)} shared vowels, and words need three.")
    formants = system.formants[:, :3]
    request = {"formants": formants, "voices": voices, "kinds": kinds, "scenes": scenes, "seed": seed}
    folder, rng = (
        OutputFolder(out, request, overwrite=overwrite, inputs=[emerged]),
        np.random.default_rng(seed),
    )
    colours, shapes = list(COLOURS)[:kinds], list(SHAPES)[:kinds]
    lexicon = dict(zip(colours + shapes, coin_words(len(system), 2 * kinds, rng), strict=True))

    spoken: list[_Voice] = []
    progress("Speaking the words", 0, voices)
    for voice in parallel_map(
        partial(_speak, formants, list(lexicon.values()), seed), VOICES[:voices], jobs=jobs
    ):
        spoken.append(voice)
        progress("Speaking the words", len(spoken), voices)
    sounds = [dict(zip(lexicon, map(wav_samples, voice.wavs), strict=True)) for voice in spoken]
    things = list(product(colours, shapes))
    with folder.staged() as stage:
        progress("Drawing the scenes", 0, 1)
        train = _write_pairs(stage / "train", scenes, things, sounds[1:], rng)
        write_table(stage / "train.csv", train.drop(columns="words"))
        write_table(
            stage / "test.csv",
            _write_pairs(stage / "test", min(scenes, _TEST_SCENES), things, sounds[:1], rng),
        )
        (stage / "words").mkdir()
        for number, voice in enumerate(spoken, start=1):
            for meaning, wav in zip(lexicon, voice.wavs, strict=True):
                (stage / "words" / f"{meaning}-{number}.wav").write_bytes(wav)
        rows = [
            (
                f"words/{meaning}-1.wav",
                meaning,
                " ".join(f"v{vowel}" for vowel in word),
                "colour" if meaning in colours else "shape",
            )
            for meaning, word in lexicon.items()
        ]
        write_table(stage / "words.csv", pd.DataFrame(rows, columns=["audio", "word", "phones", "class"]))
    return Language(folder.path, lexicon, tuple(voice.error for voice in spoken))


def coin_words(vowels: int, count: int, rng: np.random.Generator) -> list[Word]:
    """Different words with no vowel twice in a row, and no minimal pairs while others are to be had."""
    every = product(range(1, vowels + 1), repeat=_WORD_LENGTH)
    candidates = rng.permutation([word for word in every if np.diff(word).all()])
    words = [candidates[0]]
    while len(words) < count:
        differences = (candidates[:, None] != np.array(words)).sum(axis=2).min(axis=1)
        words.append(candidates[np.minimum(differences, 2).argmax()])
    return [tuple(word.tolist()) for word in words]


def _speak(formants: Floats, words: Sequence[Word], seed: int, voice: tuple[float, float]) -> _Voice:
    """Find the vowels' postures once in one body, then have Praat move through them for each word."""
    f0, factor = voice
    used = sorted({vowel for word in words for vowel in word})
    targets = {
        vowel: Target(f"v{vowel}", np.append(f0, factor * formants[vowel - 1]).round(1)) for vowel in used
    }
    joined = glide_through(list(targets.values()), seed=seed, jobs=1)
    repertoire, wavs = Repertoire.of(joined), []
    for word in words:
        contour = contour_through([targets[vowel] for vowel in word], _PACE)
        shares = np.eye(len(used))[[used.index(vowel) for vowel in word]][contour.via_postures]
        times = np.arange(0, contour.target.duration, 0.01)
        wavs.append(
            repertoire.say(times, resampled(times, contour.via_times, shares), contour.target.duration).wav
        )
    return _Voice(wavs, joined.error)


def _write_pairs(
    folder: Path,
    count: int,
    things: list[tuple[str, str]],
    voices: list[dict[str, Floats]],
    rng: np.random.Generator,
) -> pd.DataFrame:
    """A caption names each thing by its colour and then its shape, with a pause after each word."""
    folder.mkdir()
    rows = []
    for number in range(count):
        shown = [things[k] for k in rng.choice(len(things), rng.integers(1, 3), replace=False)]
        meanings, voice = [meaning for thing in shown for meaning in thing], voices[rng.integers(len(voices))]
        caption = [np.pad(voice[meaning], (0, round(rng.uniform(*_PAUSES) * RATE))) for meaning in meanings]
        (folder / f"{number}.wav").write_bytes(wav_bytes(np.concatenate(caption), RATE))
        draw_scene(shown, rng).save(folder / f"{number}.png")
        rows.append((f"{folder.name}/{number}.wav", f"{folder.name}/{number}.png", " ".join(meanings)))
    return pd.DataFrame(rows, columns=["audio", "image", "words"])
