"""The server of the `JoinGroup` action, and goals from clicks in RViz."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from geometry_msgs.msg import PointStamped
from rclpy.action import ActionClient, ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.clock import Clock, ClockType
from rclpy.task import Future
from std_msgs.msg import Header

from socialscene.action import JoinGroup
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.target_selection import request_for_point
from socialscene_core.approach.task import JoinTask
from socialscene_core.approach.types import JoinError, JoinRequest, ResultCode
from socialscene_core.errors import InputError
from socialscene_core.io.messages.approach import path_message, pose_message, read_request
from socialscene_core.io.messages.common import seconds
from socialscene_ros.approach.control_loop import ActiveGoal, ControlLoop
from socialscene_ros.approach.driver import Driver
from socialscene_ros.approach.inputs import InputCache
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.interfaces import make_message

_ACTION_NAME = "socialscene/join_group"
_HEARTBEAT_PERIOD = 0.5  # s
_MAX_CLICK_OFFSET = 3.0  # s, between a click's stamp and now. It allows for another host's clock.


class JoinServer:
    """Hands accepted goals to its `control_loop`, and sends their feedback and results.

    Its callbacks run on the executor's thread, and never block. `on_new_goal` is called with each
    goal that has been accepted.
    """

    def __init__(
        self,
        node: SocialNode,
        inputs: InputCache,
        driver: Driver,
        on_new_goal: Callable[[ActiveGoal], None],
    ) -> None:
        self._node = node
        self._inputs = inputs
        self._on_new_goal = on_new_goal
        self.accepts_goals = True
        self._goals: dict[bytes, ActiveGoal] = {}  # By UUID, until their results are returned.
        self._ended_goals: deque[ActiveGoal] = deque()
        self._ended_guard = node.create_guard_condition(self._complete_ended_goals)
        self.control_loop = ControlLoop(inputs, driver, self.publish_feedback, self._on_goal_ended)
        steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        node.create_timer(
            _HEARTBEAT_PERIOD, self.control_loop.pauses.executor.beat, clock=steady_clock
        )
        self._server = ActionServer(
            node,
            JoinGroup,
            _ACTION_NAME,
            self._execute,
            goal_callback=self._on_goal_request,
            handle_accepted_callback=self._on_goal_accepted,
            cancel_callback=self._on_cancel_request,
        )
        self._click_client = ActionClient(node, JoinGroup, _ACTION_NAME)
        node.input(
            "geometry_msgs/msg/PointStamped",
            "socialscene/clicked_point",
            self._on_click,
            required=False,
        )

    @property
    def all_results_returned(self) -> bool:
        return not self._goals

    def header(self, goal: ActiveGoal) -> Header:
        """The current time, and the frame of the goal's plan."""
        return Header(stamp=self._node.get_clock().now().to_msg(), frame_id=goal.frame_id)

    def publish_feedback(self, goal: ActiveGoal) -> None:
        plan = goal.plan
        feedback = JoinGroup.Feedback(
            phase=int(plan.phase),
            distance_remaining=plan.path_length,
            pose=pose_message(make_message, self.header(goal), plan.goal_pose),
            message=goal.waits_for,
        )
        goal.handle.publish_feedback(feedback)

    def _on_goal_request(self, message: JoinGroup.Goal) -> GoalResponse:
        try:
            read_request(message)
        except InputError as error:
            self._node.get_logger().warning(f"rejected a goal: {error}")
            return GoalResponse.REJECT
        return GoalResponse.ACCEPT if self.accepts_goals else GoalResponse.REJECT

    def _on_goal_accepted(self, handle: ServerGoalHandle) -> None:
        values = self._node.values
        request = read_request(handle.request)
        if values["drive"] == "none":
            request = replace(request, plan_only=True)
        task = JoinTask(request, ApproachSettings.from_dict(values))
        goal = ActiveGoal(task, handle, Future(executor=self._node.executor))
        self._goals[_uuid(handle)] = goal
        handle.execute()
        self._inputs.set_active(True)
        self.control_loop.start(goal)
        self._on_new_goal(goal)

    def _on_cancel_request(self, handle: ServerGoalHandle) -> CancelResponse:
        goal = self._goals.get(_uuid(handle))
        self.control_loop.end(goal, ResultCode.CANCELED, "the goal was canceled")
        return CancelResponse.ACCEPT

    def _on_goal_ended(self, goal: ActiveGoal) -> None:
        """Called on any thread. The guard condition passes the goal to the executor's thread."""
        self._ended_goals.append(goal)
        self._ended_guard.trigger()

    def _complete_ended_goals(self) -> None:
        while self._ended_goals:
            self._ended_goals.popleft().done.set_result(None)
        self._deactivate_unused_inputs()

    def _deactivate_unused_inputs(self) -> None:
        """The inputs are needed during a goal, and at all times for Nav2's keepout mask."""
        has_goal = bool(self.control_loop.goals)
        self._inputs.set_active(has_goal or self._node.values["drive"] == "nav2")

    async def _execute(self, handle: ServerGoalHandle) -> JoinGroup.Result:
        """Waits until the goal has ended, and returns its result."""
        goal = self._goals[_uuid(handle)]
        await goal.done
        del self._goals[_uuid(handle)]
        plan = goal.plan
        if plan.code in (ResultCode.JOINED, ResultCode.PLANNED):
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        summary = f"{plan.code.name}: {plan.message}"
        self._node.get_logger().info(summary)
        self._node.diagnostics.values["last result"] = summary
        header = self.header(goal)
        return JoinGroup.Result(
            code=int(plan.code),
            message=plan.message,
            pose=pose_message(make_message, header, plan.goal_pose),
            path=path_message(make_message, header, plan),
        )

    def _on_click(self, message: PointStamped) -> None:
        """Sends a goal to this server, so that a click is handled like any other goal."""
        self._inputs.set_active(True)
        try:
            self._check_click_stamp(seconds(message.header.stamp))
            request = self._request_for_click(message)
        except (JoinError, InputError) as error:
            problem = f"ignored a click: {error}"
            self._node.diagnostics.report(problem, problem)  # Each new cause is logged.
        else:
            goal = JoinGroup.Goal(group_id=request.group_id, person_id=request.person_id)
            self._click_client.send_goal_async(goal)
        self._deactivate_unused_inputs()

    def _check_click_stamp(self, stamp: float) -> None:
        """Raises an `InputError` unless the stamp is now, on the node's clock or the wall clock.

        Under simulated time, Foxglove stamps with the wall clock, and so does an RViz that lacks
        `use_sim_time`. A zero stamp, which `ros2 topic pub` leaves, means now.
        """
        ros_time = self._node.get_clock().now().nanoseconds / 1e9
        age = min(ros_time - stamp, time.time() - stamp, key=abs)
        if stamp and abs(age) > _MAX_CLICK_OFFSET:
            side = "old" if age > 0 else "ahead"
            raise InputError(
                f"its stamp is over {_MAX_CLICK_OFFSET:g} s {side} "
                "(if it is new, synchronize the sender's clock with the robot's)"
            )

    def _request_for_click(self, message: PointStamped) -> JoinRequest:
        groups = self._inputs.world_state(driving=False).groups
        world_frame = groups.people.frame_id
        world_from_click = self._inputs.tf.lookup(world_frame, message.header.frame_id, None)
        point = np.array([message.point.x, message.point.y, message.point.z])
        return request_for_point(groups, world_from_click.points(point)[:2])


def _uuid(handle: ServerGoalHandle) -> bytes:
    return bytes(handle.goal_id.uuid)
