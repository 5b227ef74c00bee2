"""Finds the sides of someone who stands alone and whose front is in doubt.

Two legs show the line through a body's sides, but not which way it faces. A robot on that line is
beside the person by either reading, so it is never behind them.
"""

import math
from dataclasses import dataclass

import numpy as np

from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.geometry import Floats, as_points, direction, length

DOUBTFUL_YAW_STDDEV = 0.5  # rad. Someone with a noisier yaw may face the other way.


@dataclass(frozen=True)
class _Parameters:
    leg_distance: float = 0.35  # m. A hit this close to the person is on their legs.
    max_leg_width: float = 0.17  # m. Hits that span no more are on one leg, which hides the other.
    time_constant: float = 2.0  # s, with which earlier views are forgotten.
    # m. The line is kept once the robot is closer, since people turn to a robot that comes up.
    # It would otherwise circle them.
    keep_distance: float = 2.0
    max_shift: float = 0.5  # m. Someone who has moved farther has a new stance.


_PARAMS = _Parameters()


class StanceEstimator:
    """Follows the line through one person's sides, from their yaw or else from the scan.

    A line at the angle θ is the complex number exp(2iθ), so that its two ends are one value.
    """

    def __init__(self) -> None:
        self._sum = 0j
        self._xy = np.full(2, np.inf)
        self._time = -math.inf

    @property
    def has_estimate(self) -> bool:
        return bool(self._sum)

    def update(self, world: WorldState, row: int) -> float | None:
        """The direction of either side of the person in that row, or None if nothing shows it."""
        xy = world.people.xy[row]
        if math.dist(xy, self._xy) > _PARAMS.max_shift:
            self._sum = 0j
        if not self._sum or math.dist(xy, world.robot_xy) > _PARAMS.keep_distance:
            yaw = world.people.yaw[row]
            line = _line_of_legs(world, xy) if np.isnan(yaw) else -np.exp(2j * yaw)
            decay = math.exp((self._time - world.t) / _PARAMS.time_constant)
            self._sum = decay * self._sum + line
            self._xy = xy
            self._time = world.t
        return float(np.angle(self._sum) / 2) if self._sum else None


def _line_of_legs(world: WorldState, xy: Floats) -> complex:
    """The principal axis of the hits on someone's legs, or 0 if there are none."""
    if world.laser is None:
        return 0j
    hit_xy = world.laser.hit_xy
    hits = as_points(hit_xy[length(hit_xy - xy) < _PARAMS.leg_distance])
    if not len(hits):
        return 0j
    if np.abs(hits[:, None] - hits).max() <= _PARAMS.max_leg_width:
        return complex(direction(as_points(xy - world.laser.origin)) ** 2)
    return complex(direction(((hits - hits.mean()) ** 2).sum()))
