"""Grounded speech on scenes of two or three handwritten digits, with each speaker held out in turn.

    python benchmarks/grounding.py DATA WORK [--speakers george lucas] [--shuffled]

DATA holds digits/spoken/<digit>_<speaker>_<take>.wav (Free Spoken Digit Dataset) and digits/mnist_5k.csv.gz.
WORK receives the tables and models. A scene has different digits in random slots of three, and its caption
names them in another random order. No handwriting and no speaker is in both training and test.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from PIL import Image
from sklearn.svm import SVC
from yardstick import render_seconds

from evosynth.grounding.evaluation import evaluate_grounding
from evosynth.grounding.model import GroundSettings
from evosynth.grounding.training import train_grounding
from evosynth.grounding.using import imagine

SPEAKERS = ("george", "jackson", "lucas", "nicolas", "yweweler")
PHONES = ("z ɪ r oʊ", "w ʌ n", "t u", "θ r i", "f ɔ r", "f aɪ v", "s ɪ k s", "s ɛ v ə n", "eɪ t", "n aɪ n")
TRAINING, GALLERY, TAKES = 6000, 1000, 50


def handwriting(data):
    """(10, 500, 28, 28) pictures. The first 400 of each digit are for training."""
    rows = pd.read_csv(data / "digits" / "mnist_5k.csv.gz", header=None).to_numpy(np.uint8)
    return np.stack([rows[rows[:, -1] == digit, :-1].reshape(-1, 28, 28) for digit in range(10)])


def write_pairs(folder, name, count, pictures, voices, rng):
    (folder / name).mkdir(parents=True, exist_ok=True)
    rows = []
    for number in range(count):
        digits = rng.choice(10, rng.integers(2, 4), replace=False)
        scene = np.zeros((3, 28, 28), np.uint8)
        scene[rng.permutation(3)[: len(digits)]] = pictures[
            digits, rng.integers(pictures.shape[1], size=len(digits))
        ]
        Image.fromarray(np.hstack(scene)).save(folder / name / f"{number}.png")
        voice = voices[rng.integers(len(voices))]
        caption = np.concatenate([voice[digit][rng.integers(TAKES)] for digit in digits])
        soundfile.write(folder / name / f"{number}.wav", caption, 8000)
        rows.append((f"{name}/{number}.wav", f"{name}/{number}.png", " ".join(map(str, digits))))
    return pd.DataFrame(rows, columns=["audio", "image", "words"])


def write_fold(data, folder, held, pictures):
    def path(digit, speaker, take):
        return (data / "digits" / "spoken" / f"{digit}_{speaker}_{take}.wav").absolute()

    def voice(speaker):
        return [
            [soundfile.read(path(d, speaker, t), dtype="int16")[0] for t in range(TAKES)] for d in range(10)
        ]

    rng = np.random.default_rng(SPEAKERS.index(held))
    others = [voice(speaker) for speaker in SPEAKERS if speaker != held]
    train = write_pairs(folder, "train", TRAINING, pictures[:, :400], others, rng)[["audio", "image"]]
    train.to_csv(folder / "train.csv", index=False)
    write_pairs(folder, "test", GALLERY, pictures[:, 400:], [voice(held)], rng).to_csv(
        folder / "test.csv", index=False
    )
    train.assign(image=rng.permutation(train["image"])).to_csv(folder / "shuffled.csv", index=False)
    words = [(path(d, held, t), d, PHONES[d], 1 + (d in (0, 7))) for d in range(10) for t in range(TAKES)]
    pd.DataFrame(words, columns=["audio", "word", "phones", "syllables"]).to_csv(
        folder / "words.csv", index=False
    )


def recognised(model, folder, classifier):
    """The share of drawings that show the spoken digit and nothing else."""
    words = pd.read_csv(folder / "words.csv")
    drawings = imagine(model, words["audio"].tolist())
    guesses = classifier.predict(np.array([drawing[:, :28].ravel() / 255 for drawing in drawings]))
    return float(
        np.mean((guesses == words["word"].to_numpy()) & [drawing.shape[1] == 28 for drawing in drawings])
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--speakers", nargs="+", default=SPEAKERS, choices=SPEAKERS)
    parser.add_argument("--shuffled", action="store_true", help="train on pairs that were mixed up")
    parser.add_argument("--steps", type=int)
    arguments = parser.parse_args()
    pictures, render = handwriting(arguments.data), render_seconds(1)
    classifier = SVC(C=5).fit(pictures[:, 100:].reshape(-1, 784) / 255, np.repeat(np.arange(10), 400))
    accuracy = classifier.score(pictures[:, :50].reshape(-1, 784) / 255, np.repeat(np.arange(10), 50))
    print(f"The classifier recognises {accuracy:.3f} of real digits. One render is {render:.2f} s.")

    name, rows = "shuffled" if arguments.shuffled else "train", {}
    for held in arguments.speakers:
        folder = arguments.work / held
        if not (folder / "words.csv").exists():
            write_fold(arguments.data, folder, held, pictures)
        start = time.process_time()
        settings = GroundSettings(steps=arguments.steps)
        model = train_grounding(
            folder / f"{name}.csv", folder / f"{name}-model", settings, overwrite=True
        ).model
        seconds = time.process_time() - start
        scores = evaluate_grounding(model, folder / "test.csv", words=folder / "words.csv")
        gates = {gate.heard: gate for gate in scores.words.gating}
        rows[held] = {
            "word P@10": scores.words.precision.score,
            "chance": scores.words.precision.chance,
            "R@10 to image": scores.recall.speech_to_image[10].score,
            "R@10 to speech": scores.recall.image_to_speech[10].score,
            "drawn": recognised(model, folder, classifier),
            **{f"P@10 at {heard:.0%}": gates[heard].precision.score for heard in (0.25, 0.5, 0.75)},
            "competitors at 25%": gates[0.25].competitors.score,
            "their chance": gates[0.25].competitors.chance,
            "CPU s": seconds,
            "renders": seconds / render,
        }
        print(held, json.dumps({key: round(value, 3) for key, value in rows[held].items()}), flush=True)
    table = pd.DataFrame(rows)
    print(table.assign(mean=table.mean(axis=1)).round(3).to_string())


if __name__ == "__main__":
    main()
