"""Plane geometry.

Positions and vectors pass between stages as (..., 2) arrays. Inside a stage they may be `Points`,
complex numbers x + iy, for which a rotation is one multiplication.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]
Points = NDArray[np.complex128]

# Added to a length or a weight that may be zero, before dividing by it.
EPSILON = 1e-9


class Pose(NamedTuple):
    """A position in metres, and a yaw in radians counter-clockwise from +x."""

    x: float
    y: float
    yaw: float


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
    """(..., 2) vectors rotated counter-clockwise."""
    cos = np.cos(angle)
    sin = np.sin(angle)
    return vectors @ np.array([[cos, sin], [-sin, cos]])


def as_points(xy: Floats) -> Points:
    """(..., 2) coordinates as complex numbers."""
    return xy[..., 0] + 1j * xy[..., 1]


def as_xy(points: Points) -> Floats:
    """Complex numbers as (..., 2) coordinates."""
    return np.array(points)[..., None].view(float)


def direction(points: Any) -> Any:
    """Unit vectors along one complex point or an array of them; zero stays zero."""
    return points / (abs(points) + EPSILON)


def segment_distance(points: Floats, start: Floats, end: Floats) -> Floats:
    """Distances from points to segments; all three are (..., 2), and broadcast."""
    along = end - start
    offset = points - start
    fraction = (offset * along).sum(axis=-1) / np.maximum((along**2).sum(axis=-1), 1e-12)
    return length(offset - np.clip(fraction, 0, 1)[..., None] * along)


def sample_segments(start: Floats, end: Floats, count: int) -> Floats:
    """`count` evenly spaced points along each of (..., 2) segments, as (..., count, 2)."""
    fractions = np.linspace(0, 1, count)[:, None]
    return start[..., None, :] + fractions * (end - start)[..., None, :]


def inside_polygon(points: Floats, corners: Floats) -> Bools:
    """Whether each of (n, 2) points is inside the polygon with these (m, 2) corners.

    It is inside if the ray from it along +x crosses an odd number of sides.
    """
    # (n, m): the start and the end of each side, relative to each point.
    x0 = corners[:, 0] - points[:, 0, None]
    y0 = corners[:, 1] - points[:, 1, None]
    x1 = np.roll(x0, -1, axis=1)
    y1 = np.roll(y0, -1, axis=1)
    crosses_x_axis = (y0 > 0) != (y1 > 0)
    # The crossing is at x = (x0 y1 - x1 y0) / (y1 - y0).
    at_positive_x = (x0 * y1 > x1 * y0) == (y1 > y0)
    return (crosses_x_axis & at_positive_x).sum(axis=1) % 2 == 1


_HULL_DIRECTIONS = unit(np.linspace(0, 2 * np.pi, 64, endpoint=False))


def hull_distance(points: Floats, corners: Floats) -> Floats:
    """From (..., 2) points to the convex hull of (n, 2) corners: negative inside, never too large.

    It is the widest gap along any of 64 directions, which also works for two corners or one.
    """
    extent = ((corners - corners[0]) @ _HULL_DIRECTIONS.T).max(axis=0)
    return ((points - corners[0]) @ _HULL_DIRECTIONS.T - extent).max(axis=-1)
