"""Type names shared by the packages."""

from collections.abc import Callable
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
AnyPath = str | PathLike[str]

Progress = Callable[[str, int, int], None]
"""Called with the stage's name, the steps done and the steps in all."""


def no_progress(stage: str, done: int, total: int) -> None:
    """The default `Progress`: the library never prints."""
