"""Stops a robot whose odometry does not show the movement that it was told to make."""

import math
from dataclasses import dataclass

import numpy as np

from socialscene_core.approach.posed_scan import beam_count
from socialscene_core.approach.types import JoinError, ResultCode
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.geometry import Floats, length, unit, wrap
from socialscene_core.common.named_arrays import rows_of

NOT_MOVING = (
    "the robot does not move as it is told: its odometry is frozen, "
    "or the base does not follow its velocity commands"
)


@dataclass(frozen=True)
class _Parameters:
    min_distance: float = 0.04  # m. This much movement shows that odometry works.
    min_angle: float = 0.04  # rad. So does this much rotation.
    max_dt: float = 0.2  # s. A command counts for no longer.
    min_turn_rate: float = 0.2  # rad/s. A base may ignore a lower rate, or need it to go straight.
    late_distance: float = 0.1  # m. Odometry that is this far behind the commands is late.
    late_angle: float = 0.4  # rad
    late_time: float = 0.25  # s. Odometry may be silent for this long between two messages.
    max_distance: float = 0.5  # m. The robot waits for odometry that is this far behind.
    max_angle: float = 2.0  # rad
    timeout: float = 3.0  # s for which odometry may be late.
    clear_distance: float = 0.15  # m. The noise of a frozen pose is less than this movement,
    max_unclear_distance: float = 0.7  # m, which commands for this distance must bring about.
    fan_size: int = 5  # Directions between the measured yaw and the commanded one.

    check_distance: float = 0.35  # m that Nav2 may drive before the scan must show a robot at rest.
    min_check_time: float = 0.4  # s. It is longer than the time between two scans.
    stamp_tolerance: float = 0.01  # s. A scan that is no newer than this has a known pose.
    min_shift: float = 0.12  # m. A landmark that shifts farther has moved.
    min_still_share: float = 0.25  # Of the landmarks, around a robot at rest. People may walk.
    landmark_cone: float = np.radians(50)  # rad, ahead of the robot and behind it.
    surface_angle: float = np.radians(3)  # rad, between the hits that give a surface's direction.
    max_surface_step: float = 0.5  # Of the range. Hits farther apart are on different surfaces.


_PARAMS = _Parameters()


class CommandWatchdog:
    """Sums the commands since odometry last showed movement. A base may be slow or late.

    It outlasts a goal, so that new goals cannot keep a robot with frozen odometry going.
    """

    def __init__(self) -> None:
        self._time = -math.inf
        self._on_time = -math.inf  # When odometry was last not late.
        self._xy = np.zeros(2)  # With `_yaw`, where odometry last showed movement.
        self._yaw = 0.0
        self._distance = 0.0  # With `_angle`, what was commanded since.
        self._angle = 0.0
        self._clear_xy = np.zeros(2)  # Where odometry last showed more movement than its noise.
        self._unclear_distance = 0.0  # What was commanded since.

    def update(self, world: WorldState, speed: float, turn_rate: float) -> None:
        """Takes the command since the last call. Raises a final `JoinError` if odometry fails."""
        dt = world.t - self._time
        self._time = world.t
        if not 0 <= dt < _PARAMS.timeout:
            self._restart(world)
            return
        distance = speed * min(dt, _PARAMS.max_dt)
        self._distance += distance
        self._unclear_distance += distance
        if abs(turn_rate) > _PARAMS.min_turn_rate:
            self._angle += turn_rate * min(dt, _PARAMS.max_dt)
        if math.dist(world.robot_xy, self._xy) > _PARAMS.min_distance:
            self._xy = world.robot_xy
            self._distance = 0.0
        if math.dist(world.robot_xy, self._clear_xy) > _PARAMS.clear_distance:
            self._clear_xy = world.robot_xy
            self._unclear_distance = 0.0
        if abs(wrap(world.robot.yaw - self._yaw)) > _PARAMS.min_angle:
            self._yaw = world.robot.yaw
            self._angle = 0.0
        if self._distance < _PARAMS.late_distance and abs(self._angle) < _PARAMS.late_angle:
            self._on_time = world.t
        shows_only_noise = self._unclear_distance > _PARAMS.max_unclear_distance
        if shows_only_noise or world.t - self._on_time > _PARAMS.timeout:
            self._time = -math.inf
            raise JoinError(ResultCode.BLOCKED, NOT_MOVING, final=True)

    @property
    def unconfirmed_distance(self) -> float:
        """How far the robot may be ahead of its odometry."""
        return max(self._distance - _PARAMS.min_distance, 0.0)

    @property
    def remaining_distance(self) -> float:
        """How much farther the robot may be told to drive."""
        if not self.may_turn:
            return 0.0
        return _PARAMS.max_distance - self._distance if self.is_late else math.inf

    @property
    def is_late(self) -> bool:
        return self._time - self._on_time > _PARAMS.late_time

    @property
    def may_turn(self) -> bool:
        return abs(self._angle) < _PARAMS.max_angle

    @property
    def is_waiting(self) -> bool:
        """Whether odometry is later than a working base makes it."""
        return self._time - self._on_time > _PARAMS.timeout / 3

    def possible_yaws(self, yaw: float) -> Floats:
        """The directions in which a robot with this measured yaw may be heading."""
        if abs(self._angle) < 2 * _PARAMS.min_angle:
            return np.array([yaw])
        return yaw + np.linspace(0, self._angle, _PARAMS.fan_size)

    def _restart(self, world: WorldState) -> None:
        self._xy = world.robot_xy
        self._yaw = world.robot.yaw
        self._distance = 0.0
        self._angle = 0.0
        self._clear_xy = world.robot_xy
        self._unclear_distance = 0.0
        self._on_time = world.t


class ScanWatchdog:
    """For a robot whose commands we do not see. While odometry is at rest, the scan must be too."""

    def __init__(self) -> None:
        self._anchor: WorldState | None = None  # The scan is compared with this moment's.
        self._unchecked: WorldState | None = None  # Its scan is newer than the last pose.
        self._moved_time = math.inf  # When odometry last showed movement.
        self._time = -math.inf
        self._distance = 0.0  # How far the robot may have been driven since.

    def update(self, world: WorldState, max_speed: float) -> None:
        """Raises a final `JoinError` if odometry is frozen. `max_speed` is 0 while stopped."""
        anchor = self._anchor
        # Odometry that is only late is not frozen, so its stamps give the time.
        t = world.t - world.odometry_age
        dt = t - self._time
        self._time = t
        if (
            anchor is None
            or abs(dt) > _PARAMS.timeout
            or math.dist(world.robot_xy, anchor.robot_xy) > _PARAMS.min_distance
            or abs(wrap(world.robot.yaw - anchor.robot.yaw)) > _PARAMS.late_angle
        ):
            self._anchor = world
            self._unchecked = None
            self._moved_time = world.t
            self._distance = 0.0
            return
        if max_speed == 0 and t - anchor.t > _PARAMS.timeout:
            self._anchor = world  # A crowd changes around a robot that stands for long.
            self._unchecked = None
        self._distance += max_speed * dt
        is_due = self._distance > _PARAMS.check_distance and max_speed > 0
        if not is_due or t - anchor.t < _PARAMS.min_check_time:
            return
        checked = self._unchecked or world
        self._unchecked = checked
        if checked.laser is not None and checked.laser.scan.t > t + _PARAMS.stamp_tolerance:
            return
        self._unchecked = None
        if _has_shifted(anchor, checked):
            self._anchor = None
            reason = "odometry is frozen: it shows no movement, but the robot's surroundings move"
            raise JoinError(ResultCode.BLOCKED, reason, final=True)
        if t - anchor.t > _PARAMS.timeout:
            self._anchor = checked  # Over a longer time, a crowd changes around a robot at rest.

    def at_rest_for(self, t: float) -> float:
        return t - self._moved_time


def _has_shifted(before: WorldState, after: WorldState) -> bool:
    """Whether nearly all landmarks have moved. With none in the scan, people are the landmarks."""
    landmarks = _landmarks(after)
    shifts = np.zeros(0)
    if before.laser is not None:
        # Ranges are compared, since hits on a distant wall lie farther apart than `min_shift`.
        ranges = before.laser.ranges_towards(landmarks)
        shifts = np.abs(ranges - length(landmarks - before.laser.origin)).min(axis=0)
        shifts = shifts[~np.isnan(shifts)]
    if not len(shifts):
        rows = rows_of(after.people.ids, before.people.ids)
        shifts = length(after.people.xy[rows >= 0] - before.people.xy[rows[rows >= 0]])
    return not len(shifts) or (shifts < _PARAMS.min_shift).mean() < _PARAMS.min_still_share


def _landmarks(world: WorldState) -> Floats:
    """The (n, 2) hits that shift when the robot drives, unlike those on a wall along its way."""
    laser = world.laser
    if laser is None:
        return np.zeros((0, 2))
    forward, left = unit([world.robot.yaw, world.robot.yaw + np.pi / 2])
    offsets = laser.hit_xy - world.robot_xy
    distances = length(offsets)
    is_landmark = np.abs(offsets @ forward) > np.cos(_PARAMS.landmark_cone) * distances
    step = beam_count(_PARAMS.surface_angle, laser.scan)
    for shift in (-step, step):
        surface = np.roll(offsets, shift, axis=0) - offsets
        same_surface = length(surface) < _PARAMS.max_surface_step * distances
        is_landmark &= ~(same_surface & (np.abs(surface @ forward) > 3 * np.abs(surface @ left)))
    return laser.hit_xy[is_landmark]
