"""Guests who come up to a parked robot, face it for a while, and leave."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Points, Pose, as_xy
from socialscene_core.simulation.crowd.formations import SimGroup
from socialscene_core.simulation.crowd.membership import Membership
from socialscene_core.simulation.room import Room


@dataclass(frozen=True)
class _Parameters:
    """A pair is the min and the max of a uniform distribution."""

    wait: tuple[float, float] = (0.75, 1.25)  # Before a visit, in units of `Style.visit_interval`.
    talk_duration: tuple[float, float] = (6.0, 15.0)  # s
    min_walk: float = 2.0  # m. Guests who are nearer already do not visit.
    walk_timeout: float = 25.0  # s. Visitors who have not arrived by then give up.
    pair_probability: float = 0.3  # That two come together.
    radius: tuple[float, float] = (0.42, 0.7)  # m, of the ring that they form with the robot.
    max_bearing: float = 0.6  # rad, of its center from the robot's front.
    yaw_stddev: float = 0.2  # rad, by which a visitor is turned from that center.
    min_clearance: float = 0.3  # m, from a visitor's place to furniture and walls.
    min_gap: float = 0.9  # m, from the ring's center and from their places to other guests.
    parked_distance: float = 0.5  # m. A robot that has gone farther has driven away.


_PARAMS = _Parameters()


class Visits:
    """Sends one or two guests at a time to the robot. `group` is theirs, from when they set off."""

    def __init__(self, membership: Membership, room: Room, seed: int) -> None:
        # A generator of its own, so that the crowd is the same as without visits until the first.
        self._rng = np.random.default_rng([seed, 2])
        self._membership = membership
        self._room = room
        self.group: SimGroup | None = None
        self._parked_at = complex(np.nan)
        self._due = np.inf  # When the next visit begins, or the present one ends.
        self._has_arrived = False

    def advance(self, robot: Pose | None) -> None:
        membership = self._membership
        position = complex(robot.x, robot.y) if robot else complex(np.nan)
        has_joined = any(group.has_robot and group is not self.group for group in membership.groups)
        is_parked = abs(position - self._parked_at) < _PARAMS.parked_distance
        if robot is None or has_joined or not is_parked:
            self._parked_at = position
            self._wait()
        elif self.group is None:
            if membership.t > self._due:
                self._begin(robot)
        elif membership.t > self._due:
            self._wait()
        elif not self._has_arrived and membership.arrived[self.group.rows].all():
            self._has_arrived = True
            self._due = membership.t + self._rng.uniform(*_PARAMS.talk_duration)

    def _begin(self, robot: Pose) -> None:
        """Begin a visit, if a random ring in front of the robot is free."""
        membership = self._membership
        placement = membership.placement
        rng = self._rng
        count = 1 + (rng.random() < _PARAMS.pair_probability)
        bearing = robot.yaw + rng.uniform(-_PARAMS.max_bearing, _PARAMS.max_bearing)
        to_center = rng.uniform(*_PARAMS.radius) * np.exp(1j * bearing)
        center = complex(robot.x, robot.y) + to_center
        places = center - to_center * np.exp(2j * np.pi * np.arange(1, count + 1) / (count + 1))
        is_away = np.abs(membership.pedestrians.position - center) > _PARAMS.min_walk
        guests = [
            row
            for row, group in membership.group_of.items()
            if is_away[row] and group.is_standing and not group.is_passing
        ]
        if len(guests) < count or not self._is_free(np.append(places, center)):
            return
        rows = rng.choice(guests, count, replace=False).tolist()
        for row in rows:
            membership.leave(row)
        self.group = membership.create_group(rows)
        self.group.has_robot = True
        self.group.center = complex(center)
        self.group.radius = float(abs(to_center))
        placement.goal[rows] = places
        placement.goal_yaw[rows] = rng.normal(np.angle(center - places), _PARAMS.yaw_stddev)
        placement.stands[rows] = True
        self._has_arrived = False
        self._due = membership.t + _PARAMS.walk_timeout

    def _is_free(self, points: Points) -> bool:
        placement = self._membership.placement
        gaps = np.abs(points[:, None] - placement.goal[placement.stands])
        clearance = self._room.clearance(as_xy(points))
        return bool((gaps > _PARAMS.min_gap).all() and (clearance > _PARAMS.min_clearance).all())

    def _wait(self) -> None:
        """Send any visitors away, and wait for the next."""
        membership = self._membership
        if self.group:
            self.group.has_robot = False
            membership.arrived[self.group.rows] = False
            membership.placement.choose_site(self.group, membership.groups)
            self.group = None
        self._due = membership.t + membership.style.visit_interval * self._rng.uniform(
            *_PARAMS.wait
        )
