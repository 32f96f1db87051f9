"""Where the articulators of a moving result are at each moment, and how narrow they make the tract."""

from pathlib import Path

import numpy as np

from evosynth.common.types import Floats
from evosynth.copysynth import controls
from evosynth.copysynth.trajectory import Timeline
from evosynth.results.result import FitResult
from evosynth.voice.muscles import muscle_index
from evosynth.voice.shape import genes_to_articulators, genes_to_tract
from evosynth.voice.tubes import FOLDS, posture, velar_port

ARTICULATION = "articulation.csv"
_STEP = 0.005
_PLACES = {
    "pharyngeal": slice(3, 13),
    "velar": slice(13, 18),
    "palatal": slice(18, 22),
    "alveolar": slice(22, 25),
    "labial": slice(25, 27),
}
"""The sections of a `Tract` above the larynx."""
_OWN_PACE = {
    "LevatorPalatini": controls.VELUM,
    "Interarytenoid": controls.GLOTTIS,
    "PosteriorCricoarytenoid": controls.GLOTTIS,
    "LateralCricoarytenoid": controls.GLOTTIS,
    "Cricothyroid": controls.TENSION,
}


def reached_genes(result: FitResult, times: Floats) -> Floats:
    """(times, 28) activities that the walls, which trail the muscles, have reached in the delivered sound."""
    artword = result.recipe.artword
    timeline = Timeline.moving(artword.times, times + result.trim)
    paces = np.full(artword.genes.shape[1], controls.JAW)
    paces[list(map(muscle_index, _OWN_PACE))] = list(_OWN_PACE.values())
    return np.asarray((artword.genes[timeline.reach] * timeline.shares[..., paces]).sum(axis=1))


def lung_pressure(result: FitResult, times: Floats) -> Floats:
    """The pascals that the breath was planned for; NaN if it was not planned."""
    breath = result.breath
    if not breath.pressures:
        return np.full(len(times), np.nan)
    return np.asarray(np.interp(times + result.trim, breath.times, breath.pressures))


def articulation_columns(result: FitResult) -> dict[str, object]:
    """The columns of `ARTICULATION`, which docs/formats.md describes."""
    times, speaker = np.arange(int(result.duration / _STEP + 1e-6) + 1) * _STEP, result.speaker
    genes = reached_genes(result, times)
    lift, squeeze, jaw, forward, up, tip, rounding = genes_to_articulators(genes).T
    tract = genes_to_tract(genes, speaker)
    widths = {place: 1e3 * tract.widths[:, sections].min(axis=1) for place, sections in _PLACES.items()}
    widths["nasal"] = speaker.size * velar_port(genes)
    widths["glottal"] = 1e3 * posture(genes, np.zeros(len(times)), speaker).rest_width[:, FOLDS.start]
    oral = np.array([widths[place] for place in _PLACES])
    numbers = {
        "hyoid_up": speaker.size * lift,
        "pharynx_squeeze": speaker.size * squeeze,
        "jaw_angle": np.degrees(jaw),
        "tongue_forward": speaker.size * forward,
        "tongue_up": speaker.size * up,
        "tip_angle": np.degrees(tip),
        "lip_rounding": rounding,
        **{f"{place}_width": np.maximum(width, 0) for place, width in widths.items()},
        "lung_pressure": lung_pressure(result, times),
        "constriction_width": np.maximum(oral.min(axis=0), 0),
    }
    labels = np.full(len(times), "", object)
    for segment in result.segments:
        labels[slice(*np.searchsorted(times + 1e-9, [segment.start, segment.end]))] = segment.name
    return {
        "time": times.round(3),
        "label": labels,
        **{name: values.round(2) + 0.0 for name, values in numbers.items()},
        "constriction_place": np.array(list(_PLACES))[oral.argmin(axis=0)],
    }


def write_articulation(result: FitResult, folder: Path) -> None:
    # A steady fit does not wait for pandas.
    import pandas as pd

    from evosynth.common.tables import write_table

    write_table(folder / ARTICULATION, pd.DataFrame(articulation_columns(result)))
