"""An area of the floor as a setting gives it: x y of a rectangle's or a polygon's corners."""

import numpy as np

from socialscene_core.common.geometry import Floats, inside_polygon, segment_distance
from socialscene_core.errors import InputError

AREA_FORMAT = "x y of two opposite corners of a rectangle, or of each corner of a polygon"


def check_area(name: str, values: tuple[float, ...]) -> None:
    """Raises an `InputError` unless the setting called `name` is empty or describes an area."""
    if values and (len(values) % 2 or not _has_area(area_corners(values))):
        raise InputError(
            f"{name} must be x y of two opposite corners of a rectangle, or of three or more "
            f"corners of a polygon, and have an area, not {list(values)}"
        )


def area_corners(values: tuple[float, ...]) -> Floats:
    """All (m, 2) corners, in order."""
    corners = np.reshape(values, (-1, 2))
    if len(corners) == 2:
        (x0, y0), (x1, y1) = corners
        return np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)])
    return corners


def depth_in_area(points: Floats, corners: Floats) -> Floats:
    """The distance from each of (n, 2) points to the area's edge. It is negative outside."""
    distances = segment_distance(points[:, None], corners, np.roll(corners, -1, axis=0)).min(axis=1)
    return np.where(inside_polygon(points, corners), distances, -distances)


def _has_area(corners: Floats) -> bool:
    return bool(np.linalg.matrix_rank(corners - corners[0]) == 2)
