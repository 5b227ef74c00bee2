"""The floor about the robot and its group: the social field, the obstacles and the ways across."""

import numpy as np

from socialscene_core.approach.planner import DijkstraPlanner
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.shapes import CELL, Grid
from socialscene_core.approach.social_layer import SocialLayer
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

# Plans leave this much more room than the guard asks for, so that it seldom has to step in.
_PEOPLE_MARGIN = 0.06
_OBSTACLE_MARGIN = 0.045
_OBSTACLE_COST, _OBSTACLE_FADES = 6.0, 0.4
_VIEW_COST = 15.0
_INTRUSION_COST = 500.0  # For each metre by which a squeezing robot is too near someone.
_SHUT_IN_WITHIN = 2.0
_NO_NEARER = 0.001
# People look at a poster if the mean of their facings is this long and meets an obstacle this soon.
_SHARED_GAZE, _POSTER_RANGE = 0.2, 2.5
_OWN_LEGS = 0.4


class Costmap:
    """`hosts` marks whom to join. The grid reaches `margin` beyond them and the robot."""

    def __init__(
        self,
        situation: WorldState,
        obstacles: Floats,
        hosts: Bools,
        margin: float,
        settings: ApproachSettings,
    ) -> None:
        self._start, self._settings = situation.position, settings
        self._standing = situation.people.xy[length(situation.people.velocity) < WALKING_SPEED]
        self.grid = Grid.around(np.vstack([self._start, situation.people.xy[hosts]]), margin)
        self.field = SocialLayer(self.grid, situation.groups, hosts)
        mapped = [plan.obstacles(*self.grid.bounds) for plan in situation.floor_plans]
        self.to_obstacles = self._distances_to(np.vstack([obstacles, *mapped]))
        self._solid = (self.to_obstacles < CELL * 1.1) & (self.field.to_people > _OWN_LEGS)
        self._clear_of_obstacles = self.to_obstacles >= settings.robot_radius + _OBSTACLE_MARGIN
        self.allowed = (
            self._clear_of_obstacles
            & (self.field.to_people >= settings.keep_from_people() + _PEOPLE_MARGIN)
            & (self.field.to_groups >= settings.robot_radius)
        )

    def routes_to(self, points: Floats, views: list[Floats]) -> tuple[DijkstraPlanner, bool]:
        """The ways from the robot, and whether it must squeeze between people to reach a point.

        `views` are the corners of hulls that people look across.
        """
        nearness = 1 - (self.to_obstacles - self._settings.robot_radius) / _OBSTACLE_FADES
        cost = 1 + self.field.cost + _OBSTACLE_COST * np.clip(nearness, 0, 1) ** 2
        for corners in views:
            patch = self.grid.patch(corners, self._settings.robot_radius)
            gaps = hull_distance(self.grid.centers[patch], corners)
            cost[patch] += _VIEW_COST * (gaps < self._settings.robot_radius)
        routes = DijkstraPlanner(self.grid, np.where(self.allowed, cost, np.inf), self._start)
        roams = length(routes.reachable - self._start).max(initial=0) > _SHUT_IN_WITHIN
        if self._may_set_out(routes) and (roams or np.isfinite(routes.cost_to(points)).any()):
            return routes, False
        return DijkstraPlanner(self.grid, self._squeezed(cost), self._start), True

    def _may_set_out(self, routes: DijkstraPlanner) -> bool:
        """Whether the step to the routes' first cell brings the robot no nearer than it may be."""
        now = length(self._standing - self._start)
        nearest = segment_distance(self._standing, self._start, routes.first)
        least = np.minimum(now - _NO_NEARER, self._settings.keep_from_people() + _PEOPLE_MARGIN / 2)
        return bool((nearest >= least).all())

    def _squeezed(self, cost: Floats) -> Floats:
        """The cost for a robot that may pass close by the people round it."""
        keep, to_people = self._settings.keep_from_people(), self.field.to_people
        fits = to_people >= self._settings.keep_from_people(squeezing=True) + _PEOPLE_MARGIN / 2
        fits &= length(self.grid.centers - self._start) < _SHUT_IN_WITHIN + 2 * keep
        intruding = cost + _INTRUSION_COST * np.maximum(keep - to_people, 0)
        return np.where(self.allowed | (fits & self._clear_of_obstacles), intruding, np.inf)

    def walled_off(self, start: Floats, end: Floats) -> Bools:
        """Whether an obstacle lies on each of (n, 2) segments, of 2 m or less."""
        return self._solid[self.grid.cells(sample_segments(start, end, 20))].any(axis=-1)

    def poster(self, xy: Floats, gaze: Floats) -> Floats | None:
        """What people at `xy` look at, on a wall or furniture, given the mean of their facings."""
        if length(gaze) < _SHARED_GAZE:
            return None
        middle = xy.mean(axis=0)
        ray = sample_segments(middle, middle + gaze / length(gaze) * _POSTER_RANGE, 50)
        struck = self._solid[self.grid.cells(ray)]
        return ray[struck.argmax()] if struck.any() else None

    def _distances_to(self, points: Floats) -> Floats:
        from scipy.ndimage import distance_transform_edt

        free = np.ones(self.grid.shape, bool)
        free[self.grid.cells(points[self.grid.holds(points)])] = False
        return np.full(free.shape, np.inf) if free.all() else distance_transform_edt(free, CELL)
