"""Each talker's body on the page of a batch, with the tracts of their vowels side by side."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from evosynth.common.errors import EvosynthError
from evosynth.common.types import Floats
from evosynth.common.workers import SETUP_TIMEOUT, parallel_map
from evosynth.corpus.normalising import vowel_names
from evosynth.evolution.limits import Limits
from evosynth.results.folder import load_result
from evosynth.voice.speakers import Speaker

if TYPE_CHECKING:
    from evosynth.report.heads import Drawing

_MOST_VOWELS = 16
_MOST_HEADS = 1000  # on one page, at 10 kB each


class TokenPosture(NamedTuple):
    """`token` is a place in the list."""

    token: int
    name: str
    genes: dict[str, float]
    speaker: Speaker


class DrawnBody(NamedTuple):
    """`speaker` is None if the tokens do not share one. `region` is the F1 and F2 that it can reach."""

    speaker: Speaker | None
    heads: list[tuple[TokenPosture, "Drawing"]]
    region: Floats


def talker_bodies(table: pd.DataFrame, folder: Path, limits: Limits) -> dict[str, DrawnBody]:
    """For each talker who has a copy."""
    talkers = table[table["wav"] != ""].groupby("talker")
    if not talkers.ngroups:
        return {}
    count = min(max(_MOST_HEADS // talkers.ngroups, 1), _MOST_VOWELS)
    found = {str(talker): _postures(_typical(rows, count), folder) for talker, rows in talkers}
    postures = {talker: own for talker, own in found.items() if own}
    # In a worker, which has numba loaded already. Here it would take another second and 200 MB.
    task = list(postures.values()), limits
    (bodies,) = parallel_map(_drawn, [task], jobs=1, timeout=SETUP_TIMEOUT)
    return dict(zip(postures, bodies, strict=True))


def _typical(rows: pd.DataFrame, count: int) -> pd.DataFrame:
    """For each of the commonest labels, the token nearest its median; from front to back vowels."""
    rows = rows.assign(name=vowel_names(rows["label"]).where(rows["label"] != "", rows["id"]))
    logs = rows[["target_f1", "target_f2"]].apply(np.log)
    rows["distance"] = ((logs - logs.groupby(rows["name"]).transform("median")) ** 2).sum(axis=1)
    rows["tokens"] = rows.groupby("name")["id"].transform("size")
    best = rows.sort_values(["is_doubtful", "distance", "id"]).drop_duplicates("name")
    return best.nlargest(count, "tokens").sort_values("target_f2", ascending=False)


def _postures(rows: pd.DataFrame, folder: Path) -> list[TokenPosture]:
    """A sound that moves is drawn at its middle."""
    postures = []
    for index, name, wav in rows[["name", "wav"]].itertuples():
        with suppress(EvosynthError):  # An edited result.json must not cost the whole page.
            result = load_result((folder / wav).parent)
            middle = result.trim + result.duration / 2
            distances = [abs(point.time - middle) for point in result.via_points]
            genes = result.via_points[int(np.argmin(distances))].genes if distances else result.genes
            postures.append(TokenPosture(index, name, genes, result.speaker))
    return postures


def _drawn(task: tuple[list[list[TokenPosture]], Limits]) -> list[DrawnBody]:
    from evosynth.corpus.reach import reachable_outlines
    from evosynth.report.heads import drawing

    talkers, limits = task
    groups = [{posture.speaker for posture in postures} for postures in talkers]
    largest = sorted(set().union(*groups), key=lambda speaker: speaker.size)[-1:]
    bodies = []
    for postures, own, region in zip(talkers, groups, reachable_outlines(limits, groups), strict=True):
        heads = [(each, drawing(each.genes, each.speaker, beside=[*own, *largest])) for each in postures]
        bodies.append(DrawnBody(own.pop() if len(own) == 1 else None, heads, region))
    return bodies
