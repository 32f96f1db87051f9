"""What each operator of the search earns: the same tokens, bodies and first guesses, with one left out."""

import argparse
from functools import partial

import hillenbrand
import numpy as np
import pandas as pd

from evosynth.copysynth import fit, glide
from evosynth.copysynth.contour import recorded_contour
from evosynth.copysynth.settings import FitSettings, GlideSettings, Runtime
from evosynth.copysynth.tailoring import speaker_for
from evosynth.copysynth.target import find_target

WITHOUT = {
    "nothing": {},
    "selection": {"selection": False},
    "Gaussian mutation": {"mutation": 0.0},
    "guided mutation": {"steps": 0},
    "crossover": {"crossover": False},
}
GENERATIONS = 6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    hillenbrand.add_options(parser)
    parser.add_argument("--names", default="m10,w10", help="the talkers")
    parser.add_argument("--every", type=int, default=3, help="take every nth vowel")
    options = parser.parse_args()
    tokens, rows = hillenbrand.read_tokens(options.data, options.talkers), []
    for _, own in tokens[tokens["talker"].isin(options.names.split(","))].groupby("talker"):
        targets = [find_target(row.path, start=row.start, end=row.end, at=row.at) for row in own.itertuples()]
        settings = {"speaker": speaker_for(targets, FitSettings(), Runtime()), "generations": GENERATIONS}
        for target, row in list(zip(targets, own.itertuples(), strict=True))[:: options.every]:
            moving = GlideSettings(**settings)
            contour = recorded_contour(row.path, moving, start=row.start, end=row.end)
            searches = {
                "fit": (fit.STRATEGY, partial(fit.fit_target, target, FitSettings(**settings), Runtime())),
                "glide": (glide.STRATEGY, partial(glide.fit_contour, contour, moving, Runtime())),
            }
            for method, (usual, search) in searches.items():
                for name, change in WITHOUT.items():
                    if method == "glide" or name != "crossover":  # One posture has nothing to splice.
                        result = search(
                            usual._replace(patience=GENERATIONS, attempts=1, confirmations=1, **change)
                        )
                        found = {"distance": result.likeness.distance, "error %": 100 * (result.error or 1)}
                        costs = {"first guess": result.history[0].best, "cost": result.history[-1].best}
                        rows.append({"method": method, "without": name} | costs | found)
    table = pd.DataFrame(rows).groupby(["method", "without"], sort=False)
    print(table.agg(lambda column: np.exp(np.log(column).mean())).round(2).assign(tokens=table.size()))


if __name__ == "__main__":
    main()
