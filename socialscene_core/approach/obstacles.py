"""How far the robot's disc can move in a straight line before it meets an obstacle."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.approach.drive_area import DriveArea
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.geometry import Bools, Floats, length, unit
from socialscene_core.common.neighbors import nearest

HORIZON = 2.0  # m. Nothing farther ahead is checked.


@dataclass(frozen=True)
class _Parameters:
    laser_margin: float = 0.03  # m, kept between the robot's edge and a laser hit.
    map_margin: float = 0.036  # m, kept from a mapped point. It is half the diagonal of its square.
    exit_distances: tuple[float, ...] = (0.1, 0.2, 0.3, 0.4)  # m, at which a way out is sought.
    exit_directions: int = 32
    exit_clearance: float = 0.07  # m, from the end of a way out to the nearest mapped point.
    exit_angle: float = np.radians(45)  # rad. The robot may leave this far off that way.


_PARAMS = _Parameters()
_EXIT_VECTORS = unit(np.linspace(0, 2 * np.pi, _PARAMS.exit_directions, endpoint=False))


class Obstacles:
    """The laser's hits and the mapped obstacles near the robot, relative to its center.

    The robot may always move away from what is too close. Unknown cells of a map are obstacles
    if it `avoids_unknown`, and so is the edge of its `area`.
    """

    def __init__(self, world: WorldState, settings: ApproachSettings, avoids_unknown: bool) -> None:
        self.area = DriveArea(world, settings)
        robot_radius = settings.robot_radius
        self._radius = robot_radius
        reach = HORIZON + robot_radius
        hits = world.laser_obstacles - world.robot_xy
        self._hits = hits[length(hits) < reach]
        mapped = [
            layer.occupied_near(world.robot_xy, reach, avoids_unknown) for layer in world.maps
        ]
        self._mapped = np.vstack([np.zeros((0, 2)), *mapped]) - world.robot_xy
        self._exit, self._behind_exit = _way_out(self._mapped, robot_radius)

    def free_distance(self, vectors: Floats) -> Floats:
        """Along each of (k, 2) unit vectors."""
        to_obstacles = np.minimum(self.to_hits(vectors), self.to_mapped(vectors))
        return np.minimum(to_obstacles, self.to_edge(vectors))

    def to_edge(self, vectors: Floats) -> Floats:
        return self.area.free_distance(vectors, HORIZON)

    def to_hits(self, vectors: Floats) -> Floats:
        return cast_rays(vectors, self._hits, self._radius + _PARAMS.laser_margin)

    def to_mapped(self, vectors: Floats) -> Floats:
        radius = self._radius + _PARAMS.map_margin
        distances = cast_rays(vectors, self._mapped, radius)
        leaving = vectors @ self._exit > np.cos(_PARAMS.exit_angle)
        if leaving.any():
            ahead = self._mapped[~self._behind_exit]
            distances[leaving] = cast_rays(vectors[leaving], ahead, radius)
        return distances


def cast_rays(vectors: Floats, centers: Floats, radius: float) -> Floats:
    """The distance from the origin along (k, 2) unit vectors to circles at (n, 2) centers.

    A ray meets a circle at along - sqrt(radius² - lateral²), where along and lateral are the
    center's coordinates relative to the ray. Circles whose center is behind the origin are ignored.
    """
    along = vectors @ centers.T
    lateral_squared = (centers**2).sum(axis=1) - along**2
    half_chord_squared = radius**2 - lateral_squared
    intersects = (along > 0) & (half_chord_squared > 0)
    distances = np.where(intersects, along - np.sqrt(np.abs(half_chord_squared)), HORIZON)
    return np.maximum(distances.min(axis=1, initial=HORIZON), 0)


def _way_out(mapped: Floats, robot_radius: float) -> tuple[Floats, Bools]:
    """The direction in which a robot that stands on mapped cells leaves them soonest.

    Also returns which of the (n, 2) points it leaves behind. The direction is zero if there is
    none, or if the robot is on no cell.
    """
    closest = length(mapped).min(initial=np.inf)
    if closest < robot_radius:
        for distance in _PARAMS.exit_distances:
            clearances, _ = nearest(distance * _EXIT_VECTORS, mapped)
            if clearances.max() > _PARAMS.exit_clearance:
                vector = _EXIT_VECTORS[clearances.argmax()]
                depth = distance if closest < _PARAMS.map_margin else 0.0
                return vector, mapped @ vector <= depth
    return np.zeros(2), np.zeros(len(mapped), bool)
