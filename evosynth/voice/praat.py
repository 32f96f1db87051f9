"""The Praat driver, and the only module that speaks Praat's string commands."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import parselmouth

from evosynth.common.types import Floats
from evosynth.voice.muscles import Artword
from evosynth.voice.praat_files import artword_text, speaker_text
from evosynth.voice.speakers import RATE, Speaker

PRAAT_VERSION: str = parselmouth.PRAAT_VERSION
FADE = 0.01  # seconds
PEAK = 0.9

_SYNTHESIS = """\
speaker = Read from file: "vowel.Speaker"
artword = Read from file: "vowel.Artword"

# Praat draws Gaussians in pairs, and a spare one survives reseeding. Use it up if it is there.
random_initializeWithSeedUnsafelyButPredictably (1)
first = randomUniform (0, 1)
random_initializeWithSeedUnsafelyButPredictably (1)
unused = randomGauss (0, 1)
if randomUniform (0, 1) <> first
    unused = randomGauss (0, 1)
endif
random_initializeWithSeedUnsafelyButPredictably ({seed:d})

selectObject: artword, speaker
raw = noprogress To Sound: {rate:d}, {oversampling:d}, 0, 0, 0, 0, 0, 0, 0, 0, 0
random_initializeSafelyAndUnpredictably ()
"""

_FINISH = """
# Trim the onset, remove DC, fade and scale. Nothing is filtered or shifted in pitch.
Extract part: {trim!r}, {duration!r}, "rectangular", 1, "no"
Rename: "vowel"
Subtract mean
Formula: "self * sin (pi / 2 * min (1, (x - xmin) / {fade!r}, (xmax - x) / {fade!r})) ^ 2"
{level}
Save as WAV file: "remade.wav"
removeObject: raw, artword, speaker
"""


@dataclass(frozen=True)
class Recipe:
    """Everything that decides a delivered sound."""

    artword: Artword
    speaker: Speaker
    seed: int
    trim: float = 0.0
    """Seconds cut from the start."""
    rms: float | None = None
    """The level for sounds that must be equally loud, if it does not clip. By default the peak is 0.9."""

    def files(self) -> dict[str, str]:
        """The Speaker, the Artword, and the script that makes remade.wav from them in plain Praat."""
        level = f"Scale peak: {PEAK}"
        if self.rms is not None:
            level += f"\nrms = Get root-mean-square: 0, 0\nMultiply: min (1, {float(self.rms)!r} / rms)"
        finish = _FINISH.format(trim=float(self.trim), duration=self.artword.duration, fade=FADE, level=level)
        heading = (
            "# Makes vowel.wav again, as remade.wav. Run it in Praat, or with: praat --run vowel.praat\n"
        )
        return {
            "vowel.Speaker": speaker_text(self.speaker),
            "vowel.Artword": artword_text(self.artword),
            "vowel.praat": heading + _synthesis_script(self) + finish,
        }


def raw_sound(recipe: Recipe) -> Floats:
    """Praat's pressure in pascals, untrimmed and unscaled."""
    with _laid_out(recipe.files() | {"vowel.praat": _synthesis_script(recipe)}) as script:
        (sound,) = parselmouth.praat.run_file(str(script))
        return np.array(sound.values[0])


def delivered_wav(recipe: Recipe) -> bytes:
    """The WAV file that the recipe's own script makes."""
    with _laid_out(recipe.files()) as script:
        parselmouth.praat.run_file(str(script))
        return script.with_name("remade.wav").read_bytes()


def _synthesis_script(recipe: Recipe) -> str:
    return _SYNTHESIS.format(seed=recipe.seed, rate=RATE, oversampling=recipe.speaker.oversampling)


@contextmanager
def _laid_out(files: dict[str, str]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="evosynth-") as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        yield Path(folder, "vowel.praat")
