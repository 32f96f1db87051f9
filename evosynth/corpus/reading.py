"""From whatever the user names to its tokens."""

from pathlib import Path

from evosynth.common import tables
from evosynth.common.errors import EvosynthError
from evosynth.corpus.listing import read_listing
from evosynth.corpus.recordings import SOUNDS, TEXTGRID, read_recordings
from evosynth.corpus.tokens import Corpus, Selection, with_unique_ids


def read_corpus(source: Path, selection: Selection) -> Corpus:
    """The tokens of a folder, a table or one recording. There is at least one, and their ids differ."""
    if not source.exists():
        raise EvosynthError(f"{source} does not exist.")
    if source.is_dir() or source.suffix.lower() in (*SOUNDS, TEXTGRID):
        if selection.use_formants:
            raise EvosynthError(f"--use-formants applies to a table, and {source} is not one.")
        corpus = read_recordings(source, selection)
    elif source.suffix.lower() in tables.SUFFIXES:
        corpus = read_listing(source, selection)
    else:
        raise EvosynthError(f"{source} is not a folder, a recording or a table; save it as CSV, TSV or xlsx.")
    if not corpus.tokens:
        raise EvosynthError(corpus.notes[0] if corpus.notes else f"{source} holds no recordings.")
    return Corpus(with_unique_ids(map(selection.apply, corpus.tokens)), corpus.notes)
