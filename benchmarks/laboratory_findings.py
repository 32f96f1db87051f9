"""Whether each finding of Drayton and Miranda holds over 15 seeds, and how `fit` does on the same vowel.

Usage: python benchmarks/laboratory_findings.py FOLDER [--jobs N]
The study's results go into FOLDER, and a second call reuses its runs.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from yardstick import render_seconds

import evosynth
from evosynth.evolution.lab.fitness import frequency_error
from evosynth.evolution.lab.settings import GaSettings
from evosynth.evolution.lab.study import study
from evosynth.evolution.lab.tables import geometric_interval, history_table
from evosynth.report.study import save_study
from evosynth.report.study_words import interval_text


def report_ratio(claim, smaller, larger):
    """A claim holds if the whole interval of the ratio, paired by seed, lies below 1."""
    centre, low, high = geometric_interval(smaller / larger)
    verdict = "holds" if high < 1 else "is reversed" if low > 1 else "is not shown"
    wins = f"{(smaller < larger).sum()} of {len(smaller)} seeds"
    print(f"{claim}: ratio {interval_text(centre, low, high)}, {wins}: {verdict}")


def report_findings(history):
    def by_seed(experiment, column):
        rows = history[history["configuration"] == f"paper-{experiment}"]
        return rows.pivot(index="seed", columns="generation", values=column).to_numpy()

    mean, best, diversity = (
        {number: by_seed(number, column) for number in (1, 2, 3)} for column in ("mean", "best", "diversity")
    )
    for number in (1, 2, 3):
        late = mean[number][:, 41:].mean(axis=1)
        report_ratio(f"{number}: mean of generations 41–50 below generation 0", late, mean[number][:, 0])
        report_ratio(f"{number}: ... and below generations 6–15", late, mean[number][:, 6:16].mean(axis=1))
    for generation in (5, 10):
        report_ratio(
            f"mean of 2 below 1 in generation {generation}", mean[2][:, generation], mean[1][:, generation]
        )
    for number in (1, 2, 3):
        left = diversity[number][:, -1] / diversity[number][:, 0]
        print(
            f"{number}: diversity left: median {np.median(left):.1%}, {left.min():.1%} to {left.max():.1%};",
            f"lowest error reached in generation {np.median(best[number].argmin(axis=1)):.0f} (median);",
            f"{np.median(by_seed(number, 'distinct')[:, -1]):.0f} different individuals at the end (median)",
        )
    for better, worse in ((3, 1), (3, 2), (2, 1)):
        report_ratio(f"best of {better} below {worse}", best[better].min(axis=1), best[worse].min(axis=1))


def report_results(name, results, note=""):
    """What Praat made of each winner."""
    errors = [frequency_error(each.achieved.hertz, each.target.hertz, GaSettings()) for each in results]
    percent = [100 * (1 if each.error is None else each.error) for each in results]
    semitones = np.array([12 * np.log2(each.achieved.hertz[0] / each.target.f0) for each in results])
    print(
        f"{name}: {interval_text(*geometric_interval(errors))} Hz; F1–F3 {np.median(percent):.2f}% (median);",
        f"voiced {np.isfinite(semitones).sum()}; F0 within a semitone {(np.abs(semitones) <= 1).sum()};",
        f"rough {sum('rough' in each.reason for each in results)};",
        f"matched {sum(each.status == 'matched' for each in results)} of {len(results)};",
        f"{np.median([each.syntheses for each in results]):.0f} syntheses (median); {note}",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    done = study("paper", jobs=arguments.jobs, checkpoints=arguments.folder / "checkpoints")
    save_study(done, arguments.folder)
    report_findings(history_table(done))
    for name, settings in done.plan.configurations.items():
        runs = [run for run in done.runs if run.settings == settings]
        searched = interval_text(*geometric_interval([run.best for run in runs]))
        report_results(name, [run.result for run in runs], f"{searched} Hz in the search")
    render, (target,) = render_seconds(), done.plan.targets
    for speaker in ("male", "auto"):
        start = time.process_time()
        fits = [evosynth.fit(target, speaker=speaker, seed=seed, jobs=1) for seed in done.plan.seeds]
        cost = (time.process_time() - start) / len(fits) / render
        report_results(f"fit --speaker {speaker}", fits, f"{cost:.1f} renders each")


if __name__ == "__main__":
    main()
