"""Time every command and its Python function, on a usual input and on one ten times its size.

Wall time on all cores, in renders. "Cold" is the usual input with empty caches. The command includes
imports and writing; the function is called in a process that has already made the usual call once.
Memory is the peak of the largest process. The inputs are made here, from a seed that nothing was tuned to.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import soundfile
from yardstick import render_seconds

from evosynth.copysynth.target import published_means


class Case(NamedTuple):
    """{n} stands for the size, {out} for a new folder and {kept} for one that later cases read."""

    command: str
    function: str
    unit: str
    sizes: tuple[int, ...]


CASES = {
    "--help": Case("--help", "", "", (1,)),
    "measure": Case("measure vowel-{n}.wav", "measure('vowel-{n}.wav')", "ms", (300, 3000)),
    "fit": Case("fit vowel-{n}.wav --out {kept}", "fit('vowel-{n}.wav')", "ms", (300, 3000)),
    "ga": Case(
        "ga man-eh --generations {n} --out {out}", "ga('man-eh', generations={n})", "generations", (3, 30)
    ),
    "study": Case("study study-{n}.toml --out {out}", "study('study-{n}.toml')", "runs", (2, 20)),
    "batch": Case("batch tokens-{n}.csv --out {out}", "batch('tokens-{n}.csv', '{out}')", "tokens", (6, 60)),
    "batch --measure-only": Case(
        "batch tokens-{n}.csv --measure-only --out {out}",
        "batch('tokens-{n}.csv', '{out}', measure_only=True)",
        "tokens",
        (100, 1000),
    ),
    "emerge imitation": Case(
        "emerge imitation --games {n} --out {kept}", "emerge(Imitation(games={n}))", "games", (2000, 20000)
    ),
    "emerge neural": Case(
        "emerge neural --interactions {n} --out {out}",
        "emerge(Neural(interactions={n}))",
        "interactions",
        (20000, 200000),
    ),
    "emerge imitation --render": Case("emerge imitation --render --out {out}", "", "", (1,)),
    "render": Case(
        "render emerge-imitation-2000 --duration {n}e-3 --out {out}",
        "render('emerge-imitation-2000', duration={n}e-3)",
        "ms a vowel",
        (400, 4000),
    ),
    "glide": Case("glide vowel-{n}.wav --out {out}", "glide('vowel-{n}.wav')", "ms", (300, 3000)),
    "copy": Case("copy word-{n}.wav --out {out}", "copy('word-{n}.wav')", "ms", (500, 5000)),
    "speak": Case(
        "speak fit-300 --duration {n}e-3 --out {out}", "speak('fit-300', duration={n}e-3)", "ms", (400, 4000)
    ),
    "continuum": Case(
        "continuum man-ih man-uh --steps {n} --out {out}",
        "continuum('man-ih', 'man-uh', steps={n})",
        "steps",
        (4, 40),
    ),
    "motor train": Case(
        "motor train trials-{n}.csv --steps 100 --out {kept}",
        "train_motor('trials-{n}.csv', MotorSettings(steps=100))",
        "trials, 100 steps",
        (8, 80),
    ),
    "motor probe": Case("motor probe motor-train-8", "probe_motor('motor-train-8')", "", (1,)),
    "motor plan": Case(
        "motor plan motor-train-8 via-{n}.csv --out {out}",
        "plan_movement('motor-train-8', 'via-{n}.csv')",
        "via-points",
        (3, 30),
    ),
    "motor speak": Case(
        "motor speak motor-train-8 man-ih man-uh --out {out}",
        "speak_plan('motor-train-8', ['man-ih', 'man-uh'])",
        "",
        (1,),
    ),
    "ground language": Case(
        "ground language emerge-imitation-2000 --kinds 2 --voices 2 --scenes {n} --out {kept}",
        "make_language('emerge-imitation-2000', '{out}', kinds=2, voices=2, scenes={n})",
        "scenes",
        (100, 1000),
    ),
    "ground train": Case(
        "ground train ground-language-{n}/train.csv --steps 60 --out {kept}",
        "train_grounding('ground-language-{n}/train.csv', '{out}', GroundSettings(steps=60))",
        "pairs, 60 steps",
        (100, 1000),
    ),
    "ground search": Case(
        "ground search ground-train-100 vowel-300.wav --images ground-language-{n}/train",
        "search_images('ground-train-100', 'vowel-300.wav', 'ground-language-{n}/train')",
        "pictures",
        (100, 1000),
    ),
    "ground evaluate": Case(
        "ground evaluate ground-train-100 ground-language-{n}/train.csv --out {out}",
        "evaluate_grounding('ground-train-100', 'ground-language-{n}/train.csv')",
        "pairs",
        (100, 1000),
    ),
    "ground imagine": Case(
        "ground imagine ground-train-100 vowel-{n}.wav --out {out}",
        "imagine('ground-train-100', 'vowel-{n}.wav')",
        "ms",
        (300, 3000),
    ),
}


def vowel(hertz: np.ndarray, seconds: float, rate: int = 22050) -> np.ndarray:
    """A source-filter vowel that is ours neither in source nor in filter."""
    from scipy.signal import lfilter

    phase = np.cumsum(np.linspace(1.03, 0.97, round(seconds * rate)) * hertz[0] / rate)
    samples = lfilter([1], [1, -0.95], np.diff(np.floor(phase), prepend=0))
    for formant in [*hertz[1:], 1.4 * hertz[3], 1.75 * hertz[3]]:
        radius = np.exp(-np.pi * (60 + 0.03 * formant) / rate)
        samples = lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * formant / rate), radius**2], samples)
    samples -= samples.mean()
    return np.pad(0.5 * samples / np.abs(samples).max(), rate // 20)


def syllable(hertz: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A quarter of a second: a hiss, a vowel and a pause."""
    samples = vowel(hertz * rng.normal(1, 0.05, 4), 0.15)
    samples[:1100] += np.diff(rng.normal(0, 0.01, 1101))
    return samples


def make_inputs() -> None:
    from evosynth import simulate_plant

    rng = np.random.default_rng(2718)
    for milliseconds in CASES["fit"].sizes:
        soundfile.write(
            f"vowel-{milliseconds}.wav", vowel(np.array([131, 560, 1690, 2540]), milliseconds / 1000), 22050
        )
    means = np.array([[float(row[f"f{n}"]) for n in range(4)] for row in published_means()])
    for milliseconds in CASES["copy"].sizes:
        syllables = [syllable(rng.choice(means[means[:, 0] < 150]), rng) for _ in range(milliseconds // 250)]
        soundfile.write(f"word-{milliseconds}.wav", np.concatenate(syllables), 22050)
    files = [f"token-{number}.wav" for number in range(1000)]
    for file in files:
        soundfile.write(file, vowel(rng.choice(means) * rng.normal(1, 0.02, 4), 0.25), 22050)
    for count in (*CASES["batch"].sizes, *CASES["batch --measure-only"].sizes):
        pd.DataFrame({"file": files[:count]}).to_csv(f"tokens-{count}.csv", index=False)
    for runs in CASES["study"].sizes:
        plan = f'targets = ["man-eh"]\nseeds = {runs}\nbudget = 64\n[configurations.small]\npopulation = 16\n'
        Path(f"study-{runs}.toml").write_text(plan)
    for trials in CASES["motor train"].sizes:
        table = simulate_plant(trials=trials, seed=2718).table()
        table.to_csv(f"trials-{trials}.csv", index=False)
    position = table.filter(like="pos_").columns[0]
    for count in CASES["motor plan"].sizes:
        steps = np.arange(count)
        pd.DataFrame({"time": 0.5 + 0.4 * steps, position: 0.3 * (-1) ** steps}).to_csv(
            f"via-{count}.csv", index=False
        )


def filled(template: str, name: str, size: int) -> str:
    return template.format(n=size, out=tempfile.mkdtemp(dir="."), kept=f"{name.replace(' ', '-')}-{size}")


# A child's peak memory starts at its parent's, so a small process stands between this one and the command.
WATCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
done = subprocess.run([sys.executable, "-m", "evosynth", *sys.argv[1:]], capture_output=True, text=True)
if done.returncode:
    sys.exit(done.stderr)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def time_command(arguments: str, cache: str) -> tuple[float, float]:
    """Seconds and megabytes."""
    command = [sys.executable, "-c", WATCHER, *shlex.split(arguments)]
    seconds, megabytes = subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}).split()
    return float(seconds), float(megabytes)


def time_functions(name: str, case: Case, cache: str) -> list[float]:
    calls = [filled(case.function, name, size) for size in (case.sizes[0], *case.sizes)]
    names = "Imitation", "Neural", "MotorSettings", "GroundSettings", case.function.partition("(")[0]
    lines = [
        "import time",
        f"from evosynth import {', '.join(used for used in names if used in case.function)}",
    ]
    lines += [
        f"started = time.perf_counter(); {call}; print(time.perf_counter() - started)" for call in calls
    ]
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    printed = subprocess.check_output([sys.executable, "-c", "\n".join(lines)], env=environment, text=True)
    return [float(line) for line in printed.split()[1:]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "only", nargs="*", help="cases that start with these words; later ones read earlier ones"
    )
    chosen = tuple(parser.parse_args().only) or ""
    render = render_seconds()
    print(f"One render is {render:.3f} s.\n")
    print("| command | usual; large | cold | command | function | peak MB |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        make_inputs()
        for name, case in CASES.items():
            if not name.startswith(chosen):
                continue
            cache = tempfile.mkdtemp(dir=scratch)
            cold, _ = time_command(
                filled(case.command.replace("{kept}", "{out}"), name, case.sizes[0]), cache
            )
            seconds, memory = zip(
                *(time_command(filled(case.command, name, n), cache) for n in case.sizes), strict=True
            )
            calls = time_functions(name, case, cache) if case.function else []
            cells = [
                f"`{name}`",
                f"{'; '.join(map(str, case.sizes))} {case.unit}" if case.unit else "",
                *("; ".join(f"{each / render:.3g}" for each in times) for times in ([cold], seconds, calls)),
                "; ".join(f"{each:.0f}" for each in memory),
            ]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
