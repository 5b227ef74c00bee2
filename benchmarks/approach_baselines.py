"""Two plain ways to go to a group. Both use our detector, our clearance and our polite speed."""

import numpy as np

from socialscene_core.approach.planner import DijkstraPlanner
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.shapes import Grid
from socialscene_core.approach.types import ResultCode
from socialscene_core.common.geometry import Floats, Pose, heading, length, sample_segments
from socialscene_core.scene import Groups
from socialscene_core.simulation.closed_loop import STEP

_SETTINGS = ApproachSettings()
_KEEP = _SETTINGS.keep_from_people() + 0.05
_ARRIVED = 1.0  # From the nearest member.


def straight_to_centroid(groups: Groups, person: str, start: Pose) -> tuple[ResultCode, list[Pose]]:
    """Heeds nobody on the way, and stops at the first member."""
    members = _members(groups, person)
    line = sample_segments(np.array(start[:2]), members.mean(axis=0), 500)
    arrived = np.append(_gaps(line[:-1], members) < _ARRIVED, True)
    return ResultCode.JOINED, _driven(line[: arrived.argmax() + 1], members)


def nearest_free_place(groups: Groups, person: str, start: Pose) -> tuple[ResultCode, list[Pose]]:
    """The shortest path that keeps clear of everyone, to any place beside a member."""
    members, here = _members(groups, person), np.array(start[:2])
    grid = Grid.around(np.vstack([here, groups.people.xy]), 2.0)
    routes = DijkstraPlanner(
        grid, np.where(_gaps(grid.centers, groups.people.xy) < _KEEP, np.inf, 1.0), here
    )
    way = np.where(_gaps(grid.centers, members) < _ARRIVED, routes.total, np.inf)
    if np.isinf(way.min()):
        return ResultCode.BLOCKED, [start]
    return ResultCode.JOINED, _driven(
        routes.path_to(grid.centers.reshape(-1, 2)[way.argmin()]), members
    )


def _members(groups: Groups, person: str) -> Floats:
    row = groups.people.ids.index(person)
    return groups.people.xy[np.union1d(groups.members(groups.group_of[row]), [row])]


def _gaps(points: Floats, xy: Floats) -> Floats:
    return length(points[..., None, :] - xy).min(axis=-1)


def _driven(path: Floats, members: Floats) -> list[Pose]:
    """A pose for each step along the path, always facing the centroid."""
    covered = np.concatenate([[0], length(np.diff(path, axis=0)).cumsum()])
    marks = np.linspace(0, covered[-1], int(covered[-1] / (STEP * _SETTINGS.polite_speed)) + 2)
    x, y = (np.interp(marks, covered, axis) for axis in path.T)
    return list(map(Pose, x, y, heading(members.mean(axis=0) - np.column_stack([x, y]))))
