"""One plan: a place in a company, and the path to it."""

import numpy as np

from socialscene_core.approach.field import DOUBTFUL_YAW
from socialscene_core.approach.hosts import WELCOME_RANGE, Company
from socialscene_core.approach.places import Places
from socialscene_core.approach.plans import Code, Phase, Plan, Setback
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.situation import Situation
from socialscene_core.approach.terrain import Terrain
from socialscene_core.geometry import Floats, length
from socialscene_core.scene import Pose

ARRIVED_WITHIN = 0.3
MAX_DISTANCE = 30.0
# How far round the robot and the group a way is sought: near by first, since that is quick.
_SEARCH_MARGINS = (4.0, 12.0)
_NEIGHBOURS_WITHIN = 6.0


class Planner:
    """Plans for one company, again and again. It keeps to its place while that stays good."""

    def __init__(self, settings: ApproachSettings) -> None:
        self._settings = settings
        self._place: Pose | None = None
        self._poster: Floats | None = None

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
                self._place = places.best(points[reached], terrain, way[reached], self._place)
                path = routes.path_to(np.array(self._place[:2]))
                return Plan(Phase.DRIVING, self._place, path, squeezing)
        raise Setback(Code.BLOCKED, "there is no way to them that keeps clear of people and things")

    def _views(self, company: Company, terrain: Terrain) -> list[Floats]:
        """The corners of the floor between each group about here and the poster that it faces."""
        groups, people = company.groups, company.groups.people
        yaw = np.where(people.yaw_stddev < DOUBTFUL_YAW, people.yaw, np.nan)
        # People who turn to a robot with a wall behind it have not begun to read a poster.
        if self._place is None or length(company.xy - company.robot).min() > WELCOME_RANGE:
            self._poster = terrain.poster(company.xy, yaw[company.members])
        views = [(company.xy, self._poster)]
        for group in np.flatnonzero(length(groups.center - company.xy[0]) < _NEIGHBOURS_WITHIN):
            rows = groups.members(int(group))
            if len(rows) and not company.members[rows].any():
                views.append((people.xy[rows], terrain.poster(people.xy[rows], yaw[rows])))
        return [np.vstack([xy, poster]) for xy, poster in views if poster is not None]
