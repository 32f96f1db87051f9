"""Can `fit` recover settings that are known? Praat speaks random ones, and `fit` gets the sound's F0–F3."""

import argparse

import numpy as np
import pandas as pd
from evosynth.evolution.aiming import SHAPING
from evosynth.evolution.delivery import deliver
from evosynth.evolution.seeding import shape_distance, voicing_of

import evosynth
from evosynth.copysynth.target import Target
from evosynth.voice.muscles import settings_to_genes
from evosynth.voice.shape import genes_to_articulators, tract_sections
from evosynth.voice.speakers import tailored_speaker

SPEAKER = tailored_speaker(size=1.1, f0=120)
VOICING = voicing_of(SPEAKER, ceiling=5800)


def open_tract(rng: np.random.Generator) -> np.ndarray:
    genes = settings_to_genes({"Interarytenoid": 0.515, "LevatorPalatini": 0.8})
    while True:
        genes[SHAPING] = rng.uniform(-0.6, 0.6, len(SHAPING))
        widths, lengths = tract_sections(genes_to_articulators(genes), SPEAKER.size)
        if min(widths.min(), lengths.min()) > 2e-3:
            return genes


def trial(seed: int) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    known, unrelated = open_tract(rng), open_tract(rng)
    heard = deliver(Target.typed((120, 500, 1500, 2500)), known, VOICING, seed=seed).reading.hertz
    result = evosynth.fit(heard, speaker=SPEAKER, ceiling=VOICING.ceiling, seed=seed + 1)
    found = np.array(list(result.genes.values()))
    row = {"formant error (%)": 100 * result.error}
    for name, genes in {"fitted": found, "unrelated": unrelated, "at rest": np.zeros(28)}.items():
        row[f"RMS gap of the 11 shaping muscles, {name}"] = np.sqrt(np.mean((genes - known)[SHAPING] ** 2))
        row[f"RMS gap of the widths (mm), {name}"] = (
            1e3 * SPEAKER.size * shape_distance(genes[None], [known])[0]
        )
    return row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=30)
    rows = pd.DataFrame(map(trial, range(parser.parse_args().trials)))
    print(rows.quantile([0.1, 0.5, 0.9]).T.sort_index().round(2).to_string())
