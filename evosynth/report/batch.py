"""`batch`: a corpus in, and a folder with a table, the copies and a page out."""

from collections.abc import Mapping
from pathlib import Path

from evosynth.analysis.vowel import Choices
from evosynth.common.folders import printable
from evosynth.common.types import AnyPath, Progress, no_progress
from evosynth.corpus.run import BatchResult, Plan, run_batch
from evosynth.corpus.tokens import Selection
from evosynth.evolution.fit_settings import FitSettings
from evosynth.report.batch_page import write_batch_page
from evosynth.results.result import FitResult
from evosynth.voice.speakers import Speaker
from evosynth.voice.synthesis import Engine


def batch(
    source: AnyPath,
    out: AnyPath,
    *,
    tier: str | None = None,
    labels: str | None = None,
    talker: str | None = None,
    min_duration: float = 0.05,
    use_formants: bool | None = None,
    measure_only: bool = False,
    channel: int | None = None,
    ceiling: float | None = None,
    pitch_floor: float | None = None,
    pitch_ceiling: float | None = None,
    speaker: str | Speaker = "auto",
    engine: Engine = "fast",
    duration: float | None = None,
    generations: int = 20,
    fix: Mapping[str, float] | None = None,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    effort: float = 0.0,
    articulations: int = 1,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> BatchResult:
    """Measure and fit every vowel of a folder or a table, into the folder `out`.

    The options are those of the command; see docs/batch.md. Results are written as they finish, and the same
    call again does only what is missing.

    >>> batch("recordings", "out/recordings", labels="IY|UW").counts  # doctest: +SKIP
    {'matched': 41, 'approximate': 2, 'failed': 5}
    """
    plan = Plan(
        selection=Selection(
            tier=tier,
            labels=labels,
            talker=talker,
            channel=channel,
            min_duration=min_duration,
            use_formants=use_formants,
        ),
        fixed=Choices(
            ceiling=_float(ceiling), pitch_floor=_float(pitch_floor), pitch_ceiling=_float(pitch_ceiling)
        ),
        settings=FitSettings(
            speaker=speaker,
            engine=engine,
            duration=_float(duration),
            ceiling=_float(ceiling),
            generations=generations,
            fix=dict(fix or {}),
            bounds=dict(bounds or {}),
            effort=float(effort),
            articulations=articulations,
        ),
        seed=int(seed),
        measure_only=measure_only,
        timeout=timeout,
        write=_write_token,
    )
    source = Path(source)
    result = run_batch(
        source, Path(out), plan, jobs=jobs, scheduler=scheduler, overwrite=overwrite, progress=progress
    )
    write_batch_page(result, name=printable(source.resolve().name), limits=plan.settings.limits)
    return result


def _float(value: float | None) -> float | None:
    """5000 from Python and 5000.0 from the command line are the same setting."""
    return None if value is None else float(value)


def _write_token(result: FitResult, folder: Path) -> None:
    from evosynth.report.fit import write_fit  # It needs numba, which measuring does not.

    write_fit(result, folder)
