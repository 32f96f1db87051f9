"""Having Praat's vocal tract say an emergent vowel system."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self, Unpack

import msgspec
import numpy as np

from evosynth.common.compiling import announce_compiling
from evosynth.common.errors import EvosynthError
from evosynth.common.showing import Showable
from evosynth.common.types import AnyPath, Progress, no_progress
from evosynth.common.workers import parallel_map
from evosynth.copysynth import defaults
from evosynth.copysynth.fit import fit_target
from evosynth.copysynth.settings import Run, SearchOptions
from evosynth.copysynth.tailoring import speaker_for
from evosynth.copysynth.target import Target
from evosynth.emergence.experiment import Experiment
from evosynth.emergence.prototypes import RenderSettings, Timeline, system_targets
from evosynth.emergence.runs import VowelSystem
from evosynth.results.result import FitResult
from evosynth.results.sets import numbered
from evosynth.voice.speakers import Speaker

MAX_VOWELS = 1000


@dataclass(frozen=True)
class RenderedVowel:
    id: str
    system: VowelSystem
    index: int
    """Its row in `system`."""
    result: FitResult
    """Named by the nearest IPA symbol."""


@dataclass(frozen=True)
class RenderPlan:
    """A checked request: each vowel's id, system, row and target."""

    timeline: Timeline
    vowels: list[tuple[str, VowelSystem, int, Target]]
    settings: RenderSettings
    seed: int

    @classmethod
    def of(cls, source: Experiment | AnyPath, settings: RenderSettings, *, seed: int) -> Self:
        timeline = Timeline.of(source, settings)
        systems = timeline.systems if settings.snapshots else timeline.systems[-1:]
        if (count := sum(map(len, systems))) > MAX_VOWELS:
            raise EvosynthError(
                f"{timeline.name} has {count:,} vowels to render; the limit is {MAX_VOWELS:,}."
            )
        vowels = []
        for system in systems:
            time = f"time-{system.time:0{len(str(systems[-1].time))}d}-" if settings.snapshots else ""
            named = zip(numbered(f"{time}vowel", len(system)), system_targets(system, settings), strict=True)
            vowels += [(name, system, index, target) for index, (name, target) in enumerate(named)]
        vowels[0][-1].as_asked(settings.duration, None)
        return cls(timeline, vowels, settings, seed)

    @property
    def request(self) -> object:
        """Everything that decides the result."""
        history = [(system.time, system.formants) for system in self.timeline.systems]
        return {"render": history, "settings": self.settings, "seed": self.seed}

    def carry_out(self, *, jobs: int = 1, progress: Progress = no_progress) -> "Rendering":
        # A prototype often stays put from one snapshot to the next.
        distinct = {target.hertz.tobytes(): target for *_, target in self.vowels}
        fits = {}
        with announce_compiling(progress):
            progress("Fitting the vowels", 0, len(distinct))
            settings = msgspec.structs.replace(
                self.settings, speaker=self._speaker(list(distinct.values()), Run(self.seed, jobs, progress))
            )
            work = partial(fit_target, settings=settings, run=Run(self.seed))
            results = parallel_map(work, distinct.values(), jobs=min(jobs, len(distinct)))
            for key, result in zip(distinct, results, strict=True):
                fits[key] = result
                progress("Fitting the vowels", len(fits), len(distinct))
        vowels = [
            RenderedVowel(name, system, index, fits[target.hertz.tobytes()])
            for name, system, index, target in self.vowels
        ]
        return Rendering(self, tuple(vowels))

    def _speaker(self, targets: Sequence[Target], run: Run) -> Speaker:
        """One speaker for all the vowels. One whose folds cannot reach the pitch gives way to a tailored one."""
        settings, speaker = self.settings, self.settings.chosen_speaker
        if speaker is not None and speaker.nearest_f0(settings.pitch) != settings.pitch:
            settings = msgspec.structs.replace(settings, speaker=defaults.SPEAKER)
        return speaker_for(targets, settings, run)


@dataclass(frozen=True)
class Rendering(Showable):
    plan: RenderPlan
    vowels: tuple[RenderedVowel, ...]

    @property
    def median_error(self) -> float:
        """Of F1–F3, as a fraction. A vowel that could not be measured counts as 1."""
        return float(np.median([1 if v.result.error is None else v.result.error for v in self.vowels]))

    @property
    def notes(self) -> list[str]:
        """Where the voice or the formants are not the plain ones."""
        settings, notes = self.plan.settings, []
        asked = settings.chosen_speaker
        if asked and asked.is_stock and not self.vowels[0].result.speaker.is_stock:
            notes.append(
                f"The {asked.name} speaker's folds do not reach {settings.pitch:g} Hz, "
                "so a speaker was tailored to the vowels."
            )
        if settings.formant_scale != 1:
            notes.append(
                f"The model's formants are a man's, and were multiplied by {settings.formant_scale:g}."
            )
        return notes


def render(
    source: Experiment | AnyPath,
    *,
    run: int = 0,
    agent: int | None = None,
    snapshots: bool = False,
    f0: float | None = None,
    scale: float | None = None,
    duration: float | None = None,
    **options: Unpack[SearchOptions],
) -> Rendering:
    """Fit each prototype of a run of `emerge`, or of its folder, with one speaker, pitch and level.

    `RenderSettings` and `SearchOptions` describe the options; the speaker is the male by default.
    Nothing is written; see `save_rendering`.

    >>> [vowel.result.name for vowel in render("out/imitation").vowels]  # doctest: +SKIP
    ['i', 'e', 'a', 'o', 'u']
    """
    named = {
        "run": run,
        "agent": agent,
        "snapshots": snapshots,
        "f0": f0,
        "scale": scale,
        "duration": duration,
    }
    seed, jobs, progress = Run.of(options)
    return RenderPlan.of(source, RenderSettings.of(options, **named), seed=seed).carry_out(
        jobs=jobs, progress=progress
    )
