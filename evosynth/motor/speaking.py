"""A plan through fitted vowels, spoken by Praat.

A model's articulators are not Praat's. Its first carries the direction in which the vowels' muscle
settings differ most, its second the next, and so on: Praat's tract then moves with the model's dynamics.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
import pandas as pd

from evosynth.analysis.scales import hz_to_bark
from evosynth.common.errors import EvosynthError, require_between
from evosynth.common.showing import Showable
from evosynth.common.types import AnyPath, Floats, Progress, no_progress
from evosynth.copysynth import defaults
from evosynth.copysynth.contour import Contour, middle_medians
from evosynth.copysynth.glide import glide_through
from evosynth.copysynth.postures import Repertoire
from evosynth.copysynth.speaking import Performance
from evosynth.copysynth.target import LONGEST, Target
from evosynth.copysynth.tracking import moving_result
from evosynth.copysynth.trajectory import resampled, whole_samples
from evosynth.copysynth.verdict import body_faults
from evosynth.copysynth.vowels import VowelLike, find_vowels
from evosynth.motor.model import MotorModel, load_motor
from evosynth.motor.planning import Plan, ViaPoints, plan_movement
from evosynth.results.result import FitResult, Segment
from evosynth.voice.synthesis import MAX_SEED

RATES = (2.0, 4.0, 8.0)
EFFORT = 0.01
_EXCURSION = 1.5  # standard deviations of an articulator's position, at its furthest vowel
_LEAD_IN = 1.0  # silent seconds in which the model gets from rest to the first vowel
_EDGE = 0.15  # seconds for which the first and last vowels are held
_FRAME, _CENTRE = 0.01, 0.011
_MATCHED = 0.05
_ATTEMPTS = 3


@dataclass(frozen=True, eq=False)
class SpokenRate:
    """The vowels at one rate. The arrays have a row for each vowel, at the moment when it is due."""

    rate: float
    plan: Plan
    result: FitResult
    held: Floats
    """(vowels, 3) F1–F3 of the same postures when Praat holds them."""
    spoken: Floats
    """(vowels, 3) F1–F3 in this WAV."""

    @property
    def undershoot(self) -> Floats:
        """(vowels,) how far each is from its held form in F1 and F2, in Bark."""
        return np.asarray(np.linalg.norm((hz_to_bark(self.spoken) - hz_to_bark(self.held))[:, :2], axis=1))


@dataclass(frozen=True, eq=False)
class Request:
    targets: tuple[Target, ...]
    rates: tuple[float, ...]
    effort: float
    seed: int

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(target.name for target in self.targets)

    @property
    def identity(self) -> object:
        """Everything but the model that decides the sounds."""
        return self.names, [target.hertz for target in self.targets], self.rates, self.effort, self.seed


@dataclass(frozen=True, eq=False)
class Speech(Showable):
    request: Request
    utterances: tuple[SpokenRate, ...]
    carried: float
    """The share of the variance among the vowels that the model has articulators for."""

    @property
    def names(self) -> tuple[str, ...]:
        return self.request.names

    @property
    def breaks(self) -> int:
        """Pitch frames that are unvoiced or follow a jump, at all rates together."""
        return sum(each.result.tracks.breaks for each in self.utterances if each.result.tracks)

    def table(self) -> pd.DataFrame:
        """A row for each vowel at each rate."""
        frames = []
        for each in self.utterances:
            formants = np.hstack([each.held, each.spoken]).round(1)
            frame = pd.DataFrame(formants, columns=["held_f1", "held_f2", "held_f3", "f1", "f2", "f3"])
            frame.insert(0, "vowel", self.names)
            frame.insert(0, "rate", each.rate)
            miss = np.nanmax(each.plan.smooth.misses[1:-1], axis=1)
            frames.append(frame.assign(undershoot=each.undershoot.round(3), plan_miss=miss.round(4)))
        return pd.concat(frames)


def speak_plan(
    model: MotorModel | AnyPath,
    vowels: Sequence[VowelLike],
    *,
    rates: Sequence[float] = RATES,
    effort: float = EFFORT,
    seed: int = defaults.SEED,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> Speech:
    """Say the vowels in turn at each of `rates` vowels a second. `effort` is the plans' smoothness.

    A vowel is a fit, its folder, or any target of `fit`. Nothing is written; see `save_speech`.
    """
    request = speech_request(vowels, rates=rates, effort=effort, seed=seed)
    return speak_request(load_motor(model), request, jobs=jobs, progress=progress)


def speech_request(
    vowels: Sequence[VowelLike], *, rates: Sequence[float], effort: float, seed: int
) -> Request:
    """Find the vowels and check the settings, before any work."""
    targets = tuple(source.target for source in find_vowels(vowels))
    require_between("effort", effort, 1e-8, 100)
    require_between("The number of rates", len(rates), 1, 12)
    if len({tuple(target.hertz[1:]) for target in targets}) < 2:
        raise EvosynthError("At least two different vowels are needed to plan a movement.")
    for rate in rates:
        require_between("A rate in vowels a second", rate, 0.5, 20)
        require_between(
            f"The duration in seconds at rate {rate:g}", (len(targets) - 1) / rate + 2 * _EDGE, 0, LONGEST
        )
    return Request(targets, tuple(dict.fromkeys(map(float, rates))), effort, seed)


def speak_request(model: MotorModel, request: Request, *, jobs: int | None, progress: Progress) -> Speech:
    """Postures that voice when held may fail at another pace. If the voice breaks, others are found."""
    attempts: list[Speech] = []
    while len(attempts) < _ATTEMPTS and all(attempt.breaks for attempt in attempts):
        seed = (request.seed + len(attempts)) % (MAX_SEED + 1)
        attempts.append(_attempt(model, request, seed, jobs, progress))
    return min(attempts, key=lambda attempt: attempt.breaks)


def _attempt(model: MotorModel, request: Request, seed: int, jobs: int | None, progress: Progress) -> Speech:
    distinct = {tuple(target.hertz[1:]): target for target in request.targets}
    order = [list(distinct).index(tuple(target.hertz[1:])) for target in request.targets]
    # Separate fits have different bodies, so the postures are found again in one.
    f0 = float(request.targets[0].hertz[0])
    joined = glide_through(list(distinct.values()), f0=f0, seed=seed, jobs=jobs, progress=progress)
    voice = _PlacedPostures(model, joined, order, request.names)
    utterances: list[SpokenRate] = []
    for rate in request.rates:
        progress("Planning and speaking", len(utterances), len(request.rates))
        utterances.append(voice.say(rate, request.effort))
    return Speech(request, tuple(utterances), voice.carried)


class _PlacedPostures:
    """The held postures of a joined utterance, and their places in a model's articulators."""

    def __init__(
        self, model: MotorModel, joined: FitResult, order: list[int], names: tuple[str, ...]
    ) -> None:
        assert joined.tracks is not None
        self.model, self.joined, self.names = model, joined, names
        centres = np.array([(segment.start + segment.end) / 2 for segment in joined.tracks.segments])
        postures = joined.recipe.artword.genes_at(joined.trim + centres)
        self.repertoire, self.shares = Repertoire.of(joined), np.eye(len(postures))[order]
        self.held = _around(centres, np.array(joined.tracks.times), joined.tracks.hertz[1], 0.05)[order]
        if np.isnan(self.held).any():
            raise EvosynthError(f"Praat could not voice {joined.name} in one body; try another --seed.")
        scores, sizes, _ = np.linalg.svd(postures - postures.mean(axis=0), full_matrices=False)
        self.used = min(len(postures) - 1, len(model.articulators))
        self.carried = float((sizes[: self.used] ** 2).sum() / (sizes**2).sum())
        scores = scores[:, : self.used]
        scale = _EXCURSION * model.position_levels("spread")[: self.used] / (np.ptp(scores, axis=0) / 2)
        middle = (scores.min(axis=0) + scores.max(axis=0)) / 2
        self.places = (model.position_levels("mean")[: self.used] + (scores - middle) * scale)[order]
        self.to_shares = (scores / scale).T

    def say(self, rate: float, effort: float) -> SpokenRate:
        due = _EDGE + np.arange(len(self.names)) / rate
        duration = whole_samples(due[-1] + _EDGE)
        positions = np.full((len(due) + 2, len(self.model.articulators)), np.nan)
        positions[:, : self.used] = np.pad(self.places, ((1, 1), (0, 0)), mode="edge")
        points = ViaPoints(_LEAD_IN + np.array([0, *due, duration]), positions)
        plan = plan_movement(self.model, points, smoothness=effort, confined=True)

        # Straight lines between the postures, bent by as much as the plan departs from straight lines.
        times = np.arange(0, duration + _FRAME, _FRAME)
        planned = resampled(_LEAD_IN + times, plan.times, plan.smooth.positions[:, : self.used])
        bends = (planned - resampled(times, due, self.places)) @ self.to_shares
        # Only blends of the vowels: a posture beyond one of them may close the tract.
        shares = np.maximum(resampled(times, due, self.shares) + bends, 0)
        said = self.repertoire.say(times, shares / shares.sum(axis=1, keepdims=True), duration)
        result, spoken = self._heard(said, f"{'+'.join(self.names)} at {rate:g} vowels a second", due)
        settings = {"rate": rate, "plan_effort": effort, "simulated": self.model.record.simulated}
        result = msgspec.structs.replace(result, settings=self.joined.settings | settings)
        return SpokenRate(rate, plan, result, self.held[:, 1:], spoken)

    def _heard(self, said: Performance, name: str, due: Floats) -> tuple[FitResult, Floats]:
        """Measure the WAV. Its target is each held vowel at its moment, with straight lines between."""
        times = np.arange(0.03, said.duration - 0.03, _FRAME)
        wanted = np.exp(resampled(times, due, np.log(self.held)))
        is_due = np.abs(times[:, None] - due).min(axis=1) <= _CENTRE
        middle = middle_medians(times, wanted, said.duration)
        target = Target(name, middle, said.duration, chosen_ceiling=self.joined.ceiling)
        segments = tuple(
            Segment(name, round(time - _CENTRE, 6), round(time + _CENTRE, 6))
            for name, time in zip(self.names, due.tolist(), strict=True)
        )
        contour = Contour(target, times, wanted, np.where(is_due, 1, 0.1), due, np.arange(len(due)), segments)
        result = moving_result(said, contour)
        assert result.tracks is not None
        spoken = _around(due, times, result.tracks.hertz[1], _CENTRE)[:, 1:]
        worst = np.fmin(np.abs(spoken / self.held[:, 1:] - 1), 1).max()
        faults = ["the voice breaks"] * (result.tracks.breaks > 0) + body_faults(said)
        faults += [f"a formant is {worst:.0%} from that of its held vowel"] * bool(worst > _MATCHED)
        status = "approximate" if faults else "matched"
        return msgspec.structs.replace(result, status=status, reason="; ".join(faults)), spoken


def _around(moments: Floats, times: Floats, hertz: Floats, reach: float) -> Floats:
    """(moments, 4) medians of the frames within `reach` seconds of each moment."""
    return np.array([np.median(hertz[np.abs(times - moment) <= reach], axis=0) for moment in moments])
