"""What a fit is."""

import hashlib
import io
import math
from typing import Any, Literal, Self

import msgspec
import numpy as np
import soundfile

from evosynth import __version__
from evosynth.analysis.audio import Audio
from evosynth.analysis.likeness import VoiceQuality
from evosynth.analysis.measure import Measurement
from evosynth.common.records import to_json
from evosynth.common.showing import Showable
from evosynth.common.types import Floats
from evosynth.voice.muscles import INERT_MUSCLES, Artword, Breath, settings_to_genes
from evosynth.voice.praat import PRAAT_VERSION, Recipe
from evosynth.voice.speakers import RATE, Speaker

FORMAT = 1


def or_none(values: Floats) -> list[float | None]:
    """JSON has no NaN."""
    return [value if math.isfinite(value) else None for value in values.tolist()]


class Vowel(msgspec.Struct, frozen=True):
    """Pitch and formants in hertz. In a sound that has none, they are None."""

    f0: float | None
    f1: float | None
    f2: float | None
    f3: float | None

    @classmethod
    def from_hertz(cls, hertz: Floats) -> Self:
        return cls(*or_none(hertz))

    @property
    def hertz(self) -> Floats:
        """(4,) values, with NaN for None."""
        return np.array([self.f0, self.f1, self.f2, self.f3], dtype=float)


class Check(msgspec.Struct, frozen=True):
    """F1–F3 of the delivered sound at another ceiling."""

    ceiling: float
    formants: list[float | None]


class Step(msgspec.Struct, frozen=True):
    """The search's own error in one generation. Lower is better."""

    generation: int
    best: float
    mean: float


class ViaPoint(msgspec.Struct, frozen=True):
    """Muscle settings that a moving vowel passes through, at a time in Praat's untrimmed sound."""

    time: float
    genes: dict[str, float]


class Segment(msgspec.Struct, frozen=True):
    """When one of several joined vowels is held, in seconds of the delivered sound."""

    name: str
    start: float
    end: float


class Tracks(msgspec.Struct, frozen=True, kw_only=True):
    """A moving vowel's target and copy, frame by frame, at `times` in the delivered sound."""

    times: list[float]
    target: list[Vowel]
    achieved: list[Vowel]
    counted: list[bool]
    """The frames that the error covers: not the edges of a recording, nor transitions between vowels."""
    breaks: int
    """Pitch frames of the copy that are unvoiced, or that follow a jump."""
    segments: tuple[Segment, ...] = ()

    @property
    def hertz(self) -> Floats:
        """(2, frames, 4): the target's values, then the copy's."""
        return np.array([[frame.hertz for frame in side] for side in (self.target, self.achieved)])


class Likeness(msgspec.Struct, frozen=True):
    """How like its recording a copy is, in decibels."""

    distance: float
    """Between their spectra in 24 mel bands: at the moment measured or, if they move, over time."""
    original: VoiceQuality
    copy: VoiceQuality
    original_levels: list[float]
    copy_levels: list[float]
    """Of those bands, after the one gain that the distance allows."""


class FitResult(msgspec.Struct, Showable, frozen=True, kw_only=True):
    """A sound from Praat, the settings that make it, and how near it came to its target."""

    format: int = FORMAT
    name: str
    label: str = ""
    status: Literal["matched", "approximate"]
    reason: str
    """Why the status is approximate; otherwise empty."""
    target: Vowel
    achieved: Vowel
    """Medians over the middle half of the delivered WAV, with five formants below `ceiling`."""
    error: float | None
    """The mean absolute relative error of F1–F3, as a fraction; for a moving vowel, along its tracks."""
    likeness: Likeness | None = None
    genes: dict[str, float]
    inert: tuple[str, ...] = INERT_MUSCLES
    via_points: tuple[ViaPoint, ...] = ()
    """Empty for a steady vowel, which holds `genes` throughout."""
    tracks: Tracks | None = None
    ceiling: float
    checks: tuple[Check, ...] = ()
    speaker: Speaker
    oversampling: int
    breath: Breath
    trim: float
    duration: float
    """Of the delivered sound, after the trim."""
    rms: float | None = None
    high_pass: float | None = None
    """The only filter, in hertz. A steady vowel has none."""
    stem: Literal["vowel", "speech"] = "vowel"
    """Of its files' names: "speech" for the result of `copy`."""
    flaws: tuple[Segment, ...] = ()
    """The stretches of running speech that were copied badly, each named by what is wrong."""
    labels: tuple[Segment, ...] = ()
    """From the recording's TextGrid."""
    seed: int
    settings: dict[str, Any]
    measurement: Measurement | None = None
    """How the target was found, if it came from a recording."""
    history: tuple[Step, ...] = ()
    syntheses: int = 0
    versions: dict[str, str] = msgspec.field(
        default_factory=lambda: {"evosynth": __version__, "praat": PRAAT_VERSION}
    )

    # These are files of their own, and not in result.json.
    wav: bytes = b""
    original: bytes = b""
    """The recorded vowel as a WAV, for the report. The folder of a steady fit does not keep it."""
    alternatives: tuple["FitResult", ...] = ()
    seal: str = ""
    """A digest of the sound and of the settings that made it."""

    def __post_init__(self) -> None:
        if self.wav and not self.seal:
            msgspec.structs.force_setattr(self, "seal", self._digest())

    def _digest(self) -> str:
        # As it is read back from a record, where a stiffness of 12 becomes 12.0.
        speaker = msgspec.convert(msgspec.to_builtins(self.speaker), Speaker)
        making = self.genes, self.via_points, speaker, self.breath, self.trim, self.duration, self.rms
        return hashlib.sha256(to_json([*making, self.high_pass, self.seed]) + self.wav).hexdigest()

    @property
    def is_as_spoken(self) -> bool:
        """Whether the settings are still those that made the sound."""
        return self.seal == self._digest()

    def __repr__(self) -> str:
        return f"FitResult({self.name!r}, {self.status}, target={self.target}, achieved={self.achieved})"

    @property
    def samples(self) -> Floats:
        """Those of `wav`, from −1 to 1."""
        return np.asarray(soundfile.read(io.BytesIO(self.wav))[0])

    @property
    def rate(self) -> int:
        """Of `samples`, in hertz."""
        return RATE

    @property
    def sounds(self) -> dict[str, Audio]:
        """The "original", if the result has it, and the "copy"."""
        original = {"original": Audio(*soundfile.read(io.BytesIO(self.original)))} if self.original else {}
        return original | {"copy": Audio(self.samples, self.rate)}

    @property
    def moves(self) -> bool:
        return bool(self.via_points)

    @property
    def segments(self) -> tuple[Segment, ...]:
        """The TextGrid's labels, or else the vowels that were joined."""
        return self.labels or (self.tracks.segments if self.tracks else ())

    @property
    def recipe(self) -> Recipe:
        """What Praat needs to make the sound again."""
        points = self.via_points or (ViaPoint(0.0, self.genes),)
        times = np.array([point.time for point in points])
        genes = np.array([settings_to_genes(point.genes) for point in points])
        artword = Artword.through(times, genes, duration=self.trim + self.duration, breath=self.breath)
        return Recipe(artword, self.speaker, self.seed, self.trim, self.rms, self.high_pass, self.stem)
