"""The social layer as a mask for Nav2's KeepoutFilter."""

from dataclasses import dataclass, replace

import numpy as np

from socialscene_core.approach.social_layer import RESOLUTION, SocialLayer
from socialscene_core.approach.world_state import MapLayer, WorldState
from socialscene_core.common.geometry import Pose, length
from socialscene_core.common.grid import Grid
from socialscene_core.common.transforms import Transform
from socialscene_core.scene import OccupancyGrid

# The value of a cell with no social cost. A 0 would make Nav2 treat unknown space as free.
_NO_INFORMATION = -1


@dataclass(frozen=True)
class _Parameters:
    max_value: int = 90  # Below 100, which is lethal: Nav2 cannot drive out of a lethal cell.
    value_step: int = 10  # For each whole unit of cost. Coarse steps hide small body movements.
    max_person_distance: float = 15.0  # m. People farther from the robot are left out.
    margin: float = 3.0  # m. Costs are computed this far around the people.
    blank_map_size: float = 40.0  # m. The side of the square mask that is used without a map.
    blank_map_resolution: float = 0.05  # m
    recenter_distance: float = 10.0  # m. The square moves when the robot is this far off center.


_PARAMS = _Parameters()


class KeepoutMask:
    """Makes masks of a fixed geometry, because Nav2 clears only the cells that a new mask covers.

    The geometry is the map's. Without a map it is a square, which moves only when the robot gets
    near its edge.
    """

    def __init__(self) -> None:
        self._blank_map: OccupancyGrid | None = None
        self._previous: OccupancyGrid | None = None

    def update(self, world: WorldState | None) -> OccupancyGrid | None:
        """The new mask, or None if it has not changed. A `world` of None clears the mask."""
        previous = self._previous
        if world is not None:
            mask = _render(world.maps[0] if world.maps else self._blank_layer(world), world)
        elif previous is not None:
            mask = replace(previous, cells=np.full_like(previous.cells, _NO_INFORMATION))
        else:
            return None
        self._previous = mask
        return None if previous is not None and _are_equal(previous, mask) else mask

    def _blank_layer(self, world: WorldState) -> MapLayer:
        """An empty square map around the robot, in the world frame."""
        frame_id = world.people.frame_id
        x, y = np.round(world.robot_xy) - _PARAMS.blank_map_size / 2
        blank = self._blank_map
        if (
            blank is None
            or blank.frame_id != frame_id
            or max(abs(x - blank.origin.x), abs(y - blank.origin.y)) >= _PARAMS.recenter_distance
        ):
            side = round(_PARAMS.blank_map_size / _PARAMS.blank_map_resolution)
            cells = np.zeros((side, side), np.int8)
            blank = OccupancyGrid(frame_id, _PARAMS.blank_map_resolution, Pose(x, y, 0.0), cells)
            self._blank_map = blank
        return MapLayer(blank, Transform())


def _are_equal(first: OccupancyGrid, second: OccupancyGrid) -> bool:
    return (
        first.frame_id == second.frame_id
        and first.origin == second.origin
        and np.array_equal(first.cells, second.cells)
    )


def _render(layer: MapLayer, world: WorldState) -> OccupancyGrid:
    """The social costs, resampled to the cells of a map."""
    cells = np.full(layer.map.cells.shape, _NO_INFORMATION, np.int8)
    xy = world.people.xy
    nearby_xy = xy[length(xy - world.robot_xy) < _PARAMS.max_person_distance]
    if len(nearby_xy):
        grid = Grid.around(nearby_xy, _PARAMS.margin, RESOLUTION)
        cost = SocialLayer(grid, world.groups).cost
        values = np.minimum(_PARAMS.value_step * np.round(cost), _PARAMS.max_value)
        values = np.where(values > 0, values, _NO_INFORMATION)
        # Map cells beyond the grid take the value of its border, so the border is cleared.
        values = np.pad(values[1:-1, 1:-1], 1, constant_values=_NO_INFORMATION)
        row_slice, column_slice = layer.window_over(grid)
        rows = np.arange(layer.map.cells.shape[0])[row_slice]
        columns = np.arange(layer.map.cells.shape[1])[column_slice]
        centers = layer.centers_of(rows[:, None], columns)
        cells[row_slice, column_slice] = values[grid.nearest_cells(centers)]
    return replace(layer.map, cells=cells)
