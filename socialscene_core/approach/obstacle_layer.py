"""What the laser has struck, remembered for as long as it is hidden or behind the robot."""

import numpy as np

from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.geometry import Floats

_GRAIN = 0.05
_REMEMBERED_FOR = 30.0
_SEEN_THROUGH = 0.15  # A beam that goes this much farther shows that the obstacle has gone.
_LEG_REACH = 0.45  # What is this near a tracked person is their legs, which the planner knows of.


class ObstacleLayer:
    def __init__(self) -> None:
        self._points, self._seen = np.zeros((0, 2)), np.zeros(0)

    def update(self, situation: WorldState) -> Floats:
        """The (n, 2) points of walls, furniture and whoever is not tracked."""
        from scipy.spatial import cKDTree

        if (sweep := situation.sweep) is None:
            return self._points
        kept = sweep.room_beyond(self._points) < _SEEN_THROUGH
        kept &= situation.t - self._seen < _REMEMBERED_FOR
        fresh = sweep.ends[sweep.struck]
        fresh = fresh[np.isfinite(fresh[:, 0])]
        points = np.vstack([fresh, self._points[kept]])
        seen = np.concatenate([np.full(len(fresh), situation.t), self._seen[kept]])
        _, rows = np.unique(np.round(points / _GRAIN) @ (1, 1j), return_index=True)
        if len(situation.people):
            gaps, _ = cKDTree(situation.people.xy).query(points[rows])
            rows = rows[gaps > _LEG_REACH]
        self._points, self._seen = points[rows], seen[rows]
        return self._points
