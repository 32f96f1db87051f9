"""`batch`: a corpus in, and a folder with a table, the copies and a page out."""

from pathlib import Path
from typing import Unpack

from evosynth.analysis.vowel import Choices
from evosynth.common.folders import printable
from evosynth.common.types import AnyPath
from evosynth.copysynth import defaults
from evosynth.copysynth.settings import FitSettings, Run, SearchOptions
from evosynth.corpus.run import BatchResult, Plan, run_batch
from evosynth.corpus.tokens import Selection
from evosynth.report.batch_page import write_batch_page
from evosynth.results.result import FitResult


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
    duration: float | None = None,
    articulations: int = defaults.ARTICULATIONS,
    scheduler: str | None = None,
    timeout: float | None = None,
    overwrite: bool = False,
    **options: Unpack[SearchOptions],
) -> BatchResult:
    """Measure and fit every vowel of a folder or a table, into the folder `out`.

    The options are those of the command; see docs/batch.md. Results are written as they finish, and the same
    call again does only what is missing.

    >>> batch("recordings", "out/recordings", labels="IY|UW").counts  # doctest: +SKIP
    {'matched': 41, 'approximate': 2, 'failed': 5}
    """
    seed, jobs, progress = Run.of(options)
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
        settings=FitSettings.of(options, duration=duration, ceiling=ceiling, articulations=articulations),
        seed=seed,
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
