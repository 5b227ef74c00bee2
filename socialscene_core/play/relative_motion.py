"""How each player moves relative to each other one."""

import numpy as np

from socialscene_core.common.geometry import Floats, length

_TINY = 1e-9


class RelativeMotion:
    """(actor, target) matrices: `distance`, and the actor's velocity `towards` and `across`."""

    def __init__(self, xy: Floats, velocity: Floats) -> None:
        self.velocity = velocity
        self.speed = length(velocity)
        dx, dy = xy[:, 0] - xy[:, :1], xy[:, 1] - xy[:, 1:]
        self.distance = np.sqrt(dx * dx + dy * dy) + _TINY
        dx, dy = dx / self.distance, dy / self.distance
        vx, vy = velocity[:, :1], velocity[:, 1:]
        self.towards = vx * dx + vy * dy
        self.across = vy * dx - vx * dy
        self._per_speed = 1 / (self.speed[:, None] + _TINY)
        # The cosine and sine of the angle from the target's bearing to the actor's course.
        self.aim = self.towards * self._per_speed
        self.lead = self.across * self._per_speed

    @property
    def alignment(self) -> Floats:
        """The cosine of the angle between two players' courses."""
        course = self.velocity * self._per_speed
        return course @ course.T


def sigmoid(x: Floats) -> Floats:
    """The logistic function, in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * x)
