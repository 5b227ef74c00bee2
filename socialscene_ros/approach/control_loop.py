"""The control loop, which alone moves the robot. It never plans, so it can always stop in time."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from rclpy.action.server import ServerGoalHandle
from rclpy.task import Future

from socialscene_core.approach.task import JoinTask
from socialscene_core.approach.types import JoinError, Plan, ResultCode
from socialscene_ros.approach.driver import Driver
from socialscene_ros.approach.inputs import InputCache

CONTROL_PERIOD = 0.05  # s

_RECOVERY_TIMEOUT = 3.0  # s. A stopped robot waits this long for its inputs or its driver.
_MAX_PLAN_AGE = 2.0  # s. The robot stops if its plan is older.


@dataclass
class ActiveGoal:
    """An accepted goal and its state. Times are on the steady clock."""

    task: JoinTask
    handle: ServerGoalHandle
    done: Future  # Completed by the action server once the goal has ended.
    frame_id: str = ""  # Of the plan. It is empty until the first one.
    last_plan_time: float = field(default_factory=time.monotonic)
    stopped_since: float = math.inf  # When the control loop stopped the robot for an error.
    stop_reason: str = ""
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
    """Drives at most one goal. Any thread may call its methods.

    `on_end` is called for each goal after the robot has been told to stop, on the thread that
    ended the goal.
    """

    def __init__(
        self, inputs: InputCache, driver: Driver, on_end: Callable[[ActiveGoal], None]
    ) -> None:
        self._inputs = inputs
        self._driver = driver
        self._on_end = on_end
        self._lock = threading.RLock()
        self.goal: ActiveGoal | None = None

    def start(self, goal: ActiveGoal) -> None:
        """Makes this the current goal, and ends the previous one."""
        with self._lock:
            self.end(self.goal, ResultCode.REPLACED, "a new goal replaced this one")
            self._driver.start(goal.task.settings)
            self.goal = goal

    def end(self, goal: ActiveGoal | None, code: ResultCode, reason: str) -> None:
        """Stops the robot and ends a goal. It does nothing if that is not the current goal."""
        with self._lock:
            if goal is None or goal is not self.goal:
                return
            self.goal = None
            goal.final_plan = goal.task.plan.ended(code, reason)
            self._driver.release()
            self._on_end(goal)

    def tick(self) -> None:
        """One control cycle. An error stops the robot, and ends the goal if it persists."""
        with self._lock:
            goal = self.goal
            if goal is None:
                return
            try:
                self._drive(goal)
            except JoinError as error:
                self._driver.stop()
                goal.stopped_since = min(goal.stopped_since, time.monotonic())
                goal.stop_reason = str(error)
                if error.final or time.monotonic() - goal.stopped_since > _RECOVERY_TIMEOUT:
                    self.end(goal, error.code, str(error))
            else:
                goal.stopped_since = math.inf
                goal.stop_reason = ""

    def _drive(self, goal: ActiveGoal) -> None:
        world = self._inputs.world_state(goal.drives)
        goal.task.check_continuity(world)
        if not goal.drives:
            return
        if time.monotonic() - goal.last_plan_time > _MAX_PLAN_AGE:
            reason = f"the last plan is over {_MAX_PLAN_AGE:g} s old"
            raise JoinError(ResultCode.STALE_INPUT, reason)
        self._driver.drive(world, goal.task.plan)
