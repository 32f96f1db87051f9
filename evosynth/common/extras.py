"""Parts of evosynth that need more than the plain install."""

import platform
import sys
from importlib.util import find_spec

from evosynth.common.errors import EvosynthError


def require_learn() -> None:
    """Refuse, with what to install, if the libraries for neural networks are missing."""
    if not all(find_spec(library) for library in ("jax", "optax", "equinox")):
        if (sys.platform, platform.machine()) == ("darwin", "x86_64"):
            raise EvosynthError("This needs JAX, which is no longer made for Intel Macs.")
        raise EvosynthError(
            'This needs the extra "learn"; install it from evosynth\'s folder with pip install ".[learn]".'
        )
