"""All that the robot knows at one moment, on the floor of the frame that people are tracked in."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, Ints, Pose, heading, length, unit, wrap
from socialscene_core.common.transforms import Transform
from socialscene_core.scene import Groups, OccupancyGrid, People, Scan

# A scan covers a direction if it has a usable beam this near, so a few lost beams do not blind it.
_BLIND_ANGLE = np.radians(5)


@dataclass(frozen=True)
class PosedScan:
    """A scan where it was taken. As in REP 117, +inf is open space, -inf too near, NaN nothing."""

    scan: Scan
    floor_from_laser: Transform

    @cached_property
    def ranges(self) -> Floats:
        """For each beam, how far it found open space: NaN if it says nothing."""
        scan = self.scan
        usable = np.where(scan.hits | (scan.ranges >= scan.range_max), scan.ranges, np.nan)
        return np.minimum(np.where(scan.ranges == -np.inf, scan.range_min, usable), scan.range_max)

    @cached_property
    def ends(self) -> Floats:
        """Where each beam ended, (beams, 2)."""
        with np.errstate(invalid="ignore"):
            return self.floor_from_laser.points(self.ranges[:, None] * unit(self.scan.angles))

    @cached_property
    def struck(self) -> Bools:
        return self.ranges < self.scan.range_max

    def room_beyond(self, points: Floats, ignored: Bools | None = None) -> Floats:
        """How far the beams on either side of each of (n, 2) points went past it.

        It is -inf for a point that the scan does not cover, without its `ignored` beams.
        """
        usable = np.isfinite(self.ends[:, 0])
        beams = np.flatnonzero(usable if ignored is None else usable & ~ignored)
        if not len(beams):
            return np.full(len(points), -np.inf)
        local = self.floor_from_laser.inverse().points(points)
        bearings, angles = heading(local), wrap(self.scan.angles[beams])
        order = np.argsort(angles)
        after = np.searchsorted(angles[order], bearings)
        sides: Ints = order[np.stack([after - 1, after % len(order)])]
        covered = np.abs(wrap(angles[sides] - bearings)).min(axis=0) <= _BLIND_ANGLE
        return np.where(covered, self.ranges[beams[sides]].min(axis=0) - length(local), -np.inf)


@dataclass(frozen=True)
class MapLayer:
    """A map or a costmap, whose cells are obstacles from the value `occupied`."""

    grid: OccupancyGrid
    floor_from_map: Transform
    occupied: int = 65

    @property
    def floor_from_grid(self) -> Transform:
        return self.floor_from_map @ Transform.of_pose(self.grid.origin)

    def cells_over(self, low: Floats, high: Floats) -> tuple[slice, slice]:
        """The rows and columns that cover a rectangle of the floor."""
        corners = np.array([low, high, (low[0], high[1]), (high[0], low[1])])
        cells = self.floor_from_grid.inverse().points(corners) / self.grid.resolution
        first, last = np.maximum([cells.min(axis=0), cells.max(axis=0) + 1], 0).astype(int)
        return slice(first[1], last[1]), slice(first[0], last[0])

    def centers(self, rows: Ints, columns: Ints) -> Floats:
        """Where those cells are on the floor."""
        local = (np.stack([columns, rows], axis=-1) + 0.5) * self.grid.resolution
        return self.floor_from_grid.points(local)

    def obstacles(self, low: Floats, high: Floats) -> Floats:
        """The (n, 2) occupied points in and about a rectangle."""
        rows, columns = self.cells_over(low, high)
        row, column = np.nonzero(self.grid.cells[rows, columns] >= self.occupied)
        return self.centers(row + rows.start, column + columns.start)


@dataclass(frozen=True)
class WorldState:
    """The people of `groups` have been through `Crowd`, so their velocities can be relied on."""

    t: float
    robot: Pose
    groups: Groups
    sweep: PosedScan | None = None
    floor_plans: tuple[MapLayer, ...] = ()

    @property
    def people(self) -> People:
        return self.groups.people

    @cached_property
    def position(self) -> Floats:
        return np.array(self.robot[:2])
