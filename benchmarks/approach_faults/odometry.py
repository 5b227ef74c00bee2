"""Odometry that is exact until it freezes or jumps."""

from dataclasses import dataclass

import numpy as np

from benchmarks.approach_faults.faults import ODOMETRY_FAULTS, Fault
from benchmarks.approach_faults.movers import TrueRobot
from benchmarks.approach_faults.scenario import Scenario
from socialscene_core.common.geometry import Floats, Pose, heading, unit
from socialscene_core.common.transforms import Transform


@dataclass(frozen=True)
class _Parameters:
    """A pair is the min and the max of a uniform distribution."""

    origin_offset: float = (
        5.0  # m. The odometry's origin is within this of the start, on each axis.
    )
    trigger: tuple[float, float] = (-0.5, 2.5)  # m driven. Below 0, it fails as the goal starts.
    yaw_jump_share: float = 0.4  # The other jumps are in position.
    aimed_share: float = 0.5  # These jumps put another group where the target was.
    jump_distance: tuple[float, float] = (0.5, 5.0)  # m
    jump_angle: tuple[float, float] = (0.5, np.pi)  # rad


_PARAMS = _Parameters()


class FaultyOdometry:
    """`odom_from_room` places all that the robot senses now in the odometry's frame."""

    def __init__(self, rng: np.random.Generator, scenario: Scenario) -> None:
        self._rng = rng
        self._scenario = scenario
        x, y = rng.uniform(-_PARAMS.origin_offset, _PARAMS.origin_offset, 2)
        self.odom_from_room = Transform.of_pose(Pose(x, y, rng.uniform(-np.pi, np.pi)))
        self._trigger = rng.uniform(*_PARAMS.trigger)
        self._pose = (self.odom_from_room @ Transform.of_pose(scenario.start)).pose
        self.failed_at: float | None = None  # m driven

    def update(self, robot: TrueRobot, may_fail: bool) -> Pose:
        faults = self._scenario.faults
        room_from_robot = Transform.of_pose(robot.pose)
        if self.failed_at is not None and Fault.FROZEN_ODOMETRY in faults:
            self.odom_from_room = Transform.of_pose(self._pose) @ room_from_robot.inverse()
            return self._pose
        due = may_fail and robot.driven > self._trigger and self.failed_at is None
        if due and faults & ODOMETRY_FAULTS:
            self.failed_at = robot.driven
            if Fault.ODOMETRY_JUMP in faults:
                self.odom_from_room = self.odom_from_room @ self._draw_jump(robot.xy)
        self._pose = (self.odom_from_room @ room_from_robot).pose
        return self._pose

    def _draw_jump(self, robot_xy: Floats) -> Transform:
        """How the room seems to move: a shift, or a rotation about the robot."""
        rng = self._rng
        target, other = (np.mean(group, axis=0)[:2] for group in self._scenario.groups[:2])
        if rng.random() < _PARAMS.aimed_share:
            shift = target - other
            angle = float(heading(target - robot_xy) - heading(other - robot_xy))
        else:
            bearing = rng.uniform(-np.pi, np.pi)
            shift = rng.uniform(*_PARAMS.jump_distance) * unit(bearing)
            angle = rng.choice([-1, 1]) * rng.uniform(*_PARAMS.jump_angle)
        if rng.random() >= _PARAMS.yaw_jump_share:
            return Transform.of_pose(Pose(shift[0], shift[1], 0.0))
        x, y = robot_xy
        return Transform.of_pose(Pose(x, y, angle)) @ Transform.of_pose(Pose(-x, -y, 0.0))
