"""The `JoinGroup` goal, and a plan's place, path and markers."""

from typing import Any

import numpy as np

from socialscene_core.approach.types import JoinRequest, Phase, Plan
from socialscene_core.common.geometry import Pose, heading
from socialscene_core.errors import InputError
from socialscene_core.io.messages.common import MessageFactory, seconds, set_pose
from socialscene_core.io.messages.markers import Markers
from socialscene_core.visualization.colors import BLUE, RED


def read_request(goal: Any) -> JoinRequest:
    if bool(goal.group_id) + bool(goal.person_id) + bool(goal.any_group) != 1:
        raise InputError("give exactly one of group_id, person_id and any_group")
    if seconds(goal.timeout) < 0:
        raise InputError("the timeout is negative")
    return JoinRequest(int(goal.group_id), goal.person_id, goal.plan_only, seconds(goal.timeout))


def pose_message(new: MessageFactory, header: Any, pose: Pose | None) -> Any:
    """A PoseStamped, which is left untouched for None."""
    message = new("geometry_msgs/msg/PoseStamped")
    if pose is not None:
        message.header = header
        set_pose(message.pose, pose)
    return message


def path_message(new: MessageFactory, header: Any, plan: Plan) -> Any:
    """Each pose faces the next, and the last faces the group."""
    poses = []
    if plan.place is not None:
        yaws = heading(np.diff(plan.path, axis=0))
        poses = [*map(Pose, *plan.path[:-1].T, yaws), plan.place]
    stamped = [pose_message(new, header, pose) for pose in poses]
    return new("nav_msgs/msg/Path", header=header, poses=stamped)


def draw_plan(markers: Markers, plan: Plan, robot_radius: float) -> None:
    if plan.place is not None:
        color = RED if plan.phase == Phase.WAITING else BLUE
        markers.line(plan.path, color)
        markers.ring(plan.place[:2], robot_radius, color)
        markers.arrow(plan.place, plan.place.yaw, 2 * robot_radius, color)
