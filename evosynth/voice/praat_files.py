"""Speakers and Artwords as the text files that Praat reads."""

import math
import re
from collections.abc import Iterable, Mapping

import numpy as np

from evosynth.common.types import Floats
from evosynth.voice.muscles import MUSCLES, Artword
from evosynth.voice.speakers import Anatomy, Fold, Speaker, oversampling_for

_VELUM_X = -0.031  # Praat stores it, and uses it only to draw
_ANATOMY = {
    "velum.y": "velum_y",
    "palate.radius": "palate_radius",
    "tip.length": "tip_length",
    "neutralBodyDistance": "neutral_body_distance",
    "alveoli.x": "alveoli_x",
    "alveoli.y": "alveoli_y",
    "teethCavity.dx1": "cavity_dx1",
    "teethCavity.dx2": "cavity_dx2",
    "teethCavity.dy": "cavity_dy",
    "lowerTeeth.r": "lower_teeth_radius",
    "upperTeeth.x": "upper_teeth_x",
    "upperTeeth.y": "upper_teeth_y",
    "lowerLip.dx": "lower_lip_dx",
    "lowerLip.dy": "lower_lip_dy",
    "upperLip.dx": "upper_lip_dx",
    "upperLip.dy": "upper_lip_dy",
    "nose.Dx": "nose_length",
    "nose.Dz": "nose_depth",
}


def speaker_text(speaker: Speaker) -> str:
    """Praat does not scale the anatomy with the size, so every length is written out."""
    anatomy, size = speaker.anatomy, speaker.size

    def scaled(group: str) -> dict[str, float]:
        fields = {name: field for name, field in _ANATOMY.items() if name.split(".")[0] == group}
        return {name.split(".")[-1]: getattr(anatomy, field) * size for name, field in fields.items()}

    velum, alveoli = {"x": _VELUM_X * size} | scaled("velum"), scaled("alveoli")
    folds = {"lowerCord": speaker.lower_fold, "upperCord": speaker.upper_fold}
    fields = {
        "relativeSize": size,
        "cord": {"numberOfMasses": 2, "length": speaker.fold_length},
        **{
            name: {"thickness": fold.thickness, "mass": fold.mass, "k1": fold.stiffness}
            for name, fold in folds.items()
        },
        "shunt": {"Dx": 0, "Dy": 0, "Dz": 0},
        "velum": velum | {"a": math.atan2(velum["y"], velum["x"])},
        # Praat finds its own radius after scaling, which can differ in the last digit.
        "palate": {"radius": math.sqrt(velum["x"] ** 2 + velum["y"] ** 2)}
        if anatomy == Anatomy()
        else scaled("palate"),
        "tip": scaled("tip"),
        **scaled("neutralBodyDistance"),
        "alveoli": alveoli | {"a": math.atan2(alveoli["y"], alveoli["x"])},
        "teethCavity": scaled("teethCavity"),
        "lowerTeeth": scaled("lowerTeeth") | {"a": anatomy.lower_teeth_angle},
        **{group: scaled(group) for group in ("upperTeeth", "lowerLip", "upperLip")},
        "nose": scaled("nose") | _array("weq", (width * size for width in anatomy.nose_widths)),
    }
    return _object_text("Speaker", fields)


def text_to_numbers(text: str) -> dict[str, float]:
    """The numbers of a Speaker in Praat's long text form, under names such as "tip.length"."""
    numbers, group = {}, ""
    for indent, name, value in re.findall(r"(?m)^( *)(\w+(?: \[\d+\])?)(?::| = (\S+)) *$", text):
        if not value:
            group = name if not indent else group
        elif not value.startswith('"'):
            numbers[f"{group}.{name}" if indent else name] = (
                math.nan if "undefined" in value else float(value)
            )
    return numbers


def numbers_to_speaker(numbers: Mapping[str, float], *, name: str) -> Speaker:
    """The inverse of `speaker_text`, for a positive size and thickness."""
    size, standard = numbers["relativeSize"], Anatomy()

    def unscaled(metres: float, usual: float) -> float:
        """Rounded, so that writing it out again gives the same digits."""
        return usual if math.isclose(metres / size, usual) else float(f"{metres / size:.12g}")

    lower, upper = (
        Fold(*(numbers[f"{fold}.{field}"] for field in ("thickness", "mass", "k1")))
        for fold in ("lowerCord", "upperCord")
    )
    anatomy = Anatomy(
        lower_teeth_angle=numbers["lowerTeeth.a"],
        nose_widths=tuple(
            unscaled(numbers[f"nose.weq [{index}]"], usual)
            for index, usual in enumerate(standard.nose_widths, 1)
        ),
        **{field: unscaled(numbers[key], getattr(standard, field)) for key, field in _ANATOMY.items()},
    )
    oversampling = oversampling_for(size, min(lower.thickness, upper.thickness))
    return Speaker(name, size, numbers["cord.length"], lower, upper, oversampling, anatomy=anatomy)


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
