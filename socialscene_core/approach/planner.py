"""The cheapest way from the robot to every cell of a grid."""

import numpy as np

from socialscene_core.approach.shapes import CELL, Grid
from socialscene_core.common.geometry import Floats, length, sample_segments

_STEPS = np.array([(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)])
_DEAREST = 1e9
# From a forbidden cell the robot makes for the nearest allowed one, if that is this near.
_STEP_CLEAR = 0.5
_SHORTCUT_CELLS = 40


class DijkstraPlanner:
    """`cost` is for each metre driven over a cell, and inf where the robot may not go.

    `total` is the cost of getting to each cell from the `first`, and inf where there is no way.
    """

    def __init__(self, grid: Grid, cost: Floats, start: Floats) -> None:
        self._grid, self._start = grid, start
        self._cost = np.pad(cost[1:-1, 1:-1], 1, constant_values=np.inf)
        away = np.where(np.isfinite(self._cost), length(grid.centers - start), np.inf)
        self.first = grid.centers.reshape(-1, 2)[away.argmin()]
        self.total = np.full(grid.shape, np.inf)
        if away.min() <= _STEP_CLEAR:
            self._search(int(away.argmin()))

    @property
    def reachable(self) -> Floats:
        """The (n, 2) cells that there is a way to."""
        return self._grid.centers[np.isfinite(self.total)]

    def cost_to(self, points: Floats) -> Floats:
        return self.total[self._grid.cells(points)]

    def _search(self, first: int) -> None:
        from scipy.sparse import csr_matrix
        from scipy.sparse.csgraph import dijkstra

        size, strides = self._cost.size, _STEPS @ (self._cost.shape[1], 1)
        neighbours = np.clip(np.arange(size)[:, None] + strides, 0, size - 1).astype(np.int32)
        weights = self._cost.ravel()[neighbours] * (CELL * length(_STEPS))
        starts = np.arange(0, neighbours.size + 1, len(_STEPS), dtype=np.int32)
        graph = csr_matrix((weights.ravel(), neighbours.ravel(), starts), (size, size))
        total, self._before = dijkstra(
            graph, indices=first, return_predecessors=True, limit=_DEAREST
        )
        self.total = total.reshape(self._cost.shape)

    def path_to(self, end: Floats) -> Floats:
        """Points about a cell apart, (n, 2), from the start to an `end` that can be reached."""
        cells = [int(np.ravel_multi_index(self._grid.cells(end), self._cost.shape))]
        while self._before[cells[-1]] >= 0:
            cells.append(self._before[cells[-1]])
        cells.reverse()
        points = self._grid.centers.reshape(-1, 2)[cells]
        corners = self._straightened(points, self.total.ravel()[cells])
        corners = np.vstack([self._start, corners[:-1], end])
        covered = np.concatenate([[0], length(np.diff(corners, axis=0)).cumsum()])
        marks = np.linspace(0, covered[-1], int(covered[-1] / CELL) + 2)
        return np.column_stack([np.interp(marks, covered, axis) for axis in corners.T])

    def _straightened(self, points: Floats, totals: Floats) -> Floats:
        """The corners left when straight lines that cost no more replace the grid's steps."""
        kept = [0]
        while (here := kept[-1]) < len(points) - 1:
            ahead = slice(here + 1, here + 1 + _SHORTCUT_CELLS)
            lines = sample_segments(points[here], points[ahead], 2 * _SHORTCUT_CELLS)
            costs = self._cost[self._grid.cells(lines)].mean(axis=1)
            no_dearer = costs * length(points[ahead] - points[here]) <= (
                totals[ahead] - totals[here] + CELL / 2
            )
            kept.append(here + 1 + int(np.flatnonzero(no_dearer).max(initial=0)))
        return points[kept]
