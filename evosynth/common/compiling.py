"""Telling the user why a first run is slow."""

from contextlib import AbstractContextManager
from typing import Any, cast

from numba.core import event

from evosynth.common.types import Progress

STAGE = "Compiling, which only the first run has to do"


class _Announcer(event.Listener):
    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def on_start(self, event: Any) -> None:
        self._progress(STAGE, 0, 1)

    def on_end(self, event: Any) -> None:
        self._progress(STAGE, 1, 1)


def announce_compiling(progress: Progress) -> AbstractContextManager[Any]:
    """Within the block, report to `progress` whenever numba finds nothing in its cache."""
    return cast(AbstractContextManager[Any], event.install_listener("numba:compile", _Announcer(progress)))
