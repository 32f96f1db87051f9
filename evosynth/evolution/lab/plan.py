"""A study's TOML file, checked in full before any run starts."""

import itertools
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from evosynth.common.errors import EvosynthError, require_between
from evosynth.common.records import read_record
from evosynth.common.types import AnyPath
from evosynth.copysynth.target import Target, find_target, ready_targets
from evosynth.evolution.lab.fitness import require_suitable
from evosynth.evolution.lab.presets import blaming, checked_layer, resolve_settings
from evosynth.evolution.lab.settings import GaSettings
from evosynth.voice.synthesis import MAX_SEED

MAX_RUNS = 10_000
MAX_CONFIGURATIONS = 60
SHIPPED = {"paper": Path(__file__).with_name("paper.toml")}


class _Recording(msgspec.Struct, forbid_unknown_fields=True):
    file: str
    name: str | None = None
    start: float | None = None
    end: float | None = None
    at: float | None = None
    channel: int | None = None
    ceiling: float | None = None
    pitch_floor: float | None = None
    pitch_ceiling: float | None = None


class _StudyFile(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    format: int = 1
    targets: list[str | list[float] | _Recording]
    seeds: int | list[int] = 15
    budget: int | None = None
    shared: dict[str, Any] = {}
    configurations: dict[str, dict[str, Any]]


class StudyTrial(NamedTuple):
    """One run of a study."""

    configuration: str
    settings: GaSettings
    target: Target
    seed: int

    @property
    def folder(self) -> str:
        return f"runs/{slug(self.configuration)}/{slug(self.target.name)}/seed-{self.seed}"


@dataclass(frozen=True)
class StudyPlan:
    name: str
    configurations: dict[str, GaSettings]
    targets: list[Target]
    seeds: list[int]
    recordings: tuple[Path, ...] = ()
    """The files that the targets were measured in."""

    @property
    def trials(self) -> list[StudyTrial]:
        """Seed by seed, so that a study that is stopped has treated all configurations alike."""
        grid = itertools.product(self.seeds, self.targets, self.configurations.items())
        return [StudyTrial(name, settings, target, seed) for seed, target, (name, settings) in grid]


def read_plan(config: AnyPath, *, seed: int = 0) -> StudyPlan:
    """Read a study's file, or a shipped study, and measure its targets. `seed` is added to its seeds."""
    path = Path(config) if Path(config).is_file() else SHIPPED.get(str(config), Path(config))
    file = read_record(path, _StudyFile)
    with blaming(path):
        count = file.seeds if isinstance(file.seeds, int) else len(file.seeds)
        require_between("The number of seeds", count, 1, MAX_RUNS)
        require_between("The number of targets", len(file.targets), 1, MAX_RUNS)
        require_between("The number of configurations", len(file.configurations), 1, MAX_CONFIGURATIONS)
        require_between(
            "The number of runs", count * len(file.targets) * len(file.configurations), 1, MAX_RUNS
        )
        seeds = [seed + each for each in (range(count) if isinstance(file.seeds, int) else file.seeds)]
        for each in seeds:
            require_between("Each seed", each, 0, MAX_SEED)
        _require_distinct("seeds", map(str, seeds))
        configurations = _configurations(file)
        targets = [_target(entry, path.parent) for entry in file.targets]
        _require_distinct("targets", (target.name for target in targets))
        for target, settings in itertools.product(targets, configurations.values()):
            require_suitable(target, settings)
    files = (_recording(entry).file for entry in file.targets if not isinstance(entry, list))
    recordings = tuple(filter(Path.is_file, (path.parent / name for name in files)))
    return StudyPlan(path.stem, configurations, targets, seeds, recordings)


def _configurations(file: _StudyFile) -> dict[str, GaSettings]:
    _require_distinct("configurations", file.configurations)
    shared = checked_layer(file.shared | ({} if file.budget is None else {"budget": file.budget}))
    configurations = {}
    for name, layer in file.configurations.items():
        with blaming(f"configuration {name}"):
            configurations[name] = resolve_settings(layer, shared=shared)
    _require_equal_budgets(configurations.values())
    return configurations


def _require_equal_budgets(configurations: Collection[GaSettings]) -> None:
    """Equal means that none could afford another generation within the largest."""
    largest = max(settings.budget for settings in configurations)
    for settings in configurations:
        if settings.budget + settings.population <= largest:
            raise EvosynthError(
                f"The configurations have unequal budgets ({settings.budget:,} and {largest:,} candidates); "
                "set one budget at the top of the file, and leave out generations."
            )


def _recording(entry: str | _Recording) -> _Recording:
    return _Recording(entry) if isinstance(entry, str) else entry


def _target(entry: str | list[float] | _Recording, folder: Path) -> Target:
    if isinstance(entry, list):
        return find_target(entry)
    options = msgspec.structs.asdict(_recording(entry))
    file, name = options.pop("file"), options.pop("name")
    is_ready = file in ready_targets() and not (folder / file).is_file()
    target = find_target(file if is_ready else folder / file, **options)
    return replace(target, name=name or target.name)


def slug(name: str) -> str:
    """A name that is safe in a path."""
    return re.sub(r"[^\w-]+", "_", name)[:60] or "_"


def _require_distinct(kind: str, names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        if slug(name).casefold() in seen:
            raise EvosynthError(f"Two {kind} would share the folder of {name!r}; each needs its own name.")
        seen.add(slug(name).casefold())
