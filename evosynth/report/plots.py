"""Sounds, vowel charts and panels on matplotlib's axes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from evosynth.common.types import Floats
from evosynth.report.lettering import lettering
from evosynth.report.lines import Panel
from evosynth.report.palette import CAUTION, COPY, GREY, TARGET
from evosynth.report.spectrogram import highest_frequency, spectrogram
from evosynth.results.result import FitResult


def draw_sound(result: FitResult, axes: Axes) -> None:
    """The copy's spectrogram under its formants and the target's, with any labels and flaws."""
    picture = spectrogram(result.sounds["copy"], top=highest_frequency(result))
    extent = picture.start, picture.end, 0, picture.top
    axes.imshow(picture.shades, cmap="gray", vmin=-0.5, vmax=1, extent=extent, aspect="auto")
    if result.tracks:
        times, sides = np.array(result.tracks.times), result.tracks.hertz
    else:
        times = result.duration * np.array([0.25, 0.75])
        sides = np.array([[each.hertz] * 2 for each in (result.target, result.achieved)])
    dashes, marker = ("none", ".") if result.stem == "speech" else ("-", "")
    for name, hertz, colour, width in (("target", sides[0], TARGET, 4), ("copy", sides[1], COPY, 1.5)):
        lines = axes.plot(times, hertz[:, 1:], color=colour, ls=dashes, marker=marker, lw=width, ms=width + 1)
        lines[0].set_label(name)
    for number, flaw in enumerate(result.flaws):
        axes.axvspan(
            flaw.start, flaw.end, 0.97, 1, color=CAUTION, lw=0, label="" if number else "copied badly"
        )
    if result.segments:
        letters = lettering(each.name for each in result.segments)
        above, spans = (
            axes.secondary_xaxis("top"),
            np.array([(each.start, each.end) for each in result.segments]),
        )
        above.xaxis.remove_overlapping_locs = False
        above.set_xticks(spans.mean(axis=1), letters.labels, **letters.style)
        above.set_xticks(np.unique(spans), minor=True)
        above.tick_params(which="major", length=0)
        above.tick_params(which="minor", length=10)
    axes.set(xlim=(0, result.duration), ylim=(0, picture.top), xlabel="Time (s)", ylabel="Frequency (Hz)")
    axes.legend(loc="upper right", bbox_to_anchor=(1, 0.97), fontsize="small")


def draw_vowels(
    names: Sequence[str], formants: Floats, axes: Axes, *, cloud: Floats | None = None, joined: bool = False
) -> None:
    """A phonetician's chart of named (n, 2) F1 and F2, over the dots of a `cloud`."""
    if cloud is not None:
        axes.plot(*cloud.T[::-1], ".", color=GREY, markersize=4)
    axes.plot(*formants.T[::-1], "o-" if joined else "o", color=COPY, linewidth=1)
    letters = lettering(names)
    for label, (f1, f2) in zip(letters.labels, formants, strict=True):
        axes.annotate(label, (f2, f1), xytext=(5, 5), textcoords="offset points", **letters.style)
    axes.set(xlabel="F2 (Hz)", ylabel="F1 (Hz)")
    axes.margins(0.12)
    axes.xaxis.set_inverted(True)
    axes.yaxis.set_inverted(True)


def draw_panel(panel: Panel, axes: Axes) -> None:
    """What templates/lines.html draws on a page."""
    drawn = {
        line.label: axes.plot(line.xs, line.ys, "o" if line.dots else "-", color=line.colour)[0]
        for line in panel.lines
    }
    if panel.legend:
        letters = lettering(panel.legend)
        letters.restyle(axes.legend([drawn[label] for label in panel.legend], letters.labels).texts)
    axes.set(xlabel=panel.chart.x.label, ylabel=panel.chart.y.label)
