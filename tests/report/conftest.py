import msgspec
import numpy as np
import pytest

import evosynth
from evosynth.copysynth.speaking import perform
from evosynth.results.result import Segment, Tracks, Vowel
from evosynth.voice.muscles import PAPER_BREATH, Artword, settings_to_genes
from evosynth.voice.speakers import SPEAKERS


@pytest.fixture(scope="session")
def vowel():
    return evosynth.fit("es-a", label="a", generations=0, jobs=1)


@pytest.fixture(scope="session")
def word():
    """A copy of speech whose lips are told to shut at 0.3 s, and whose nose opens at 0.45 s."""
    voice = {"Interarytenoid": 0.5, "LevatorPalatini": 1}
    shut = voice | {"Masseter": 0.5, "OrbicularisOris": 0.6}
    genes = np.array(list(map(settings_to_genes, [voice, shut, shut, shut | {"LevatorPalatini": 0}])))
    artword = Artword.through(0.1 + np.array([0.299, 0.3, 0.449, 0.45]), genes, duration=0.7)
    said = perform(artword, SPEAKERS["male"], trim=0.1, seed=0, moves=True, breath=PAPER_BREATH)
    frames = [Vowel(100, 500, 1500, 2500), Vowel(None, None, None, None)]
    result = said.result(
        faults=["17% of it was copied badly"],
        name="am",
        stem="speech",
        target=frames[0],
        achieved=frames[0],
        error=None,
        ceiling=5000.0,
        tracks=Tracks(times=[0.1, 0.4], target=frames, achieved=frames, counted=[True, False], breaks=0),
        flaws=(Segment("too weak", 0.15, 0.25),),
        labels=(Segment("<b>$ɑ^$", 0.0, 0.3), Segment("=m()", 0.3, 0.6)),
    )
    return msgspec.structs.replace(result, original=result.wav)
