"""The settings of a continuum, checked before any work starts."""

from collections.abc import Mapping, Sequence
from typing import Literal, get_args

from evosynth.common.errors import EvosynthError, require_between
from evosynth.copysynth import defaults
from evosynth.copysynth.settings import FitSettings
from evosynth.results.continuum import CUES, CueDesign, Space
from evosynth.results.sets import LEVEL, MAX_STEPS

Method = Literal["fit", "glide", "copy"]
_LEVELS = 3
_PLACES = {"first": 0.0, "a": 0.0, "mean": 0.5, "last": 1.0, "b": 1.0}


class ContinuumSettings(FitSettings, frozen=True, kw_only=True):
    """`continuum` describes these."""

    steps: int = defaults.STEPS
    space: Space = defaults.SPACE
    f0: float | None = None
    rms: float | None = LEVEL

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("The number of steps", self.steps, 2, MAX_STEPS)
        if self.space not in get_args(Space):
            raise EvosynthError(f"There is no space {self.space!r}; choose bark or muscle.")
        if self.f0 is not None:
            require_between("f0", self.f0, 40, 1000)


def _cue(name: str) -> str:
    if name.strip().lower() not in CUES:
        raise EvosynthError(f"There is no cue {name!r}; choose {', '.join(CUES[:-1])} or {CUES[-1]}.")
    return name.strip().lower()


def checked_design(
    settings: ContinuumSettings,
    vary: str | Sequence[str] | None,
    hold: Mapping[str, str] | None,
    cross: str | None,
    levels: int | None,
) -> CueDesign:
    """For a continuum that moves. By default every cue varies that is neither held nor crossed."""
    held = {}
    for name, place in (hold or {}).items():
        if str(place).strip().lower() not in _PLACES:
            raise EvosynthError(f"A cue is held at first, last or mean, not at {place!r}.")
        held[_cue(name)] = _PLACES[place.strip().lower()]
    if settings.duration is not None:
        if "duration" in held:
            raise EvosynthError("The duration is given in seconds, so it cannot be held at an end too.")
        held["duration"] = 0.5
    if settings.f0 is not None:
        held.setdefault("pitch", 0.5)
    crossed = None if cross is None else _cue(cross)
    named = [_cue(name) for name in (vary.split(",") if isinstance(vary, str) else vary or ())]
    for cue in CUES:
        roles = {"varied": cue in named, "crossed": cue == crossed, "held": cue in held}
        if sum(roles.values()) > 1:
            raise EvosynthError(
                f"The {cue} cannot be both {' and '.join(role for role in roles if roles[role])}."
            )
    varied = tuple(cue for cue in CUES if (cue in named if named else cue not in (crossed, *held)))
    if not varied:
        raise EvosynthError("No cue is left to vary from step to step.")
    if levels is not None and crossed is None:
        raise EvosynthError("Levels apply only to a cue that is crossed; add --cross.")
    levels = 1 if crossed is None else _LEVELS if levels is None else levels
    if crossed:
        require_between("The number of levels", levels, 2, MAX_STEPS)
        require_between("The number of steps in the whole grid", levels * settings.steps, 4, MAX_STEPS)
    return CueDesign(varied=varied, crossed=crossed, levels=levels, held=held)
