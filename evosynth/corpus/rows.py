"""A token's target, and its row before it is fitted."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evosynth.analysis.audio import audio_info, read_audio
from evosynth.analysis.measure import Measurement
from evosynth.analysis.talkers import TalkerPrior
from evosynth.common.errors import EvosynthError
from evosynth.copysynth.defaults import LONGEST_SPEECH, SHORTEST_SPEECH, TYPED_DURATION
from evosynth.copysynth.target import Target
from evosynth.corpus.columns import COLUMNS, TEXT_COLUMNS
from evosynth.corpus.plan import BatchPlan
from evosynth.corpus.tasks import Analysis
from evosynth.corpus.tokens import TOO_SHORT, Token
from evosynth.results.table import target_cells

TYPED = "typed"
_LOW_PITCH = 50.0
_NO_RECORDING = "The row names no file, and typed formants can be copied only by --method fit."
Row = dict[str, Any]


class Job(NamedTuple):
    """A token that can be copied. Its `target` has no sound, so that a large corpus fits in memory."""

    token: Token
    target: Target
    prior: TalkerPrior | None = None

    def heard(self) -> Target:
        """The target with its own sound and its label. Typed values can do without the sound."""
        token, target = self.token, self.target.labelled(self.token.label)
        where: Token | Measurement = target.measurement or token
        if token.path is not None and where.start is not None and where.end is not None:
            with suppress(EvosynthError, ValueError):
                heard = target.with_sound(token.path, (where.start, where.end, where.channel))
                if heard.audio and heard.audio.samples.std() > 0:
                    return replace(heard, audio=replace(heard.audio, name=token.name))
        return target


def token_target(token: Token, analysis: Analysis | None) -> Target:
    """The typed values, and measured ones where there are none. Raises with the token's reason.

    The F0 of an unvoiced vowel is NaN.
    """
    if token.fault or (analysis and analysis.reason):
        raise EvosynthError(token.fault or (analysis and analysis.reason))
    found = analysis.measurement if analysis else None
    if found is None:
        target = Target.typed([hertz or 0.0 for hertz in token.typed], name=token.id)
        return replace(target, duration=TYPED_DURATION if token.duration is None else token.duration)
    target = Target.measured(found, name=token.id)
    target = replace(target, hertz=target.hertz.astype(float))
    if all(hertz is None for hertz in token.typed):
        return target
    mixed = [
        measured if typed is None else typed
        for typed, measured in zip(token.typed, target.hertz, strict=True)
    ]
    # Only the formants of an unvoiced vowel can be checked, so any low pitch stands in meanwhile.
    Target.typed(np.nan_to_num(mixed, nan=_LOW_PITCH))
    return replace(target, hertz=np.array(mixed, dtype=float))


def speech_job(token: Token) -> Job:
    """For `copy`: the token's stretch, or else its whole recording. Raises with the token's reason."""
    if token.fault or token.path is None:
        raise EvosynthError(token.fault or _NO_RECORDING)
    try:
        start, end = token.start or 0.0, audio_info(token.path).duration if token.end is None else token.end
        if end - start > LONGEST_SPEECH:
            raise EvosynthError(
                f"{token.name} gives {end - start:.4g} s, and a copy takes up to {LONGEST_SPEECH:g} s; "
                "mark its words or sentences in a TextGrid, or give their start and end in a table."
            )
        if 0 < round(end - start, 6) < SHORTEST_SPEECH:
            raise EvosynthError(
                f"{TOO_SHORT}: {1000 * (end - start):.4g} ms, and a copy needs {1000 * SHORTEST_SPEECH:g} ms."
            )
        audio = read_audio(token.path, start=start, end=end, channel=token.channel)
    except (EvosynthError, ValueError) as error:
        raise EvosynthError(token.explain(error)) from error
    if not np.ptp(audio.samples):
        raise EvosynthError(f"{token.name} is silent.")
    token = replace(token, start=start, end=end, channel=audio.channel)
    return Job(token, Target(token.id, np.full(4, np.nan), end - start))


def require_copyable(job: Job, plan: BatchPlan) -> None:
    """Raise now what a worker would raise on every run."""
    if plan.method == "glide" and job.target.measurement is None:
        raise EvosynthError(_NO_RECORDING)
    if plan.method != "copy":
        job.target.as_asked(plan.settings.duration, None)


def token_row(token: Token, out: Path) -> Row:
    """What is known before measuring. `file` is relative to `out`, so the table can serve as input."""
    return {
        "id": token.id,
        "file": _relative(token.path, out) if token.path else "",
        **{
            name: getattr(token, name)
            for name in ("talker", "label", "word", "channel", "start", "end", "at")
        },
        **token.carried,
    }


def target_row(target: Target, token: Token) -> Row:
    found = target.measurement
    flags = [*(found.flags if found else token.flags), *([TYPED] if token.path and any(token.typed) else [])]
    row = {"status": "measured", **target_cells(target.hertz), "flags": " ".join(dict.fromkeys(flags))}
    row["confidence"] = token.confidence
    if found:
        row |= {name: getattr(found, name) for name in ("channel", "start", "end", "at", "confidence")}
        row["target_ceiling"] = found.ceiling
    else:
        row |= {name: getattr(token, name) for name in ("channel", "start", "end")}
    return row


def results_frame(rows: Iterable[Row], carried: Iterable[str]) -> pd.DataFrame:
    """Text is never missing, and numbers are floats, whichever rows there are."""
    carried = list(carried)
    frame = pd.DataFrame(list(rows), columns=[*COLUMNS, *carried], dtype=object)
    texts = [*TEXT_COLUMNS, *carried]
    frame[texts] = frame[texts].fillna("")
    return frame.astype({name: float for name in COLUMNS if name not in texts}).astype({"channel": "Int64"})


def _relative(path: Path, out: Path) -> str:
    with suppress(ValueError):  # On Windows, another drive has no relative path.
        path = Path(os.path.relpath(path.parent.resolve() / path.name, out.resolve()))
    return path.as_posix().encode(errors="backslashreplace").decode()
