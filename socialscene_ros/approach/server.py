"""The `JoinGroup` action, and clicks in RViz."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from rclpy.action import ActionClient, ActionServer, CancelResponse, GoalResponse
from rclpy.task import Future

from socialscene_core.approach.chooser import pointed_at
from socialscene_core.approach.mission import Mission
from socialscene_core.approach.plans import Code, Request, Setback
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.errors import InputError
from socialscene_core.messages.approach import path_message, pose_message, read_request
from socialscene_ros.approach.driver import Driver
from socialscene_ros.approach.senses import Senses
from socialscene_ros.approach.watchdog import Job, Watchdog
from socialscene_ros.interfaces import interface, new
from socialscene_ros.node import SocialNode

ACTION = "socialscene/join_group"


class JoinServer:
    """Its callbacks run on the executor's thread, and none of them waits."""

    def __init__(
        self, node: SocialNode, senses: Senses, driver: Driver, on_goal: Callable[[], None]
    ) -> None:
        self._node, self._senses, self._on_goal = node, senses, on_goal
        self._action = interface("socialscene/action/JoinGroup")
        self.open = True
        self._jobs: dict[bytes, Job] = {}
        self._ended: deque[Job] = deque()
        self._wake = node.create_guard_condition(self._answer)
        self.watchdog = Watchdog(senses, driver, self._on_end)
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

    def header(self, job: Job) -> Any:
        stamp = self._node.get_clock().now().to_msg()
        return new("std_msgs/msg/Header", stamp=stamp, frame_id=job.frame_id)

    def give_feedback(self, job: Job) -> None:
        plan = job.plan
        pose = pose_message(new, self.header(job), plan.place)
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
        mission = Mission(request, ApproachSettings.pick(values))
        job = self._jobs[_key(handle)] = Job(mission, handle, Future(executor=self._node.executor))
        handle.execute()
        self._senses.attend(True)
        self.watchdog.begin(job)
        self._on_goal()

    def _cancel(self, handle: Any) -> CancelResponse:
        self.watchdog.end(self._jobs.get(_key(handle)), Code.CANCELED, "the goal was canceled")
        return CancelResponse.ACCEPT

    def _on_end(self, job: Job) -> None:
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
        if plan.code in (Code.JOINED, Code.PLANNED):
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        self._node.get_logger().info(f"{plan.code.name}: {plan.message}")
        self._node.health.figures["last result"] = f"{plan.code.name}: {plan.message}"
        return self._action.Result(
            code=int(plan.code),
            message=plan.message,
            pose=pose_message(new, header, plan.place),
            path=path_message(new, header, plan),
        )

    def _on_click(self, message: Any) -> None:
        self._senses.attend(True)
        try:
            request = self._clicked(message)
        except (Setback, InputError) as error:
            self._node.get_logger().warning(f"ignored a click: {error}")
        else:
            goal = self._action.Goal(group_id=request.group_id, person_id=request.person_id)
            self._client.send_goal_async(goal)
        self._rest()

    def _clicked(self, message: Any) -> Request:
        groups, point = self._senses.situation(driving=False).groups, message.point
        placed = self._senses.tf.lookup(groups.people.frame_id, message.header.frame_id, None)
        return pointed_at(groups, placed.points(np.array([point.x, point.y, point.z]))[:2])


def _key(handle: Any) -> bytes:
    return bytes(handle.goal_id.uuid)
