"""From controls at a few knots to an Artword, and to the state of the body at each frame."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evosynth.common.types import Floats, Integers
from evosynth.copysynth import controls
from evosynth.copysynth.controls import BREATH, TRACT, VELUM, controls_to_genes
from evosynth.evolution.limits import Limits
from evosynth.voice.muscles import Artword
from evosynth.voice.speakers import RATE, Speaker, sample_count
from evosynth.voice.tubes import TRACT_STIFFNESS, WALL_MASS

KNOT_STEP, FRAME_STEP = 0.025, 0.0125
"""Seconds between the knots and between the frames of running speech."""
LAG = round(2 * (WALL_MASS / TRACT_STIFFNESS) ** 0.5, 3)
"""Seconds by which the critically damped walls of the tract trail its muscles."""
INFLATION = 0.2
"""Lungs at time 0."""
_PASCALS = 6000.0  # for each unit by which Lungs is below the lungs' width, at size 1
_LAGS = np.full(controls.COUNT, 0.01)
_LAGS[TRACT], _LAGS[VELUM] = LAG, 0.015
# Eight equally likely delays of a critically damped response, as multiples of its mean.
_DELAYS = np.array([0.20, 0.39, 0.57, 0.74, 0.95, 1.19, 1.55, 2.41])
_CONTEXT = np.array([-0.026, -0.051, -0.089, 0.012])  # a voice takes time to start, and a frame looks ahead
_LEAVING = 0.01  # seconds in which the muscles leave the posture of time 0, and the breath starts
_HELD_STEP, _BREATH_STEP = 0.1, 0.005
_ROUNDING, _ROUNDING_SHARES = np.linspace(-0.02, 0.02, 17), np.hanning(19)[1:-1] / 9


def whole_samples(seconds: float) -> float:
    """Praat centres a sound's samples in its time, so only whole numbers of them trim exactly."""
    return sample_count(seconds) / RATE


def resampled(times: Floats, known_times: Floats, columns: Floats) -> Floats:
    """(times, n) from (known times, n), linear between them and constant beyond."""
    return np.column_stack([np.interp(times, known_times, column) for column in columns.T])


def blend(times: Floats, knots: Floats) -> tuple[Integers, Floats]:
    """For each time, the knot before it and the share of the next. Beyond the ends nothing moves."""
    place = np.interp(times, knots, np.arange(len(knots)))
    before = np.minimum(place.astype(int), max(len(knots) - 2, 0))
    return before, place - before


@dataclass(frozen=True)
class Timeline:
    """Which knots decide the state at each frame."""

    first: Integers  # (frames,) the earliest of them
    shares: Floats  # (frames, span, 11) of that knot and the next few
    knots: int
    neighbours: Integers  # (4, frames) the frames that lie `_CONTEXT` away

    @classmethod
    def steady(cls, count: int = 1) -> Self:
        """Separate vowels, each with one posture and one frame."""
        own = np.arange(count)
        return cls(own, np.ones((count, 1, controls.COUNT)), count, np.tile(own, (len(_CONTEXT), 1)))

    @classmethod
    def moving(cls, knot_times: Floats, frame_times: Floats, postures: Integers | None = None) -> Self:
        """`postures` numbers the knots, if neighbours share their controls as in a held vowel."""
        postures = np.arange(len(knot_times)) if postures is None else postures
        before, share = blend(frame_times[:, None, None] - _LAGS[:, None] * _DELAYS, knot_times)
        pair = postures[np.array([before, np.minimum(before + 1, len(postures) - 1)])]
        count = int(postures.max()) + 1
        span = int((pair.max(axis=(0, 2, 3)) - pair.min(axis=(0, 2, 3))).max()) + 1
        first = np.minimum(pair.min(axis=(0, 2, 3)), count - span)
        shares = np.zeros((len(frame_times), span, controls.COUNT))
        frame, control = np.arange(len(frame_times))[:, None, None], np.arange(controls.COUNT)[:, None]
        np.add.at(shares, (frame, pair - first[:, None, None], control), np.array([1 - share, share]))
        neighbours = np.searchsorted(frame_times[:-1], frame_times + _CONTEXT[:, np.newaxis])
        return cls(first, shares / len(_DELAYS), count, neighbours)

    @property
    def reach(self) -> Integers:
        """(frames, span) knots."""
        return self.first[:, np.newaxis] + np.arange(self.shares.shape[1])

    def states(self, knots: Floats) -> Floats:
        """(..., frames, 11) from (..., knots, 11) controls."""
        return np.asarray((knots[..., self.reach, :] * self.shares).sum(axis=-2))

    def pooled(self, costs: Floats) -> Floats:
        """(..., knots): what each knot is to blame for, of (..., frames) costs."""
        blame = np.zeros((self.knots, *costs.shape[:-1]))
        weights = self.shares.mean(axis=-1)
        np.add.at(blame, self.reach, np.einsum("...t,tp->tp...", costs, weights))
        return np.moveaxis(blame, 0, -1)


def squeeze(breath: Floats, speaker: Speaker) -> Floats:
    """How far Lungs must lie below the lungs' width for a value of `BREATH`."""
    return np.asarray(1000 * breath**2 / (_PASCALS * speaker.size))


def pascals_of(lungs: Floats, speaker: Speaker) -> Floats:
    """The pressure that Lungs asks for, where it is as if no air left."""
    return (INFLATION - lungs) * _PASCALS * speaker.size


def artword_through(
    times: Floats, knots: Floats, *, opening: Floats, duration: float, speaker: Speaker, limits: Limits
) -> Artword:
    """Pass through (times, 11) controls. Lungs is as if no air left; see `fast_sounds`.

    Praat keeps the tube lengths of time 0 while their widths move. So the (7,) `opening` posture, which
    the muscles leave at once, decides the lengths of the whole sound.
    """
    start = np.concatenate([opening, knots[0, TRACT.stop : BREATH], [0.0]])
    times, rows = np.append([0.0, _LEAVING], times), np.vstack([start, knots[0], knots])
    genes = controls_to_genes(rows, limits)
    # The lungs are corrected at every knot, so even a held vowel needs some.
    is_held = (rows[1:] == rows[1]).all()
    grid = np.round(np.arange(0, duration - _LEAVING / 2, _HELD_STEP if is_held else _BREATH_STEP), 6)
    grid = np.unique(np.minimum([*times, *grid, duration], duration))
    squeezes = squeeze(rows[:, BREATH], speaker)
    if is_held:
        lungs = INFLATION - np.interp(grid, times, squeezes)
    else:
        # At a corner in their course the lungs ring, at about 80 Hz and as loudly as a vowel.
        lungs = INFLATION - np.interp(grid[:, np.newaxis] + _ROUNDING, times, squeezes) @ _ROUNDING_SHARES
        lungs[0] = INFLATION
    return Artword(grid, lungs, Artword(times, times, genes).genes_at(grid))


def steady_artword(posture: Floats, *, duration: float, speaker: Speaker, limits: Limits) -> Artword:
    """Hold (11,) controls throughout."""
    return artword_through(
        np.array([duration]),
        posture[np.newaxis],
        opening=posture[TRACT],
        duration=duration,
        speaker=speaker,
        limits=limits,
    )
