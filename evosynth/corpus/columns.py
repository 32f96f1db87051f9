"""The names of a batch's tables, and the columns of its results.csv."""

from evosynth.results.table import COLUMNS as FIT_COLUMNS
from evosynth.results.table import LIKENESS_COLUMNS

MEASUREMENTS = "measurements.csv"
TRACKS = "tracks.csv"
CONTEXT: tuple[str, ...] = ("previous", "following", "stress")
"""The fields of a token that only `MEASUREMENTS` has."""
DESCRIPTION = ("file", "talker", "label", "word", "channel", "start", "end", "at")
MEASUREMENT = ("confidence", "target_ceiling")
_AFTER_REASON, _AFTER_FLAGS = FIT_COLUMNS.index("reason") + 1, FIT_COLUMNS.index("flags") + 1
COLUMNS: tuple[str, ...] = (
    *FIT_COLUMNS[:_AFTER_REASON],
    *DESCRIPTION,
    *FIT_COLUMNS[_AFTER_REASON:_AFTER_FLAGS],
    *MEASUREMENT,
    *FIT_COLUMNS[_AFTER_FLAGS:],
    *LIKENESS_COLUMNS,
)
TEXT_COLUMNS = ("id", "status", "reason", "file", "talker", "label", "word", "wav", "flags", "speaker")
