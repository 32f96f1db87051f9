"""`batch`: a corpus in, and a folder with a table, the copies and a page out."""

from functools import partial
from os import PathLike
from pathlib import Path
from typing import Unpack

from evosynth.analysis.vowel import Choices
from evosynth.common.errors import EvosynthError
from evosynth.common.folders import PAGE, printable
from evosynth.common.types import AnyPath
from evosynth.copysynth import defaults
from evosynth.copysynth.settings import Runtime, SearchOptions
from evosynth.corpus.plan import SETTINGS, BatchPlan, Method
from evosynth.corpus.run import BatchResult, run_batch
from evosynth.corpus.tokens import Selection
from evosynth.report.batch_page import write_batch_page
from evosynth.results.result import FitResult

_UNSUITED = {"fit": (), "glide": ("use_formants",), "copy": ("use_formants", "point", "duration", "ceiling")}


def batch(
    source: AnyPath,
    out: AnyPath,
    *,
    method: Method = "fit",
    tier: str | None = None,
    labels: str | None = None,
    talker: str | None = None,
    min_duration: float = 0.05,
    use_formants: bool | None = None,
    measure_only: bool = False,
    point: float | None = None,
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
    """Measure and copy every token of a folder or a table, into the folder `out`.

    The options are those of the command; see docs/batch.md. Results are written as they finish, and the same
    call again does only what is missing.
    """
    seed, jobs, progress = Runtime.of(options)
    _require_suited(
        method, use_formants=use_formants or None, point=point, duration=duration, ceiling=ceiling
    )
    settings = SETTINGS[method].of(options, duration=duration, ceiling=ceiling, articulations=articulations)
    speaker = options.get("speaker")
    is_in_file = isinstance(speaker, str | PathLike) and not isinstance(settings.speaker, str)
    plan = BatchPlan(
        method=method,
        selection=Selection(
            tier=tier,
            labels=labels,
            talker=talker,
            channel=channel,
            min_duration=min_duration,
            use_formants=use_formants if method == "fit" else False,
            words=method == "copy",
        ),
        fixed=Choices(
            ceiling=_float(ceiling),
            pitch_floor=_float(pitch_floor),
            pitch_ceiling=_float(pitch_ceiling),
            point=point,
        ),
        settings=settings,
        seed=seed,
        measure_only=measure_only,
        timeout=timeout,
        write=_write_token,
        inputs=(Path(str(speaker)),) if is_in_file else (),
    )
    source = Path(source)
    page = partial(
        write_batch_page, name=printable(source.resolve().name), method=method, limits=settings.limits
    )
    return run_batch(
        source,
        Path(out),
        plan,
        write_page=page,
        jobs=jobs,
        scheduler=scheduler,
        overwrite=overwrite,
        progress=progress,
    )


def _require_suited(method: str, **given: object) -> None:
    if method not in SETTINGS:
        raise EvosynthError(f"There is no method {method!r}; choose fit, glide or copy.")
    for name in _UNSUITED[method]:
        if given[name] is not None:
            raise EvosynthError(f"--{name.replace('_', '-')} does not apply to --method {method}.")


def _float(value: float | None) -> float | None:
    """5000 from Python and 5000.0 from the command line are the same setting."""
    return None if value is None else float(value)


def _write_token(result: FitResult, folder: Path, about: dict[str, str]) -> None:
    from evosynth.report.fit import write_fit  # It needs numba, which measuring does not.

    write_fit(result, folder, back=f"../../{PAGE}", about=about)
