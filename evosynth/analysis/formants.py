"""F1–F3 through a vowel: the candidates that are cheap and that join into smooth tracks."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from evosynth.analysis.audio import Audio
from evosynth.analysis.candidates import CEILINGS, CHOICES, Candidates, find_candidates
from evosynth.analysis.poles import power_spectra
from evosynth.analysis.talkers import TalkerPrior
from evosynth.common.types import Floats

# The cheapest candidates of each frame go on to the search for a path.
_SHORTLIST = 24
_CHUNK = 128
# Neighbouring frames overlap, so each counts for less than a frame alone would.
_FRAME_WEIGHT = 0.7
# The cost of a change from one frame to the next, per unit of log frequency.
_JUMP_COST = 22.0
_SIZE_COST = 8.0
# Candidates within this ratio of each other are readings of the same formants.
_SAME = 0.12
_IMPOSSIBLE = 1e3


@dataclass(frozen=True)
class FormantPath:
    """`formants` is (frames, 3), and `plain` (frames, ceilings, 3): Praat's own reading at each ceiling.

    Of the (frames,) arrays, `share` is the probability of this reading against its rivals, `scatter` how far
    the ceilings disagree about it, and `cost` how unlike a vowel it is.
    """

    formants: Floats
    plain: Floats
    share: Floats
    scatter: Floats
    cost: Floats


@cache
def weights(group: str) -> dict[str, float]:
    """The fitted weights of a group of terms in weights.json."""
    return dict(json.loads(files(__package__).joinpath("weights.json").read_bytes())[group])


def follow_formants(
    audio: Audio, times: Floats, f0: Floats, *, band: float, prior: TalkerPrior | None = None
) -> FormantPath:
    """Track the formants over frames 10 ms apart, whose pitches are `f0`."""
    pieces = []
    for first in range(0, len(times), _CHUNK):
        part = slice(first, first + _CHUNK)
        candidates = find_candidates(power_spectra(audio, times[part]), f0[part], band)
        pieces.append(_shortlist(candidates, prior))
    logs, sizes, costs, plain = (np.concatenate(arrays) for arrays in zip(*pieces, strict=True))

    chances = _posterior(logs, sizes, costs)
    best = logs[np.arange(len(logs)), chances.argmax(axis=1)]
    is_same = np.abs(logs - best[:, None]).max(axis=2) < _SAME
    agreeing = chances * is_same / (chances * is_same).sum(axis=1, keepdims=True)
    # The path is always sure of itself, so doubt is taken from each frame alone.
    alone = np.exp(-_FRAME_WEIGHT * (costs - costs.min(axis=1, keepdims=True)))
    share = (alone * is_same).sum(axis=1) / alone.sum(axis=1)
    mean = (agreeing[..., None] * logs).sum(axis=1)
    scatter = (agreeing * np.abs(logs - mean[:, None]).max(axis=2)).sum(axis=1)
    return FormantPath(np.exp(mean), plain, share, scatter, (agreeing * costs).sum(axis=1))


def _shortlist(candidates: Candidates, prior: TalkerPrior | None) -> tuple[Floats, ...]:
    frames = len(candidates.formants)
    costs = sum(weight * candidates.terms[name] for name, weight in weights("candidates").items())
    if prior is not None:
        costs = costs + prior.cost(candidates.formants)
    flat = np.where(candidates.exists, costs, _IMPOSSIBLE).reshape(frames, len(CEILINGS) * len(CHOICES))
    kept = np.arange(frames)[:, None], flat.argsort(axis=1, kind="stable")[:, :_SHORTLIST]
    return (
        np.log(candidates.formants.reshape(frames, -1, 3)[kept]),
        candidates.size.reshape(frames, -1)[kept],
        flat[kept],
        candidates.formants[:, :, 0],
    )


def _posterior(logs: Floats, sizes: Floats, costs: Floats) -> Floats:
    """The (frames, candidates) probability of lying on the path, by the forward-backward algorithm."""
    jumps = np.abs(logs[:-1, :, None] - logs[1:, None]).sum(axis=3)
    links = np.exp(-_JUMP_COST * jumps - _SIZE_COST * np.abs(sizes[:-1, :, None] - sizes[1:, None])) + 1e-9
    fits = np.exp(-_FRAME_WEIGHT * (costs - costs.min(axis=1, keepdims=True)))
    forward, backward = fits.copy(), np.ones_like(fits)
    for frame, link in enumerate(links):
        forward[frame + 1] *= forward[frame] @ link
        forward[frame + 1] /= forward[frame + 1].sum()
    for frame in reversed(range(len(links))):
        backward[frame] = links[frame] @ (fits[frame + 1] * backward[frame + 1])
        backward[frame] /= backward[frame].sum()
    chances = forward * backward
    return np.asarray(chances / chances.sum(axis=1, keepdims=True))
