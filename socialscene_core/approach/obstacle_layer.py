"""The costmap layer for laser hits, which are kept while they are occluded or out of view."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.geometry import Floats, as_points
from socialscene_core.common.named_arrays import NamedArrays, concatenate
from socialscene_core.common.neighbors import nearest


@dataclass(frozen=True)
class _Parameters:
    voxel_size: float = 0.05  # m. Only the newest point in a square of this size is kept.
    max_age: float = 30.0  # s. A point that is not seen again for this long is deleted.
    clearing_distance: float = 0.15  # m. A point is deleted when beams pass it by this much.
    leg_radius: float = 0.45  # m. A point this close to a tracked person is their leg.


_PARAMS = _Parameters()


@dataclass
class _Obstacles(NamedArrays):
    """A row for each remembered laser hit."""

    xy: Floats  # (n, 2), m
    last_seen: Floats  # s


class ObstacleLayer:
    """Marks and clears obstacle points. Tracked people are left to the social layer."""

    def __init__(self) -> None:
        self._obstacles = _Obstacles(np.zeros((0, 2)), np.zeros(0))

    def update(self, world: WorldState) -> Floats:
        """The (n, 2) points of walls, furniture and people who are not tracked."""
        laser = world.laser
        if laser is None:
            return self._obstacles.xy
        old = self._obstacles
        not_cleared = laser.range_beyond(old.xy) < _PARAMS.clearing_distance
        recent = world.t - old.last_seen < _PARAMS.max_age
        hit_xy = laser.endpoints[laser.hits]
        hit_xy = hit_xy[np.isfinite(hit_xy[:, 0])]
        new = _Obstacles(hit_xy, np.full(len(hit_xy), world.t))
        obstacles = concatenate(new, old[not_cleared & recent])

        voxels = as_points(np.round(obstacles.xy / _PARAMS.voxel_size))
        _, rows = np.unique(voxels, return_index=True)
        if len(world.people):
            person_distance, _ = nearest(obstacles.xy[rows], world.people.xy)
            rows = rows[person_distance > _PARAMS.leg_radius]
        self._obstacles = obstacles[rows]
        return self._obstacles.xy
