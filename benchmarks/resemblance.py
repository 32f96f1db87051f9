"""How like its recording a delivered copy is, and whether its tract is possible, from its files alone."""

from pathlib import Path

import numpy as np
import parselmouth
from parselmouth.praat import call

from evosynth import MUSCLES
from evosynth.analysis import likeness
from evosynth.analysis.audio import read_audio
from evosynth.voice.shape import articulators_to_tract, genes_to_articulators, trace_contours
from evosynth.voice.speaker_files import read_speaker

# What every textbook says of Hillenbrand's vowels: the first of each pair has more than the second.
CONTRASTS = {
    "height": ["iy ae", "ih ah", "uw ah", "oo aw"],
    "frontness": ["iy uw", "eh oa", "ae ah"],
    "rounding": ["uw iy", "oa ah", "oo ih"],
    "jaw": ["iy ae", "uw ah"],
}


def compare(recording: Path, start: float, end: float, wav: Path, *, at: float | None = None) -> dict:
    """Decibels and semitones. With `at` the copy is steady, and is compared with that moment."""
    whole, copy = (likeness.resampled(read_audio(path)) for path in (recording, wav))
    vowel = whole.between(start, end)
    if at is None:
        levels = map(likeness.moving_levels, (vowel, copy))
    else:
        levels = likeness.steady_levels(whole, at), likeness.steady_levels(copy, copy.duration / 2)
    misses = np.abs(likeness.voice_quality(copy).decibels - likeness.voice_quality(vowel).decibels)
    wanted, found = (pitches(audio) for audio in (vowel, copy))
    semitones = np.nan_to_num(np.abs(12 * np.log2(found / wanted)), nan=12)[np.isfinite(wanted)]
    return {
        "distance": likeness.spectral_distance(*levels),
        **dict(zip(("H1-H2", "tilt", "HNR"), misses, strict=True)),
        "pitch": np.median(semitones) if len(semitones) else np.nan,
    }


def pitches(audio) -> np.ndarray:
    track = parselmouth.Sound(audio.samples, audio.rate).to_pitch(pitch_floor=60, pitch_ceiling=500)
    return np.array([track.get_value_at_time(share * audio.duration) for share in likeness.MOMENTS])


def postures(wav: Path, count: int = 1) -> list[dict]:
    """At evenly spaced moments of the Artword beside a WAV, as Praat reads it."""
    artword, speaker = (
        parselmouth.read(str(wav.with_suffix(".Artword"))),
        read_speaker(wav.with_suffix(".Speaker")),
    )
    total = float(wav.with_suffix(".Artword").read_text().split("totalTime = ")[1].split()[0])
    found = []
    for time in total * (np.arange(count) + 0.5) / count:
        moves = genes_to_articulators(np.array([call(artword, "Get target", time, name) for name in MUSCLES]))
        tongue = trace_contours(moves, speaker.dimensions, np.empty(15, complex), np.empty(27, complex))
        tract = articulators_to_tract(moves, speaker.dimensions)
        crossings = {"crossing": 1e3 * float(tract.impossibility), "tangle": 1e3 * float(tract.tangle)}
        found.append(
            crossings | dict(zip(CONTRASTS, (tongue.imag, tongue.real, moves[6], moves[2]), strict=True))
        )
    return found


def contrasts(vowels: dict[str, dict]) -> list[bool]:
    """Which hold among one talker's postures, by label."""
    pairs = ((quantity, *pair.split()) for quantity, pairs in CONTRASTS.items() for pair in pairs)
    return [
        vowels[more][name] > vowels[less][name] for name, more, less in pairs if {more, less} <= vowels.keys()
    ]
