"""A simulated plant, for trying the motor model without data and for testing it against a known truth."""

from collections.abc import Mapping

import numpy as np

from evosynth.common.errors import EvosynthError, require_between
from evosynth.motor.signals import smooth
from evosynth.motor.trials import Trial, Trials

SIMULATED = "simulated"
ARTICULATORS = {"tongue": (3.0, 0.5), "jaw": (2.4, 0.4), "upper_lip": (1.7, 0.3), "lower_lip": (1.0, 0.24)}
"""Natural frequency and damping ratio. The lower lip's are the paper's; the others are invented."""
RATE = 200.0
_SUBSTEPS = 10
_ACTIVATION = 0.02  # seconds from EMG to force
_HARDENING = 0.3  # the cubic term of the stiffness
_CROSSTALK = 0.25  # how much of an articulator's force also moves the next one


def simulate_plant(
    articulators: Mapping[str, tuple[float, float]] = ARTICULATORS,
    *,
    trials: int = 24,
    duration: float = 5.0,
    position_noise: float = 0.02,
    emg_noise: float = 0.1,
    seed: int = 0,
) -> Trials:
    """Masses on hardening springs, each pulled by two opposed muscles that fire in random bursts.

    `articulators` gives each one's natural frequency and damping ratio for small movements. The noise is
    white, in standard deviations of the channel.

    >>> simulate_plant({"jaw": (2.0, 0.3)}, trials=4).muscles
    ('jaw_up', 'jaw_down')
    """
    if not articulators or not all(articulators):
        raise EvosynthError("A plant needs at least one articulator, and each needs a name.")
    for name, (frequency, damping) in articulators.items():
        require_between(f"The frequency of {name}", frequency, 0.2, 15)
        require_between(f"The damping of {name}", damping, 0.02, 3)
    require_between("trials", trials, 1, 1000)
    require_between("duration", duration, 0.5, 60)
    require_between("position_noise", position_noise, 0, 1)
    require_between("emg_noise", emg_noise, 0, 1)
    rng, count, samples = np.random.default_rng(seed), len(articulators), round(duration * RATE)
    frequencies, dampings = np.array(list(articulators.values())).T
    omega, step = 2 * np.pi * frequencies, 1 / (RATE * _SUBSTEPS)

    margin = round(RATE)
    drive = smooth(rng.standard_normal((samples + 2 * margin, trials * count * 2)), RATE, 3.0)[margin:-margin]
    emg = 0.4 * np.maximum(drive / drive.std() + 0.3, 0).reshape(samples, trials, count, 2)
    pulls = (emg[..., 0] - emg[..., 1]) @ (np.eye(count) + _CROSSTALK * np.eye(count, k=1))
    position, velocity, force = np.zeros((3, trials, count))
    force += pulls[0]
    positions = np.empty((samples, trials, count))
    for sample, pull in enumerate(pulls):
        positions[sample] = position
        for _ in range(_SUBSTEPS):
            force += step / _ACTIVATION * (pull - force)
            spring = position * (1 + _HARDENING * position * position)
            velocity += step * omega * (omega * (force - spring) - 2 * dampings * velocity)
            position += step * velocity

    emg = emg.reshape(samples, trials, -1)
    emg += emg_noise * emg.std(axis=(0, 1)) * rng.standard_normal(emg.shape)
    positions += position_noise * positions.std(axis=(0, 1)) * rng.standard_normal(positions.shape)
    return Trials(
        "the simulated plant",
        RATE,
        tuple(f"{name}_{way}" for name in articulators for way in ("up", "down")),
        tuple(articulators),
        tuple(Trial(str(k + 1), emg[:, k].round(5), positions[:, k].round(5)) for k in range(trials)),
        simulated=True,
    )
