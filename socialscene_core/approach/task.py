"""One goal from start to end: whom to join, the next plan, and when to give up."""

import math

from socialscene_core.approach.collision_monitor import CollisionMonitor
from socialscene_core.approach.obstacle_layer import ObstacleLayer
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.target_selection import TargetSelector
from socialscene_core.approach.types import JoinError, JoinRequest, Plan, ResultCode
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.geometry import wrap
from socialscene_core.common.timeline import is_continuous

PLAN_PERIOD = 0.3  # Seconds between calls of `JoinTask.update` that suit walking people.

# Seconds for which the robot waits for a setback to pass.
_PATIENCE = {
    ResultCode.NO_SUCH_GROUP: 2.0,
    ResultCode.DISPERSED: 5.0,
    ResultCode.WALKING: 3.0,
    ResultCode.NO_ROOM: 8.0,
    ResultCode.BLOCKED: 10.0,
}
_PATIENCE_TO_PLAN = 1.0
_PROGRESS, _STUCK_AFTER = 0.2, 20.0
_AT_REST, _NOT_TURNING = 0.05, 0.15  # m/s and rad/s
_FACING_WITHIN = math.radians(12)


class JoinTask:
    """It judges by where the robot is, so it serves whoever does the driving."""

    def __init__(self, request: JoinRequest, settings: ApproachSettings) -> None:
        self.request, self.settings = request, settings
        self.plan = Plan()
        self._obstacles, self._chooser = ObstacleLayer(), TargetSelector(request, settings)
        self._last: WorldState | None = None
        self._set_back_at = math.inf

    def update(self, situation: WorldState) -> Plan:
        """The next plan. Once one has a code, it is the last."""
        if self._last is None:
            self._started, self._progressed = situation.t, situation
        if not self.plan.code:
            try:
                self.plan, self._set_back_at = self._next(situation), math.inf
            except JoinError as setback:
                self.plan = self._after(setback, situation.t)
            self._last = situation
        return self.plan

    def check_continuity(self, now: WorldState) -> None:
        """Raises a final `JoinError` if the plan was made at another time or in another frame."""
        last = self._last or now
        if not is_continuous(last.t, now.t) or now.people.frame_id != last.people.frame_id:
            reason = "time jumped, or the people's frame changed"
            raise JoinError(ResultCode.STALE_INPUT, reason, final=True)

    def _next(self, situation: WorldState) -> Plan:
        self.check_continuity(situation)
        self._check_progress(situation)
        plan = self._chooser.update(situation, self._obstacles.update(situation))
        if self.request.plan_only:
            return plan.ended(ResultCode.PLANNED, f"the place is {plan.distance:.1f} m away")
        if self._has_joined(situation, plan):
            return plan.ended(ResultCode.JOINED, "the robot has joined")
        return plan

    def _check_progress(self, now: WorldState) -> None:
        timeout = self.request.timeout or self.settings.goal_timeout
        if now.t - self._started > timeout:
            raise JoinError(
                ResultCode.TIMED_OUT, f"the robot had not joined in {timeout:g} s", final=True
            )
        if math.dist(now.position, self._progressed.position) > _PROGRESS:
            self._progressed = now
        if now.t - self._progressed.t > _STUCK_AFTER and self.plan.moving:
            hindrance = CollisionMonitor(now, self.settings).hindrance(now.robot.yaw)
            raise JoinError(ResultCode.BLOCKED, hindrance, final=True)

    def _after(self, setback: JoinError, t: float) -> Plan:
        self._set_back_at = min(self._set_back_at, t)
        patience = _PATIENCE_TO_PLAN if self.request.plan_only else _PATIENCE.get(setback.code, 0.0)
        if setback.final or t - self._set_back_at >= patience:
            return self.plan.ended(setback.code, str(setback))
        return self.plan.waiting(str(setback))

    def _has_joined(self, now: WorldState, plan: Plan) -> bool:
        last = self._last or now
        before, elapsed = last.robot, now.t - last.t
        if plan.place is None or not plan.in_place or elapsed <= 0:
            return False
        return (
            math.dist(now.robot[:2], before[:2]) < _AT_REST * elapsed
            and abs(wrap(now.robot.yaw - before.yaw)) < _NOT_TURNING * elapsed
            and abs(wrap(now.robot.yaw - plan.place.yaw)) < _FACING_WITHIN
        )
