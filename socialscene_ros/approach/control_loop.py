"""The control loop, which alone moves the robot. It never plans, so it can always stop in time."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from rclpy.action.server import ServerGoalHandle
from rclpy.task import Future

from socialscene_core.approach.task import Task
from socialscene_core.approach.types import JoinError, Plan, ResultCode
from socialscene_core.approach.world_state import WorldState
from socialscene_ros.approach.actions import Action
from socialscene_ros.approach.driver import Driver
from socialscene_ros.approach.inputs import InputCache
from socialscene_ros.approach.pause_detector import PauseDetector

CONTROL_PERIOD = 0.05  # s

_RECOVERY_TIMEOUT = 3.0  # s. A stopped robot waits this long for its inputs or its driver.
_MAX_PLAN_AGE = 2.0  # s. The robot stops if its plan is older.


@dataclass
class ActiveGoal:
    """An accepted goal and its state. Times are on the steady clock."""

    action: Action
    task: Task
    handle: ServerGoalHandle
    done: Future  # Completed by the action server once the goal has ended.
    frame_id: str = ""  # Of the plan. It is empty until the first one.
    last_plan_time: float = field(default_factory=time.monotonic)
    stopped_since: float = math.inf  # When the control loop stopped the robot for an error.
    stop_reason: str | None = None  # What holds the robot: that error, or what the driver says.
    final_plan: Plan | None = None

    @property
    def drives(self) -> bool:
        return not self.task.request.plan_only

    @property
    def plan(self) -> Plan:
        """The task's plan, with any stop or result from the control loop."""
        if self.final_plan is not None:
            return self.final_plan
        return self.task.plan.waiting(self.stop_reason) if self.stop_reason else self.task.plan


class ControlLoop:
    """Drives at most one goal. Goals that only plan run beside it. Any thread may call its methods.

    `on_end` is called for each goal after the robot has been told to stop, on the thread that
    ended the goal. `on_change` is called when a goal's `stop_reason` has changed.
    """

    def __init__(
        self,
        inputs: InputCache,
        driver: Driver,
        on_change: Callable[[ActiveGoal], None],
        on_end: Callable[[ActiveGoal], None],
    ) -> None:
        self._inputs = inputs
        self._driver = driver
        self._on_change = on_change
        self._on_end = on_end
        self._lock = threading.RLock()
        self.pauses = PauseDetector()
        self.goals: tuple[ActiveGoal, ...] = ()  # Those that have not ended, oldest first.

    @property
    def driving_goal(self) -> ActiveGoal | None:
        return next((goal for goal in self.goals if goal.drives), None)

    def start(self, goal: ActiveGoal) -> None:
        """Adds a goal. One that drives ends the previous one that drives."""
        with self._lock:
            if goal.drives:
                self._end_replaced_goal()
                self._driver.start(goal.task.settings)
            self.goals = (*self.goals, goal)

    def end(self, goal: ActiveGoal | None, code: ResultCode, reason: str) -> None:
        """Ends a goal, and stops the robot if the goal drives. A goal ends only once."""
        with self._lock:
            if goal is None or goal.final_plan is not None:
                return
            self.goals = tuple(other for other in self.goals if other is not goal)
            goal.final_plan = goal.task.plan.ended(code, reason)
            if goal.drives:
                self._driver.release()
            self._on_end(goal)

    def interrupt(self, reason: str) -> None:
        """Ends the goal that drives, before a pause. One that arrives just after it ends too."""
        with self._lock:
            self.end(self.driving_goal, ResultCode.CANCELED, reason)
            self.pauses.announce_pause()

    def tick(self) -> None:
        """One control cycle."""
        with self._lock:
            self.pauses.control.beat()
            for goal in self.goals:
                self._update(goal)

    def _end_replaced_goal(self) -> None:
        """After a pause, the pause is given as the cause, since the new goal ends too."""
        try:
            self.pauses.check()
        except JoinError as error:
            self.end(self.driving_goal, error.code, str(error))
        else:
            self.end(self.driving_goal, ResultCode.REPLACED, "a new goal replaced this one")

    def _update(self, goal: ActiveGoal) -> None:
        """An error stops the robot, and ends the goal if it persists."""
        try:
            stop_reason = self._drive(goal)
        except JoinError as error:
            if goal.drives:
                self._driver.stop()
            goal.stopped_since = min(goal.stopped_since, time.monotonic())
            stop_reason = str(error)
            if error.final or time.monotonic() - goal.stopped_since > _RECOVERY_TIMEOUT:
                self.end(goal, error.code, stop_reason)
                return
        else:
            goal.stopped_since = math.inf
        if stop_reason != goal.stop_reason:
            goal.stop_reason = stop_reason
            self._on_change(goal)

    def _drive(self, goal: ActiveGoal) -> str | None:
        """Returns what holds the robot, if anything does. A plan-only goal is only checked."""
        if not goal.drives:
            self._checked_world(goal)
            return None
        self.pauses.check()
        world = self._checked_world(goal)
        if time.monotonic() - goal.last_plan_time > _MAX_PLAN_AGE:
            reason = f"the last plan is over {_MAX_PLAN_AGE:g} s old"
            raise JoinError(ResultCode.STALE_INPUT, reason)
        stop_reason = self._driver.drive(world, goal.task.plan)
        goal.task.held_by = stop_reason
        self.pauses.check()  # If the pause began in this cycle, its command is out of date.
        return stop_reason

    def _checked_world(self, goal: ActiveGoal) -> WorldState:
        world = self._inputs.world_state(goal.drives)
        goal.task.check_continuity(world)
        return world
