import pytest

from evosynth.cli.app import run
from evosynth.grounding.language import make_language
from evosynth.grounding.model import GroundSettings
from evosynth.grounding.training import train_grounding


@pytest.fixture(scope="session")
def language(tmp_path_factory):
    """Three colours and three shapes, in one voice for training and another for the test."""
    folder = tmp_path_factory.mktemp("langue née")
    assert (
        run(
            [
                "emerge",
                "imitation",
                "--agents",
                "5",
                "--games",
                "2000",
                "--noise",
                "0.15",
                "--out",
                str(folder / "run"),
            ]
        )
        == 0
    )
    return make_language(folder / "run", folder / "language", voices=2, kinds=3, scenes=100, jobs=1).folder


@pytest.fixture(scope="session")
def settings():
    return GroundSettings(steps=300, batch=16, width=36)


@pytest.fixture(scope="session")
def trained(language, settings):
    """The folder of a model, and what its training returned."""
    folder = language.with_name("model")
    return folder, train_grounding(language / "train.csv", folder, settings, jobs=1)
