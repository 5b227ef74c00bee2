"""Searches for nearby points, in time that is linear in the size of a crowd."""

import numpy as np
from scipy.spatial import cKDTree

from socialscene_core.common.geometry import Floats, Ints


def pairs_within(xy: Floats, max_distance: float) -> tuple[Ints, Ints]:
    """Indices i < j of the (n, 2) points that are at most `max_distance` apart, in sorted order."""
    pairs = cKDTree(xy).query_pairs(max_distance, output_type="ndarray")
    first, second = pairs[np.lexsort(pairs.T[::-1])].T
    return first, second


def nearest(points: Floats, targets: Floats, count: int = 1) -> tuple[Floats, Ints]:
    """The distances from (n, 2) points to their nearest (m, 2) targets, and those targets' rows.

    Both are (n,), or (n, count) and nearest first for a `count` above 1. Where there are too few
    targets, the distance is inf and the row is m.
    """
    distances, rows = cKDTree(targets).query(points, count)
    return distances, rows
