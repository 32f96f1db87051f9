"""An experiment on disk: `experiment.json` for the design and the measures, `systems.npz` for the arrays."""

from collections import defaultdict
from pathlib import Path

import msgspec
import numpy as np

from evosynth import __version__
from evosynth.common.errors import EvosynthError
from evosynth.common.records import read_record, to_json
from evosynth.common.types import AnyPath, Floats, Integers
from evosynth.emergence.design import Design
from evosynth.emergence.experiment import Experiment
from evosynth.emergence.measured import labels_of
from evosynth.emergence.runs import COLUMNS, Cloud, Measures, Run
from evosynth.emergence.table_cache import DAMAGE, arrays_to_tables, tables_to_arrays
from evosynth.emergence.tracing import TRACE_FIELDS

RECORD, ARRAYS = "experiment.json", "systems.npz"
_FORMAT = 2


class _Record(msgspec.Struct, frozen=True, kw_only=True):
    format: int = _FORMAT
    version: str = __version__
    design: Design = msgspec.field(name="plan")
    measures: list[Measures]


def store_experiment(experiment: Experiment, folder: Path) -> None:
    """Write the two files into a folder that exists."""
    runs = experiment.runs
    clouds = [(number, cloud) for number, run in enumerate(runs) for cloud in run.clouds]
    record = _Record(design=experiment.design, measures=[run.measures for run in runs])
    (folder / RECORD).write_bytes(to_json(record))
    optional = tables_to_arrays(experiment.tables) if experiment.tables else {}
    if traces := [run.traces for run in runs if run.traces is not None]:
        optional["traces"] = np.concatenate(traces)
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
        **optional,  # type: ignore[arg-type]
    )


def _split(rows: Floats, lengths: Integers) -> list[Floats]:
    if rows.ndim != 2 or lengths.min() < 0 or lengths.sum() != len(rows):
        raise ValueError
    return np.split(rows, np.cumsum(lengths)[:-1])


def _read_arrays(path: Path, record: _Record) -> Experiment:
    design = msgspec.structs.replace(
        record.design, conditions=tuple(each.resolved() for each in record.design.conditions)
    )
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
        tables = arrays_to_tables(arrays) if design.bodies else ()
        traces = arrays["traces"] if design.talkers else None
    cast = [body for condition in range(len(design.conditions)) for body in design.cast(condition)]
    if len(record.measures) != len(design.conditions) * design.repeats or {*cast} != {*range(len(tables))}:
        raise ValueError
    runs = []
    for number, (measures, systems, vowels, history) in enumerate(zip(record.measures, *parts, strict=True)):
        condition, own = number // design.repeats, None
        settings = design.conditions[condition]
        if record.format == 1:  # It had no bodies.
            systems = np.pad(systems, ((0, 0), (0, 1)))
        snapshots, bodies = len(systems) - settings.agents, range(max(len(design.cast(condition)), 1))
        if (
            snapshots <= 0
            or vowels.shape != (systems[:, 1].sum(), COLUMNS)
            or not {*systems[:, 2]} <= {*bodies}
        ):
            raise ValueError
        if traces is not None:
            own, traces = traces[:snapshots], traces[snapshots:]
            if own.shape != (snapshots, len(labels_of(design.talkers)), TRACE_FIELDS):
                raise ValueError
        runs.append(
            Run(settings, measures, history, vowels, systems.astype(np.int32), tuple(clouds[number]), own)
        )
    return Experiment(design, runs, tables)


def read_experiment(folder: AnyPath) -> Experiment:
    """Open the output folder of `evosynth emerge`.

    For example, `read_experiment("out/imitation").run(0).shared.formants` is an (n, 4) array in hertz.
    """
    folder = Path(folder)
    if not (folder / RECORD).is_file():
        raise EvosynthError(f"{folder} is not a folder written by evosynth emerge: it has no {RECORD}.")
    record = read_record(folder / RECORD, _Record, newest_format=_FORMAT)
    try:
        return _read_arrays(folder / ARRAYS, record)
    except OSError as error:
        raise EvosynthError(f"{folder / ARRAYS} cannot be read: {error.strerror or error}.") from error
    except DAMAGE as error:
        raise EvosynthError(f"{folder / ARRAYS} is damaged or does not belong to its {RECORD}.") from error
