"""The settings of a fit, checked before any work starts."""

import msgspec

from evosynth.common.errors import EvosynthError, require_between
from evosynth.evolution.limits import Limits, muscle_limits
from evosynth.evolution.targets import LONGEST, SHORTEST
from evosynth.voice.speakers import SPEAKERS, Speaker, find_speaker
from evosynth.voice.synthesis import Engine, require_engine


class FitSettings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    speaker: str | Speaker = "auto"
    """"auto" tailors a speaker to the voice; "male", "female" and "child" are Praat's own."""
    engine: Engine = "fast"
    """What the search listens to. The delivered sound is always Praat's."""
    duration: float | None = None
    """Of the delivered sound; that of the target by default."""
    ceiling: float | None = None
    """The formant ceiling for the copy; chosen from its tract by default."""
    generations: int = 20
    """The most in one attempt."""
    fix: dict[str, float] = {}
    """Muscles that keep one value."""
    bounds: dict[str, tuple[float, float]] = {}
    """Lowest and highest activity by muscle, or for "all"."""
    effort: float = 0.0
    """The weight of muscle activity. At 1, a mean square of 0.1 costs as much as a formant error of 1%."""
    articulations: int = 1
    """How many different tract shapes to find."""
    rms: float | None = None
    """The level of the WAV, for sounds that must be equally loud. By default its peak is 0.9."""

    def __post_init__(self) -> None:
        require_engine(self.engine)
        if isinstance(self.speaker, str) and self.speaker.lower() not in ("auto", *SPEAKERS):
            raise EvosynthError(f"There is no speaker {self.speaker!r}; choose auto, male, female or child.")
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
        is_auto = isinstance(self.speaker, str) and self.speaker.lower() == "auto"
        return None if is_auto else find_speaker(self.speaker)
