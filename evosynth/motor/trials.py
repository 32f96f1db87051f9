"""Recorded trials: EMG and articulator positions, sampled evenly."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evosynth.common.errors import EvosynthError
from evosynth.common.tables import Table, read_table
from evosynth.common.types import AnyPath, Floats, Integers

EMG, POSITION = "emg_", "pos_"
FEWEST_SAMPLES = 20
LOWEST_RATE, HIGHEST_RATE = 10.0, 100_000.0
_JITTER = 0.25  # of a sample; rounded times stay within this


@dataclass(frozen=True, eq=False)
class Trial:
    name: str
    emg: Floats  # (samples, muscles)
    positions: Floats  # (samples, articulators)


@dataclass(frozen=True, eq=False)
class Trials:
    """Trials at one sample rate, in any units."""

    name: str
    rate: float
    muscles: tuple[str, ...]
    articulators: tuple[str, ...]
    trials: tuple[Trial, ...]
    simulated: bool = False

    @property
    def digest(self) -> str:
        """Identifies the data, wherever they came from."""
        digest = hashlib.sha256(repr((self.rate, self.muscles, self.articulators)).encode())
        for trial in self.trials:
            digest.update(np.hstack([trial.emg, trial.positions]).tobytes())
        return digest.hexdigest()

    def table(self) -> pd.DataFrame:
        """The rows that `read_trials` reads."""
        columns = channel_columns(self.muscles, self.articulators)
        frames = []
        for trial in self.trials:
            frame = pd.DataFrame(np.hstack([trial.emg, trial.positions]), columns=columns)
            frame.insert(0, "time", (np.arange(len(frame)) / self.rate).round(9))
            frame.insert(0, "trial", trial.name)
            frames.append(frame.assign(simulated="yes") if self.simulated else frame)
        return pd.concat(frames)


def channel_columns(muscles: tuple[str, ...], articulators: tuple[str, ...]) -> list[str]:
    return [EMG + name for name in muscles] + [POSITION + name for name in articulators]


def columns_with(table: Table, prefix: str) -> dict[str, str]:
    """The columns that start with `prefix`, by the rest of their name as it was typed."""
    return {
        table.headers[column][len(prefix) :].strip(): column
        for column in table.cells.columns
        if column.startswith(prefix) and column != prefix
    }


def filled_numbers(table: Table, column: str) -> Floats:
    values = table.numbers(column)
    for row in np.flatnonzero(np.isnan(values))[:1]:
        raise table.fault(table.cells.index[row], f"{column} has no value, and gaps cannot be bridged")
    return values


def read_trials(path: AnyPath) -> Trials:
    """Read a table with the columns `trial`, `time`, `emg_<muscle>`… and `pos_<articulator>`…"""
    table = read_table(
        path,
        is_header=lambda names: len(names & {"trial", "time"}) + _channel_count(names) >= 2,
        needs="the columns trial, time, emg_<muscle> and pos_<articulator>",
    )
    muscles, articulators = columns_with(table, EMG), columns_with(table, POSITION)
    present = {name: name in table.cells for name in ("trial", "time")}
    for name, found in (present | {"emg_<muscle>": muscles, "pos_<articulator>": articulators}).items():
        if not found:
            raise EvosynthError(f"{table.path} has no column {name}.")
    for line in table.cells.index[table.cells["trial"] == ""][:1]:
        raise table.fault(line, "trial has no value")
    times = filled_numbers(table, "time")
    emg, positions = (
        np.column_stack([filled_numbers(table, column) for column in columns.values()])
        for columns in (muscles, articulators)
    )
    groups = table.cells.groupby("trial", sort=False).indices
    rows = {
        str(name): np.asarray(group)[np.argsort(times[group], kind="stable")]
        for name, group in groups.items()
    }
    rate = _common_rate(table, times, rows)
    trials = tuple(Trial(name, emg[group], positions[group]) for name, group in rows.items())
    is_simulated = "simulated" in table.cells and table.cells["simulated"].iloc[0].lower() == "yes"
    return Trials(str(table.path), rate, tuple(muscles), tuple(articulators), trials, is_simulated)


def _channel_count(names: set[str]) -> int:
    return sum(name.startswith((EMG, POSITION)) for name in names)


def _common_rate(table: Table, times: Floats, rows: dict[str, Integers]) -> float:
    """Refuse a gap, a repeat, a drifting clock, or a trial with a rate of its own."""
    lines, periods = table.cells.index, {}
    for name, group in rows.items():
        if len(group) < FEWEST_SAMPLES:
            raise table.fault(
                lines[group[0]], f"trial {name} has {len(group)} samples, and needs {FEWEST_SAMPLES}"
            )
        clock = times[group]
        steps, period = np.diff(clock), np.ptp(clock) / (len(clock) - 1)
        usual = np.median(steps)
        # Times rounded to milliseconds step by 1 and 2 ms at 725 Hz, yet stay near an even clock.
        drift = np.abs(clock - np.linspace(clock[0], clock[-1], len(clock)))
        rounding = next((10.0**-k for k in range(2, 7) if np.allclose(clock, clock.round(k), 0, 1e-9)), 0)
        slack = _JITTER * period + (rounding if rounding < 0.8 * period else 0)
        for step in np.flatnonzero((steps == 0) | (np.abs(steps - usual) > slack))[:1]:
            cause = (
                f"has the time {clock[step]:.10g} s twice"
                if steps[step] == 0
                else f"goes from {clock[step]:.10g} to {clock[step + 1]:.10g} s, "
                f"but its samples are otherwise {usual:.4g} s apart"
            )
            raise table.fault(lines[group[step + 1]], f"trial {name} {cause}")
        if drift.max() > slack + _JITTER * period:
            worst = drift.argmax()
            raise table.fault(
                lines[group[worst]], f"trial {name} is sampled unevenly around {clock[worst]:.10g} s"
            )
        periods[name] = period
    common = float(np.median(list(periods.values())))
    for name, period in periods.items():
        if abs(period / common - 1) > 0.01 + _JITTER / len(rows[name]):
            raise table.fault(
                lines[rows[name][0]],
                f"trial {name} is sampled at {1 / period:.4g} Hz and others at {1 / common:.4g} Hz",
            )
    if not LOWEST_RATE <= round(1 / common, 3) <= HIGHEST_RATE:
        raise EvosynthError(f"{table.path} has a sample every {common:.4g} s; time must be in seconds.")
    return round(1 / common, 6)
