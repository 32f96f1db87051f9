"""An experiment on disk: `experiment.json` for the plan and the measures, `systems.npz` for the arrays."""

import zipfile
import zlib
from collections import defaultdict
from pathlib import Path

import msgspec
import numpy as np

from evosynth import __version__
from evosynth.common.errors import EvosynthError
from evosynth.common.records import read_record, to_json
from evosynth.common.types import AnyPath, Floats, Integers
from evosynth.emergence.experiment import Experiment, Plan
from evosynth.emergence.runs import COLUMNS, Cloud, Measures, Run

RECORD, ARRAYS = "experiment.json", "systems.npz"


class _Record(msgspec.Struct, frozen=True, kw_only=True):
    format: int = 1
    version: str = __version__
    plan: Plan
    measures: list[Measures]


def store_experiment(experiment: Experiment, folder: Path) -> None:
    """Write the two files into a folder that exists."""
    runs = experiment.runs
    clouds = [(number, cloud) for number, run in enumerate(runs) for cloud in run.clouds]
    record = _Record(plan=experiment.plan, measures=[run.measures for run in runs])
    (folder / RECORD).write_bytes(to_json(record))
    np.savez(
        folder / ARRAYS,
        extents=np.array([(len(run.systems), len(run.vowels), len(run.history)) for run in runs], np.int32),
        systems=np.concatenate([run.systems for run in runs]),
        vowels=np.concatenate([run.vowels for run in runs]),
        history=np.concatenate([run.history for run in runs]),
        clouds=np.array(
            [(run, cloud.time, cloud.agent, len(cloud.points)) for run, cloud in clouds], np.int32
        ),
        cloud_points=np.concatenate([cloud.points for _, cloud in clouds]),
    )


def _split(rows: Floats, lengths: Integers) -> list[Floats]:
    if rows.ndim != 2 or lengths.min() < 0 or lengths.sum() != len(rows):
        raise ValueError
    return np.split(rows, np.cumsum(lengths)[:-1])


def _read_runs(path: Path, record: _Record) -> list[Run]:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        index, clouds = arrays["clouds"], defaultdict(list)
        for (run, time, agent, _), points in zip(
            index.tolist(), _split(arrays["cloud_points"], index[:, 3]), strict=True
        ):
            clouds[run].append(Cloud(time, agent, points))
        parts = [
            _split(arrays[name], lengths)
            for name, lengths in zip(("systems", "vowels", "history"), arrays["extents"].T, strict=True)
        ]
    plan, runs = record.plan, []
    if len(record.measures) != len(plan.conditions) * plan.repeats:
        raise ValueError
    for number, (measures, systems, vowels, history) in enumerate(zip(record.measures, *parts, strict=True)):
        settings = plan.conditions[number // plan.repeats]
        if len(systems) <= settings.agents or vowels.shape != (systems[:, 1].sum(), COLUMNS):
            raise ValueError
        runs.append(Run(settings, measures, history, vowels, systems.astype(np.int32), tuple(clouds[number])))
    return runs


def read_experiment(folder: AnyPath) -> Experiment:
    """Open the output folder of `evosynth emerge`.

    For example, `read_experiment("out/imitation").run(0).shared.formants` is an (n, 4) array in hertz.
    """
    folder = Path(folder)
    if not (folder / RECORD).is_file():
        raise EvosynthError(f"{folder} is not a folder written by evosynth emerge: it has no {RECORD}.")
    record = read_record(folder / RECORD, _Record)
    try:
        return Experiment(record.plan, _read_runs(folder / ARRAYS, record))
    except OSError as error:
        raise EvosynthError(f"{folder / ARRAYS} cannot be read: {error.strerror or error}.") from error
    except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise EvosynthError(f"{folder / ARRAYS} is damaged or does not belong to its {RECORD}.") from error
