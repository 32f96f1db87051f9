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
from evosynth.emergence.experiment import Experiment
from evosynth.emergence.runs import VowelSystem
from evosynth.emergence.settings import Imitation, Settings, whole_number
from evosynth.emergence.store import read_experiment
from evosynth.emergence.symbols import nearest_symbols
from evosynth.results.sets import LEVEL
from evosynth.voice.speakers import SPEAKERS, Speaker

_USUAL_F0 = {"male": 120.0, "female": 200.0, "child": 300.0}


class RenderSettings(FitSettings, frozen=True, kw_only=True):
    speaker: str | Speaker = "male"
    run: int = 0
    agent: int | None = None
    """Whose vowels, counted from 0; by default those that the population shares."""
    snapshots: bool = False
    """Render the shared vowels at every stored time, and not only at the end."""
    f0: float | None = None
    """By default 120 Hz; for the female speaker 200, and for the child 300."""
    scale: float | None = None
    """Multiplies the formants, which are a man's. By default it suits the speaker's size."""
    rms: float | None = LEVEL

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.agent is not None and self.snapshots:
            raise EvosynthError("An agent's vowels are kept only at the end, so it has no snapshots.")
        if self.f0 is not None:
            require_between("f0", self.f0, 40, 1000)
        if self.scale is not None:
            require_between("scale", self.scale, 0.5, 2)

    @property
    def pitch(self) -> float:
        speaker = self.chosen_speaker or SPEAKERS["male"]
        return self.f0 or _USUAL_F0.get(speaker.name) or usual_pitch(speaker)

    @property
    def formant_scale(self) -> float:
        man = SPEAKERS["male"]
        return self.scale or round(man.size / (self.chosen_speaker or man).size, 2)


def require_formants(settings: Settings, name: str) -> None:
    if settings.abstract:
        raise EvosynthError(
            f"{name} is on the abstract tract, which has no formants to render; use --tract realistic."
        )


@dataclass(frozen=True)
class Timeline:
    """A run's systems in order of time. For one agent there is only the last."""

    name: str
    unit: str
    """What time counts."""
    systems: list[VowelSystem]

    @classmethod
    def of(cls, source: Experiment | AnyPath, settings: RenderSettings) -> Self:
        experiment = source if isinstance(source, Experiment) else read_experiment(source)
        number = whole_number("run", settings.run, 0, len(experiment.runs) - 1)
        run, name = experiment.runs[number], f"Run {number}"
        where = name if isinstance(source, Experiment) else f"{name} of {Path(source)}"
        require_formants(run.settings, where)
        systems = run.snapshots
        if settings.agent is not None:
            agent = whole_number("agent", settings.agent, 0, run.settings.agents - 1)
            systems, name = [run.agents[agent]], f"{name}, agent {agent}"
        if not any(systems if settings.snapshots else systems[-1:]):
            whose = "shared vowels" if settings.agent is None else f"vowels for agent {settings.agent}"
            raise EvosynthError(f"{where} has no {whose}; play for longer, or take another run or agent.")
        if not all(np.isfinite(system.formants).all() and (system.formants > 0).all() for system in systems):
            raise EvosynthError(f"{where} is damaged: some of its formants are not frequencies.")
        return cls(name, "games" if isinstance(run.settings, Imitation) else "interactions", systems)


def system_targets(system: VowelSystem, settings: RenderSettings) -> list[Target]:
    """The real F1–F3 of each prototype's articulation, named by its nearest symbol."""
    f0, formants = settings.pitch, (settings.formant_scale * system.formants[:, :3]).round(1)
    if f0 >= (lowest := formants[:, 0].min(initial=np.inf)):
        raise EvosynthError(
            f"An F0 of {f0:g} Hz is not below this system's lowest F1, {lowest:.0f} Hz; "
            "lower --f0, or raise the formants with --scale."
        )
    symbols = nearest_symbols(system.formants)
    return [Target(symbol, np.append(f0, row)) for symbol, row in zip(symbols, formants, strict=True)]
