"""Which channel of a recording holds the vowel."""

from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np

from evosynth.analysis.audio import Audio
from evosynth.analysis.formants import follow_formants
from evosynth.analysis.poles import power_spectra, usable_band
from evosynth.analysis.relief import spectral_relief
from evosynth.analysis.voicing import NoVowelError, Voicing

# No electroglottograph shows this many decibels of relief, and most vowels show more.
_SURELY_A_MICROPHONE = 22.0
_CLEARLY_MORE = 4.0
_DECIBELS_PER_COST = 3.0

Finder = Callable[[Audio, tuple[float, float] | None], Voicing]
"""Finds the vowel in one channel, within these bounds or else where the user said."""


def choose_channel(channels: Iterable[Audio], find: Finder) -> tuple[Audio, Voicing]:
    """The first of `channels` with a voice, or else with an unvoiced vowel; never an electroglottograph."""
    chosen: tuple[Audio, Voicing] | None = None
    refusals = []
    for audio in channels:
        if chosen and chosen[1].has_pitch and spectral_relief(*chosen).total > _SURELY_A_MICROPHONE:
            break
        try:
            voicing = find(audio, None)
        except NoVowelError as refusal:
            refusals.append(refusal)
            continue
        if chosen is None or _is_better(audio, voicing, *chosen, find):
            chosen = audio, voicing
    if chosen is None:
        raise refusals[0]
    return chosen


def _oddness(audio: Audio, voicing: Voicing) -> float:
    """How unlike a vowel's the best formants are, weighed against decibels of relief."""
    times = voicing.sampled_times
    band = usable_band(power_spectra(audio, times), audio.rate)
    path = follow_formants(audio, times, np.interp(times, voicing.times, voicing.f0), band=band)
    return _DECIBELS_PER_COST * float(np.median(path.cost))


def _is_better(audio: Audio, voicing: Voicing, louder: Audio, its_voicing: Voicing, find: Finder) -> bool:
    relief, its_relief = spectral_relief(audio, voicing).total, spectral_relief(louder, its_voicing).total
    if not its_voicing.has_pitch:
        return voicing.has_pitch and relief > min(its_relief, _SURELY_A_MICROPHONE) - _CLEARLY_MORE
    if not voicing.has_pitch:
        return relief > _SURELY_A_MICROPHONE and relief > 2 * its_relief
    if relief - _oddness(audio, voicing) < its_relief - _oddness(louder, its_voicing) + _CLEARLY_MORE:
        return False
    # An electroglottograph has the microphone's pitch. A second talker has a pitch of their own.
    with suppress(NoVowelError):
        meanwhile = find(louder, (voicing.start, voicing.end))
        return bool(abs(np.log(np.median(meanwhile.f0) / np.median(voicing.f0))) < 0.04)
    return False
