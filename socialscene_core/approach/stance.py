"""Finds the sides of someone who stands alone and whose front is in doubt.

Two legs show the line through a body's sides, but not which way it faces. A robot on that line is
beside the person by either reading, so it is never behind them.
"""

import math
from dataclasses import dataclass

import numpy as np

from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.geometry import Floats, Points, as_points, direction, length

DOUBTFUL_YAW_STDDEV = 0.5  # rad. Someone with a noisier yaw may face the other way.


@dataclass(frozen=True)
class _Parameters:
    leg_distance: float = 0.35  # m. A hit this close to the person is on their legs.
    one_leg_width: float = 0.11  # m. Hits that span no more are on one leg, which hides the other.
    two_legs_width: float = 0.2  # m. Hits that span less may be on one thick leg or two thin ones.
    time_constant: float = 2.0  # s, with which earlier views are forgotten.
    max_shift: float = 0.5  # m. Someone who has moved farther has a new stance.
    # People turn to a robot that comes up, and it must not circle them. So within this distance
    keep_distance: float = 2.0  # m, the line is kept once two legs have shown,
    keep_angle: float = 1.0  # rad, or once the robot has gone this far round the person.


_PARAMS = _Parameters()


class StanceEstimator:
    """Follows the line through one person's sides, from the scan or else from their yaw.

    A line at the angle θ is the complex number exp(2iθ), so that its two ends are one value.
    """

    def __init__(self) -> None:
        self._xy = np.full(2, np.inf)
        self._time = -math.inf
        self._sum = 0j

    @property
    def has_estimate(self) -> bool:
        return bool(self._sum)

    def update(self, world: WorldState, row: int) -> float | None:
        """The direction of either side of the person in that row, or None if nothing shows it."""
        xy = world.people.xy[row]
        to_robot = complex(as_points(world.robot_xy - xy))
        is_far = abs(to_robot) > _PARAMS.keep_distance
        if not self._sum or math.dist(xy, self._xy) > _PARAMS.max_shift:
            self._sum = 0j
            self._has_seen_two_legs = False
        if is_far or not self._sum:
            self._first_to_robot = to_robot
        gone_round = abs(np.angle(to_robot * self._first_to_robot.conjugate()))
        if is_far or not (self._has_seen_two_legs or gone_round > _PARAMS.keep_angle):
            decay = math.exp((self._time - world.t) / _PARAMS.time_constant)
            self._sum = decay * self._sum + self._measure(world, row)
            self._xy = xy
            self._time = world.t
        return float(np.angle(self._sum) / 2) if self._sum else None

    def _measure(self, world: WorldState, row: int) -> complex:
        """The line as it shows now, or 0. A wider view of the legs has a much larger weight."""
        xy = world.people.xy[row]
        hits = _hits_on_legs(world, xy)
        if not len(hits):
            across_yaw = np.nan_to_num(-np.exp(2j * world.people.yaw[row]))
            return complex(across_yaw * _PARAMS.one_leg_width**4)
        width = np.abs(hits[:, None] - hits).max()
        if width <= _PARAMS.one_leg_width:
            line = as_points(xy - world.robot_xy) ** 2
        else:
            line = ((hits - hits.mean()) ** 2).sum()  # Their principal axis.
        self._has_seen_two_legs |= bool(width > _PARAMS.two_legs_width)
        return complex(direction(line) * max(width, _PARAMS.one_leg_width) ** 4)


def _hits_on_legs(world: WorldState, xy: Floats) -> Points:
    hit_xy = np.zeros((0, 2)) if world.laser is None else world.laser.hit_xy
    return as_points(hit_xy[length(hit_xy - xy) < _PARAMS.leg_distance])
