"""One function that reads any result's folder. Each kind imports what it needs only when it is met."""

import csv
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from evosynth.common.errors import EvosynthError
from evosynth.common.folders import MANIFEST, Manifest
from evosynth.common.records import read_record
from evosynth.common.types import AnyPath
from evosynth.results import continuum
from evosynth.results.changes import Respeaking, Sweep
from evosynth.results.folder import RECORD, load_result
from evosynth.results.result import FitResult
from evosynth.results.table import TABLE

if TYPE_CHECKING:
    import pandas as pd

    from evosynth.corpus.run import BatchResult
    from evosynth.emergence.rendering import Rendering
    from evosynth.evolution.lab.run import GaRun
    from evosynth.evolution.lab.study import Study


@dataclass(frozen=True)
class StoredMovement:
    """The folder of `motor plan` or `motor speak`, which holds what the model did but not the model."""

    folder: Path
    table: "pd.DataFrame" = field(repr=False)
    """plan.csv, or undershoot.csv."""
    results: dict[str, FitResult]
    """The sounds, by the names of their folders."""


def load(folder: AnyPath) -> Any:
    """Read what a command or `save` wrote, as the result that its function returns.

    folder: of a fitted sound, a sweep, a continuum, a batch, a run or study of the laboratory, an experiment,
        a rendering, a model, or an evaluation. That of a planned movement gives a `StoredMovement`.

    >>> from evosynth import fit, save
    >>> save(fit("man-ah", duration=0.15, jobs=1), "out/ah")
    >>> load("out/ah").duration > 0.1
    True
    """
    folder = Path(folder)
    for names, read in _READERS:
        if all((folder / name).exists() for name in names):
            try:
                return read(folder)
            except (LookupError, ValueError, TypeError, OSError) as error:
                raise EvosynthError(
                    f"{folder} is damaged or incomplete: {str(error).rstrip('.')}."
                ) from error
    cause = (
        "holds no result of evosynth"
        if folder.is_dir()
        else "is not a folder"
        if folder.exists()
        else "does not exist"
    )
    raise EvosynthError(f"{folder} {cause}.")


def _request(folder: Path) -> Any:
    return read_record(folder / MANIFEST, Manifest, newest_format=2).request


def _table(path: Path) -> "pd.DataFrame":
    """Labels such as NA and ids such as 007 stay as they were written."""
    import pandas as pd

    from evosynth.corpus.columns import TEXT_COLUMNS

    texts = dict.fromkeys((*TEXT_COLUMNS, "configuration", "target", "previous", "following"), str)
    return pd.read_csv(path, dtype=texts, keep_default_na=False, na_values=[""])


def _results(folder: Path, names: list[str]) -> tuple[FitResult, ...]:
    if outside := [name for name in names if not (folder / name).resolve().is_relative_to(folder.resolve())]:
        raise EvosynthError(f"{folder} lists {outside[0]}, which lies outside it.")
    return tuple(load_result(folder / name) for name in names)


def _continuum(folder: Path) -> continuum.Continuum:
    from evosynth.results.experiment_files import SPLICED

    if (folder / continuum.RECORD).is_file():
        record = read_record(folder / continuum.RECORD, continuum.Record)
    else:  # as evosynth 0.1.0 wrote it
        stored = _request(folder)
        request, (first, last) = stored["continuum"], stored["continuum"]["ends"]
        record = continuum.Record(
            names=(first[0], last[0]),
            labels=tuple(stored["labels"]),
            space=request["settings"]["space"],
            steps=request["settings"]["steps"],
            request=request,
        )
    names = record.design.names(record.steps)
    spliced = tuple((folder / name / SPLICED).read_bytes() for name in names if record.is_spliced)
    steps = _results(folder, names)
    return continuum.Continuum(
        record.names, record.space, steps, record.request, record.design, record.notes, spliced, record.labels
    )


def _sweep(folder: Path) -> Sweep:
    steps = _results(folder, list(_table(folder / TABLE)["id"]))
    (muscle,) = msgspec.convert(steps[0].settings, Respeaking).changes.set
    return Sweep(muscle, steps)


def _ga_run(folder: Path) -> "GaRun":
    from evosynth.evolution.lab.run import Census, GaRun
    from evosynth.evolution.lab.settings import GaSettings

    result = load_result(folder)
    with (folder / "history.csv").open(encoding="utf-8-sig", newline="") as file:
        history = msgspec.convert(list(csv.DictReader(file)), tuple[Census, ...], strict=False)
    identity = _request(folder)["run"] if (folder / MANIFEST).is_file() else result.seal[:24]
    settings = msgspec.convert(result.settings, GaSettings)
    return GaRun(identity=identity, settings=settings, history=history, result=result)


def _study(folder: Path) -> "Study":
    from evosynth.copysynth.target import Target
    from evosynth.evolution.lab.plan import StudyPlan
    from evosynth.evolution.lab.study import Study

    table = _table(folder / "runs.csv")
    plan = StudyPlan(folder.resolve().name, {}, [], table["seed"].unique().tolist())
    blanks = [Target(name, np.zeros(4)) for name in table["target"].unique()]
    names = StudyPlan("", dict.fromkeys(table["configuration"]), blanks, plan.seeds)  # type: ignore[arg-type]
    runs = [_ga_run(folder / trial.folder) for trial in names.trials]
    targets = {}
    for trial, run in zip(names.trials, runs, strict=True):
        name, result = trial.target.name, run.result
        plan.configurations[trial.configuration] = run.settings
        targets[name] = Target(name, result.target.hertz, measurement=result.measurement)
    plan.targets.extend(targets.values())
    return Study(plan, runs)


def _rendering(folder: Path) -> "Rendering":
    """The folder keeps the prototypes' formants, and not their articulations."""
    from evosynth.copysynth.target import Target
    from evosynth.emergence.bodies import Body, TractTable
    from evosynth.emergence.prototypes import RenderSettings, Script
    from evosynth.emergence.rendering import Recital, RenderedVowel, Rendering, VowelToSay
    from evosynth.emergence.runs import VowelSystem

    request, table, systems = _request(folder), _table(folder / TABLE), {}
    for time, rows in request["render"]:
        formants, shares = np.array(rows, dtype=float).reshape(-1, 4), table["share"][table["time"] == time]
        unknown = np.full((len(formants), 3), np.nan)
        shares = shares.to_numpy() if len(shares) else unknown[:, 0]
        systems[time] = VowelSystem(time, False, unknown, formants, unknown[:, :2], shares)
    results = _results(folder, list(table["id"]))
    labels, moments = request.get("labels", []), list(systems)
    lines = []
    for name, time, row, result in zip(
        table["id"], table["time"], table["vowel"].tolist(), results, strict=True
    ):
        label = labels[moments.index(time)][row] if labels else ""
        lines.append(VowelToSay(name, systems[time], row, label, Target(result.name, result.target.hertz)))
    settings, anatomy = msgspec.convert(request["settings"], RenderSettings), None
    if request.get("body"):
        anatomy = (
            msgspec.convert(request["body"], Body),
            TractTable(np.empty(0), np.empty(0), np.empty(0), np.nan),
        )
    script = Script(f"Run {settings.run}", "encounters", list(systems.values()), labels, anatomy, settings)
    vowels = tuple(
        RenderedVowel(line.id, line.system, line.row, line.label, result)
        for line, result in zip(lines, results, strict=True)
    )
    return Rendering(Recital(script, lines, request["seed"]), vowels)


def _batch(folder: Path) -> "BatchResult":
    import pandas as pd

    from evosynth.corpus.columns import MEASUREMENTS, TRACKS
    from evosynth.corpus.run import BatchResult

    measurements, tracks = (
        _table(folder / name) if (folder / name).is_file() else pd.DataFrame()
        for name in (MEASUREMENTS, TRACKS)
    )
    return BatchResult(_table(folder / TABLE), folder, [], 0, measurements, tracks)


def _movement(folder: Path) -> StoredMovement:
    table = _table(folder / ("plan.csv" if (folder / "plan.csv").is_file() else "undershoot.csv"))
    sounds = {record.parent.name: load_result(record.parent) for record in sorted(folder.glob(f"*/{RECORD}"))}
    return StoredMovement(folder, table, sounds)


def _evaluation(folder: Path) -> object:
    from evosynth.grounding.evaluation import Evaluation

    return read_record(folder / "scores.json", Evaluation)


def _by(reader: str) -> Callable[[Path], object]:
    return lambda folder: resolve_name(f"evosynth.{reader}")(folder)


# The first whose files are all there.
_READERS: list[tuple[tuple[str, ...], Callable[[Path], object]]] = [
    ((RECORD, "history.csv"), _ga_run),
    ((RECORD,), load_result),
    (("continuum.wav",), _continuum),
    (("sweep.wav",), _sweep),
    (("experiment.json",), _by("emergence.store:read_experiment")),
    (("system.wav",), _rendering),
    (("runs.csv", "comparison.csv"), _study),
    (("motor.json",), _by("motor.model:load_motor")),
    (("grounding.json",), _by("grounding.model:load_grounding")),
    (("scores.json",), _evaluation),
    (("plan.csv",), _movement),
    (("undershoot.csv",), _movement),
    ((TABLE,), _batch),
]
