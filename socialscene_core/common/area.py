"""A setting that gives an area of the floor, and how far inside it a point is."""

import numpy as np

from socialscene_core.common.geometry import Floats, inside_polygon, segment_distance
from socialscene_core.common.polygons import has_area, polygon_corners
from socialscene_core.errors import InputError

AREA_FORMAT = "x y of two opposite corners of a rectangle, or of each corner of a polygon"


def check_area(name: str, values: tuple[float, ...]) -> None:
    """Raises an `InputError` unless the setting called `name` is empty or describes an area."""
    if values and (len(values) % 2 or not has_area(polygon_corners(values))):
        raise InputError(
            f"{name} must be x y of two opposite corners of a rectangle, or of three or more "
            f"corners of a polygon, and have an area, not {list(values)}"
        )


def depth_in_area(points: Floats, corners: Floats) -> Floats:
    """The distance from each of (n, 2) points to the area's edge. It is negative outside."""
    distances = segment_distance(points[:, None], corners, np.roll(corners, -1, axis=0)).min(axis=1)
    return np.where(inside_polygon(points, corners), distances, -distances)
