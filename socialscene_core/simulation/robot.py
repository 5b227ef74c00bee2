"""A simulated differential-drive base."""

import math
from dataclasses import dataclass

from socialscene_core.common.geometry import Pose, wrap

_LONGEST_STEP = 0.05


@dataclass(frozen=True)
class Base:
    """What a base can do. It stops by itself `command_timeout` seconds after the last command."""

    max_speed: float = 1.0
    max_turn_rate: float = 2.0
    acceleration: float = 2.0
    turn_acceleration: float = 6.0
    command_timeout: float = 0.5


class SimulatedRobot:
    """Goes where it is told, through anything. `speed` and `turn_rate` are what it is doing."""

    def __init__(self, pose: Pose, base: Base | None = None) -> None:
        self.pose, self.base = pose, base or Base()
        self.speed = self.turn_rate = 0.0
        self.command(0.0, 0.0)

    def command(self, speed: float, turn_rate: float) -> None:
        """Take a `cmd_vel`. One that is not finite means stop."""
        if not math.isfinite(speed + turn_rate):
            speed = turn_rate = 0.0
        self._wanted = (
            _limited(speed, self.base.max_speed),
            _limited(turn_rate, self.base.max_turn_rate),
        )
        self._command_age = 0.0

    def advance(self, seconds: float) -> Pose:
        """Let time pass, and give the new pose."""
        steps = math.ceil(seconds / _LONGEST_STEP)
        for _ in range(steps):
            self._step(seconds / steps)
        return self.pose

    def _step(self, dt: float) -> None:
        fresh = self._command_age < self.base.command_timeout
        speed, turn_rate = self._wanted if fresh else (0.0, 0.0)
        self._command_age += dt
        self.speed += _limited(speed - self.speed, self.base.acceleration * dt)
        self.turn_rate += _limited(turn_rate - self.turn_rate, self.base.turn_acceleration * dt)
        x, y, yaw = self.pose
        course, way = yaw + self.turn_rate * dt / 2, self.speed * dt
        self.pose = Pose(
            x + way * math.cos(course), y + way * math.sin(course), wrap(yaw + self.turn_rate * dt)
        )


def _limited(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)
