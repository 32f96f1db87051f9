"""Speakers and Artwords as the text files that Praat reads."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from evosynth.common.types import Floats
from evosynth.voice.muscles import MUSCLES, Artword
from evosynth.voice.speakers import NOSE_WIDTHS, Speaker


def speaker_text(speaker: Speaker) -> str:
    """Praat does not scale the anatomy with the size, so every length is written out."""

    def scaled(**metres: float) -> dict[str, float]:
        return {name: length * speaker.size for name, length in metres.items()}

    velum, alveoli = scaled(x=-0.031, y=0.023), scaled(x=0.024, y=0.0302)
    folds = {"lowerCord": speaker.lower_fold, "upperCord": speaker.upper_fold}
    fields = {
        "relativeSize": speaker.size,
        "cord": {"numberOfMasses": 2, "length": speaker.fold_length},
        **{
            name: {"thickness": fold.thickness, "mass": fold.mass, "k1": fold.stiffness}
            for name, fold in folds.items()
        },
        "shunt": {"Dx": 0, "Dy": 0, "Dz": 0},
        "velum": velum | {"a": math.atan2(velum["y"], velum["x"])},
        "palate": {"radius": math.sqrt(velum["x"] ** 2 + velum["y"] ** 2)},
        "tip": scaled(length=0.034),
        **scaled(neutralBodyDistance=0.086),
        "alveoli": alveoli | {"a": math.atan2(alveoli["y"], alveoli["x"])},
        "teethCavity": scaled(dx1=-0.009, dx2=-0.004, dy=-0.011),
        "lowerTeeth": scaled(r=0.113) | {"a": -0.3},
        "upperTeeth": scaled(x=0.036, y=0.026),
        "lowerLip": scaled(dx=0.010, dy=-0.004),
        "upperLip": scaled(dx=0.010, dy=0.004),
        "nose": scaled(Dx=0.007, Dz=0.014)
        | _array("weq", (width / 1000 * speaker.size for width in NOSE_WIDTHS)),
    }
    return _object_text("Speaker", fields)


def artword_text(artword: Artword) -> str:
    activities = {"Lungs": artword.lungs} | dict(zip(MUSCLES, artword.genes.T, strict=True))
    data = {"data [_]": {"numberOfTargets": 0}}
    fields = {
        f"data [{muscle}]": _targets(artword.times, activity) for muscle, activity in activities.items()
    }
    return _object_text("Artword", {"totalTime": artword.duration, "data []": data | fields})


def _targets(times: Floats, activity: Floats) -> dict[str, object]:
    """Only the ends, and the knots at which the muscle starts, stops or goes on moving."""
    moves = np.diff(activity) != 0
    kept = np.concatenate([[True], moves[:-1] | moves[1:], [True]])
    return {
        "numberOfTargets": int(kept.sum()),
        **_array("targets", activity[kept]),
        **_array("times", times[kept]),
    }


def _array(name: str, values: Iterable[float]) -> dict[str, object]:
    return {f"{name} []": {f"{name} [{index}]": float(value) for index, value in enumerate(values, start=1)}}


def _object_text(kind: str, fields: Mapping[str, object]) -> str:
    return f'File type = "ooTextFile"\nObject class = "{kind}"\n\n{_indented(fields, "")}'


def _indented(fields: Mapping[str, object], indent: str) -> str:
    return "".join(
        f"{indent}{name}:\n{_indented(value, indent + '    ')}"
        if isinstance(value, Mapping)
        else f"{indent}{name} = {value}\n"
        for name, value in fields.items()
    )
