"""What a map of the empty building says about the blobs in a scan."""

import numpy as np

from socialscene_core.common.geometry import Floats, Ints, as_xy, rotate, unit
from socialscene_core.common.transforms import Transform
from socialscene_core.perception.laser.segmentation import SegmentedScan
from socialscene_core.scene import OccupancyGrid

_OCCUPIED = 50
_OPEN_FLOOR_ODDS = 12.0
_WALL_SAMPLES, _LEAST_AGREEMENT = 24, 0.7

_RING = unit(np.arange(12) * np.pi / 6)
# Points round a blob, 5 cm apart, at which the map must be clear; then those for open floor.
_TOUCHING = np.vstack([[0.0, 0.0], 0.05 * _RING[::2], 0.1 * _RING])
_AROUND = np.vstack([_TOUCHING, 0.17 * _RING, 0.24 * _RING])


def map_odds(grid: OccupancyGrid, map_from_laser: Transform, outline: SegmentedScan) -> Floats:
    """The factor on the odds that each blob is a leg: 0 on anything mapped, more on open floor.

    Open floor counts only while the scan's walls lie on the map's. A robot that is lost would
    otherwise take all its furniture for people.
    """
    blobs, walls = outline.centres, outline.walls[:: len(outline.walls) // _WALL_SAMPLES + 1]
    values = _values_around(grid, map_from_laser.points(as_xy(np.append(blobs, walls))))
    occupied = values > _OCCUPIED
    touching = occupied[:, : len(_TOUCHING)].sum(axis=1) > 0
    located = touching[len(blobs) :].sum() >= _LEAST_AGREEMENT * len(walls)
    open_floor = located & ~occupied.any(axis=1) & (values[:, 0] >= 0)
    return np.where(open_floor, _OPEN_FLOOR_ODDS, ~touching)[: len(blobs)]


def _values_around(grid: OccupancyGrid, xy: Floats) -> Ints:
    """The map's cells round each point, read in place, since a map may be huge. Unknown is -1."""
    on_grid = rotate(xy - grid.origin[:2], -grid.origin.yaw)[:, None] + _AROUND
    column, row = np.floor(on_grid / grid.resolution).transpose(2, 0, 1)
    height, width = grid.cells.shape
    inside = (column >= 0) & (column < width) & (row >= 0) & (row < height)
    values = np.full(inside.shape, -1)
    values[inside] = grid.cells[row[inside].astype(np.intp), column[inside].astype(np.intp)]
    return values
