"""The criteria for having joined a group. They both select the goal pose and evaluate a run."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import EPSILON, Bools, Floats, heading, length, wrap

MAX_MEMBER_DISTANCE = 1.5  # m, from the robot's center to the nearest member.


@dataclass(frozen=True)
class _Parameters:
    view_angle: float = np.radians(95)  # rad. A member sees the robot within this of their yaw.
    behind_angle: float = np.radians(135)  # rad. Farther from a member's yaw is behind them.
    sight_line_clearance: float = 0.3  # m, from the line to the centroid to any member.
    centroid_tolerance: float = 1e-6  # m. A member level with the centroid is not in front of it.
    max_heading_error: float = np.radians(20)  # rad, from the direction to the centroid.


_PARAMS = _Parameters()


class JoinCriteria(NamedTuple):
    """The margins by which poses meet each criterion. A negative margin is a failure."""

    near: Floats  # m. The robot is close to a member.
    seen: Floats  # rad. At least half of the members have the robot in view.
    not_behind: Floats  # rad. The robot is not behind the nearest member.
    unobstructed: Floats  # m. No member stands between the robot and the centroid.
    aimed: Floats  # rad. The robot faces the centroid.

    @property
    def acceptable(self) -> Bools:
        """Whether each pose meets the three criteria that a goal pose must meet."""
        return (self.near >= 0) & (self.seen >= 0) & (self.not_behind >= 0)


def join_criteria(
    robot_xy: Floats, robot_yaw: Floats, member_xy: Floats, member_yaw: Floats
) -> JoinCriteria:
    """The margins of (n, 2) robot positions, for a group whose members are at (m, 2) positions.

    `robot_yaw` is (..., n), and `aimed` has that shape. The other margins are (n,).
    """
    offsets = robot_xy[:, None] - member_xy
    distances = length(offsets)
    view_angles = np.abs(wrap(heading(offsets) - member_yaw))
    median_view_angle = np.sort(view_angles, axis=1)[:, (len(member_xy) - 1) // 2]
    nearest_view_angle = view_angles[np.arange(len(robot_xy)), distances.argmin(axis=1)]
    to_centroid = member_xy.mean(axis=0) - robot_xy
    return JoinCriteria(
        near=MAX_MEMBER_DISTANCE - distances.min(axis=1),
        seen=_PARAMS.view_angle - median_view_angle,
        not_behind=_PARAMS.behind_angle - nearest_view_angle,
        unobstructed=_sight_line_margin(offsets, distances, to_centroid),
        aimed=_PARAMS.max_heading_error - np.abs(wrap(heading(to_centroid) - robot_yaw)),
    )


def _sight_line_margin(offsets: Floats, distances: Floats, to_centroid: Floats) -> Floats:
    """The margin by which every member is beside the line to the centroid, or beyond its end.

    `offsets` is (n, m, 2), from each member to each robot position, and `distances` is its length.
    """
    position_count, member_count = distances.shape
    if member_count == 1:
        # A single person is the centroid, and cannot hide it.
        return np.full(position_count, np.inf)
    line_length = np.maximum(length(to_centroid), EPSILON)[:, None]
    along = -(offsets * to_centroid[:, None]).sum(axis=-1) / line_length
    lateral = np.sqrt(np.maximum(distances**2 - np.maximum(along, 0) ** 2, 0))
    beyond_centroid = along - line_length + _PARAMS.centroid_tolerance
    return np.maximum(lateral - _PARAMS.sight_line_clearance, beyond_centroid).min(axis=1)
