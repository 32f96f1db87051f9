"""Training the forward model, and scoring it on the trials that each fold held out."""

from pathlib import Path

import numpy as np

from evosynth.common.networks import jax, thread_map
from evosynth.common.types import AnyPath, Floats, Progress, no_progress
from evosynth.common.workers import job_count
from evosynth.motor.learning import Lesson, learn
from evosynth.motor.model import (
    ExplainedVariance,
    HeldOut,
    MotorModel,
    MotorRecord,
    MotorSettings,
    Scores,
    pace_of,
)
from evosynth.motor.network import Perceptron, run_committee, select, stack, with_history
from evosynth.motor.plant import SIMULATED, simulate_plant
from evosynth.motor.signals import Signals, prepare
from evosynth.motor.trials import Trials, read_trials

_RATES = {"rollout": 70.0, "one-step": 200.0}
_BLOCK, _SIDE_BY_SIDE = 256, 16  # samples and trials in one compiled run
_DEFAULTS = MotorSettings()
_run = jax.jit(run_committee)


def find_trials(table: Trials | AnyPath) -> Trials:
    """Read a table, or make the trials of the simulated plant for the name "simulated"."""
    if isinstance(table, Trials):
        return table
    return simulate_plant() if str(table) == SIMULATED and not Path(table).is_file() else read_trials(table)


def train_motor(
    table: Trials | AnyPath,
    settings: MotorSettings = _DEFAULTS,
    *,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> MotorModel:
    """Learn how EMG moves the articulators. Nothing is written; see `save_motor`.

    Each fold holds out a block of consecutive trials, because neighbours in a session are alike.
    A trial is scored only by the networks that never saw it.
    """
    trials, folds = find_trials(table), settings.folds
    signals = prepare(trials, rate=_RATES[settings.method], folds=folds)
    drives = [with_history(emg, settings.span(signals.rate)) for emg in signals.emg]
    pace, count = pace_of(signals.articulators, signals.rate), len(signals.articulators)
    observed = [states[:, :count] for states in signals.states]

    blocks = [slice(len(drives) * k // folds, len(drives) * (k + 1) // folds) for k in range(folds)]

    def train_fold(fold: int) -> Perceptron:
        kept = np.delete(np.arange(len(drives)), blocks[fold])
        lesson = Lesson(
            np.vstack([signals.states[index] for index in kept]),
            np.vstack([drives[index] for index in kept]),
            np.array([len(drives[index]) for index in kept]),
            pace,
            signals.rate,
        )
        return learn(lesson, settings, np.random.default_rng([settings.seed, fold]))

    members: list[Perceptron] = []
    guesses: list[list[Floats]] = [[np.empty(0)] * len(drives) for _ in range(4)]
    network, linear, average, shuffled = guesses
    others = [np.resize(drives[index - len(drives) // 2], drive.shape) for index, drive in enumerate(drives)]
    progress("Training", 0, folds)
    for fold, committee in enumerate(thread_map(train_fold, range(folds), jobs=job_count(jobs))):
        held = blocks[fold]
        runs = _run_free(committee, signals.states[held], drives[held], pace)
        network[held] = [run[:-1].mean(axis=0) for run in runs]
        linear[held] = [run[-1] for run in runs]
        runs = _run_free(committee, signals.states[held], others[held], pace)
        shuffled[held] = [run[:-1].mean(axis=0) for run in runs]
        mean = _mean_trajectory(observed, held)
        average[held] = [mean[: len(positions)] for positions in observed[held]]
        members += [select(committee, member) for member in range(settings.members)]
        progress("Training", fold + 1, folds)

    record = MotorRecord(
        source=Path(trials.name).name,
        data=trials.digest,
        simulated=trials.simulated,
        trials=len(trials.trials),
        rate=signals.rate,
        muscles=signals.muscles,
        articulators=signals.articulators,
        settings=settings,
        scores=Scores(*(_score(signals, observed, guess, blocks) for guess in guesses)),
    )
    centre, spread = np.array([(each.mean, each.spread) for each in signals.articulators]).T
    held_out = [
        HeldOut(name, centre + spread * truth, centre + spread * guess)
        for name, truth, guess in zip(signals.names, observed, network, strict=True)
    ]
    return MotorModel(record, stack(members), tuple(held_out))


def _run_free(
    committee: Perceptron, states: list[Floats], drives: list[Floats], pace: Floats
) -> list[Floats]:
    """(members, time, articulators) for each trial, from nothing but its first state and its EMG."""
    runs = []
    for first in range(0, len(drives), _SIDE_BY_SIDE):
        group = drives[first : first + _SIDE_BY_SIDE]
        padded = np.zeros((max(map(len, group)) + _BLOCK + 1, _SIDE_BY_SIDE, group[0].shape[1]), np.float32)
        state = np.zeros((len(committee.out), _SIDE_BY_SIDE, len(pace)), np.float32)
        for place, drive in enumerate(group):
            padded[: len(drive), place], state[:, place] = drive, states[first + place][0]
        blocks = []
        for start in range(0, max(map(len, group)), _BLOCK):
            block = np.asarray(_run(committee, state, padded[start : start + _BLOCK + 1], pace))
            blocks.append(block[:, :-1, :, : len(pace) // 2])
            state = block[:, -1]
        whole = np.concatenate(blocks, axis=1)
        runs += [whole[:, : len(drive), place] for place, drive in enumerate(group)]
    return runs


def _mean_trajectory(observed: list[Floats], held: slice) -> Floats:
    """The mean of a fold's training trials at each time from their start."""
    sums = np.zeros((max(map(len, observed)), observed[0].shape[1]))
    counts = np.zeros((len(sums), 1))
    for positions in observed[: held.start] + observed[held.stop :]:
        sums[: len(positions)] += positions
        counts[: len(positions)] += 1
    return sums / np.maximum(counts, 1)


def _score(
    signals: Signals, observed: list[Floats], guessed: list[Floats], blocks: list[slice]
) -> ExplainedVariance:
    table = np.empty((len(blocks), len(signals.articulators)))
    for fold, held in enumerate(blocks):
        truth, guess = np.vstack(observed[held]), np.vstack(guessed[held])
        table[fold] = 1 - ((truth - guess) ** 2).mean(axis=0) / (truth.var(axis=0) + 1e-12)
    names = [articulator.name for articulator in signals.articulators]
    by_articulator = dict(zip(names, table.mean(axis=0).tolist(), strict=True))
    return ExplainedVariance(float(table.mean()), by_articulator, table.mean(axis=1).tolist())
