"""One run of the imitation game, with its measures."""

import math

import numpy as np

from evosynth.common.types import Floats, Integers
from evosynth.emergence import game
from evosynth.emergence.inversion import articulate
from evosynth.emergence.runs import (
    HISTORY_PER_SNAPSHOT,
    Cloud,
    ImitationMeasures,
    Prototypes,
    Run,
    moments_until,
    pack,
)
from evosynth.emergence.settings import Imitation
from evosynth.emergence.tract import LOG_HERTZ_PER_BARK, SECOND_FORMANT_WEIGHT
from evosynth.emergence.tuning import find_basins

_RECENT_GAMES = 500
_CLUSTER_WIDTH = 0.4  # Bark
_FIRST_ROOM = 16
_EUCLIDEAN = np.array([1, math.sqrt(SECOND_FORMANT_WEIGHT)])
_ARTICULATION, _PERCEPT = slice(game.POSITION, game.ROUNDING + 1), slice(game.FIRST, game.SECOND + 1)


def _rules(settings: Imitation) -> game.Rules:
    blur = math.log((1 + settings.noise) / (1 - settings.noise)) / LOG_HERTZ_PER_BARK
    given = {name: getattr(settings, name) for name in game.Rules._fields if name != "merge_distance"}
    return game.Rules(merge_distance=settings.merge_factor * blur, **given)


def _shared_vowels(time: int, pooled: Floats, counts: Integers) -> Prototypes:
    """The clusters in which at least half of the agents have a vowel."""
    if not len(pooled):
        return Prototypes(time, np.empty((0, 3)), np.empty((0, 2)), np.empty(0))
    points = pooled[:, _PERCEPT] * _EUCLIDEAN
    modes, reached = find_basins(points, points, sigma=_CLUSTER_WIDTH)
    has_vowel = np.zeros((len(counts), len(modes)), bool)
    has_vowel[np.repeat(np.arange(len(counts)), counts), reached] = True
    shares = has_vowel.mean(axis=0)
    percepts = modes[shares >= 0.5] / _EUCLIDEAN
    articulations = articulate(percepts, pooled[:, _ARTICULATION], pooled[:, _PERCEPT])
    return Prototypes(time, articulations, percepts, shares[shares >= 0.5])


def run_imitation(settings: Imitation, random: np.random.Generator, *, clouds: bool = False) -> Run:
    """Play the games. With `clouds`, keep every agent's vowels at each snapshot."""
    rules = _rules(settings)
    vowels = np.zeros((settings.agents, _FIRST_ROOM, game.FIELDS))
    counts = np.zeros(settings.agents, np.int64)
    won = np.zeros(_RECENT_GAMES, bool)
    snapshot_times = set(moments_until(settings.games, settings.snapshots))
    played, history, systems, kept = 0, [], [], []
    for time in moments_until(settings.games, settings.snapshots * HISTORY_PER_SNAPSHOT):
        while played < time:
            played = game.play(vowels, counts, won, played, time, rules, random)
            if 2 * counts.max() > vowels.shape[1]:
                vowels = np.concatenate([vowels, np.zeros_like(vowels)], axis=1)
        success = int(np.count_nonzero(won)) / min(time, len(won)) if time else math.nan
        size, energy = int(counts.sum()) / len(counts), game.mean_energy(vowels, counts)
        history.append((time, success, size, energy))
        if time in snapshot_times:
            pooled = vowels[np.arange(vowels.shape[1]) < counts[:, None]]
            systems.append(_shared_vowels(time, pooled, counts))
            if clouds:
                kept.append(Cloud(time, -1, pooled[:, _PERCEPT].astype(np.float32)))

    measures = ImitationMeasures(size, len(systems[-1].percepts), success, energy)
    scores = vowels[..., game.SUCCESSES] / np.maximum(vowels[..., game.USES], 1)
    for own, score, count in zip(vowels, scores, counts, strict=True):
        systems.append(Prototypes(played, own[:count, _ARTICULATION], own[:count, _PERCEPT], score[:count]))
    return Run(settings, measures, np.array(history, np.float32), *pack(systems), tuple(kept))
