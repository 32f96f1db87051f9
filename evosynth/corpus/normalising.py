"""Formants that can be compared between talkers."""

import numpy as np
import pandas as pd

FEWEST_TOKENS, FEWEST_VOWELS = 4, 3
NORMALISED = ("f1_lobanov", "f2_lobanov", "f1_nearey", "f2_nearey")
_MOST_NAMED = 10
_LIKELY = 0.5


def vowel_names(labels: "pd.Series[str]") -> "pd.Series[str]":
    """Labels without their marks of stress."""
    return labels.str.replace(r"(?<=[A-Z]{2})[0-2]$|^[ˈˌ]", "", regex=True)


def normalised(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The `NORMALISED` columns for measurements.csv, and notes on the talkers who get none.

    Lobanov's is the z-score among the talker's tokens. Nearey's is ln F less the talker's mean ln F, for
    each formant on its own. A reading that is probably wrong gets its values, but does not move the others.
    """
    measured = table.dropna(subset=["f1", "f2"])
    talkers, hertz = measured["talker"], measured[["f1", "f2"]]
    is_trusted = ~(measured["confidence"] < _LIKELY)
    # A token without a label may be any vowel.
    names = vowel_names(measured["label"]).where(measured["label"] != "", measured["id"])
    vowels = names.where(is_trusted).groupby(talkers)
    has_enough = (vowels.transform("count") >= FEWEST_TOKENS) & (vowels.transform("nunique") >= FEWEST_VOWELS)
    basis = hertz.where(is_trusted & has_enough & (talkers != ""), axis="index")
    groups = basis.groupby(talkers)
    lobanov = (hertz - groups.transform("mean")) / groups.transform("std")
    nearey = hertz.apply(np.log) - basis.apply(np.log).groupby(talkers).transform("mean")
    columns = pd.concat([lobanov.add_suffix("_lobanov"), nearey.add_suffix("_nearey")], axis=1)

    notes = []
    if few := sorted(set(talkers[~has_enough]) - {""}):
        more = f" and {len(few) - _MOST_NAMED} more" if len(few) > _MOST_NAMED else ""
        notes.append(
            f"Formants are not normalised for {', '.join(few[:_MOST_NAMED])}{more}: a talker needs "
            f"{FEWEST_TOKENS} tokens of {FEWEST_VOWELS} different vowels."
        )
    if (talkers == "").any():
        notes.append("Formants are not normalised for tokens with no talker named (see --talker).")
    return columns.round(4).reindex(table.index), notes
