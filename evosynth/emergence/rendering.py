"""Having Praat's vocal tract say an emergent vowel system."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self, Unpack

import msgspec
import numpy as np

from evosynth.common.compiling import announce_compiling
from evosynth.common.errors import EvosynthError
from evosynth.common.showing import Showable
from evosynth.common.types import AnyPath, Floats, Progress, no_progress
from evosynth.common.workers import parallel_map
from evosynth.copysynth import body, defaults
from evosynth.copysynth.confirming import one_blas_thread, stamped
from evosynth.copysynth.fit import fit_target
from evosynth.copysynth.probing import STEADY_TRIM
from evosynth.copysynth.sampling import telling_vowels
from evosynth.copysynth.search import Strategy
from evosynth.copysynth.settings import Runtime, SearchOptions
from evosynth.copysynth.speaking import perform
from evosynth.copysynth.tailoring import speaker_for, steady_problem, tailored
from evosynth.copysynth.target import Target
from evosynth.copysynth.template import Template, steady_template
from evosynth.copysynth.trajectory import steady_artword, whole_samples
from evosynth.copysynth.verdict import steady_result
from evosynth.emergence.bodies import Body, TractTable
from evosynth.emergence.experiment import Experiment
from evosynth.emergence.prototypes import RenderSettings, Script
from evosynth.emergence.runs import VOWEL, VowelSystem
from evosynth.results.result import FitResult
from evosynth.results.sets import numbered
from evosynth.voice.speakers import Speaker

MAX_VOWELS = 1000
_STRATEGY = Strategy(children=8, elite=2, patience=2, progress=0.1)
"""Three formants in a known body need less search than a recording's whole spectrum."""


class VowelToSay(NamedTuple):
    """One vowel to say."""

    id: str
    system: VowelSystem
    row: int
    label: str
    target: Target

    @property
    def articulation(self) -> Floats:
        return np.asarray(self.system.articulations[self.row])


@dataclass(frozen=True)
class RenderedVowel:
    id: str
    system: VowelSystem
    index: int
    """Its row in `system`."""
    label: str
    """Those of a dialect that it carries."""
    result: FitResult
    """Named by the nearest IPA symbol."""


@one_blas_thread
def _say(
    line: VowelToSay, anatomy: tuple[Body, TractTable], settings: RenderSettings, seed: int
) -> FitResult:
    """Have Praat hold a vowel's own posture."""
    (agent, table), target = anatomy, line.target.as_asked(settings.duration, settings.ceiling)
    (posture,) = table.controls_of(line.articulation[np.newaxis], agent)
    duration = STEADY_TRIM + whole_samples(target.duration)
    artword = steady_artword(posture, duration=duration, speaker=agent.speaker, limits=agent.reach.limits)
    said = perform(artword, agent.speaker, trim=STEADY_TRIM, seed=seed, rms=settings.rms)
    return stamped(steady_result(said, target), settings, (), 1)


def _fit(line: VowelToSay, settings: RenderSettings, seed: int) -> FitResult:
    return fit_target(line.target, settings, Runtime(seed), _STRATEGY)


def _with_new_folds(
    speaker: Speaker, targets: Sequence[Target], settings: RenderSettings, run: Runtime
) -> Speaker:
    """A body of the speaker's size, with folds that are tailored to the targets."""
    template = Template.joined([steady_template(targets[index]) for index in telling_vowels(targets)])
    problem, size = steady_problem(template, settings), float(np.log(speaker.size))
    usual = problem.usual.copy()
    usual[body.SIZE] = size
    free = np.arange(body.FOLDS.start, body.FOLDS.stop)
    return tailored(replace(problem, usual=usual, free=free, size_range=(size, size)), settings, run)


@dataclass(frozen=True)
class Recital:
    """A checked request to say a script."""

    script: Script
    lines: list[VowelToSay]
    seed: int

    @classmethod
    def of(cls, source: Experiment | AnyPath, settings: RenderSettings, *, seed: int) -> Self:
        script, lines = Script.of(source, settings), []
        if (count := sum(len(script.systems[moment]) for moment in script.moments)) > MAX_VOWELS:
            raise EvosynthError(f"{script.name} has {count:,} vowels to render; the limit is {MAX_VOWELS:,}.")
        for moment in script.moments:
            system, end = script.systems[moment], script.systems[-1].time
            time = f"time-{system.time:0{len(str(end))}d}-" if settings.snapshots or system.time < end else ""
            labels = script.labels[moment] if script.labels else [""] * len(system)
            named = zip(numbered(time + VOWEL, len(system)), labels, script.targets(moment), strict=True)
            lines += [
                VowelToSay(name, system, row, label, target)
                for row, (name, label, target) in enumerate(named)
            ]
        lines[0].target.as_asked(settings.duration, None)
        return cls(script, lines, seed)

    @property
    def request(self) -> object:
        """Everything that decides the result."""
        script = self.script
        history = [(system.time, system.formants) for system in script.systems]
        voice = {
            "labels": script.labels,
            "body": script.anatomy and script.anatomy[0],
            "speaker": script.speaker,
        }
        return {"render": history, "settings": script.settings, "seed": self.seed} | voice

    def carry_out(self, *, jobs: int = 1, progress: Progress = no_progress) -> "Rendering":
        # A prototype often stays put from one snapshot to the next.
        distinct = {line.articulation.tobytes(): line for line in self.lines}
        stage, said = "Speaking the vowels" if self.script.has_own_muscles else "Fitting the vowels", {}
        with announce_compiling(progress):
            progress(stage, 0, len(distinct))
            work = self._work([line.target for line in distinct.values()], Runtime(self.seed, jobs, progress))
            results = parallel_map(work, distinct.values(), jobs=min(jobs, len(distinct)))
            for key, result in zip(distinct, results, strict=True):
                said[key] = result
                progress(stage, len(said), len(distinct))
        vowels = (
            RenderedVowel(line.id, line.system, line.row, line.label, said[line.articulation.tobytes()])
            for line in self.lines
        )
        return Rendering(self, tuple(vowels))

    @property
    def needs_new_folds(self) -> bool:
        script = self.script
        return script.speaker is not None and script.speaker.nearest_f0(script.pitch) != script.pitch

    def _work(self, targets: Sequence[Target], run: Runtime) -> Callable[[VowelToSay], FitResult]:
        """What says a line, with one speaker for all."""
        script, speaker = self.script, self.script.speaker
        tailoring = msgspec.structs.replace(script.settings, speaker=defaults.SPEAKER)
        if speaker is None:
            speaker = speaker_for(targets, tailoring, run)
        elif self.needs_new_folds:
            speaker = _with_new_folds(speaker, targets, tailoring, run)
        settings = msgspec.structs.replace(script.settings, speaker=speaker)
        if script.anatomy and script.has_own_muscles:
            return partial(_say, anatomy=script.anatomy, settings=settings, seed=self.seed)
        return partial(_fit, settings=settings, seed=self.seed)


@dataclass(frozen=True)
class Rendering(Showable):
    recital: Recital
    vowels: tuple[RenderedVowel, ...]

    @property
    def median_error(self) -> float:
        """Of F1–F3, as a fraction. A vowel that could not be measured counts as 1."""
        return float(np.median([1 if v.result.error is None else v.result.error for v in self.vowels]))

    @property
    def notes(self) -> list[str]:
        """Where the voice or the formants are not the plain ones."""
        script, notes = self.recital.script, []
        if script.anatomy and script.has_own_muscles:
            notes.append(f"Each vowel has the agents' own muscles, in the body {script.anatomy[0].name!r}.")
        if script.speaker and self.recital.needs_new_folds:
            notes.append(
                f"The {script.speaker.name} speaker's folds do not reach {script.pitch:g} Hz, "
                "so its tract was given tailored folds."
            )
        if script.scale != 1:
            notes.append(f"The model's formants were multiplied by {script.scale:g}.")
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
    """Have Praat say each prototype of a run of `emerge`, or of its folder, with one speaker and level.

    A run on Praat's tract is said with its own muscles. Any other is fitted, as is one for which another
    speaker, pitch or scale is asked. `RenderSettings` and `SearchOptions` describe the options.
    Nothing is written; see `save_rendering`.

    >>> from evosynth import Imitation, emerge
    >>> experiment = emerge(Imitation(noise=0.3))
    >>> len(render(experiment).vowels) == len(experiment.run(0).shared)
    True
    """
    named = {
        "run": run,
        "agent": agent,
        "snapshots": snapshots,
        "f0": f0,
        "scale": scale,
        "duration": duration,
    }
    seed, jobs, progress = Runtime.of(options)
    return Recital.of(source, RenderSettings.of(options, **named), seed=seed).carry_out(
        jobs=jobs, progress=progress
    )
