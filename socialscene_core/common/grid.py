"""The geometry of a grid of square cells, for maps, costmaps and masks alike."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from socialscene_core.common.geometry import Floats, Pose, rotate


@dataclass(frozen=True)
class Grid:
    """Laid out as in `nav_msgs/OccupancyGrid`: an array on the grid is indexed [row, column].

    `origin` is the outer corner of cell [0, 0]. Columns count along its x axis, and rows along y.
    """

    origin: Pose
    resolution: float  # m
    shape: tuple[int, ...]  # (rows, columns)

    def coordinates(self, points: Floats) -> tuple[Floats, Floats]:
        """The fractional row and column of (..., 2) points. Their floor is the cell's index."""
        local = rotate(points - self.origin[:2], -self.origin.yaw) / self.resolution
        return local[..., 1], local[..., 0]

    def values_at(self, array: NDArray[Any], points: Floats, outside: Any) -> NDArray[Any]:
        """The value of `array` under each of (..., 2) points, or `outside` beyond the grid."""
        row, column = self.coordinates(points)
        inside = (row >= 0) & (row < self.shape[0]) & (column >= 0) & (column < self.shape[1])
        values = np.full(inside.shape, outside, array.dtype)
        values[inside] = array[row[inside].astype(np.intp), column[inside].astype(np.intp)]
        return values
