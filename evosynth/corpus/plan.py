"""What a batch is asked to do."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from evosynth.analysis.vowel import Choices
from evosynth.common.errors import require_between
from evosynth.common.workers import require_timeout
from evosynth.copysynth.settings import CopySettings, FitSettings, GlideSettings
from evosynth.corpus.tokens import Selection
from evosynth.results.result import FitResult
from evosynth.voice.synthesis import MAX_SEED

Method = Literal["fit", "glide", "copy"]
SETTINGS: dict[str, type[FitSettings]] = {"fit": FitSettings, "glide": GlideSettings, "copy": CopySettings}
Writer = Callable[[FitResult, Path, dict[str, str]], None]
"""Fills a token's folder, given its result and what else its page should say."""

TIMEOUT = 60.0
_PRAAT_SLOWNESS, _MOVING_SLOWNESS = 30, 5


@dataclass(frozen=True, kw_only=True)
class BatchPlan:
    """`fixed` holds the choices for measuring every token, and `settings` are the method's `SETTINGS`.

    `inputs` are files that are read besides the corpus.
    """

    method: Method = "fit"
    selection: Selection
    fixed: Choices
    settings: FitSettings
    seed: int = 0
    measure_only: bool = False
    timeout: float | None = None
    write: Writer
    inputs: tuple[Path, ...] = ()

    def __post_init__(self) -> None:
        require_between("seed", self.seed, 0, MAX_SEED)
        require_timeout(self.timeout)

    def fitting_timeout(self, longest: float) -> float:
        """Far more than a copy of `longest` seconds needs."""
        settings = self.settings
        search = max(1, settings.generations / 20) * (_PRAAT_SLOWNESS if settings.engine == "praat" else 1)
        seconds = settings.duration or longest
        if self.method == "fit":
            return self.timeout or TIMEOUT * settings.articulations * max(search, seconds)
        return self.timeout or TIMEOUT * _MOVING_SLOWNESS * search * max(1, seconds)
