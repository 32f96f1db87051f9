"""A result in words, for the terminal and the page alike."""

import math

from evosynth.analysis.measure import FLAGS
from evosynth.results.result import FitResult


def comparison(result: FitResult) -> list[list[str]]:
    """A header and the rows for target, achieved and error."""
    target, achieved = result.target.hertz, result.achieved.hertz

    def row(label: str, values: list[float], pattern: str) -> list[str]:
        return [label, *(pattern.format(value) if math.isfinite(value) else "none" for value in values)]

    return [
        ["", "F0", "F1", "F2", "F3"],
        row("target (Hz)", target.tolist(), "{:.0f}"),
        row("achieved (Hz)", achieved.tolist(), "{:.0f}"),
        row("error", (achieved / target - 1).tolist(), "{:+.1%}"),
    ]


def verdict(result: FitResult) -> str:
    """The status, with the error or the reason."""
    if result.status == "matched":
        return f"matched: F1–F3 are {result.error or 0:.2%} off on average."
    return f"approximate: {result.reason}."


def cautions(result: FitResult) -> list[str]:
    """What was doubtful about the target's measurement."""
    flags = result.measurement.flags if result.measurement else ()
    return [f"About the recording: {FLAGS.get(flag, flag)}." for flag in flags]
