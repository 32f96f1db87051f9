"""The Praat driver, and the only module that speaks Praat's string commands."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import parselmouth

from evosynth.common.errors import EvosynthError
from evosynth.common.types import Floats
from evosynth.voice.muscles import Artword
from evosynth.voice.praat_files import artword_text, speaker_text
from evosynth.voice.rumble import SMOOTHING
from evosynth.voice.speakers import RATE, Speaker

PRAAT_VERSION: str = parselmouth.PRAAT_VERSION
FADE = 0.01  # seconds
PEAK = 0.9

_HEADING = """\
# Makes {stem}.wav again, as remade.wav. Run it in Praat, or from a terminal:
#     Praat 6: praat --run {stem}.praat
#     Praat 7: praat --FULL-TRUST --run {stem}.praat   (which lets a script save a file)
"""

_SYNTHESIS = """\
speaker = Read from file: "{stem}.Speaker"
artword = Read from file: "{stem}.Artword"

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

_UNFILTERED = "# Trim the onset, remove DC, fade and scale. Nothing is filtered or shifted in pitch."
_FILTERED = """\
# Remove the rumble of the chest. Then trim the onset, fade and scale.
filtered = Filter (stop Hann band): 0, {high_pass!r}, {smoothing!r}"""

_FINISH = """
{filtering}
Extract part: {trim!r}, {duration!r}, "rectangular", 1, "no"
Rename: "{stem}"
Subtract mean
Formula: "self * sin (pi / 2 * min (1, (x - xmin) / {fade!r}, (xmax - x) / {fade!r})) ^ 2"
{level}
Save as WAV file: "remade.wav"
removeObject: {made}, artword, speaker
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
    high_pass: float | None = None
    stem: str = "vowel"
    """Of the files' names."""

    def files(self) -> dict[str, str]:
        """The Speaker, the Artword, and the script that makes remade.wav from them in plain Praat."""
        level = f"Scale peak: {PEAK}"
        if self.rms is not None:
            level += f"\nrms = Get root-mean-square: 0, 0\nMultiply: min (1, {float(self.rms)!r} / rms)"
        stem, filtering = self.stem, _FILTERED.format(high_pass=self.high_pass, smoothing=SMOOTHING)
        finish = _FINISH.format(
            filtering=filtering if self.high_pass else _UNFILTERED,
            made="raw, filtered" if self.high_pass else "raw",
            trim=float(self.trim),
            duration=self.artword.duration,
            fade=FADE,
            level=level,
            stem=stem,
        )
        return {
            f"{stem}.Speaker": speaker_text(self.speaker),
            f"{stem}.Artword": artword_text(self.artword),
            f"{stem}.praat": _HEADING.format(stem=stem) + _synthesis_script(self) + finish,
        }


def raw_sound(recipe: Recipe) -> Floats:
    """Praat's pressure in pascals, untrimmed and unscaled."""
    with _laid_out(recipe.files() | {f"{recipe.stem}.praat": _synthesis_script(recipe)}) as script:
        (sound,) = parselmouth.praat.run_file(str(script))
        return np.array(sound.values[0])


def delivered_wav(recipe: Recipe) -> bytes:
    """The WAV file that the recipe's own script makes."""
    with _laid_out(recipe.files()) as script:
        parselmouth.praat.run_file(str(script))
        return script.with_name("remade.wav").read_bytes()


def long_text(path: Path, kind: str) -> str:
    """An object's file in any of Praat's forms, as Praat writes it in the long one."""
    try:
        thing = parselmouth.read(str(path))
    except parselmouth.PraatError as error:
        cause = str(error).splitlines()[0].rstrip(".")
        raise EvosynthError(f"{path} is not a {kind} that Praat can read: {cause}.") from error
    if thing.class_name != kind:
        raise EvosynthError(f"{path} holds a {thing.class_name}, not a {kind}.")
    with tempfile.TemporaryDirectory(prefix="evosynth-") as folder:
        thing.save_as_text_file(str(Path(folder, kind)))
        return Path(folder, kind).read_text(encoding="ascii")


def _synthesis_script(recipe: Recipe) -> str:
    return _SYNTHESIS.format(
        stem=recipe.stem, seed=recipe.seed, rate=RATE, oversampling=recipe.speaker.oversampling
    )


@contextmanager
def _laid_out(files: dict[str, str]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="evosynth-") as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        yield next(Path(folder).glob("*.praat"))
