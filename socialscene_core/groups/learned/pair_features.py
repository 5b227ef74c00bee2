"""The features of each pair that come from geometry and motion. Every round reads them.

Each is a length, a speed or a component in the pair's own axes, so none changes when the scene is
moved or rotated. The fields of the named tuples below are the features' names, in order.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Floats, Points
from socialscene_core.groups.learned.frame import STRIDE, FrameGraph
from socialscene_core.groups.learned.history import PairHistory, SceneStatistics, saturate
from socialscene_core.groups.learned.layout import PairFeatures, feature_names, stack_features


@dataclass(frozen=True)
class _Parameters:
    kernel_width: float = 1.0  # m. The crowd's density is a sum of exp(-(distance / width)²).
    max_density_between: float = 3.0  # people
    max_speed: float = 2.5  # m/s. Velocities are limited to this, so runners look like walkers.
    distance_softening: float = 0.1  # m. Added to a distance before a division or a logarithm.
    density_softening: float = 0.3  # people. Added to a density before a division.
    facing_softening: float = 1e-3  # Added to a product of facings' lengths before a division.
    right_angle_exponent: int = 32  # The sine of the angle between two facings is raised to this.
    unposed_facing_jitter: float = 0.03  # From this jitter on, a facing is surely not a posed one.
    min_frame_interval: float = 0.2  # s. The networks see a shorter interval as this.
    max_frame_interval: float = 5.0  # s. They see a longer one as this.
    distance_time_constants: tuple[float, float] = (3.0, 15.0)  # s, short and long.
    speed_time_constants: tuple[float, float] = (2.0, 10.0)  # s, short and long.


_PARAMS = _Parameters()

_SHORT = 0  # Indices into the time constants.
_LONG = 1
_DISTANCE_DECAY_RATES = 1 / np.array(_PARAMS.distance_time_constants)[:, None]
_SPEED_DECAY_RATES = 1 / np.array(_PARAMS.speed_time_constants)[:, None]


class _Vectors(NamedTuple):
    """Of each person. Each gives two features: along the axis to the other end, and across it."""

    facing: Points
    usual_facing: Points
    crowd_offset: Points  # m, to the kernel-weighted mean position of their neighbors.
    velocity: Points
    recent_velocity: Points


class _Scalars(NamedTuple):
    """Of each person. `PersonFeatures` describes the first six."""

    facing_certainty: Floats
    displacement: Floats
    dwell_time: Floats
    track_age: Floats
    position_jitter: Floats
    facing_jitter: Floats
    crowd_density: Floats  # people
    nearest_distance: Floats  # m
    usual_facing_length: Floats
    crowd_offset_length: Floats  # m
    speed: Floats  # m/s
    recent_speed: Floats  # m/s


class _EndFeatures(NamedTuple):
    """Of each end of each pair."""

    nearest_distance_ratio: Floats  # 0 to 1. Near 1 if the other end is their nearest neighbor.


class _SharedFeatures(NamedTuple):
    """Of each pair."""

    density_between: Floats  # people. The crowd's density midway between the two.
    facing_dot_product: Floats  # 1 if they face the same way, and -1 if opposite ways.
    log_frame_interval: Floats


class _SceneFeatures(NamedTuple):
    """Values of each person. The features are their running means over the whole scene."""

    scene_position_jitter: Floats
    scene_facing_jitter: Floats
    scene_facing_certainty: Floats
    scene_speed: Floats
    scene_crowd_density: Floats
    # The fraction of neighbors who face at an exact right angle to them. It is high where a tracker
    # reports only a few different yaws.
    scene_right_angle_fraction: Floats
    # Near 0 where facings carry no information, since people who stand together face each other.
    scene_facing_to_crowd: Floats


class _RelativeMotion(NamedTuple):
    """Of each pair. Short and long refer to the time constants of running means."""

    distance: Floats  # m
    log_distance: Floats
    focus_distance: Floats  # m, between the points that are a stride ahead of each.
    usual_focus_distance: Floats  # m. The same, for their usual facings.
    crowd_offset_difference: Floats  # m
    sqrt_relative_speed: Floats
    sqrt_recent_relative_speed: Floats
    distance_change_short: Floats  # m. The distance minus its running mean.
    distance_change_long: Floats
    abs_distance_change_short: Floats
    abs_distance_change_long: Floats
    sqrt_mean_relative_speed_short: Floats
    sqrt_mean_relative_speed_long: Floats
    pair_age: Floats  # 0 to 1. How long the two have been neighbors.


PAIR_FEATURES = feature_names(
    end_names=(
        *(f"{name}_along" for name in _Vectors._fields),
        *(f"{name}_across" for name in _Vectors._fields),
        *_Scalars._fields,
        *_EndFeatures._fields,
    ),
    shared_names=(*_SharedFeatures._fields, *_SceneFeatures._fields, *_RelativeMotion._fields),
)


class PairFeatureExtractor:
    """Computes `PAIR_FEATURES` for the frames of one stream."""

    def __init__(self, training: bool) -> None:
        self._training = training
        self._scene_statistics = SceneStatistics(len(_SceneFeatures._fields))

    def update(self, frame: FrameGraph, history: PairHistory) -> PairFeatures:
        """The features of the next frame. It also updates the pairs' `history`."""
        graph = frame.graph
        kernel = np.exp(-((graph.distance / _PARAMS.kernel_width) ** 2))
        kernel_matrix = graph.adjacency(kernel)
        density = kernel_matrix @ np.ones(graph.person_count)
        vectors = _vectors(frame, density, kernel_matrix @ frame.people.position)
        scalars = _scalars(frame, density, vectors)

        # (vectors, 2, pairs). The real part is along the pair's axis, and the imaginary across it.
        projected = np.array(vectors).take(graph.edges, axis=1) * graph.axis.conj()
        # The two ends have opposite axes, so the sum of their projections is a difference.
        differences = _Vectors(*(projected[:, 0] + projected[:, 1]))
        facing = projected[_Vectors._fields.index("facing")]
        relative_facing = -facing[0] * facing[1].conj()

        ratio = graph.nearest_distance[graph.edges] / (graph.distance + _PARAMS.distance_softening)
        ends = _EndFeatures(nearest_distance_ratio=np.minimum(ratio, 1))
        # For a Gaussian kernel k, Σ k(i, m) k(m, j) / √k(i, j) is a density at the pair's midpoint.
        density_between = graph.common_neighbors(kernel_matrix) / np.sqrt(kernel)
        interval = min(max(frame.interval, _PARAMS.min_frame_interval), _PARAMS.max_frame_interval)
        shared = _SharedFeatures(
            density_between=np.minimum(density_between, _PARAMS.max_density_between),
            facing_dot_product=relative_facing.real,
            log_frame_interval=np.full(len(kernel), np.log(interval)),
        )
        scene = _SceneFeatures(
            scene_position_jitter=scalars.position_jitter,
            scene_facing_jitter=scalars.facing_jitter,
            scene_facing_certainty=scalars.facing_certainty,
            scene_speed=scalars.speed,
            scene_crowd_density=density,
            scene_right_angle_fraction=self._right_angle_fraction(frame, relative_facing),
            scene_facing_to_crowd=(vectors.usual_facing * vectors.crowd_offset.conj()).real,
        )
        scene_means = self._scene_statistics.update(scene, frame.scenes, frame.dt)
        return stack_features(
            [projected.real, projected.imag, np.array(scalars).take(graph.edges, axis=1), ends],
            [*shared, *scene_means, *_relative_motion(frame, differences, history)],
        )

    def _right_angle_fraction(self, frame: FrameGraph, relative_facing: Points) -> Floats:
        sine = relative_facing.imag / (np.abs(relative_facing) + _PARAMS.facing_softening)
        fraction = frame.graph.mean_by_person(np.abs(sine) ** _PARAMS.right_angle_exponent)
        if not self._training:
            # Posed scenes have exact right angles too, and the training data has few such scenes.
            # They are recognized by facings that do not jitter.
            fraction *= np.minimum(frame.people.facing_jitter / _PARAMS.unposed_facing_jitter, 1)
        return fraction


def _vectors(frame: FrameGraph, density: Floats, weighted_positions: Points) -> _Vectors:
    """`weighted_positions` is the kernel-weighted sum of each person's neighbors' positions."""
    people = frame.people
    weighted_offsets = weighted_positions - density * people.position
    return _Vectors(
        facing=people.facing,
        usual_facing=people.usual_facing,
        crowd_offset=weighted_offsets / (density + _PARAMS.density_softening),
        velocity=_limit_speed(people.velocity),
        recent_velocity=_limit_speed(people.recent_velocity),
    )


def _limit_speed(velocity: Points) -> Points:
    return velocity * (_PARAMS.max_speed / np.maximum(np.abs(velocity), _PARAMS.max_speed))


def _scalars(frame: FrameGraph, density: Floats, vectors: _Vectors) -> _Scalars:
    people = frame.people
    return _Scalars(
        facing_certainty=people.facing_certainty,
        displacement=people.displacement,
        dwell_time=people.dwell_time,
        track_age=people.track_age,
        position_jitter=people.position_jitter,
        facing_jitter=people.facing_jitter,
        crowd_density=density,
        nearest_distance=frame.graph.nearest_distance,
        usual_facing_length=np.abs(vectors.usual_facing),
        crowd_offset_length=np.abs(vectors.crowd_offset),
        speed=np.abs(vectors.velocity),
        recent_speed=np.abs(vectors.recent_velocity),
    )


def _relative_motion(
    frame: FrameGraph, differences: _Vectors, history: PairHistory
) -> _RelativeMotion:
    """`differences` has the first end's vectors minus the second's, in the pair's axes."""
    distance = frame.graph.distance
    relative_speed = np.abs(differences.velocity)
    change = distance - history.distance.update(distance, frame.dt, _DISTANCE_DECAY_RATES)
    mean_speed = history.relative_speed.update(relative_speed, frame.dt, _SPEED_DECAY_RATES)
    return _RelativeMotion(
        distance=distance,
        log_distance=np.log(distance + _PARAMS.distance_softening),
        focus_distance=np.abs(STRIDE * differences.facing - distance),
        usual_focus_distance=np.abs(STRIDE * differences.usual_facing - distance),
        crowd_offset_difference=np.abs(differences.crowd_offset),
        sqrt_relative_speed=np.sqrt(relative_speed),
        sqrt_recent_relative_speed=np.sqrt(np.abs(differences.recent_velocity)),
        distance_change_short=change[_SHORT],
        distance_change_long=change[_LONG],
        abs_distance_change_short=np.abs(change[_SHORT]),
        abs_distance_change_long=np.abs(change[_LONG]),
        sqrt_mean_relative_speed_short=np.sqrt(mean_speed[_SHORT]),
        sqrt_mean_relative_speed_long=np.sqrt(mean_speed[_LONG]),
        pair_age=saturate(history.distance.weight[:, _LONG]),
    )
