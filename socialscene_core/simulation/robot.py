"""A simulated differential-drive base."""

import math
from dataclasses import dataclass

from socialscene_core.common.geometry import Pose, wrap


@dataclass(frozen=True)
class _Parameters:
    max_speed: float = 1.0  # m/s
    max_turn_rate: float = 2.0  # rad/s
    acceleration: float = 2.0  # m/s²
    turn_acceleration: float = 6.0  # rad/s²
    command_timeout: float = 0.5  # s. The base stops when its last command is this old.
    max_dt: float = 0.05  # s. The longest integration step.


_PARAMS = _Parameters()


class SimulatedRobot:
    """Follows velocity commands within its limits. It does not collide with anything.

    `speed` (m/s) and `turn_rate` (rad/s) are its actual velocity.
    """

    def __init__(self, pose: Pose) -> None:
        self.pose = pose
        self.speed = 0.0
        self.turn_rate = 0.0
        self.command(0.0, 0.0)

    def command(self, speed: float, turn_rate: float) -> None:
        """Sets the commanded velocity. A command that is not finite means stop."""
        if not math.isfinite(speed + turn_rate):
            speed = 0.0
            turn_rate = 0.0
        self._commanded_speed = _clamp(speed, _PARAMS.max_speed)
        self._commanded_turn_rate = _clamp(turn_rate, _PARAMS.max_turn_rate)
        self._command_age = 0.0

    def advance(self, seconds: float) -> Pose:
        """Simulates that much time, and returns the new pose."""
        steps = math.ceil(seconds / _PARAMS.max_dt)
        for _ in range(steps):
            self._step(seconds / steps)
        return self.pose

    def _step(self, dt: float) -> None:
        """Accelerates towards the command, then integrates the pose by the midpoint rule."""
        if self._command_age >= _PARAMS.command_timeout:
            self.command(0.0, 0.0)
        self._command_age += dt
        speed_error = self._commanded_speed - self.speed
        turn_rate_error = self._commanded_turn_rate - self.turn_rate
        self.speed += _clamp(speed_error, _PARAMS.acceleration * dt)
        self.turn_rate += _clamp(turn_rate_error, _PARAMS.turn_acceleration * dt)

        x, y, yaw = self.pose
        midpoint_yaw = yaw + self.turn_rate * dt / 2
        distance = self.speed * dt
        self.pose = Pose(
            x + distance * math.cos(midpoint_yaw),
            y + distance * math.sin(midpoint_yaw),
            wrap(yaw + self.turn_rate * dt),
        )


def _clamp(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)
