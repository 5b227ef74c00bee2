"""Zhang and Hung's detector: dominant sets under a frustum of attention."""

import numpy as np

from socialscene_core.common.facing import facing_vectors
from socialscene_core.common.geometry import Points, as_points
from socialscene_core.groups.detector import Partition
from socialscene_core.groups.fading import kept_share
from socialscene_core.groups.spatial_f.dominant_sets import neighbourhoods, peel
from socialscene_core.groups.spatial_f.frustum import Frustum, PairGeometry
from socialscene_core.kalman import VELOCITY, Motion
from socialscene_core.roster import Roster
from socialscene_core.scene import People

# Seconds over which a facing is averaged.
_FACING_MEMORY = 1.0


def velocity_filter() -> Motion:
    """Suits people who stand and stroll, as a tracker sees them."""
    return Motion(agility=0.3, position_stddev=0.1)


class YawSmoother:
    """A running mean of each person's facing. One that jitters is trusted less."""

    def __init__(self) -> None:
        self._roster = Roster(patience=5 * _FACING_MEMORY)
        self._mean = np.zeros(0, complex)

    def reset(self) -> None:
        self._roster.reset()

    def update(self, people: People) -> Points:
        slots, absent = self._roster.update(people.ids, people.t)
        self._mean = self._roster.fitted(self._mean)
        kept = kept_share(absent, _FACING_MEMORY)
        self._mean[slots] = kept * self._mean[slots] + (1 - kept) * facing_vectors(people)
        return self._mean[slots]


class SpatialF:
    """Spatial-F with a venue's frustum, whose cells lie in `frame_id`; global-F without one."""

    def __init__(self, frustum: Frustum | None = None, frame_id: str = "") -> None:
        self.frustum, self.frame_id = frustum or Frustum(), frame_id
        self._facings = YawSmoother()
        self._motion = velocity_filter()

    def reset(self) -> None:
        self._facings.reset()
        self._motion.reset()

    def update(self, people: People, elapsed: float) -> Partition:
        """A person's strength is their best affinity, rescaled so that the least cohesion is ½."""
        rows = neighbourhoods(people.xy)
        place, facing = as_points(people.xy)[rows], self._facings.update(people)[rows]
        affinity = PairGeometry.of(place, facing, rows >= 0).affinity(self.frustum.at(place))
        least = self.frustum.min_cohesion
        set_of, cohesion = peel(affinity, least)

        graph, node = np.nonzero(set_of >= 0)
        sets = graph * rows.shape[1] + set_of[graph, node]
        _, first, numbers = np.unique(sets, return_index=True, return_inverse=True)
        group_of, strength = np.full(len(people), -1), np.zeros(len(people))
        group_of[rows[graph, node]] = numbers
        closest = affinity.max(axis=2, initial=0.0)[rows >= 0]
        strength[rows[rows >= 0]] = np.interp(closest, (0, least, 1), (0, 0.5, 1))
        velocity = self._motion.update(people)[:, VELOCITY]
        return Partition(group_of, strength, velocity, cohesion[graph, node][first])
