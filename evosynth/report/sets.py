"""What the folders of a continuum and of a rendered system have in common."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from evosynth.common.tables import write_table
from evosynth.report.fit import write_fit
from evosynth.report.page import data_uri
from evosynth.results.result import FitResult
from evosynth.results.sets import in_a_row
from evosynth.results.table import COLUMNS, TABLE, result_row


def write_set(
    results: Mapping[str, FitResult],
    columns: Mapping[str, Sequence[object]],
    folder: Path,
    *,
    row: str,
    write: Callable[[FitResult, Path], None] = write_fit,
) -> dict[str, str]:
    """Write a folder for each result, the WAV named `row`, and results.csv with `columns` added.

    Returns each sound for a page, by the name of its folder or file.
    """
    for name, result in results.items():
        write(result, folder / name)
    wav, onsets = in_a_row(list(results.values()))
    (folder / row).write_bytes(wav)
    table = pd.DataFrame(
        [result_row(result, identifier=name, folder=name) for name, result in results.items()]
    )
    table = table.assign(**columns, onset=onsets)  # type: ignore[arg-type]
    write_table(folder / TABLE, table[[COLUMNS[0], *columns, *COLUMNS[1:], "onset"]])
    wavs = {name: result.wav for name, result in results.items()} | {row: wav}
    return {name: data_uri(content, "audio/wav") for name, content in wavs.items()}
