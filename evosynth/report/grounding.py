"""The pages and files of grounded speech: training, scores and drawings."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from evosynth.analysis.audio import read_audio, wav_bytes
from evosynth.common.folders import PAGE, OutputFolder
from evosynth.common.records import to_json
from evosynth.common.types import AnyPath, Integers
from evosynth.grounding.model import RECORD
from evosynth.grounding.pictures import png_bytes
from evosynth.report.lines import GREY, MODEL, Line, Panel, panel
from evosynth.report.page import data_uri, write_page

if TYPE_CHECKING:
    from evosynth.grounding.evaluation import Evaluation
    from evosynth.grounding.ranking import Rate
    from evosynth.grounding.training import Training


def write_training_page(training: "Training") -> None:
    """Add report.html to the folder that `train_grounding` wrote."""

    def picture(pixels: Integers) -> str:
        return data_uri(png_bytes(pixels), "image/png")

    def sound(path: Path) -> str:
        audio = read_audio(path)
        return data_uri(wav_bytes(audio.samples, audio.rate), "audio/wav")

    with training.folder.staged() as stage:
        write_page(
            stage / PAGE,
            "grounding.html",
            record=training.model.record,
            loss=loss_panel(training),
            examples=training.examples,
            picture=picture,
            sound=sound,
        )


def loss_panel(training: "Training") -> Panel:
    record = training.model.record
    steps = np.linspace(0, record.settings.steps or 1, len(record.losses) + 1)[1:]
    chance = np.full(len(steps), np.log(min(record.settings.batch, record.pairs)))
    lines = [Line(steps, np.array(record.losses), MODEL, "model"), Line(steps, chance, GREY, "chance")]
    return panel("Training", "Step", "Contrastive loss", lines)


def _folder_beside_a_model(out: AnyPath, request: object, overwrite: bool) -> OutputFolder:
    """What a model makes never takes the place of a model."""
    return OutputFolder(out, request, overwrite=overwrite, inputs=[Path(out, RECORD)])


def save_evaluation(evaluation: "Evaluation", out: AnyPath, *, overwrite: bool = False) -> None:
    """Write scores.json and report.html into the folder `out`."""
    gates = evaluation.words.gating if evaluation.words else []
    curves = [
        _gating("Gating", "P@10", {gate.heard: gate.precision for gate in gates}),
        _gating(
            "Wrong pictures that show a competitor", "Share", {gate.heard: gate.competitors for gate in gates}
        ),
    ]
    with _folder_beside_a_model(out, evaluation, overwrite).staged() as stage:
        (stage / "scores.json").write_bytes(to_json(evaluation))
        write_page(
            stage / PAGE, "grounding_scores.html", evaluation=evaluation, curves=list(filter(None, curves))
        )


def _gating(title: str, label: str, rates: "dict[float, Rate | None]") -> Panel | None:
    points = np.array([(100 * heard, rate.score, rate.chance) for heard, rate in rates.items() if rate])
    if not len(points):
        return None
    heard, score, chance = points.T
    lines = [
        Line(heard, chance, GREY, "chance"),
        Line(heard, score, MODEL, "model"),
        Line(heard, score, MODEL, dots=True),
    ]
    return panel(title, "Part of the word heard (%)", label, lines)


def save_drawings(
    drawings: Sequence[Integers],
    recordings: Sequence[AnyPath],
    out: AnyPath,
    *,
    scale: int = 4,
    overwrite: bool = False,
) -> list[Path]:
    """Write each drawing as a PNG named after its recording, with every pixel `scale` pixels wide."""
    files: dict[str, bytes] = {}
    taken: set[str] = set()
    for drawing, recording in zip(drawings, recordings, strict=True):
        stem, number = Path(recording).stem, 1
        while (name := f"{stem}.png" if number == 1 else f"{stem}-{number}.png").casefold() in taken:
            number += 1
        taken.add(name.casefold())
        files[name] = png_bytes(drawing.repeat(scale, axis=0).repeat(scale, axis=1))
    request = {name: zlib.crc32(content) for name, content in files.items()}
    with _folder_beside_a_model(out, request, overwrite).staged() as stage:
        for name, content in files.items():
            (stage / name).write_bytes(content)
    return [Path(out, name) for name in files]
