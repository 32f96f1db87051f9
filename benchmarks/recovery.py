"""Can `fit` recover settings that are known? Praat speaks random ones, and `fit` gets the sound's F0–F3."""

import argparse

import numpy as np
import pandas as pd

import evosynth
from evosynth.copysynth.probing import STEADY_TRIM
from evosynth.copysynth.speaking import perform
from evosynth.copysynth.target import Target
from evosynth.copysynth.verdict import steady_result
from evosynth.voice.muscles import Artword, settings_to_genes
from evosynth.voice.shape import POSSIBLE_WITHIN, SHAPING, genes_to_tract

SCHWA = evosynth.fit((120, 500, 1500, 2500))
SPEAKER = SCHWA.speaker


def open_tract(rng: np.random.Generator) -> np.ndarray:
    genes = settings_to_genes(SCHWA.genes)
    while True:
        genes[SHAPING] = rng.uniform(-0.6, 0.6, len(SHAPING))
        tract = genes_to_tract(genes, SPEAKER)
        if min(tract.widths.min(), tract.lengths.min()) > 2e-3 and tract.impossibility < POSSIBLE_WITHIN:
            return genes


def trial(seed: int) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    known, unrelated = open_tract(rng), open_tract(rng)
    said = perform(
        Artword.steady(known, duration=0.4), SPEAKER, trim=STEADY_TRIM, seed=seed, breath=SCHWA.breath
    )
    heard = steady_result(said, Target.typed(SCHWA.target.hertz)).achieved.hertz
    result = evosynth.fit(heard, speaker=SPEAKER, ceiling=SCHWA.ceiling, seed=seed + 1)
    found = np.array(list(result.genes.values()))
    row = {"formant error (%)": 100 * result.error}
    for name, genes in {"fitted": found, "unrelated": unrelated, "at rest": np.zeros(28)}.items():
        row[f"RMS gap of the 11 shaping muscles, {name}"] = np.sqrt(np.mean((genes - known)[SHAPING] ** 2))
        row[f"RMS gap of the widths (mm), {name}"] = 1e3 * np.sqrt(
            np.mean(np.diff(genes_to_tract(np.array([genes, known]), SPEAKER).widths, axis=0) ** 2)
        )
    return row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=30)
    rows = pd.DataFrame(map(trial, range(parser.parse_args().trials)))
    print(rows.quantile([0.1, 0.5, 0.9]).T.sort_index().round(2).to_string())
