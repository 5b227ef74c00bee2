"""Polygons as users give them: x and y of each corner, or of two corners of a rectangle."""

from collections.abc import Sequence

import numpy as np

from socialscene_core.common.geometry import Floats, as_points


def polygon_corners(coordinates: Sequence[float]) -> Floats:
    """The (n, 2) corners. Two are the opposite corners of a rectangle along the axes."""
    corners = np.reshape(coordinates, (-1, 2)).astype(float)
    if len(corners) == 2:
        (x0, y0), (x1, y1) = corners
        return np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)])
    return corners


def has_area(corners: Floats) -> bool:
    """Whether the (n, 2) corners are not all on one line."""
    return bool(np.linalg.matrix_rank(corners - corners[0]) == 2)


def has_crossing_sides(corners: Floats) -> bool:
    """Whether two sides cross, which they do if each has the other's ends on opposite sides."""
    start = as_points(corners)
    end = np.roll(start, -1)
    # [i, j]: the cross product of side i with the vector from its start to an end of side j.
    along = (end - start).conj()[:, None]
    to_start = (along * (start - start[:, None])).imag
    to_end = (along * (end - start[:, None])).imag
    separates = to_start * to_end < -1e-12  # Not 0, because of rounding at shared corners.
    return bool((separates & separates.T).any())
