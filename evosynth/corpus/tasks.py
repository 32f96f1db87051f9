"""What a worker does to measure one token. Tasks hold samples and values, and never a path."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import msgspec

from evosynth.analysis.audio import Audio, audio_info, read_audio
from evosynth.analysis.details import Details, measure_in_detail
from evosynth.analysis.measure import Measurement, summarise_token
from evosynth.analysis.talkers import TalkerPrior, TokenSummary
from evosynth.analysis.vowel import Choices, needed_span
from evosynth.common.errors import EvosynthError

JOURNAL_FORMAT = 2
_MARGIN = 0.1  # seconds, so that rounding never makes a clip shorter than what `measure` looks at
_MARK_VOWELS = "mark its vowels in a TextGrid of the same name, or give their start and end in a table"


class Analysis(msgspec.Struct, frozen=True, omit_defaults=True):
    """The answer to the `MeasureTask` with this `key`. A `passing` failure is no fault of the token.

    Format 1 had no `details`, and refused unvoiced vowels.
    """

    key: str
    summary: TokenSummary | None = None
    measurement: Measurement | None = None
    reason: str = ""
    passing: bool = False
    details: Details | None = None
    format: int = 1

    @property
    def is_complete(self) -> bool:
        return self.format == JOURNAL_FORMAT or self.summary is not None


@dataclass(frozen=True)
class MeasureTask:
    """`clips` are the channels to try, loudest first. The first pass only summarises.

    A `kept` measurement lacks only its details. It stays as it is, because a finished fit may rest on it.
    """

    clips: tuple[Audio, ...]
    choices: Choices
    prior: TalkerPrior | None
    is_first_pass: bool
    kept: Measurement | None = None

    @cached_property
    def key(self) -> str:
        kept = [self.kept] if self.kept else []
        return digest(self.choices, self.prior, self.is_first_pass, *self.clips, *kept)


def digest(*parts: object) -> str:
    """Identify a piece of work by everything that decides its result."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, Audio):
            hasher.update(part.samples.tobytes())
            part = (part.rate, part.start, part.channel, part.name)
        hasher.update(msgspec.json.encode(part, order="sorted") + b"\n")
    return hasher.hexdigest()[:24]


def read_clips(path: Path, name: str, choices: Choices) -> tuple[Audio, ...]:
    """Only the part of a recording that a token needs, so that the recording may be hours long."""
    info = audio_info(path)
    start, end = needed_span(str(path), 0.0, info.duration, choices, advice=_MARK_VOWELS)
    first, last = max(0.0, start - _MARGIN), min(info.duration, end + _MARGIN)
    channels = [choices.channel] if choices.channel else range(1, info.channels + 1)
    clips = [replace(read_audio(path, start=first, end=last, channel=n), name=name) for n in channels]
    if len(clips) > 1:
        clips.sort(key=lambda clip: -clip.between(start, end).samples.var())
    return tuple(clips)


def run_measuring(task: MeasureTask) -> Analysis:
    answer, choices, clips = partial(Analysis, task.key, format=JOURNAL_FORMAT), task.choices, task.clips
    if kept := task.kept:
        choices = replace(choices, start=kept.start, end=kept.end, at=kept.at)
        clips = tuple(clip for clip in clips if clip.channel == kept.channel)
    try:
        if task.is_first_pass:
            return answer(summary=summarise_token(clips, start=choices.start, end=choices.end, at=choices.at))
        found, details = measure_in_detail(clips, choices, task.prior)
    except Exception as error:
        return answer(
            measurement=kept,
            reason="" if kept else failure_reason(error),
            passing=not isinstance(error, EvosynthError),
        )
    return answer(measurement=kept or found, details=details)


def failure_reason(error: Exception) -> str:
    """One token must never stop the rest, so even a fault of evosynth's own becomes its reason."""
    if isinstance(error, EvosynthError):
        return str(error)
    return f"Unexpected {type(error).__name__}: {' '.join(str(error).split()).rstrip('.')}."
