"""The settings of a glide, checked before any work starts."""

from evosynth.common.errors import EvosynthError, require_between
from evosynth.evolution.fit_settings import FitSettings

MAX_VIA_POINTS = 24


class GlideSettings(FitSettings, frozen=True, kw_only=True):
    via_points: int | None = None
    """For a recording. By default there is one for every 70 ms, and at least three."""
    smoothness: float = 1.0
    """The weight of the cost on change of command."""
    hold: float = 0.2
    """Seconds on each of several vowels."""
    transition: float = 0.12
    """Seconds from one of them to the next."""
    f0: float | None = None
    """One pitch for all of them; by default each keeps its own."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.articulations != 1:
            raise EvosynthError("A glide has only one articulation.")
        if self.via_points is not None:
            require_between("The number of via-points", self.via_points, 2, MAX_VIA_POINTS)
        require_between("smoothness", self.smoothness, 0, 1000)
        require_between("hold", self.hold, 0.06, 5)
        require_between("transition", self.transition, 0.02, 5)
        if self.f0 is not None:
            require_between("f0", self.f0, 40, 1000)
