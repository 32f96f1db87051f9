"""The vowels of a stored run, as targets for Praat's vocal tract."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from evosynth.common.errors import EvosynthError, require_between
from evosynth.common.types import AnyPath
from evosynth.copysynth.body import usual_pitch
from evosynth.copysynth.settings import FitSettings
from evosynth.copysynth.target import Target
from evosynth.emergence.bodies import MAN, Body, TractTable
from evosynth.emergence.experiment import Experiment
from evosynth.emergence.measured import labels_of
from evosynth.emergence.runs import VowelSystem
from evosynth.emergence.settings import Imitation, Settings, whole_number
from evosynth.emergence.store import read_experiment
from evosynth.emergence.symbols import nearest_symbols
from evosynth.emergence.tracing import labels_by_vowel
from evosynth.results.sets import LEVEL
from evosynth.voice.speakers import Speaker

_USUAL_F0 = {"male": 120.0, "female": 200.0, "child": 300.0}


class RenderSettings(FitSettings, frozen=True, kw_only=True):
    speaker: str | Speaker = ""
    """By default the agents' own body if they have one, or else Praat's male tract with tailored folds."""
    run: int = 0
    agent: int | None = None
    """Whose vowels, counted from 0; by default those that the population shares."""
    snapshots: bool = False
    """Render the shared vowels at every stored time, and not only at the end."""
    f0: float | None = None
    """By default the speaker's usual pitch: 120 Hz for the male, 200 for the female and 300 for the child."""
    scale: float | None = None
    """Multiplies the formants. By default it suits the speaker's size."""
    rms: float | None = LEVEL

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.agent is not None and self.snapshots:
            raise EvosynthError("An agent's vowels are kept only at the end, so it has no snapshots.")
        if self.f0 is not None:
            require_between("f0", self.f0, 40, 1000)
        if self.scale is not None:
            require_between("scale", self.scale, 0.5, 2)


def require_formants(settings: Settings, name: str) -> None:
    if settings.abstract:
        raise EvosynthError(
            f"{name} is on the abstract tract, which has no formants to render; use --tract realistic."
        )


@dataclass(frozen=True)
class Script:
    """What is to be said of a run, and in which voice."""

    name: str
    unit: str
    """What time counts."""
    systems: list[VowelSystem]
    """In order of time. For one agent there is only the last."""
    labels: list[list[str]]
    """For each vowel of each system, the labels of a dialect that it carries; empty without one."""
    anatomy: tuple[Body, TractTable] | None
    """Of the agent who says the systems, on Praat's tract."""
    settings: RenderSettings

    @classmethod
    def of(cls, source: Experiment | AnyPath, settings: RenderSettings) -> Self:
        experiment = source if isinstance(source, Experiment) else read_experiment(source)
        number = whole_number("run", settings.run, 0, len(experiment.runs) - 1)
        run, name = experiment.runs[number], f"Run {number}"
        where = name if isinstance(source, Experiment) else f"{name} of {Path(source)}"
        require_formants(run.settings, where)
        systems, labels = run.snapshots, []
        if settings.agent is not None:
            agent = whole_number("agent", settings.agent, 0, run.settings.agents - 1)
            systems, name = [run.agents[agent]], f"{name}, agent {agent}"
        elif run.traces is not None:
            dialect = labels_of(experiment.design.talkers)
            carried = (
                labels_by_vowel(trace, dialect, len(each))
                for trace, each in zip(run.traces, systems, strict=True)
            )
            labels = [[" ".join(own) for own in each] for each in carried]
        body = experiment.body_number(number, systems[-1])
        unit = "games" if isinstance(run.settings, Imitation) else "interactions"
        script = cls(name, unit, systems, labels, None if body is None else experiment.body(body), settings)
        if not any(systems[moment] for moment in script.moments):
            whose = "shared vowels" if settings.agent is None else f"vowels for agent {settings.agent}"
            raise EvosynthError(f"{where} has no {whose}; play for longer, or take another run or agent.")
        for system in systems:
            is_in_cube = (np.abs(system.articulations - 0.5) <= 0.5).all()
            if not (is_in_cube and np.isfinite(system.formants).all() and (system.formants > 0).all()):
                raise EvosynthError(f"{where} is damaged: some of its formants are not frequencies.")
        return script

    @property
    def moments(self) -> list[int]:
        """Which of the systems are said. A dialect is heard before and after."""
        last = len(self.systems) - 1
        return list(range(last + 1)) if self.settings.snapshots else [0] * bool(self.labels) + [last]

    @property
    def has_own_muscles(self) -> bool:
        """Whether the agent's body says its postures as they are, so that nothing is searched for."""
        settings = self.settings
        asked = (
            settings.speaker,
            settings.f0,
            settings.scale,
            settings.fix,
            settings.bounds,
            settings.effort,
        )
        return self.anatomy is not None and not any(asked)

    @property
    def own_speaker(self) -> Speaker:
        """Whose formants the model's are. De Boer's are a man's."""
        return self.anatomy[0].speaker if self.anatomy else MAN

    @property
    def speaker(self) -> Speaker | None:
        """None if one is to be tailored."""
        return self.settings.chosen_speaker if self.settings.speaker else self.own_speaker

    @property
    def pitch(self) -> float:
        speaker = self.speaker or self.own_speaker
        return self.settings.f0 or _USUAL_F0.get(speaker.name) or usual_pitch(speaker)

    @property
    def scale(self) -> float:
        return self.settings.scale or round(
            self.own_speaker.size / (self.speaker or self.own_speaker).size, 2
        )

    def targets(self, moment: int = -1) -> list[Target]:
        """The real F1–F3 of each prototype's articulation, named by its nearest symbol."""
        system = self.systems[moment]
        formants = (self.scale * system.formants[:, :3]).round(1)
        pitches, ceilings = np.full(len(system), self.pitch), [None] * len(system)
        if self.anatomy and self.has_own_muscles:
            body, table = self.anatomy
            pitches = table.f0_of(system.articulations).round(1)
            ceilings = table.ceilings_of(system.articulations, body).tolist()
        elif self.pitch >= (lowest := formants[:, 0].min(initial=np.inf)):
            raise EvosynthError(
                f"An F0 of {self.pitch:g} Hz is not below this system's lowest F1, {lowest:.0f} Hz; "
                "lower --f0, or raise the formants with --scale."
            )
        symbols = nearest_symbols(system.formants * self.own_speaker.size / MAN.size)
        return [
            Target(symbol, hertz, chosen_ceiling=ceiling)
            for symbol, hertz, ceiling in zip(
                symbols, np.column_stack([pitches, formants]), ceilings, strict=True
            )
        ]
