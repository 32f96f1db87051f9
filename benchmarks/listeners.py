"""Machine listeners. They only judge, and run in an environment of their own, which LISTENER_PYTHON names:

    python -m venv ears && ears/bin/pip install torch transformers scikit-learn praat-parselmouth pandas
    export LISTENER_PYTHON=ears/bin/python

`vowel` is a logistic regression on layer 6 of facebook/wav2vec2-base-960h, trained on Hillenbrand's
recordings without the talker whose id begins the file's name.
`digit` and `text` are openai/whisper-base.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import parselmouth

RATE = 16000
DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def ask(task: str, wavs: list[Path], hillenbrand: Path | str = "") -> list:
    """An answer for each file. The task `vowel` needs the folder of Hillenbrand's recordings."""
    command = [os.environ["LISTENER_PYTHON"], __file__, task, str(hillenbrand), *map(str, wavs)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def samples_of(path, *span) -> np.ndarray:
    sound = parselmouth.Sound(str(path))
    return (sound.extract_part(*span) if span else sound).convert_to_mono().resample(RATE).values[0]


def name_vowels(wavs: list[str], data: Path) -> list[str]:
    import pandas as pd
    from sklearn import linear_model, pipeline, preprocessing

    network = transformers.Wav2Vec2Model.from_pretrained("facebook/wav2vec2-base-960h").eval()
    network.encoder.layers = network.encoder.layers[:6]

    def describe(samples: np.ndarray) -> np.ndarray:
        """The mean activations in each third of a vowel, faded over 10 ms and set in silence."""
        place = np.arange(len(samples))
        samples = samples * np.sin(np.pi / 2 * np.clip(np.minimum(place, place[::-1]) / 160, 0, 1)) ** 2
        states = network(torch.tensor(np.pad(samples / samples.std(), 1600)[None]).float()).last_hidden_state
        return np.hstack([part.mean(axis=0) for part in np.array_split(states[0, 4:-4].numpy(), 3)])

    tokens = pd.read_csv(data / "tokens.csv")
    kept = Path(tempfile.gettempdir(), f"evosynth-listener-{len(tokens)}.npy")
    if not kept.exists():
        np.save(
            kept, [describe(samples_of(data / row.file, row.start, row.end)) for row in tokens.itertuples()]
        )
    known, models = np.load(kept), {}
    for talker in {Path(wav).name[:3] for wav in wavs}:
        others = ~tokens["id"].str.startswith(talker)
        steps = preprocessing.StandardScaler(), linear_model.LogisticRegression(C=0.01, max_iter=500)
        models[talker] = pipeline.make_pipeline(*steps).fit(known[others], tokens["label"][others])
    return [str(models[Path(wav).name[:3]].predict([describe(samples_of(wav))])[0]) for wav in wavs]


def transcribe(wavs: list[str], task: str) -> list:
    processor = transformers.WhisperProcessor.from_pretrained("openai/whisper-base")
    network = transformers.WhisperForConditionalGeneration.from_pretrained("openai/whisper-base").eval()
    tokenizer, answers = processor.tokenizer, []
    opening = tokenizer.convert_tokens_to_ids(
        ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
    )
    forms = [
        [tokenizer.encode(f" {form}", add_special_tokens=False)[0] for form in (word, word.title(), number)]
        for number, word in enumerate(DIGITS)
    ]
    for samples in map(samples_of, wavs):
        padded = np.pad(0.9 * samples / np.abs(samples).max(), RATE // 5)
        spectrogram = processor(padded, sampling_rate=RATE, return_tensors="pt").input_features
        if task == "digit":
            first_word = (
                network(spectrogram, decoder_input_ids=torch.tensor([opening])).logits[0, -1].softmax(0)
            )
            answers.append(int(first_word[torch.tensor(forms)].sum(axis=1).argmax()))
        else:
            written = network.generate(spectrogram, language="en", max_new_tokens=40)
            answers.append(processor.batch_decode(written, skip_special_tokens=True)[0].strip())
    return answers


if __name__ == "__main__":
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    torch.set_grad_enabled(False)
    task, data, *wavs = sys.argv[1:]
    print(json.dumps(name_vowels(wavs, Path(data)) if task == "vowel" else transcribe(wavs, task)))
