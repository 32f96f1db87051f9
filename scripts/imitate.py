"""First guesses at recordings, for babble.py to vary. They show the network where its errors get exploited.

    python scripts/imitate.py FOLDER RECORDING...

writes the body and the controls for each second of speech to FOLDER/imitations. Nothing of a recording's
sound is learnt: the network only ever hears the engine.
"""

import sys
from pathlib import Path

import numpy as np

from evosynth.copysynth import defaults
from evosynth.copysynth.copy import speech_problem, vowel_frames
from evosynth.copysynth.inversion import first_guess
from evosynth.copysynth.pieces import cut_into_pieces
from evosynth.copysynth.problem import OPENING, TRAITS
from evosynth.copysynth.settings import CopySettings
from evosynth.copysynth.tailoring import steady_problem
from evosynth.copysynth.utterance import find_utterance

if __name__ == "__main__":
    folder, settings, rng = Path(sys.argv[1], "imitations"), CopySettings(), np.random.default_rng(0)
    folder.mkdir(parents=True, exist_ok=True)
    for path in map(Path, sys.argv[2:]):
        utterance = find_utterance(path)
        vowels = steady_problem(vowel_frames(utterance.template, 3), settings, defaults.SPEECH_BODY_WEIGHTS)
        shared = vowels.split(first_guess(vowels, 6, rng)[0])[1]
        whole = speech_problem(utterance, vowels.speaker_of(shared), settings, 0)
        shared = np.append(shared[TRAITS], whole.usual[OPENING])
        for number, (piece, _) in enumerate(cut_into_pieces(whole)):
            knots, _ = piece.split(first_guess(piece, 1, rng)[0])
            np.savez(folder / f"{path.stem}-{number}.npz", shared=shared, knots=knots)
