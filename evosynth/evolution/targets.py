"""What to match: a recording, typed formants, or a ready target by name."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Self, TypedDict, Unpack

import numpy as np

from evosynth.analysis.audio import Audio, read_audio, wav_bytes
from evosynth.analysis.measure import Measurement, measure
from evosynth.common.errors import EvosynthError, require_between
from evosynth.common.folders import printable
from evosynth.common.shipped import shipped_folder
from evosynth.common.types import AnyPath, Floats
from evosynth.voice.synthesis import MAX_SEED

TYPED_DURATION = 0.4
SHORTEST, LONGEST = 0.02, 10.0
_TYPED_RANGES = {"F0": (40, 1000), "F1": (100, 2000), "F2": (300, 5000), "F3": (800, 7000)}


@dataclass(frozen=True)
class Target:
    """A vowel to match."""

    name: str
    hertz: Floats  # F0, F1, F2, F3
    duration: float = TYPED_DURATION
    measurement: Measurement | None = None
    audio: Audio | None = None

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
        hertz = np.array([found.f0, found.f1, found.f2, found.f3])
        return cls(name, hertz, found.end - found.start, found, audio)

    def require_speakable(self, seed: int) -> None:
        """Refuse what Praat could not be asked to deliver."""
        require_between(f"The duration of {self.name} in seconds", round(self.duration, 6), SHORTEST, LONGEST)
        require_between("seed", seed, 0, MAX_SEED)

    @property
    def usual_ceiling(self) -> float:
        """The formant ceiling that a phonetician would first try on such a voice."""
        f0, f3 = self.hertz[0], self.hertz[3]
        return 5000.0 if f0 < 170 else 6000.0 if f0 > 270 and f3 > 3200 else 5500.0

    @property
    def original_wav(self) -> bytes:
        """The recorded vowel at full scale, or nothing for a typed target."""
        if self.audio is None:
            return b""
        samples = self.audio.samples - self.audio.samples.mean()
        return wav_bytes(0.9 * samples / np.abs(samples).max(), self.audio.rate)


TargetLike = Target | AnyPath | Sequence[float] | Floats


class MeasureOptions(TypedDict, total=False):
    """The choices of `measure`, which can be overridden wherever a recording is the target."""

    start: float | None
    end: float | None
    at: float | None
    channel: int | None
    ceiling: float | None
    pitch_floor: float | None
    pitch_ceiling: float | None


@cache
def published_means() -> list[dict[str, str]]:
    """The rows of targets/peterson-barney.csv."""
    with (shipped_folder("targets") / "peterson-barney.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def ready_targets() -> dict[str, Path | list[float]]:
    """The recordings and the Peterson & Barney means that come with evosynth, by name."""
    recordings = {path.stem: path for path in sorted(shipped_folder("targets").glob("*.ogg"))}
    return recordings | {row["name"]: [float(row[f"f{n}"]) for n in range(4)] for row in published_means()}


def find_target(target: TargetLike, **options: Unpack[MeasureOptions]) -> Target:
    """Measure a recording, look up a ready target, or check four frequencies: numbers, or "F0,F1,F2,F3"."""
    if unknown := options.keys() - MeasureOptions.__annotations__:
        raise EvosynthError(f"There is no option {min(unknown)}.")
    name = None
    if isinstance(target, str) and "," in target and target[-1].isdigit() and not Path(target).exists():
        target = Target.typed(target)
    if isinstance(target, str | PathLike) and not Path(target).is_file() and str(target) in ready_targets():
        name, target = str(target), ready_targets()[str(target)]
    if isinstance(target, str | PathLike):
        found = measure(target, **options)
        audio = read_audio(target, start=found.start, end=found.end, channel=found.channel)
        return Target.measured(found, name=printable(Path(target).stem), audio=audio)
    for option, value in options.items():
        if value is not None and option != "ceiling":
            raise EvosynthError(f"The option {option} applies only to a recording, not to formants.")
    return target if isinstance(target, Target) else Target.typed(target, name=name)
