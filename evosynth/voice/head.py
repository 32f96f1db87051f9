"""A posture as a mid-sagittal section of a head, for every drawing of a tract.

Points are complex numbers in millimetres, facing right. The walls from glottis to lips are those of `shape`,
with their corners rounded. The face, the bones and the nasal cavity, which the model lacks, are schematic.
Every posture has the same parts and numbers of points, so that heads can be blended.
"""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from evosynth.common.types import Floats
from evosynth.voice.shape import Points, outline
from evosynth.voice.speakers import Speaker
from evosynth.voice.tubes import velar_port

Tissue = Literal["flesh", "tongue", "lip", "bone", "tooth"]

# Like all plain numbers here, these are millimetres at size 1.
_BACK, _FRONT, _BOTTOM, _TOP = -52, 70, -80, 90
_WIDEST_PORT = 9
_BEND = np.linspace(0, 1, 5)[:, np.newaxis]

Corner = tuple[complex, float]
"""A point, and how far along each side the rounding of its corner reaches."""


class Part(NamedTuple):
    name: str
    tissue: Tissue
    points: Points
    """A polygon."""
    surface: int
    """How many of the first points lie on a surface. The rest only close the polygon, and get no line."""

    @property
    def edge(self) -> Points:
        return self.points[: self.surface]


class Window(NamedTuple):
    """A rectangle in millimetres."""

    left: float
    right: float
    bottom: float
    top: float


def window(speakers: Iterable[Speaker]) -> Window:
    """What holds the head of any of these speakers, so that all can be drawn to one scale."""
    size = max(speaker.size for speaker in speakers)
    return Window(size * _BACK, size * _FRONT, size * _BOTTOM, size * _TOP)


class _Landmarks(NamedTuple):
    larynx: Points  # its front wall, from the glottis to the hyoid
    tongue: Points  # from the root to the blade
    tip: complex
    floor: Points  # its back and front
    lower_teeth: complex
    lower_lip: complex  # where it leaves the teeth
    lower_reach: float  # how far it stands out
    throat: Points  # the back wall, from the glottis to the velum
    palate: Points  # from the velum to the alveolar ridge
    upper_teeth: complex
    upper_lip: complex
    upper_reach: float
    port: float  # from 0 for a shut velum to 1


def _landmarks(genes: Floats, speaker: Speaker) -> _Landmarks:
    inner, outer = (wall / speaker.millimetre for wall in outline(genes, speaker))
    tip, *floor, teeth, lower_lip, _, pout, _ = inner[-8:]
    upper_lip = complex(outer[24].real, outer[25].imag)
    pressed = 0.5j * max(0.0, lower_lip.imag - upper_lip.imag)  # Lips that press together flatten.
    return _Landmarks(
        larynx=inner[:4],
        tongue=inner[4:-8],
        tip=tip,
        floor=np.array(floor),
        lower_teeth=teeth,
        lower_lip=lower_lip - pressed,
        lower_reach=(pout - lower_lip).real,
        throat=outer[[0, 2, 3, 12]],
        palate=outer[12:23],
        upper_teeth=outer[24],
        upper_lip=upper_lip + pressed,
        upper_reach=4 * (outer[25] - outer[24]).real,
        port=float(np.clip(velar_port(genes) / _WIDEST_PORT, 0, 1)),
    )


def head(genes: Floats, speaker: Speaker) -> list[Part]:
    """The parts for (28,) genes, from the hindmost to the foremost in a drawing.

    >>> from evosynth.voice.speakers import SPEAKERS
    >>> [part.name for part in head(np.zeros(28), SPEAKERS["male"])][:3]
    ['jaw', 'mandible', 'tongue']
    """
    marks = _landmarks(genes, speaker)
    parts = [*_below(marks), _skull(marks), *_above(marks)]
    return [part._replace(points=part.points * speaker.size) for part in parts]


def _below(marks: _Landmarks) -> list[Part]:
    glottis, ventricle, epiglottis, hyoid = marks.larynx
    teeth, (floor, gum), lip = marks.lower_teeth, marks.floor, marks.lower_lip
    pout = lip + max(marks.lower_reach, 4)
    chin = teeth + (4 - 44j)
    neck = complex(glottis.real + 13, min(hyoid.imag - 12, chin.imag - 6))
    tongue = [(hyoid, 1), (marks.tongue[0], 8), *_at(marks.tongue[1:-1], 0), (marks.tongue[-1], 8)]
    tongue += [(marks.tip, 4), (floor, 1)]
    red = [(lip, 0), (pout - 3, 4), (pout + (1 - 5j), 4), (pout - (3 + 10j), 0)]
    jaw: list[Corner] = [(complex(glottis.real + 2, _BOTTOM), 0), (glottis + (2 - 4j), 2), (glottis - 1.5, 2)]
    jaw += [(ventricle, 4), (epiglottis, 2), *tongue, (gum, 1), (teeth + (0.5 - 11j), 0), *red]
    jaw += [(teeth + (4 - 21j), 6), (teeth + (9 - 33j), 8), (chin, 9), (neck, 14)]
    jaw += [(complex(neck.real - 1, _BOTTOM), 0)]
    mandible = [teeth + offset for offset in (-6 - 13j, -11 - 28j, -5 - 40j, 4 - 34j, -1 - 22j, -1 - 13j)]
    return [
        _part("jaw", "flesh", jaw),
        _part("mandible", "bone", [], _ring(mandible, 6)),
        _part("tongue", "tongue", tongue, [(floor, 0), (teeth - (13 + 27j), 12), (hyoid + 4 - 2j, 0)]),
        _part("lower lip", "lip", red, [(red[-1][0], 0), (lip + 1 - 7j, 5), (lip, 0)]),
        _part("lower teeth", "tooth", _ring([gum - 1, teeth + 0.8j, teeth + (1 - 9j), teeth - (3 + 20j)], 2)),
    ]


def _skull(marks: _Landmarks) -> Part:
    glottis, throat, low, high = marks.throat
    front = marks.upper_teeth + 1j * (marks.palate.imag.max() - marks.upper_teeth.imag)
    wall = [(complex(glottis.real - 3, _BOTTOM), 0), (glottis - (3 + 4j), 2), (glottis + 1.5, 2), (throat, 4)]
    wall += [(low, 4), (high, 0), (high.real + 1j * (front.imag + 17), 14)]
    nose = [(-46 + 27j, 16), (-14 + 33j, 16), (6 + 24j, 8), (17 + 13j, 2), (23 + 13.5j, 4), (28 + 20j, 6)]
    nose += [(9 + 44j, 8)]
    face = [(front + offset, reach) for offset, reach in nose] + [(complex(front.real + 10, _TOP), 0)]
    return _part("skull", "flesh", wall + face, _at([_BACK + 1j * _TOP, _BACK + 1j * _BOTTOM], 0))


def _above(marks: _Landmarks) -> list[Part]:
    palate, teeth, lip, port = marks.palate, marks.upper_teeth, marks.upper_lip, marks.port
    wall, ridge, roof = palate[0], palate[-1], palate.imag.max()
    floor = 1j * (roof + 8)
    # The model's port takes no room from the mouth, so the velum opens along the palate's own arc.
    uvula = wall + port * (5.5 - 3j)
    knee = complex(wall.real, wall.imag + 19) + port * (10 + 1j)
    heel = complex(wall.real, wall.imag + 8) + port * (4.5 - 1j)
    pout = lip + max(marks.upper_reach, 4)
    red = [(lip, 0), (pout - 3 + 0.5j, 5), (pout + 1 + 5j, 4), (pout - 2 + 9j, 0)]
    nostril = teeth.real + floor
    underside = [
        (uvula, 2),
        (palate[1] + port * (5 - 2j), 4),
        (palate[2] + port * 1.5, 4),
        *_at(palate[3:-1], 2),
        (ridge, 1),
        (teeth + 6j, 0),
    ]
    above = [(nostril + 6.5 - 2j, 4), (nostril + 11 + 3j, 3), (nostril + 2 + 5j, 5), (nostril - 12 + 1j, 10)]
    above += [(floor - 8, 10), (knee, 7), (heel, 4)]
    middle = (heel + uvula) / 2
    bone = [ridge + 2.5j, palate[8] + 2j, palate[6] + 2j, palate[5] + 2.5j, floor - (7 + 2j)]
    bone += [nostril - (12 + 1j), nostril + 1j, teeth - 1 + 10j]
    return [
        _part("palate", "flesh", [(middle, 0), *underside, *red, *above, (middle, 0)]),
        _part("hard palate", "bone", [], _ring(bone, 4)),
        _part("upper lip", "lip", red, [(red[-1][0], 0), (lip + 1 + 7j, 5), (lip, 0)]),
        _part("upper teeth", "tooth", _ring([ridge + 2, teeth + 0.5 - 0.5j, teeth + 7j, ridge + 4 + 11j], 2)),
    ]


def _at(points: Iterable[complex], reach: float) -> list[Corner]:
    return [(point, reach) for point in points]


def _ring(points: Sequence[complex], reach: float) -> list[Corner]:
    """A closed line, which starts in the middle of a side so that every corner is rounded."""
    start = ((points[0] + points[-1]) / 2, 0.0)
    return [start, *_at(points, reach), start]


def _part(name: str, tissue: Tissue, surface: Sequence[Corner], hidden: Sequence[Corner] = ()) -> Part:
    seen = _rounded(surface)
    return Part(name, tissue, np.concatenate([seen, _rounded(hidden)]), len(seen))


def _rounded(corners: Sequence[Corner]) -> Points:
    """A line in which a parabola replaces each corner that has a reach."""
    points = np.array([point for point, _ in corners], complex)
    reaches = np.array([reach for _, reach in corners])
    sides = np.array([np.roll(points, 1), np.roll(points, -1)]) - points
    before, after = sides * np.minimum(reaches / (np.abs(sides) + 1e-9), 0.5)
    bends = points + (1 - _BEND) ** 2 * before + _BEND**2 * after
    return np.asarray(bends.T[((reaches > 0) | (_BEND == 0)).T])
