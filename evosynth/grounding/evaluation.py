"""Scoring a model on captions and on isolated words, after Merkx, Scholten and colleagues.

This is the only place where text is read: it says which pictures are right for a word.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from evosynth.common.errors import EvosynthError
from evosynth.common.showing import Showable
from evosynth.common.tables import Table, read_table
from evosynth.common.types import AnyPath, Flags, Floats, Integers, Progress, no_progress
from evosynth.grounding.model import GroundModel, load_grounding, read_clip
from evosynth.grounding.pairs import distinct_pictures, files_in, places_in, read_each, read_pairs, words_in
from evosynth.grounding.ranking import Rate, Recall, nearest, recall

GATES = tuple(eighth / 8 for eighth in range(1, 9))
_TOP = 10
_MOST_CLASSES = 30  # a column with more values is a name or a note


class Gate(msgspec.Struct, frozen=True):
    """What is retrieved when only the first `heard` of each word is played."""

    heard: float
    precision: Rate
    competitors: Rate | None
    """Of the wrong pictures retrieved, the share that show a word that begins like the one spoken."""


class WordScores(msgspec.Struct, frozen=True):
    """P@10: the share of the ten best pictures that show the word. Every word counts equally."""

    recordings: int
    precision: Rate
    median: float
    by_word: dict[str, Rate]
    by_class: dict[str, dict[str, Rate]]
    by_cohort: dict[int, Rate]
    """By the number of other words with the same first phone."""
    gating: list[Gate]


class Evaluation(msgspec.Struct, Showable, frozen=True, kw_only=True):
    format: int = 1
    source: str
    recall: Recall
    words: WordScores | None


def evaluate_grounding(
    model: GroundModel | AnyPath,
    source: AnyPath,
    *,
    words: AnyPath | None = None,
    labels: AnyPath | None = None,
    features: AnyPath | None = None,
    progress: Progress = no_progress,
) -> Evaluation:
    """Score the pairs of a table, or the test split of a Flickr8k folder.

    `words` is a table of isolated words: `audio`, `word`, and optionally `phones` and any classes.
    `labels` says what each picture shows, in the columns `image` and `words`; by default `source` does.
    """
    model, pairs = load_grounding(model), read_pairs(source, split="test")
    firsts, image_of = distinct_pictures(pairs)
    pictures = [pair.image for pair in firsts]
    lexicon = None if words is None else _Lexicon(words, _contents(labels or source, pictures))
    progress("Looking at the pictures", 0, 1)
    gallery = model.see_files(pictures, features, [pair.place for pair in firsts])
    progress("Listening", 0, 1)
    spoken = model.hear_files([pair.audio for pair in pairs], [pair.place for pair in pairs])
    return Evaluation(
        source=Path(source).absolute().name,
        recall=recall(spoken, gallery, image_of),
        words=lexicon.scores(model, gallery) if lexicon else None,
    )


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _contents(labels: AnyPath, pictures: Sequence[Path]) -> list[set[str]]:
    if Path(labels).is_dir():
        raise EvosynthError(f"{labels} does not say what its pictures show; name a table with --labels.")
    table = read_table(
        labels,
        is_header={"image", "words"}.issubset,
        needs="the columns image and words, which scoring words needs",
    )
    shown: dict[Path, set[str]] = defaultdict(set)
    for picture, cell in zip(files_in(table, "image"), table.cells["words"], strict=True):
        shown[picture.resolve()] |= set(words_in(_plain(cell)))
    for picture in pictures:
        if picture.resolve() not in shown:
            raise EvosynthError(f"{labels} does not say what {picture} shows.")
    return [shown[picture.resolve()] for picture in pictures]


class _Lexicon:
    """Recordings of isolated words, and the pictures that show each word or one of its competitors."""

    def __init__(self, path: AnyPath, contents: list[set[str]]) -> None:
        self.table: Table = read_table(
            path, is_header={"audio", "word"}.issubset, needs="the columns audio and word"
        )
        self.recordings = files_in(self.table, "audio")
        spellings = [_plain(word) for word in self.table.cells["word"]]
        self.words, firsts, self.word_of = np.unique(spellings, return_index=True, return_inverse=True)
        self.shows: Flags = np.array([[word in shown for shown in contents] for word in self.words.tolist()])
        for first in firsts[~self.shows.any(axis=1)]:
            raise self.table.fault(self.table.cells.index[first], f"no picture shows {spellings[first]!r}")
        phones = (
            self.table.cells["phones"].tolist() if "phones" in self.table.cells else [""] * len(spellings)
        )
        onsets = np.array([(phones[first].split() or spellings[first])[0] for first in firsts])
        alike = (onsets[:, None] == onsets) & ~np.eye(len(onsets), dtype=bool)
        self.cohorts: Integers = alike.sum(axis=1)
        self.tempts: Flags = (alike @ self.shows) & ~self.shows

    def scores(self, model: GroundModel, gallery: Floats) -> WordScores:
        clips = list(
            read_each(lambda path: read_clip(path, model.record.rate), self.recordings, places_in(self.table))
        )
        everyone, gating = np.ones(len(clips), bool), []
        for heard in GATES:
            best = nearest(
                model.hear(clip[: max(1, round(heard * len(clip)))] for clip in clips), gallery, _TOP
            )
            hits = self.shows[self.word_of[:, None], best].mean(axis=1)
            gating.append(Gate(heard, self._precision(hits, everyone), self._temptation(best)))
        by_word = {
            word: self._precision(hits, self.word_of == k) for k, word in enumerate(self.words.tolist())
        }
        classes = self.table.cells.drop(columns=["audio", "word", "phones"], errors="ignore")
        return WordScores(
            len(clips),
            gating[-1].precision,
            float(np.median([rate.score for rate in by_word.values()])),
            by_word,
            {
                self.table.headers[str(name)]: {
                    value: self._precision(hits, (cells == value).to_numpy())
                    for value in sorted(set(cells) - {""})
                }
                for name, cells in classes.items()
                if cells.nunique() <= _MOST_CLASSES
            },
            {
                size: self._precision(hits, self.cohorts[self.word_of] == size)
                for size in sorted(set(self.cohorts.tolist()))
            },
            gating,
        )

    def _precision(self, hits: Floats, chosen: Flags) -> Rate:
        words, word_of = np.unique(self.word_of[chosen], return_inverse=True)
        by_word = np.bincount(word_of, hits[chosen]) / np.bincount(word_of)
        return Rate(float(by_word.mean()), float(self.shows[words].mean()))

    def _temptation(self, best: Integers) -> Rate | None:
        rows = self.word_of[:, None]
        errors = (~self.shows[rows, best]).sum(axis=1) * (self.cohorts[self.word_of] > 0)
        if not errors.any():
            return None
        chances = self.tempts.sum(axis=1) / np.maximum((~self.shows).sum(axis=1), 1)
        return Rate(
            float(self.tempts[rows, best].sum() / errors.sum()),
            float(errors @ chances[self.word_of] / errors.sum()),
        )
