"""The inputs of planning and control at one moment.

The "world" frame is the one in which people are tracked, usually `odom`.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from socialscene_core.approach.posed_scan import PosedScan
from socialscene_core.common.constants import WALKING_SPEED
from socialscene_core.common.geometry import Bools, Floats, Ints, Pose, length
from socialscene_core.common.grid import Grid, Window
from socialscene_core.common.transforms import Transform
from socialscene_core.scene import Groups, OccupancyGrid, People

MAP_OCCUPIED_THRESHOLD = 65  # A map's cell with this value or more is an obstacle.

_MAX_POINT_SPACING = 0.0501  # m. A larger cell of a map is represented by several points.
_MAX_POINTS_ACROSS = 40  # Of one cell, so that an absurd resolution cannot use up the memory.


@dataclass(frozen=True)
class MapLayer:
    """A map or a Nav2 costmap, and its pose in the world frame."""

    map: OccupancyGrid
    world_from_map: Transform
    occupied_threshold: int = MAP_OCCUPIED_THRESHOLD

    @property
    def why_unplaced(self) -> str | None:
        """Why the map has no place in the world frame, or None if it has one."""
        return None if np.isfinite(self.map.origin).all() else "its origin is not finite"

    def window_over(self, area: Grid) -> Window:
        """The part of the map that covers a grid in the world frame."""
        return self._window(area.corners)

    def centers_of(self, rows: Ints, columns: Ints) -> Floats:
        """The (..., 2) centers of cells of the map, in the world frame."""
        return self._world_from_grid.points(self._grid.centers_of(rows, columns))

    def obstacles_in(self, area: Grid) -> Floats:
        """(n, 2) points that fill the occupied cells in and near a grid in the world frame."""
        window = self.window_over(area)
        return self._points(window, self.map.cells[window] >= self.occupied_threshold)

    def unknown_in(self, area: Grid) -> Floats:
        """The same for the unknown cells."""
        window = self.window_over(area)
        return self._points(window, self.map.cells[window] < 0)

    def occupied_near(self, xy: Floats, distance: float, or_unknown: bool = False) -> Floats:
        """(n, 2) points that fill the occupied cells within a distance of a point."""
        window = self._window(xy[None], distance)
        cells = self.map.cells[window]
        points = self._points(window, (cells >= self.occupied_threshold) | or_unknown & (cells < 0))
        return points[length(points - xy) < distance]

    def _window(self, points: Floats, margin: float = 0.0) -> Window:
        local = self._world_from_grid.inverse().points(points)
        return self._grid.window(local, margin + self.map.resolution)

    def _points(self, window: Window, mask: Bools) -> Floats:
        rows, columns = np.nonzero(mask)
        centers = self._grid.centers_of(rows + window[0].start, columns + window[1].start)
        count = min(math.ceil(self.map.resolution / _MAX_POINT_SPACING), _MAX_POINTS_ACROSS)
        steps = ((np.arange(count) + 0.5) / count - 0.5) * self.map.resolution
        offsets = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
        return self._world_from_grid.points((centers[:, None] + offsets).reshape(-1, 2))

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
    `lost_ids` names those of them whom the tracker no longer reports. `remembered` and
    `jump_time` come from `SensorMemory`.
    """

    t: float
    robot: Pose
    groups: Groups
    laser: PosedScan | None = None
    maps: tuple[MapLayer, ...] = ()
    lost_ids: frozenset[str] = frozenset()
    remembered: Floats = field(default_factory=lambda: np.zeros((0, 2)))  # Hits, unseen now.
    jump_time: float = -math.inf  # When odometry last jumped.
    odometry_age: float = 0.0  # s, from the stamp of `robot` to `t`.
    world_from_area: Transform = field(default_factory=Transform)  # Places `drive_area`.

    @property
    def people(self) -> People:
        return self.groups.people

    @cached_property
    def robot_xy(self) -> Floats:
        return np.array(self.robot[:2])

    @cached_property
    def laser_obstacles(self) -> Floats:
        """The (n, 2) hits of the newest scan and the remembered ones. They include legs."""
        if self.laser is None:
            return self.remembered
        return np.vstack([self.laser.hit_xy, self.remembered])

    @cached_property
    def standing(self) -> Bools:
        return length(self.people.velocity) < WALKING_SPEED

    @cached_property
    def lost(self) -> Bools:
        """For each person, whether their position is only predicted."""
        return np.array([name in self.lost_ids for name in self.people.ids], bool)
