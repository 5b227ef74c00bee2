"""The costmap around the robot and its target: social costs, obstacles and maps combined."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.ndimage import binary_erosion, distance_transform_edt

from socialscene_core.approach.obstacle_layer import LEG_RADIUS
from socialscene_core.approach.obstacles import Obstacles
from socialscene_core.approach.planner import DijkstraPlanner
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.social_layer import RESOLUTION, SocialLayer
from socialscene_core.approach.types import JoinError, Plan
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.geometry import (
    Bools,
    Floats,
    heading,
    hull_distance,
    length,
    sample_segments,
    segment_distance,
    unit,
)
from socialscene_core.common.grid import Grid
from socialscene_core.common.neighbors import nearest


@dataclass(frozen=True)
class _Parameters:
    # Paths keep these margins beyond the minimum distances, so the collision monitor seldom acts.
    person_margin: float = 0.06  # m
    obstacle_margin: float = 0.04  # m
    hull_margin: float = 0.1  # m, so that the hull of a pair, which is a line, covers whole cells.
    area_margin: float = 0.1  # m
    tight_person_margin: float = 0.03  # m. It applies to the first step, and when escaping.

    inflation_cost: float = 6.0  # Where the robot's edge touches an obstacle.
    inflation_radius: float = 0.4  # m from the robot's edge, at which that cost reaches 0.
    unknown_cost: float = 5.0  # On an unknown cell of a map, if there is no way round.
    avoided_cost: float = 15.0  # In a zone to avoid, such as between a group and its poster.
    intrusion_cost: float = 500.0  # For each m by which an escaping robot is too close to a person.
    enclosed_radius: float = 2.0  # m. A robot that can reach no farther cell is enclosed.
    approach_tolerance: float = 0.001  # m. A step that closes less distance is not an approach.

    structure_distance: float = 1.1 * RESOLUTION  # m. It includes an obstacle's adjacent cells.
    leg_radius: float = 0.4  # m. An obstacle this close to a person is their legs, not a structure.
    segment_samples: int = 20  # One for each cell of a 2 m segment.


_PARAMS = _Parameters()


class Costmap:
    """The grid for one plan, which extends `margin` metres around the robot and the target.

    `target_members` is a mask of the world's people. `free` marks the cells where the robot's
    center may stop. Costs are relative: a metre of empty floor costs 1.
    """

    def __init__(
        self,
        world: WorldState,
        target_members: Bools,
        margin: float,
        settings: ApproachSettings,
        avoids_unknown: bool,
    ) -> None:
        people = world.people
        self._settings = settings
        self._start = world.robot_xy
        standing = world.standing
        self._standing_xy = people.xy[standing]
        robot_and_target = np.vstack([self._start, people.xy[target_members]])
        self.grid = Grid.around(robot_and_target, margin, RESOLUTION)
        self._social = SocialLayer(self.grid, world.groups, target_members)

        # Legs are lethal where someone stands, but their cost is left to the social layer.
        hits = world.laser_obstacles
        person_distances, person_rows = nearest(hits, people.xy)
        is_leg = person_distances < LEG_RADIUS
        walks = is_leg & ~np.append(standing, True)[person_rows]
        mapped = [layer.obstacles_in(self.grid) for layer in world.maps]
        unknown = [layer.unknown_in(self.grid) for layer in world.maps]
        self._unknown = _occupancy(self.grid, np.vstack([np.zeros((0, 2)), *unknown]))
        lethal = [hits[~walks], *mapped, *(unknown if avoids_unknown else [])]
        at_rest = replace(world, laser=None, remembered=hits[~walks])
        self._obstacles = Obstacles(at_rest, settings, avoids_unknown)

        occupied = _occupancy(self.grid, np.vstack([hits[~is_leg], *mapped]))
        self._obstacle_distance = _distance_field(self.grid, occupied)
        self._inflated_distance = self._obstacle_distance
        if avoids_unknown and self._unknown.any():
            self._inflated_distance = _distance_field(self.grid, occupied | self._unknown)
        at_obstacle = self._obstacle_distance < _PARAMS.structure_distance
        self._structure = at_obstacle & (self._social.person_distance > _PARAMS.leg_radius)

        min_obstacle_distance = settings.robot_radius + _PARAMS.obstacle_margin
        min_person_distance = settings.min_person_distance() + _PARAMS.person_margin
        self._clear_of_obstacles = _is_clear(self.grid, np.vstack(lethal), min_obstacle_distance)
        area = self._obstacles.area
        self._clear_of_obstacles &= area.allows(self.grid.centers, _PARAMS.area_margin)
        self._in_area = area.clearance(self.grid.centers) >= _PARAMS.area_margin
        self._passable = (
            self._clear_of_obstacles
            & (self._social.person_distance >= min_person_distance)
            & (self._social.group_distance >= settings.robot_radius)
        )
        self.free = self._passable & self._in_area

    def is_structure(self, points: Floats) -> Bools:
        """Whether each of (..., 2) points is on a wall or furniture."""
        return self._structure[self.grid.nearest_cells(points)]

    def crosses_structure(self, start: Floats, end: Floats) -> Bools:
        """Whether a wall or furniture lies on each of (n, 2) segments of at most 2 m."""
        samples = sample_segments(start, end, _PARAMS.segment_samples)
        return np.asarray(self.is_structure(samples).any(axis=-1))

    def extra_clearance(self, points: Floats) -> Floats:
        """How much closer to a person or an obstacle the robot may be than at (n, 2) points."""
        cells = self.grid.nearest_cells(points)
        return np.minimum(
            self._social.person_distance[cells] - self._settings.min_person_distance(),
            self._obstacle_distance[cells] - self._settings.robot_radius,
        )

    def plan_paths(
        self, goals: Floats, avoided: list[Floats], may_cross_groups: bool = True
    ) -> tuple[DijkstraPlanner, bool]:
        """The paths from the robot to all cells, and whether they are escape paths.

        The robot escapes between people if it is enclosed, or if it cannot reach a free cell
        without coming too close to someone. `goals` is (n, 2), and `avoided` has the corners of
        convex zones that have a high cost. An escape goes through a group's hull only if it
        `may_cross_groups`, or if the robot is inside one already.
        """
        cost = self._cost(avoided)
        usual_cost = np.where(self._passable, cost, np.inf)
        planner = DijkstraPlanner(self.grid, usual_cost, self._start, self._allows_step)
        if self._is_enclosed(planner, goals):
            allows_step = partial(self._allows_step, escaping=True)
            escape_cost = self._escape_cost(cost)
            in_hull = self._social.group_distance < _PARAMS.hull_margin
            if not (may_cross_groups or in_hull[self.grid.nearest_cells(self._start)]):
                escape_cost[in_hull] = np.inf
            return DijkstraPlanner(self.grid, escape_cost, self._start, allows_step), True
        return planner, False

    def _cost(self, avoided: list[Floats]) -> Floats:
        """The cost of each cell for a metre of path, whether the cell is free or not."""
        robot_radius = self._settings.robot_radius
        closeness = 1 - (self._inflated_distance - robot_radius) / _PARAMS.inflation_radius
        cost = 1 + self._social.cost + _PARAMS.inflation_cost * np.clip(closeness, 0, 1) ** 2
        cost += _PARAMS.unknown_cost * self._unknown
        cost += _PARAMS.avoided_cost * ~self._in_area
        for corners in avoided:
            window = self.grid.window(corners, robot_radius)
            in_zone = hull_distance(self.grid.centers[window], corners) < robot_radius
            cost[window] += _PARAMS.avoided_cost * in_zone
        return cost

    def _is_enclosed(self, planner: DijkstraPlanner, goals: Floats) -> bool:
        """Whether the robot can neither reach one of the goals nor get far from where it is."""
        if np.isfinite(planner.cost_to(goals)).any():
            return False
        farthest = length(planner.reachable - self._start).max(initial=0)
        return bool(farthest <= _PARAMS.enclosed_radius)

    def _allows_step(self, ends: Floats, escaping: bool = False) -> Bools:
        """Whether straight steps to (n, 2) ends keep clear of obstacles and of those who stand.

        A robot that is already too close to something must not get closer.
        """
        current = length(self._standing_xy - self._start)
        closest = segment_distance(self._standing_xy, self._start, ends[:, None])
        usual_limit = self._settings.min_person_distance(escaping) + _PARAMS.tight_person_margin
        limit = np.minimum(current - _PARAMS.approach_tolerance, usual_limit)
        steps = ends - self._start
        free_distances = self._obstacles.free_distance(unit(heading(steps)))
        return np.asarray((closest >= limit).all(axis=1) & (free_distances >= length(steps)))

    def _escape_cost(self, cost: Floats) -> Floats:
        """`cost` for a robot that may pass close to the people around it. It is inf if lethal."""
        person_distance = self._social.person_distance
        usual_limit = self._settings.min_person_distance()
        escape_limit = self._settings.min_person_distance(escaping=True)
        fits = person_distance >= escape_limit + _PARAMS.tight_person_margin
        escape_radius = _PARAMS.enclosed_radius + 2 * usual_limit
        near_robot = length(self.grid.centers - self._start) < escape_radius
        passable = self._passable | (fits & near_robot & self._clear_of_obstacles)
        intrusion = np.maximum(usual_limit - person_distance, 0)
        return np.where(passable, cost + _PARAMS.intrusion_cost * intrusion, np.inf)


def with_unknown_if_needed(world: WorldState, search: Callable[[bool], Plan]) -> Plan:
    """Plans through unknown cells of a map only if there is no way round them.

    `search` takes `avoids_unknown`, and raises a `JoinError` if it finds no plan.
    """
    try:
        return search(True)
    except JoinError:
        if not any((layer.map.cells < 0).any() for layer in world.maps):
            raise
        return search(False)


def _occupancy(grid: Grid, points: Floats) -> Bools:
    """The cells that hold one of (n, 2) points."""
    occupied = np.zeros(grid.shape, bool)
    occupied[grid.nearest_cells(points[grid.contains(points)])] = True
    return occupied


def _distance_field(grid: Grid, occupied: Bools) -> Floats:
    """The distance from each cell to the nearest occupied one, or inf."""
    if not occupied.any():
        return np.full(grid.shape, np.inf)
    # Transposed, so that ties are broken column by column, as they are in the planner.
    return distance_transform_edt(~occupied.T, grid.resolution).T


def _is_clear(grid: Grid, points: Floats, min_distance: float) -> Bools:
    """Whether each cell's center is at least a distance from all (n, 2) points.

    Where rounding the points to cells could change the answer, the distance is exact. So the
    planner and the collision monitor agree on where the robot fits.
    """
    occupied = _occupancy(grid, points)
    distances = _distance_field(grid, occupied)
    uncertain = np.abs(distances - min_distance) < grid.resolution / np.sqrt(2)
    outline = points[~binary_erosion(occupied, np.ones((3, 3)))[grid.nearest_cells(points)]]
    distances[uncertain], _ = nearest(grid.centers[uncertain], outline)
    return distances >= min_distance
