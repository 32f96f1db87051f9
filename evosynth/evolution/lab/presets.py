"""Settings from a preset, a TOML file and options, each of which overrides the one before."""

import difflib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal, get_args, get_origin

import msgspec

from evosynth.common.errors import EvosynthError, require_between
from evosynth.common.records import read_record, to_plain
from evosynth.common.types import AnyPath
from evosynth.evolution.lab.settings import MAX_BUDGET, MAX_POPULATION, GaSettings

PRESETS: dict[str, dict[str, Any]] = {
    "paper-1": {"method": "elitism"},
    "paper-2": {"mutation": "none"},
    "paper-3": {},
}
_KINDS = {field.name: field.type for field in msgspec.structs.fields(GaSettings)} | {
    "preset": str,
    "budget": int,
}
SETTING_NAMES = tuple(_KINDS)
_FORMS = {
    "weights": "four numbers, for F0, F1, F2 and F3",
    "fix": "a number for each muscle",
    "bounds": "two numbers, low and high, for each muscle",
    int: "a whole number",
    bool: "true or false",
    str: "text",
}


def require_known(kind: str, name: object, known: Collection[str]) -> None:
    """Refuse a name that is not `known`, and suggest the nearest or list them all."""
    if not isinstance(name, str) or name not in known:
        nearest = difflib.get_close_matches(str(name).lower(), known, n=1) if len(known) > 8 else []
        hint = f"did you mean {nearest[0]}?" if nearest else f"choose from {', '.join(known)}."
        raise EvosynthError(f"There is no {kind} {name!r}; {hint}")


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Say where a refused value came from."""
    try:
        yield
    except EvosynthError as error:
        raise EvosynthError(f"{place}: {error}") from error


def _typed(name: str, value: object) -> Any:
    kind = _KINDS[name]
    if get_origin(kind) is Literal:
        value = value.lower() if isinstance(value, str) else value
        require_known(name, value, get_args(kind))
    try:
        plain = float(value) if isinstance(value, float) else to_plain(value)  # JSON would drop a NaN
        return msgspec.convert(plain, kind, strict=False)
    except (msgspec.ValidationError, NotImplementedError) as error:
        form = _FORMS.get(name) or _FORMS.get(kind, "a number")
        raise EvosynthError(f"{name} must be {form}, not {value!r}.") from error


def checked_layer(given: Mapping[str, object]) -> dict[str, Any]:
    """Values of the right types under known names, which may be written with hyphens. None is not given."""
    layer = {}
    for key, value in given.items():
        name = key.replace("-", "_")
        require_known("setting", name, _KINDS)
        if value is not None:
            layer[name] = _typed(name, value)
    if "budget" in layer and "generations" in layer:
        raise EvosynthError("Give budget or generations, not both.")
    return layer


def resolve_settings(*layers: Mapping[str, object], shared: Mapping[str, object] | None = None) -> GaSettings:
    """Later layers override earlier ones. A setting that would have no effect is refused, unless `shared`.

    >>> resolve_settings({"preset": "paper-2"}, {"population": 20, "budget": 100}).generations
    4
    """
    checked = [checked_layer(layer) for layer in (shared or {}, *layers)]
    merged: dict[str, Any] = {}
    for layer in checked:
        if "generations" in layer:
            merged.pop("budget", None)
        merged |= layer | {name: merged.get(name, {}) | layer.get(name, {}) for name in ("fix", "bounds")}
    preset, budget = merged.pop("preset", "paper-3"), merged.pop("budget", None)
    require_known("preset", preset, PRESETS)
    population = merged.get("population", GaSettings().population)
    if budget is not None:
        require_between("population", population, 2, MAX_POPULATION)
        require_between(f"budget, for a population of {population},", budget, population, MAX_BUDGET)
        merged["generations"] = budget // population - 1
    merged = PRESETS[preset] | merged
    if merged.get("method") == "elitism":
        merged.setdefault("elite", max(1, population // 5))  # the paper does not say how many
    settings = GaSettings(**merged)
    for name, choice in settings.idle_settings().items():
        for index, layer in enumerate(checked[1:], start=1):
            is_overruled = any(later.keys() & {choice, "preset"} for later in checked[index + 1 :])
            if name in layer and not is_overruled:
                raise EvosynthError(f"{name} has no effect when {choice} is {getattr(settings, choice)}.")
    return settings


def ga_settings(config: AnyPath | None, options: Mapping[str, object]) -> GaSettings:
    """The settings in the TOML file `config`, if there is one, overridden by `options`."""
    if config is None:
        return resolve_settings(options)
    from_file = read_record(config, dict[str, Any])
    if not from_file:
        raise EvosynthError(f"{config} has no settings in it.")
    from_file.pop("format", None)
    options = checked_layer(options)
    with blaming(config):
        from_file = checked_layer(from_file)
    with blaming(f"{config}, with the options" if any(options.values()) else config):
        return resolve_settings(from_file, options)
