"""Uses a map of the empty building to discard walls and furniture.

A map only ever removes detections. What it lacks may as well be a chair as a person.
"""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Bools, Points, as_points, as_xy
from socialscene_core.common.transforms import Transform
from socialscene_core.scene import OccupancyGrid


@dataclass(frozen=True)
class _Parameters:
    occupied_threshold: int = 50  # percent. A cell with a higher value is occupied.
    # The map is sampled on rings around each point, given as (radius in m, number of samples).
    rings: tuple[tuple[float, int], ...] = ((0.0, 1), (0.05, 6), (0.1, 12))


_PARAMS = _Parameters()
_UNKNOWN_CELL = -1
_OFFSETS = np.concatenate(
    [radius * np.exp(2j * np.pi * np.arange(count) / count) for radius, count in _PARAMS.rings]
)


def are_mapped(grid: OccupancyGrid, map_from_laser: Transform, centers: Points) -> Bools:
    """Which of these clusters, in the laser's frame, touch something on the map."""
    xy = map_from_laser.points(as_xy(centers))
    samples = as_points(xy)[:, None] + _OFFSETS * np.exp(1j * grid.origin.yaw)
    cells = grid.geometry.values_at(grid.cells, as_xy(samples.ravel()), outside=_UNKNOWN_CELL)
    return cells.reshape(samples.shape).max(axis=1) > _PARAMS.occupied_threshold
