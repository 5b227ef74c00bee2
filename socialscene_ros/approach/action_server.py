"""The servers of the `JoinGroup` and `LeaveGroup` actions."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.clock import Clock, ClockType
from rclpy.task import Future
from std_msgs.msg import Header

from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.task import JoinTask, LeaveTask
from socialscene_core.approach.types import ResultCode
from socialscene_core.errors import InputError
from socialscene_ros.approach.actions import JOIN, LEAVE, Action
from socialscene_ros.approach.clicks import ClickListener
from socialscene_ros.approach.control_loop import ActiveGoal, ControlLoop
from socialscene_ros.approach.driver import Driver
from socialscene_ros.approach.inputs import InputCache
from socialscene_ros.common.base_node import SocialNode

_HEARTBEAT_PERIOD = 0.5  # s


class GoalServer:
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
        self._servers = [
            ActionServer(
                node,
                action.type,
                action.name,
                self._execute,
                goal_callback=partial(self._on_goal_request, action),
                handle_accepted_callback=partial(self._on_goal_accepted, action),
                cancel_callback=self._on_cancel_request,
            )
            for action in (JOIN, LEAVE)
        ]
        self._clicks = ClickListener(node, inputs, self._deactivate_unused_inputs)

    @property
    def all_results_returned(self) -> bool:
        return not self._goals

    def header(self, goal: ActiveGoal) -> Header:
        """The current time, and the frame of the goal's plan."""
        return Header(stamp=self._node.get_clock().now().to_msg(), frame_id=goal.frame_id)

    def publish_feedback(self, goal: ActiveGoal) -> None:
        goal.handle.publish_feedback(goal.action.feedback(goal.plan, self.header(goal)))

    def _on_goal_request(self, action: Action, message: Any) -> GoalResponse:
        try:
            action.read_request(message)
        except InputError as error:
            self._node.get_logger().warning(f"rejected a goal: {error}")
            return GoalResponse.REJECT
        return GoalResponse.ACCEPT if self.accepts_goals else GoalResponse.REJECT

    def _on_goal_accepted(self, action: Action, handle: ServerGoalHandle) -> None:
        values = self._node.values
        request = action.read_request(handle.request)
        if values["drive"] == "none":
            request = replace(request, plan_only=True)
        task_type = JoinTask if action is JOIN else LeaveTask
        task = task_type(request, ApproachSettings.from_dict(values))
        goal = ActiveGoal(action, task, handle, Future(executor=self._node.executor))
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

    async def _execute(self, handle: ServerGoalHandle) -> Any:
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
        name = goal.action.success if plan.code == ResultCode.JOINED else plan.code.name
        summary = f"{name}: {plan.message}"
        self._node.get_logger().info(summary)
        self._node.diagnostics.values["last result"] = summary
        return goal.action.result(plan, self.header(goal))


def _uuid(handle: ServerGoalHandle) -> bytes:
    return bytes(handle.goal_id.uuid)
