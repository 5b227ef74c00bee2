"""Two simple ways to go to a group. Both use our detector and our polite speed."""

import numpy as np

from socialscene_core.approach.planner import DijkstraPlanner, resample_path
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.social_layer import RESOLUTION
from socialscene_core.approach.types import ResultCode
from socialscene_core.common.geometry import Floats, Pose, heading, length, sample_segments
from socialscene_core.common.grid import Grid
from socialscene_core.scene import Groups
from socialscene_core.simulation.closed_loop import STEP

_SETTINGS = ApproachSettings()
_MIN_PERSON_DISTANCE = _SETTINGS.min_person_distance() + 0.05  # m
_ARRIVAL_DISTANCE = 1.0  # m, from the nearest member.
_GRID_MARGIN = 2.0  # m


def straight_to_centroid(
    groups: Groups, person_id: str, start: Pose
) -> tuple[ResultCode, list[Pose]]:
    """Ignores everyone on the way, and stops near the first member."""
    member_xy = _member_xy(groups, person_id)
    line = sample_segments(np.array(start[:2]), member_xy.mean(axis=0), 500)
    arrived = np.append(_nearest_distance(line[:-1], member_xy) < _ARRIVAL_DISTANCE, True)
    return ResultCode.JOINED, _poses_along(line[: arrived.argmax() + 1], member_xy)


def nearest_free_position(
    groups: Groups, person_id: str, start: Pose
) -> tuple[ResultCode, list[Pose]]:
    """The shortest path that keeps our distance from everyone, to any cell near a member."""
    member_xy = _member_xy(groups, person_id)
    start_xy = np.array(start[:2])
    grid = Grid.around(np.vstack([start_xy, groups.people.xy]), _GRID_MARGIN, RESOLUTION)
    lethal = _nearest_distance(grid.centers, groups.people.xy) < _MIN_PERSON_DISTANCE
    cost = np.where(lethal, np.inf, 1.0)
    planner = DijkstraPlanner(grid, cost, start_xy, lambda ends: np.ones(len(ends), bool))
    goals = grid.centers_where(_nearest_distance(grid.centers, member_xy) < _ARRIVAL_DISTANCE)
    costs = planner.cost_to(goals)
    if np.isinf(costs.min()):
        return ResultCode.BLOCKED, [start]
    return ResultCode.JOINED, _poses_along(planner.path_to(goals[costs.argmin()]), member_xy)


def _member_xy(groups: Groups, person_id: str) -> Floats:
    row = groups.people.ids.index(person_id)
    return groups.people.xy[np.union1d(groups.members(groups.group_of[row]), [row])]


def _nearest_distance(points: Floats, xy: Floats) -> Floats:
    return length(points[..., None, :] - xy).min(axis=-1)


def _poses_along(path: Floats, member_xy: Floats) -> list[Pose]:
    """A pose for each step along the path, always facing the centroid."""
    points = resample_path(path, STEP * _SETTINGS.polite_speed)
    yaws = heading(member_xy.mean(axis=0) - points)
    return [Pose(x, y, yaw) for (x, y), yaw in zip(points, yaws, strict=True)]
