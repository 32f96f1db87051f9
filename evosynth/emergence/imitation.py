"""One run of the imitation game, with its measures."""

import math

import numpy as np

from evosynth.common.types import Floats, Integers
from evosynth.emergence import game
from evosynth.emergence.community import Community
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
from evosynth.emergence.tracing import nearest_vowels, traced
from evosynth.emergence.tract import LOG_HERTZ_PER_BARK, speak
from evosynth.emergence.tuning import find_basins

_RECENT_GAMES = 500
_CLUSTER_WIDTH = 0.4  # Bark
_FIRST_ROOM = 16
_ARTICULATION, _PERCEPT = slice(game.POSITION, game.ROUNDING + 1), slice(game.FIRST, game.SECOND + 1)


def _rules(settings: Imitation) -> game.GameRules:
    blur = math.log((1 + settings.noise) / (1 - settings.noise)) / LOG_HERTZ_PER_BARK
    given = {name: getattr(settings, name) for name in game.GameRules._fields if name != "merge_distance"}
    return game.GameRules(merge_distance=settings.merge_factor * blur, **given)


def _shared_vowels(time: int, pooled: Floats, counts: Integers, community: Community) -> Prototypes:
    """The clusters in which at least half of the agents have a vowel, as the first body says them."""
    if not len(pooled):
        return Prototypes(time, np.empty((0, 3)), np.empty((0, 2)), np.empty(0))
    organs, known = community.organs(), pooled[:, _ARTICULATION]
    euclidean = np.array([1, math.sqrt(organs.f2_weight)])
    points = pooled[:, _PERCEPT] * euclidean
    modes, reached = find_basins(points, points, sigma=_CLUSTER_WIDTH)
    has_vowel = np.zeros((len(counts), len(modes)), bool)
    has_vowel[np.repeat(np.arange(len(counts)), counts), reached] = True
    shares = has_vowel.mean(axis=0)
    percepts = modes[shares >= 0.5] / euclidean
    sounds = speak(known, organs)[1] if community.body_of.any() else pooled[:, _PERCEPT]
    return Prototypes(time, articulate(percepts, known, sounds, organs), percepts, shares[shares >= 0.5])


def _first_vowels(community: Community, percepts: list[Floats]) -> tuple[Floats, Integers]:
    """The population: without vowels, or with a dialect's, which have these percepts and no record of use."""
    room = _FIRST_ROOM + 2 * max(map(len, percepts), default=0)
    vowels = np.zeros((community.settings.agents, room, game.FIELDS))
    counts = np.zeros(len(vowels), np.int64)
    for agent, (heritage, own) in enumerate(zip(community.heritages, percepts, strict=True)):
        rows, counts[agent] = vowels[agent, : len(own)], len(own)
        rows[:, _ARTICULATION], rows[:, _PERCEPT], rows[:, game.CHANGED] = heritage.articulations, own, 1
    return vowels, counts


def _follow(tokens: list[Floats], vowels: Floats, counts: Integers, f2_weight: float) -> None:
    """Move each agent's tokens of the labels on to its nearest vowels."""
    for own, rows, count in zip(tokens, vowels, counts, strict=False):
        nearest = nearest_vowels(own, rows[:count, _PERCEPT], f2_weight)
        own[nearest >= 0] = rows[nearest[nearest >= 0], _PERCEPT]


def run_imitation(community: Community, random: np.random.Generator, *, clouds: bool = False) -> Run:
    """Play the games. With `clouds`, keep every agent's vowels at each snapshot."""
    settings, organs, body_of = community.settings, community.organs(), community.body_of
    assert isinstance(settings, Imitation)
    rules, tokens = _rules(settings), community.first_percepts()
    vowels, counts = _first_vowels(community, tokens)
    won = np.zeros(_RECENT_GAMES, bool)
    snapshot_times = set(moments_until(settings.games, settings.snapshots))
    played, history, systems, kept, followed = 0, [], [], [], []
    for time in moments_until(settings.games, settings.snapshots * HISTORY_PER_SNAPSHOT):
        while played < time:
            played = game.play(vowels, counts, won, played, time, organs, body_of, rules, random)
            if 2 * counts.max() > vowels.shape[1]:
                vowels = np.concatenate([vowels, np.zeros_like(vowels)], axis=1)
        _follow(tokens, vowels, counts, organs.f2_weight)
        success = int(np.count_nonzero(won)) / min(time, len(won)) if time else math.nan
        size, energy = int(counts.sum()) / len(counts), game.mean_energy(vowels, counts, organs.f2_weight)
        history.append((time, success, size, energy))
        if time in snapshot_times:
            pooled = vowels[np.arange(vowels.shape[1]) < counts[:, None]]
            is_dialect = tokens and not time
            systems.append(
                community.dialect(0) if is_dialect else _shared_vowels(time, pooled, counts, community)
            )
            if tokens:
                followed.append(np.concatenate(tokens))
            if clouds:
                kept.append(Cloud(time, -1, pooled[:, _PERCEPT].astype(np.float32)))

    measures = ImitationMeasures(size, len(systems[-1].percepts), success, energy)
    scores = vowels[..., game.SUCCESSES] / np.maximum(vowels[..., game.USES], 1)
    for own, score, count, body in zip(vowels, scores, counts, body_of.tolist(), strict=True):
        systems.append(
            Prototypes(played, own[:count, _ARTICULATION], own[:count, _PERCEPT], score[:count], body)
        )
    run = Run(
        settings, measures, np.array(history, np.float32), *pack(systems, community.formants_of), tuple(kept)
    )
    if not tokens:
        return run
    labels = np.concatenate([heritage.labels for heritage in community.heritages])
    return traced(run, systems[0].percepts, labels, followed, organs.f2_weight)
