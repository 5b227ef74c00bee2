"""The `JoinGroup` action, and clicks in RViz."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from rclpy.action import ActionClient, ActionServer, CancelResponse, GoalResponse
from rclpy.task import Future

from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.target_selection import pointed_at
from socialscene_core.approach.task import JoinTask
from socialscene_core.approach.types import JoinError, JoinRequest, ResultCode
from socialscene_core.errors import InputError
from socialscene_core.io.messages.approach import path_message, pose_message, read_request
from socialscene_ros.approach.control_loop import ActiveGoal, ControlLoop
from socialscene_ros.approach.driver import Driver
from socialscene_ros.approach.inputs import InputCache
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.interfaces import interface, make_message

ACTION = "socialscene/join_group"


class JoinServer:
    """Its callbacks run on the executor's thread, and none of them waits."""

    def __init__(
        self, node: SocialNode, senses: InputCache, driver: Driver, on_goal: Callable[[], None]
    ) -> None:
        self._node, self._senses, self._on_goal = node, senses, on_goal
        self._action = interface("socialscene/action/JoinGroup")
        self.open = True
        self._jobs: dict[bytes, ActiveGoal] = {}
        self._ended: deque[ActiveGoal] = deque()
        self._wake = node.create_guard_condition(self._answer)
        self.watchdog = ControlLoop(senses, driver, self._on_end)
        self._server = ActionServer(
            node,
            self._action,
            ACTION,
            self._execute,
            goal_callback=self._admit,
            handle_accepted_callback=self._begin,
            cancel_callback=self._cancel,
        )
        self._client = ActionClient(node, self._action, ACTION)
        node.input(
            "geometry_msgs/msg/PointStamped",
            "socialscene/clicked_point",
            self._on_click,
            required=False,
        )

    @property
    def settled(self) -> bool:
        """Whether every goal has its result."""
        return not self._jobs

    def header(self, job: ActiveGoal) -> Any:
        stamp = self._node.get_clock().now().to_msg()
        return make_message("std_msgs/msg/Header", stamp=stamp, frame_id=job.frame_id)

    def give_feedback(self, job: ActiveGoal) -> None:
        plan = job.plan
        pose = pose_message(make_message, self.header(job), plan.place)
        job.handle.publish_feedback(
            self._action.Feedback(
                phase=int(plan.phase), distance_remaining=plan.distance, pose=pose
            )
        )

    def _admit(self, goal: Any) -> GoalResponse:
        try:
            read_request(goal)
        except InputError as error:
            self._node.get_logger().warning(f"rejected a goal: {error}")
            return GoalResponse.REJECT
        return GoalResponse.ACCEPT if self.open else GoalResponse.REJECT

    def _begin(self, handle: Any) -> None:
        request, values = read_request(handle.request), self._node.values
        request = replace(request, plan_only=request.plan_only or values["drive"] == "none")
        mission = JoinTask(request, ApproachSettings.from_dict(values))
        job = self._jobs[_key(handle)] = ActiveGoal(
            mission, handle, Future(executor=self._node.executor)
        )
        handle.execute()
        self._senses.attend(True)
        self.watchdog.begin(job)
        self._on_goal()

    def _cancel(self, handle: Any) -> CancelResponse:
        self.watchdog.end(
            self._jobs.get(_key(handle)), ResultCode.CANCELED, "the goal was canceled"
        )
        return CancelResponse.ACCEPT

    def _on_end(self, job: ActiveGoal) -> None:
        self._ended.append(job)
        self._wake.trigger()

    def _answer(self) -> None:
        while self._ended:
            self._ended.popleft().done.set_result(None)
        self._rest()

    def _rest(self) -> None:
        self._senses.attend(bool(self.watchdog.job) or self._node.values["drive"] == "nav2")

    async def _execute(self, handle: Any) -> Any:
        job = self._jobs[_key(handle)]
        await job.done
        del self._jobs[_key(handle)]
        plan, header = job.plan, self.header(job)
        if plan.code in (ResultCode.JOINED, ResultCode.PLANNED):
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        self._node.get_logger().info(f"{plan.code.name}: {plan.message}")
        self._node.diagnostics.values["last result"] = f"{plan.code.name}: {plan.message}"
        return self._action.Result(
            code=int(plan.code),
            message=plan.message,
            pose=pose_message(make_message, header, plan.place),
            path=path_message(make_message, header, plan),
        )

    def _on_click(self, message: Any) -> None:
        self._senses.attend(True)
        try:
            request = self._clicked(message)
        except (JoinError, InputError) as error:
            self._node.get_logger().warning(f"ignored a click: {error}")
        else:
            goal = self._action.Goal(group_id=request.group_id, person_id=request.person_id)
            self._client.send_goal_async(goal)
        self._rest()

    def _clicked(self, message: Any) -> JoinRequest:
        groups, point = self._senses.situation(driving=False).groups, message.point
        placed = self._senses.tf.lookup(groups.people.frame_id, message.header.frame_id, None)
        return pointed_at(groups, placed.points(np.array([point.x, point.y, point.z]))[:2])


def _key(handle: Any) -> bytes:
    return bytes(handle.goal_id.uuid)
