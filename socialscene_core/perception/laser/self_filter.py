"""Removes a laser's returns from the robot itself, such as those from the posts of its chassis."""

import math
from dataclasses import replace

import numpy as np

from socialscene_core.common.geometry import length, unit
from socialscene_core.common.transforms import Transform
from socialscene_core.scene import Scan


def without_robot(scan: Scan, robot_radius: float, base_from_laser: Transform | None) -> Scan:
    """The scan, with NaN for each return within `robot_radius` of the base frame's z axis.

    With no `base_from_laser`, the circle is around the laser.
    """
    base_from_laser = base_from_laser or Transform()
    max_range = robot_radius + math.hypot(*base_from_laser.translation)
    near = (scan.hits & (scan.ranges <= max_range)).nonzero()[0]
    if not len(near):
        return scan
    with np.errstate(invalid="ignore", over="ignore"):  # Invalid angles are refused later.
        xy = base_from_laser.points(scan.ranges[near, None] * unit(scan.angles[near]))
    ranges = scan.ranges.astype(float)
    ranges[near[length(xy) <= robot_radius]] = np.nan
    return replace(scan, ranges=ranges)
