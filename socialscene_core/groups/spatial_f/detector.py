"""Zhang and Hung's detector: dominant sets under a frustum of attention."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.facing import facing_vectors
from socialscene_core.common.geometry import Points, as_points
from socialscene_core.common.kalman import VelocityEstimator
from socialscene_core.common.person_state import PersonState
from socialscene_core.common.running_mean import running_mean
from socialscene_core.groups.detector import Partition
from socialscene_core.groups.spatial_f.dominant_sets import peel_dominant_sets, split_into_graphs
from socialscene_core.groups.spatial_f.frustum import Frustum, PairGeometry
from socialscene_core.scene import People


@dataclass(frozen=True)
class _Parameters:
    facing_time_constant: float = 1.0  # s, of the running mean of a facing.
    facing_max_age: float = 5.0  # s. The mean facing of a hidden person is kept for this long.
    process_noise: float = 0.3  # m²/s³. It suits people who stand or walk slowly.
    position_stddev: float = 0.1  # m, of a typical tracker.


_PARAMS = _Parameters()


def make_velocity_estimator() -> VelocityEstimator:
    """The filter that gives spatial-F its velocities."""
    return VelocityEstimator(_PARAMS.process_noise, _PARAMS.position_stddev)


class YawSmoother:
    """A running mean of each person's facing vector. It is shorter for a yaw that jitters."""

    def __init__(self) -> None:
        self._mean = PersonState(_unknown_facings, _PARAMS.facing_max_age)

    def reset(self) -> None:
        self._mean.reset()

    def update(self, people: People) -> Points:
        dt = self._mean.begin_frame(people.ids, people.t)
        self._mean.rows = running_mean(
            self._mean.rows, facing_vectors(people), dt, _PARAMS.facing_time_constant
        )
        return self._mean.rows


def _unknown_facings(count: int) -> Points:
    return np.zeros(count, complex)


class SpatialF:
    """Spatial-F with a venue's frustum, whose cells lie in `frame_id`; global-F without one."""

    def __init__(self, frustum: Frustum | None = None, frame_id: str = "") -> None:
        self.frustum = frustum or Frustum()
        self.frame_id = frame_id
        self._yaw_smoother = YawSmoother()
        self._velocity_estimator = make_velocity_estimator()

    def reset(self) -> None:
        self._yaw_smoother.reset()
        self._velocity_estimator.reset()

    def update(self, people: People, elapsed: float) -> Partition:
        """A person's strength is their best affinity, rescaled so that `min_cohesion` gives 0.5."""
        rows = split_into_graphs(people.xy)
        is_present = rows >= 0
        position = as_points(people.xy)[rows]
        facing = self._yaw_smoother.update(people)[rows]
        pairs = PairGeometry.of(position, facing, is_present)
        affinity = pairs.affinity(self.frustum.sigmas_at(position))
        min_cohesion = self.frustum.min_cohesion
        set_of, cohesion = peel_dominant_sets(affinity, min_cohesion)

        # Number the sets of all the graphs consecutively.
        graph, node = np.nonzero(set_of >= 0)
        set_counts = set_of.max(axis=1, initial=-1) + 1
        sets = (set_counts.cumsum() - set_counts)[graph] + set_of[graph, node]
        _, first_members, groups = np.unique(sets, return_index=True, return_inverse=True)
        group_of = np.full(len(people), -1)
        group_of[rows[graph, node]] = groups
        confidence = cohesion[graph, node][first_members]

        best_affinity = affinity.max(axis=2, initial=0.0)[is_present]
        strength = np.zeros(len(people))
        strength[rows[is_present]] = np.interp(best_affinity, (0, min_cohesion, 1), (0, 0.5, 1))
        velocity = self._velocity_estimator.update(people).velocity
        return Partition(group_of, strength, velocity, confidence)
