"""One function that writes any result."""

import shutil
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from evosynth.common.errors import EvosynthError
from evosynth.common.folders import LOCK, MANIFEST, OutputFolder, file_digest
from evosynth.common.moves import files_under
from evosynth.common.types import AnyPath
from evosynth.results.changes import Respeaking
from evosynth.results.result import FitResult

if TYPE_CHECKING:
    from evosynth.corpus.run import BatchResult
    from evosynth.grounding.model import GroundModel
    from evosynth.grounding.training import Training
    from evosynth.report.loading import StoredMovement

# By name, so that saving a vowel loads neither JAX nor matplotlib.
SAVERS = {
    "results.result:FitResult": "fit:save",
    "results.changes:Sweep": "speak:save_sweep",
    "results.continuum:Continuum": "continuum:save_continuum",
    "evolution.lab.run:GaRun": "study_run:save_ga",
    "evolution.lab.study:Study": "study:save_study",
    "emergence.experiment:Experiment": "emergence:write_experiment",
    "emergence.rendering:Rendering": "rendering:save_rendering",
    "motor.model:MotorModel": "motor:save_motor",
    "motor.planning:Plan": "motor:save_plan",
    "motor.speaking:Speech": "motor:save_speech",
    "grounding.evaluation:Evaluation": "grounding:save_evaluation",
    "grounding.model:GroundModel": "saving:_save_grounding",
    "grounding.training:Training": "saving:_save_training",
    "corpus.run:BatchResult": "saving:_save_copy",
    "report.loading:StoredMovement": "saving:_save_copy",
}


def save(result: object, out: AnyPath, *, overwrite: bool = False, **options: Any) -> None:
    """Write any result into a folder, as its command would. `load` reads it back.

    result: what a function of evosynth returned.
    out: the folder, which is made if need be.
    overwrite: replace an earlier, different result in it.
    options: those of the result's own saver, such as the `labels` of `save_continuum`.

    >>> from evosynth import fit, load, save
    >>> save(fit("man-ah", duration=0.15, jobs=1), "out/ah")
    >>> load("out/ah").name
    'man-ah'
    """
    kind = f"{type(result).__module__.removeprefix('evosynth.')}:{type(result).__name__}"
    if kind not in SAVERS:
        raise EvosynthError(f"A {type(result).__name__} is not a result that evosynth can save.")
    is_respoken = isinstance(result, FitResult) and Respeaking.of(result) is not None
    saver = resolve_name(f"evosynth.report.{'speak:save_respoken' if is_respoken else SAVERS[kind]}")
    saver(result, out, overwrite=overwrite, **options)


def _save_grounding(model: "GroundModel", out: AnyPath, *, overwrite: bool) -> None:
    from evosynth.grounding.model import write_model

    with OutputFolder(out, {"grounding": model.record}, overwrite=overwrite).staged() as stage:
        write_model(model, stage)


def _save_training(training: "Training", out: AnyPath, *, overwrite: bool) -> None:
    _copy_folder(training.folder.path, Path(out), overwrite)


def _save_copy(result: "BatchResult | StoredMovement", out: AnyPath, *, overwrite: bool) -> None:
    _copy_folder(result.folder, Path(out), overwrite)


def _copy_folder(folder: Path, out: Path, overwrite: bool) -> None:
    """For a result that lives in its folder."""
    if out.resolve() == folder.resolve():
        return
    if not folder.is_dir():
        raise EvosynthError(f"{folder}, which held this result, is gone.")
    if out.resolve().is_relative_to(folder.resolve()):
        raise EvosynthError(f"{out} lies within the result's own folder; choose another.")
    files = [file for file in files_under(folder) if file.name not in (MANIFEST, LOCK)]
    request = {"copy": sorted(map(file_digest, files))}
    with OutputFolder(out, request, overwrite=overwrite, inputs=[folder]).staged() as stage:
        shutil.copytree(folder, stage, ignore=shutil.ignore_patterns(MANIFEST, LOCK), dirs_exist_ok=True)
