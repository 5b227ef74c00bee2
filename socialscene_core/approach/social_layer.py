"""The social cost field: what it costs to drive over each cell, beyond its length."""

import numpy as np

from socialscene_core.approach.shapes import CELL, Grid
from socialscene_core.common.constants import WALKING_SPEED
from socialscene_core.common.geometry import (
    Bools,
    Floats,
    Ints,
    heading,
    hull_distance,
    length,
    sample_segments,
    unit,
)
from socialscene_core.common.neighbors import pairs_within
from socialscene_core.scene import Groups, People

DOUBTFUL_YAW = 1.0  # From this standard deviation, a facing does not tell front from back.

# Personal space is a Gaussian with these deviations, in metres, and it costs this at its peak.
_SIDE, _FRONT, _PERSONAL_COST = 0.55, 0.9, 6.0
_STRIDE_AHEAD = 1.0  # Seconds of walking by which the front grows.
_FASTEST = 2.5
_TAILS = 2.5  # In deviations, where the Gaussian is cut off.
_O_SPACE_COST, _O_SPACE_FADES = 10.0, 0.6
# Two people this near who are turned to each other may be talking, whatever the detector says.
_TALKING_RANGE, _TURNED_TO, _LINK_COST, _LINK_WIDTH = 3.0, np.radians(100), 12.0, 7
_MOST_DOUBT = 0.1  # The most of a person's position_stddev that is added to their size.


class SocialLayer:
    """Arrays over a grid.

    `cost` is in metres of detour for each metre driven. `to_people` is the distance to the nearest
    person who stands, and `to_groups` to the nearest group's hull; both are inf far from any.
    `hosts` marks those whom the robot is to join, who mind it behind them rather than in front.
    """

    def __init__(self, grid: Grid, groups: Groups, hosts: Bools | None = None) -> None:
        self.grid, people = grid, groups.people
        self.cost = np.zeros(grid.shape)
        self.to_people, self.to_groups = np.full((2, *grid.shape), np.inf)
        hosts = np.zeros(len(people), bool) if hosts is None else hosts
        standing, near = length(people.velocity) < WALKING_SPEED, grid.holds(people.xy, _FRONT)
        self._add_people(people.take(near), standing[near], hosts[near])
        # Someone in a group whose facing is in doubt is taken to face that group, and no other.
        linkable = (people.yaw_stddev < DOUBTFUL_YAW) | (groups.group_of < 0)
        self._add_links(people.take(near & standing & linkable))
        for members in (np.flatnonzero(hosts), *map(groups.members, range(len(groups)))):
            if len(rows := members[standing[members]]) > 1:
                self._add_o_space(people.xy[rows])

    def _add_people(self, people: People, standing: Bools, hosts: Bools) -> None:
        speed = np.minimum(length(people.velocity), _FASTEST)
        faces = people.yaw_stddev < DOUBTFUL_YAW
        yaw = np.where(faces, people.yaw, 0.0) + np.pi * hosts
        ahead = unit(np.where(standing, yaw, heading(people.velocity)))
        front = np.where(standing, np.where(faces, _FRONT, _SIDE), _FRONT + _STRIDE_AHEAD * speed)
        doubt = np.minimum(people.position_stddev, _MOST_DOUBT)
        for row, xy in enumerate(people.xy):
            tip = xy + ahead[row] * _TAILS * (front[row] - _SIDE)
            patch = self.grid.patch(np.array([xy, tip]), _TAILS * _SIDE + CELL)
            offsets = self.grid.centers[patch] - xy
            gaps, along = length(offsets), np.maximum(offsets @ ahead[row], 0)
            spread = (gaps**2 - along**2) / _SIDE**2 + (along / front[row]) ** 2
            bell = np.exp(-spread / 2) - np.exp(-(_TAILS**2) / 2)
            self.cost[patch] += _PERSONAL_COST * np.maximum(bell, 0)
            if standing[row]:
                self.to_people[patch] = np.minimum(self.to_people[patch], gaps - doubt[row])

    def _add_links(self, people: People) -> None:
        from scipy.ndimage import maximum_filter

        i, j = pairs_within(people.xy, _TALKING_RANGE)
        bearing = heading(people.xy[j] - people.xy[i])
        linked = _turned_to(people, i, bearing) & _turned_to(people, j, bearing + np.pi)
        steps = int(2 * _TALKING_RANGE / (_LINK_WIDTH * CELL)) + 2
        crossed = np.zeros(self.grid.shape, bool)
        crossed[
            self.grid.cells(sample_segments(people.xy[i[linked]], people.xy[j[linked]], steps))
        ] = True
        self.cost += _LINK_COST * maximum_filter(crossed, _LINK_WIDTH)

    def _add_o_space(self, corners: Floats) -> None:
        patch = self.grid.patch(corners, 2 * _O_SPACE_FADES)
        gaps = hull_distance(self.grid.centers[patch], corners)
        self.cost[patch] += _O_SPACE_COST * np.clip(1 - gaps / _O_SPACE_FADES, 0, 1)
        self.to_groups[patch] = np.minimum(self.to_groups[patch], gaps)


def _turned_to(people: People, rows: Ints, bearing: Floats) -> Bools:
    turned = np.cos(people.yaw[rows] - bearing) > np.cos(_TURNED_TO)
    return turned | (people.yaw_stddev[rows] >= DOUBTFUL_YAW)
