"""The cascade network (Kawato et al. 1990): commands for via-points, by minimum change of command.

The frozen forward model is repeated once for each time step. The via-points' errors are passed back
through it to the commands, which relax under a smoothness constraint whose weight falls in stages.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import optimize, sparse

from evosynth.common.errors import EvosynthError, require_between
from evosynth.common.networks import Array, jax, jnp
from evosynth.common.showing import Showable
from evosynth.common.tables import column_name, read_table
from evosynth.common.types import AnyPath, Floats, Progress, no_progress
from evosynth.motor.model import MotorModel, load_motor
from evosynth.motor.trials import POSITION, channel_columns, columns_with, filled_numbers

SMOOTHNESS = 1e-4
REACHED = 0.05
"""A via-point counts as reached within this share of the range of its articulator's via-points."""
LONGEST = 60.0
_KNOT_SPACING, _TAIL = 0.04, 0.1  # seconds
_STAGES, _ITERATIONS = (30, 1), 250


@dataclass(frozen=True, eq=False)
class ViaPoints:
    """Where the articulators should be, at increasing times after a start from rest."""

    times: Floats  # (points,)
    positions: Floats  # (points, articulators) in the model's order; NaN leaves one free


@dataclass(frozen=True, eq=False)
class Movement:
    """Commands, and what the model does with them."""

    commands: Floats  # (time, muscles) in the units of the EMG
    positions: Floats  # (time, articulators)
    misses: Floats  # (points, articulators) as shares of each articulator's range of via-points
    change: float
    """The integral of the squared rate of change of the commands, each as a share of its full scale."""
    travel: float
    """The sum of their absolute changes, which does not depend on the sample rate."""

    @property
    def worst_miss(self) -> float:
        return float(np.nanmax(self.misses))


@dataclass(frozen=True, eq=False)
class Plan(Showable):
    model: MotorModel
    via_points: ViaPoints
    smoothness: float
    times: Floats
    smooth: Movement
    stepwise: Movement
    """For comparison: one constant command on the way to each via-point, fitted to the same points."""

    def table(self) -> pd.DataFrame:
        """The smooth commands and their trajectories, under the column names of a training table."""
        columns = ["time", *channel_columns(self.model.muscles, self.model.articulators)]
        return pd.DataFrame(
            np.column_stack([self.times, self.smooth.commands, self.smooth.positions]), columns=columns
        )


def read_via_points(path: AnyPath, model: MotorModel) -> ViaPoints:
    """Read a table with `time` and any of the model's `pos_<articulator>` columns."""
    table = read_table(
        path,
        is_header=lambda names: "time" in names and any(name.startswith(POSITION) for name in names),
        needs=f"the columns time and {POSITION}{model.articulators[0]}",
    )
    times = filled_numbers(table, "time")
    positions = np.full((len(times), len(model.articulators)), np.nan)
    known = [column_name(name) for name in model.articulators]
    for name, column in columns_with(table, POSITION).items():
        if column_name(name) not in known:
            raise EvosynthError(
                f"{path} has {column}, but the model knows only {', '.join(model.articulators)}."
            )
        positions[:, known.index(column_name(name))] = table.numbers(column)
    order = np.argsort(times, kind="stable")
    for row in order[(np.diff(times[order], prepend=0) <= 0) | (times[order] > LONGEST)][:1]:
        raise table.fault(
            table.cells.index[row],
            f"each time must be different, above 0 and at most {LONGEST:g} s, unlike {times[row]:g}",
        )
    if np.isnan(positions).all():
        raise EvosynthError(f"{path} gives no position to pass through.")
    return ViaPoints(times[order], positions[order])


def plan_movement(
    model: MotorModel | AnyPath,
    via_points: ViaPoints | AnyPath,
    *,
    smoothness: float = SMOOTHNESS,
    confined: bool = False,
    progress: Progress = no_progress,
) -> Plan:
    """Find smooth commands, between zero and the highest EMG in training, that pass through via-points.

    More `smoothness` gives up accuracy for it. `confined` also keeps each articulator within the range of
    its via-points, from the first of them on. Nothing is written; see `save_plan`.
    """
    require_between("smoothness", smoothness, 1e-8, 100)
    model = load_motor(model)
    points = via_points if isinstance(via_points, ViaPoints) else read_via_points(via_points, model)
    if (
        points.positions.shape != (len(points.times), len(model.articulators))
        or np.isnan(points.positions).all()
    ):
        raise EvosynthError(f"The via-points need a row for each time and {len(model.articulators)} columns.")
    if not (np.diff(points.times, prepend=0) > 0).all() or points.times[-1] > LONGEST:
        raise EvosynthError(f"The via-points' times must rise from above 0 to at most {LONGEST:g} s.")
    cascade = _Cascade(model, points, confined)
    times = cascade.times
    knots = np.linspace(0, times[-1], 2 + int(times[-1] / max(_KNOT_SPACING, times[1])))
    segments = np.searchsorted(points.times[:-1], times, side="right")
    steps = sparse.csr_array(
        (np.ones(len(times)), (np.arange(len(times)), segments)), (len(times), len(points.times))
    )
    progress("Planning", 0, 2)
    smooth = cascade.relax(_interpolation(times, knots), [stage * smoothness for stage in _STAGES])
    progress("Planning", 1, 2)
    stepwise = cascade.relax(steps, [SMOOTHNESS / 10])
    return Plan(model, points, smoothness, times, smooth, stepwise)


def _interpolation(times: Floats, knots: Floats) -> sparse.csr_array:
    """The (times, knots) matrix of linear interpolation."""
    place = np.interp(times, knots, np.arange(len(knots)))
    before = np.minimum(place.astype(int), len(knots) - 2)
    rows, shares = np.tile(np.arange(len(times)), 2), np.append(1 + before - place, place - before)
    return sparse.csr_array((shares, (rows, np.append(before, before + 1))), (len(times), len(knots)))


class _Cascade:
    """Commands are shares of each muscle's full scale here."""

    def __init__(self, model: MotorModel, points: ViaPoints, confined: bool) -> None:
        self.model, self.points, self.rate = model, points, model.record.rate
        self.times = np.arange(2 + int((points.times[-1] + _TAIL) * self.rate)) / self.rate
        self.full, self.start = model.emg_levels("full"), model.resting()[:, -1]
        self.rest = model.emg_levels("rest") / self.full
        self.sampling = _interpolation(points.times, self.times)
        self.low, self.high = np.fmin.reduce(points.positions), np.fmax.reduce(points.positions)
        self.ranges = np.where(self.high > self.low, self.high - self.low, model.position_levels("spread"))
        self.walls = (confined * (self.times >= points.times[0]) * 20 / self.rate)[:, None]
        self.forward: Callable[[Array], Array] = jax.jit(lambda commands: jax.vjp(self._positions, commands))
        self.backward = jax.jit(lambda pullback, errors: pullback(errors)[0])

    def _positions(self, commands: Array) -> Array:
        emg = jnp.concatenate([self.rest[None], commands]) * self.full
        return self.model.positions(self.model.run(self.start, emg[:, None]))[1:, 0]

    def _changes(self, commands: Floats) -> Floats:
        return np.diff(commands, axis=0, prepend=self.rest[None])

    def _cost(self, commands: Floats, smoothness: float) -> tuple[float, Floats]:
        positions, pullback = self.forward(commands.astype(np.float32))
        positions = np.asarray(positions, float)
        misses = np.nan_to_num(self.sampling @ positions - self.points.positions) / self.ranges
        beyond = np.nan_to_num(positions - np.clip(positions, self.low, self.high)) / self.ranges
        errors = 2 * (self.sampling.T @ misses + self.walls * beyond) / self.ranges
        changes, weight = self._changes(commands), smoothness * self.rate
        slope = np.asarray(self.backward(pullback, errors.astype(np.float32)), float)
        slope -= 2 * weight * np.diff(changes, axis=0, append=0)
        return float((misses**2).sum() + (self.walls * beyond**2).sum() + weight * (changes**2).sum()), slope

    def relax(self, basis: sparse.csr_array, schedule: list[float]) -> Movement:
        """Descend on commands of the form `basis @ levels`, once for each weight of smoothness."""
        shape = basis.shape[1], len(self.full)

        def cost(levels: Floats, smoothness: float) -> tuple[float, Floats]:
            value, slope = self._cost(basis @ levels.reshape(shape), smoothness)
            return value, (basis.T @ slope).ravel()

        levels = np.tile(self.model.emg_levels("mean") / self.full, shape[0]).clip(0, 1)
        for smoothness in schedule:
            levels = optimize.minimize(
                cost,
                levels,
                (smoothness,),
                "L-BFGS-B",
                True,
                bounds=optimize.Bounds(0, 1),
                options={"maxiter": _ITERATIONS, "ftol": 1e-9},
            ).x
        commands = np.maximum(basis @ levels.reshape(shape), 0)
        positions, changes = (
            np.asarray(self.forward(commands.astype(np.float32))[0], float),
            self._changes(commands),
        )
        return Movement(
            commands * self.full,
            positions,
            np.abs(self.sampling @ positions - self.points.positions) / self.ranges,
            float(self.rate * (changes**2).sum()),
            float(np.abs(changes).sum()),
        )
