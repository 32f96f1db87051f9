"""Fit breathy, creaky and nasal vowels alone, and compare each copy with its recording.

DATA holds the Hmong, Cantonese and Mandarin words of opensauce-python with their TextGrids, and phonlab's
FR_bon_beau.wav and FR_patte_pente.wav. Every fourth vowel, from the first, was in view while tuning.
"""

import argparse
import re
import tempfile
from pathlib import Path

import pandas as pd
import resemblance

import evosynth
from evosynth.analysis.textgrids import read_tiers

NASAL = {"FR_bon_beau": [(0.3, 0.46), (1.46, 1.64)], "FR_patte_pente": [(0.83, 1.08), (2.4, 2.66)]}


def vowels(data: Path):
    for grid in sorted(data.glob("*_[fm][0-9]_*.TextGrid")):
        for start, end, label in read_tiers(grid)[0].intervals:
            if re.fullmatch(r"V\d", label.strip()):
                yield grid.with_suffix(".wav"), start, end
    for name, spans in NASAL.items():
        yield from ((data / f"{name}.wav", *span) for span in spans)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every nth vowel")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rows = []
    for path, start, end in list(vowels(options.data))[:: options.every]:
        row = {"file": path.stem, "start": start}
        try:
            result = evosynth.fit(path, start=start, end=end, seed=options.seed, jobs=1)
        except evosynth.EvosynthError as error:
            rows.append(row | {"reason": str(error)})
            continue
        with tempfile.TemporaryDirectory() as scratch:
            (wav := Path(scratch, "copy.wav")).write_bytes(result.wav)
            row |= resemblance.compare(path, start, end, wav, at=result.measurement.at)
        original = result.likeness.original
        rows.append(
            row | {"its H1-H2": original.h1_h2, "its HNR": original.hnr, "reason": result.reason[:60]}
        )
    table = pd.DataFrame(rows)
    print(table.round(2).to_string())
    print(
        f"Medians of {table['distance'].count()}:", table.loc[:, "distance":"HNR"].median().round(2).to_dict()
    )


if __name__ == "__main__":
    main()
