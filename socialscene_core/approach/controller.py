"""Turns a plan into commands for a differential-drive robot, which never reverses."""

import math
from typing import NamedTuple

import numpy as np

from socialscene_core.approach.collision_monitor import CollisionMonitor
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.types import Phase, Plan
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.geometry import Floats, heading, length, wrap

_LOOKAHEAD = 6  # Points of the path, which are about 0.1 m apart.
_TURN_GAIN = 2.0  # 1/s
_TURN_FIRST = 0.8  # With its course this many radians off, the robot turns on the spot.
_ON_THE_SPOT, _NOT_WORTH_IT = 0.03, math.pi / 2
_LONGEST_STEP = 0.2


class Command(NamedTuple):
    speed: float = 0.0
    turn_rate: float = 0.0


class PathFollower:
    """Keeps to the limits of acceleration, except that it stops at once where it has to."""

    def __init__(self, settings: ApproachSettings) -> None:
        self._settings = settings
        self.reset()

    def reset(self) -> None:
        self._command, self._t, self._there = Command(), math.inf, False

    def update(self, situation: WorldState, plan: Plan) -> Command:
        settings, yaw = self._settings, situation.robot.yaw
        guard = CollisionMonitor(situation, settings, plan.squeezing)
        wanted = self._wanted(situation, plan, guard) if plan.moving else Command()
        dt = min(max(situation.t - self._t, 0.0), _LONGEST_STEP)
        speed = _towards(self._command.speed, wanted.speed, settings.acceleration * dt)
        turn = _towards(self._command.turn_rate, wanted.turn_rate, settings.turn_acceleration * dt)
        speed = min(speed, guard.polite_speed(), guard.safe_speed(yaw))
        self._command, self._t = Command(speed, turn), situation.t
        return self._command

    def _wanted(self, situation: WorldState, plan: Plan, guard: CollisionMonitor) -> Command:
        assert plan.place is not None
        offsets = plan.path - situation.position
        left, yaw = float(length(offsets[-1])), situation.robot.yaw
        course, run = _course(offsets, guard)
        error = wrap(course - yaw)
        # The last centimetres are not worth turning away from the group for.
        held_short = self._there or run < _ON_THE_SPOT or abs(error) > _NOT_WORTH_IT
        self._there = left < _ON_THE_SPOT or (held_short and plan.phase == Phase.TURNING)
        if self._there:
            return Command(0.0, self._turn_rate(wrap(plan.place.yaw - yaw)))
        top = min(guard.polite_speed(), guard.braking_speed(left))
        return Command(top * max(1 - (error / _TURN_FIRST) ** 2, 0.0), self._turn_rate(error))

    def _turn_rate(self, error: float) -> float:
        stoppable = math.sqrt(self._settings.turn_acceleration * abs(error))
        rate = min(_TURN_GAIN * abs(error), stoppable, self._settings.max_turn_rate)
        return math.copysign(rate, error)


def _course(path: Floats, guard: CollisionMonitor) -> tuple[float, float]:
    """The bearing of the farthest point just ahead that is in a free line, and the run that way.

    The path is relative to the robot. Where no point is free, it is the one with the longest run.
    """
    first = min(int(length(path).argmin()) + 1, len(path) - 1)
    ahead = path[first : first + _LOOKAHEAD][::-1]
    courses = heading(ahead)
    runs = guard.free_run(courses)
    free = runs >= length(ahead)
    best = int(free.argmax() if free.any() else np.argmax(runs))
    return float(courses[best]), float(runs[best])


def _towards(value: float, wanted: float, step: float) -> float:
    return min(max(wanted, value - step), value + step)
