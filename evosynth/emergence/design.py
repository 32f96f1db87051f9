"""An experiment's design: a checked grid of settings, with all that it reads from files."""

import itertools
import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from evosynth.common.errors import EvosynthError
from evosynth.common.records import to_json
from evosynth.common.types import AnyPath
from evosynth.corpus.tokens import folder_name
from evosynth.emergence.bodies import PEOPLE, SPEAKER_FOLDER, Body, find_speakers
from evosynth.emergence.measured import MeasuredSystem, read_dialect, read_languages
from evosynth.emergence.settings import MAX_AGENTS, Neural, Settings, as_label, whole_number
from evosynth.voice.speakers import Speaker

MAX_RUNS = 50_000
MAX_CONDITIONS = 1000
MAX_SYSTEMS = 2_000_000
MAX_BODIES = 200
MAX_RUN_HOURS = 1
MAX_HOURS = 200
_USUAL_HERTZ = {"men": (1400, 2500), "women": (1650, 2850), "children": (1850, 3200)}  # F2 and F3
_log = logging.getLogger(__name__)

Sweep = Mapping[str, Iterable[object]]


class Design(msgspec.Struct, frozen=True, kw_only=True):
    """Everything that decides an experiment's result."""

    conditions: tuple[Settings, ...]
    swept: tuple[str, ...]
    """The settings that the sweep names."""
    repeats: int
    """Runs of each condition. Run k is repeat k % repeats of condition k // repeats."""
    seed: int
    bodies: tuple[Body, ...] = ()
    casts: tuple[tuple[int, ...], ...] = ()
    """For each condition, the `bodies` that its agents take in turn."""
    talkers: tuple[MeasuredSystem, ...] = ()
    """Of the dialect that the agents start from."""
    languages: tuple[MeasuredSystem, ...] = ()

    def label(self, condition: int) -> dict[str, Any]:
        """The swept settings of one condition."""
        return {name: as_label(getattr(self.conditions[condition], name)) for name in self.swept}

    def cast(self, condition: int) -> tuple[int, ...]:
        return self.casts[condition] if self.casts else ()


def _sweep_values(settings: Settings, name: str, given: Iterable[object]) -> list[Any]:
    kinds = {field.name: field.type for field in msgspec.structs.fields(settings)}
    if name not in kinds:
        raise EvosynthError(f"{name!r} cannot be swept; the settings are {', '.join(kinds)}.")
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise EvosynthError(f"The sweep of {name} needs a list of values.")
    values: list[object] = []
    for value in itertools.islice(given, MAX_CONDITIONS + 1):
        try:
            is_text = isinstance(value, str) and name != "speakers"
            typed: Any = msgspec.convert(value, kinds[name], strict=False) if is_text else value
        except msgspec.ValidationError as error:
            raise EvosynthError(f"The sweep has {value!r}, which is not a value of {name}.") from error
        if name in ("fix", "bounds") and isinstance(typed, dict | None):  # on top of those for all conditions
            typed = getattr(settings, name) | (typed or {})
        if typed in values:
            raise EvosynthError(f"The sweep of {name} has {as_label(value)} twice.")
        values.append(typed)
    if not values:
        raise EvosynthError(f"The sweep of {name} has no values.")
    return values


def _refuse_excess(conditions: tuple[Settings, ...], repeats: int) -> None:
    hours = [condition.rough_seconds() / 3600 for condition in conditions]
    systems = sum(condition.agents + condition.snapshots for condition in conditions)
    for amount, limit, what in (
        (len(conditions) * repeats, MAX_RUNS, "runs"),
        (systems * repeats, MAX_SYSTEMS, "stored vowel systems (runs × (agents + snapshots))"),
        (max(hours), MAX_RUN_HOURS, "CPU hours for one run"),
        (sum(hours) * repeats, MAX_HOURS, "CPU hours in all"),
    ):
        if amount > limit:
            raise EvosynthError(f"This needs {math.ceil(amount):,} {what}, over the limit of {limit:,}.")


def _refuse_idle(settings: Settings, swept: Iterable[str], idle: Sequence[dict[str, str]]) -> None:
    for name, needs in idle[0].items():
        changed = name in swept or getattr(settings, name) != getattr(type(settings)(), name)
        if changed and all(name in others for others in idle):
            raise EvosynthError(f"{name} has no effect unless {needs}.")


def _kind_of(talker: MeasuredSystem) -> str:
    """Which of `PEOPLE` has the nearest F3, or F2 if there is none."""
    usual = np.log(talker.formants[:, -1]).mean()
    return min(PEOPLE, key=lambda kind: abs(np.log(_USUAL_HERTZ[kind][len(talker.hertz[0]) - 2]) - usual))


def _speakers(
    names: tuple[str, ...], talkers: Sequence[MeasuredSystem], table: Path
) -> list[tuple[str, Speaker]]:
    """Those named. A dialect's talkers have their own if there are any, or else the nearest `PEOPLE`."""
    beside = (table if table.is_dir() else table.parent) / SPEAKER_FOLDER
    found = find_speakers(names or ([str(beside)] if talkers and any(beside.glob("*.Speaker")) else []))
    fitted, stems = dict(found), [folder_name(talker.name) for talker in talkers]
    if not talkers or (names and fitted.keys().isdisjoint(stems)):
        return found or find_speakers(["men"])
    if names and (silent := fitted.keys() - set(stems)):
        raise EvosynthError(
            f"{table} has no vowels for the talker {min(silent)!r}, who is among the speakers."
        )
    return [
        (talker.name, fitted[stem]) if stem in fitted else find_speakers([_kind_of(talker)])[0]
        for talker, stem in zip(talkers, stems, strict=True)
    ]


def _seated(conditions: list[Settings], people: int, *, may_grow: bool) -> tuple[Settings, ...]:
    """Resolved, with an agent for each talker and body."""
    if people > (fewest := min(each.agents for each in conditions)):
        if not may_grow or people > MAX_AGENTS:
            raise EvosynthError(f"{fewest:,} agents are too few for {people:,} talkers or speakers.")
        _log.warning("There are %d agents, one for each talker or speaker.", people)
        seats: dict[str, Any] = {"agents": people}
        conditions = [type(each)(**(msgspec.structs.asdict(each) | seats)) for each in conditions]
    return tuple(each.resolved() for each in conditions)


def _require_formants(
    conditions: Sequence[Settings], talkers: Sequence[MeasuredSystem], languages: bool
) -> None:
    is_abstract = [condition.abstract for condition in conditions]
    if (talkers and any(is_abstract)) or (languages and all(is_abstract)):
        raise EvosynthError(
            "The abstract tract has no formants, so it cannot take a table of measured vowels."
        )
    vowels = max((len(talker.labels) for talker in talkers), default=0)
    for each in conditions if talkers else ():
        if isinstance(each, Neural) and (each.neurons < vowels or not each.interactions):
            raise EvosynthError(
                f"To start from this dialect the maps need {vowels} neurons and one interaction."
            )


def make_design(
    settings: Settings,
    *,
    runs: int = 1,
    sweep: Sweep | None = None,
    seed: int = 0,
    start_from: AnyPath | None = None,
    languages: AnyPath | None = None,
) -> Design:
    """Check a request, read its files, and list every combination of the swept values."""
    grid = {name: _sweep_values(settings, name, values) for name, values in (sweep or {}).items()}
    if math.prod(map(len, grid.values())) > MAX_CONDITIONS:
        raise EvosynthError(f"The sweep is over the limit of {MAX_CONDITIONS:,} conditions.")
    repeats, seed = whole_number("runs", runs, 1, MAX_RUNS), whole_number("seed", seed, 0, 2**32 - 1)
    fixed = msgspec.structs.asdict(settings)
    asked = [
        type(settings)(**(fixed | dict(zip(grid, values, strict=True))))
        for values in itertools.product(*grid.values())
    ]
    talkers = () if start_from is None else read_dialect(start_from)
    speakers_of = cache(lambda names: _speakers(names, talkers, Path(start_from or "")))
    speakers = [speakers_of(each.speakers) if each.tract == "praat" else [] for each in asked]
    is_usual = "agents" not in grid and settings.agents == type(settings)().agents
    conditions = _seated(asked, max(len(talkers), *map(len, speakers)), may_grow=is_usual)
    _require_formants(conditions, talkers, languages is not None)
    _refuse_excess(conditions, repeats)

    numbers: dict[bytes, tuple[int, Body]] = {}
    casts, idle = [], []
    for condition, own in zip(conditions, speakers, strict=True):
        bodies = (Body.of(name, speaker, condition) for name, speaker in own)
        casts.append(tuple(numbers.setdefault(to_json(body), (len(numbers), body))[0] for body in bodies))
        if len(numbers) > MAX_BODIES:
            raise EvosynthError(f"This needs more than {MAX_BODIES} different bodies, which is the limit.")
        alike = {"hearing": "the agents have different bodies"} if len(set(casts[-1])) == 1 else {}
        idle.append(condition.idle_settings() | alike)
    _refuse_idle(settings, grid, idle)
    return Design(
        conditions=conditions,
        swept=tuple(grid),
        repeats=repeats,
        seed=seed,
        bodies=tuple(body for _, body in numbers.values()),
        casts=tuple(casts) if numbers else (),
        talkers=talkers,
        languages=() if languages is None else read_languages(languages),
    )
