"""The area that the robot stays within."""

import numpy as np

from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.area import depth_in_area
from socialscene_core.common.geometry import Bools, Floats
from socialscene_core.common.polygons import polygon_corners

_TOLERANCE = 1e-3  # m. A move along the edge is not a move outwards.
_SAMPLE_SPACING = 0.02  # m, between the points at which a line is tested.


class DriveArea:
    """The `drive_area` setting in the world frame. With none, the whole floor is inside.

    A robot that is outside, as after a correction of its localization, may drive back in.
    """

    def __init__(self, world: WorldState, settings: ApproachSettings) -> None:
        self._corners = world.world_from_area.points(polygon_corners(settings.drive_area))
        self._robot_xy = world.robot_xy
        self._robot_radius = settings.robot_radius

    def clearance(self, points: Floats) -> Floats:
        """From the edge of a robot at (..., 2) points to the area's edge. Negative is outside."""
        if not len(self._corners):
            return np.full(points.shape[:-1], np.inf)
        depths = depth_in_area(points.reshape(-1, 2), self._corners)
        return depths.reshape(points.shape[:-1]) - self._robot_radius

    def allows(self, points: Floats, margin: float = 0.0) -> Bools:
        """Whether (..., 2) points are inside by a margin, or no farther out than the robot is."""
        limit = min(margin, float(self.clearance(self._robot_xy)) - _TOLERANCE)
        return self.clearance(points) >= limit

    def free_distance(self, vectors: Floats, horizon: float) -> Floats:
        """How far the robot may move along each of (k, 2) unit vectors, up to `horizon`."""
        if self.clearance(self._robot_xy) > horizon:
            return np.full(len(vectors), horizon)
        distances = np.arange(0, horizon, _SAMPLE_SPACING)
        next_points = self._robot_xy + (distances[:, None] + _SAMPLE_SPACING) * vectors[:, None]
        return np.where(self.allows(next_points), horizon, distances).min(axis=1)
