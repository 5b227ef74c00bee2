"""Plane geometry that several stages share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]

_TREE_PAYS_FROM = 60


def wrap(angle: Any) -> Any:
    """An angle, or an array of them, in [-pi, pi)."""
    return (angle + np.pi) % (2 * np.pi) - np.pi


def length(vectors: Floats) -> Floats:
    """Lengths of (..., 2) vectors."""
    return np.hypot(vectors[..., 0], vectors[..., 1])


def heading(vectors: Floats) -> Floats:
    """Directions of (..., 2) vectors, counter-clockwise from +x."""
    return np.arctan2(vectors[..., 1], vectors[..., 0])


def unit(angles: ArrayLike) -> Floats:
    """Unit vectors, (..., 2), that point along `angles`."""
    angles = np.asarray(angles, dtype=float)
    vectors = np.empty((*angles.shape, 2))
    vectors[..., 0] = np.cos(angles)
    vectors[..., 1] = np.sin(angles)
    return vectors


def rotate(vectors: Floats, angle: float) -> Floats:
    """(..., 2) vectors turned counter-clockwise."""
    c, s = np.cos(angle), np.sin(angle)
    return vectors @ np.array([[c, s], [-s, c]])


def pairs_within(xy: Floats, reach: float) -> tuple[Ints, Ints]:
    """Indices i < j of the points at most `reach` apart, in time linear in the crowd's size."""
    if len(xy) < _TREE_PAYS_FROM:
        i, j = np.nonzero(length(xy[:, None] - xy) <= reach)
        return i[i < j], j[i < j]
    from scipy.spatial import cKDTree

    pairs = cKDTree(xy).query_pairs(reach, output_type="ndarray")
    return pairs[:, 0], pairs[:, 1]
