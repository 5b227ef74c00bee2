"""One goal from start to end: replanning, timeouts, and the decision that the robot has arrived."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

from socialscene_core.approach.collision_monitor import CollisionMonitor
from socialscene_core.approach.exit_selection import ExitSelector
from socialscene_core.approach.motion_watchdog import NOT_MOVING
from socialscene_core.approach.place_keeping import PlaceKeeper
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.target_selection import TargetSelector
from socialscene_core.approach.types import (
    JoinError,
    JoinRequest,
    LeaveRequest,
    Phase,
    Plan,
    ResultCode,
)
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.geometry import wrap
from socialscene_core.common.timeline import is_continuous

PLAN_PERIOD = 0.3  # s between calls of `Task.update`. It is short enough for walking people.


@dataclass(frozen=True)
class _Parameters:
    plan_only_error_timeout: float = 1.0  # s. Replaces `_ERROR_TIMEOUTS` for a plan-only goal.
    progress_distance: float = 0.2  # m. Moving this far counts as progress.
    progress_timeout: float = 20.0  # s. A robot that makes no progress for longer is blocked.
    settling_time: float = 2.0  # s after a jump of odometry, in which ids may name other people.
    stopped_speed: float = 0.05  # m/s. A slower robot is at rest.
    stopped_turn_rate: float = 0.15  # rad/s. A robot that turns more slowly is at rest.
    yaw_tolerance: float = math.radians(12)  # rad, from the yaw of the goal pose.
    alone_time: float = 0.5  # s for which nobody must stand near. One velocity may be wrong.


_PARAMS = _Parameters()

# s. The robot waits this long for an error to clear. Any other error ends the goal at once.
_ERROR_TIMEOUTS = {
    ResultCode.NO_SUCH_GROUP: 2.0,
    ResultCode.DISPERSED: 5.0,
    ResultCode.WALKING: 3.0,
    ResultCode.NO_ROOM: 8.0,
    ResultCode.BLOCKED: 10.0,
}


class Task(ABC):
    """Plans for one request. It reads only the robot's pose, so it works with any controller.

    Set `held_by` to what the controller says holds the robot: a BLOCKED result then names it.
    """

    _verb: str  # What the robot is to do, for messages.

    def __init__(self, request: JoinRequest | LeaveRequest, settings: ApproachSettings) -> None:
        self.request = request
        self.settings = settings
        self.plan = Plan()
        self.held_by: str | None = None
        self._previous: WorldState | None = None
        self._start_time = math.inf
        self._error_since = math.inf

    def update(self, world: WorldState) -> Plan:
        """The next plan. A plan that has a result code is final, and is returned from then on."""
        if self._previous is None:
            self._start_time = world.t
            self._last_progress = world
        if self.plan.code:
            return self.plan
        try:
            self.check_continuity(world)
            self._check_timeout(world)
            self._check_progress(world)
            self.plan = self._replan(world)
            self._error_since = math.inf
        except JoinError as error:
            self.plan = self._wait_or_end(error, world.t)
        self._previous = world
        return self.plan

    def check_continuity(self, world: WorldState) -> None:
        """Raises a final `JoinError` if time, odometry or the frame changed abruptly."""
        previous = self._previous or world
        same_frame = world.people.frame_id == previous.people.frame_id
        if not (same_frame and is_continuous(previous.t, world.t)):
            reason = "time jumped, or the people's frame changed"
            raise JoinError(ResultCode.STALE_INPUT, reason, final=True)
        if world.jump_time > min(self._start_time, world.t) - _PARAMS.settling_time:
            reason = "odometry jumped, so the target's position is no longer known"
            raise JoinError(ResultCode.STALE_INPUT, reason, final=True)

    @abstractmethod
    def _replan(self, world: WorldState) -> Plan:
        """The next plan. Raises a `JoinError` if there is none."""

    def _check_timeout(self, world: WorldState) -> None:
        timeout = self.request.timeout or self.settings.goal_timeout
        if world.t - self._start_time > timeout and not self.plan.staying:
            reason = f"the robot did not {self._verb} within {timeout:g} s"
            raise JoinError(ResultCode.TIMED_OUT, reason, final=True)

    def _check_progress(self, world: WorldState) -> None:
        moved = math.dist(world.robot_xy, self._last_progress.robot_xy)
        if moved > _PARAMS.progress_distance or self.plan.phase == Phase.STAYING:
            self._last_progress = world
        if world.t - self._last_progress.t > _PARAMS.progress_timeout and self.plan.moving:
            monitor = CollisionMonitor(world, self.settings, self.plan)
            reason = self.held_by or monitor.why_blocked(world.robot.yaw) or NOT_MOVING
            if self.plan.phase == Phase.TURNING and not self.held_by:
                reason = "the robot does not settle at the goal pose: the base may lag its commands"
            raise JoinError(ResultCode.BLOCKED, reason, final=True)

    def _wait_or_end(self, error: JoinError, t: float) -> Plan:
        self._error_since = min(self._error_since, t)
        if self.request.plan_only:
            timeout = _PARAMS.plan_only_error_timeout
        else:
            timeout = _ERROR_TIMEOUTS.get(error.code, 0.0)
        if not error.final and t - self._error_since < timeout:
            return self.plan.waiting(str(error))
        if self.plan.staying and error.code == ResultCode.DISPERSED:
            return self.plan.ended(ResultCode.JOINED, "the robot stayed until the people left")
        return self.plan.ended(error.code, str(error))

    def _has_arrived(self, world: WorldState, plan: Plan) -> bool:
        """Whether the robot meets the plan's criteria, is at rest, and has the goal's yaw."""
        previous = self._previous or world
        dt = world.t - previous.t
        if plan.goal_pose is None or not plan.meets_criteria or dt <= 0:
            return False
        moved = math.dist(world.robot[:2], previous.robot[:2])
        turned = abs(wrap(world.robot.yaw - previous.robot.yaw))
        yaw_error = abs(wrap(world.robot.yaw - plan.goal_pose.yaw))
        return (
            moved < _PARAMS.stopped_speed * dt
            and turned < _PARAMS.stopped_turn_rate * dt
            and yaw_error < _PARAMS.yaw_tolerance
        )


class JoinTask(Task):
    """Joins people, and then stays with them if the request says so."""

    _verb = "join"

    def __init__(self, request: JoinRequest, settings: ApproachSettings) -> None:
        super().__init__(request, settings)
        self._stays = request.stay
        self._target_selector = TargetSelector(request, settings)
        self._place_keeper: PlaceKeeper | None = None

    def _replan(self, world: WorldState) -> Plan:
        if self._place_keeper is None:
            plan = self._target_selector.update(world)
        else:
            plan = self._place_keeper.update(world)
        if self.request.plan_only:
            return plan.ended(ResultCode.PLANNED, f"the goal pose is {plan.path_length:.1f} m away")
        if not self._has_arrived(world, plan):
            return plan
        if not self._stays:
            return plan.ended(ResultCode.JOINED, "the robot has joined")
        if self._place_keeper is None:
            self._place_keeper = PlaceKeeper(self._target_selector.goal_selector, self.settings)
        self._place_keeper.stand()
        return replace(plan, phase=Phase.STAYING, staying=True)


class LeaveTask(Task):
    """Takes the robot away from the people whom it stands with."""

    _verb = "leave"

    def __init__(self, request: LeaveRequest, settings: ApproachSettings) -> None:
        super().__init__(request, settings)
        self._exit_selector: ExitSelector | None = None

    def _replan(self, world: WorldState) -> Plan:
        self._exit_selector = self._exit_selector or ExitSelector.if_needed(world, self.settings)
        if self._exit_selector is None:
            if world.t - self._start_time < _PARAMS.alone_time:
                return self.plan
            return self.plan.ended(ResultCode.LEFT, "nobody stands near the robot")
        if self.request.plan_only:
            reason = "the robot cannot leave, since nothing drives it: set the parameter drive"
            raise JoinError(ResultCode.NAVIGATION_FAILED, reason, final=True)
        plan = self._exit_selector.update(world)
        if self._has_arrived(world, plan):
            return plan.ended(ResultCode.LEFT, "the robot has left")
        return plan
