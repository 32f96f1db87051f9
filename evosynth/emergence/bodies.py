"""The bodies that agents have on Praat's tract."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from evosynth.common.errors import EvosynthError
from evosynth.common.folders import printable
from evosynth.common.types import Floats
from evosynth.copysynth import controls
from evosynth.copysynth.body import ANATOMY, traits_to_speaker
from evosynth.copysynth.controls import TRACT
from evosynth.emergence.reach import Reach
from evosynth.emergence.settings import Settings, as_label
from evosynth.evolution.limits import muscle_limits
from evosynth.voice.speaker_files import find_speaker, read_speaker
from evosynth.voice.speakers import TAILORED, Speaker, oversampling_for

SPEAKER_FOLDER = "speakers"
"""Where `batch` keeps its talkers' Speakers."""


def _person(name: str, size: float, pitch_range: tuple[float, float], folds: Iterable[float]) -> Speaker:
    traits = np.array([np.log(size), *np.zeros(ANATOMY.stop - ANATOMY.start), *folds])
    return replace(traits_to_speaker(traits), name=f"{TAILORED} {name}", pitch_range=pitch_range)


PEOPLE = {
    "men": _person("male", 1.1, (100, 140), (0.01, -0.41, 0.14, 0.07, -0.32, 0.26, -0.01)),
    "women": _person("female", 0.95, (170, 230), (-0.1, -0.3, 0.14, 0.5, 0.24, 0.2, -0.05)),
    "children": _person("child", 0.85, (215, 285), (-0.15, 0.01, 0.2, 0.45, 0.5, -0.1, -0.25)),
}
"""Praat's anatomy at three sizes, with folds chosen to voice the whole vowel space steadily.

Praat's own speakers voice only in patches of the vowel space, and cost three to seven times as much.
"""
MAN = PEOPLE["men"]
_Blending = Literal["linear", "nearest"]
_SINGULARS = {"man": "men", "woman": "women"}


class Body(msgspec.Struct, frozen=True):
    """A Speaker, and the limits on its muscles."""

    name: str
    speaker: Speaker
    fix: dict[str, float] = {}
    bounds: dict[str, tuple[float, float]] = {}
    effort: float = 0.0

    @classmethod
    def of(cls, name: str, speaker: Speaker, settings: Settings) -> "Body":
        if settings.body_size != 1:
            size = round(speaker.size * settings.body_size, 4)
            steps = oversampling_for(size, min(speaker.lower_fold.thickness, speaker.upper_fold.thickness))
            speaker = replace(
                speaker, name=TAILORED, size=size, oversampling=max(steps, speaker.oversampling)
            )
        return cls(name, speaker, settings.fix, settings.bounds, settings.effort)

    @property
    def reach(self) -> Reach:
        return Reach(self.speaker, muscle_limits(self.fix, self.bounds), self.effort)

    @property
    def description(self) -> str:
        limits = self.bounds | self.fix
        return f"The body {self.name!r}" + (f" with {as_label(limits)}" if limits else "")

    def rest(self) -> Floats:
        """Its (7,) open posture of least effort. A body without one is refused."""
        if (posture := self.reach.rest()) is None:
            raise EvosynthError(f"{self.description} has no open and possible tract; widen --fix or --bound.")
        return posture


class TractTable(NamedTuple):
    """What a body does at each node of a grid over the cube of articulations."""

    postures: Floats
    """(positions, heights, roundings, 7) controls of the tract."""
    hertz: Floats
    """(positions, heights, roundings, 5) F0 to F4."""
    voice: Floats
    """(11,) controls, of which those of the larynx, velum and lungs count."""
    ceiling_factor: float
    """Of `Reach.ceilings`, at which the formants were read."""

    def _between(self, values: Floats, articulations: Floats, method: _Blending = "linear") -> Floats:
        from scipy.interpolate import interpn

        axes = [np.linspace(0, 1, count) for count in values.shape[:3]]
        return np.asarray(interpn(axes, values, articulations, method))

    def f0_of(self, articulations: Floats) -> Floats:
        return self._between(self.hertz[..., 0], articulations)

    def controls_of(self, articulations: Floats, body: Body) -> Floats:
        """The (n, 11) controls of the possible postures with which its body says (n, 3) articulations."""
        rows = np.tile(self.voice, (len(articulations), 1))
        blends = self._between(self.postures, articulations)
        nodes = self._between(self.postures, articulations, "nearest")
        rows[:, TRACT] = body.reach.repaired(blends, nodes)
        return rows

    def ceilings_of(self, articulations: Floats, body: Body) -> Floats:
        return body.reach.ceilings(self.controls_of(articulations, body)[:, TRACT], self.ceiling_factor)

    def genes_of(self, articulations: Floats, body: Body) -> Floats:
        return controls.controls_to_genes(self.controls_of(articulations, body), body.reach.limits)


def fitted_speakers(folder: Path) -> dict[str, Path]:
    """The Speaker files of a batch's folder, or of any folder of them, by their stems."""
    files = sorted((folder / SPEAKER_FOLDER).glob("*.Speaker")) or sorted(folder.glob("*.Speaker"))
    return {printable(file.stem): file for file in files}


def find_speakers(names: Iterable[str]) -> list[tuple[str, Speaker]]:
    """A name and a Speaker for each of `PEOPLE`, Praat's speakers, files, results and talkers of a batch."""
    found = []
    for name in names:
        path, kind = Path(name), _SINGULARS.get(name.lower(), name.lower())
        if kind in PEOPLE:
            found.append((kind, PEOPLE[kind]))
        elif path.is_dir() and not (path / "result.json").exists():
            if not (files := fitted_speakers(path)):
                raise EvosynthError(f"{path} holds no Speaker files; `batch` fits one for each named talker.")
            found += [(talker, read_speaker(file)) for talker, file in files.items()]
        else:
            speaker = find_speaker(name, choices="men, women, children, a batch's folder")
            found.append((printable(path.resolve().name.removesuffix(".Speaker")), speaker))
    return found
