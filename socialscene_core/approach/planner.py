"""One plan: a place in a company, and the path to it."""

import math

import numpy as np

from socialscene_core.approach.hosts import WELCOME_RANGE, Company
from socialscene_core.approach.places import Places
from socialscene_core.approach.plans import Code, Phase, Plan, Setback
from socialscene_core.approach.routes import Routes
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.situation import Situation
from socialscene_core.approach.terrain import Terrain
from socialscene_core.geometry import Floats, length
from socialscene_core.groups.facings import facings
from socialscene_core.points import as_xy
from socialscene_core.scene import Pose

ARRIVED_WITHIN = 0.3
MAX_DISTANCE = 30.0
# How far round the robot and the group a way is sought: near by first, since that is quick.
_SEARCH_MARGINS = (4.0, 12.0)
_NEIGHBOURS_WITHIN = 6.0
_ANOTHER_PLACE, _SECOND_THOUGHTS = 0.6, 2.0  # Metres, and seconds.
_GAZE_GAIN = 0.1  # The share of the hosts' remembered gaze that each plan renews.


class Planner:
    """Plans for one company, again and again. It keeps to its place while that stays good."""

    def __init__(self, settings: ApproachSettings) -> None:
        self._settings = settings
        self._place: Pose | None = None
        self._gaze: Floats | None = None
        self._doubted_since = math.inf

    def update(self, situation: Situation, company: Company, obstacles: Floats) -> Plan:
        """Raises a `Setback` if there is no place, or no way to one."""
        here, places = situation.position, Places(company, self._settings)
        if length(company.xy - here).max() > MAX_DISTANCE:
            raise Setback(Code.BLOCKED, f"they are more than {MAX_DISTANCE:g} m away")
        if self._place is not None:
            # Those who make room for the robot must not send it off to a better place.
            spot = np.array(self._place[:2])
            if length(spot - here) < ARRIVED_WITHIN and places.presentable(here[None])[0]:
                return Plan(Phase.TURNING, places.facing_in(spot), np.array([here, spot]))
        for margin in _SEARCH_MARGINS:
            terrain = Terrain(situation, obstacles, company.members, margin, self._settings)
            points = places.free(terrain, self._views(company, terrain))
            routes, squeezing = terrain.routes()
            way = routes.total[terrain.grid.cells(points)]
            if (reached := np.isfinite(way)).any():
                best = places.best(points[reached], terrain, way[reached], self._place)
                self._place = self._choose(best, situation.t, terrain, routes)
                path = routes.path_to(np.array(self._place[:2]))
                return Plan(Phase.DRIVING, self._place, path, squeezing)
        raise Setback(Code.BLOCKED, "there is no way to them that keeps clear of people and things")

    def _choose(self, best: Pose, t: float, terrain: Terrain, routes: Routes) -> Pose:
        """The best place, but the old one until a far better one has stayed so for a while."""
        old = self._place
        if old is not None and math.dist(old[:2], best[:2]) > _ANOTHER_PLACE:
            self._doubted_since = min(self._doubted_since, t)
            within_reach = np.isfinite(routes.total[terrain.grid.cells(np.array(old[:2]))])
            if within_reach and t - self._doubted_since < _SECOND_THOUGHTS:
                return old
        self._doubted_since = math.inf
        return best

    def _views(self, company: Company, terrain: Terrain) -> list[Floats]:
        """The corners of the floor between each group about here and the poster that it faces."""
        groups, xy = company.groups, company.groups.people.xy
        gazes = as_xy(facings(groups.people))
        gaze = gazes[company.members].mean(axis=0)
        if self._gaze is None:
            self._gaze = gaze
        elif length(company.xy - company.robot).min() > WELCOME_RANGE:
            # Any nearer, and those who turn to the robot would seem to read the wall behind it.
            self._gaze += _GAZE_GAIN * (gaze - self._gaze)
        views = [(company.xy, terrain.poster(company.xy, self._gaze))]
        for group in np.flatnonzero(length(groups.center - company.xy[0]) < _NEIGHBOURS_WITHIN):
            rows = groups.members(int(group))
            if len(rows) and not company.members[rows].any():
                views.append((xy[rows], terrain.poster(xy[rows], gazes[rows].mean(axis=0))))
        return [np.vstack([viewers, poster]) for viewers, poster in views if poster is not None]
