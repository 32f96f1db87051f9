"""The folders and pages of the motor model: training, plans and speech."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from evosynth.common.folders import PAGE, OutputFolder
from evosynth.common.records import to_json
from evosynth.common.tables import write_table
from evosynth.common.types import AnyPath, Floats
from evosynth.motor.model import RECORD, WEIGHTS, MotorModel, write_model
from evosynth.motor.probing import probe_motor
from evosynth.report.lines import GREY, MODEL, OBSERVED, Line, Panel, colours, panel
from evosynth.report.page import data_uri, write_page

if TYPE_CHECKING:
    from evosynth.motor.planning import Plan
    from evosynth.motor.speaking import Speech

_TIME = "Time (s)"
_SHOWN_SECONDS = 10.0


def _identity(model: MotorModel) -> object:
    return model.record.data, model.record.settings


def motor_folder(out: AnyPath, data: str, settings: object, *, overwrite: bool) -> OutputFolder:
    """The folder for a model, which refuses at once if it holds a different one."""
    return OutputFolder(
        out, {"motor": data, "settings": settings}, overwrite=overwrite, names=(PAGE, RECORD, WEIGHTS)
    )


def save_motor(model: MotorModel, out: AnyPath, *, overwrite: bool = False) -> None:
    """Write motor.json, weights.npz and report.html into the folder `out`."""
    record = model.record
    with motor_folder(out, record.data, record.settings, overwrite=overwrite).staged() as stage:
        write_model(model, stage)
        _write_model_page(model, stage / PAGE)


def _write_model_page(model: MotorModel, path: Path) -> None:
    probe, rate = probe_motor(model), model.record.rate
    spread = model.position_levels("spread")
    ranked = sorted(
        model.held_out, key=lambda held: (((held.predicted - held.observed) / spread) ** 2).mean()
    )
    chosen = {"median": ranked[len(ranked) // 2], "worst": ranked[-1]} if ranked else {}
    runs, releases, steps = [], [], []
    for index, name in enumerate(model.articulators):
        for rank, held in chosen.items():
            times = np.arange(min(len(held.observed), round(_SHOWN_SECONDS * rate))) / rate
            lines = [
                Line(times, held.observed[: len(times), index], OBSERVED, "observed"),
                Line(times, held.predicted[: len(times), index], MODEL, "predicted"),
            ]
            runs.append(panel(f"{name}: trial {held.trial}, the {rank}", _TIME, "Position", lines))
        shown = probe.times <= max(1.0, 4 / probe.articulators[name].frequency)
        swings = [
            Line(probe.times[shown], swing, MODEL) for swing in probe.releases[shown, index, :, index].T
        ]
        releases.append(panel(f"{name}: released", _TIME, "From rest", swings))
        responses = zip(probe.steps[shown, :, index].T, colours(), model.muscles, strict=False)
        steps.append(
            panel(
                f"{name}: a step in each muscle",
                _TIME,
                "From rest",
                [Line(probe.times[shown], *each) for each in responses],
            )
        )
    probes = [each for pair in zip(releases, steps, strict=True) for each in pair]
    write_page(path, "motor.html", record=model.record, dynamics=probe.articulators, runs=runs, probes=probes)


def save_plan(plan: "Plan", out: AnyPath, *, overwrite: bool = False) -> None:
    """Write plan.csv, plan.json and report.html into the folder `out`."""
    request = {"model": _identity(plan.model), "via_points": plan.via_points, "smoothness": plan.smoothness}
    with OutputFolder(out, request, overwrite=overwrite, inputs=[Path(out, RECORD)]).staged() as stage:
        _write_plan(plan, stage)
        write_page(stage / PAGE, "motor_plan.html", plan=plan, panels=_plan_panels(plan))


def _write_plan(plan: "Plan", folder: Path) -> None:
    write_table(folder / "plan.csv", plan.table())
    record = {
        "format": 1,
        "simulated": plan.model.record.simulated,
        "articulators": plan.model.articulators,
        "via_points": plan.via_points,
        "smoothness": plan.smoothness,
    }
    for name, movement in (("smooth", plan.smooth), ("stepwise", plan.stepwise)):
        record[name] = {"misses": movement.misses, "change": movement.change, "travel": movement.travel}
    (folder / "plan.json").write_bytes(to_json(record))


def _plan_panels(plan: "Plan") -> list[Panel]:
    def both(stepwise: Floats, smooth: Floats) -> list[Line]:
        return [Line(plan.times, stepwise, GREY, "stepwise"), Line(plan.times, smooth, MODEL, "smooth")]

    panels, points = [], plan.via_points
    for index, name in enumerate(plan.model.articulators):
        lines = both(plan.stepwise.positions[:, index], plan.smooth.positions[:, index])
        lines.append(Line(points.times, points.positions[:, index], OBSERVED, "via-points", dots=True))
        panels.append(panel(name, _TIME, "Position", lines))
    for index, name in enumerate(plan.model.muscles):
        lines = both(plan.stepwise.commands[:, index], plan.smooth.commands[:, index])
        panels.append(panel(name, _TIME, "Command", lines))
    return panels


class _Spoken(NamedTuple):
    folder: str
    audio: str
    tracks: Panel


def speech_folder(out: AnyPath, model: MotorModel, request: object, *, overwrite: bool) -> OutputFolder:
    return OutputFolder(
        out,
        {"model": _identity(model), "speech": request},
        overwrite=overwrite,
        names=(PAGE,),
        inputs=[Path(out, RECORD)],
    )


def save_speech(speech: "Speech", out: AnyPath, *, overwrite: bool = False) -> None:
    """Write a fit's folder for each rate, with its plan, and undershoot.csv and report.html beside them."""
    from evosynth.report.fit import write_fit

    model, spoken = speech.utterances[0].plan.model, []
    with speech_folder(out, model, speech.request.identity, overwrite=overwrite).staged() as stage:
        for utterance in speech.utterances:
            folder, tracks = stage / f"rate-{utterance.rate:.10g}", utterance.result.tracks
            assert tracks is not None
            write_fit(utterance.result, folder)
            _write_plan(utterance.plan, folder)
            due = np.array([(segment.start + segment.end) / 2 for segment in tracks.segments])
            lines = [Line(np.array(tracks.times), tracks.hertz[1, :, n], MODEL, "spoken") for n in (1, 2)]
            lines += [Line(due, utterance.held[:, n], OBSERVED, "held", dots=True) for n in (0, 1)]
            picture = panel(f"{utterance.rate:g} vowels a second", _TIME, "F1 and F2 (Hz)", lines)
            spoken.append(_Spoken(folder.name, data_uri(utterance.result.wav, "audio/wav"), picture))
        write_table(stage / "undershoot.csv", speech.table())
        write_page(stage / PAGE, "motor_speech.html", speech=speech, spoken=spoken, record=model.record)
