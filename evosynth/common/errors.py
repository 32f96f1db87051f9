"""The one exception that evosynth raises on purpose."""


class EvosynthError(Exception):
    """Something the user can put right. The message is one sentence that names the cause."""


def require_between(name: str, value: float, low: float, high: float) -> None:
    """Refuse a value outside [low, high], or one that is not a number."""
    if not low <= value <= high:
        raise EvosynthError(f"{name} must be between {low:,.10g} and {high:,.10g}, not {value:,.10g}.")
