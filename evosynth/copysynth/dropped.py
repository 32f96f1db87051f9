"""Noticing that two vowels differ mainly in what a steady continuum leaves out."""

import numpy as np

from evosynth.analysis.measure import track_vowel
from evosynth.analysis.scales import hz_to_bark
from evosynth.common.types import Floats
from evosynth.copysynth.target import Target
from evosynth.copysynth.trajectory import resampled

# The differences that are counted alike: each is about the least that tells two vowels apart in speech.
_BARK, _LOG_DURATION, _SEMITONES, _DECIBELS = 0.3, 0.12, 1.5, 4.0
_CLEAR = 2.0  # of those


def _course(vowel: Target) -> Floats:
    """(2, 3) F0 in semitones, and F1 and F2 in Bark, at 20 and 80%."""
    found = vowel.measurement
    assert found is not None
    track = track_vowel(
        vowel.surroundings,
        start=found.start,
        end=found.end,
        pitch_floor=found.pitch_floor,
        pitch_ceiling=found.pitch_ceiling,
    )
    columns = np.column_stack([12 * np.log2(track.f0), hz_to_bark(track.formants[:, :2])])
    return resampled(found.start + np.array([0.2, 0.8]) * (found.end - found.start), track.times, columns)


def dropped_cues(one: Target, other: Target) -> tuple[str, ...]:
    """A sentence, if two recordings differ more in the dropped cues than in their steady formants."""
    if not (one.is_recorded and other.is_recorded):
        return ()
    apart = _course(other) - _course(one)
    glide, pitch = float(np.linalg.norm(apart[1, 1:] - apart[0, 1:])), float(np.abs(apart[:, 0]).max())
    voice = float(np.nan_to_num(abs(other.voice.decibels[0] - one.voice.decibels[0])))
    sizes = {
        f"duration ({1000 * one.duration:.0f} and {1000 * other.duration:.0f} ms)": abs(
            np.log(other.duration / one.duration)
        )
        / _LOG_DURATION,
        f"how their formants move (by {glide:.1f} Bark)": glide / _BARK,
        f"pitch (by {pitch:.1f} semitones)": pitch / _SEMITONES,
        f"voice quality (by {voice:.0f} dB in H1–H2)": voice / _DECIBELS,
    }
    kept = float(np.linalg.norm(hz_to_bark(other.hertz[1:3]) - hz_to_bark(one.hertz[1:3])))
    clear = {cue: size for cue, size in sizes.items() if size > _CLEAR}
    if np.linalg.norm(list(clear.values())) <= kept / _BARK:
        return ()
    return (
        f"{one.name} and {other.name} differ mainly in {' and '.join(clear)}, which a steady continuum "
        f"drops: their steady formants are {kept:.1f} Bark apart. --method glide follows the recordings.",
    )
