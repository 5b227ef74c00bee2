"""Uses a map of the empty building to tell legs from walls and furniture."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Floats, Points, as_points, as_xy
from socialscene_core.common.transforms import Transform
from socialscene_core.perception.laser.segmentation import SegmentedScan
from socialscene_core.scene import OccupancyGrid


@dataclass(frozen=True)
class _Parameters:
    occupied_threshold: int = 50  # percent. A cell with a higher value is occupied.
    open_floor_odds: float = 12.0  # Multiplies the odds of a cluster with nothing mapped near it.
    max_wall_samples: int = 24  # Wall points of the scan that are checked against the map.
    min_wall_agreement: float = 0.7  # The robot is localized if this fraction of them is mapped.
    # The map is sampled on rings around each point, given as (radius in m, number of samples).
    contact_rings: tuple[tuple[float, int], ...] = ((0.0, 1), (0.05, 6), (0.1, 12))
    clearance_rings: tuple[tuple[float, int], ...] = ((0.17, 12), (0.24, 12))


def _ring_offsets(rings: tuple[tuple[float, int], ...]) -> Points:
    """The sample points of all the rings, around the origin."""
    return np.concatenate([radius * np.exp(2j * np.pi * np.arange(n) / n) for radius, n in rings])


_PARAMS = _Parameters()
_UNKNOWN_CELL = -1
_CONTACT_SAMPLES = len(_ring_offsets(_PARAMS.contact_rings))
_OFFSETS = _ring_offsets(_PARAMS.contact_rings + _PARAMS.clearance_rings)


def map_odds(grid: OccupancyGrid, map_from_laser: Transform, scan: SegmentedScan) -> Floats:
    """The factor on the odds that each cluster is a leg.

    It is 0 if the cluster touches anything mapped, `open_floor_odds` if it is on known floor with
    clearance, and otherwise 1. Open floor counts only while the scan's walls lie on the map's.
    A robot that is badly localized would otherwise take all furniture for people.
    """
    cluster_count = len(scan.clusters)
    stride = len(scan.walls.points) // _PARAMS.max_wall_samples + 1
    wall_points = scan.walls.points[::stride]
    xy = map_from_laser.points(as_xy(np.concatenate([scan.clusters.center, wall_points])))
    samples = as_points(xy)[:, None] + _OFFSETS * np.exp(1j * grid.origin.yaw)
    cells = grid.geometry.values_at(grid.cells, as_xy(samples.ravel()), outside=_UNKNOWN_CELL)
    cells = cells.reshape(samples.shape)  # (points, offsets)

    occupied = cells > _PARAMS.occupied_threshold
    in_contact = occupied[:, :_CONTACT_SAMPLES].sum(axis=1) > 0
    mapped_walls = np.count_nonzero(in_contact[cluster_count:])
    localized = mapped_walls >= _PARAMS.min_wall_agreement * len(wall_points)
    center_known = cells[:, 0] >= 0
    open_floor = localized & center_known & ~occupied.any(axis=1)
    return np.where(open_floor, _PARAMS.open_floor_odds, ~in_contact)[:cluster_count]
