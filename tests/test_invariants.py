"""Properties that hold for every input. The examples are drawn from a fixed seed."""

from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evosynth
from evosynth.analysis import scales
from evosynth.cli.options import default_out
from evosynth.common.tables import read_table, write_table
from evosynth.corpus.tokens import folder_name
from evosynth.evolution import generators
from evosynth.evolution.lab.operators import breeder, random_population
from evosynth.evolution.lab.presets import ga_settings
from evosynth.evolution.loop import evolve
from evosynth.results.folder import write_result
from evosynth.results.result import Vowel

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
activities = st.floats(-1, 1)
muscles = st.sampled_from(evosynth.MUSCLES)
hertz = st.floats(1, 20_000)
cell_text = st.text(st.characters(exclude_categories=["Cs", "Cc"])).map(str.strip)
methods = st.sampled_from([{"method": "random"}, {"method": "cma-es"}, {"preset": "paper-1"}]) | (
    st.fixed_dictionaries(
        {
            "selection": st.sampled_from(["proportional", "linear-rank", "tournament", "sus"]),
            "crossover": st.sampled_from(["one-point", "two-point", "uniform"]),
            "mutation": st.sampled_from(["gaussian", "uniform"]),
            "mutation_rate": st.floats(0.1, 1),
        }
    )
)


@seeded
@given(st.sampled_from(["cents", "mel", "bark", "erb_rate"]), hertz)
def test_a_scale_rises(name, value):
    scale = getattr(scales, f"hz_to_{name}")
    assert scale(1.001 * value) > scale(value)


@seeded
@given(hertz)
def test_the_bark_scale_inverts(value):
    assert scales.bark_to_hz(scales.hz_to_bark(value)) == pytest.approx(value)


@seeded
@given(
    methods,
    st.dictionaries(muscles, activities, max_size=4),
    st.dictionaries(muscles, st.tuples(activities, activities).map(sorted), max_size=6),
    st.integers(0, 2**31 - 1),
)
def test_no_generation_leaves_the_bounds(method, fix, bounds, seed):
    chosen = ga_settings(None, {**method, "population": 20, "fix": fix, "bounds": bounds})
    low, high = np.array([[fix[m]] * 2 if m in fix else bounds.get(m, (-1, 1)) for m in evosynth.MUSCLES]).T
    with generators.seeded(seed):
        founders = random_population(20, chosen.limits)

    def outwards(genes):
        return [(29 - np.abs(row).sum(), None) for row in genes]

    generations = evolve(founders, evaluate=outwards, breed=breeder(chosen), seed=seed)
    for _, generation in zip(range(4), generations, strict=False):
        genes = np.array(generation.population)
        assert genes.shape == (20, 28)
        assert ((low <= genes) & (genes <= high)).all()


@pytest.fixture(scope="module")
def result():
    return evosynth.fit("man-aa", generations=0, duration=0.1)


@seeded
@given(
    name=st.text(),
    genes=st.lists(activities, min_size=28, max_size=28),
    achieved=st.tuples(*[st.none() | hertz] * 4),
)
def test_a_result_round_trips(result, tmp_path_factory, name, genes, achieved):
    genes = dict(zip(evosynth.MUSCLES, genes, strict=True))
    changed = msgspec.structs.replace(result, name=name, genes=genes, achieved=Vowel(*achieved), seal="")
    folder = tmp_path_factory.mktemp("result")
    write_result(changed, folder)
    assert evosynth.load_result(folder) == changed


@seeded
@given(rows=st.lists(st.tuples(cell_text | cell_text.map("={}".format), hertz), min_size=1, max_size=5))
def test_a_table_round_trips(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("table") / "results.csv"
    frame = pd.DataFrame(rows, columns=["label", "f1"]).assign(at=0.5)
    write_table(path, frame)
    table = read_table(path, is_header=lambda names: "f1" in names, needs="f1")
    assert table.texts("label") == frame["label"].tolist()
    assert table.numbers("f1").tolist() == frame["f1"].tolist()


@seeded
@given(st.text() | st.text("./\\ a"))
def test_no_name_leads_out_of_its_folder(name):
    for path in (default_out(name), Path("out", folder_name(name))):
        assert path.resolve().parent == Path("out").resolve()
