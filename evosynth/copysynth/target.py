"""What to match: a recording, typed formants, or a ready target by name."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack, cast

import numpy as np
import parselmouth

from evosynth.analysis.audio import Audio, Recording, audio_info, read_audio, wav_bytes
from evosynth.analysis.likeness import VoiceQuality, voice_quality
from evosynth.analysis.measure import Measurement, measure
from evosynth.analysis.tracks import WINDOW, formant_track
from evosynth.common.errors import EvosynthError, require_between
from evosynth.common.folders import printable
from evosynth.common.shipped import shipped_folder
from evosynth.common.types import Floats
from evosynth.copysynth.defaults import TYPED_DURATION

SHORTEST, LONGEST = 0.02, 10.0
HIGH_VOICE = 170.0
_MARGIN = 0.1
_TYPED_RANGES = {"F0": (40, 1000), "F1": (100, 2000), "F2": (300, 5000), "F3": (800, 7000)}


def neighbouring_ceilings(ceiling: float) -> list[float]:
    """At which a copy's formants must hold as well."""
    return [round(ceiling * ratio, -1) for ratio in (0.94, 1.06)]


@dataclass(frozen=True)
class Target:
    """A vowel to match."""

    name: str
    hertz: Floats  # F0, F1, F2, F3
    duration: float = TYPED_DURATION
    measurement: Measurement | None = None
    audio: Audio | None = None
    """The recorded vowel."""
    margins: Audio | None = None
    """The same with a little of what lies before and after, for windows that reach past its ends."""
    label: str = ""
    chosen_ceiling: float | None = None

    @classmethod
    def typed(cls, values: str | Sequence[float] | Floats, *, name: str | None = None) -> Self:
        """From F0, F1, F2 and F3 in hertz, as numbers or as text such as "120,500,1500,2500"."""
        try:
            parts = values.replace(",", " ").replace(";", " ").split() if isinstance(values, str) else values
            hertz = np.array(parts, dtype=float)
        except (TypeError, ValueError):
            hertz = np.empty(0)
        if hertz.shape != (4,) or not np.isfinite(hertz).all():
            raise EvosynthError(f"The formants must be four numbers, F0,F1,F2,F3 in hertz, not {values!r}.")
        listed = ", ".join(f"{value:g}" for value in hertz)
        if not (np.diff(hertz) > 0).all():
            raise EvosynthError(
                f"The formants are out of order: F0 < F1 < F2 < F3 does not hold for {listed}."
            )
        for (label, limits), value in zip(_TYPED_RANGES.items(), hertz, strict=True):
            require_between(f"{label} in hertz", value, *limits)
        return cls(name or listed.replace(", ", "-"), hertz)

    @classmethod
    def measured(cls, found: Measurement, *, name: str, audio: Audio | None = None) -> Self:
        """From the measurement of a recording. `audio` is the vowel itself, for the report."""
        hertz = np.array([found.f0, found.f1, found.f2, found.f3], dtype=float)
        return cls(name, hertz, found.end - found.start, found, audio)

    def with_sound(self, recording: Recording, place: tuple[float, float, int | None] | None = None) -> Self:
        """Add the vowel's own samples, from a start, end and channel: by default those measured."""
        found, info = self.measurement, audio_info(recording)
        assert place or found
        start, end, channel = place or (found.start, found.end, found.channel)  # type: ignore[union-attr]
        audio = read_audio(recording, start=start, end=end, channel=channel)
        first, last = np.clip([start - _MARGIN, end + _MARGIN], info.start, info.start + info.duration)
        return replace(
            self, audio=audio, margins=read_audio(recording, start=first, end=last, channel=audio.channel)
        )

    def labelled(self, label: str | None) -> Self:
        return replace(self, label=label) if label else self

    def as_asked(self, duration: float | None, ceiling: float | None) -> Self:
        """With the duration and ceiling of a copy's settings. Refuses what Praat could not be asked."""
        duration = duration or self.duration
        require_between(f"The duration of {self.name} in seconds", round(duration, 6), SHORTEST, LONGEST)
        if np.isnan(self.hertz[0]):
            raise EvosynthError(
                f"{self.name} has no pitch, as in whisper or deep creak; `copy` can say such a sound."
            )
        return replace(self, duration=duration, chosen_ceiling=ceiling or self.chosen_ceiling)

    @property
    def usual_ceiling(self) -> float:
        """The formant ceiling that a phonetician would first try on such a voice."""
        f0, f3 = self.hertz[0], self.hertz[3]
        return 5000.0 if f0 < HIGH_VOICE else 6500.0 if f0 > 240 and f3 > 3100 else 5500.0

    @property
    def ceiling(self) -> float:
        """At which the target was measured, and so its copy must be."""
        return self.chosen_ceiling or (self.measurement.ceiling if self.measurement else self.usual_ceiling)

    @property
    def surroundings(self) -> Audio:
        audio = self.margins or self.audio
        assert audio is not None
        return audio

    @property
    def is_recorded(self) -> bool:
        """Whether there is a spectrum and a voice to copy."""
        return self.audio is not None and self.measurement is not None

    @cached_property
    def voice(self) -> VoiceQuality:
        if self.audio and self.is_recorded:
            return voice_quality(self.audio, self.hertz[0])
        return VoiceQuality(None, None, None)

    def readings(self, ceilings: Sequence[float]) -> Floats:
        """(ceilings, 3) plain Praat's F1–F3 of the recording, around the moment measured."""
        assert self.measurement is not None
        around = self.surroundings.between(
            self.measurement.at - 1.5 * WINDOW, self.measurement.at + 1.5 * WINDOW
        )
        tracks = (formant_track(around, ceiling=ceiling, step=WINDOW / 4) for ceiling in ceilings)
        return np.array([np.median(track.frequencies[:, :3], axis=0) for track in tracks])

    @property
    def original_wav(self) -> bytes:
        """The recorded vowel at full scale, or nothing for a typed target."""
        if self.audio is None:
            return b""
        samples = self.audio.samples - self.audio.samples.mean()
        return wav_bytes(0.9 * samples / np.abs(samples).max(), self.audio.rate)


TargetLike = Target | Recording | Sequence[float] | Floats


class MeasureOptions(TypedDict, total=False):
    """The choices of `measure`, which can be overridden wherever a recording is the target."""

    start: float | None
    end: float | None
    at: float | None
    point: float | None
    channel: int | None
    ceiling: float | None
    pitch_floor: float | None
    pitch_ceiling: float | None


def measure_options(options: dict[str, Any]) -> MeasureOptions:
    """Take those of `measure` out of a function's keywords. The ceiling stays too, since a copy shares it."""
    taken = {name: options.pop(name) for name in MeasureOptions.__annotations__ if name in options}
    options["ceiling"] = taken.get("ceiling")
    return cast(MeasureOptions, taken)


def is_in_memory(recording: object) -> bool:
    return isinstance(recording, Audio | parselmouth.Sound) or (
        isinstance(recording, tuple) and len(recording) == 2 and np.ndim(recording[0]) > 0
    )


def recording_name(recording: Recording) -> str:
    return printable(Path(recording).stem) if isinstance(recording, str | PathLike) else "recording"


@cache
def published_means() -> list[dict[str, str]]:
    """The rows of targets/peterson-barney.csv."""
    with (shipped_folder("targets") / "peterson-barney.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def ready_targets() -> dict[str, Path | list[float]]:
    """The recordings and the Peterson & Barney means that come with evosynth, by name."""
    recordings = {path.stem: path for path in sorted(shipped_folder("targets").glob("*.ogg"))}
    return recordings | {row["name"]: [float(row[f"f{n}"]) for n in range(4)] for row in published_means()}


def find_target(target: TargetLike, *, label: str | None = None, **options: Unpack[MeasureOptions]) -> Target:
    """Measure a recording, look up a ready target, or check four frequencies: numbers, or "F0,F1,F2,F3"."""
    if unknown := options.keys() - MeasureOptions.__annotations__:
        raise EvosynthError(f"There is no option {min(unknown)}.")
    name = None
    if isinstance(target, str) and "," in target and target[-1].isdigit() and not Path(target).exists():
        target = Target.typed(target)
    if isinstance(target, str | PathLike) and not Path(target).is_file() and str(target) in ready_targets():
        name, target = str(target), ready_targets()[str(target)]
    if isinstance(target, str | PathLike) or is_in_memory(target):
        given: Any = {name: value for name, value in options.items() if value is not None}
        found = Target.measured(measure(target, **given), name=recording_name(target))
        return found.with_sound(target).labelled(label)
    for option, value in options.items():
        if value is not None and option != "ceiling":
            raise EvosynthError(f"The option {option} applies only to a recording, not to formants.")
    return (target if isinstance(target, Target) else Target.typed(cast(Floats, target), name=name)).labelled(
        label
    )
