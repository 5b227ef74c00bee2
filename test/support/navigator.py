"""An action server with Nav2's interface, which moves an `Arena`'s robot in a straight line."""

import math

from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.task import Future

from socialscene_core.common.geometry import Pose
from socialscene_core.io.messages.common import read_pose

_SPEED, _STEP = 0.25, 0.1


class Navigator:
    """As in Nav2, a new goal aborts the one before. `endings` holds how each goal ended.

    It `rejects` goals, aborts them with a `failure`, or stops `short` of them, on request.
    """

    def __init__(self, arena):
        self.goals, self.endings = [], []
        self.rejects, self.failure, self.short = False, "", 0.0
        self._arena, self._active = arena, None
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
        ending = Future(executor=self._arena.ros.executor)
        self._active = handle, ending
        getattr(handle, await ending)()
        result = NavigateToPose.Result()
        if hasattr(result, "error_msg"):
            result.error_msg = self.failure
        return result

    def _end(self, how):
        if self._active:
            (_, ending), self._active = self._active, None
            self.endings.append(how)
            ending.set_result(how)

    def _step(self):
        if not self._active:
            return
        handle, robot = self._active[0], self._arena.robot
        goal, (x, y, _) = read_pose(handle.request.pose.pose), robot.pose
        left = math.dist(goal[:2], (x, y)) - self.short
        if handle.is_cancel_requested or self.failure:
            self._end("abort" if self.failure else "canceled")
        elif left < 1e-3:
            robot.pose = robot.pose._replace(yaw=goal.yaw)
            self._end("succeed")
        else:
            yaw, way = math.atan2(goal.y - y, goal.x - x), min(left, _SPEED * _STEP)
            robot.pose = Pose(x + way * math.cos(yaw), y + way * math.sin(yaw), yaw)
