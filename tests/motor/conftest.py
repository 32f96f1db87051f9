import pytest

from evosynth.motor.model import MotorSettings
from evosynth.motor.plant import simulate_plant
from evosynth.motor.training import train_motor


@pytest.fixture(scope="session")
def trials():
    return simulate_plant({"jaw": (2.0, 0.3), "lip": (1.0, 0.24)}, trials=12, duration=3)


@pytest.fixture(scope="session")
def model(trials):
    return train_motor(trials, MotorSettings(steps=300, folds=2), jobs=1)
