"""Dijkstra's search from the robot to every cell of a grid, and path smoothing."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from socialscene_core.common.geometry import Bools, Floats, Ints, length, sample_segments
from socialscene_core.common.grid import Grid


@dataclass(frozen=True)
class _Parameters:
    max_cost: float = 1e9  # The search stops at this cost, so it never enters a lethal cell.
    max_first_step: float = 0.5  # m, from the start to the first cell.
    max_shortcut: int = 40  # cells. The longest part of a path that one straight line replaces.


_PARAMS = _Parameters()

# The (column, row) steps to a cell's eight neighbors.
_STEPS = np.array([(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)])


class DijkstraPlanner:
    """The lowest-cost paths from `start`. The search runs once, when the planner is made.

    `cost` is each cell's cost for a metre of path, and inf for a lethal cell. The search begins at
    the nearest cell that is not lethal and that a straight step reaches. `allows_step` takes (n, 2)
    ends of steps from `start`.

    The graph has a node for each cell. Nodes are numbered column by column (NumPy's order "F"),
    and that order decides between paths of equal cost.
    """

    def __init__(
        self, grid: Grid, cost: Floats, start: Floats, allows_step: Callable[[Floats], Bools]
    ) -> None:
        self._grid = grid
        self._start = start
        # The border is lethal, so that no step leaves the grid or wraps around it.
        self._cost = np.pad(cost[1:-1, 1:-1], 1, constant_values=np.inf)
        distances = np.where(np.isfinite(self._cost), length(grid.centers - start), np.inf)
        distances = distances.ravel(order="F")
        nodes = np.flatnonzero(distances <= _PARAMS.max_first_step)
        nodes = nodes[distances[nodes].argsort(kind="stable")]
        self._path_cost = np.full(grid.shape, np.inf)
        # The nearest cell is tried alone, since it nearly always serves.
        for batch in (nodes[:1], nodes[1:]):
            allowed = batch[allows_step(grid.centers[self._cells_of(batch)])]
            if len(allowed):
                self._search(int(allowed[0]))
                break

    @property
    def reachable(self) -> Floats:
        """The (n, 2) centers of the cells to which there is a path."""
        return self._grid.centers_where(np.isfinite(self._path_cost))

    @property
    def reaches_border(self) -> bool:
        """Whether a path leads to the edge of the grid, so that a larger grid has more paths."""
        reached = np.isfinite(self._path_cost)
        return bool(reached[[1, -2]].any() or reached[:, [1, -2]].any())

    def cost_to(self, points: Floats) -> Floats:
        """The cost of the path to each of (n, 2) points, or inf if there is none."""
        return self._path_cost[self._grid.nearest_cells(points)]

    def cell_cost_at(self, points: Floats) -> Floats:
        """The cost of a metre of path at each of (n, 2) points."""
        return self._cost[self._grid.nearest_cells(points)]

    def path_to(self, end: Floats) -> Floats:
        """The (n, 2) path from the start to a reachable `end`, with points about a cell apart."""
        end_cell = self._grid.nearest_cells(end)
        nodes = [int(np.ravel_multi_index(end_cell, self._grid.shape, order="F"))]
        while self._predecessors[nodes[-1]] >= 0:
            nodes.append(self._predecessors[nodes[-1]])
        cells = self._cells_of(np.array(nodes[::-1]))
        waypoints = self._shortcut(self._grid.centers[cells], self._path_cost[cells])
        waypoints[-1] = end
        # The first step is kept as it is, since only that line from the start was checked.
        first_step = resample_path(np.vstack([self._start, waypoints[0]]), self._grid.resolution)
        return np.vstack([first_step[:-1], resample_path(waypoints, self._grid.resolution)])

    def _cells_of(self, nodes: Ints | int) -> tuple[Ints, ...]:
        """The rows and the columns of graph nodes."""
        return np.unravel_index(np.asarray(nodes), self._grid.shape, order="F")

    def _search(self, first_node: int) -> None:
        """An edge costs its length times the cost of the cell at which it ends."""
        node_count = self._cost.size
        row_count = self._grid.shape[0]
        neighbors = np.arange(node_count)[:, None] + _STEPS @ (row_count, 1)
        neighbors = np.clip(neighbors, 0, node_count - 1).astype(np.int32)
        weights = self._cost.ravel(order="F")[neighbors] * (self._grid.resolution * length(_STEPS))
        first_edges = np.arange(0, neighbors.size + 1, len(_STEPS), dtype=np.int32)
        graph = csr_matrix(
            (weights.ravel(), neighbors.ravel(), first_edges), shape=(node_count, node_count)
        )
        path_cost, self._predecessors = dijkstra(
            graph, indices=first_node, return_predecessors=True, limit=_PARAMS.max_cost
        )
        self._path_cost = path_cost.reshape(self._grid.shape, order="F")

    def _shortcut(self, points: Floats, path_costs: Floats) -> Floats:
        """The waypoints that remain when straight lines of no higher cost replace the steps."""
        tolerance = self._grid.resolution / 2
        current = 0
        kept = [current]
        while current < len(points) - 1:
            ahead = slice(current + 1, current + 1 + _PARAMS.max_shortcut)
            lines = sample_segments(points[current], points[ahead], 2 * _PARAMS.max_shortcut)
            mean_costs = self._cost[self._grid.nearest_cells(lines)].mean(axis=1)
            line_costs = mean_costs * length(points[ahead] - points[current])
            no_worse = line_costs <= path_costs[ahead] - path_costs[current] + tolerance
            current += 1 + int(np.flatnonzero(no_worse).max(initial=0))
            kept.append(current)
        return points[kept]


def resample_path(waypoints: Floats, max_spacing: float) -> Floats:
    """Evenly spaced points along the line through (n, 2) waypoints, with both of its ends."""
    arc_lengths = np.concatenate([[0], length(np.diff(waypoints, axis=0)).cumsum()])
    samples = np.linspace(0, arc_lengths[-1], int(arc_lengths[-1] / max_spacing) + 2)
    return np.column_stack([np.interp(samples, arc_lengths, axis) for axis in waypoints.T])
