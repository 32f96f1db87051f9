"""The fast engine against Praat: speed on one core at the same settings, and agreement of formants.

For AVX2, run with NUMBA_CPU_NAME=haswell NUMBA_CPU_FEATURES=+avx2,+fma.
"""

import argparse
import time

import checking
import numpy as np
import parselmouth

import evosynth
from evosynth.voice.muscles import settings_to_genes
from evosynth.voice.shape import SHAPING

CEILINGS = {"male": 5800, "female": 6400, "child": 9000}


def vowel_genes(count: int, rng: np.random.Generator) -> np.ndarray:
    """Moderate tract shapes, with the nose shut and the folds together."""
    genes = np.tile(
        settings_to_genes({"Interarytenoid": 0.49, "LevatorPalatini": 1, "Masseter": -0.3}), (count, 1)
    )
    genes[:, SHAPING] += rng.uniform(-0.2, 0.2, (count, len(SHAPING)))
    return genes


def seconds_per_sound(genes: np.ndarray, speaker: str, engine: str) -> float:
    started = time.process_time()
    evosynth.synthesise(genes, speaker=speaker, engine=engine)
    return (time.process_time() - started) / len(genes)


def report_speed(rng: np.random.Generator) -> None:
    evosynth.synthesise(np.zeros(28), duration=0.01, engine="fast")
    for speaker in CEILINGS:
        for kind, genes in {
            "random genes": rng.uniform(-1, 1, (64, 28)),
            "vowels": vowel_genes(64, rng),
        }.items():
            ratio = seconds_per_sound(genes[:3], speaker, "praat") / seconds_per_sound(genes, speaker, "fast")
            print(f"{speaker}, {kind}: {ratio:.1f} times as fast as Praat")


def report_agreement(rng: np.random.Generator, count: int) -> None:
    for speaker, ceiling in CEILINGS.items():
        genes = vowel_genes(count, rng)
        runs = [
            evosynth.synthesise(genes, speaker=speaker, engine=e, seed=s)
            for e, s in [("praat", 0), ("fast", 0), ("praat", 1)]
        ]
        gaps = []
        for samples in zip(*runs, strict=True):
            sounds = [parselmouth.Sound(each[2205:], 22050) for each in samples]
            if checking.pitch(sounds[0]) > 0:
                reference, *others = (
                    np.append(checking.pitch(s), checking.formants(s, ceiling)) for s in sounds
                )
                gaps.append([100 * np.abs(other / reference - 1) for other in others])
        for name, gap in zip(
            ("fast engine", "Praat with another seed"), np.swapaxes(gaps, 0, 1), strict=True
        ):
            medians = f"F0 {np.median(gap[:, 0]):.2f}%, F1–F3 {np.median(gap[:, 1:]):.2f}%"
            print(f"{speaker}, {len(gaps)} voiced, {name}: median gap {medians}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["speed", "agreement"])
    parser.add_argument("--count", type=int, default=16, help="vowels for each speaker, for agreement")
    options = parser.parse_args()
    generator = np.random.default_rng(1)
    report_speed(generator) if options.part == "speed" else report_agreement(generator, options.count)
