"""Drives through Nav2's NavigateToPose action, and limits Nav2's speed near people."""

import math
import threading
import time
from dataclasses import dataclass
from functools import partial
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient
from rclpy.action.client import ClientGoalHandle
from rclpy.task import Future
from std_msgs.msg import Header

from socialscene_core.approach.motion_watchdog import ScanWatchdog
from socialscene_core.approach.nav2_supervisor import Nav2Supervisor
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.types import JoinError, Phase, Plan, ResultCode
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.geometry import Pose, wrap
from socialscene_core.io.messages.approach import pose_message
from socialscene_ros.approach.driver import Driver
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.interfaces import interface, make_message

# Nav2 may not be installed, so its types are loaded by name.
_NAVIGATE_TO_POSE = "nav2_msgs/action/NavigateToPose"
_SPEED_LIMIT = "nav2_msgs/msg/SpeedLimit"
_NO_SPEED_LIMIT = 0.0


@dataclass(frozen=True)
class _Parameters:
    resend_period: float = 1.0  # s. The minimum between goals, and between equal speed limits.
    resend_distance: float = 0.15  # m. A goal pose that has moved farther is sent again.
    resend_angle: float = 0.12  # rad. A goal pose that has turned farther is sent again.
    confirmation_time: float = 2.0  # s that the task needs to confirm an arrival.
    max_arrivals: int = 3  # The goal fails after this many arrivals that were not confirmed.


_PARAMS = _Parameters()


class Nav2Driver(Driver):
    """Nav2's goals are sent on the executor's thread, and canceled on any thread that stops."""

    def __init__(self, node: SocialNode) -> None:
        self._node = node
        self._lock = threading.RLock()
        self._action_type = interface(_NAVIGATE_TO_POSE)
        self._client = ActionClient(node, self._action_type, "navigate_to_pose")
        self._speed_limit_publisher = node.output(_SPEED_LIMIT, "speed_limit")
        self._send_guard = node.create_guard_condition(self._send_pending_goal)
        self._speed_limit = _NO_SPEED_LIMIT
        self._speed_limit_time = -math.inf
        self._nav2_goal: Any = None  # The goal that Nav2 should have now, or None.
        self._goal_pose = Pose(0.0, 0.0, 0.0)  # Of the last goal.
        self._last_request_time = -math.inf  # Of the last goal or cancellation.
        self._send_pending = False
        self._unfinished_count = 0  # Goals that were sent and have no result yet.
        self._handles: list[ClientGoalHandle] = []  # Accepted goals that are not canceled.
        self._watchdog = ScanWatchdog()
        self.start(ApproachSettings())
        node.diagnostics.watch("nav2", self._why_unavailable)

    def start(self, settings: ApproachSettings) -> None:
        self._supervisor = Nav2Supervisor(settings, self._watchdog)
        self._failure = ""
        self._forget_arrivals()

    def drive(self, world: WorldState, plan: Plan) -> str | None:
        with self._lock:
            if self._failure:
                raise JoinError(ResultCode.NAVIGATION_FAILED, self._failure, final=True)
            if reason := self._why_unavailable():
                raise JoinError(ResultCode.NAVIGATION_FAILED, reason)
            may_drive, speed_limit = self._supervisor.update(world, plan)
            self._set_speed_limit(speed_limit or _NO_SPEED_LIMIT)
            if plan.phase == Phase.STAYING:
                self._forget_arrivals()
            if not may_drive or plan.goal_pose is None:
                self.stop()
            elif self._arrival_unconfirmed() and self._arrival_count >= _PARAMS.max_arrivals:
                self._failure = "Nav2 reports success, but the robot is not at the goal pose"
            elif self._needs_new_goal(plan.goal_pose):
                self._request_goal(plan.goal_pose, world.people.frame_id)
            return self._supervisor.held_by

    def stop(self) -> None:
        with self._lock:
            if self._nav2_goal is not None:
                self._nav2_goal = None
                # Delay the next goal. Nav2 would cancel it too if it came right after this.
                self._last_request_time = time.monotonic()
            while self._handles:
                self._handles.pop().cancel_goal_async()

    def release(self) -> None:
        self.stop()
        self._set_speed_limit(_NO_SPEED_LIMIT)

    @property
    def stop_confirmed(self) -> bool:
        return self._unfinished_count == 0

    def _why_unavailable(self) -> str | None:
        if self._client.server_is_ready():
            return None
        return "Nav2's action server navigate_to_pose is not available"

    def _forget_arrivals(self) -> None:
        self._arrival_count = 0
        self._arrival_time = math.inf

    def _arrival_unconfirmed(self) -> bool:
        """Whether Nav2 reported an arrival, and the task has not ended in the time since."""
        return time.monotonic() - self._arrival_time > _PARAMS.confirmation_time

    def _needs_new_goal(self, goal_pose: Pose) -> bool:
        if time.monotonic() - self._last_request_time <= _PARAMS.resend_period:
            return False
        moved = math.dist(goal_pose[:2], self._goal_pose[:2]) > _PARAMS.resend_distance
        turned = abs(wrap(goal_pose.yaw - self._goal_pose.yaw)) > _PARAMS.resend_angle
        return moved or turned or self._nav2_goal is None or self._arrival_unconfirmed()

    def _request_goal(self, goal_pose: Pose, frame_id: str) -> None:
        """Prepares a goal, and has the executor's thread send it."""
        # With a zero stamp, Nav2 uses the newest transform each time that it plans.
        pose = pose_message(make_message, Header(frame_id=frame_id), goal_pose)
        self._nav2_goal = self._action_type.Goal(pose=pose)
        self._goal_pose = goal_pose
        self._last_request_time = time.monotonic()
        self._arrival_time = math.inf
        self._send_pending = True
        self._send_guard.trigger()

    def _set_speed_limit(self, limit: float) -> None:
        """Publishes a limit when it changes, and repeats it while it is in force."""
        now = time.monotonic()
        repeat = limit != _NO_SPEED_LIMIT and now - self._speed_limit_time > _PARAMS.resend_period
        if limit != self._speed_limit or repeat:
            self._speed_limit = limit
            self._speed_limit_time = now
            message = make_message(_SPEED_LIMIT, percentage=False, speed_limit=float(limit))
            message.header.stamp = self._node.get_clock().now().to_msg()
            self._speed_limit_publisher.publish(message)

    def _send_pending_goal(self) -> None:
        with self._lock:
            if self._send_pending and self._nav2_goal is not None:
                self._send_pending = False
                self._unfinished_count += 1
                response = self._client.send_goal_async(self._nav2_goal)
                response.add_done_callback(partial(self._on_goal_response, self._nav2_goal))

    def _on_goal_response(self, goal: Any, future: Future) -> None:
        with self._lock:
            handle = future.result()
            if not handle.accepted:
                self._on_goal_finished(goal, "Nav2 rejected the goal")
                return
            handle.get_result_async().add_done_callback(partial(self._on_result, goal, handle))
            if self._nav2_goal is None:
                # The robot was stopped while this goal waited for its response.
                handle.cancel_goal_async()
            else:
                self._handles.append(handle)

    def _on_result(self, goal: Any, handle: ClientGoalHandle, future: Future) -> None:
        with self._lock:
            self._handles = [other for other in self._handles if other is not handle]
            self._on_goal_finished(goal, _failure_message(future.result()))

    def _on_goal_finished(self, goal: Any, failure: str) -> None:
        """`failure` is empty for a success. The outcome of an outdated goal is ignored."""
        self._unfinished_count -= 1
        if goal is self._nav2_goal:
            self._failure = failure
            self._arrival_count += 1
            self._arrival_time = time.monotonic()


def _failure_message(response: Any) -> str:
    """Why one of Nav2's goals failed, or an empty string if it succeeded."""
    if response.status == GoalStatus.STATUS_SUCCEEDED:
        return ""
    if response.status == GoalStatus.STATUS_CANCELED:
        return "another client canceled Nav2's goal"
    # The result is empty in Humble. Later versions give the cause.
    cause = getattr(response.result, "error_msg", "") or getattr(response.result, "error_code", "")
    return f"Nav2 aborted the goal: {cause}" if cause else "Nav2 aborted the goal"
