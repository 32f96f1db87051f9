"""The agents of one condition, ready for either model: their bodies, their hearing and their first vowels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from evosynth.analysis.scales import hz_to_bark
from evosynth.common.types import Floats, Integers
from evosynth.emergence.bodies import TractTable
from evosynth.emergence.coupling import MARGIN
from evosynth.emergence.inversion import articulate
from evosynth.emergence.measured import MeasuredSystem, labels_of
from evosynth.emergence.runs import Prototypes
from evosynth.emergence.settings import PUBLISHED_EAR, Neural, Settings
from evosynth.emergence.tracing import label_means
from evosynth.emergence.tract import PUBLISHED, Organs, cube_grid, percept_to_square, speak

_FINE_GRID = (61, 61, 7)
_FORMANT_WEIGHTS = np.array([1, 0.7, 0.2])  # of Bark, in finding the articulation of a measured vowel
_SCALES = np.exp(np.linspace(-0.5, 0.3, 41))
_RESCALING_COST = 0.5  # Bark, for each unit of the scale's log
_SOUND_CELLS, _REACHED = 81, 0.02


class Heritage(NamedTuple):
    """A talker's measured vowels in an agent's body."""

    labels: Integers
    """(n,) among those of the whole dialect."""
    articulations: Floats
    scale: float
    """By which the formants were multiplied, to suit the body."""


@dataclass(frozen=True, eq=False)
class Community:
    """Agents take the bodies in turn, and the talkers likewise."""

    settings: Settings
    tables: Sequence[TractTable] = ()
    talkers: Sequence[MeasuredSystem] = ()

    def prepared(self) -> Self:
        """With the slower parts worked out, so that each worker does not do that again."""
        parts = ["heritages"]
        if isinstance(self.settings, Neural):
            parts.append("sound_range" if self.settings.variant == "full" else "nearest_sounds")
        for part in parts:
            getattr(self, part)
        return self

    @cached_property
    def body_of(self) -> Integers:
        return np.arange(self.settings.agents) % max(len(self.tables), 1)

    @cached_property
    def _spoken(self) -> Organs:
        ear = {
            name: value for name in PUBLISHED_EAR if (value := getattr(self.settings, name, None)) is not None
        }
        tables = (
            np.array([table.hertz[..., 1:] for table in self.tables]) if self.tables else PUBLISHED.tables
        )
        return Organs(tables, **ear)

    @cached_property
    def _heard(self) -> Organs:
        """Normalised hearing divides a talker's formants by one factor: their log mean, as Nearey's does."""
        tables = self._spoken.tables
        if self.settings.hearing == "raw" or len(tables) < 2:
            return self._spoken
        means = np.log(tables[..., :3]).mean(axis=(1, 2, 3, 4), keepdims=True)
        return self._spoken._replace(tables=tables * np.exp(means.mean() - means))

    def organs(self, body: int = 0) -> Organs:
        """With the formants as listeners take them."""
        return self._heard._replace(body=int(body))

    def formants_of(self, articulations: Floats, bodies: Integers) -> Floats:
        """The real (n, 4) formants of (n, 3) articulations, each in its own body."""
        formants = np.empty((len(articulations), 4))
        for body in np.unique(bodies).tolist():
            formants[bodies == body] = speak(articulations[bodies == body], self._spoken._replace(body=body))[
                0
            ]
        return formants

    def _sounds(self, body: int) -> Floats:
        return percept_to_square(speak(cube_grid(_FINE_GRID), self.organs(body))[1])

    @cached_property
    def sound_range(self) -> Floats:
        """(2, 2) the lowest and highest points of a neural map that anyone can say."""
        if not self.tables:
            return np.array([(0.0, 0.0), (1.0, 1.0)])
        ends = [(each.min(axis=0), each.max(axis=0)) for each in map(self._sounds, range(len(self.tables)))]
        return np.array([np.min(ends, axis=(0, 1)), np.max(ends, axis=(0, 1))])

    @cached_property
    def nearest_sounds(self) -> Floats:
        """(bodies, cells, cells, 2) over a neural map and its margin: what a body says in place of a sound
        that it cannot make, and NaN where it can."""
        nearest = np.empty((len(self.tables), _SOUND_CELLS, _SOUND_CELLS, 2))
        cells = (
            np.moveaxis(np.indices(nearest.shape[1:3]), 0, -1) / (_SOUND_CELLS - 1) * (1 + 2 * MARGIN)
            - MARGIN
        )
        for body in range(len(self.tables)):
            sounds = self._sounds(body)
            gaps, rows = _nearest(sounds, cells)
            nearest[body] = np.where(gaps[..., np.newaxis] > _REACHED, sounds[rows], np.nan)
        return nearest

    @cached_property
    def labels(self) -> list[str]:
        return labels_of(self.talkers)

    @cached_property
    def heritages(self) -> list[Heritage]:
        """For each agent; none without a dialect."""
        if not self.talkers:
            return []
        pairs = [(agent % len(self.talkers), body) for agent, body in enumerate(self.body_of.tolist())]
        found = {pair: self._heritage(self.talkers[pair[0]], pair[1]) for pair in set(pairs)}
        return [found[pair] for pair in pairs]

    def _heritage(self, talker: MeasuredSystem, body: int) -> Heritage:
        """The nearest articulations, under the one factor on the formants that brings them nearest."""
        cube, count = cube_grid(_FINE_GRID), talker.formants.shape[1]
        said = hz_to_bark(self.formants_of(cube, np.full(len(cube), body))[:, :count])
        wanted = hz_to_bark(_SCALES[:, np.newaxis, np.newaxis] * talker.formants)
        gaps, rows = _nearest(said * _FORMANT_WEIGHTS[:count], wanted * _FORMANT_WEIGHTS[:count])
        best = (gaps.mean(axis=1) + _RESCALING_COST * np.abs(np.log(_SCALES))).argmin()
        labels = np.array([self.labels.index(label) for label in talker.labels])
        return Heritage(labels, cube[rows[best]], float(_SCALES[best]))

    def first_percepts(self) -> list[Floats]:
        """(vowels, 2) for each of the `heritages`."""
        owned = zip(self.heritages, self.body_of, strict=False)
        return [speak(heritage.articulations, self.organs(body))[1] for heritage, body in owned]

    def dialect(self, body: int) -> Prototypes:
        """The mean of each label over the agents, as one body says it."""
        labels = np.concatenate([each.labels for each in self.heritages])
        known = np.concatenate([each.articulations for each in self.heritages])
        means, organs = label_means(labels, np.concatenate(self.first_percepts())), self.organs(body)
        articulations = articulate(means, known, speak(known, organs)[1], organs)
        return Prototypes(0, articulations, means, np.bincount(labels) / self.settings.agents, body)


def _nearest(points: Floats, wanted: Floats) -> tuple[Floats, Integers]:
    """The distance to the nearest of (n, k) points for each of (..., k), and its row."""
    from scipy.spatial import KDTree

    gaps, rows = KDTree(points, balanced_tree=False).query(wanted)
    return np.asarray(gaps), np.asarray(rows)
