"""Drives through Nav2's NavigateToPose, and slows it down near people."""

import math
import threading
import time
from functools import partial
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient

from socialscene_core.approach.nav2_supervisor import Nav2Supervisor
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.types import JoinError, Plan, ResultCode
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.geometry import Pose, wrap
from socialscene_core.io.messages.approach import pose_message
from socialscene_core.io.messages.common import header_message
from socialscene_ros.approach.driver import Driver
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.interfaces import interface, make_message

_NO_LIMIT = 0.0
_RESEND_AFTER = 1.0  # Seconds between goals, and between repeats of the speed limit.
_MOVED, _TURNED = 0.15, 0.12  # A place that has changed by this much is sent again.
_JUDGED_WITHIN = 2.0  # Seconds that the mission needs to confirm an arrival.
_ATTEMPTS = 3


class Nav2Driver(Driver):
    """Goals are sent on the executor's thread, and canceled from whichever thread wants to stop."""

    def __init__(self, node: SocialNode) -> None:
        self._node, self._lock = node, threading.RLock()
        self._action = interface("nav2_msgs/action/NavigateToPose")
        self._client = ActionClient(node, self._action, "navigate_to_pose")
        self._limits = node.output("nav2_msgs/msg/SpeedLimit", "speed_limit")
        self._post = node.create_guard_condition(self._send)
        self._limit, self._limit_sent = _NO_LIMIT, -math.inf
        self._wanted: Any = None  # The goal that Nav2 should have now.
        self._place, self._sent = Pose(0.0, 0.0, 0.0), -math.inf
        self._unsent, self._unfinished = False, 0
        self._running: list[Any] = []
        self.start(ApproachSettings())
        node.diagnostics.watch("nav2", self._absent)

    def start(self, settings: ApproachSettings) -> None:
        self._escort = Nav2Supervisor(settings)
        self._failure, self._arrivals, self._arrived = "", 0, math.inf

    def drive(self, situation: WorldState, plan: Plan) -> None:
        with self._lock:
            if reason := self._failure or self._absent():
                raise JoinError(ResultCode.NAVIGATION_FAILED, reason, final=bool(self._failure))
            may_go, limit = self._escort.update(situation, plan)
            self._set_limit(limit or _NO_LIMIT)
            if not may_go or plan.place is None:
                self.halt()
            elif self._is_due(plan.place):
                self._ask_for(plan.place, situation.people.frame_id)

    def halt(self) -> None:
        with self._lock:
            if self._wanted is not None:
                # Nav2 would cancel a goal that came hard on this one along with it.
                self._wanted, self._sent = None, time.monotonic()
            while self._running:
                self._running.pop().cancel_goal_async()

    def release(self) -> None:
        self.halt()
        self._set_limit(_NO_LIMIT)

    @property
    def settled(self) -> bool:
        return not self._unfinished

    def _absent(self) -> str | None:
        return None if self._client.server_is_ready() else "Nav2's navigate_to_pose is not there"

    def _is_due(self, place: Pose) -> bool:
        now = time.monotonic()
        if now - self._arrived > _JUDGED_WITHIN and self._arrivals >= _ATTEMPTS:
            self._failure = "Nav2 reports success, but the robot is not in its place"
            return False
        changed = math.dist(place[:2], self._place[:2]) > _MOVED
        changed |= abs(wrap(place.yaw - self._place.yaw)) > _TURNED
        needed = changed or self._wanted is None or now - self._arrived > _JUDGED_WITHIN
        return needed and now - self._sent > _RESEND_AFTER

    def _ask_for(self, place: Pose, frame_id: str) -> None:
        # With no stamp, Nav2 uses the newest transform each time that it plans.
        pose = pose_message(make_message, header_message(make_message, 0.0, frame_id), place)
        self._wanted, self._unsent = self._action.Goal(pose=pose), True
        self._place, self._sent, self._arrived = place, time.monotonic(), math.inf
        self._post.trigger()

    def _set_limit(self, limit: float) -> None:
        now = time.monotonic()
        if limit != self._limit or (limit and now - self._limit_sent > _RESEND_AFTER):
            self._limit, self._limit_sent = limit, now
            message = make_message(
                "nav2_msgs/msg/SpeedLimit", percentage=False, speed_limit=float(limit)
            )
            message.header.stamp = self._node.get_clock().now().to_msg()
            self._limits.publish(message)

    def _send(self) -> None:
        with self._lock:
            if self._unsent and (goal := self._wanted) is not None:
                self._unsent, self._unfinished = False, self._unfinished + 1
                self._client.send_goal_async(goal).add_done_callback(partial(self._on_answer, goal))

    def _on_answer(self, goal: Any, future: Any) -> None:
        with self._lock:
            handle = future.result()
            if not handle.accepted:
                self._on_end(goal, "Nav2 rejected the goal")
                return
            handle.get_result_async().add_done_callback(partial(self._on_result, goal, handle))
            if self._wanted is None:
                handle.cancel_goal_async()
            else:
                self._running.append(handle)

    def _on_result(self, goal: Any, handle: Any, future: Any) -> None:
        status, result = future.result().status, future.result().result
        # Humble's result is empty; later ones say why.
        why = getattr(result, "error_msg", "") or getattr(result, "error_code", "")
        failures = {
            GoalStatus.STATUS_SUCCEEDED: "",
            GoalStatus.STATUS_CANCELED: "someone else canceled Nav2's goal",
        }
        with self._lock:
            self._running = [other for other in self._running if other is not handle]
            self._on_end(goal, failures.get(status, "Nav2 gave up" + (f": {why}" if why else "")))

    def _on_end(self, goal: Any, failure: str) -> None:
        self._unfinished -= 1
        if goal is self._wanted:
            self._failure = failure
            self._arrivals, self._arrived = self._arrivals + 1, time.monotonic()
