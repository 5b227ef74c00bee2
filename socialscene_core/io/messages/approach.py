"""Reads the goals of the two actions, and writes a plan's goal pose, path and markers."""

from typing import Any

import numpy as np

from socialscene_core.approach.types import JoinRequest, LeaveRequest, Phase, Plan
from socialscene_core.common.geometry import Pose, heading
from socialscene_core.errors import InputError
from socialscene_core.io.messages.common import MessageFactory, seconds, set_pose
from socialscene_core.io.messages.markers import Markers
from socialscene_core.visualization.colors import BLUE, RED


def read_request(goal: Any) -> JoinRequest:
    """The request in a `JoinGroup.Goal`. Raises an `InputError` if the goal is invalid."""
    if sum(map(bool, (goal.group_id, goal.person_id, goal.any_group, goal.any_person))) != 1:
        raise InputError("give exactly one of group_id, person_id, any_group and any_person")
    return JoinRequest(
        group_id=int(goal.group_id),
        person_id=goal.person_id,
        plan_only=goal.plan_only,
        timeout=_read_timeout(goal),
        any_person=goal.any_person,
        exclude=frozenset(goal.exclude),
        stay=goal.stay,
    )


def read_leave_request(goal: Any) -> LeaveRequest:
    """The same for a `LeaveGroup.Goal`."""
    return LeaveRequest(_read_timeout(goal))


def _read_timeout(goal: Any) -> float:
    timeout = seconds(goal.timeout)
    if timeout < 0:
        raise InputError("the timeout is negative")
    return timeout


def pose_message(make_message: MessageFactory, header: Any, pose: Pose | None) -> Any:
    """A PoseStamped. For None, all its fields keep their defaults."""
    message = make_message("geometry_msgs/msg/PoseStamped")
    if pose is not None:
        message.header = header
        set_pose(message.pose, pose)
    return message


def path_message(make_message: MessageFactory, header: Any, plan: Plan) -> Any:
    """A Path in which each pose faces the next. The last is the goal pose."""
    poses = []
    if plan.goal_pose is not None:
        yaws = heading(np.diff(plan.path, axis=0))
        poses = [Pose(x, y, yaw) for (x, y), yaw in zip(plan.path[:-1], yaws, strict=True)]
        poses.append(plan.goal_pose)
    stamped = [pose_message(make_message, header, pose) for pose in poses]
    return make_message("nav_msgs/msg/Path", header=header, poses=stamped)


def draw_plan(markers: Markers, plan: Plan, robot_radius: float) -> None:
    """Draws the path and the goal pose: in blue, or in red while the robot waits."""
    if plan.goal_pose is not None:
        color = RED if plan.phase == Phase.WAITING else BLUE
        markers.line(plan.path, color)
        markers.ring(plan.goal_pose[:2], robot_radius, color)
        markers.arrow(plan.goal_pose, plan.goal_pose.yaw, 2 * robot_radius, color)
