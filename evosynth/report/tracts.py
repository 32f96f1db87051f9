"""Tracts as heads in matplotlib, for papers and notebooks."""

import math
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike

import numpy as np
from matplotlib.axes import Axes

from evosynth.common.errors import EvosynthError, require_between
from evosynth.common.types import AnyPath
from evosynth.report import palette
from evosynth.report.articulation import reached_genes
from evosynth.report.lettering import lettering
from evosynth.report.lines import colours
from evosynth.report.notebook import new_axes
from evosynth.results.folder import load_result
from evosynth.results.result import FitResult
from evosynth.voice.head import Part, Window, head, window
from evosynth.voice.muscles import settings_to_genes
from evosynth.voice.shape import Points

Fitted = FitResult | AnyPath
_MOST_COLUMNS, _LABEL_LETTERS = 6, 18
_INCHES, _OVERLAY_INCHES = 1.7, 4.0  # the width of a head
_RULER, _SAME = 20, 0.2  # millimetres
_GAP, _LINE_HEIGHT = 0.06, 0.11  # of a head's width


def plot_tracts(
    results: Fitted | Iterable[Fitted] | Mapping[str, Fitted],
    *,
    at: float | Sequence[float] | None = None,
    overlay: bool = False,
    columns: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw mid-sagittal sections, each in its result's own body and all to one scale, and return the axes.

    results: results of `fit`, `glide`, `copy` or `speak`, or their folders. The keys of a mapping are
        the titles; otherwise each result's label or name is.
    at: seconds of the sound, each of which gets a head. By default it is the middle.
    overlay: draw them over each other, with a legend, and not side by side.
    columns: how many stand in a row; up to six by default.
    ax: where to draw; a new figure by default. Its units are millimetres.
    """
    named = _named(results)
    moments = [None] if at is None else np.ravel(at).tolist()
    if not (named and moments):
        raise EvosynthError(
            "There is no tract to draw: give at least one result, and at least one time if any."
        )
    heads = [_head_at(result, moment) for _, result in named for moment in moments]
    titles = [_title(name, result, moment, len(named) > 1) for name, result in named for moment in moments]
    frame = window(result.speaker for _, result in named)
    if overlay:
        ax = ax or new_axes(1.4 * _OVERLAY_INCHES, 1.4 * _OVERLAY_INCHES)
        _overlay(ax, heads, titles, frame)
    else:
        require_between("columns", 1 if columns is None else columns, 1, 1000)
        rows = math.ceil(len(heads) / (columns or _MOST_COLUMNS))
        columns = min(columns or math.ceil(len(heads) / rows), len(heads))
        ax = ax or new_axes(_INCHES * columns + 0.2, 1.55 * _INCHES * rows + 0.2)
        _side_by_side(ax, heads, titles, frame, columns)
    ax.set_aspect("equal")
    ax.set_axis_off()
    return ax


def _named(results: Fitted | Iterable[Fitted] | Mapping[str, Fitted]) -> list[tuple[str, FitResult]]:
    def opened(each: Fitted) -> FitResult:
        return each if isinstance(each, FitResult) else load_result(each)

    if isinstance(results, Mapping):
        return [(str(name), opened(each)) for name, each in results.items()]
    several = [results] if isinstance(results, FitResult | str | PathLike) else results
    return [(each.label or each.name, each) for each in map(opened, several)]


def _head_at(result: FitResult, moment: float | None) -> list[Part]:
    moment = result.duration / 2 if moment is None else moment
    require_between(f"A time in {result.name}, in seconds,", moment, 0, round(result.duration + 5e-4, 3))
    genes = reached_genes(result, np.array([moment]))[0] if result.moves else settings_to_genes(result.genes)
    return head(genes, result.speaker)


def _title(name: str, result: FitResult, moment: float | None, among_others: bool) -> str:
    if moment is None:
        return name
    labels = [each.name for each in result.segments if each.start <= moment < each.end]
    return ", ".join([*[name] * among_others, *labels[:1], f"{moment:.3g} s"])


def _side_by_side(ax: Axes, heads: list[list[Part]], titles: list[str], frame: Window, columns: int) -> None:
    letters, width = lettering(titles, columns=_LABEL_LETTERS), frame.right - frame.left
    room = width * _LINE_HEIGHT * (1.3 + max(label.count("\n") for label in letters.labels))
    across, down = width * (1 + _GAP), frame.top - frame.bottom + room
    for number, (parts, label) in enumerate(zip(heads, letters.labels, strict=True)):
        origin = complex(number % columns * across, -(number // columns) * down)
        for part in parts:
            _fill(ax, part.points + origin, palette.TISSUES[part.tissue])
            _stroke(ax, part.edge + origin, palette.EDGE, 0.6)
        middle = origin.real + (frame.left + frame.right) / 2
        ax.text(
            middle, origin.imag + frame.top + 0.02 * width, label, ha="center", va="bottom", **letters.style
        )
    _ruler(ax, origin + complex(frame.right, frame.bottom))
    ax.set_xlim(frame.left, frame.right + (columns - 1) * across)
    ax.set_ylim(frame.bottom + origin.imag, frame.top + room)


def _overlay(ax: Axes, heads: list[list[Part]], titles: list[str], frame: Window) -> None:
    """What all heads share is dark, and the rest has each one's colour."""
    inks = [colour for colour, _ in zip(colours(), heads, strict=False)]
    for parts in zip(*heads, strict=True):
        for part, ink in zip(parts, inks, strict=True):
            if part.tissue == "flesh":
                _fill(ax, part.points, palette.TISSUES["flesh"], alpha=1 - 0.15 ** (1 / len(heads)))
            elif part.tissue != "bone":
                _fill(
                    ax, part.points, palette.TISSUES["tooth"] if part.tissue == "tooth" else ink, alpha=0.15
                )
    for parts in zip(*heads, strict=True):
        edges = np.array([part.edge for part in parts])
        differs = (np.abs(edges - edges[0]) > _SAME).any(axis=0) | (len(heads) == 1)
        _stroke(ax, np.where(differs, np.nan, edges[0]), palette.EDGE, 0.9)
        differs |= np.roll(differs, 1) | np.roll(differs, -1)
        for edge, ink in zip(edges, inks, strict=True):
            _stroke(ax, np.where(differs, edge, np.nan), ink, 1.2)
    letters, keys = lettering(titles), [ax.plot([], [], color=ink)[0] for ink in inks]
    letters.restyle(
        ax.legend(keys, letters.labels, frameon=False, loc="upper left", bbox_to_anchor=(1, 1)).texts
    )
    _ruler(ax, complex(frame.right, frame.bottom))
    ax.set(xlim=(frame.left, frame.right), ylim=(frame.bottom, frame.top))


def _fill(ax: Axes, points: Points, colour: str, alpha: float = 1.0) -> None:
    # At the level of lines, so that each part hides the lines of those behind it.
    ax.fill(points.real, points.imag, color=colour, alpha=alpha, linewidth=0, zorder=2)


def _stroke(ax: Axes, points: Points, colour: str, width: float) -> None:
    ax.plot(points.real, points.imag, color=colour, linewidth=width)


def _ruler(ax: Axes, corner: complex) -> None:
    middle = corner + complex(-_RULER, 3)
    _stroke(ax, middle + np.array([-0.5, 0.5], complex) * _RULER, palette.EDGE, 1.2)
    ax.text(middle.real, middle.imag + 1, f"{_RULER / 10:g} cm", ha="center", va="bottom", fontsize="small")
