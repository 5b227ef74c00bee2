"""Joins a group on request. The executor takes messages, one thread plans, and one drives."""

import math
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.task import PLAN_PERIOD
from socialscene_core.approach.types import JoinError, Plan, ResultCode
from socialscene_core.io.messages.approach import draw_plan, path_message, pose_message
from socialscene_core.settings import Settings, setting
from socialscene_ros.approach import control_loop
from socialscene_ros.approach.action_server import JoinServer
from socialscene_ros.approach.cmd_vel_driver import CmdVelDriver
from socialscene_ros.approach.driver import Driver
from socialscene_ros.approach.inputs import InputCache, InputSettings
from socialscene_ros.approach.keepout_publisher import KeepoutPublisher
from socialscene_ros.approach.nav2_driver import Nav2Driver
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.diagnostics import ERROR
from socialscene_ros.common.interfaces import make_message

_DRIVERS: dict[str, Callable[[SocialNode], Driver]] = {
    "none": lambda node: Driver(),
    "cmd_vel": CmdVelDriver,
    "nav2": Nav2Driver,
}
_FAREWELL = 2.0  # Seconds for which a closing node waits for its stop to be heard.
_LINGER = 0.3  # rclpy sends a result a few callbacks after the goal has ended.


@dataclass(frozen=True)
class DriveSettings(Settings):
    drive: str = setting(
        "none",
        "What moves the robot: nothing (goals are only planned), our follower, or Nav2",
        choices=tuple(_DRIVERS),
        read_only=True,
    )


class ApproachNode(SocialNode):
    SETTINGS = (DriveSettings, ApproachSettings, InputSettings)

    def __init__(self) -> None:
        super().__init__("approach_node")
        # Loaded now, so that the first plan is as quick as the rest.
        for module in ("ndimage", "sparse.csgraph", "spatial"):
            import_module(f"scipy.{module}")
        drive = self.values["drive"]
        self._closing, self._plan_now = threading.Event(), threading.Event()
        self._driver = _DRIVERS[drive](self)
        self._senses = InputCache(self, drives=drive != "none")
        self._senses.attend(drive == "nav2")
        self._keepout = KeepoutPublisher(self, self._senses) if drive == "nav2" else None
        self._places = self.output("geometry_msgs/msg/PoseStamped", "socialscene/approach_pose")
        self._paths = self.output("nav_msgs/msg/Path", "socialscene/path")
        self._server = JoinServer(self, self._senses, self._driver, self._plan_now.set)
        self._watchdog = self._server.watchdog
        self.diagnostics.watch("goal", self._why_waiting)
        self._threads = [
            self._repeat(self._watchdog.tick, control_loop.PERIOD, threading.Event()),
            self._repeat(self._think, PLAN_PERIOD, self._plan_now),
        ]

    def configure(self, values: dict[str, Any]) -> None:
        self._senses.settings = InputSettings.from_dict(values)

    def close(self) -> None:
        self._closing.set()
        self._server.open = False
        self._stop(ResultCode.CANCELED, "the node is shutting down")
        self._plan_now.set()
        for thread in self._threads:
            thread.join()
        if self._keepout:
            self._keepout.clear()
        self._deliver()

    def _deliver(self) -> None:
        """Spin until the stop has been heard and the result has gone out, or time is up."""
        executor, started, until = self.executor, time.monotonic(), -math.inf
        while executor and (now := time.monotonic()) < started + _FAREWELL:
            if not (self._driver.settled and self._server.settled):
                until = now + _LINGER
            if now > until:
                return
            executor.spin_once(timeout_sec=control_loop.PERIOD)

    def _stop(self, code: ResultCode, reason: str) -> None:
        self._watchdog.end(self._watchdog.job, code, reason)

    def _repeat(
        self, work: Callable[[], None], period: float, hurry: threading.Event
    ) -> threading.Thread:
        """Start a thread that works once a period, and at once when it is hurried."""

        def loop() -> None:
            while not self._closing.is_set():
                due = time.monotonic() + period
                try:
                    work()
                except Exception:
                    self._stop(ResultCode.NAVIGATION_FAILED, "the node met a fault: see its log")
                    self.diagnostics.report(
                        "fault", f"a thread failed: {traceback.format_exc()}", ERROR
                    )
                if hurry.wait(max(due - time.monotonic(), period / 2)):
                    hurry.clear()

        thread = threading.Thread(target=loop, daemon=True)
        thread.start()
        return thread

    def _think(self) -> None:
        if job := self._watchdog.job:
            self._plan(job)
        if self._keepout:
            self._keepout.update()

    def _plan(self, job: control_loop.ActiveGoal) -> None:
        try:
            situation = self._senses.situation(job.drives)
        except JoinError:  # The watchdog has stopped the robot, and decides how long to wait.
            self._server.give_feedback(job)
            return
        job.frame_id = job.frame_id or situation.people.frame_id
        plan = job.mission.update(situation)
        job.planned = time.monotonic()
        self._show(job, plan)
        if plan.code:
            self._watchdog.end(job, plan.code, plan.message)
        else:
            self._server.give_feedback(job)

    def _show(self, job: control_loop.ActiveGoal, plan: Plan) -> None:
        header, radius = self._server.header(job), job.mission.settings.robot_radius
        if plan.place is not None:
            self._places.publish(pose_message(make_message, header, plan.place))
            if self._paths.get_subscription_count():
                self._paths.publish(path_message(make_message, header, plan))
        self.draw(header, lambda markers: draw_plan(markers, plan, radius))

    def _why_waiting(self) -> str | None:
        job = self._watchdog.job
        return f"waiting: {job.plan.message}" if job and job.plan.message else None
