"""What differs between the two actions: their names and their messages."""

from collections.abc import Callable
from typing import Any, NamedTuple

from std_msgs.msg import Header

from socialscene.action import JoinGroup, LeaveGroup
from socialscene_core.approach.types import Phase, Plan
from socialscene_core.io.messages.approach import (
    path_message,
    pose_message,
    read_leave_request,
    read_request,
)
from socialscene_ros.common.interfaces import make_message


class Action(NamedTuple):
    """One action. `feedback` and `result` take a plan and the header of its poses."""

    name: str
    type: Any
    success: str  # The name of its result code 1.
    read_request: Callable[[Any], Any]
    feedback: Callable[[Plan, Header], Any]
    result: Callable[[Plan, Header], Any]


def _join_feedback(plan: Plan, header: Header) -> JoinGroup.Feedback:
    # A robot that corrects its place is still staying.
    return JoinGroup.Feedback(
        phase=int(Phase.STAYING if plan.staying and plan.moving else plan.phase),
        distance_remaining=plan.path_length,
        pose=pose_message(make_message, header, plan.goal_pose),
        message=plan.waits_for,
        group_id=plan.group_id,
        members=list(plan.members),
    )


def _join_result(plan: Plan, header: Header) -> JoinGroup.Result:
    return JoinGroup.Result(
        code=int(plan.code),
        message=plan.message,
        pose=pose_message(make_message, header, plan.goal_pose),
        path=path_message(make_message, header, plan),
        group_id=plan.group_id,
        members=list(plan.members),
    )


def _leave_feedback(plan: Plan, _header: Header) -> LeaveGroup.Feedback:
    return LeaveGroup.Feedback(distance_remaining=plan.path_length, message=plan.waits_for)


def _leave_result(plan: Plan, _header: Header) -> LeaveGroup.Result:
    return LeaveGroup.Result(code=int(plan.code), message=plan.message)


JOIN = Action(
    "socialscene/join_group", JoinGroup, "JOINED", read_request, _join_feedback, _join_result
)
LEAVE = Action(
    "socialscene/leave_group",
    LeaveGroup,
    "LEFT",
    read_leave_request,
    _leave_feedback,
    _leave_result,
)
