"""The eleven quantities through which muscles act, scaled so that 1 is a large move, and their genes."""

import numpy as np

from evosynth.common.types import Floats
from evosynth.evolution.limits import Limits
from evosynth.voice.muscles import muscle_index, settings_to_genes
from evosynth.voice.shape import ARTICULATORS

HYOID, PHARYNX, JAW, TONGUE_FORWARD, TONGUE_UP, TIP, ROUNDING, GLOTTIS, TENSION, VELUM, BREATH = range(11)
COUNT = 11
TRACT = slice(HYOID, GLOTTIS)

ARTICULATOR_UNITS = np.array([20, 5, 0.2, 15, 12, 0.8, 1.0])
"""One unit of each control of the `TRACT`, in the units of `ARTICULATORS`."""
_GLOTTIS_UNIT = (
    0.4  # the speaker's millimetres; the control is the width's asinh, since voicing needs finesse
)
_VELUM_UNIT = 5.0
# TENSION is the log of the folds' stiffness, and BREATH the root of the lungs' pressure in kilopascals.

NOSE_SHUT = -0.3
LOWEST = np.array([-1.0, -1.0, -1.3, -1.33, -1.2, -1.0, -0.25, -1.2, -1.4, NOSE_SHUT, 0.0])
HIGHEST = np.array([1.0, 1.0, 1.2, 1.2, 1.25, 1.2, 1.0, 2.8, np.log(2), 2.4, 2.2])

_SUMS = np.vstack(
    [
        ARTICULATORS,
        settings_to_genes({"Interarytenoid": -10, "PosteriorCricoarytenoid": 3, "LateralCricoarytenoid": -3}),
        settings_to_genes({"Cricothyroid": 1}),
        settings_to_genes({"LevatorPalatini": -25}),
    ]
)
_AT_REST = np.array([0] * len(ARTICULATORS) + [5, 1, 18])
# The cricoarytenoids act only when Interarytenoid cannot.
_READINESS = np.ones(_SUMS.shape[1])
_READINESS[[muscle_index("PosteriorCricoarytenoid"), muscle_index("LateralCricoarytenoid")]] = 1e-9
_PASSES = 4


def velum_to_width(velum: Floats) -> Floats:
    """In the speaker's millimetres."""
    return _VELUM_UNIT * velum


def glottis_to_width(glottis: Floats) -> Floats:
    """In the speaker's millimetres."""
    return np.asarray(_GLOTTIS_UNIT * np.sinh(glottis))


def width_to_glottis(width: Floats) -> Floats:
    return np.asarray(np.arcsinh(width / _GLOTTIS_UNIT))


def _sums_to_controls(sums: Floats) -> Floats:
    controls = np.empty_like(sums)
    controls[..., TRACT] = sums[..., TRACT] / ARTICULATOR_UNITS
    controls[..., GLOTTIS] = width_to_glottis(sums[..., GLOTTIS])
    controls[..., TENSION] = np.log(np.maximum(sums[..., TENSION], 1e-3))
    controls[..., VELUM] = sums[..., VELUM] / _VELUM_UNIT
    return controls


def genes_to_controls(genes: Floats, breath: Floats | float) -> Floats:
    """(..., 11) from (..., 28) genes and (...) values of `BREATH`."""
    controls = np.empty((*genes.shape[:-1], COUNT))
    controls[..., :BREATH] = _sums_to_controls(_AT_REST + np.einsum("...g,cg->...c", genes, _SUMS))
    controls[..., BREATH] = breath
    return controls


def controls_to_genes(controls: Floats, limits: Limits) -> Floats:
    """The (..., 28) least activities that give (..., 11) controls, or come nearest within the limits."""
    wanted = np.empty((*controls.shape[:-1], BREATH))
    wanted[..., TRACT] = controls[..., TRACT] * ARTICULATOR_UNITS
    wanted[..., GLOTTIS] = glottis_to_width(controls[..., GLOTTIS])
    wanted[..., TENSION] = np.exp(controls[..., TENSION])
    wanted[..., VELUM] = velum_to_width(controls[..., VELUM])
    lacks = (wanted - _AT_REST).reshape(-1, BREATH)
    shares = _SUMS * _READINESS
    ideal = np.einsum("nc,cg->ng", lacks, np.linalg.solve(shares @ _SUMS.T, shares))
    genes = limits.clip(ideal)
    # A muscle at its limit stays there, and its partners make up for it.
    rows = np.flatnonzero(np.abs(genes - ideal).max(axis=1) > 1e-9)
    is_free = genes[rows] == ideal[rows]
    for _ in range(_PASSES if len(rows) else 0):
        free = shares * is_free[:, np.newaxis]
        misses = lacks[rows] - genes[rows] @ _SUMS.T
        pulls = np.linalg.solve(free @ _SUMS.T + 1e-11 * np.eye(BREATH), misses[..., np.newaxis])
        moved = genes[rows] + (pulls * free).sum(axis=1)
        genes[rows] = limits.clip(moved)
        is_free &= genes[rows] == moved
    return np.asarray(limits.clip(genes.round(6) + 0.0).reshape(*controls.shape[:-1], -1))


def control_bounds(limits: Limits) -> tuple[Floats, Floats]:
    """The (11,) lowest and highest controls: the usual ones, as far as the muscles' limits allow them."""
    ends = np.array([_SUMS * limits.low, _SUMS * limits.high])
    reach = _sums_to_controls(_AT_REST + np.array([ends.min(axis=0), ends.max(axis=0)]).sum(axis=-1))
    least, most = np.append(reach.min(axis=0), 0.0), np.append(reach.max(axis=0), np.inf)
    return np.clip(LOWEST, least, most), np.clip(HIGHEST, least, most)


def tether_tongue(controls: Floats) -> None:
    """Styloglossus lifts the tongue by pulling it back, so it cannot be both highest and furthest forward."""
    lean = controls[..., TONGUE_FORWARD] * ARTICULATOR_UNITS[TONGUE_FORWARD] / 2
    reach = np.array([-15 - lean, 15 - lean]) / ARTICULATOR_UNITS[TONGUE_UP]
    controls[..., TONGUE_UP] = np.clip(controls[..., TONGUE_UP], *reach)
