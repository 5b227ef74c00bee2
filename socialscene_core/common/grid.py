"""The geometry of a grid of square cells, for maps, costmaps and masks alike."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from socialscene_core.common.geometry import Bools, Floats, Ints, Pose, rotate

Window = tuple[slice, slice]  # The rows and the columns of a rectangular part of a grid.

_WHOLE_GRID: Window = (slice(None), slice(None))


@dataclass(frozen=True)
class Grid:
    """Laid out as in `nav_msgs/OccupancyGrid`: an array on the grid is indexed [row, column].

    `origin` is the outer corner of cell [0, 0]. Columns count along its x axis, and rows along y.
    """

    origin: Pose
    resolution: float  # m
    shape: tuple[int, ...]  # (rows, columns)

    @classmethod
    def around(cls, points: Floats, margin: float, resolution: float) -> "Grid":
        """An unrotated grid that extends at least `margin` beyond (n, 2) points.

        Its cell centers are multiples of `resolution`, so all such grids share their cells.
        """
        first = np.floor((points.min(axis=0) - margin) / resolution)
        end = (points.max(axis=0) + margin) / resolution + 1
        columns, rows = np.ceil(end - first)
        x, y = (first - 0.5) * resolution
        return cls(Pose(x, y, 0.0), resolution, (int(rows), int(columns)))

    @cached_property
    def centers(self) -> Floats:
        """The (rows, columns, 2) positions of all cell centers."""
        return self.centers_of(*np.indices(self.shape, sparse=True))

    @property
    def corners(self) -> Floats:
        """The (4, 2) centers of the corner cells."""
        return self.centers[[0, 0, -1, -1], [0, -1, 0, -1]]

    def centers_of(self, rows: Ints, columns: Ints) -> Floats:
        """The (..., 2) centers of some cells. `rows` and `columns` broadcast."""
        x = (self._first_center[0] + columns) * self.resolution
        y = (self._first_center[1] + rows) * self.resolution
        centers = np.stack(np.broadcast_arrays(x, y), axis=-1)
        return rotate(centers, self.origin.yaw) if self.origin.yaw else centers

    def centers_where(self, mask: Bools, window: Window = _WHOLE_GRID) -> Floats:
        """The (n, 2) centers of the cells of `window` where `mask` is true, column by column."""
        return self.centers[window].swapaxes(0, 1)[mask[window].T]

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

    def nearest_cells(self, points: Floats) -> tuple[Ints, Ints]:
        """The row and the column of the cell nearest to each of (..., 2) points, inside or not."""
        index = np.rint(self._in_cells(self._unrotated(points)))
        rows = np.clip(index[..., 1], 0, self.shape[0] - 1)
        columns = np.clip(index[..., 0], 0, self.shape[1] - 1)
        return rows.astype(np.intp), columns.astype(np.intp)

    def window(self, points: Floats, margin: float) -> Window:
        """Covers the cell centers within `margin` of the bounding box of (n, 2) points."""
        points = self._unrotated(points)
        first_column, first_row = self._in_cells(points.min(axis=0) - margin).tolist()
        last_column, last_row = self._in_cells(points.max(axis=0) + margin).tolist()
        rows = slice(max(int(first_row), 0), max(int(last_row + 1), 0))
        columns = slice(max(int(first_column), 0), max(int(last_column + 1), 0))
        return rows, columns

    def contains(self, points: Floats, margin: float = 0.0) -> Bools:
        """Whether (..., 2) points are within `margin` of the rectangle of cell centers."""
        points = self._unrotated(points)
        low = self._first_center_xy
        high = (self._first_center + self.shape[::-1] - 1) * self.resolution
        return np.minimum(points - low, high - points).min(axis=-1) >= -margin

    @cached_property
    def _first_center(self) -> Floats:
        """The unrotated center of cell [0, 0], in units of `resolution`.

        Rounding removes the floating-point error of `origin`, so that two grids from `around`
        give a shared cell exactly the same center.
        """
        return np.round(self._unrotated(np.array(self.origin[:2])) / self.resolution + 0.5, 4)

    @cached_property
    def _first_center_xy(self) -> Floats:
        """The same point in metres."""
        return self._first_center * self.resolution

    def _unrotated(self, points: Floats) -> Floats:
        """(..., 2) points in a frame whose axes are parallel to the grid's."""
        return rotate(points, -self.origin.yaw) if self.origin.yaw else points

    def _in_cells(self, unrotated: Floats) -> Floats:
        """The fractional (column, row) of unrotated points. Cell centers are at whole numbers."""
        return (unrotated - self._first_center_xy) / self.resolution
