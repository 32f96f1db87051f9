"""The methods by which results show themselves in a notebook."""

from typing import TYPE_CHECKING

import evosynth

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Showable:
    """Hands a result to the public functions, which load `report` and matplotlib only when called."""

    __slots__ = ()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the result on `ax`, or on a new figure, and return the axes. See `evosynth.plot`."""
        return evosynth.plot(self, ax)

    def _repr_html_(self) -> str:
        return evosynth.to_html(self)
