"""The page of a batch: a vowel chart and a body for each talker, and the list of tokens."""

import math
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd

from evosynth.analysis.measure import FLAGS
from evosynth.common.folders import PAGE
from evosynth.common.types import Floats
from evosynth.corpus.columns import COLUMNS
from evosynth.corpus.normalising import vowel_names
from evosynth.corpus.plan import Method
from evosynth.corpus.rows import TYPED
from evosynth.corpus.run import BatchResult
from evosynth.corpus.tokens import TOO_SHORT
from evosynth.evolution.limits import Limits
from evosynth.report.batch_bodies import talker_bodies
from evosynth.report.charts import Chart, vowel_chart
from evosynth.report.page import write_page
from evosynth.results.table import TARGET_COLUMNS

_MOST_SYMBOLS = 30
_MOST_NOTES = 50
_PLOTTED = ["id", "label", "target_f1", "target_f2", "f1", "f2", "is_doubtful"]


@dataclass(frozen=True)
class TalkerChart:
    """`marks` are the tokens' rows, each with its place in the list as `Index`."""

    name: str
    index: int
    chart: Chart
    region: Floats
    marks: list[Any]
    symbols: list[tuple[str, float, float]]

    @property
    def outline(self) -> str:
        """The region's edges are straight in hertz, and so curved on the chart."""
        steps = np.linspace(0, len(self.region), 8 * len(self.region), endpoint=False)
        corners = np.arange(len(self.region))
        f1, f2 = (np.interp(steps, corners, hertz, period=len(corners)) for hertz in self.region.T)
        return self.chart.points(f2, f1)


def write_batch_page(result: BatchResult, path: Path, *, name: str, method: Method, limits: Limits) -> None:
    table = _doubtful_first(result.table, result.measurements["original"])
    bodies = talker_bodies(table, result.folder, limits)
    regions = {talker: body.region for talker, body in bodies.items()}
    if method == "copy":  # The medians of a word are no vowel.
        table[list(TARGET_COLUMNS[1:])] = np.nan
    talkers = {talker: index for index, talker in enumerate(sorted(set(table["talker"])))}
    tokens = [_listed(row) for row in table.itertuples()]
    fields = {name for token in tokens for name, value in token.items() if value not in ("", None)}
    charts = [
        _talker_chart(str(talker), talkers[talker], rows, regions.get(str(talker), np.empty((0, 2))))
        for talker, rows in table.dropna(subset="target_f1").groupby("talker")
    ]
    write_page(
        path,
        "batch.html",
        name=name,
        counts=result.counts,
        doubtful=int(table["is_doubtful"].sum()),
        error=table["error"].median() if table["error"].notna().any() else None,
        notes=result.notes[:_MOST_NOTES],
        more_notes=max(0, len(result.notes) - _MOST_NOTES),
        charts=charts,
        bodies=[(talker, talkers[talker], body) for talker, body in bodies.items()],
        method=method,
        distance=table["spectral_distance"].median() if "distance" in fields else None,
        talkers=list(talkers),
        tokens=tokens,
        fields=fields | {"reason"},
        flags=FLAGS | {TYPED: "the target was typed in the table, wholly or in part"},
    )


def _doubtful_first(table: pd.DataFrame, originals: "pd.Series[str]") -> pd.DataFrame:
    """Faults, doubtful targets, poor copies, flagged tokens, the rest, and last those skipped as short."""
    flags = table["flags"].str.split().map(set)
    is_skipped = table["reason"].str.startswith(TOO_SHORT)
    rank = np.select(
        [
            is_skipped,
            table["status"] == "failed",
            flags.map(lambda raised: "doubtful" in raised),
            table["status"] == "approximate",
            flags.map(lambda raised: bool(raised - {TYPED})),
        ],
        [5, 0, 1, 2, 3],
        4,
    )
    own = table[list(COLUMNS)].assign(rank=rank, is_doubtful=rank <= 2, original=originals)
    return own.sort_values(["rank", "confidence", "error"], ascending=[True, True, False], ignore_index=True)


def _talker_chart(name: str, index: int, rows: pd.DataFrame, region: Floats) -> TalkerChart:
    f1, f2 = (np.outer(rows[[f"target_f{n}", f"f{n}"]], (0.93, 1.07)) for n in (1, 2))
    marks = list(rows[_PLOTTED].itertuples())
    labelled = rows[rows["label"] != ""]
    vowels = vowel_names(labelled["label"])
    centres = labelled.groupby(vowels)[["target_f1", "target_f2"]].median()
    commonest = centres.loc[vowels.value_counts().index[:_MOST_SYMBOLS]]
    symbols = [(str(label)[:12], first, second) for label, first, second in commonest.itertuples()]
    return TalkerChart(name, index, vowel_chart(f1, f2), region, marks[::-1], symbols)


def _listed(row: Any) -> dict[str, object]:
    """A token as the page's script wants it. Addresses are quoted, so a name cannot become a scheme."""

    def number(value: float, digits: int | None = None) -> float | None:
        return round(value, digits) if math.isfinite(value) else None

    return {
        **{
            name: getattr(row, name)
            for name in ("id", "talker", "label", "word", "status", "reason", "flags")
        },
        **{name.removeprefix("target_"): number(getattr(row, name)) for name in TARGET_COLUMNS},
        "error": number(100 * row.error, 2),
        "distance": number(row.spectral_distance, 1),
        "confidence": number(row.confidence, 2),
        "doubtful": bool(row.is_doubtful),
        "original": quote(row.original),
        "copy": quote(row.wav),
        "page": quote(str(PurePosixPath(row.wav).with_name(PAGE))) if row.wav else "",
    }
