"""The costmap around the robot and its target: social costs, obstacles and maps combined."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import distance_transform_edt

from socialscene_core.approach.planner import DijkstraPlanner
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.social_layer import RESOLUTION, SocialLayer
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.constants import WALKING_SPEED
from socialscene_core.common.geometry import (
    Bools,
    Floats,
    hull_distance,
    length,
    sample_segments,
    segment_distance,
)
from socialscene_core.common.grid import Grid


@dataclass(frozen=True)
class _Parameters:
    # Paths keep these margins beyond the minimum distances, so the collision monitor seldom acts.
    person_margin: float = 0.06  # m
    obstacle_margin: float = 0.045  # m
    tight_person_margin: float = 0.03  # m. It applies to the first step, and when escaping.

    inflation_cost: float = 6.0  # Where the robot's edge touches an obstacle.
    inflation_radius: float = 0.4  # m from the robot's edge, at which that cost reaches 0.
    poster_view_cost: float = 15.0  # Between a group and its poster.
    intrusion_cost: float = 500.0  # For each m by which an escaping robot is too close to a person.
    enclosed_radius: float = 2.0  # m. A robot that can reach no farther cell is enclosed.
    approach_tolerance: float = 0.001  # m. A step that closes less distance is not an approach.

    structure_distance: float = 1.1 * RESOLUTION  # m. It includes an obstacle's adjacent cells.
    leg_radius: float = 0.4  # m. An obstacle this close to a person is their legs, not a structure.
    segment_samples: int = 20  # One for each cell of a 2 m segment.


_PARAMS = _Parameters()


class Costmap:
    """The grid for one plan, which extends `margin` metres around the robot and the target.

    `obstacles` is (n, 2), and `target_members` is a mask of the world's people. `free` marks the
    cells where the robot's center may be. Costs are relative: a metre of empty floor costs 1.
    """

    def __init__(
        self,
        world: WorldState,
        obstacles: Floats,
        target_members: Bools,
        margin: float,
        settings: ApproachSettings,
    ) -> None:
        people = world.people
        self._settings = settings
        self._start = world.robot_xy
        self._standing_xy = people.xy[length(people.velocity) < WALKING_SPEED]
        robot_and_target = np.vstack([self._start, people.xy[target_members]])
        self.grid = Grid.around(robot_and_target, margin, RESOLUTION)
        self._social = SocialLayer(self.grid, world.groups, target_members)

        mapped = [layer.obstacles_in(self.grid) for layer in world.maps]
        self._obstacle_distance = _distance_field(self.grid, np.vstack([obstacles, *mapped]))
        at_obstacle = self._obstacle_distance < _PARAMS.structure_distance
        self._structure = at_obstacle & (self._social.person_distance > _PARAMS.leg_radius)

        min_obstacle_distance = settings.robot_radius + _PARAMS.obstacle_margin
        min_person_distance = settings.min_person_distance() + _PARAMS.person_margin
        self._clear_of_obstacles = self._obstacle_distance >= min_obstacle_distance
        self.free = (
            self._clear_of_obstacles
            & (self._social.person_distance >= min_person_distance)
            & (self._social.group_distance >= settings.robot_radius)
        )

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

    def plan_paths(self, goals: Floats, poster_views: list[Floats]) -> tuple[DijkstraPlanner, bool]:
        """The paths from the robot to all cells, and whether they are escape paths.

        The robot escapes between people if it is enclosed, or if it cannot reach a free cell
        without coming too close to someone. `goals` is (n, 2).
        """
        cost = self._cost(poster_views)
        planner = DijkstraPlanner(self.grid, np.where(self.free, cost, np.inf), self._start)
        if self._is_enclosed(planner, goals) or not self._is_step_allowed(planner.first_cell_xy):
            return DijkstraPlanner(self.grid, self._escape_cost(cost), self._start), True
        return planner, False

    def _cost(self, poster_views: list[Floats]) -> Floats:
        """The cost of each cell for a metre of path, whether the cell is free or not."""
        robot_radius = self._settings.robot_radius
        closeness = 1 - (self._obstacle_distance - robot_radius) / _PARAMS.inflation_radius
        cost = 1 + self._social.cost + _PARAMS.inflation_cost * np.clip(closeness, 0, 1) ** 2
        for corners in poster_views:
            window = self.grid.window(corners, robot_radius)
            blocks_view = hull_distance(self.grid.centers[window], corners) < robot_radius
            cost[window] += _PARAMS.poster_view_cost * blocks_view
        return cost

    def _is_enclosed(self, planner: DijkstraPlanner, goals: Floats) -> bool:
        """Whether the robot can neither reach one of the goals nor get far from where it is."""
        if np.isfinite(planner.cost_to(goals)).any():
            return False
        farthest = length(planner.reachable - self._start).max(initial=0)
        return bool(farthest <= _PARAMS.enclosed_radius)

    def _is_step_allowed(self, end: Floats) -> bool:
        """Whether a straight step to `end` keeps its distance from everyone who stands.

        A robot that is already too close to someone must not get closer.
        """
        current = length(self._standing_xy - self._start)
        closest = segment_distance(self._standing_xy, self._start, end)
        usual_limit = self._settings.min_person_distance() + _PARAMS.tight_person_margin
        limit = np.minimum(current - _PARAMS.approach_tolerance, usual_limit)
        return bool((closest >= limit).all())

    def _escape_cost(self, cost: Floats) -> Floats:
        """`cost` for a robot that may pass close to the people around it. It is inf if lethal."""
        person_distance = self._social.person_distance
        usual_limit = self._settings.min_person_distance()
        escape_limit = self._settings.min_person_distance(escaping=True)
        fits = person_distance >= escape_limit + _PARAMS.tight_person_margin
        escape_radius = _PARAMS.enclosed_radius + 2 * usual_limit
        near_robot = length(self.grid.centers - self._start) < escape_radius
        passable = self.free | (fits & near_robot & self._clear_of_obstacles)
        intrusion = np.maximum(usual_limit - person_distance, 0)
        return np.where(passable, cost + _PARAMS.intrusion_cost * intrusion, np.inf)


def _distance_field(grid: Grid, points: Floats) -> Floats:
    """The distance from each cell to the nearest cell that holds one of (n, 2) points, or inf."""
    empty = np.ones(grid.shape, bool)
    empty[grid.nearest_cells(points[grid.contains(points)])] = False
    if empty.all():
        return np.full(grid.shape, np.inf)
    # Transposed, so that ties are broken column by column, as they are in the planner.
    return distance_transform_edt(empty.T, grid.resolution).T
