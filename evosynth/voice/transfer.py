"""The transfer function of a tract and nose from glottis to microphone, without synthesis."""

import math

import numba
import numpy as np

from evosynth.common.types import Floats
from evosynth.voice.physics import DENSITY, FIRST_TRACT, RADIATION_RADIUS, VELUM, VISCOSITY
from evosynth.voice.shape import STATIONS
from evosynth.voice.speakers import SPEED_OF_SOUND, Anatomy
from evosynth.voice.tubes import TRACT_DEPTH, WALL_MASS

_FORK = VELUM + 1 - FIRST_TRACT
_NARROWEST = 5e-5
_NOSE_WIDTHS, _NOSE_LENGTH, _NOSE_DEPTH = (
    np.array(Anatomy().nose_widths),
    Anatomy().nose_length,
    Anatomy().nose_depth,
)


def transfer_levels(
    widths: Floats, lengths: Floats, velum: Floats, size: Floats, hertz: Floats, blur: Floats
) -> Floats:
    """(n, frequencies) decibels for (n, 27) sections and (n,) widths of the velic port and sizes.

    Every resonance is widened by `blur` hertz, so that a few frequencies sample it fairly.
    """
    power = np.empty((len(widths), len(hertz)))
    _fill_power(widths, lengths, velum, size, math.pi * blur + 2j * math.pi * hertz, power)
    return np.asarray(10 * np.log10(power))


@numba.njit(fastmath=True, forceinline=True, error_model="numpy")
def _upstream(wave: Floats, medium: Floats, width: float, depth: float, length: float) -> None:
    """Carry pressure and flow through a section, as a mass, a spring of air and walls, and a mass."""
    width = max(width, _NARROWEST)
    area = depth * width
    mass, friction = (
        DENSITY * length / (2 * area),
        (12 * VISCOSITY / width**2 + 0.3 / width) * length / (2 * area),
    )
    air, wall = area * length / (DENSITY * SPEED_OF_SOUND**2), 2 * (depth * length) ** 2 / WALL_MASS
    # Real and imaginary parts lie in rows of their own, which lets the loop run in SIMD.
    for k in range(wave.shape[1]):
        rate, inverse = complex(medium[0, k], medium[1, k]), complex(medium[2, k], medium[3, k])
        pressure, flow = complex(wave[0, k], wave[1, k]), complex(wave[2, k], wave[3, k])
        pressure += flow * (rate * mass + friction)
        flow += pressure * (rate * air + inverse * wall)
        pressure += flow * (rate * mass + friction)
        wave[0, k], wave[1, k], wave[2, k], wave[3, k] = pressure.real, pressure.imag, flow.real, flow.imag


@numba.njit(forceinline=True, error_model="numpy")
def _open_end(wave: Floats, medium: Floats, area: float) -> None:
    for k in range(wave.shape[1]):
        wave[0, k], wave[1, k], wave[2, k], wave[3, k] = medium[4, k] / area, medium[5, k] / area, 1.0, 0.0


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _fill_power(
    widths: Floats, lengths: Floats, velum: Floats, size: Floats, rates: Floats, power: Floats
) -> None:
    delay = rates * RADIATION_RADIUS / (2 * SPEED_OF_SOUND)
    load, inverse = DENSITY * SPEED_OF_SOUND * delay / (1 + delay), 1 / rates
    medium = np.vstack(
        (
            rates.real.copy(),
            rates.imag.copy(),
            inverse.real.copy(),
            inverse.imag.copy(),
            load.real.copy(),
            load.imag.copy(),
        )
    )
    mouth, nose = np.empty((4, len(rates))), np.empty((4, len(rates)))
    for row in range(len(widths)):
        scale, forked = size[row], lengths[row, _FORK - 1]
        _open_end(mouth, medium, TRACT_DEPTH * max(widths[row, -1], _NARROWEST))
        for section in range(STATIONS - 1, _FORK - 1, -1):
            length = forked if section == _FORK else lengths[row, section]
            _upstream(mouth, medium, widths[row, section], TRACT_DEPTH, length)
        _open_end(nose, medium, _NOSE_DEPTH * _NOSE_WIDTHS[-1] * scale**2)
        for section in range(len(_NOSE_WIDTHS) - 1, 0, -1):
            _upstream(nose, medium, _NOSE_WIDTHS[section] * scale, _NOSE_DEPTH * scale, _NOSE_LENGTH * scale)
        _upstream(nose, medium, velum[row], _NOSE_DEPTH * scale, forked)
        for k in range(len(rates)):
            pressure = complex(mouth[0, k], mouth[1, k])
            from_nose = pressure / complex(nose[0, k], nose[1, k])
            flow = from_nose * complex(nose[2, k], nose[3, k])
            mouth[2, k], mouth[3, k] = mouth[2, k] + flow.real, mouth[3, k] + flow.imag
            power[row, k] = (1 + from_nose.real) ** 2 + from_nose.imag**2
        for section in range(_FORK - 1, -1, -1):
            _upstream(mouth, medium, widths[row, section], TRACT_DEPTH, lengths[row, section])
        for k in range(len(rates)):
            power[row, k] /= mouth[2, k] ** 2 + mouth[3, k] ** 2
