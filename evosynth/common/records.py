"""Typed records to and from JSON and TOML."""

import tomllib
from pathlib import Path, PurePath
from typing import Any, TypeVar

import msgspec
import numpy as np

from evosynth.common.errors import EvosynthError
from evosynth.common.text import read_text
from evosynth.common.types import AnyPath

Record = TypeVar("Record")


def _encode_unknown(value: object) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, PurePath):
        return value.as_posix()
    raise NotImplementedError(type(value))


def to_json(record: object) -> bytes:
    """Indented UTF-8 JSON of structs, dataclasses, arrays and plain values. NaN becomes null."""
    return msgspec.json.format(msgspec.json.encode(record, enc_hook=_encode_unknown), indent=2) + b"\n"


def to_plain(record: object) -> Any:
    """The dicts, lists and numbers that `record` would be read back as."""
    return msgspec.json.decode(msgspec.json.encode(record, enc_hook=_encode_unknown))


def read_record(path: AnyPath, kind: type[Record], *, newest_format: int = 1) -> Record:
    """Read a `.json` or TOML file as `kind`, refusing a `format` newer than this evosynth knows."""
    path = Path(path)
    text = read_text(path)
    try:
        plain = msgspec.json.decode(text) if path.suffix.lower() == ".json" else tomllib.loads(text)
        found = plain.get("format") if isinstance(plain, dict) else None
        if isinstance(found, int) and found > newest_format:
            raise EvosynthError(f"{path} has format {found}, which needs a newer evosynth.")
        return msgspec.convert(plain, kind, strict=False)
    except (ValueError, msgspec.MsgspecError, EvosynthError) as error:
        if str(path) in str(error):
            raise
        raise EvosynthError(f"{path} is not valid: {str(error).rstrip('.')}.") from error
