"""The settings of a continuum, checked before any work starts."""

from typing import get_args

from evosynth.common.errors import EvosynthError, require_between
from evosynth.evolution.fit_settings import FitSettings
from evosynth.results.continuum import Space
from evosynth.results.sets import LEVEL

MAX_STEPS = 100


class ContinuumSettings(FitSettings, frozen=True, kw_only=True):
    steps: int = 7
    """With both ends."""
    space: Space = "bark"
    """"bark" makes equal steps in F1 and F2; "muscle", in the muscles that shape the tract."""
    f0: float | None = None
    """Of every step; by default midway between the ends, as the duration is."""
    rms: float | None = LEVEL

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("The number of steps", self.steps, 2, MAX_STEPS)
        if self.space not in get_args(Space):
            raise EvosynthError(f"There is no space {self.space!r}; choose bark or muscle.")
        if self.f0 is not None:
            require_between("f0", self.f0, 40, 1000)
