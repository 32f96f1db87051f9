"""Options that several commands share."""

import re
from pathlib import Path
from typing import Annotated

from typer import Option

Seed = Annotated[int, Option(min=0, max=2**31 - 1, metavar="N", help="The same seed gives the same result.")]
Jobs = Annotated[int | None, Option(min=1, metavar="N", help="Cores to use; all of them by default.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="Folder for the results; one under out/ by default.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an earlier, different result.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")]
Timeout = Annotated[
    float | None, Option(metavar="SECONDS", help="Replace a worker that spends longer on one run.")
]
Start = Annotated[float | None, Option(metavar="SECONDS", help="Where the vowel starts.")]
End = Annotated[float | None, Option(metavar="SECONDS", help="Where the vowel ends.")]
At = Annotated[float | None, Option(metavar="SECONDS", help="The moment to match; the steadiest by default.")]
Point = Annotated[
    float | None, Option(metavar="PERCENT", help="Measure this far through the vowel; 50 is its midpoint.")
]
Channel = Annotated[int | None, Option(metavar="N", help="Counted from 1; the loudest by default.")]
Ceiling = Annotated[
    float | None, Option(metavar="HZ", help="The formant ceiling; chosen for the token by default.")
]
PitchFloor = Annotated[float | None, Option(metavar="HZ", help="The lowest F0 to consider.")]
PitchCeiling = Annotated[float | None, Option(metavar="HZ", help="The highest F0 to consider.")]


def default_out(name: str) -> Path:
    """Where a command writes when --out is not given. `name` is any text, and never counts as a path."""
    return Path("out", re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", name).strip(". ") or "unnamed")
