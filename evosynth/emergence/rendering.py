"""Having Praat's vocal tract say an emergent vowel system."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import msgspec
import numpy as np

from evosynth.common.compiling import announce_compiling
from evosynth.common.errors import EvosynthError
from evosynth.common.types import AnyPath, Progress, no_progress
from evosynth.common.workers import job_count, parallel_map
from evosynth.emergence.experiment import Experiment
from evosynth.emergence.prototypes import RenderSettings, Timeline, system_targets
from evosynth.emergence.runs import VowelSystem
from evosynth.evolution.fit import fit_target
from evosynth.evolution.paths import Path, solve_path
from evosynth.evolution.targets import Target
from evosynth.results.result import FitResult
from evosynth.results.sets import numbered
from evosynth.voice.speakers import Speaker, tailored_speaker
from evosynth.voice.synthesis import Engine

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
        vowels[0][-1].require_speakable(seed)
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
            settings = msgspec.structs.replace(self.settings, speaker=self._speaker(list(distinct.values())))
            work = partial(fit_target, settings=settings, seed=self.seed)
            results = parallel_map(work, distinct.values(), jobs=min(jobs, len(distinct)))
            for key, result in zip(distinct, results, strict=True):
                fits[key] = result
                progress("Fitting the vowels", len(fits), len(distinct))
        vowels = [
            RenderedVowel(name, system, index, fits[target.hertz.tobytes()])
            for name, system, index, target in self.vowels
        ]
        return Rendering(self, tuple(vowels))

    def _speaker(self, targets: Sequence[Target]) -> Speaker:
        """One speaker for all the vowels. Folds that cannot reach the pitch are replaced by tailored ones."""
        speaker, f0 = self.settings.chosen_speaker, self.settings.pitch
        if speaker is not None:
            return speaker if speaker.nearest_f0(f0) == f0 else tailored_speaker(size=speaker.size, f0=f0)
        # The corners of the system are what strain a speaker.
        formants = np.array([target.hertz[1:] for target in targets])
        corners = formants[np.union1d(formants.argmin(axis=0), formants.argmax(axis=0))]
        return solve_path(
            Path.of_steady_vowels(len(corners), weights=np.ones(3)),
            corners,
            speaker=None,
            f0=f0,
            usual_ceiling=targets[0].usual_ceiling,
            ceiling=self.settings.ceiling,
            limits=self.settings.limits,
            rng=np.random.default_rng(self.seed),
        ).speaker


@dataclass(frozen=True)
class Rendering:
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
                "so its tract was given tailored folds."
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
    speaker: str | Speaker = "male",
    f0: float | None = None,
    scale: float | None = None,
    duration: float | None = None,
    engine: Engine = "fast",
    generations: int = 20,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> Rendering:
    """Fit each prototype of a run of `emerge`, or of its folder, with one speaker, pitch and level.

    `RenderSettings` describes the options. Nothing is written; see `save_rendering`.

    >>> [vowel.result.name for vowel in render("out/imitation").vowels]  # doctest: +SKIP
    ['i', 'e', 'a', 'o', 'u']
    """
    settings = RenderSettings(
        run=run,
        agent=agent,
        snapshots=snapshots,
        speaker=speaker,
        f0=f0,
        scale=scale,
        duration=duration,
        engine=engine,
        generations=generations,
    )
    return RenderPlan.of(source, settings, seed=seed).carry_out(jobs=job_count(jobs), progress=progress)
