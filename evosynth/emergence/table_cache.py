"""Bodies' tables in files, and the cache that spares making one twice."""

import hashlib
import io
import os
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import platformdirs
from msgspec.structs import replace

from evosynth import __version__
from evosynth.common.folders import write_atomically
from evosynth.common.records import to_json
from evosynth.common.types import Floats, Progress
from evosynth.common.workers import parallel_map
from evosynth.copysynth import controls
from evosynth.emergence.bodies import Body, TractTable

DAMAGE = (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, zlib.error)
"""What reading a damaged archive of arrays can raise."""
_METHOD = 2  # Raise it when `tabulate` changes.
_STAGE = "Mapping the bodies' vowels, which is done once for each"


def tables_to_arrays(tables: Sequence[TractTable]) -> dict[str, Floats]:
    return {f"body_{name}": np.array([getattr(each, name) for each in tables]) for name in TractTable._fields}


def arrays_to_tables(arrays: Mapping[str, Floats]) -> tuple[TractTable, ...]:
    postures, hertz, voices, factors = parts = [arrays[f"body_{name}"] for name in TractTable._fields]
    grid = postures.shape[:4]
    shapes = [(*grid, controls.TRACT.stop), (*grid, 5), (grid[0], controls.COUNT), grid[:1]]
    is_finite = all(np.isfinite(part).all() for part in parts)
    if [part.shape for part in parts] != shapes or min(grid[1:]) < 2 or not is_finite:
        raise ValueError
    return tuple(map(TractTable, postures, hertz, voices, factors.tolist()))


def _path(body: Body) -> Path:
    folder = os.environ.get("EVOSYNTH_CACHE") or platformdirs.user_cache_dir("evosynth", appauthor=False)
    key = hashlib.sha256(to_json([__version__, _METHOD, replace(body, name="")])).hexdigest()
    return Path(folder, "tracts", f"{key[:32]}.npz")


def _cached(body: Body) -> TractTable | None:
    with (
        suppress(OSError, *DAMAGE),
        _path(body).open("rb") as file,
        np.load(file, allow_pickle=False) as arrays,
    ):
        return arrays_to_tables(arrays)[0]
    return None


def _keep(body: Body, table: TractTable) -> None:
    content, path = io.BytesIO(), _path(body)
    np.savez(content, **tables_to_arrays([table]))  # type: ignore[arg-type]
    with suppress(OSError):  # Without a cache the next command only takes longer.
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content.getvalue())


def tables_for(bodies: Sequence[Body], *, jobs: int, progress: Progress) -> tuple[TractTable, ...]:
    """From the cache, or else made now and kept there. Limits that leave no open tract are refused first."""
    tables = {number: table for number, body in enumerate(bodies) if (table := _cached(body)) is not None}
    if missing := {number: body for number, body in enumerate(bodies) if number not in tables}:
        from evosynth.emergence.tabulating import tabulate

        for body in missing.values():
            body.rest()
        progress(_STAGE, len(tables), len(bodies))
        made = parallel_map(tabulate, missing.values(), jobs=min(jobs, len(missing)))
        for (number, body), table in zip(missing.items(), made, strict=True):
            _keep(body, table)
            tables[number] = table
            progress(_STAGE, len(tables), len(bodies))
    return tuple(tables[number] for number in range(len(bodies)))
