"""The forward model on real lip EMG and on simulated plants, its plans, and undershoot in Praat's sound.

    python benchmarks/motor.py DATA [--parts lip plants speech]

DATA holds lip_emg/EMG.dat and lip_emg/LipPos.dat (Malfait & Ramsay 2003).
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from yardstick import render_seconds

from evosynth.motor.model import MotorSettings
from evosynth.motor.planning import ViaPoints, plan_movement
from evosynth.motor.plant import ARTICULATORS, simulate_plant
from evosynth.motor.probing import probe_motor
from evosynth.motor.speaking import speak_plan
from evosynth.motor.training import train_motor
from evosynth.motor.trials import Trial, Trials

PLANTS = (
    {"a": (1.0, 0.24)},
    {"a": (3.0, 0.15), "b": (1.5, 0.6)},
    {"a": (1.0, 0.24), "b": (2.0, 0.24), "c": (2.7, 0.35)},
    ARTICULATORS,
)
"""The settings were chosen on the last, with another seed."""
VOWELS = ("man-iy", "man-aa", "man-uw", "man-aa", "man-iy")


def lip_trials(data):
    emg, positions = (np.loadtxt(data / "lip_emg" / name).T for name in ("EMG.dat", "LipPos.dat"))
    trials = [Trial(str(k), emg[k, :, None], positions[k, :, None]) for k in range(len(emg))]
    return Trials("lip_emg", 500 / 0.69, ("depressor",), ("lower_lip",), tuple(trials))


def train(label, trials, render, **settings):
    start = time.process_time()
    model = train_motor(trials, MotorSettings(**settings), jobs=1)
    seconds = time.process_time() - start
    scores = ", ".join(f"{name} {score.mean:.3f}" for name, score in model.record.scores.labelled().items())
    print(f"{label}: {scores}; {seconds:.1f} CPU s, {seconds / render:.0f} renders", flush=True)
    return model


def lip(data, render):
    trials = lip_trials(data)
    for seed in range(3):
        model = train(f"lip, seed {seed}", trials, render, seed=seed)
        print("  by fold", np.round(model.record.scores.network.by_fold, 2))
    train("lip, one-step", trials, render, method="one-step")
    order = np.random.default_rng(0).permutation(len(trials.trials))
    mixed = [replace(trial, emg=trials.trials[k].emg) for trial, k in zip(trials.trials, order, strict=True)]
    train("lip, trained on EMG shuffled among trials", replace(trials, trials=tuple(mixed)), render)


def release(model, plant):
    for (frequency, damping), found in zip(
        plant.values(), probe_motor(model).articulators.values(), strict=True
    ):
        errors = found.frequency / frequency - 1, found.damping / damping - 1
        print(f"  {frequency} Hz, {damping}: frequency {errors[0]:+.1%}, damping {errors[1]:+.1%}")


def plants(render):
    for seed, plant in enumerate(PLANTS, start=1):
        model = train(f"plant {seed}", simulate_plant(plant, seed=seed), render)
        release(model, plant)
        # Eight targets on alternate sides of rest, 0.4 s apart.
        sides = (-1) ** np.arange(8)[:, None] * np.random.default_rng(seed).uniform(0.3, 1.2, (8, len(plant)))
        points = ViaPoints(0.6 + 0.4 * np.arange(8), sides * model.position_levels("spread"))
        plan = plan_movement(model, points)
        for name, each in (("smooth", plan.smooth), ("stepwise", plan.stepwise)):
            print(f"  {name}: miss {each.worst_miss:.2%}, change {each.change:.3g}, travel {each.travel:.3g}")
    release(
        train("plant 1, one-step", simulate_plant(PLANTS[0], seed=1), render, method="one-step"), PLANTS[0]
    )
    return model


def speech(model):
    for each in speak_plan(model, VOWELS, rates=(2, 4, 6, 8), jobs=1).utterances:
        barks, breaks = each.undershoot, each.result.tracks.breaks
        print(
            f"{each.rate:g} a second: undershoot {barks.round(2)}, mean {barks.mean():.2f} Bark; "
            f"the plan's worst miss {each.plan.smooth.worst_miss:.1%}; {breaks} voice breaks"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parts = ("lip", "plants", "speech")
    parser.add_argument("--parts", nargs="+", default=parts, choices=parts)
    arguments, render = parser.parse_args(), render_seconds(1)
    if "lip" in arguments.parts:
        lip(arguments.data, render)
    model = plants(render) if "plants" in arguments.parts else None
    if "speech" in arguments.parts:
        speech(model or train_motor(simulate_plant(seed=len(PLANTS))))


if __name__ == "__main__":
    main()
