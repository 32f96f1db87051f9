"""Formants that can be compared between talkers."""

import numpy as np
import pandas as pd

FEWEST_TOKENS, FEWEST_VOWELS = 4, 3
NORMALISED = ("f1_lobanov", "f2_lobanov", "f1_nearey", "f2_nearey")
_MOST_NAMED = 10


def vowel_names(labels: "pd.Series[str]") -> "pd.Series[str]":
    """Labels without their marks of stress."""
    return labels.str.replace(r"(?<=[A-Z]{2})[0-2]$|^[ˈˌ]", "", regex=True)


def normalised(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The `NORMALISED` columns from talker, label, f1 and f2, and notes on those who get none.

    Lobanov's is the z-score among the talker's tokens. Nearey's is ln F less the talker's mean ln F, for
    each formant on its own.
    """
    measured = table.dropna(subset=["f1", "f2"])
    talkers = measured["talker"]
    # A token without a label may be any vowel.
    vowels = vowel_names(measured["label"]).where(measured["label"] != "", measured["id"]).groupby(talkers)
    has_enough = (vowels.transform("size") >= FEWEST_TOKENS) & (vowels.transform("nunique") >= FEWEST_VOWELS)
    hertz = measured.loc[has_enough & (talkers != ""), ["f1", "f2"]]
    logs, groups = hertz.apply(np.log), hertz.groupby(talkers)
    lobanov = (hertz - groups.transform("mean")) / groups.transform("std")
    nearey = logs - logs.groupby(talkers).transform("mean")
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
