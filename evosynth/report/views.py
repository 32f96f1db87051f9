"""What each kind of result shows in a notebook."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from evosynth.common.types import Floats
from evosynth.report.lettering import lettering
from evosynth.report.lines import GREY, MODEL, OBSERVED, Line, colours, panel
from evosynth.report.plots import draw_panel, draw_sound, draw_vowels
from evosynth.results import summary
from evosynth.results.result import FitResult
from evosynth.results.sets import in_a_row

if TYPE_CHECKING:
    from evosynth import (
        BatchResult,
        Continuum,
        Evaluation,
        Experiment,
        GaRun,
        MotorModel,
        Plan,
        Probe,
        Rendering,
        Speech,
        Study,
        Sweep,
        Training,
        VowelTrack,
    )

_TIME = "Time (s)"
_FORMANTS = ("F1", "F2", "F3")


class View(NamedTuple):
    title: str
    draw: Callable[[Axes], None]
    sentences: Sequence[str] = ()
    tables: Sequence[Sequence[Sequence[str]]] = ()
    """The first row of each is its header."""
    sounds: Sequence[tuple[str, bytes]] = ()
    """Names and WAVs."""


def _lines(across: str, up: str, lines: Sequence[Line]) -> Callable[[Axes], None]:
    return partial(draw_panel, panel("", across, up, lines))


def _columns(xs: Floats, ys: Floats, names: Sequence[str]) -> list[Line]:
    return [Line(xs, *each) for each in zip(ys.T, colours(), names, strict=False)]


def fit_view(result: FitResult) -> View:
    return View(
        result.name,
        partial(draw_sound, result),
        [summary.verdict(result), *summary.cautions(result)],
        [summary.comparison(result), summary.voices(result)],
        [("original", result.original)] * bool(result.original) + [("copy", result.wav)],
    )


def _set_view(
    title: str, names: Sequence[str], results: Sequence[FitResult], sentences: Sequence[str], *, joined: bool
) -> View:
    hertz = np.array([each.achieved.hertz for each in results])
    rows = [[name, *summary.cells(row)] for name, row in zip(names, hertz, strict=True)]
    return View(
        title,
        partial(draw_vowels, names, hertz[:, 1:3], joined=joined),
        sentences,
        [[["Hz", "F0", *_FORMANTS], *rows]],
        [("all in a row", in_a_row(results)[0]), *zip(names, (each.wav for each in results), strict=True)],
    )


def continuum_view(continuum: "Continuum") -> View:
    names = [str(number + 1) for number in range(len(continuum.steps))]
    sentences = [continuum.summary, *continuum.faults]
    return _set_view(" to ".join(continuum.names), names, continuum.steps, sentences, joined=True)


def sweep_view(sweep: "Sweep") -> View:
    names = summary.cells(sweep.values, "{:g}")
    faults = [
        f"At {name}, {step.reason}." for name, step in zip(names, sweep.steps, strict=True) if step.reason
    ]
    view = _set_view(
        f"{sweep.name}: {sweep.muscle}", names, sweep.steps, [*sweep.notes, *faults], joined=True
    )
    lines = _columns(sweep.values, sweep.hertz, ("F0", *_FORMANTS))
    return view._replace(draw=_lines(sweep.muscle, "Frequency (Hz)", lines))


def rendering_view(rendering: "Rendering") -> View:
    """The last system; the page has the earlier ones."""
    end = max(vowel.system.time for vowel in rendering.vowels)
    results = [vowel.result for vowel in rendering.vowels if vowel.system.time == end]
    sentences = [f"F1–F3 are {rendering.median_error:.2%} off at the median.", *rendering.notes]
    return _set_view(
        rendering.recital.script.name, [each.name for each in results], results, sentences, joined=False
    )


def batch_view(batch: "BatchResult") -> View:
    """Every token as it was measured, and the median of each label."""
    columns = ["target_f1", "target_f2"]
    tokens = batch.table.dropna(subset=columns).astype(dict.fromkeys(columns, float))
    medians = tokens[tokens["label"].fillna("") != ""].groupby("label")[columns].median()
    return View(
        str(batch.folder),
        partial(
            draw_vowels, list(map(str, medians.index)), medians.to_numpy(), cloud=tokens[columns].to_numpy()
        ),
        [", ".join(f"{count} {status}" for status, count in batch.counts.items()) + ".", *batch.notes],
    )


def track_view(track: "VowelTrack") -> View:
    lines = _columns(track.times, np.column_stack([track.f0, track.formants]), ("F0", *_FORMANTS))
    return View(f"Tracks with the ceiling at {track.ceiling:.0f} Hz", _lines(_TIME, "Frequency (Hz)", lines))


def ga_view(run: "GaRun") -> View:
    from evosynth.report import study_words as words

    generations, best, mean = np.array([(each.generation, each.best, each.mean) for each in run.history]).T
    lines = [Line(generations, mean, OBSERVED, "mean"), Line(generations, best, MODEL, "best")]

    def draw(axes: Axes) -> None:
        _lines("Generation", words.error_label(run.settings), lines)(axes)
        axes.locator_params("x", integer=True)
        axes.set_yscale("log")

    view, lowest = fit_view(run.result), f"{words.rounded(run.best)} {words.error_unit(run.settings)}"
    return view._replace(
        draw=draw, sentences=[f"The lowest error in the search was {lowest}.", *view.sentences]
    )


def study_view(study: "Study") -> View:
    """The plot is of the first target."""
    from evosynth.evolution.lab import tables
    from evosynth.report import study_plots, study_words
    from evosynth.report.study import SUMMARY_HEADER, summary_rows

    runs, totals, pairs = (
        tables.runs_table(study),
        tables.summary_table(study),
        tables.comparison_table(study),
    )
    targets = {each.name: totals[totals["target"] == each.name] for each in study.plan.targets}
    first = next(iter(targets))

    def draw(axes: Axes) -> None:
        own = runs[runs["target"] == first]
        study_plots.draw_comparison(axes, study.plan, own, targets[first], "delivered_error")
        letters = lettering([first])
        axes.set_title(letters.labels[0], **letters.style)

    return View(
        f"Study: {study.plan.name}",
        draw,
        [
            f"{name}. {study_words.verdict(own, pairs[pairs['target'] == name])}"
            for name, own in targets.items()
        ],
        [[[name, *SUMMARY_HEADER[1:]], *summary_rows(own)] for name, own in targets.items()],
    )


def experiment_view(experiment: "Experiment") -> View:
    """The plot is of the first run's end: every agent's vowels, and those that they share."""
    from evosynth.emergence.tables import summary_table
    from evosynth.report.emergence import summary_cells

    run = experiment.run(0)
    agents, shared = np.vstack([agent.percepts for agent in run.agents]), run.shared

    def draw(axes: Axes) -> None:
        draw_vowels([""] * len(shared), shared.percepts, axes, cloud=agents)
        across, up = ("y", "x") if shared.abstract else ("effective F2 (Bark)", "F1 (Bark)")
        axes.set(title="Run 0", xlabel=across, ylabel=up)

    header, rows = summary_cells(summary_table(experiment), experiment.design.swept)
    return View(f"Runs: {len(experiment.runs)}", draw, tables=[[header, *rows]])


def motor_view(model: "MotorModel") -> View:
    from evosynth.motor.probing import probe_motor

    sentences = ["The model learnt from a simulated plant."] * model.record.simulated
    return probe_view(probe_motor(model))._replace(title="Motor model", sentences=sentences)


def probe_view(probe: "Probe") -> View:
    springs = probe.articulators
    shown = probe.times <= max(1.0, *(4 / each.frequency for each in springs.values()))
    releases = np.diagonal(probe.releases[shown, :, -1], axis1=1, axis2=2)
    rows = [[name, f"{each.frequency:.2f}", f"{each.damping:.2f}"] for name, each in springs.items()]
    return View(
        "Articulators as springs",
        _lines(_TIME, "From rest, after a release", _columns(probe.times[shown], releases, list(springs))),
        [f"{name} never settles, so it is no spring." for name, each in springs.items() if not each.settles],
        [[["", "frequency (Hz)", "damping"], *rows]],
    )


def plan_view(plan: "Plan") -> View:
    names, points = plan.model.articulators, plan.via_points
    dots = [line._replace(label="", dots=True) for line in _columns(points.times, points.positions, names)]
    lines = [*_columns(plan.times, plan.smooth.positions, names), *dots]
    return View("A smooth plan through its via-points", _lines(_TIME, "Position", lines))


def speech_view(speech: "Speech") -> View:
    rates = np.array([each.rate for each in speech.utterances])
    undershoot = np.array([each.undershoot.mean() for each in speech.utterances])
    lines = [Line(rates, undershoot, MODEL), Line(rates, undershoot, MODEL, dots=True)]
    return View(
        " ".join(speech.names),
        _lines("Vowels a second", "Mean undershoot (Bark)", lines),
        sounds=[(f"{each.rate:g} vowels a second", each.result.wav) for each in speech.utterances],
    )


def training_view(training: "Training") -> View:
    from evosynth.report.grounding import loss_panel

    return View(
        f"Training on {training.model.record.pairs:,} pairs", partial(draw_panel, loss_panel(training))
    )


def evaluation_view(evaluation: "Evaluation") -> View:
    found, heard = evaluation.recall.speech_to_image, evaluation.recall.image_to_speech
    ranks = np.array(list(found), float)
    scores = np.array([(found[k].score, heard[k].score, found[k].chance) for k in found])
    names = ["speech to image", "image to speech", "chance for an image"]
    lines = [Line(ranks, *each) for each in zip(scores.T, (OBSERVED, MODEL, GREY), names, strict=True)]
    rows = [[f"recall@{k}", *summary.cells(row, "{:.3f}")] for k, row in zip(found, scores, strict=True)]
    return View(evaluation.source, _lines("k", "Recall at k", lines), tables=[[["", *names], *rows]])
