"""Measuring a delivered WAV with Praat's plain trackers, and saying whether it counts as matched."""

import numpy as np

from evosynth.analysis import likeness
from evosynth.analysis.audio import Audio
from evosynth.common.types import Floats
from evosynth.copysynth.objective import is_explained
from evosynth.copysynth.reading import Reading, read_vowel, wav_samples
from evosynth.copysynth.speaking import Performance
from evosynth.copysynth.target import Target, neighbouring_ceilings
from evosynth.results.result import Check, FitResult, Likeness, Vowel, or_none
from evosynth.voice.muscles import muscle_index
from evosynth.voice.resonances import tube_resonances
from evosynth.voice.shape import POSSIBLE_WITHIN, genes_to_tract
from evosynth.voice.speakers import RATE

MATCHED_FORMANT = 0.03
MATCHED_SEMITONES = 1.0
MATCHED_NEIGHBOURS = 0.05
MATCHED_ROUGHNESS = 0.15
MATCHED_WOBBLE = 0.06
MATCHED_DISTANCE = 6.0
MATCHED_VOICE = {"H1–H2": 8.0, "the tilt": 8.0, "the HNR": 20.0}
"""Decibels."""
_HIGHEST = (np.inf, np.inf, 30.0)  # a recording's moving pitch and background keep its HNR below this
_CLEAR_VOICE = 15.0  # the HNR below which a recording is itself rough
_NASAL_BELOW = 0.64  # LevatorPalatini, for a port of 2 mm


def check_ceilings(target: Target) -> list[float]:
    """The target's own ceiling, its two neighbours, and the usual one for such a voice if that differs."""
    ceiling, usual = target.ceiling, target.usual_ceiling
    return [ceiling, *neighbouring_ceilings(ceiling), *[usual] * (usual != ceiling)]


def formant_errors(formants: Floats, wanted: Floats) -> Floats:
    """Absolute relative errors. A missing formant is 100% off."""
    return np.asarray(np.fmin(np.abs(formants / wanted - 1), 1))


def body_faults(said: Performance, *, closures: bool = False) -> list[str]:
    crossing = said.impossibility(closures=closures)
    return [f"the tract is impossible: its outlines cross by {1e3 * crossing:.1f} mm"] * (
        crossing > POSSIBLE_WITHIN
    )


def likeness_faults(found: Likeness | None) -> list[str]:
    if found is None:
        return []
    faults = [f"the spectrum is {found.distance:.1f} dB from the recording's"] * (
        found.distance > MATCHED_DISTANCE
    )
    copy, original = (np.minimum(voice.decibels, _HIGHEST) for voice in (found.copy, found.original))
    for (name, allowed), miss in zip(MATCHED_VOICE.items(), copy - original, strict=True):
        if abs(miss) > allowed:
            faults.append(f"{name} is {abs(miss):.0f} dB too {'high' if miss > 0 else 'low'}")
    return faults


def _steady_faults(reading: Reading, target: Target, said: Performance) -> list[str]:
    if np.isnan(reading.f0):
        return ["the sound is not voiced"]
    faults, wanted = [], target.hertz[1:]
    if abs(off := 12 * np.log2(reading.f0 / target.hertz[0])) > MATCHED_SEMITONES:
        faults.append(f"F0 is {abs(off):.1f} semitones too {'high' if off > 0 else 'low'}")
    for number, miss in enumerate(reading.formants[0] / wanted - 1, start=1):
        if np.isnan(reading.formants[0, number - 1]):
            faults.append(f"F{number} is missing")
        elif abs(miss) > MATCHED_FORMANT:
            faults.append(f"F{number} is {abs(miss):.1%} too {'high' if miss > 0 else 'low'}")
    if not faults and np.isfinite(wanted).all():
        # Where the recording's own readings shift with the ceiling, a true copy's do so too.
        references = [wanted, *([target.readings(check_ceilings(target)[1:3])] if target.is_recorded else [])]
        if (
            min(formant_errors(reading.formants[1:3], each).mean() for each in references)
            > MATCHED_NEIGHBOURS
        ):
            faults.append("the formants do not hold at neighbouring ceilings")
        tube = tube_resonances(*genes_to_tract(said.genes, said.recipe.speaker)[:2])
        is_oral = said.genes[muscle_index("LevatorPalatini")] > _NASAL_BELOW
        if is_oral and not is_explained(reading.formants[0], tube, np.array(reading.f0)).all():
            faults.append("a measured formant is not a resonance of the tract")
    may_be_rough = (target.voice.hnr or np.inf) < _CLEAR_VOICE
    if (reading.roughness > MATCHED_ROUGHNESS and not may_be_rough) or reading.wobble > MATCHED_WOBBLE:
        faults.append("the voice is rough or unsteady")
    return faults


def middle_fields(said: Performance, target: Target) -> tuple[Reading, dict[str, object]]:
    """The reading of the sound's middle half, and the fields of a result that follow from it."""
    ceilings, near_f0 = check_ceilings(target), said.recipe.speaker.nearest_f0(target.hertz[0])
    reading = read_vowel(wav_samples(said.wav), ceilings=ceilings, near_f0=near_f0, share=0.5)
    return reading, {
        "name": target.name,
        "target": Vowel.from_hertz(target.hertz),
        "achieved": Vowel.from_hertz(reading.hertz),
        "ceiling": target.ceiling,
        "checks": tuple(map(Check, ceilings[1:], map(or_none, reading.formants[1:]))),
        "measurement": target.measurement,
        "label": target.label,
        "original": target.original_wav,
    }


def compared(original: Floats, copy: Floats, voice: likeness.VoiceQuality, sound: Audio) -> Likeness:
    """From the band levels of the recording, which has this `voice`, and of the copy's `sound`."""
    distance = round(likeness.spectral_distance(original, copy), 2)
    spectra = (np.atleast_2d(levels).mean(axis=0) for levels in (original, copy - (copy - original).mean()))
    return Likeness(
        distance, voice, likeness.voice_quality(sound), *(each.round(1).tolist() for each in spectra)
    )


def steady_result(said: Performance, target: Target) -> FitResult:
    """A target without formants, which has NaN for them, is judged by its pitch alone."""
    reading, fields = middle_fields(said, target)
    found = None
    if target.is_recorded and target.measurement:
        sound = likeness.resampled(Audio(wav_samples(said.wav), RATE))
        original = likeness.steady_levels(target.surroundings, target.measurement.at)
        found = compared(original, likeness.steady_levels(sound, sound.duration / 2), target.voice, sound)
    is_whole = np.isfinite([reading.hertz, target.hertz]).all()
    return said.result(
        faults=_steady_faults(reading, target, said) + likeness_faults(found) + body_faults(said),
        error=float(formant_errors(reading.formants[0], target.hertz[1:]).mean()) if is_whole else None,
        likeness=found,
        **fields,
    )
