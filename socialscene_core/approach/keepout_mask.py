"""The social cost field as a mask for Nav2's KeepoutFilter."""

from dataclasses import replace

import numpy as np

from socialscene_core.approach.shapes import Grid
from socialscene_core.approach.social_layer import SocialLayer
from socialscene_core.approach.world_state import MapLayer, WorldState
from socialscene_core.common.geometry import Pose, length
from socialscene_core.common.transforms import Transform
from socialscene_core.scene import OccupancyGrid

# Nav2 cannot drive out of 100, and it takes a 0 as proof that an unknown cell is free.
_DEAREST, _NOTHING = 90, -1
_GRADE = 10  # For each unit of cost. Coarse grades keep the mask from changing with every sway.
_PAINTED_WITHIN = 15.0
_MARGIN = 3.0
_FREE_SIDE, _FREE_RESOLUTION = 40.0, 0.05


class KeepoutMask:
    """Nav2 clears only the cells that the new mask spans, so the mask holds still.

    It has the geometry of the map. With no map it is a square that moves only when the robot
    nears its edge.
    """

    def __init__(self) -> None:
        self._square: OccupancyGrid | None = None
        self._last: OccupancyGrid | None = None

    def update(self, situation: WorldState | None) -> OccupancyGrid | None:
        """The mask if it has changed. With no situation, nothing is known, and it is cleared."""
        if situation is not None:
            mask = _painted(self._canvas(situation), situation)
        elif self._last is not None:
            mask = replace(self._last, cells=np.full_like(self._last.cells, _NOTHING))
        else:
            return None
        last, self._last = self._last, mask
        same_place = last and (last.frame_id, last.origin) == (mask.frame_id, mask.origin)
        return None if last and same_place and np.array_equal(last.cells, mask.cells) else mask

    def _canvas(self, situation: WorldState) -> MapLayer:
        if situation.floor_plans:
            return situation.floor_plans[0]
        square, frame_id = self._square, situation.people.frame_id
        x, y = np.round(situation.position) - _FREE_SIDE / 2
        if not (
            square
            and square.frame_id == frame_id
            and max(abs(x - square.origin.x), abs(y - square.origin.y)) < _FREE_SIDE / 4
        ):
            cells = np.zeros((round(_FREE_SIDE / _FREE_RESOLUTION),) * 2, np.int8)
            square = self._square = OccupancyGrid(
                frame_id, _FREE_RESOLUTION, Pose(x, y, 0.0), cells
            )
        return MapLayer(square, Transform())


def _painted(canvas: MapLayer, situation: WorldState) -> OccupancyGrid:
    cells, xy = np.full(canvas.grid.cells.shape, _NOTHING, np.int8), situation.people.xy
    near = xy[length(xy - situation.position) < _PAINTED_WITHIN]
    if len(near):
        grid = Grid.around(near, _MARGIN)
        cost = SocialLayer(grid, situation.groups).cost
        grades = np.minimum(_GRADE * np.round(cost), _DEAREST)
        # Whatever lies beyond the grid takes the value of its border.
        grades = np.pad(
            np.where(grades > 0, grades, _NOTHING)[1:-1, 1:-1], 1, constant_values=_NOTHING
        )
        rows, columns = canvas.cells_over(*grid.bounds)
        row, column = np.indices(cells[rows, columns].shape)
        points = canvas.centers(row + rows.start, column + columns.start)
        cells[rows, columns] = grades[grid.cells(points)]
    return replace(canvas.grid, cells=cells)
