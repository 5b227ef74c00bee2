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
    max_wall_samples: int = 24  # Wall points of the scan that are checked against the map.
    max_walls_on_floor: float = 0.4  # With a larger fraction on free floor, the robot is lost.
    # The map is sampled on rings around each point, given as (radius in m, number of samples).
    rings: tuple[tuple[float, int], ...] = ((0.0, 1), (0.05, 6), (0.1, 12))


_PARAMS = _Parameters()
_UNKNOWN_CELL = -1
_OFFSETS = np.concatenate(
    [radius * np.exp(2j * np.pi * np.arange(count) / count) for radius, count in _PARAMS.rings]
)


def are_mapped(
    grid: OccupancyGrid, map_from_laser: Transform, centers: Points, wall_points: Points
) -> Bools:
    """Which clusters touch something on the map. Both kinds of point are in the laser's frame.

    None does while the scan's walls lie on the map's free floor. A robot that is badly localized
    would otherwise take people for walls.
    """
    wall_points = wall_points[:: len(wall_points) // _PARAMS.max_wall_samples + 1]
    xy = map_from_laser.points(as_xy(np.concatenate([centers, wall_points])))
    samples = as_points(xy)[:, None] + _OFFSETS * np.exp(1j * grid.origin.yaw)
    cells = grid.geometry.values_at(grid.cells, as_xy(samples.ravel()), outside=_UNKNOWN_CELL)
    cells = cells.reshape(samples.shape)  # (points, offsets)

    in_contact = cells.max(axis=1) > _PARAMS.occupied_threshold
    on_floor = ~in_contact & (cells[:, 0] != _UNKNOWN_CELL)
    walls_on_floor = np.count_nonzero(on_floor[len(centers) :])
    is_localized = walls_on_floor <= _PARAMS.max_walls_on_floor * len(wall_points)
    return in_contact[: len(centers)] & is_localized
