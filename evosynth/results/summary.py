"""A result in words, for the terminal and the page alike."""

import math

import numpy as np

from evosynth.analysis.measure import FLAGS
from evosynth.common.types import Floats
from evosynth.results.result import FitResult, Tracks

_HEADER = ["", "F0", "F1", "F2", "F3"]


def cells(values: Floats, pattern: str = "{:.0f}") -> list[str]:
    """Numbers as text, with "none" for NaN."""
    return [pattern.format(value) if math.isfinite(value) else "none" for value in values.tolist()]


def comparison(result: FitResult) -> list[list[str]]:
    """A header and the rows for target, achieved and error; for a moving vowel, at several moments."""
    if result.stem == "speech":
        rows = [[flaw.name, f"{flaw.start:.2f}", f"{flaw.end:.2f}"] for flaw in result.flaws]
        return [["copied badly", "from (s)", "to (s)"], *rows] if rows else []
    if result.tracks:
        return _along_tracks(result.tracks, result.duration)
    target, achieved = result.target.hertz, result.achieved.hertz
    return [
        _HEADER,
        ["target (Hz)", *cells(target)],
        ["achieved (Hz)", *cells(achieved)],
        ["error", *cells(achieved / target - 1, "{:+z.1%}")],
    ]


def _along_tracks(tracks: Tracks, duration: float) -> list[list[str]]:
    moments = [(segment.name, (segment.start + segment.end) / 2) for segment in tracks.segments]
    target, achieved = tracks.hertz
    rows = [["target → achieved (Hz)", *_HEADER[1:]]]
    for label, time in moments or [(f"at {share:.0%}", share * duration) for share in (0.2, 0.5, 0.8)]:
        frame = np.abs(np.array(tracks.times) - time).argmin()
        rows.append([label, *map("{} → {}".format, cells(target[frame]), cells(achieved[frame]))])
    errors = np.fmin(np.abs(achieved / target - 1), 1)[tracks.counted].mean(axis=0)
    return [*rows, ["mean error", *cells(errors, "{:.1%}")]]


def voices(result: FitResult) -> list[list[str]]:
    """A header and the voice quality of original and copy, or nothing if there is no recording."""
    if result.likeness is None or result.stem == "speech":
        return []
    sides = {"original": result.likeness.original, "copy": result.likeness.copy}
    rows = [[name, *cells(voice.decibels, "{:z.1f}")] for name, voice in sides.items()]
    return [["voice (dB)", "H1–H2", "tilt", "HNR"], *rows]


def verdict(result: FitResult) -> str:
    """The status, with the error or the reason."""
    if result.status == "matched":
        parts = [f"F1–F3 are {result.error:.2%} off on average"] if result.error is not None else []
        parts += [f"the spectrum is {result.likeness.distance:.1f} dB off"] if result.likeness else []
        return f"matched: {', and '.join(parts)}." if parts else "matched."
    return f"approximate: {result.reason}."


def cautions(result: FitResult) -> list[str]:
    """What was doubtful about the target's measurement."""
    flags = result.measurement.flags if result.measurement else ()
    advice = {"moving": ", so `evosynth glide` may copy it better"}
    return [f"About the recording: {FLAGS.get(flag, flag)}{advice.get(flag, '')}." for flag in flags]
