"""Applies the collision monitor to a robot that Nav2 drives."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from socialscene_core.approach.collision_monitor import CollisionMonitor
from socialscene_core.approach.motion_watchdog import ScanWatchdog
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
    resume_speed: float = 0.15  # m/s. A stopped robot continues once the safe speed is higher.
    # m/s. It then keeps to this speed while the safe speed in that direction is below `max_speed`.
    cautious_speed: float = 0.1
    max_rest: float = 3.0  # s. A robot that Nav2 leaves at rest for longer is reported as held.


_PARAMS = _Parameters()


class Permission(NamedTuple):
    """What Nav2 may do now."""

    may_drive: bool
    speed_limit: float | None  # m/s. None for no limit.


class Nav2Supervisor:
    """Stops a robot that moves too fast towards something, until that direction is free again.

    After `update`, `held_by` is a sentence that says what holds the robot, or None.
    """

    def __init__(self, settings: ApproachSettings, watchdog: ScanWatchdog | None = None) -> None:
        self.held_by: str | None = None
        self._settings = settings
        self._watchdog = watchdog or ScanWatchdog()
        self._interval_start: WorldState | None = None
        self._speed = 0.0
        self._direction = 0.0
        self._blocked_direction: float | None = None  # Until the robot may drive at full speed.
        self._driving_since = math.inf

    def update(self, world: WorldState, plan: Plan) -> Permission:
        """Raises a final `JoinError` if odometry is frozen."""
        settings = self._settings
        monitor = CollisionMonitor(world, settings, plan)
        self._measure_velocity(world)
        too_fast = (
            self._speed > _PARAMS.min_speed
            and monitor.safe_speed(self._direction) < _PARAMS.stop_ratio * self._speed
        )
        if too_fast:
            self._blocked_direction = self._direction

        speed_limit = settings.polite_speed if monitor.polite_speed() < settings.max_speed else None
        held_direction = world.robot.yaw if monitor.covered_distance(world.robot.yaw) == 0 else None
        if self._blocked_direction is not None:
            safe_speed = monitor.safe_speed(self._blocked_direction)
            if too_fast or safe_speed <= _PARAMS.resume_speed:
                held_direction = self._blocked_direction
            elif safe_speed < settings.max_speed:
                speed_limit = min(_PARAMS.cautious_speed, settings.polite_speed)
            else:
                self._blocked_direction = None

        may_drive = plan.moving and held_direction is None
        self._watchdog.update(world, settings.max_speed if may_drive else 0.0)
        self._driving_since = min(self._driving_since, world.t) if may_drive else math.inf
        at_rest_for = min(self._watchdog.at_rest_for(world.t), world.t - self._driving_since)
        self.held_by = None
        if plan.moving and held_direction is not None:
            self.held_by = monitor.why_blocked(held_direction)
        elif at_rest_for > _PARAMS.max_rest:
            self.held_by = "Nav2 does not move the robot"
        return Permission(may_drive, speed_limit)

    def _measure_velocity(self, world: WorldState) -> None:
        if self._interval_start is None:
            self._interval_start = world
        dt = world.t - self._interval_start.t
        if dt >= _PARAMS.velocity_interval:
            velocity = (world.robot_xy - self._interval_start.robot_xy) / dt
            self._interval_start = world
            self._speed = math.hypot(*velocity)
            self._direction = float(heading(velocity))
