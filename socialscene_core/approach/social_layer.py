"""The costmap layer for people: personal spaces, o-spaces and possible conversations."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter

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
from socialscene_core.common.grid import Grid
from socialscene_core.common.neighbors import pairs_within
from socialscene_core.scene import Groups, People

RESOLUTION = 0.1  # m. The cell size of the grids on which costs are computed.
UNRELIABLE_YAW_STDDEV = 1.0  # rad. A yaw with at least this noise does not tell front from back.


@dataclass(frozen=True)
class _Parameters:
    personal_cost: float = 6.0  # At the peak of the Gaussian around a person.
    side_stddev: float = 0.55  # m, of that Gaussian, to the sides and the rear.
    front_stddev: float = 0.9  # m, of that Gaussian, to the front.
    walking_horizon: float = 1.0  # s. `front_stddev` grows by the distance walked in this time.
    max_walking_speed: float = 2.5  # m/s. A higher speed adds no more.
    cutoff: float = 2.5  # standard deviations. The cost is 0 beyond this.
    max_position_stddev: float = 0.1  # m. A person's radius grows by their noise, up to this.

    o_space_cost: float = 10.0  # In the convex hull of a group.
    o_space_ramp: float = 0.6  # m outside the hull, at which that cost reaches 0.

    # Two people who face each other may be talking, even if the detector finds no group.
    conversation_cost: float = 12.0  # In the strip between them.
    conversation_range: float = 3.0  # m. Their maximum distance.
    conversation_angle: float = np.radians(100)  # rad, from each one's yaw to the other person.
    conversation_width: int = 7  # cells. The width of the strip.


_PARAMS = _Parameters()


class SocialLayer:
    """Three arrays on a grid. Both distances are inf far from everyone.

    `cost` is the length of detour that is worth one metre of path through the cell.
    `person_distance` is to the nearest standing person, in metres.
    `group_distance` is to the convex hull of the nearest group, in metres, and negative inside.

    `target_members` marks the people whom the robot is to join. Their personal space is longer at
    the rear than at the front, so that the robot approaches where they can see it.
    """

    def __init__(self, grid: Grid, groups: Groups, target_members: Bools | None = None) -> None:
        self._grid = grid
        self.cost = np.zeros(grid.shape)
        self.person_distance = np.full(grid.shape, np.inf)
        self.group_distance = np.full(grid.shape, np.inf)

        people = groups.people
        if target_members is None:
            target_members = np.zeros(len(people), bool)
        standing = length(people.velocity) < WALKING_SPEED
        on_grid = grid.contains(people.xy, margin=_PARAMS.front_stddev)
        self._add_personal_spaces(people.take(on_grid), standing[on_grid], target_members[on_grid])
        # Someone in a group whose yaw is unreliable is assumed to face only that group.
        may_talk = (people.yaw_stddev < UNRELIABLE_YAW_STDDEV) | (groups.group_of < 0)
        self._add_conversations(people.take(on_grid & standing & may_talk))
        for members in (np.flatnonzero(target_members), *map(groups.members, range(len(groups)))):
            standing_members = members[standing[members]]
            if len(standing_members) > 1:
                self._add_o_space(people.xy[standing_members])

    def _add_personal_spaces(self, people: People, standing: Bools, is_target: Bools) -> None:
        """Adds personal_cost · max(exp(-d² / 2) - exp(-cutoff² / 2), 0) around each person.

        d is the Mahalanobis distance, with a longer standard deviation on one side: the direction
        of walking, or the front of someone who stands, or the rear of a target member.
        """
        side_stddev = _PARAMS.side_stddev
        has_yaw = people.yaw_stddev < UNRELIABLE_YAW_STDDEV
        standing_angle = np.where(has_yaw, people.yaw, 0.0) + np.pi * is_target
        long_axis = unit(np.where(standing, standing_angle, heading(people.velocity)))
        speed = np.minimum(length(people.velocity), _PARAMS.max_walking_speed)
        standing_stddev = np.where(has_yaw, _PARAMS.front_stddev, side_stddev)
        walking_stddev = _PARAMS.front_stddev + _PARAMS.walking_horizon * speed
        long_stddev = np.where(standing, standing_stddev, walking_stddev)
        position_noise = np.minimum(people.position_stddev, _PARAMS.max_position_stddev)
        value_at_cutoff = np.exp(-(_PARAMS.cutoff**2) / 2)
        window_margin = _PARAMS.cutoff * side_stddev + self._grid.resolution

        for row, xy in enumerate(people.xy):
            far_end = xy + long_axis[row] * _PARAMS.cutoff * (long_stddev[row] - side_stddev)
            window = self._grid.window(np.array([xy, far_end]), window_margin)
            offsets = self._grid.centers[window] - xy
            distances = length(offsets)
            along = np.maximum(offsets @ long_axis[row], 0)
            d_squared = (distances**2 - along**2) / side_stddev**2 + (along / long_stddev[row]) ** 2
            gaussian = np.exp(-d_squared / 2) - value_at_cutoff
            self.cost[window] += _PARAMS.personal_cost * np.maximum(gaussian, 0)
            if standing[row]:
                distances -= position_noise[row]
                self.person_distance[window] = np.minimum(self.person_distance[window], distances)

    def _add_conversations(self, people: People) -> None:
        """Adds a strip of cost between each two people who are close and face each other."""
        first, second = pairs_within(people.xy, _PARAMS.conversation_range)
        bearing = heading(people.xy[second] - people.xy[first])
        talking = _may_face(people, first, bearing) & _may_face(people, second, bearing + np.pi)
        # Points at most half a strip's width apart are marked, and then dilated into the strip.
        width = _PARAMS.conversation_width * self._grid.resolution
        sample_count = int(2 * _PARAMS.conversation_range / width) + 2
        lines = sample_segments(people.xy[first[talking]], people.xy[second[talking]], sample_count)
        marked = np.zeros(self._grid.shape, bool)
        marked[self._grid.nearest_cells(lines)] = True
        self.cost += _PARAMS.conversation_cost * maximum_filter(marked, _PARAMS.conversation_width)

    def _add_o_space(self, member_xy: Floats) -> None:
        window = self._grid.window(member_xy, 2 * _PARAMS.o_space_ramp)
        distances = hull_distance(self._grid.centers[window], member_xy)
        ramp = np.clip(1 - distances / _PARAMS.o_space_ramp, 0, 1)
        self.cost[window] += _PARAMS.o_space_cost * ramp
        self.group_distance[window] = np.minimum(self.group_distance[window], distances)


def _may_face(people: People, rows: Ints, bearing: Floats) -> Bools:
    """Whether each of those people faces a bearing, or has an unreliable yaw."""
    faces = np.cos(people.yaw[rows] - bearing) > np.cos(_PARAMS.conversation_angle)
    return faces | (people.yaw_stddev[rows] >= UNRELIABLE_YAW_STDDEV)
