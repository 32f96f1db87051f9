"""Distances between whole spectra, through librosa."""

import librosa
import numpy as np
import soxr
from scipy.spatial.distance import cdist

from evosynth.analysis.audio import Audio
from evosynth.common.types import Floats
from evosynth.evolution.lab.settings import Distance
from evosynth.voice.speakers import RATE

_WINDOW, _HOP = 512, 220  # 23 and 10 ms
_BANDS, _COEFFICIENTS = 40, 12
_DYNAMIC_RANGE = 60.0  # dB


def spectral_frames(audio: Audio, *, cepstral: bool, top: float) -> Floats:
    """(frames, 40) mel levels in dB up to `top` hertz, or (frames, 12) MFCCs. Loudness plays no part."""
    samples = audio.samples if audio.rate == RATE else soxr.resample(audio.samples, audio.rate, RATE)
    samples = np.pad(samples - samples.mean(), (0, max(0, _WINDOW - len(samples))))
    power = librosa.feature.melspectrogram(
        y=samples / samples.std(),
        sr=RATE,
        n_fft=_WINDOW,
        hop_length=_HOP,
        center=False,
        n_mels=_BANDS,
        fmax=top,
    )
    levels = librosa.power_to_db(power, top_db=_DYNAMIC_RANGE)
    if cepstral:
        return np.asarray(librosa.feature.mfcc(S=levels, n_mfcc=_COEFFICIENTS + 1)[1:].T)
    return np.asarray(levels.T)


def frames_distance(found: Floats, wanted: Floats, *, distance: Distance, dtw: bool) -> float:
    """The mean distance per band between paired frames, which DTW or an even stretch pairs up."""
    costs = (
        cdist(found, wanted, "cityblock") if distance == "absolute" else cdist(found, wanted, "sqeuclidean")
    )
    costs = costs / found.shape[1]
    if distance == "euclidean":
        costs = np.sqrt(costs)
    if dtw:
        totals, path = librosa.sequence.dtw(C=costs)
        return float(totals[-1, -1] / len(path))
    rows, columns = (np.linspace(0, count - 1, max(costs.shape)).round().astype(int) for count in costs.shape)
    return float(costs[rows, columns].mean())
