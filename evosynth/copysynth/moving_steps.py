"""The steps of a continuum that moves: first its corners, and then what lies between them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
from msgspec import structs

from evosynth.common.errors import EvosynthError
from evosynth.common.types import Floats
from evosynth.copysynth.blends import Blend
from evosynth.copysynth.continuum_settings import ContinuumSettings
from evosynth.copysynth.copy import STRATEGY as SPEECH_STRATEGY
from evosynth.copysynth.copy import speaker_for_speech, vowel_frames
from evosynth.copysynth.courses import Course, aligned
from evosynth.copysynth.features import FORMANTS
from evosynth.copysynth.gestures import Gestures
from evosynth.copysynth.glide import STRATEGY as VOWEL_STRATEGY
from evosynth.copysynth.refining import LOST, Stepper, genome_of, refined, shortfall
from evosynth.copysynth.sampling import far_apart
from evosynth.copysynth.settings import FitSettings, GlideSettings, Runtime
from evosynth.copysynth.speaking import perform
from evosynth.copysynth.tailoring import steady_problem, tailored
from evosynth.copysynth.template import Template
from evosynth.copysynth.trajectory import LAG, resampled
from evosynth.results.continuum import CueDesign, Shares, course_in_bark, progress_along
from evosynth.results.result import FitResult
from evosynth.voice.speakers import Speaker

_VOWELS = VOWEL_STRATEGY._replace(patience=2, attempts=3)
_SPEECH = SPEECH_STRATEGY._replace(patience=3, attempts=1, confirmations=1)
_IN_PLACE, _SMALLEST_GAP = 0.1, 0.25  # steps, and Bark
_GOOD_ERROR, _IN_TUNE = 0.04, 0.02
_DECIBELS_PER_ERROR = 20.0
_KINSHIP = 0.1  # decibels that a corner may lose by being articulated like the others
_FIRMER = 2.0  # times the usual weight of formants and pitch, between the corners
_TELLING = 3  # frames of each end, for the body


class _Found(NamedTuple):
    blend: Blend
    result: FitResult


def _is_broken(result: FitResult) -> bool:
    has_breaks = result.stem == "vowel" and (result.tracks is None or result.tracks.breaks > 0)
    return has_breaks or "impossible" in result.reason


def _cost(result: FitResult) -> float:
    distance = result.likeness.distance if result.likeness else 0
    return distance + _DECIBELS_PER_ERROR * (result.error or 0) + LOST * _is_broken(result)


def _miss(result: FitResult, line: tuple[Floats, Floats, float] | None = None) -> float:
    """Up to 1 will do. `line` has the courses of the first and last step, and the number of gaps."""
    misses = [(result.error or 0) / _GOOD_ERROR]
    if result.stem == "vowel":
        misses.append(abs(result.achieved.hertz[0] / result.target.hertz[0] - 1) / _IN_TUNE)
    if line:
        first, last, gaps = line
        wanted, found, whole = progress_along(
            np.array([course_in_bark(result, of_target=True), course_in_bark(result), last]), first, last
        )
        misses.append(abs(found - wanted) / max(whole / gaps, _SMALLEST_GAP) / _IN_PLACE)
    return float(np.max(misses)) + LOST * _is_broken(result)


def _from_kin(
    blend: Blend,
    kin: Sequence[tuple[FitResult, Floats]],
    seed: int,
    weights: Floats | None = None,
    line: tuple[Floats, Floats, float] | None = None,
) -> FitResult:
    """Evolve from results, each with its times along the path, and first from their mean by `weights`."""
    problem = blend.problem()
    hints = [genome_of(result, problem, blend.moments(problem, times)) for result, times in kin]
    if weights is not None:
        hints.insert(0, weights @ hints)
        problem = replace(
            problem,
            weights=dict(problem.weights)
            | {term: _FIRMER * problem.weights.get(term, 0) for term in ("formants", "pitch")},
        )
    return refined(
        problem.around(hints[0]),
        hints,
        blend.assess,
        partial(_miss, line=line),
        blend.settings,
        seed,
        duration=blend.duration,
        strategy=_SPEECH if blend.is_speech else _VOWELS,
    )


def _corner(blend: Blend, earlier: Sequence[_Found], run: Runtime) -> FitResult:
    """A fresh search is kept only if it beats going on from what is already there."""
    side = round(blend.shares.spectrum)
    twins = [each for each in earlier if each.blend.shares.spectrum == blend.shares.spectrum]
    kin = [(each.result, each.blend.times) for each in twins or earlier]
    if own := blend.ends[side].result:
        kin.insert(len(twins), (own, blend.path[:, side]))
    takes = [_from_kin(blend, kin, run.seed)] if kin else []
    is_at_home = bool(twins) or (own is not None and own.moves and own.speaker == blend.settings.speaker)
    if not is_at_home or _is_broken(takes[0]):
        takes.append(blend.searched(Runtime(run.seed, run.jobs)))
    return takes[int(np.argmin([_cost(take) + _KINSHIP * number for number, take in enumerate(takes)]))]


def _reconsidered(first: _Found, last: _Found, seed: int) -> _Found:
    """The last end may have found a better way to speak, which the first should then share."""
    if first.blend.is_speech:
        return first
    other = _from_kin(first.blend, [(last.result, last.blend.times)], seed)
    return first._replace(result=other) if _cost(other) < _cost(first.result) + _KINSHIP else first


def _shortfall(result: FitResult) -> Floats:
    """(moments, 3) semitones by which the formants missed their target, at even shares of the duration."""
    assert result.tracks is not None
    return resampled(
        np.linspace(0, result.duration, 21), np.array(result.tracks.times), shortfall(result)[:, 1:]
    )


def _inner(blend: Blend, corners: Sequence[_Found], gaps: int, seed: int) -> FitResult:
    places = np.array([each.blend.shares._replace(duration=0) for each in corners])
    # Bilinear: each way in which the corners differ counts once, however many cues go that way.
    nearness = np.where(np.ptp(places, axis=0) > 0, 1 - np.abs(places - blend.shares._replace(duration=0)), 1)
    weights = nearness[:, np.unique(places, axis=1, return_index=True)[1]].prod(axis=1)
    weights, line = weights / weights.sum(), None
    if not blend.is_speech:
        # Even steps matter more than ends that lie exactly where they were asked for.
        blend = replace(
            blend, offsets=np.tensordot(weights, [_shortfall(each.result) for each in corners], 1)
        )
        first, *_, last = sorted(corners, key=lambda each: each.blend.shares.spectrum)
        if first.blend.shares.spectrum != last.blend.shares.spectrum:
            line = course_in_bark(first.result), course_in_bark(last.result), gaps
    return _from_kin(blend, [(each.result, each.blend.times) for each in corners], seed, weights, line)


def _searched(blends: Sequence[Blend], stepper: Stepper) -> dict[Shares, _Found]:
    run, places = stepper.run, np.array([blend.shares for blend in blends])
    is_corner = (np.isin(places, (0, 1)) | (np.ptp(places, axis=0) == 0)).all(axis=1)
    corners: list[_Found] = []
    for blend in compress(blends, is_corner):
        corners.append(_Found(blend, *stepper.each(partial(_corner, earlier=corners, run=run), [blend])))
    if len(corners) == 2 and np.ptp(places[:, 0]):
        corners[0] = _reconsidered(corners[0], corners[1], run.seed)
    inner = list(compress(blends, ~is_corner))
    work = partial(_inner, corners=corners, gaps=len(set(places[:, 0])) - 1, seed=run.seed)
    return {each.blend.shares: each for each in (*corners, *map(_Found, inner, stepper.each(work, inner)))}


def _retimed(task: tuple[Blend, _Found]) -> FitResult:
    """The very same gestures, so that nothing but the duration differs."""
    blend, (model, result) = task
    gestures = Gestures.of(result)
    origin = gestures.trim - LAG
    times = origin + model.corresponding(gestures.times - origin, blend.times)
    gestures = replace(gestures, times=times, duration=blend.duration)
    said = perform(
        gestures.artword, result.speaker, trim=result.trim, seed=result.seed, rms=result.rms, moves=True
    )
    return structs.replace(blend.assess(said), settings=result.settings)


@dataclass(frozen=True)
class MovingSteps:
    """A checked request."""

    ends: tuple[Course, Course]
    path: Floats
    settings: ContinuumSettings
    design: CueDesign
    notes: tuple[str, ...] = ()

    @classmethod
    def between(cls, first: Course, last: Course, settings: ContinuumSettings, design: CueDesign) -> Self:
        if settings.space != "bark":
            raise EvosynthError("Steps in the muscles lie only between steady vowels, so leave out --space.")
        if (
            first.target.original_wav == last.target.original_wav
            and first.target.duration == last.target.duration
        ):
            raise EvosynthError(
                f"{first.target.name} and {last.target.name} are the same sound, so nothing lies between."
            )
        return cls((first, last), aligned(first, last), settings, design)

    @property
    def names(self) -> tuple[str, str]:
        return self.ends[0].target.name, self.ends[1].target.name

    @property
    def request(self) -> dict[str, object]:
        return {"ends": [end.identity for end in self.ends], "settings": self.settings, "design": self.design}

    def carry_out(self, run: Runtime) -> list[FitResult]:
        cells = self.design.shares(self.settings.steps)
        # Steps that differ only in duration share one search.
        shares_searches = len({cell._replace(duration=0) for cell in cells}) < len(cells)
        models = [cell._replace(duration=cell.spectrum) if shares_searches else cell for cell in cells]
        blend, stepper = (
            partial(self._blend, speaker=self._speaker(run)),
            Stepper(run, len({*models, *cells})),
        )
        found = _searched([blend(model) for model in dict.fromkeys(models)], stepper)
        others = [
            (blend(cell), found[model]) for cell, model in zip(cells, models, strict=True) if cell != model
        ]
        for (other, _), result in zip(others, stepper.each(_retimed, others), strict=True):
            found[other.shares] = _Found(other, result)
        names = self.design.names(self.settings.steps)
        return [
            found[cell].blend.labelled(found[cell].result, name)
            for cell, name in zip(cells, names, strict=True)
        ]

    def _blend(self, shares: Shares, speaker: Speaker | None = None) -> Blend:
        common = {name: getattr(self.settings, name) for name in (*FitSettings.__struct_fields__, "f0")}
        common["speaker"] = speaker or self.settings.speaker
        return Blend(self.ends, self.path, shares, GlideSettings(**common))

    def _speaker(self, run: Runtime) -> Speaker:
        """That of two copies which have one, or else one tailored to both ends."""
        settings, own = self.settings, {end.result and end.result.speaker for end in self.ends}
        if speaker := settings.chosen_speaker or (own.pop() if len(own) == 1 and not settings.f0 else None):
            return speaker
        cells = self.design.shares(settings.steps)
        first, last = self._blend(cells[0]), self._blend(cells[-1])
        templates = [each.problem().template for each in (first, last)]
        if first.is_speech:
            return speaker_for_speech(
                Template.joined([vowel_frames(each, _TELLING) for each in templates]), settings, run
            )
        telling = []
        for template in templates:
            trust = template.weights[:, FORMANTS.start]
            trusted = np.flatnonzero(trust >= trust.max() / 2)
            telling.append(template[trusted[far_apart(template.features[trusted, FORMANTS], _TELLING)]])
        return tailored(steady_problem(Template.joined(telling), settings), settings, run)
