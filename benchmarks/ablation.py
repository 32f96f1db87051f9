"""What each operator of the search earns: the same tokens, bodies and first guesses, with one left out.

Each search has one attempt of a fixed length, and Praat says its best.
"""

import argparse
from functools import partial
from itertools import islice
from unittest.mock import patch

import hillenbrand
import numpy as np
import pandas as pd

from evosynth.common.workers import parallel_map
from evosynth.copysynth import fit, glide
from evosynth.copysynth.contour import recorded_contour
from evosynth.copysynth.search import Search
from evosynth.copysynth.settings import FitSettings, GlideSettings, Runtime
from evosynth.copysynth.tailoring import speaker_for
from evosynth.copysynth.target import find_target
from evosynth.evolution.lab.operators import CovarianceAdaptation
from evosynth.evolution.limits import Limits
from evosynth.evolution.loop import Individual, evolve

GENERATIONS, SIGMA = 9, 0.04
CHANGES = {
    "whole": {},
    "no selection": {"selection": False},
    "no Gaussian mutation": {"mutation": 0.0},
    "neither of those": {"selection": False, "mutation": 0.0},
    "no guided mutation": {"steps": 0},
}


class CmaSearch(Search):
    def generations(self, founders, most, seed):
        adapt = CovarianceAdaptation(SIGMA, Limits(*self.problem.bounds))

        def breed(population):
            return [Individual(row) for row in self.problem.feasible(np.array(adapt(population)))]

        founders = [Individual(row) for row in founders]
        return islice(evolve(founders, evaluate=self.evaluate, breed=breed, seed=seed), most + 1)


def figures(search, strategy, **change) -> dict:
    result = search(strategy._replace(patience=GENERATIONS, attempts=1, confirmations=1, **change))
    return {
        "first guess": result.history[0].best,
        "cost": min(step.best for step in result.history),
        "distance": result.likeness.distance,
        "error %": 100 * (result.error or 1),
    }


def talker_rows(tokens: pd.DataFrame, glide_every: int) -> list[dict]:
    run, rows = Runtime(jobs=1), []
    targets = [find_target(row.path, start=row.start, end=row.end, at=row.at) for row in tokens.itertuples()]
    settings = {"speaker": speaker_for(targets, FitSettings(), run), "generations": GENERATIONS}
    for number, (target, token) in enumerate(zip(targets, tokens.itertuples(), strict=True)):
        search = partial(figures, partial(fit.fit_target, target, FitSettings(**settings), run), fit.STRATEGY)
        found = {("fit", name): search(**change) for name, change in CHANGES.items()}
        with patch("evosynth.copysynth.confirming.Search", CmaSearch):
            found["fit", "CMA-ES in place of all"] = search()
        if number % glide_every == 0:
            moving = GlideSettings(**settings)
            contour = recorded_contour(token.path, moving, start=token.start, end=token.end)
            search = partial(figures, partial(glide.fit_contour, contour, moving, run), glide.STRATEGY)
            for name, change in (CHANGES | {"no crossover": {"crossover": False}}).items():
                found["glide", name] = search(**change)
        rows += [{"id": token.id, "method": key[0], "search": key[1]} | each for key, each in found.items()]
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    hillenbrand.add_options(parser)
    parser.add_argument("--names", default="m10,w10,b10,g10", help="the talkers")
    parser.add_argument("--glide-every", type=int, default=4, help="also glide every nth vowel")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    tokens = hillenbrand.read_tokens(options.data, options.talkers)
    talkers = [own for _, own in tokens[tokens["talker"].isin(options.names.split(","))].groupby("talker")]
    found = parallel_map(partial(talker_rows, glide_every=options.glide_every), talkers, jobs=options.jobs)
    logs = np.log(pd.DataFrame([row for rows in found for row in rows]).set_index(["method", "search", "id"]))
    excess = logs["cost"] - logs["cost"].groupby(["method", "id"]).transform("first")
    groups = {"by": ["method", "search"], "sort": False}
    table = np.exp(logs.groupby(**groups).mean())
    table["tokens"], ratio = excess.groupby(**groups).size(), np.exp(excess.groupby(**groups).mean())
    table["extra cost %"], table["±"] = 100 * (ratio - 1), 100 * ratio * excess.groupby(**groups).sem()
    print("Geometric means.", table.round(2).to_string(), sep="\n")


if __name__ == "__main__":
    main()
