"""Every default of a copy, declared once. The command line reads them too, so this imports nothing."""

from typing import Final

SEED: Final = 0
SPEAKER: Final = "auto"
ENGINE: Final = "fast"
GENERATIONS: Final = 20
EFFORT: Final = 0.0
ARTICULATIONS: Final = 1
SMOOTHNESS: Final = 1.0
HOLD: Final = 0.2
TRANSITION: Final = 0.12
STEPS: Final = 7
SPACE: Final = "bark"
TYPED_DURATION: Final = 0.4
SHORTEST_SPEECH: Final = 0.08
LONGEST_SPEECH: Final = 30.0

VOWEL_WEIGHTS: Final = {
    "spectrum": 1.0,
    "formants": 0.25,
    "tolerance": 0.7,
    "resonances": 0.15,
    "pitch": 1.0,
    "h1_h2": 0.14,
    "tilt": 0.07,
    "timbre": 0.35,
    "noise": 0.05,
    "register": 3.0,
    "steadiness": 0.6,
    "possible": 3.0,
    "openness": 2.0,
    "stability": 20.0,
    "effort": 1.0,
    "larynx": 0.6,
    "breath": 0.5,
    "velum": 0.3,
    "rounding": 2.0,
    "distinctness": 10.0,
    "body": 0.15,
}
"""Of the terms in `objective`, for a steady vowel. A cost of 1 is about 1 dB of spectral distance."""
STRICTER: Final = {
    "spectrum": 1.5,
    "tolerance": 3,
    "resonances": 3,
    "pitch": 2,
    "timbre": 3,
    "steadiness": 2.5,
}
"""Factors on the terms that stand for the limits of `matched`, where a search gives them precedence."""
LONE_WEIGHTS: Final = VOWEL_WEIGHTS | {"noise": 0.22, "h1_h2": 0.15}
"""Folds that serve one vowel alone can afford to follow its breathiness or creak more closely."""
STEP_WEIGHTS: Final = VOWEL_WEIGHTS | {"pitch": 3.0}
"""A pitch that differs between the steps of a continuum would be a cue of its own."""
GLIDE_WEIGHTS: Final = VOWEL_WEIGHTS | {
    "loudness": 0.5,
    "formants": 0.3,
    "tolerance": 0.1,
    "h1_h2": 0.2,
    "timbre": 0.0,
    "larynx": 0.1,
    "steadiness": 0.8,
    "smoothness": 12.0,
}
SPEECH_WEIGHTS: Final = {
    "envelope": 1.5,
    "loudness": 0.9,
    "formants": 0.2,
    "pitch": 0.35,
    "voicing": 4.0,
    "register": 1.5,
    "steadiness": 2.5,
    "possible": 3.0,
    "openness": 1.5,
    "stability": 20.0,
    "effort": 0.6,
    "larynx": 0.1,
    "breath": 0.2,
    "velum": 0.1,
    "body": 0.3,
    "smoothness": 2.8,
}
SPEECH_BODY_WEIGHTS: Final = VOWEL_WEIGHTS | {
    "formants": 0.15,
    "tolerance": 0.0,
    "resonances": 0.0,
    "voicing": 4.0,
    "timbre": 0.0,
    "larynx": 3.0,
    "breath": 4.0,
}
