"""Turns a plan into velocity commands for a differential-drive robot. It never reverses."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from socialscene_core.approach.beam_testing import BeamTester
from socialscene_core.approach.collision_monitor import CollisionMonitor
from socialscene_core.approach.motion_watchdog import NOT_MOVING, CommandWatchdog
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.types import Phase, Plan
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.geometry import Floats, heading, length, wrap


@dataclass(frozen=True)
class _Parameters:
    lookahead: int = 6  # Points of the path, which are about 0.1 m apart.
    turn_gain: float = 2.0  # 1/s. The turn rate for each rad of heading error.
    rotate_in_place_angle: float = 0.8  # rad. The speed falls to 0 at this heading error.
    position_tolerance: float = 0.03  # m. The robot has arrived this close to the end of the path.
    max_final_turn: float = math.pi / 2  # rad. Near the goal, it stops if it would turn farther.
    max_dt: float = 0.2  # s. A longer pause between commands allows no larger change of speed.
    held_speed: float = 0.03  # m/s. A robot that may drive no faster is held.


_PARAMS = _Parameters()


class Command(NamedTuple):
    """A velocity command."""

    speed: float = 0.0  # m/s, forward
    turn_rate: float = 0.0  # rad/s, counter-clockwise


class PathFollower:
    """Follows a path within the acceleration limits. The collision monitor may brake harder.

    After `update`, `held_by` is a sentence that says what holds the robot, or None.
    """

    def __init__(self, settings: ApproachSettings, watchdog: CommandWatchdog | None = None) -> None:
        self._settings = settings
        self._watchdog = watchdog or CommandWatchdog()
        self._beam_tester = BeamTester(settings.max_turn_rate)
        self.reset()

    def reset(self) -> None:
        self.held_by: str | None = None
        self._previous = Command()
        self._previous_time = math.inf
        self._arrived = False

    def update(self, world: WorldState, plan: Plan) -> Command:
        """Raises a final `JoinError` if the robot does not move as it is told."""
        settings = self._settings
        self._watchdog.update(world, *self._previous)
        monitor = CollisionMonitor(world, settings, plan)
        dt = min(max(world.t - self._previous_time, 0.0), _PARAMS.max_dt)
        desired = self._desired_command(world, plan, monitor) if plan.moving else Command()
        safe_speed = self._safe_speed(world, monitor)

        still_turning = abs(desired.turn_rate) > settings.max_turn_rate / 2
        held = safe_speed < min(desired.speed, _PARAMS.held_speed) and not still_turning
        test_rate = self._beam_test_rate(world, monitor, held, dt) if plan.moving else 0.0
        # While odometry is frozen, people seem to walk, so that is not what the plan waits for.
        if self._watchdog.is_waiting or (self._watchdog.is_late and not plan.moving):
            self.held_by = NOT_MOVING
        elif test_rate:
            self.held_by = "the scan does not cover the path ahead, so the robot turns to see it"
        else:
            self.held_by = monitor.why_blocked(world.robot.yaw) if held else None
        if test_rate:
            desired = Command(0.0, test_rate)

        speed = _step_towards(self._previous.speed, desired.speed, settings.acceleration * dt)
        turn_rate = _step_towards(
            self._previous.turn_rate, desired.turn_rate, settings.turn_acceleration * dt
        )
        speed = min(speed, monitor.polite_speed(), safe_speed)
        self._previous = Command(speed, turn_rate if self._watchdog.may_turn else 0.0)
        self._previous_time = world.t
        return self._previous

    def _safe_speed(self, world: WorldState, monitor: CollisionMonitor) -> float:
        """It allows for the movement that was commanded, and that odometry does not show yet."""
        watchdog = self._watchdog
        yaw = world.robot.yaw
        free_distance = monitor.free_distance(watchdog.possible_yaws(yaw)).min()
        distance = min(
            free_distance - watchdog.unconfirmed_distance,
            monitor.covered_distance(yaw),
            watchdog.remaining_distance,
        )
        return monitor.braking_speed(distance)

    def _beam_test_rate(
        self, world: WorldState, monitor: CollisionMonitor, held: bool, dt: float
    ) -> float:
        """The rate at which to turn in place for a test of the beams ahead, or 0."""
        is_blind = held and monitor.covered_distance(world.robot.yaw) == 0
        tester = self._beam_tester
        return tester.for_doubtful(world, held, is_blind, dt) or tester.for_untested(world, dt)

    def _desired_command(self, world: WorldState, plan: Plan, monitor: CollisionMonitor) -> Command:
        """The command before the acceleration limits: follow the path, or turn to the goal yaw."""
        assert plan.goal_pose is not None
        relative_path = plan.path - world.robot_xy
        goal_distance = float(length(relative_path[-1]))
        direction, free_distance = _steering_direction(relative_path, monitor)
        heading_error = wrap(direction - world.robot.yaw)
        # The robot stops short of the goal if it is blocked, or would turn away from the group.
        stops_short = plan.phase == Phase.TURNING and (
            self._arrived
            or free_distance < _PARAMS.position_tolerance
            or abs(heading_error) > _PARAMS.max_final_turn
        )
        self._arrived = goal_distance < _PARAMS.position_tolerance or stops_short
        if self._arrived:
            return Command(0.0, self._turn_rate(wrap(plan.goal_pose.yaw - world.robot.yaw)))
        max_speed = min(monitor.polite_speed(), monitor.braking_speed(goal_distance))
        alignment = max(1 - (heading_error / _PARAMS.rotate_in_place_angle) ** 2, 0.0)
        return Command(max_speed * alignment, self._turn_rate(heading_error))

    def _turn_rate(self, error: float) -> float:
        """Proportional to the error, but low enough to stop in half of the remaining angle."""
        braking_rate = math.sqrt(self._settings.turn_acceleration * abs(error))
        rate = min(_PARAMS.turn_gain * abs(error), braking_rate, self._settings.max_turn_rate)
        return math.copysign(rate, error)


def _steering_direction(relative_path: Floats, monitor: CollisionMonitor) -> tuple[float, float]:
    """The direction to steer in, and the free distance in that direction.

    It points at the farthest lookahead point that the robot can reach in a straight line. If there
    is none, it points at the one with the longest free distance.
    """
    first = min(int(length(relative_path).argmin()) + 1, len(relative_path) - 1)
    farthest_first = relative_path[first : first + _PARAMS.lookahead][::-1]
    directions = heading(farthest_first)
    free_distances = monitor.free_distance(directions)
    reachable = free_distances >= length(farthest_first)
    best = int(reachable.argmax() if reachable.any() else np.argmax(free_distances))
    return float(directions[best]), float(free_distances[best])


def _step_towards(value: float, desired: float, max_step: float) -> float:
    return min(max(desired, value - max_step), value + max_step)
