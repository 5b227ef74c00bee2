"""Joins, stays and leaves on request. Messages, planning and control each have a thread."""

import math
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.task import PLAN_PERIOD
from socialscene_core.approach.types import JoinError, Plan, ResultCode
from socialscene_core.io.messages.approach import draw_plan, path_message, pose_message
from socialscene_core.settings import Settings, setting
from socialscene_ros.approach.action_server import GoalServer
from socialscene_ros.approach.cmd_vel_driver import CmdVelDriver
from socialscene_ros.approach.control_loop import CONTROL_PERIOD, ActiveGoal
from socialscene_ros.approach.driver import Driver
from socialscene_ros.approach.inputs import InputCache, InputSettings
from socialscene_ros.approach.keepout_publisher import KeepoutPublisher
from socialscene_ros.approach.nav2_driver import Nav2Driver
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.diagnostics import ERROR
from socialscene_ros.common.interfaces import make_message
from socialscene_ros.common.process import SHUTTING_DOWN

_DRIVERS: dict[str, Callable[[SocialNode], Driver]] = {
    "none": lambda node: Driver(),
    "cmd_vel": CmdVelDriver,
    "nav2": Nav2Driver,
}
_SHUTDOWN_TIMEOUT = 2.0  # s for which a closing node waits for its stop to be received.
_RESULT_DELAY = 0.3  # s. rclpy sends a result a few callbacks after the goal has ended.


@dataclass(frozen=True)
class DriveSettings(Settings):
    """Selects the driver."""

    drive: str = setting(
        "none",
        "What moves the robot: nothing (goals are only planned), the built-in controller, or Nav2",
        choices=tuple(_DRIVERS),
        read_only=True,
    )


class ApproachNode(SocialNode):
    """Connects the inputs, the action server and a driver, and runs the planning threads."""

    SETTINGS = (DriveSettings, ApproachSettings, InputSettings)

    def __init__(self) -> None:
        super().__init__("approach_node")
        drive = self.values["drive"]
        self._closing = threading.Event()
        self._plan_now = threading.Event()
        self._answer_now = threading.Event()
        self._publishing = threading.Lock()  # Both planning threads publish plans.
        self._driver = _DRIVERS[drive](self)
        self._inputs = InputCache(self, drives=drive != "none")
        self._inputs.set_active(drive == "nav2")
        self._keepout = KeepoutPublisher(self, self._inputs) if drive == "nav2" else None
        self._pose_publisher = self.output(
            "geometry_msgs/msg/PoseStamped", "socialscene/approach_pose"
        )
        self._path_publisher = self.output("nav_msgs/msg/Path", "socialscene/path")
        self._server = GoalServer(self, self._inputs, self._driver, self._on_new_goal)
        self._control_loop = self._server.control_loop
        self.diagnostics.watch("goal", self._why_waiting)
        self._threads = [
            self._start_thread(self._control_loop.tick, CONTROL_PERIOD, threading.Event()),
            self._start_thread(self._planning_cycle, PLAN_PERIOD, self._plan_now),
            self._start_thread(self._plan_only_cycle, PLAN_PERIOD, self._answer_now, drives=False),
        ]

    def configure(self, values: dict[str, Any]) -> None:
        self._inputs.settings = InputSettings.from_dict(values)

    def stop_robot(self, reason: str) -> None:
        """Ends the goal that drives, and any that is on its way. Any thread may call it."""
        self._control_loop.interrupt(reason)

    def wait_until_stopped(self, wait: Callable[[float], object] = time.sleep) -> None:
        """Waits until the stop has been received and all results are sent, or until the timeout.

        The executor must spin meanwhile: on another thread, or in `wait`, which takes seconds.
        """
        deadline = time.monotonic() + _SHUTDOWN_TIMEOUT
        wait_until = -math.inf
        while time.monotonic() < deadline:
            if not (self._driver.stop_confirmed and self._server.all_results_returned):
                wait_until = time.monotonic() + _RESULT_DELAY
            if time.monotonic() > wait_until:
                return
            wait(CONTROL_PERIOD)

    def close(self) -> None:
        self._closing.set()
        self._server.accepts_goals = False
        for goal in self._control_loop.goals:
            self._control_loop.end(goal, ResultCode.CANCELED, SHUTTING_DOWN)
        self._plan_now.set()
        self._answer_now.set()
        for thread in self._threads:
            thread.join()
        if self._keepout:
            self._keepout.clear()
        if self.executor:
            self.wait_until_stopped(self.executor.spin_once)

    def _on_new_goal(self, goal: ActiveGoal) -> None:
        wake_up = self._plan_now if goal.drives else self._answer_now
        wake_up.set()

    def _start_thread(
        self,
        cycle: Callable[[], None],
        period: float,
        wake_up: threading.Event,
        drives: bool = True,
    ) -> threading.Thread:
        """Starts a thread that calls `cycle` once in each period, and when `wake_up` is set.

        An exception ends the goals, but not the thread. It spares the goal that drives if the
        thread has no part in that (`drives`).
        """

        def loop() -> None:
            while not self._closing.is_set():
                next_cycle = time.monotonic() + period
                try:
                    cycle()
                except Exception:
                    reason = "the node had an internal error: see its log"
                    for goal in self._control_loop.goals:
                        if drives or not goal.drives:
                            self._control_loop.end(goal, ResultCode.NAVIGATION_FAILED, reason)
                    details = f"a thread failed: {traceback.format_exc()}"
                    self.diagnostics.report("fault", details, ERROR)
                # After a slow cycle it still waits half a period, so that other threads can run.
                if wake_up.wait(max(next_cycle - time.monotonic(), period / 2)):
                    wake_up.clear()

        thread = threading.Thread(target=loop, daemon=True)
        thread.start()
        return thread

    def _planning_cycle(self) -> None:
        goal = self._control_loop.driving_goal
        if goal is not None:
            self._replan(goal)
        if self._keepout:
            self._keepout.update()

    def _plan_only_cycle(self) -> None:
        """It has its own thread, so that the goal that drives never waits for these."""
        for goal in self._control_loop.goals:
            if not goal.drives and goal.final_plan is None:
                self._replan(goal)

    def _replan(self, goal: ActiveGoal) -> None:
        try:
            world = self._inputs.world_state(goal.drives)
        except JoinError:
            # The control loop stops the robot, and decides how long to wait.
            self._server.publish_feedback(goal)
            return
        goal.frame_id = goal.frame_id or world.people.frame_id
        plan = goal.task.update(world)
        goal.last_plan_time = time.monotonic()
        with self._publishing:
            driving_goal = self._control_loop.driving_goal
            if driving_goal is None or driving_goal is goal:
                self._publish_plan(goal, plan if plan.code else goal.plan)
        if plan.code:
            self._control_loop.end(goal, plan.code, plan.message)
        else:
            self._server.publish_feedback(goal)

    def _publish_plan(self, goal: ActiveGoal, plan: Plan) -> None:
        header = self._server.header(goal)
        if plan.goal_pose is not None:
            self._pose_publisher.publish(pose_message(make_message, header, plan.goal_pose))
            if self._path_publisher.get_subscription_count():
                self._path_publisher.publish(path_message(make_message, header, plan))
        robot_radius = goal.task.settings.robot_radius
        self.draw(header, lambda markers: draw_plan(markers, plan, robot_radius))

    def _why_waiting(self) -> str | None:
        reasons = (goal.plan.waits_for for goal in self._control_loop.goals)
        return next((f"waiting: {reason}" for reason in reasons if reason), None)
