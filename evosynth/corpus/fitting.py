"""What a worker does to copy one token, or to fit one talker's body. Only workers load the synthesiser."""

import importlib
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from evosynth.analysis.talkers import TalkerPrior
from evosynth.common.errors import EvosynthError
from evosynth.copysynth.sampling import MOST_VOWELS
from evosynth.copysynth.settings import CopySettings, FitSettings, GlideSettings, Runtime
from evosynth.copysynth.target import Target
from evosynth.corpus.plan import BatchPlan
from evosynth.corpus.tasks import failure_reason
from evosynth.results.result import FitResult, Segment
from evosynth.results.table import likeness_cells, result_row
from evosynth.voice.muscles import settings_to_genes
from evosynth.voice.speakers import Speaker

if TYPE_CHECKING:
    from evosynth.copysynth.utterance import Utterance

ORIGINAL = "original.wav"


@dataclass(frozen=True)
class FitTask:
    """`settings` are the plan's, with the talker's body. `segments` are the phones of a word."""

    folder: str
    about: dict[str, str]
    target: Target
    plan: BatchPlan
    settings: FitSettings
    prior: TalkerPrior | None = None
    segments: tuple[Segment, ...] = ()


class Fitted(NamedTuple):
    """A token's row and the files of its folder by relative path, or the `reason` why there are none."""

    identifier: str
    row: dict[str, Any]
    files: dict[str, bytes]
    reason: str = ""


@dataclass(frozen=True)
class BodyTask:
    talker: str
    targets: tuple[Target, ...]
    plan: BatchPlan


class Tailored(NamedTuple):
    talker: str
    speaker: Speaker | None
    reason: str = ""


@cache
def load_synthesiser(compiles: bool) -> None:
    """Import the search. If `compiles`, also run each of its compiled loops once."""
    importlib.import_module("evosynth.copysynth.fit")
    if compiles:
        from evosynth.copysynth.fit import fit
        from evosynth.voice.shape import outline

        result = fit((120, 500, 1500, 2500), generations=0, duration=0.05, jobs=1)
        outline(settings_to_genes(result.genes), result.speaker)


def run_fitting(task: FitTask) -> Fitted:
    identifier = task.target.name
    try:
        result = _copied(task)
        with tempfile.TemporaryDirectory(prefix="evosynth-") as scratch:
            task.plan.write(result, Path(scratch), task.about)
            paths = sorted(path for path in Path(scratch).rglob("*") if path.is_file())
            files = {path.relative_to(scratch).as_posix(): path.read_bytes() for path in paths}
    except Exception as error:
        return Fitted(identifier, {}, {}, failure_reason(error))
    if result.original:
        files[ORIGINAL] = result.original
    row = result_row(result, identifier=identifier, folder=task.folder) | likeness_cells(result)
    return Fitted(identifier, row, files)


def _copied(task: FitTask) -> FitResult:
    from evosynth.copysynth.copy import copy_utterance
    from evosynth.copysynth.fit import fit_target

    settings, run = task.settings, Runtime(task.plan.seed)
    if isinstance(settings, GlideSettings):
        return _glided(task, settings, run)
    if isinstance(settings, CopySettings):
        utterance = replace(_utterance(task.target, task.plan), labels=task.segments)
        return copy_utterance(utterance, settings, run)
    return fit_target(task.target, settings, run)


def _glided(task: FitTask, settings: GlideSettings, run: Runtime) -> FitResult:
    """The vowel is tracked between the bounds that were measured, and with the same choices and prior."""
    from evosynth.copysynth.contour import recorded_contour
    from evosynth.copysynth.glide import fit_contour

    target, found, fixed = task.target, task.target.measurement, task.plan.fixed
    assert found is not None
    measuring: dict[str, Any] = {"start": found.start, "end": found.end, "prior": task.prior}
    measuring |= {name: getattr(fixed, name) for name in ("ceiling", "pitch_floor", "pitch_ceiling")}
    heard = replace(target.surroundings, name=target.name)
    contour = recorded_contour(heard, settings, label=target.label, **measuring)
    return fit_contour(replace(contour, target=replace(contour.target, name=target.name)), settings, run)


def _utterance(target: Target, plan: BatchPlan) -> "Utterance":
    from evosynth.copysynth.utterance import find_utterance

    assert target.audio is not None
    fixed = plan.fixed
    utterance = find_utterance(target.audio, pitch_floor=fixed.pitch_floor, pitch_ceiling=fixed.pitch_ceiling)
    return replace(utterance, name=target.name)


def run_tailoring(task: BodyTask) -> Tailored:
    from evosynth.copysynth.tailoring import speaker_for

    plan = task.plan
    try:
        if plan.method == "copy":
            return Tailored(task.talker, _speaker_for_words(task))
        return Tailored(task.talker, speaker_for(task.targets, plan.settings, Runtime(plan.seed)))
    except Exception as error:
        return Tailored(task.talker, None, failure_reason(error))


def _speaker_for_words(task: BodyTask) -> Speaker:
    """From frames of the first few targets that have a voice, or of whispered ones if none has."""
    from evosynth.copysynth.copy import speaker_for_speech, vowel_frames
    from evosynth.copysynth.template import Template

    utterances = []
    for target in task.targets:
        with suppress(EvosynthError):  # The token's own row will say why.
            utterances.append(_utterance(target, task.plan))
    chosen = ([each for each in utterances if each.voiced.any()] or utterances)[:MOST_VOWELS]
    if not chosen:
        raise EvosynthError("The talker's longest tokens hold no speech.")
    frames = Template.joined([vowel_frames(each.template, MOST_VOWELS // len(chosen)) for each in chosen])
    return speaker_for_speech(frames, task.plan.settings, Runtime(task.plan.seed))
