"""Applies the collision monitor to a robot that Nav2 drives."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from socialscene_core.approach.collision_monitor import CollisionMonitor
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.types import Plan
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.geometry import heading


@dataclass(frozen=True)
class _Parameters:
    velocity_interval: float = 0.15  # s. The robot's velocity is measured over at least this time.
    min_speed: float = 0.03  # m/s. A slower robot is never stopped.
    # The robot is stopped when the safe speed is below this fraction of its speed. It is less than
    # 1 because Nav2 steers around obstacles, and may brake harder than our controller.
    stop_ratio: float = 0.7
    resume_speed: float = 0.1  # m/s. A stopped robot continues once the safe speed is higher.


_PARAMS = _Parameters()


class Permission(NamedTuple):
    """What Nav2 may do now."""

    may_drive: bool
    speed_limit: float | None  # m/s. None while nobody is near.


class Nav2Supervisor:
    """Stops a robot that moves too fast towards something, until that direction is free again."""

    def __init__(self, settings: ApproachSettings) -> None:
        self._settings = settings
        self._interval_start: WorldState | None = None
        self._blocked_direction: float | None = None

    def update(self, world: WorldState, plan: Plan) -> Permission:
        monitor = CollisionMonitor(world, self._settings, plan.escaping)
        blocked = self._blocked_direction
        if blocked is not None and monitor.safe_speed(blocked) > _PARAMS.resume_speed:
            self._blocked_direction = None
        self._check_velocity(world, monitor)
        may_drive = (
            plan.moving
            and self._blocked_direction is None
            and monitor.covered_distance(world.robot.yaw) > 0
        )
        people_near = monitor.polite_speed() < self._settings.max_speed
        return Permission(may_drive, self._settings.polite_speed if people_near else None)

    def _check_velocity(self, world: WorldState, monitor: CollisionMonitor) -> None:
        """Measures the robot's velocity, and blocks its direction if the speed is unsafe."""
        if self._interval_start is None:
            self._interval_start = world
        dt = world.t - self._interval_start.t
        if dt < _PARAMS.velocity_interval:
            return
        velocity = (world.robot_xy - self._interval_start.robot_xy) / dt
        self._interval_start = world
        speed = math.hypot(*velocity)
        direction = float(heading(velocity))
        if speed > _PARAMS.min_speed and monitor.safe_speed(direction) < _PARAMS.stop_ratio * speed:
            self._blocked_direction = direction
