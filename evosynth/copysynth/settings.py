"""The settings of a copy, checked before any work starts."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self, TypedDict

import msgspec

from evosynth.common.errors import EvosynthError, require_between
from evosynth.common.types import Progress, no_progress
from evosynth.common.workers import job_count
from evosynth.copysynth import defaults
from evosynth.copysynth.target import LONGEST, SHORTEST
from evosynth.evolution.limits import Limits, muscle_limits
from evosynth.voice.speaker_files import SpeakerLike, find_speaker
from evosynth.voice.speakers import SPEAKERS, Speaker
from evosynth.voice.synthesis import MAX_SEED, Engine, require_engine

MAX_VIA_POINTS, MAX_STEPS = 24, 100
_EFFORT_WEIGHT = 4.0  # of the term, for each unit of the setting


class SearchOptions(TypedDict, total=False):
    """What every search takes.

    seed: the same seed gives the same result.
    speaker: "auto" tailors a body to the voice. "male", "female" and "child" are Praat's own. Any other is a
        `Speaker`, a Speaker file, or a result's folder.
    engine: what the search listens to, "fast" or "praat". The delivered sound is always Praat's.
    generations: the most in one attempt.
    fix: muscles that keep one value.
    bounds: the lowest and highest activity by muscle, or for "all".
    effort: a further cost on moving the articulators from rest; 1 is moderate.
    jobs: the cores to use; all by default.
    progress: called with a stage's name, the steps done and the steps in all.
    """

    seed: int
    speaker: SpeakerLike
    engine: Engine
    generations: int
    fix: Mapping[str, float] | None
    bounds: Mapping[str, tuple[float, float]] | None
    effort: float
    jobs: int | None
    progress: Progress


class Runtime(NamedTuple):
    """What a search needs besides its settings. Only the seed changes the result."""

    seed: int = defaults.SEED
    jobs: int = 1
    progress: Progress = no_progress

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        seed = options.get("seed", defaults.SEED)
        require_between("seed", seed, 0, MAX_SEED)
        return cls(int(seed), job_count(options.get("jobs")), options.get("progress", no_progress))


class FitSettings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """`SearchOptions` and `fit` describe these."""

    speaker: str | Speaker = defaults.SPEAKER
    engine: Engine = defaults.ENGINE
    duration: float | None = None
    ceiling: float | None = None
    generations: int = defaults.GENERATIONS
    fix: dict[str, float] = {}
    bounds: dict[str, tuple[float, float]] = {}
    effort: float = defaults.EFFORT
    articulations: int = defaults.ARTICULATIONS
    rms: float | None = None
    """The level of the WAV, for sounds that must be equally loud. By default its peak is 0.9."""

    @classmethod
    def of(cls, options: Mapping[str, Any], **named: Any) -> Self:
        """From a public function's keywords, less those of `Runtime`. A speaker's file is read now."""
        given = {name: value for name, value in (dict(options) | named).items() if value is not None}
        if unknown := given.keys() - {*cls.__struct_fields__, *Runtime._fields}:
            raise EvosynthError(f"There is no option {min(unknown)}.")
        given = {name: value for name, value in given.items() if name not in Runtime._fields}
        if "speaker" in given and str(given["speaker"]).lower() not in (defaults.SPEAKER, *SPEAKERS):
            given["speaker"] = find_speaker(given["speaker"], choices="auto, male, female or child")
        # 5000 from Python and 5000.0 from the command line are the same setting.
        kinds: dict[str, Any] = {"fix": dict, "bounds": dict} | dict.fromkeys(
            ("duration", "ceiling", "effort", "f0"), float
        )
        return cls(**{name: kinds[name](value) if name in kinds else value for name, value in given.items()})

    def __post_init__(self) -> None:
        require_engine(self.engine)
        if self.duration is not None:
            require_between("duration", self.duration, SHORTEST, LONGEST)
        if self.ceiling is not None:
            require_between("ceiling", self.ceiling, 2500, 10000)
        if self.rms is not None:
            require_between("rms", self.rms, 0.001, 0.5)
        require_between("generations", self.generations, 0, 1000)
        require_between("effort", self.effort, 0, 100)
        require_between("articulations", self.articulations, 1, 12)
        muscle_limits(self.fix, self.bounds)

    @property
    def limits(self) -> Limits:
        return muscle_limits(self.fix, self.bounds)

    @property
    def chosen_speaker(self) -> Speaker | None:
        is_auto = isinstance(self.speaker, str) and self.speaker.lower() == defaults.SPEAKER
        return None if is_auto else find_speaker(self.speaker)

    def weights(self, usual: Mapping[str, float]) -> dict[str, float]:
        return dict(usual) | {"effort": usual["effort"] + _EFFORT_WEIGHT * self.effort}


class CopySettings(FitSettings, frozen=True, kw_only=True):
    """For any sound that moves."""

    smoothness: float = defaults.SMOOTHNESS

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.articulations != 1:
            raise EvosynthError("A sound that moves has only one articulation.")
        require_between("smoothness", self.smoothness, 0, 1000)

    def weights(self, usual: Mapping[str, float]) -> dict[str, float]:
        return super().weights(usual) | {"smoothness": usual.get("smoothness", 0) * self.smoothness}


class GlideSettings(CopySettings, frozen=True, kw_only=True):
    """`glide` and `glide_through` describe these."""

    via_points: int | None = None
    hold: float = defaults.HOLD
    transition: float = defaults.TRANSITION
    f0: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.via_points is not None:
            require_between("The number of via-points", self.via_points, 2, MAX_VIA_POINTS)
        require_between("hold", self.hold, 0.06, 5)
        require_between("transition", self.transition, 0.02, 5)
        if self.f0 is not None:
            require_between("f0", self.f0, 40, 1000)
