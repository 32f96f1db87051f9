"""A result in words, for the terminal and the page alike."""

import math

import numpy as np

from evosynth.analysis.audio import Audio
from evosynth.analysis.measure import FLAGS
from evosynth.analysis.scales import hz_to_bark
from evosynth.analysis.tracks import formant_track
from evosynth.common.numerals import number_text
from evosynth.common.types import Floats
from evosynth.results.result import FitResult, Tracks

_HEADER = ["", "F0", "F1", "F2", "F3"]
_NOTABLE_MOVEMENT = 1.0  # Bark


def cells(values: Floats, pattern: str = "{:.0f}") -> list[str]:
    """Numbers as text, with "none" for NaN.

    >>> cells(np.array([0.012, -0.0001, np.nan]), "{:+.1%}")
    ['+1.2%', '0.0%', 'none']
    """
    return [number_text(value, pattern) if math.isfinite(value) else "none" for value in values.tolist()]


def facts(result: FitResult) -> dict[str, str]:
    """The label, and where in its recording the target is, each under its name."""
    found, known = result.measurement, {"label": result.label} if result.label else {}
    if found:
        known["in the recording"] = f"{found.start:.3f}–{found.end:.3f} s, channel {found.channel}"
    if found and not result.moves:
        known["measured at"] = (
            f"{found.at:.3f} s ({(found.at - found.start) / (found.end - found.start):.0%})"
        )
    return known | {"length of the copy": f"{result.duration:.3f} s"}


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
        ["error", *cells(achieved / target - 1, "{:+.1%}")],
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
    """What was doubtful about the target's measurement, and whether a steady copy misses a movement."""
    flags = result.measurement.flags if result.measurement else ()
    found = [FLAGS.get(flag, flag) for flag in flags if flag != "moving"]
    if result.measurement and not result.moves:
        bark = (
            formant_movement(result.sounds["original"], result.measurement.ceiling) if result.original else 0
        )
        advice = ", so `evosynth glide` may copy it better"
        if "moving" in flags:
            found.append(FLAGS["moving"] + advice)
        elif bark > _NOTABLE_MOVEMENT:
            found.append(f"F1 and F2 move by {bark:.1f} Bark during the vowel{advice}")
    return [f"About the recording: {text}." for text in found]


def formant_movement(vowel: Audio, ceiling: float) -> float:
    """Bark between F1 and F2 around a quarter of the way through a vowel, and around three quarters."""
    track = formant_track(vowel, ceiling=min(ceiling, vowel.rate / 2), step=vowel.duration / 25)
    shares, bark = (track.times - vowel.start) / vowel.duration, hz_to_bark(track.frequencies[:, :2])
    early, late = (bark[(np.abs(shares - at) < 0.11) & np.isfinite(bark).all(axis=1)] for at in (0.25, 0.75))
    if not (len(early) and len(late)):
        return 0.0
    return float(np.linalg.norm(np.median(early, axis=0) - np.median(late, axis=0)))
