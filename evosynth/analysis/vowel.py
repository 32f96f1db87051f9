"""A vowel's tracks and steadiest moment, from a recording and the user's choices."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias, cast

import numpy as np
from msgspec import UNSET, UnsetType

from evosynth.analysis.audio import Audio, Recording, audio_info, read_audio, require_times
from evosynth.analysis.candidates import CEILINGS, size_for_pitch
from evosynth.analysis.channels import choose_channel
from evosynth.analysis.clipping import clipped_samples, declip
from evosynth.analysis.formants import FormantPath, follow_formants
from evosynth.analysis.moment import eligible_frames, steadiest
from evosynth.analysis.poles import HZ, power_spectra, usable_band
from evosynth.analysis.relief import spectral_relief
from evosynth.analysis.saturation import desaturate
from evosynth.analysis.talkers import TalkerPrior
from evosynth.analysis.tracks import WINDOW, formant_track
from evosynth.analysis.voicing import STEP, Voicing, find_voicing, no_vowel
from evosynth.common.errors import EvosynthError, require_between
from evosynth.common.types import Floats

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
_GIVE_TIMES = "say where the vowel is with --start and --end"

Measurable: TypeAlias = Recording | Sequence[Audio]
"""A recording, or the channels of one to choose from, loudest first."""


@dataclass(frozen=True, kw_only=True)
class Choices:
    """What the user has fixed. evosynth chooses whatever is None.

    `point` is the moment as a percentage of the vowel. Beside it, `at` only says which vowel is meant.
    """

    start: float | None = None
    end: float | None = None
    at: float | None = None
    channel: int | None = None
    ceiling: float | None = None
    pitch_floor: float | None = None
    pitch_ceiling: float | None = None
    point: float | UnsetType | None = UNSET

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
        if self.point is None or self.point is UNSET:
            # Left out of JSON, so that stored batches without a point keep their digests.
            object.__setattr__(self, "point", UNSET)
        else:
            require_between("The point, in percent of the vowel,", self.point, 0, 100)
            object.__setattr__(self, "point", float(self.point))

    @property
    def share(self) -> float | None:
        """`point` as a share of the vowel."""
        return self.point / 100 if isinstance(self.point, float) else None


@dataclass(frozen=True)
class AnalysedVowel:
    """`formants` (frames, 3) follows `path`, unless the user fixed the ceiling.

    `band` is where the usable treble ends, and `clipped` the share of samples that had to be rebuilt.
    `squashed` is the share of their height that saturation took from the peaks. `audio` has both repairs.
    """

    audio: Audio
    voicing: Voicing
    path: FormantPath
    formants: Floats
    band: float
    clipped: float
    squashed: float
    at: float
    prior: TalkerPrior | None

    @property
    def steady(self) -> np.ndarray:
        """The indices of the frames around `at`."""
        return self.frames_around(self.at)

    def frames_around(self, moment: float) -> np.ndarray:
        distance = np.abs(self.voicing.times - moment)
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


def analyse(
    recording: Measurable, choices: Choices, prior: TalkerPrior | None, *, frames: int | None = _ENOUGH_FRAMES
) -> AnalysedVowel:
    """Find the vowel, and track at most so many `frames` of it; None is all."""

    def find(audio: Audio, bounds: tuple[float, float] | None) -> Voicing:
        chosen = replace(choices, start=bounds[0], end=bounds[1], at=None) if bounds else choices
        return _voicing(audio, chosen, prior)

    audio, voicing = choose_channel(_channels(recording, choices), find)
    at = (
        choices.at if choices.share is None else voicing.start + choices.share * (voicing.end - voicing.start)
    )
    if frames is not None:
        voicing = _best_stretch(voicing, at, frames)
    audio = audio.between(voicing.times[0] - _CONTEXT, voicing.times[-1] + _CONTEXT)
    clipped = clipped_samples(audio.samples)
    repaired, squashed = (declip(audio, clipped), 0.0) if clipped.any() else desaturate(audio)
    spectra = power_spectra(repaired, voicing.sampled_times)
    if _is_tone(spectra):
        raise EvosynthError(f"{audio.name} has no voiced vowel, only a pure tone.")
    band = usable_band(spectra, audio.rate)
    prior = prior if prior and prior.suits(float(np.median(voicing.f0))) else None
    path = follow_formants(repaired, voicing.times, voicing.f0, band=band, prior=prior)
    formants = path.formants if choices.ceiling is None else _plain(audio, voicing.times, choices.ceiling)
    at = steadiest(voicing, path) if at is None else at
    return AnalysedVowel(repaired, voicing, path, formants, band, float(clipped.mean()), squashed, at, prior)


def _channels(recording: Measurable, choices: Choices) -> Iterator[Audio]:
    """The needed part of each channel that may hold the vowel, loudest first."""
    if isinstance(recording, Audio):
        recording = [recording]
    if not (isinstance(recording, Sequence) and recording and isinstance(recording[0], Audio)):
        whole = cast(Recording, recording)
        info = audio_info(whole)
        first, last = needed_span(info.name, info.start, info.start + info.duration, choices)
        numbers = range(1, info.channels + 1) if choices.channel is None else [choices.channel]
        channels = [read_audio(whole, start=first, end=last, channel=number) for number in numbers]
        yield from sorted(channels, key=lambda audio: -audio.samples.var())
        return
    for audio in cast(Sequence[Audio], recording):
        if not np.isfinite(audio.samples).all():
            raise EvosynthError(f"{audio.name} is damaged: some of its samples are not numbers.")
        yield audio.between(*needed_span(audio.name, audio.start, audio.end, choices))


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
    is_bounded = choices.start is not None and choices.end is not None
    if is_bounded and not np.ptp(
        audio.between(choices.start or audio.start, choices.end or audio.end).samples
    ):
        raise no_vowel(audio, start=choices.start, end=choices.end, at=choices.at)
    centred = audio.samples - audio.samples.mean()
    voicing = find_voicing(
        replace(audio, samples=centred / (np.abs(centred).max() or 1.0)),
        start=choices.start,
        end=choices.end,
        at=None if is_bounded and choices.share is not None else choices.at,
        floor=choices.pitch_floor,
        ceiling=choices.pitch_ceiling,
        usual_pitch=prior.usual_pitch if prior else None,
    )
    # Plain noise has a ripple too, which averages out as it goes on.
    if not voicing.has_pitch and spectral_relief(audio, voicing).ripple < 1.5 + 1 / len(voicing.times) ** 0.5:
        raise no_vowel(audio, start=choices.start, end=choices.end, at=choices.at)
    return voicing


def _best_stretch(voicing: Voicing, at: float | None, frames: int) -> Voicing:
    """The frames around `at`, or else those with the loudest voice where a moment may be chosen."""
    if len(voicing.times) <= frames:
        return voicing
    loudness = (voicing.strength + 0.01) * 10 ** (voicing.decibels / 20) * eligible_frames(voicing)
    merit = loudness if at is None else -np.abs(voicing.times - at)
    first = int(np.convolve(merit, np.ones(frames), "valid").argmax())
    part = slice(first, first + frames)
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
