"""The rules of the imitation game (de Boer 1997, 2000), compiled.

A population is an array (agents, room, FIELDS) of vowels, and the number that each agent has.
"""

from typing import NamedTuple

import numpy as np

from evosynth.common.types import Flags, Floats, Integers
from evosynth.emergence.compiling import helper, inlined, kernel
from evosynth.emergence.tract import (
    Articulation,
    Organs,
    Percept,
    climb,
    hear,
    in_body,
    nudge,
    percept_of,
    resonate,
    squared_distance,
)

POSITION, HEIGHT, ROUNDING, FIRST, SECOND, USES, SUCCESSES, CHANGED, FIELDS = range(9)
_MOST_GAINED_IN_A_GAME = 3


class GameRules(NamedTuple):
    noise: float
    step: float
    merge_distance: float
    merge_radius: float
    invention: float
    cleaning: float
    discard_below: float
    trial_uses: int
    split_above: float
    turnover: float
    turnover_after: int


@inlined
def _articulation(own: Floats, vowel: int) -> Articulation:
    return own[vowel, POSITION], own[vowel, HEIGHT], own[vowel, ROUNDING]


@inlined
def _percept(own: Floats, vowel: int) -> Percept:
    return own[vowel, FIRST], own[vowel, SECOND]


@inlined
def _score(own: Floats, vowel: int) -> float:
    return own[vowel, SUCCESSES] / own[vowel, USES] if own[vowel, USES] else 0.0


@inlined
def _place(own: Floats, vowel: int, articulation: Articulation, percept: Percept) -> None:
    own[vowel, POSITION], own[vowel, HEIGHT], own[vowel, ROUNDING] = articulation
    own[vowel, FIRST], own[vowel, SECOND] = percept
    own[vowel, CHANGED] = 1


@inlined
def _add(own: Floats, count: int, articulation: Articulation, percept: Percept) -> int:
    _place(own, count, articulation, percept)
    own[count, USES] = own[count, SUCCESSES] = 0
    return count + 1


@helper
def _remove(own: Floats, count: int, vowel: int) -> int:
    for later in range(vowel + 1, count):
        for field in range(FIELDS):
            own[later - 1, field] = own[later, field]
    return count - 1


@helper
def _invent(own: Floats, count: int, organs: Organs, random: np.random.Generator) -> int:
    articulation = (random.random(), random.random(), random.random())
    return _add(own, count, articulation, percept_of(organs, articulation))


@helper
def _copy(own: Floats, count: int, organs: Organs, sound: Percept, step: float) -> int:
    articulation, percept = climb(organs, (0.5, 0.5, 0.5), sound, step)
    return _add(own, count, articulation, percept)


@helper
def _utter(own: Floats, vowel: int, organs: Organs, noise: float, random: np.random.Generator) -> Percept:
    f1, f2, f3, f4 = resonate(organs, _articulation(own, vowel))
    least = 1 - noise / 2
    blurred = (
        f1 * (least + noise * random.random()),
        f2 * (least + noise * random.random()),
        f3 * (least + noise * random.random()),
        f4 * (least + noise * random.random()),
    )
    return hear(blurred, organs.f3_weight)


@helper
def _recognise(own: Floats, count: int, organs: Organs, sound: Percept) -> int:
    nearest, least = 0, np.inf
    for vowel in range(count):
        distance = squared_distance(_percept(own, vowel), sound, organs.f2_weight)
        if distance < least:
            nearest, least = vowel, distance
    return nearest


@inlined
def _too_close(own: Floats, one: int, other: int, organs: Organs, rules: GameRules) -> bool:
    apart = 0.0
    for axis in range(3):
        gap = own[one, axis] - own[other, axis]
        apart += gap * gap
    heard_apart = squared_distance(_percept(own, one), _percept(own, other), organs.f2_weight)
    return (
        apart < rules.merge_radius * rules.merge_radius
        or heard_apart < rules.merge_distance * rules.merge_distance
    )


@helper
def _tidy(own: Floats, count: int, organs: Organs, rules: GameRules, random: np.random.Generator) -> int:
    """Discard, invent and merge."""
    if random.random() < rules.cleaning:
        for vowel in range(count - 1, -1, -1):
            if own[vowel, USES] > rules.trial_uses and _score(own, vowel) < rules.discard_below:
                count = _remove(own, count, vowel)
    if random.random() < rules.invention:
        count = _invent(own, count, organs, random)
    # No two vowels were too close after the last game, so only those that have changed can be now.
    vowel = 0
    while vowel < count:
        if own[vowel, CHANGED]:
            other = 0
            while other < count and (other == vowel or not _too_close(own, vowel, other, organs, rules)):
                other += 1
            if other < count:
                kept, lost = (vowel, other) if vowel < other else (other, vowel)
                if _score(own, lost) > _score(own, kept):
                    kept, lost = lost, kept
                own[kept, USES] += own[lost, USES]
                own[kept, SUCCESSES] += own[lost, SUCCESSES]
                count, vowel = _remove(own, count, lost), 0
                continue
            own[vowel, CHANGED] = 0
        vowel += 1
    return count


@kernel
def play(
    vowels: Floats,
    counts: Integers,
    won: Flags,
    start: int,
    end: int,
    organs: Organs,
    body_of: Integers,
    rules: GameRules,
    random: np.random.Generator,
) -> int:
    """Play the games from `start` to `end`, noting outcomes in the ring `won`.

    Returns the next game to play, which is before `end` if an agent needs more room for vowels.
    """
    agents = len(counts)
    for game in range(start, end):
        initiator = int(random.random() * agents)
        imitator = (initiator + 1 + int(random.random() * (agents - 1))) % agents
        asking, answering = vowels[initiator], vowels[imitator]
        asker, answerer = in_body(organs, body_of[initiator]), in_body(organs, body_of[imitator])

        if counts[initiator] == 0:
            counts[initiator] = _invent(asking, counts[initiator], asker, random)
        said = int(random.random() * counts[initiator])
        sound = _utter(asking, said, asker, rules.noise, random)
        if counts[imitator] == 0:
            counts[imitator] = _copy(answering, counts[imitator], answerer, sound, rules.step)
        echoed = _recognise(answering, counts[imitator], answerer, sound)
        reply = _utter(answering, echoed, answerer, rules.noise, random)
        success = _recognise(asking, counts[initiator], asker, reply) == said

        won[game % len(won)] = success
        asking[said, USES] += 1
        answering[echoed, USES] += 1
        asking[said, SUCCESSES] += success
        answering[echoed, SUCCESSES] += success
        if not success and _score(answering, echoed) > rules.split_above:
            counts[imitator] = _copy(answering, counts[imitator], answerer, sound, rules.step)
        else:
            moved, percept = nudge(
                answerer, _articulation(answering, echoed), _percept(answering, echoed), sound, rules.step
            )
            _place(answering, echoed, moved, percept)

        counts[initiator] = _tidy(asking, counts[initiator], asker, rules, random)
        counts[imitator] = _tidy(answering, counts[imitator], answerer, rules, random)
        if rules.turnover > 0 and game >= rules.turnover_after and random.random() < rules.turnover:
            counts[int(random.random() * agents)] = 0
        room = len(asking) - _MOST_GAINED_IN_A_GAME
        if counts[initiator] > room or counts[imitator] > room:
            return game + 1
    return end


@kernel
def mean_energy(vowels: Floats, counts: Integers, f2_weight: float) -> float:
    """Liljencrants and Lindblom's energy: 1/D² over ordered pairs of an agent's vowels."""
    total = 0.0
    for agent in range(len(counts)):
        own = vowels[agent]
        for one in range(counts[agent]):
            for other in range(one):
                squared = squared_distance(_percept(own, one), _percept(own, other), f2_weight)
                total += 2 / squared if squared else 0.0  # A measured dialect may start with two alike.
    return total / len(counts)
