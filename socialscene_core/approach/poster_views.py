"""The areas between groups and the posters that they look at, which the robot should not block.

No sensor sees a poster. One is assumed where a group's mean facing meets a wall or furniture.
"""

from dataclasses import dataclass

import numpy as np

from socialscene_core.approach.costmap import Costmap
from socialscene_core.approach.member_evidence import GREETING_RANGE
from socialscene_core.approach.target_group import TargetGroup
from socialscene_core.common.facing import facing_vectors
from socialscene_core.common.geometry import Floats, as_xy, length, sample_segments, unit


@dataclass(frozen=True)
class _Parameters:
    min_mean_facing: float = 0.2  # Length of the mean facing vector of people who view a poster.
    max_poster_distance: float = 2.5  # m, from the centroid of the viewers.
    ray_samples: int = 50  # Points along that distance that are tested for an obstacle.
    max_group_distance: float = 6.0  # m. Groups farther from the target are ignored.
    facing_gain: float = 0.1  # The weight of each update in the target's smoothed mean facing.


_PARAMS = _Parameters()


class PosterViewFinder:
    """Finds the poster views of one target group and of the groups near it."""

    def __init__(self) -> None:
        self._target_facing: Floats | None = None

    def update(self, target: TargetGroup, costmap: Costmap) -> list[Floats]:
        """For each view, the (n, 2) positions of viewers and poster. It is their convex hull."""
        groups = target.groups
        facings = as_xy(facing_vectors(groups.people))
        views = [_poster_view(target.xy, self._smooth_target_facing(target), costmap)]
        nearby = length(groups.center - target.xy[0]) < _PARAMS.max_group_distance
        for group_row in np.flatnonzero(nearby):
            rows = groups.members(int(group_row))
            if len(rows) and not target.members[rows].any():
                mean_facing = facings[rows].mean(axis=0)
                views.append(_poster_view(groups.people.xy[rows], mean_facing, costmap))
        return [view for view in views if view is not None]

    def _smooth_target_facing(self, target: TargetGroup) -> Floats:
        """The mean facing vector of the members. It is held constant while the robot is close.

        Otherwise members who turn to the robot would seem to view a poster on the wall behind it.
        """
        mean_facing = unit(target.yaw).mean(axis=0)
        if self._target_facing is None:
            self._target_facing = mean_facing
        elif length(target.xy - target.robot_xy).min() > GREETING_RANGE:
            self._target_facing += _PARAMS.facing_gain * (mean_facing - self._target_facing)
        return self._target_facing


def _poster_view(viewer_xy: Floats, mean_facing: Floats, costmap: Costmap) -> Floats | None:
    """The viewers' positions followed by the poster's, or None if they face no obstacle."""
    if length(mean_facing) < _PARAMS.min_mean_facing:
        return None
    centroid = viewer_xy.mean(axis=0)
    ray_end = centroid + mean_facing / length(mean_facing) * _PARAMS.max_poster_distance
    ray = sample_segments(centroid, ray_end, _PARAMS.ray_samples)
    hits = costmap.is_structure(ray)
    return np.vstack([viewer_xy, ray[hits.argmax()]]) if hits.any() else None
