"""An action server with Nav2's interface, which moves an `Arena`'s robot in a straight line."""

import math

from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.task import Future

from socialscene_core.common.geometry import Pose
from socialscene_core.io.messages.common import read_pose

_SPEED = 0.25  # m/s
_STEP = 0.1  # s


class Navigator:
    """As in Nav2, a new goal aborts the one before. `outcomes` says how each goal ended.

    A test can make it reject goals (`rejects`), abort them with a message (`failure`), or report
    success at a distance from them (`stop_distance`).
    """

    def __init__(self, arena):
        self.goals = []
        self.outcomes = []
        self.rejects = False
        self.failure = ""
        self.stop_distance = 0.0
        self._arena = arena
        self._active = None  # The current goal's handle, and the future of its outcome.
        self._server = ActionServer(
            arena.ros.node,
            NavigateToPose,
            "navigate_to_pose",
            self._execute,
            goal_callback=lambda _: GoalResponse.REJECT if self.rejects else GoalResponse.ACCEPT,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )
        arena.each_step.append(self._step)

    @property
    def busy(self):
        return self._active is not None

    async def _execute(self, handle):
        self._end("abort")
        self.goals.append(handle.request.pose)
        outcome_future = Future(executor=self._arena.ros.executor)
        self._active = handle, outcome_future
        getattr(handle, await outcome_future)()
        result = NavigateToPose.Result()
        if hasattr(result, "error_msg"):
            result.error_msg = self.failure
        return result

    def _end(self, outcome):
        """`outcome` names the method of the goal handle that ends the goal."""
        if self._active:
            _, outcome_future = self._active
            self._active = None
            self.outcomes.append(outcome)
            outcome_future.set_result(outcome)

    def _step(self):
        if not self._active:
            return
        handle, _ = self._active
        robot = self._arena.robot
        goal = read_pose(handle.request.pose.pose)
        x, y, _ = robot.pose
        remaining = math.dist(goal[:2], (x, y)) - self.stop_distance
        if handle.is_cancel_requested or self.failure:
            self._end("abort" if self.failure else "canceled")
        elif remaining < 1e-3:
            robot.pose = robot.pose._replace(yaw=goal.yaw)
            self._end("succeed")
        else:
            yaw = math.atan2(goal.y - y, goal.x - x)
            distance = min(remaining, _SPEED * _STEP)
            robot.pose = Pose(x + distance * math.cos(yaw), y + distance * math.sin(yaw), yaw)
