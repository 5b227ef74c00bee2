"""Watches over a robot that another navigator drives."""

import math

from socialscene_core.approach.collision_monitor import CollisionMonitor
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.types import Plan
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.geometry import heading

_MEASURED_OVER = 0.15  # Seconds over which the robot's velocity is taken.
_CREEPING = 0.03
_LEEWAY = 0.7  # Another navigator curves away from things, and may brake harder than we plan to.
_WORTH_GOING = 0.1


class Nav2Supervisor:
    def __init__(self, settings: ApproachSettings) -> None:
        self._settings = settings
        self._before: WorldState | None = None
        self._barred: float | None = None

    def update(self, situation: WorldState, plan: Plan) -> tuple[bool, float | None]:
        """Whether the robot may go on, and the speed limit, if people are near enough for one.

        A robot that was stopped on its way into something stays so until that way is free.
        """
        settings, guard = (
            self._settings,
            CollisionMonitor(situation, self._settings, plan.squeezing),
        )
        if self._barred is not None and guard.safe_speed(self._barred) > _WORTH_GOING:
            self._barred = None
        before = self._before = self._before or situation
        if (elapsed := situation.t - before.t) >= _MEASURED_OVER:
            self._before, velocity = situation, (situation.position - before.position) / elapsed
            speed, course = math.hypot(*velocity), float(heading(velocity))
            if speed > _CREEPING and guard.safe_speed(course) < _LEEWAY * speed:
                self._barred = course
        may_go = plan.moving and self._barred is None and guard.covered_run(situation.robot.yaw) > 0
        return may_go, settings.polite_speed if guard.polite_speed() < settings.max_speed else None
