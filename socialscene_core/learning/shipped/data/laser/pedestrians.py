"""Random people as a laser cuts them: at the shins, the knees, the hips or the torso.

A body is five ellipses with folds: two legs, a trunk and two arms. Those that the laser's plane
does not cut have no size. In a body's own frame, x is forward and y is to the left.
"""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, Points
from socialscene_core.learning.shipped.data.laser.outlines import Outlines, irregular_rings
from socialscene_core.learning.shipped.data.laser.scanners import draw
from socialscene_core.simulation.crowd.style import log_uniform

Bounds = tuple[float, float]  # Of a uniform distribution.
Triangular = tuple[float, float, float]  # The minimum, mode and maximum of a distribution.


@dataclass(frozen=True)
class _MotionParameters:
    walking_speed: Triangular = (0.1, 1.2, 1.8)  # m/s
    running_probability: float = 0.08
    extra_running_speed: Bounds = (0.5, 2.5)  # m/s
    turn_rate_stddevs: tuple[float, ...] = (0.05, 0.2, 0.8)  # rad/s. One is drawn for a scene.
    steady_probability: float = 0.6  # That someone has walked, or stood, for the whole scene.
    change_age: Bounds = (0.2, 25.0)  # s since the others started or stopped. Log-uniform.
    cadence: Bounds = (4.3, 5.8)  # rad/s of the gait's phase at 1 m/s. It grows as sqrt(speed).
    rigid_probability: float = 0.45  # That the legs of someone who stands do not sway at all.
    trunk_sway: float = 0.005  # m after one second. The least at the hips and above.
    sway_stddev: Bounds = (0.002, 0.03)  # m after one second. Log-uniform.
    restless_probability: float = 0.25  # That someone who sways also shuffles and turns about.
    shuffle_stddev: Bounds = (0.03, 0.2)  # m after one second. Log-uniform.
    shuffle_turn: float = 3.0  # rad for each of those metres.
    min_movement: float = 0.08  # m. Someone who was this far from their place has moved.
    max_sway_age: float = 6.0  # s. The sway grows with the root of the time, up to this.


@dataclass(frozen=True)
class _BodyParameters:
    # The laser's height, of which one is drawn for a scene.
    heights: tuple[str, ...] = ("shin",) * 10 + ("knee",) * 5 + ("hip",) * 2 + ("torso",) * 3
    shin_radius: Triangular = (0.03, 0.056, 0.092)  # m, from a bare ankle to wide trousers.
    knee_radius: Triangular = (0.05, 0.07, 0.1)  # m
    thigh_radius: Triangular = (0.07, 0.09, 0.115)  # m
    leg_elongation: Triangular = (0.8, 1.05, 1.45)  # Its length forward, over its width.
    stance_gap: Triangular = (-0.02, 0.09, 0.28)  # m, between the legs of someone who stands.
    stride_gap: Bounds = (-0.02, 0.12)  # m, sideways between the legs of a walker.
    stagger_stddev: float = 0.045  # m, by which one foot of someone who stands is ahead.
    mid_stride_probability: float = 0.1  # That they stand as if in the middle of a step.
    shin_swing: Bounds = (0.14, 0.33)  # m, at 1 m/s. It grows as sqrt(speed).
    trunk_half_width: Triangular = (0.14, 0.19, 0.28)  # m
    trunk_half_depth: Triangular = (0.09, 0.125, 0.19)  # m
    skirt_probability: float = 0.03  # That a skirt or a coat covers the legs.
    arm_radius: Bounds = (0.025, 0.055)  # m
    arm_gap: Bounds = (-0.03, 0.07)  # m, from the trunk.
    arm_probability: float = 0.7  # That an arm hangs into the laser's plane.
    roughnesses: tuple[float, ...] = (0.02, 0.04, 0.07, 0.1, 0.14)  # Of clothes. One for a scene.
    flat_probability: float = 0.3  # That the laser flattens what is round.
    flattening: Bounds = (0.3, 1.0)  # Multiplies depths along the beam.
    sides: int = 14


_MOTION = _MotionParameters()
_BODY = _BodyParameters()

PARTS = 5
_SIDE = np.array([1, -1, 0, 1, -1])  # Of the parts: left is positive.
_SWING_SIGN = np.array([1, -1, 0, -0.6, 0.6])


def _log_uniform(bounds: Bounds, count: int, rng: np.random.Generator) -> Floats:
    return np.array([log_uniform(rng, *bounds) for _ in range(count)])


class Pedestrians:
    """People at `position` at time 0, who stand or walk along `yaw`, and how they came there."""

    def __init__(
        self, position: Points, yaw: Floats, walking: Bools, plain: bool, rng: np.random.Generator
    ) -> None:
        """The legs of `plain` people are cylinders, as in other simulators."""
        self._rng = rng
        self._plain = plain
        self.position = position
        self.yaw = yaw
        self.walking = walking
        count = len(position)
        running = rng.random(count) < _MOTION.running_probability
        self.speed = rng.triangular(*_MOTION.walking_speed, count)
        self.speed += running * rng.uniform(*_MOTION.extra_running_speed, count)
        self.turn_rate = rng.normal(0, draw(rng, _MOTION.turn_rate_stddevs), count)
        self.change_age = _log_uniform(_MOTION.change_age, count, rng)
        self.change_age[rng.random(count) < _MOTION.steady_probability] = np.inf
        self._cadence = rng.uniform(*_MOTION.cadence, count)
        self._phase = rng.uniform(-np.pi, np.pi, count)
        self._sway = _log_uniform(_MOTION.sway_stddev, count, rng)
        height = "shin" if plain else draw(rng, _BODY.heights)
        if height in ("shin", "knee"):
            self._sway[rng.random(count) < _MOTION.rigid_probability] = 0.0
        else:
            self._sway += _MOTION.trunk_sway
        self._shuffle = _log_uniform(_MOTION.shuffle_stddev, count, rng)
        self._shuffle *= (self._sway > 0) & (rng.random(count) < _MOTION.restless_probability)
        self._draw_bodies(height, count)

    def _draw_bodies(self, height: str, count: int) -> None:
        """Sets arrays of (people, parts): the half axes, and the places when standing or not."""
        rng = self._rng
        radii = {"shin": _BODY.shin_radius, "knee": _BODY.knee_radius}
        leg = rng.triangular(*radii.get(height, _BODY.thigh_radius), count)
        leg_fraction = {"shin": 1.0, "knee": 0.6}.get(height, 0.2)  # Of the feet's gap and swing.
        is_high = height in ("hip", "torso")
        trunk_probability = {"torso": 1.0, "hip": 0.5}.get(height, _BODY.skirt_probability)
        has_trunk = rng.random(count) < trunk_probability
        has_arm = is_high & (rng.random((count, 2)) < _BODY.arm_probability)

        trunk = rng.triangular(*_BODY.trunk_half_width, count)
        arm = rng.uniform(*_BODY.arm_radius, count)
        self._half_width = np.column_stack([leg, leg, trunk, arm, arm])
        self._half_depth = self._half_width.copy()
        if not self._plain:
            self._half_depth[:, :2] *= rng.triangular(*_BODY.leg_elongation, (count, 1))
        self._half_depth[:, 2] = rng.triangular(*_BODY.trunk_half_depth, count)
        self._is_cut = np.column_stack([~has_trunk, ~has_trunk, has_trunk, has_arm])

        def places(gap: Floats) -> Points:
            to_leg = leg + leg_fraction * gap / 2
            to_arm = trunk + arm + arm_gap
            return 1j * _SIDE * np.column_stack([to_leg, to_leg, to_leg, to_arm, to_arm])

        arm_gap = rng.uniform(*_BODY.arm_gap, count)
        swing = rng.uniform(*_BODY.shin_swing, (count, 1))
        self._swing = swing * _SWING_SIGN * (leg_fraction, leg_fraction, 0, 1, 1)
        self._walking_place = places(rng.uniform(*_BODY.stride_gap, count))
        stagger = rng.normal(0, _BODY.stagger_stddev, (count, 1)) / swing
        mid_stride = rng.random(count) < _BODY.mid_stride_probability
        stagger[mid_stride] = rng.uniform(-0.8, 0.8, (mid_stride.sum(), 1))
        self._standing_place = places(rng.triangular(*_BODY.stance_gap, count))
        self._standing_place += stagger * self._swing

        self._roughness = np.full(
            (count, PARTS), 0.0 if self._plain else draw(rng, _BODY.roughnesses)
        )
        self._roughness[:, 2] *= 0.65
        self._standing_rings = irregular_rings(self._roughness, _BODY.sides, rng)
        self._flattening = 1.0
        if not (is_high or self._plain) and rng.random() < _BODY.flat_probability:
            self._flattening = rng.uniform(*_BODY.flattening)

    def outlines(self, ages: Floats, laser_positions: Points) -> tuple[list[Outlines], Bools]:
        """The outlines at each of the rising `ages`, in seconds before time 0, and who has moved.

        Person k has the `PARTS` pieces from k `PARTS`.
        """
        rng = self._rng
        age = ages[:, None]
        has_changed = age > self.change_age
        is_walking = (self.walking != has_changed)[..., None]
        walked = np.where(self.walking, np.minimum(age, self.change_age), 0.0)
        walked += np.where(has_changed & ~self.walking, age - self.change_age, 0.0)
        turned = -self.turn_rate * walked
        chord = self.speed * walked * np.sinc(turned / (2 * np.pi))
        position = self.position - chord * np.exp(1j * (self.yaw + turned / 2))
        # A random walk in x, y and yaw.
        step_times = np.diff(np.minimum(ages, _MOTION.max_sway_age), prepend=0.0)[:, None]
        steps = rng.normal(size=(3, *position.shape)) * np.sqrt(step_times) * self._shuffle
        shuffle_x, shuffle_y, shuffle_yaw = steps.cumsum(axis=1)
        position += shuffle_x + 1j * shuffle_y
        facing = np.exp(1j * (self.yaw + turned + _MOTION.shuffle_turn * shuffle_yaw))[..., None]
        has_moved = self.walking | (np.abs(position - self.position) > _MOTION.min_movement).any(
            axis=0
        )

        phase = self._phase - self._cadence * np.sqrt(self.speed) * walked
        stride = np.sqrt(np.minimum(self.speed, 1.8)) * np.sin(phase)
        walking_place = self._walking_place + self._swing * stride[..., None]
        place = np.where(is_walking, walking_place, self._standing_place)
        sway = self._sway * np.sqrt(np.minimum(age, _MOTION.max_sway_age))
        place += sway[..., None] * (rng.normal(size=(*place.shape, 2)) @ (1, 1j))
        centers = (position[..., None] + facing * place)[..., None]

        roughness = np.broadcast_to(self._roughness, place.shape)
        walking_rings = irregular_rings(roughness, _BODY.sides, rng)
        rings = np.where(is_walking[..., None], walking_rings, self._standing_rings)
        rings = (
            rings.real * self._half_depth[..., None] + 1j * rings.imag * self._half_width[..., None]
        )
        rings *= facing[..., None]
        beam = np.exp(1j * np.angle(centers - laser_positions[:, None, None, None]))
        rings -= (1 - self._flattening) * (rings * beam.conj()).real * beam

        piece = np.flatnonzero(self._is_cut).repeat(_BODY.sides)
        outlines = [
            Outlines(lines[:, :-1].ravel(), lines[:, 1:].ravel(), piece)
            for lines in (centers + rings)[:, self._is_cut]
        ]
        return outlines, has_moved
