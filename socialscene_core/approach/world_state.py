"""The inputs of planning and control at one moment.

The "world" frame is the one in which people are tracked, usually `odom`.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, Ints, Pose, heading, length, unit, wrap
from socialscene_core.common.grid import Grid, Window
from socialscene_core.common.transforms import Transform
from socialscene_core.scene import Groups, OccupancyGrid, People, Scan

MAP_OCCUPIED_THRESHOLD = 65  # A map's cell with this value or more is an obstacle.

# rad. A scan covers a direction if a valid beam is this close to it, so a few beams may be lost.
_MAX_ANGLE_TO_BEAM = np.radians(5)


@dataclass(frozen=True)
class PosedScan:
    """A scan and the pose of the laser that took it.

    As in REP 117, a range of +inf is free space, -inf is too close to measure, and NaN is invalid.
    """

    scan: Scan
    world_from_laser: Transform

    @cached_property
    def ranges(self) -> Floats:
        """The length of free space along each beam, or NaN for an invalid beam."""
        scan = self.scan
        valid = scan.hits | (scan.ranges >= scan.range_max)
        ranges = np.where(valid, scan.ranges, np.nan)
        ranges = np.where(scan.ranges == -np.inf, scan.range_min, ranges)
        return np.minimum(ranges, scan.range_max)

    @cached_property
    def endpoints(self) -> Floats:
        """The (beams, 2) ends of the beams in the world frame, NaN for an invalid beam."""
        with np.errstate(invalid="ignore"):
            return self.world_from_laser.points(self.ranges[:, None] * unit(self.scan.angles))

    @cached_property
    def hits(self) -> Bools:
        """The beams that ended on an obstacle."""
        return self.ranges < self.scan.range_max

    def range_beyond(self, points: Floats, ignored_beams: Bools | None = None) -> Floats:
        """For (n, 2) points, how far the shorter of the two adjacent beams extends past each.

        It is -inf for a point in a direction that the scan does not cover.
        """
        valid = np.isfinite(self.endpoints[:, 0])
        if ignored_beams is not None:
            valid &= ~ignored_beams
        beams = np.flatnonzero(valid)
        if not len(beams):
            return np.full(len(points), -np.inf)
        local = self.world_from_laser.inverse().points(points)
        bearings = heading(local)
        angles = wrap(self.scan.angles[beams])
        order = np.argsort(angles)
        after = np.searchsorted(angles[order], bearings)
        adjacent: Ints = order[np.stack([after - 1, after % len(order)])]  # (2, n)
        covered = np.abs(wrap(angles[adjacent] - bearings)).min(axis=0) <= _MAX_ANGLE_TO_BEAM
        beyond = self.ranges[beams[adjacent]].min(axis=0) - length(local)
        return np.where(covered, beyond, -np.inf)


@dataclass(frozen=True)
class MapLayer:
    """A map or a Nav2 costmap, and its pose in the world frame."""

    map: OccupancyGrid
    world_from_map: Transform
    occupied_threshold: int = MAP_OCCUPIED_THRESHOLD

    def window_over(self, area: Grid) -> Window:
        """The part of the map that covers a grid in the world frame."""
        corners = self._world_from_grid.inverse().points(area.corners)
        return self._grid.window(corners, margin=self.map.resolution)

    def centers_of(self, rows: Ints, columns: Ints) -> Floats:
        """The (..., 2) centers of cells of the map, in the world frame."""
        return self._world_from_grid.points(self._grid.centers_of(rows, columns))

    def obstacles_in(self, area: Grid) -> Floats:
        """The (n, 2) centers of the occupied cells in and near a grid in the world frame."""
        row_slice, column_slice = self.window_over(area)
        occupied = self.map.cells[row_slice, column_slice] >= self.occupied_threshold
        rows, columns = np.nonzero(occupied)
        return self.centers_of(rows + row_slice.start, columns + column_slice.start)

    @cached_property
    def _grid(self) -> Grid:
        """The map's cells in a frame at the map's origin, which TF may tilt against the world."""
        return Grid(Pose(0.0, 0.0, 0.0), self.map.resolution, self.map.cells.shape)

    @cached_property
    def _world_from_grid(self) -> Transform:
        return self.world_from_map @ Transform.of_pose(self.map.origin)


@dataclass(frozen=True)
class WorldState:
    """The robot, the people and the obstacles at time `t`.

    The people of `groups` come from `PeoplePredictor`, so their velocities are filled in.
    `lost_ids` names those of them whom the tracker no longer reports.
    """

    t: float
    robot: Pose
    groups: Groups
    laser: PosedScan | None = None
    maps: tuple[MapLayer, ...] = ()
    lost_ids: frozenset[str] = frozenset()

    @property
    def people(self) -> People:
        return self.groups.people

    @cached_property
    def robot_xy(self) -> Floats:
        return np.array(self.robot[:2])

    @cached_property
    def lost(self) -> Bools:
        """For each person, whether their position is only predicted."""
        return np.array([name in self.lost_ids for name in self.people.ids], bool)
