"""Selects where the robot goes when it leaves a conversation, and plans the path there."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.approach.costmap import Costmap, with_unknown_if_needed
from socialscene_core.approach.poster_views import PosterViewFinder
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.social_layer import UNRELIABLE_YAW_STDDEV
from socialscene_core.approach.target_group import TargetGroup
from socialscene_core.approach.types import JoinError, Phase, Plan, ResultCode
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.geometry import Bools, Floats, Pose, heading, length, unit
from socialscene_core.common.neighbors import nearest


@dataclass(frozen=True)
class _Parameters:
    near_distance: float = 1.7  # m. The robot is with those who stand this close to its center.
    exit_distance: float = 2.0  # m, from an exit to them and to the rest of their groups.
    out_distance: float = 1.75  # m. A robot that is this far from them is out.
    arrival_radius: float = 0.25  # m. A robot that is out and this close to its exit stops.
    same_place_distance: float = 0.6  # m. Someone this close to a companion's place is that one.
    search_margin: float = 4.0  # m. The costmap extends this far around the robot and them.
    rear_depth: float = 0.9  # m. The path avoids a triangle this long behind everyone who stands.
    rear_half_angle: float = np.radians(45)  # rad, at that triangle's apex.
    standing_weight: float = 2.0  # m of path that equal standing on a cell of the same cost.
    neighbor_cost: float = 10.0  # For each m by which an exit is too close to other people.
    hysteresis: float = 3.0  # The cost by which another exit must be better than the current one.
    same_cell_distance: float = 1e-3  # m. A candidate this close is the current exit.


_PARAMS = _Parameters()


class ExitSelector:
    """Replans the way out from the robot's companions, who stand at (n, 2) `companion_xy`.

    Those places count until the end, so that turning the laser away from them changes nothing.
    """

    def __init__(self, companion_xy: Floats, settings: ApproachSettings) -> None:
        self._first_xy = companion_xy
        self._settings = settings
        self._view_finder = PosterViewFinder()
        self._exit: Pose | None = None

    @classmethod
    def if_needed(cls, world: WorldState, settings: ApproachSettings) -> "ExitSelector | None":
        """None if nobody stands near the robot."""
        near = length(world.people.xy - world.robot_xy) < _PARAMS.near_distance
        companions = _with_their_groups(world, near)
        return cls(world.people.xy[companions], settings) if companions.any() else None

    def update(self, world: WorldState) -> Plan:
        """The next plan. Raises a `JoinError` if there is no exit or no path."""
        distances, _ = nearest(world.people.xy, self._first_xy)
        companions = _with_their_groups(world, distances < _PARAMS.same_place_distance)
        companion_xy = np.vstack([self._first_xy, world.people.xy[companions]])
        is_out = length(companion_xy - world.robot_xy).min() > _PARAMS.out_distance
        if is_out and self._exit is not None:
            path = np.array([world.robot_xy, self._exit[:2]])
            if length(path[1] - path[0]) < _PARAMS.arrival_radius:
                # Any heading will do, so the robot only has to come to rest.
                return Plan(Phase.PLANNING, world.robot, path, meets_criteria=True)
        return with_unknown_if_needed(
            world, lambda avoids: self._search(world, companions, companion_xy, is_out, avoids)
        )

    def _search(
        self,
        world: WorldState,
        companions: Bools,
        companion_xy: Floats,
        is_out: bool,
        avoids_unknown: bool,
    ) -> Plan:
        costmap = Costmap(world, companions, _PARAMS.search_margin, self._settings, avoids_unknown)
        exits = costmap.grid.centers_where(costmap.free)
        exits = exits[nearest(exits, companion_xy)[0] >= _PARAMS.exit_distance]
        if not len(exits):
            reason = f"there is no free position {_PARAMS.exit_distance:g} m from the people"
            raise JoinError(ResultCode.NO_ROOM, reason)
        avoided = _rear_zones(world, costmap) + self._poster_views(world, companions, costmap)
        planner, escaping = costmap.plan_paths(exits, avoided, may_cross_groups=False)
        costs = planner.cost_to(exits) + _PARAMS.standing_weight * planner.cell_cost_at(exits)
        to_neighbor, _ = nearest(exits, world.people.xy[world.standing])
        costs += _PARAMS.neighbor_cost * np.maximum(_PARAMS.exit_distance - to_neighbor, 0)
        if self._exit is not None:
            is_current = length(exits - self._exit[:2]) < _PARAMS.same_cell_distance
            costs -= _PARAMS.hysteresis * is_current
            if is_out and np.isfinite(costs[is_current]).any():
                costs[~is_current] = np.inf  # Or it would flee from someone who follows it.
        if np.isinf(costs.min()):
            raise JoinError(ResultCode.BLOCKED, "no way out keeps clear of people and obstacles")
        x, y = exits[costs.argmin()]
        path = planner.path_to(np.array([x, y]))
        if self._exit is None or self._exit[:2] != (x, y):
            self._exit = Pose(float(x), float(y), float(heading(path[-1] - path[-2])))
        return Plan(Phase.DRIVING, self._exit, path, 1.0, escaping, avoids_unknown)

    def _poster_views(self, world: WorldState, companions: Bools, costmap: Costmap) -> list[Floats]:
        if not companions.any():
            return []
        nobody = np.zeros_like(companions)
        target = TargetGroup(world.groups, companions, nobody, nobody, world.robot_xy)
        return self._view_finder.update(target, costmap)


def _with_their_groups(world: WorldState, people: Bools) -> Bools:
    """Those of `people` who stand, and the standing members of their groups."""
    groups = world.groups
    result = people & world.standing
    for group_row in set(groups.group_of[result]):
        result[groups.members(group_row)] = True
    return result & world.standing


def _rear_zones(world: WorldState, costmap: Costmap) -> list[Floats]:
    """The (3, 2) corners of a triangle behind each person who stands and whose front is known."""
    people = world.people
    has_front = people.yaw_stddev < UNRELIABLE_YAW_STDDEV
    people = people.take(world.standing & has_front & costmap.grid.contains(people.xy))
    angles = np.pi + _PARAMS.rear_half_angle * np.array([-1, 1])
    return [
        np.vstack([xy, xy + _PARAMS.rear_depth * unit(yaw + angles)])
        for xy, yaw in zip(people.xy, people.yaw, strict=True)
    ]
