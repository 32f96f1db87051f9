import io

import pandas as pd
import pytest
from parselmouth.praat import call

from evosynth.copysynth.target import Target, find_target, published_means


def test_shipped_means_are_those_of_praats_table():
    listing = call(call("Create formant table (Peterson & Barney 1952)"), "List", False)
    means = (
        pd.read_csv(io.StringIO(listing), sep="\t")
        .groupby(["Type", "Vowel"])[["F0", "F1", "F2", "F3"]]
        .mean()
    )
    assert len(published_means()) == len(means)
    for row in published_means():
        talker, vowel = row["name"].split("-")
        assert find_target(row["name"]).hertz == pytest.approx(
            means.loc[talker[0], vowel].to_numpy(), abs=0.5
        )


@pytest.mark.parametrize("text", ["120,500,1500,2500", " 120, 500, 1500.0, 2500 ", "120 500 1500 2500"])
def test_formants_may_be_typed_with_commas_or_spaces(text):
    assert Target.typed(text).hertz.tolist() == [120, 500, 1500, 2500]
