"""Draw the manual's pictures of a vowel, a glide and a word beside their copies, into docs/images."""

import io
from pathlib import Path

import numpy as np
import parselmouth
import soundfile
from matplotlib.figure import Figure

import evosynth
from evosynth.analysis.likeness import band_edges

ROOT = Path(__file__).resolve().parents[1]
TOP = 6000


def spectrograms(result, axes, name):
    for ax, wav, title in zip(axes, (result.original, result.wav), (name, "Praat's copy"), strict=True):
        picture = parselmouth.Sound(*soundfile.read(io.BytesIO(wav))).to_spectrogram(0.005, TOP)
        levels = 10 * np.log10(picture.values + 1e-20)
        ax.pcolormesh(
            picture.x_grid(), picture.y_grid() / 1000, levels, vmin=levels.max() - 60, cmap="gray_r"
        )
        ax.set(title=title, xlabel="Time (s)", ylim=(0, TOP / 1000))
    axes[0].set_ylabel("Frequency (kHz)")


def spectra(result, ax):
    for levels, label in (
        (result.likeness.original_levels, "recording"),
        (result.likeness.copy_levels, "copy"),
    ):
        ax.plot(
            band_edges()[1:-1] / 1000, np.subtract(levels, max(result.likeness.original_levels)), label=label
        )
    ax.set(title=f"{result.likeness.distance:.1f} dB apart", xlabel="Frequency (kHz)", ylabel="Level (dB)")
    ax.legend(frameon=False)


def vowel_row(result, axes):
    spectrograms(result, axes[:2], "A Spanish [a]")
    spectra(result, axes[2])
    evosynth.plot_tracts({"Its tract": result}, ax=axes[3])


def word_row(result, axes):
    spectrograms(result, axes[:2], 'The word "sky"')
    for ax, (title, moment) in zip(
        axes[2:], {"Early in its vowel": 0.35, "At its end": 0.68}.items(), strict=True
    ):
        evosynth.plot_tracts({title: result}, at=moment, ax=ax)


def glide_row(result, axes):
    spectrograms(result, axes[:2], "A Spanish [e]")
    for side, colour in zip(result.tracks.hertz, ("C0", "C1"), strict=True):
        axes[2].plot(result.tracks.times, side / 1000, colour)
    axes[2].set(title="F0–F3 of both", xlabel="Time (s)", ylabel="Frequency (kHz)")
    evosynth.plot_tracts({"Half-way": result}, ax=axes[3])


if __name__ == "__main__":
    vowel = vowel_row, evosynth.fit(ROOT / "targets/es-a.ogg")
    word = word_row, evosynth.copy(ROOT / "targets/words/sky.ogg", start=0.3, end=1.1)
    glide = glide_row, evosynth.glide(ROOT / "targets/es-e.ogg")
    for name, rows in {"fit": [vowel], "copy": [word], "glide": [glide], "copies": [vowel, word]}.items():
        figure = Figure(figsize=(12, 2.9 * len(rows)), layout="constrained")
        for (draw, result), axes in zip(rows, figure.subplots(len(rows), 4, squeeze=False), strict=True):
            draw(result, axes)
            print(result)
        figure.savefig(ROOT / f"docs/images/{name}.png", dpi=85)
