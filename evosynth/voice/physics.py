"""Boersma's (1998) tubes with moving walls, one time step after another, for many voices at once.

The walls are in SI units. The air is in the scheme's own, which saves a quarter of the multiplications:
Δt, the speed of sound c and twice the air's density 2ρ are all 1. So lengths along the tract are in cΔt,
momentum (a density) in 2ρc and pressure in 2ρc². "Flow" is momentum times area. Pressures are measured
from ambient and widths from rest, as single precision needs.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evosynth.common.types import Flags, Floats
from evosynth.voice.lanes import Lanes, any_lane, inlined, kernel, record_reader, spread, sqrt, where
from evosynth.voice.speakers import RATE, SPEED_OF_SOUND

DENSITY = 1.14
VISCOSITY = 1.86e-5
MOMENTUM_UNIT = 2 * DENSITY * SPEED_OF_SOUND
PRESSURE_UNIT = MOMENTUM_UNIT * SPEED_OF_SOUND
LEAK = 1e-5  # δ: the width that is left when the walls touch
CRITICAL_VELOCITY = 10 / SPEED_OF_SOUND
FOLD_DAMPING = 0.2
CONTACT_SCALE = 0.0009
RADIATION_RADIUS = 0.02
MICROPHONE_DISTANCE = 0.4
NOISE_SIZE = 2**14

LUNG_TUBES = 12
LOWER_FOLD, UPPER_FOLD, FIRST_TRACT, VELUM, LIPS, FIRST_NOSE, TUBE_COUNT = 29, 30, 31, 43, 57, 58, 72


class Tube:
    """The state of a tube, then its constants. A "spring" is a stiffness times Δt²/mass."""

    stretch: Lanes  # rest width minus width
    travel: Lanes  # the change of width in the last step
    left_momentum: Lanes
    right_momentum: Lanes
    left_pressure: Lanes  # static: the total pressure less the kinetic
    right_pressure: Lanes
    turbulence: Lanes  # at the junction on the left
    rest_gap: Lanes  # rest width plus the leak
    length: Lanes
    depth: Lanes
    pressure_gain: Lanes  # the push on the wall per unit of summed pressure
    spring: Lanes  # 0 in the folds, where it follows a gene
    retention: Lanes  # the share of the wall's speed that damping leaves after a step
    contact_spring: Lanes
    fold_spring: Lanes
    viscous_loss: float  # 12μn² · Δt/2ρ
    branch_loss: float  # 0.3n · Δt/2ρ
    is_fold: bool
    is_open: bool


class Control:
    """What the muscles ask of one tube at one moment."""

    rest_gap: Lanes
    contact_spring: Lanes
    fold_spring: Lanes


class Sample:
    pressure: Lanes
    lung_gap: Lanes
    fold_stretch: Lanes


tube_at, control_at, sample_at = record_reader(Tube), record_reader(Control), record_reader(Sample)


class Wall(NamedTuple):
    area: Lanes  # before the step
    half_growth: Lanes  # of the area
    loss: Lanes  # resistance · Δt/2ρ


class HalfStep(NamedTuple):
    """What a tube offers its two junctions."""

    area: Lanes
    mean_area: Lanes
    new_area: Lanes
    per_new_area: Lanes
    new_volume: Lanes
    inertance: Lanes
    momentum_sum: Lanes  # of both ends, before the step
    pressure_sum: Lanes
    impulse: Lanes  # twice the total pressure half-way through the step
    left_content: Lanes  # pressure times volume, with the half-way flow counted
    right_content: Lanes


@inlined
def contact(spring: Lanes, gap: Lanes) -> tuple[Lanes, Lanes]:
    """The push and the drag (damping times Δt/mass) of walls that press together."""
    overlap, depression = 2 * LEAK - gap, LEAK - gap
    is_shut = gap < 0
    hardening = where(is_shut, depression * depression, overlap * overlap) * (1 / CONTACT_SCALE**2)
    leak_hardening = (LEAK / CONTACT_SCALE) ** 2
    shut_push = depression * (1 + leak_hardening + hardening)
    closing_push = overlap * overlap * (1 + 0.5 * hardening) * (1 / (4 * LEAK))
    stiffening = where(is_shut, 1 + leak_hardening + 3 * hardening, 1 + hardening)
    drag = where(is_shut, 2, overlap * (1 / LEAK)) * sqrt(spring * stiffening)
    return spring * where(is_shut, shut_push, closing_push), drag


@inlined
def opening(gap: Lanes) -> Lanes:
    """Area over depth. It eases down to the leak as the walls meet."""
    return where(gap > 2 * LEAK, gap, where(gap > 0, LEAK + gap * gap * (1 / (4 * LEAK)), LEAK))


@inlined
def wall_step(tube: Tube, fold_stretch_sum: Lanes) -> Wall:
    """Move the wall under its spring and the air's pressure."""
    stretch = tube.stretch
    gap = tube.rest_gap - stretch
    pressure_sum = tube.left_pressure + tube.right_pressure
    push = tube.travel + tube.spring * stretch + tube.pressure_gain * pressure_sum
    travel = push * tube.retention
    drag = spread(0.0)
    if tube.is_fold:
        strain = stretch * (20 / tube.depth)
        coupling = 2 * stretch - fold_stretch_sum
        push = push + tube.fold_spring * (stretch * (1 + strain * strain) + coupling)
        drag = 2 * FOLD_DAMPING * sqrt(tube.fold_spring * (1 + 3 * strain * strain))
        travel = push / (1 + drag)

    open_width, widening = gap, travel
    viscous_width = gap * gap + LEAK**2
    is_touching = gap < 2 * LEAK
    is_near = is_touching | (gap + travel < 2 * LEAK)
    if any_lane(is_near):
        contact_push, contact_drag = contact(tube.contact_spring, gap)
        damped = (push + contact_push) * tube.retention / (1 + (drag + contact_drag) * tube.retention)
        travel = where(is_touching, damped, travel)
        open_width = opening(gap)
        widening = where(is_near, opening(gap + travel) - open_width, travel)
        viscous_width = where(gap < LEAK, 2 * LEAK**2, viscous_width)

    tube.stretch, tube.travel = stretch - travel, travel
    loss = (tube.viscous_loss * open_width + tube.branch_loss * viscous_width) / (viscous_width * open_width)
    return Wall(tube.depth * open_width, tube.depth * widening * 0.5, loss)


@inlined
def kinetic(momentum: Lanes) -> Lanes:
    return momentum * momentum


@inlined
def half_step(tube: Tube, wall: Wall) -> HalfStep:
    """Carry the air in the middle of the tube half a step on."""
    length = tube.length
    mean_area = wall.area + wall.half_growth
    new_area = mean_area + wall.half_growth
    momentum_sum = tube.left_momentum + tube.right_momentum
    momentum_drop = tube.left_momentum - tube.right_momentum
    pressure_sum = tube.left_pressure + tube.right_pressure
    pressure_drop = tube.left_pressure - tube.right_pressure + momentum_drop * momentum_sum
    if tube.is_open:  # where the air leaves, Praat counts no kinetic pressure
        pressure_drop = pressure_drop + kinetic(tube.right_momentum)

    volume, expansion = wall.area * length, wall.half_growth * length
    lossy_length = length + wall.loss * length
    twice_momentum = (momentum_sum * length + pressure_drop) / lossy_length
    compression = pressure_sum * volume - expansion + momentum_drop * wall.area
    carried = twice_momentum * mean_area
    per_new_area = 1 / new_area
    return HalfStep(
        area=wall.area,
        mean_area=mean_area,
        new_area=new_area,
        per_new_area=per_new_area,
        new_volume=volume + expansion + expansion,
        inertance=(lossy_length + lossy_length - length) * per_new_area,
        momentum_sum=momentum_sum,
        pressure_sum=pressure_sum,
        impulse=compression / (volume + expansion) + 0.5 * kinetic(twice_momentum),
        left_content=tube.left_pressure * volume - expansion - carried,
        right_content=tube.right_pressure * volume - expansion + carried,
    )


@inlined
def jet_loss(speed: Lanes, narrow: Lanes, wide: Lanes) -> Lanes:
    """The pressure that a fast jet loses on entering a wider tube."""
    widening = 1 - narrow / wide
    return 0.25 * (speed - CRITICAL_VELOCITY) * speed * widening * widening


@inlined
def turbulence(last: Lanes, left: HalfStep, right: HalfStep, noise: Floats, draw: int) -> Lanes:
    """The turbulent pressure at a junction, which keeps its last value while there is no jet."""
    brisk = 0.8 * CRITICAL_VELOCITY  # a cheap test that lets every real jet through
    if any_lane(left.momentum_sum > brisk):
        speed = left.momentum_sum / (1 + left.pressure_sum)
        is_jet = (speed > CRITICAL_VELOCITY) & (left.area < right.area)
        last = where(is_jet, jet_loss(speed, left.area, right.area) * -noise[draw], last)
    if any_lane(right.momentum_sum < -brisk):
        speed = right.momentum_sum / (-1 - right.pressure_sum)
        is_jet = (speed > CRITICAL_VELOCITY) & (right.area < left.area)
        last = where(is_jet, jet_loss(speed, right.area, left.area) * noise[draw], last)
    return last


@inlined
def junction(left_tube: Tube, right_tube: Tube, left: HalfStep, right: HalfStep, jet: Lanes) -> None:
    """Give two neighbours one flow and, but for the `jet`'s loss, one total pressure."""
    forward = left_tube.length * left_tube.right_momentum + left.impulse + 2 * right_tube.turbulence
    backward = right.impulse - right_tube.length * right_tube.left_momentum
    flow = (forward - backward) / (left.inertance + right.inertance)
    left_momentum, right_momentum = flow * left.per_new_area, flow * right.per_new_area
    static_rise = jet + kinetic(left_momentum) - kinetic(right_momentum)
    content = left.right_content + right.left_content - static_rise * right.new_volume
    pressure = content * (
        1 / (left.new_volume + right.new_volume)
    )  # this division need not wait for the flow
    left_tube.right_momentum, right_tube.left_momentum = left_momentum, right_momentum
    left_tube.right_pressure, right_tube.left_pressure = pressure, pressure + static_rise
    right_tube.turbulence = jet


@inlined
def branch_flow(tube: Tube, branch: HalfStep, stem: HalfStep, other: HalfStep) -> Lanes:
    """The flow into one branch of the fork, fed by the stem and the other branch together."""
    inertia = tube.left_momentum * tube.length * (1 + branch.area / (stem.area + other.area))
    feed = (stem.mean_area * stem.impulse + other.mean_area * other.impulse) / (
        stem.mean_area + other.mean_area
    )
    shared_inertance = stem.inertance * other.inertance / (stem.inertance + other.inertance)
    return (inertia + feed - branch.impulse) / (shared_inertance + branch.inertance)


@inlined
def fork(
    stem_tube: Tube, mouth_tube: Tube, nose_tube: Tube, stem: HalfStep, mouth: HalfStep, nose: HalfStep
) -> None:
    """Divide the pharynx between mouth and nose."""
    mouth_flow, nose_flow = (
        branch_flow(mouth_tube, mouth, stem, nose),
        branch_flow(nose_tube, nose, stem, mouth),
    )
    stem_tube.right_momentum = (mouth_flow + nose_flow) * stem.per_new_area
    mouth_tube.left_momentum = mouth_flow * mouth.per_new_area
    nose_tube.left_momentum = nose_flow * nose.per_new_area
    stem_kinetic = kinetic(stem_tube.right_momentum)
    mouth_kinetic, nose_kinetic = kinetic(mouth_tube.left_momentum), kinetic(nose_tube.left_momentum)
    content = stem.right_content + mouth.left_content + nose.left_content
    content = (
        content
        + stem_kinetic * stem.new_volume
        + mouth_kinetic * mouth.new_volume
        + nose_kinetic * nose.new_volume
    )
    total = content / (stem.new_volume + mouth.new_volume + nose.new_volume)
    stem_tube.right_pressure = total - stem_kinetic
    mouth_tube.left_pressure, nose_tube.left_pressure = total - mouth_kinetic, total - nose_kinetic


@inlined
def radiate(tube: Tube, air: HalfStep, reach: Lanes) -> Lanes:
    """Let an open end meet the outside air. Returns the change of its flow."""
    load = 1 / (1 + reach)
    old_momentum, old_pressure = tube.right_momentum, tube.right_pressure
    drive = (tube.length + load) * old_momentum + air.impulse - 2 * load * old_pressure
    momentum = drive / (air.inertance * air.new_area + load)
    tube.right_momentum = momentum
    tube.right_pressure = ((1 - reach) * old_pressure + (momentum - old_momentum)) * load
    return momentum * air.new_area - old_momentum * air.area


@inlined
def chain(
    tubes: NDArray[np.void], first: int, last: int, air: HalfStep, folds: Lanes, noise: Floats, draw: int
) -> HalfStep:
    """Advance and join the tubes after `first`, whose half step is `air`. Returns the half step of `last`."""
    # The walls run one tube ahead of the air, so that the processor need not wait for them.
    wall = wall_step(tube_at(tubes, first + 1), folds)
    for index in range(first + 1, last + 1):
        next_wall = wall_step(tube_at(tubes, index + 1), folds) if index < last else wall
        tube = tube_at(tubes, index)
        next_air = half_step(tube, wall)
        jet = turbulence(tube.turbulence, air, next_air, noise, draw + index)
        junction(tube_at(tubes, index - 1), tube, air, next_air, jet)
        air, wall = next_air, next_wall
    return air


@inlined
def time_step(tubes: NDArray[np.void], reach: Lanes, noise: Floats, draw: int) -> Lanes:
    """Advance every tube. Returns the change of the flow out of lips and nostrils."""
    folds = tube_at(tubes, LOWER_FOLD).stretch + tube_at(tubes, UPPER_FOLD).stretch
    lung_tube, mouth_tube, nose_tube = (
        tube_at(tubes, 0),
        tube_at(tubes, VELUM + 1),
        tube_at(tubes, FIRST_NOSE),
    )
    lung = half_step(lung_tube, wall_step(lung_tube, folds))
    mouth = half_step(mouth_tube, wall_step(mouth_tube, folds))
    nose = half_step(nose_tube, wall_step(nose_tube, folds))
    lung_tube.left_pressure = lung.left_content / lung.new_volume  # the closed end
    pharynx = chain(tubes, 0, VELUM, lung, folds, noise, draw)
    lips = chain(tubes, VELUM + 1, LIPS, mouth, folds, noise, draw)
    nostrils = chain(tubes, FIRST_NOSE, TUBE_COUNT - 1, nose, folds, noise, draw)
    fork(tube_at(tubes, VELUM), mouth_tube, nose_tube, pharynx, mouth, nose)
    return radiate(tube_at(tubes, LIPS), lips, reach) + radiate(
        tube_at(tubes, TUBE_COUNT - 1), nostrils, reach
    )


@inlined
def swept_volume(tubes: NDArray[np.void]) -> Lanes:
    """What all the walls swept in the last step."""
    swept = spread(0.0)
    for index in range(TUBE_COUNT):
        tube = tube_at(tubes, index)
        swept = swept + tube.length * tube.depth * tube.travel
    return swept


@inlined
def lung_gap(tubes: NDArray[np.void]) -> Lanes:
    """The mean width of the lungs."""
    total = spread(0.0)
    for index in range(LUNG_TUBES):
        total = total + tube_at(tubes, index).rest_gap - tube_at(tubes, index).stretch
    return total * (1 / LUNG_TUBES)


@inlined
def follow_muscles(tube: Tube, before: Control, after: Control, progress: float, shift: Lanes) -> None:
    """Move the rest position between two control frames. The wall itself stays where it is."""
    rest_gap = before.rest_gap + progress * (after.rest_gap - before.rest_gap) + shift
    tube.stretch = tube.stretch + (rest_gap - tube.rest_gap)
    tube.rest_gap = rest_gap
    tube.contact_spring = before.contact_spring + progress * (after.contact_spring - before.contact_spring)
    tube.fold_spring = before.fold_spring + progress * (after.fold_spring - before.fold_spring)


@kernel
def simulate(
    tubes: NDArray[np.void],
    controls: NDArray[np.void],
    frame_times: Floats,
    is_moving: Flags,
    oversampling: int,
    holds_pressure: bool,
    noise: Floats,
    sound: NDArray[np.void],
) -> None:
    """Fill `sound` with the pressure at the microphone.

    `controls` is (frames, 72) and `is_moving` (frames, 72) says which tubes change on the way to the
    next frame or from the last. `noise` holds NOISE_SIZE + 72 factors for turbulence. With `holds_pressure`,
    the lungs' rest width shrinks by as much as their width has, so that air that leaves costs no pressure.
    """
    seconds = 1 / (RATE * oversampling)
    unit_length = SPEED_OF_SOUND * seconds
    reach = spread(unit_length / RADIATION_RADIUS)
    frame = draw = 0
    first_gap = lung_gap(tubes)
    for sample in range(len(sound)):
        now = sample / RATE
        while frame + 2 < len(frame_times) and frame_times[frame + 1] <= now:
            frame += 1
        progress = (now - frame_times[frame]) / (frame_times[frame + 1] - frame_times[frame])
        sample_at(sound, sample).lung_gap = gap = lung_gap(tubes)
        sample_at(sound, sample).fold_stretch = tube_at(tubes, UPPER_FOLD).stretch
        for index in range(TUBE_COUNT):
            is_held = holds_pressure and index < LUNG_TUBES
            if is_held or is_moving[frame, index]:
                before = frame * TUBE_COUNT + index
                follow_muscles(
                    tube_at(tubes, index),
                    control_at(controls, before),
                    control_at(controls, before + TUBE_COUNT),
                    progress,
                    gap - first_gap if is_held else spread(0.0),
                )
        for substep in range(oversampling):
            is_heard = substep == (oversampling - 1) // 2
            from_walls = swept_volume(tubes) * (1000 * DENSITY * unit_length) if is_heard else spread(0.0)
            from_ends = time_step(tubes, reach, noise, (draw >> 18) % NOISE_SIZE) * MOMENTUM_UNIT
            # A generator picks the place in the table; walking through it would give the noise a pitch.
            draw = (draw * 1664525 + 1013904223) & 0xFFFFFFFF
            if is_heard:
                sample_at(sound, sample).pressure = (from_walls + from_ends) / (
                    4 * math.pi * MICROPHONE_DISTANCE * seconds
                )
