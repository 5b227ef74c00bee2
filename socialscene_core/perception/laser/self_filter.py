"""Finds a laser's returns from the robot itself, such as those from the posts of its chassis."""

import math

import numpy as np

from socialscene_core.common.geometry import Bools, length, unit
from socialscene_core.common.transforms import Transform
from socialscene_core.scene import Scan


def returns_from_robot(scan: Scan, robot_radius: float, base_from_laser: Transform | None) -> Bools:
    """The beams that end within `robot_radius` of the base frame's z axis.

    With no `base_from_laser`, the circle is around the laser.
    """
    base_from_laser = base_from_laser or Transform()
    max_range = robot_radius + math.hypot(*base_from_laser.translation)
    on_robot = scan.hits & (scan.ranges <= max_range)
    near = on_robot.nonzero()[0]
    if len(near):
        with np.errstate(invalid="ignore", over="ignore"):  # Invalid angles are refused later.
            xy = base_from_laser.points(scan.ranges[near, None] * unit(scan.angles[near]))
        on_robot[near] = length(xy) <= robot_radius
    return on_robot
