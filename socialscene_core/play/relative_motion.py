"""How each player moves relative to each other one."""

import numpy as np

from socialscene_core.common.geometry import EPSILON, Floats, length


class RelativeMotion:
    """(n, n) matrices, indexed [actor, target], from (n, 2) positions and velocities.

    A player's course is the direction of their velocity. The aim is the angle from the bearing of
    the target to the actor's course, counter-clockwise: it is 0 when the actor runs at the target.
    """

    def __init__(self, xy: Floats, velocity: Floats) -> None:
        dx = xy[:, 0] - xy[:, 0, None]
        dy = xy[:, 1] - xy[:, 1, None]
        self.distance = np.sqrt(dx * dx + dy * dy) + EPSILON  # m
        bearing_x = dx / self.distance
        bearing_y = dy / self.distance

        # The actor's velocity towards the target, and to the left of the target, in m/s.
        vx = velocity[:, 0, None]
        vy = velocity[:, 1, None]
        self.radial_velocity = vx * bearing_x + vy * bearing_y
        self.tangential_velocity = vy * bearing_x - vx * bearing_y

        self.speed = length(velocity)  # (n,), m/s
        inverse_speed = 1 / (self.speed[:, None] + EPSILON)
        self.aim_cosine = self.radial_velocity * inverse_speed
        self.aim_sine = self.tangential_velocity * inverse_speed
        self._course = velocity * inverse_speed

    @property
    def course_cosine(self) -> Floats:
        """The cosine of the angle between the two players' courses."""
        return self._course @ self._course.T
