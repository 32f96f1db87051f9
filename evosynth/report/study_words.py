"""The laboratory's runs and studies in words."""

import math
from typing import TYPE_CHECKING

import msgspec

from evosynth.evolution.lab.settings import GaSettings

if TYPE_CHECKING:
    import pandas as pd

METHODS = {
    "genetic": "a genetic algorithm",
    "elitism": "random search with an elite",
    "random": "random search",
    "cma-es": "CMA-ES",
}
_UNITS = {"hz": "Hz", "cents": "cents", "mel": "mel", "bark": "Bark", "erb": "ERB-rate"}


def error_unit(settings: GaSettings) -> str:
    unit = _UNITS[settings.scale] if settings.fitness == "formants" else f"dB of {settings.fitness}"
    return unit + ", squared" * (settings.distance == "squared")


def error_label(settings: GaSettings) -> str:
    return f"Error ({error_unit(settings)})"


def changes(settings: GaSettings) -> str:
    """How a configuration differs from the paper's third experiment."""
    usual, idle = GaSettings(), settings.idle_settings()
    changed = [
        f"{name} = {value}"
        for name, value in msgspec.structs.asdict(settings).items()
        if value != getattr(usual, name) and name not in idle
    ]
    return ", ".join(changed) or "none"


def rounded(value: float) -> str:
    return f"{value:,.0f}" if 100 <= value < 1e7 else f"{value:.3g}"


def interval_text(centre: float, low: float, high: float) -> str:
    """As in "120 (85–169)"."""
    return rounded(centre) + ("" if math.isnan(low) else f" ({rounded(low)}–{rounded(high)})")


def verdict(summary: "pd.DataFrame", comparison: "pd.DataFrame") -> str:
    """Who won for one target, by the error that every configuration shares: that of its winner in Praat."""
    best = summary.iloc[int(summary["delivered_error"].argmin())]
    name, error = best["configuration"], f"{rounded(best['delivered_error'])} Hz"
    if len(summary) == 1:
        return f"There is nothing to compare “{name}” with. Its error in Praat is {error}."
    pairs = comparison[comparison["measure"] == "delivered_error"]
    beaten = {
        *pairs["against"][(pairs["configuration"] == name) & (pairs["high"] < 1)],
        *pairs["configuration"][(pairs["against"] == name) & (pairs["low"] > 1)],
    }
    rivals = [f"“{other}”" for other in summary["configuration"] if other != name and other not in beaten]
    lead = f"“{name}” has the lowest error in Praat, {error}"
    if not rivals:
        return f"{lead}, and wins: it is better than every other configuration at the 95% level."
    seeds = "one seed" if best["runs"] == 1 else f"{best['runs']} seeds"
    return f"Undecided: {lead}, but {seeds} cannot tell it from {' or '.join(rivals)}."
