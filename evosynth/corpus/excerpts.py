"""Each token's own sound, as a WAV that any browser plays."""

from collections.abc import Mapping, Sequence

import numpy as np

from evosynth.analysis.audio import audio_info, read_audio, wav_bytes
from evosynth.common.errors import EvosynthError
from evosynth.common.types import Progress
from evosynth.corpus.rows import Row
from evosynth.corpus.store import ORIGINALS, Store
from evosynth.corpus.tokens import Token, folder_name

# Seconds of a token that failed: the most that is kept, and how much on each side of a lone `at`.
_LONGEST_FAILED, _AROUND = 10.0, 0.5
_PEAK = 0.9
_STAGE = "Cutting out the tokens"


def write_excerpts(
    tokens: Sequence[Token], rows: Mapping[str, Row], store: Store, progress: Progress
) -> dict[str, str]:
    """Returns the file of each token that could be read, relative to the tables."""
    names = {}
    for done, token in enumerate(tokens, start=1):
        if content := _excerpt(token, rows[token.id]):
            names[token.id] = f"{ORIGINALS}/{folder_name(token.id)}.wav"
            store.ledger.write(names[token.id], content)
        if token.path:
            progress(_STAGE, done, len(tokens))
    for name in set(store.ledger.names(ORIGINALS)) - set(names.values()):
        store.ledger.discard(name)
    return names


def _excerpt(token: Token, row: Row) -> bytes:
    if token.path is None:
        return b""
    start, end, at = row["start"], row["end"], row["at"]
    if start is None:
        start = 0.0 if at is None else max(at - _AROUND, 0.0)
    if end is None:
        end = start + _LONGEST_FAILED if at is None else at + _AROUND
    if row["status"] == "failed":
        end = min(end, start + _LONGEST_FAILED)
    try:
        end = min(end, audio_info(token.path).duration)
        audio = read_audio(token.path, start=start, end=end, channel=row["channel"])
    except (EvosynthError, ValueError):
        return b""  # The token's own row says why.
    samples = audio.samples - audio.samples.mean()
    return wav_bytes(_PEAK * samples / (np.abs(samples).max() or 1.0), audio.rate)
