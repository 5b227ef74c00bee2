"""The map that the robot is given, and its place in the odometry's frame."""

from dataclasses import dataclass

import numpy as np

from benchmarks.approach_faults.bodies import FREE, LETHAL, UNKNOWN, Bodies
from benchmarks.approach_faults.faults import MAP_FAULTS, Fault
from socialscene_core.approach.world_state import MapLayer
from socialscene_core.common.geometry import EPSILON, Bools, Pose
from socialscene_core.common.grid import Grid
from socialscene_core.common.transforms import Transform
from socialscene_core.scene import OccupancyGrid


@dataclass(frozen=True)
class _Parameters:
    resolution: float = 0.05  # m
    mapped_share: float = 0.3  # Of the runs with no fault that needs a map.
    relocalizing_share: float = 0.5  # In the others, the map's transform ignores odometry's faults.


_PARAMS = _Parameters()


class MapServer:
    """Gives no map, or one of the room that is drawn again whenever a mapped object has moved."""

    def __init__(
        self,
        rng: np.random.Generator,
        faults: frozenset[Fault],
        objects: Bodies,
        odom_from_room: Transform,
    ) -> None:
        has_map = rng.random() < _PARAMS.mapped_share or bool(faults & MAP_FAULTS)
        self.shown: Bools = (objects.map_value != FREE) & has_map
        self.relocalizes = rng.random() < _PARAMS.relocalizing_share
        self._odom_from_map = odom_from_room
        self._grid = _grid_over(objects)
        self._origin = self._grid.origin
        if Fault.NAN_MAP_ORIGIN in faults:
            self._origin = Pose(np.nan, np.nan, 0.0)
        self._mapped_xy = np.zeros((0, 2))

    def layers(self, objects: Bodies, odom_from_room: Transform) -> tuple[MapLayer, ...]:
        if not self.shown.any():
            return ()
        if not np.array_equal(objects.xy[self.shown], self._mapped_xy):
            self._mapped_xy = objects.xy[self.shown]
            self._map = self._draw_map(objects[self.shown])
        if self.relocalizes:
            self._odom_from_map = odom_from_room
        return (MapLayer(self._map, self._odom_from_map),)

    def _draw_map(self, objects: Bodies) -> OccupancyGrid:
        """Marks each cell whose center is inside an object, or within half a cell of it."""
        cells = np.full(self._grid.shape, FREE, np.int8)
        for value in (UNKNOWN, LETHAL):
            for row in np.flatnonzero(objects.map_value == value):
                extent = objects.half_size[row] + objects.radius[row]
                corners = objects.xy[row] + [-extent, extent]
                window = self._grid.window(corners, _PARAMS.resolution)
                distances = objects[[row]].distances(self._grid.centers[window])[..., 0]
                cells[window][distances < _PARAMS.resolution / 2 - EPSILON] = value
        return OccupancyGrid("map", _PARAMS.resolution, self._origin, cells)


def _grid_over(objects: Bodies) -> Grid:
    """Covers the walls. A glass wall fills whole cells, so that its gap is the same on the map."""
    walls_xy = objects.xy[objects.name == "wall"]
    grid = Grid.around(walls_xy, 0.5, _PARAMS.resolution)
    glass_x = objects.xy[objects.name == "glass wall", 0].sum()
    origin = grid.origin._replace(x=grid.origin.x + glass_x % _PARAMS.resolution)
    return Grid(origin, grid.resolution, grid.shape)
