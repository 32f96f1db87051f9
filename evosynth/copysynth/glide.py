"""From a vowel that moves, or several that should be joined, to one Artword that Praat speaks."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from evosynth.analysis.audio import Recording
from evosynth.copysynth import defaults
from evosynth.copysynth.confirming import find_copy
from evosynth.copysynth.contour import Contour, consonant_in, contour_through, recorded_contour
from evosynth.copysynth.features import FORMANTS
from evosynth.copysynth.fit import FitOptions
from evosynth.copysynth.sampling import MOST_VOWELS, far_apart
from evosynth.copysynth.search import Strategy
from evosynth.copysynth.settings import GlideSettings, Runtime, SearchOptions
from evosynth.copysynth.tailoring import steady_problem, tailored, with_opening
from evosynth.copysynth.target import measure_options
from evosynth.copysynth.tracking import moving_result
from evosynth.copysynth.vowels import VowelLike, find_vowels
from evosynth.results.result import FitResult

STRATEGY: Strategy = Strategy(
    children=8, patience=4, steps=2, mutation=0.35, damping=(3.0, 100.0), attempts=2, confirmations=2
)
_GOOD = 0.04  # the formant error above which a second attempt is worth its time


def glide(
    recording: Recording,
    *,
    label: str | None = None,
    duration: float | None = None,
    via_points: int | None = None,
    smoothness: float = defaults.SMOOTHNESS,
    **options: Unpack[FitOptions],
) -> FitResult:
    """Evolve a movement that follows a recorded vowel's formants, spectrum, loudness and voice.

    recording: a path, a `parselmouth.Sound`, `(samples, rate)`, or a ready recording's name.
    label: the vowel in IPA or ARPAbet. Its rounding and nasality guide the search.
    duration: seconds to stretch the whole to.
    via_points: how many evenly spaced postures; by default one for every 40 ms.
    smoothness: the weight of the cost on change of command.
    options: those of `SearchOptions` and of `measure`, except `at`.

    >>> len(glide("es-e", via_points=3).via_points)
    5
    """
    searching: dict[str, Any] = dict(options)
    measuring = measure_options(searching)
    settings = GlideSettings.of(searching, duration=duration, via_points=via_points, smoothness=smoothness)
    return fit_contour(
        recorded_contour(recording, settings, label=label, **measuring), settings, Runtime.of(options)
    )


def glide_through(
    vowels: Sequence[VowelLike],
    *,
    hold: float = defaults.HOLD,
    transition: float = defaults.TRANSITION,
    f0: float | None = None,
    duration: float | None = None,
    ceiling: float | None = None,
    smoothness: float = defaults.SMOOTHNESS,
    **options: Unpack[SearchOptions],
) -> FitResult:
    """Say several vowels in one breath. They are fitted anew as one movement, in one body.

    vowels: fits, their folders, or any targets of `fit`.
    hold, transition: seconds on each vowel, and between two.
    f0: one pitch for all; by default each keeps its own.
    duration: seconds to stretch the whole to.
    ceiling: the formant ceiling at which the sound is measured.
    smoothness: the weight of the cost on change of command.
    options: those of `SearchOptions`.

    >>> [segment.name for segment in glide_through(["man-aa", "man-iy"]).tracks.segments]
    ['man-aa', 'man-iy']
    """
    timing = {"hold": hold, "transition": transition, "duration": duration}
    settings = GlideSettings.of(options, f0=f0, ceiling=ceiling, smoothness=smoothness, **timing)
    contour = contour_through([vowel.target for vowel in find_vowels(vowels)], settings)
    return fit_contour(contour, settings, Runtime.of(options))


def fit_contour(
    contour: Contour, settings: GlideSettings, run: Runtime, strategy: Strategy = STRATEGY
) -> FitResult:
    """`glide`, for a contour and settings that are already checked."""
    template = contour.template()
    trusted = np.flatnonzero(
        template.weights[:, FORMANTS.start] >= template.weights[:, FORMANTS.start].max() / 2
    )
    count = min(len(contour.vowels), MOST_VOWELS) or 3
    telling = trusted[far_apart(template.features[trusted, FORMANTS], count)]
    speaker = tailored(steady_problem(template[telling], settings), settings, run)
    problem = replace(
        steady_problem(template, settings, defaults.GLIDE_WEIGHTS),
        speaker=speaker,
        schedule=contour.schedule,
        gain="whole",
    )
    problem = with_opening(problem, telling, np.random.default_rng(run.seed))

    def is_good(result: FitResult) -> bool:
        is_unbroken = (
            result.tracks is not None and not result.tracks.breaks and "impossible" not in result.reason
        )
        return result.status == "matched" or (
            is_unbroken and contour.target.is_recorded and (result.error or 1) < _GOOD
        )

    assess = partial(moving_result, contour=contour, consonant=consonant_in(contour, template))
    return find_copy(
        problem, assess, settings, run, duration=contour.target.duration, strategy=strategy, is_good=is_good
    )
