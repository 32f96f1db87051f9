"""A vowel's tracks and steadiest moment, from a recording and the user's choices."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from evosynth.analysis.audio import Audio, audio_info, read_audio, require_times
from evosynth.analysis.candidates import CEILINGS, size_for_pitch
from evosynth.analysis.clipping import clipped_samples, declip
from evosynth.analysis.formants import FormantPath, follow_formants
from evosynth.analysis.poles import HZ, power_spectra, usable_band
from evosynth.analysis.talkers import TalkerPrior
from evosynth.analysis.tracks import WINDOW, formant_track
from evosynth.analysis.voicing import STEP, NoVowelError, Voicing, find_voicing
from evosynth.common.errors import EvosynthError, require_between
from evosynth.common.types import AnyPath, Floats

LONGEST = 60.0
SHORTEST = 0.02
LOWEST_RATE = 6000
# Sound read beyond `start` and `end`, for the analysis windows; and on each side of a lone `at`.
_CONTEXT = 0.05
_AROUND = 3.0
# Of a long vowel, a steady reading needs only this many frames.
_ENOUGH_FRAMES = 100
# A reading is the median of the frames within this many seconds of its moment.
_HALF_STRETCH = 0.016
# A diphthong has its nucleus about this far in.
_EARLY = 0.23
_GIVE_TIMES = "say where the vowel is with --start and --end"


@dataclass(frozen=True, kw_only=True)
class Choices:
    """What the user has fixed. evosynth chooses whatever is None."""

    start: float | None = None
    end: float | None = None
    at: float | None = None
    channel: int | None = None
    ceiling: float | None = None
    pitch_floor: float | None = None
    pitch_ceiling: float | None = None

    def __post_init__(self) -> None:
        for name, value, low, high in (
            ("The formant ceiling", self.ceiling, 2000, 12000),
            ("The pitch floor", self.pitch_floor, 20, 1000),
            ("The pitch ceiling", self.pitch_ceiling, 50, 2000),
        ):
            if value is not None:
                require_between(name, value, low, high)
        if (self.pitch_floor or 0) >= (self.pitch_ceiling or np.inf):
            raise EvosynthError("The pitch floor must be below the pitch ceiling.")


@dataclass(frozen=True)
class Vowel:
    """`formants` (frames, 3) follows `path`, unless the user fixed the ceiling.

    `band` is where the usable treble ends, and `clipped` the share of samples that had to be rebuilt.
    """

    channel: int
    voicing: Voicing
    path: FormantPath
    formants: Floats
    band: float
    clipped: float
    at: float
    prior: TalkerPrior | None

    @property
    def steady(self) -> np.ndarray:
        """The indices of the frames around `at`."""
        distance = np.abs(self.voicing.times - self.at)
        return np.flatnonzero(distance <= max(_HALF_STRETCH, distance.min()))

    def best_ceiling(self, frames: np.ndarray) -> float:
        """The ceiling at which plain Praat reads these frames alike, and that suits the tract's size."""
        gaps = np.abs(np.log(self.path.plain[frames] / self.formants[frames, None])).max(axis=2)
        misfit = np.minimum(gaps, 0.2).mean(axis=0)
        # A uniform tract has five formants below twice its F3.
        f0 = float(np.median(self.voicing.f0))
        usual = 2 * self.prior.f3 if self.prior else 5000 * np.exp(size_for_pitch(f0))
        natural = np.sqrt(usual * 2 * np.clip(np.median(self.formants[:, 2]), 0.45 * usual, 0.56 * usual))
        return float(CEILINGS[(misfit + 0.3 * np.abs(np.log(CEILINGS / natural))).argmin()])


def analyse(recording: AnyPath | Audio, choices: Choices, prior: TalkerPrior | None, *, whole: bool) -> Vowel:
    """Find and track the vowel: all of it if `whole`, and otherwise at most a second."""
    audio, voicing = _locate(recording, choices, prior)
    if not whole:
        voicing = _best_second(voicing, choices.at)
    audio = audio.between(voicing.times[0] - _CONTEXT, voicing.times[-1] + _CONTEXT)
    clipped = clipped_samples(audio.samples)
    repaired = declip(audio, clipped)
    spectra = power_spectra(repaired, voicing.times[:: 1 + len(voicing.times) // 12])
    if _is_tone(spectra):
        raise EvosynthError(f"{audio.name} has no voiced vowel, only a pure tone.")
    band = usable_band(spectra, audio.rate)
    prior = prior if prior and prior.suits(float(np.median(voicing.f0))) else None
    path = follow_formants(repaired, voicing.times, voicing.f0, band=band, prior=prior)
    formants = path.formants if choices.ceiling is None else _plain(audio, voicing.times, choices.ceiling)
    at = _steadiest(voicing, path) if choices.at is None else choices.at
    return Vowel(audio.channel, voicing, path, formants, band, float(clipped.mean()), at, prior)


def _locate(recording: AnyPath | Audio, choices: Choices, prior: TalkerPrior | None) -> tuple[Audio, Voicing]:
    if isinstance(recording, Audio):
        if not np.isfinite(recording.samples).all():
            raise EvosynthError(f"{recording.name} is damaged: some of its samples are not numbers.")
        audio = recording.between(*needed_span(recording.name, recording.start, recording.end, choices))
        return audio, _voicing(audio, choices, prior)
    info = audio_info(recording)
    first, last = needed_span(str(recording), 0.0, info.duration, choices)
    audio = read_audio(recording, start=first, end=last, channel=choices.channel)
    try:
        return audio, _voicing(audio, choices, prior)
    except NoVowelError:
        # The loudest channel may hold only noise.
        for channel in range(1, info.channels + 1) if choices.channel is None else ():
            if channel != audio.channel:
                other = read_audio(recording, start=first, end=last, channel=channel)
                with suppress(NoVowelError):
                    return other, _voicing(other, choices, prior)
        raise


def needed_span(
    name: str, first: float, last: float, choices: Choices, *, advice: str = _GIVE_TIMES
) -> tuple[float, float]:
    """The part of a recording that the analysis needs. `advice` is for one that is too long to search."""
    start, end, at = choices.start, choices.end, choices.at
    require_times(name, first, last, start=start, end=end, at=at)
    if start is None:
        start = first if at is None else max(first, at - _AROUND)
    if end is None:
        end = last if at is None else min(last, at + _AROUND)
    if end - start > LONGEST:
        raise EvosynthError(
            f"{name} has {end - start:,.0f} s to search, and the limit is {LONGEST:.0f} s; {advice}."
        )
    if end - start < SHORTEST - 1e-9:
        raise EvosynthError(
            f"{name} has only {1000 * (end - start):.0f} ms to measure, "
            f"and a vowel needs {1000 * SHORTEST:.0f} ms."
        )
    return max(first, start - _CONTEXT), min(last, end + _CONTEXT)


def _voicing(audio: Audio, choices: Choices, prior: TalkerPrior | None) -> Voicing:
    if audio.rate < LOWEST_RATE:
        raise EvosynthError(f"{audio.name} has a sample rate of {audio.rate} Hz, too low to hold F3.")
    centred = audio.samples - audio.samples.mean()
    return find_voicing(
        replace(audio, samples=centred / (np.abs(centred).max() or 1.0)),
        start=choices.start,
        end=choices.end,
        at=choices.at,
        floor=choices.pitch_floor,
        ceiling=choices.pitch_ceiling,
        usual_pitch=prior.usual_pitch if prior else None,
    )


def _best_second(voicing: Voicing, at: float | None) -> Voicing:
    """The frames around `at`, or else those with the loudest voice."""
    if len(voicing.times) <= _ENOUGH_FRAMES:
        return voicing
    merit = voicing.strength * 10 ** (voicing.decibels / 20) if at is None else -np.abs(voicing.times - at)
    first = int(np.convolve(merit, np.ones(_ENOUGH_FRAMES), "valid").argmax())
    part = slice(first, first + _ENOUGH_FRAMES)
    return replace(
        voicing,
        times=voicing.times[part],
        f0=voicing.f0[part],
        strength=voicing.strength[part],
        decibels=voicing.decibels[part],
    )


def _is_tone(spectra: Floats) -> bool:
    away = np.abs(HZ - HZ[spectra.argmax(axis=1), None]) > 130
    return bool(np.median((spectra * away).sum(axis=1) / (spectra.sum(axis=1) + 1e-300)) < 1e-3)


def _plain(audio: Audio, times: Floats, ceiling: float) -> Floats:
    """Praat's first three poles at `times`."""
    track = formant_track(
        audio.between(times[0] - WINDOW, times[-1] + WINDOW), ceiling=ceiling, step=STEP / 2
    )
    found = np.isfinite(track.frequencies[:, 2])
    if not found.any():
        raise EvosynthError(
            f"{audio.name} shows no three formants below {ceiling:.0f} Hz; try another ceiling."
        )
    return np.column_stack(
        [np.interp(times, track.times[found], hz) for hz in track.frequencies[found, :3].T]
    )


def _steadiest(voicing: Voicing, path: FormantPath) -> float:
    """The moment at which a loud, clear voice moves least, with a bounded preference for an early one."""
    padded = np.pad(np.log(path.formants), ((2, 2), (0, 0)), mode="reflect", reflect_type="odd")
    # F1 counts for less, because it wobbles as harmonics pass through it.
    movement = sliding_window_view(padded, 5, axis=0).std(axis=2) @ (15, 45, 45)
    position = (np.arange(len(movement)) + 0.5) / len(movement)
    costs = (
        1.7 * np.log(movement + 0.1)
        + np.minimum(60 * (position - _EARLY) ** 2, 2.5)
        + 0.05 * (voicing.decibels.max() - voicing.decibels)
        + 2 * (1 - path.share)
        + 0.2 * path.cost
        + 4 * (1 - voicing.strength)
        + 10 * (voicing.strength == 0)
    )
    return float(voicing.times[costs.argmin()])
