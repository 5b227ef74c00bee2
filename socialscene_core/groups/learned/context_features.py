"""The features of each pair that come from the previous round's pair probabilities.

Those give each person a soft group: the person with weight 1, and each neighbor weighted by the
probability that the two are together. The features compare the soft groups of a pair's two ends.
The fields of the named tuples below are the features' names, in order.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from socialscene_core.common.geometry import Floats, Points
from socialscene_core.groups.learned.frame import STRIDE, FrameGraph
from socialscene_core.groups.learned.history import RunningMean, SceneStatistics, saturate
from socialscene_core.groups.learned.layout import PairFeatures, feature_names, stack_features


@dataclass(frozen=True)
class _Parameters:
    distance_softening: float = 0.1  # m. Added to a distance before a division.
    probability_softening: float = 0.01  # Added to both sides of the odds before the logarithm.
    max_spacing: float = 1.5  # m. A nearest neighbor who is further away counts as this.
    linked_exponent: int = 3  # The strongest link, raised to this, says if someone is in a group.
    # The probability has four running means: short, long, stationary short and stationary long.
    time_constants: tuple[float, ...] = (1.5, 20.0, 8.0, 60.0)  # s
    # The stationary ones also decay, by this factor times the two people's `decay_rate`.
    motion_decay_factors: tuple[float, ...] = (0.0, 0.0, 1.0, 0.3)


_PARAMS = _Parameters()

_DECAY_RATES = 1 / np.array(_PARAMS.time_constants)[:, None]
_MOTION_DECAY_FACTORS = np.array(_PARAMS.motion_decay_factors)[:, None]


class _SoftGroups(NamedTuple):
    """Each person's soft group."""

    size: Floats  # people
    center: Points  # m. The weighted mean of its members' positions.
    focus: Points  # m. The weighted mean of the points that are a stride ahead of its members.


class _GroupFeatures(NamedTuple):
    """Of each person."""

    log_group_size: Floats
    group_radius: Floats  # m, from the person to their soft group's center.
    facing_to_group: Floats  # The component of their usual facing towards that center.
    strongest_link: Floats  # 0 to 1. A smooth maximum of their pair probabilities.


class _EndFeatures(NamedTuple):
    """Of each end of each pair. The partner is the person at the other end."""

    usual_facing_to_partner_group: Floats  # The component towards that group's center.
    facing_to_partner_group: Floats
    partner_group_center_distance: Floats  # m
    partner_group_focus_distance: Floats  # m
    group_center_along: Floats  # m. The offset to their own group's center, in the pair's axes.
    group_center_across: Floats  # m
    shared_member_fraction: Floats  # How much of their own group is also in the partner's.
    unshared_members: Floats  # people in their own group, besides them, but not in the partner's.


class _SharedFeatures(NamedTuple):
    """Of each pair."""

    probability: Floats  # The previous round's.
    probability_logit: Floats
    log_shared_members: Floats
    group_center_distance: Floats  # m, between the two soft groups.
    group_focus_distance: Floats  # m
    mean_probability_short: Floats
    mean_probability_long: Floats
    stationary_mean_probability_short: Floats
    stationary_mean_probability_long: Floats
    stationary_time_short: Floats  # 0 to 1. How much observation is behind those two means.
    stationary_time_long: Floats


class _SceneFeatures(NamedTuple):
    """Values of each person. The features are their running means over the whole scene."""

    scene_log_group_size: Floats
    scene_group_radius: Floats
    scene_facing_to_group: Floats
    scene_strongest_link: Floats
    scene_member_spacing: Floats  # m to the nearest neighbor, weighted by the strongest link.
    scene_linked_fraction: Floats


CONTEXT_FEATURES = feature_names(
    end_names=(*_GroupFeatures._fields, *_EndFeatures._fields),
    shared_names=(*_SharedFeatures._fields, *_SceneFeatures._fields),
)


class ContextFeatureExtractor:
    """Computes `CONTEXT_FEATURES` from one round's results, for the frames of one stream."""

    def __init__(self) -> None:
        self._scene_statistics = SceneStatistics(len(_SceneFeatures._fields))

    def update(self, frame: FrameGraph, probability: Floats, history: RunningMean) -> PairFeatures:
        """The features for (pairs,) probabilities. It also updates their running means."""
        graph = frame.graph
        adjacency = graph.adjacency(probability)
        groups = _soft_groups(frame, adjacency)
        shared_members = graph.common_neighbors(adjacency)
        own = _group_features(frame, groups, probability)
        ends = _end_features(frame, groups, probability, shared_members)
        shared = _shared_features(frame, groups, probability, shared_members, history)

        spacing = np.minimum(graph.nearest_distance, _PARAMS.max_spacing)
        scene = _SceneFeatures(
            scene_log_group_size=own.log_group_size,
            scene_group_radius=own.group_radius,
            scene_facing_to_group=own.facing_to_group,
            scene_strongest_link=own.strongest_link,
            scene_member_spacing=own.strongest_link * spacing,
            scene_linked_fraction=own.strongest_link**_PARAMS.linked_exponent,
        )
        scene_means = self._scene_statistics.update(scene, frame.scenes, frame.dt)
        own_by_end = np.array(own).take(graph.edges, axis=1)
        return stack_features([own_by_end, ends], [*shared, *scene_means])


def _soft_groups(frame: FrameGraph, adjacency: Any) -> _SoftGroups:
    position = frame.people.position
    focus = position + STRIDE * frame.people.usual_facing
    values = np.array([np.ones(len(position)), position, focus]).T
    weight_sum, position_sum, focus_sum = (adjacency @ values + values).T
    size = weight_sum.real
    return _SoftGroups(size, position_sum / size, focus_sum / size)


def _group_features(frame: FrameGraph, groups: _SoftGroups, probability: Floats) -> _GroupFeatures:
    to_center = groups.center - frame.people.position
    radius = np.abs(to_center)
    inward_facing = (frame.people.usual_facing * to_center.conj()).real
    return _GroupFeatures(
        log_group_size=np.log(groups.size),
        group_radius=radius,
        facing_to_group=inward_facing / (radius + _PARAMS.distance_softening),
        strongest_link=frame.graph.smooth_max_by_person(probability),
    )


def _end_features(
    frame: FrameGraph, groups: _SoftGroups, probability: Floats, shared_members: Floats
) -> _EndFeatures:
    people = frame.people
    edges = frame.graph.edges
    position = people.position[edges]
    center = groups.center[edges]
    to_own_group = (center - position) * frame.graph.axis.conj()
    to_partner_group = center[::-1] - position
    partner_group_distance = np.abs(to_partner_group)
    size_without_partner = groups.size[edges] - probability

    softened_distance = partner_group_distance + _PARAMS.distance_softening
    conjugate = to_partner_group.conj()
    return _EndFeatures(
        usual_facing_to_partner_group=(
            (people.usual_facing[edges] * conjugate).real / softened_distance
        ),
        facing_to_partner_group=(people.facing[edges] * conjugate).real / softened_distance,
        partner_group_center_distance=partner_group_distance,
        partner_group_focus_distance=np.abs(groups.focus[edges][::-1] - position),
        group_center_along=to_own_group.real,
        group_center_across=to_own_group.imag,
        shared_member_fraction=(shared_members + probability) / size_without_partner,
        unshared_members=size_without_partner - 1 - shared_members,
    )


def _shared_features(
    frame: FrameGraph,
    groups: _SoftGroups,
    probability: Floats,
    shared_members: Floats,
    history: RunningMean,
) -> _SharedFeatures:
    first = frame.graph.edges[0]
    second = frame.graph.edges[1]
    motion_decay = frame.people.decay_rate[first] + frame.people.decay_rate[second]
    means = history.update(
        probability, frame.dt, _DECAY_RATES + _MOTION_DECAY_FACTORS * motion_decay
    )
    short, long, stationary_short, stationary_long = means
    _, _, time_short, time_long = saturate(history.weight.T)
    softening = _PARAMS.probability_softening
    return _SharedFeatures(
        probability=probability,
        probability_logit=np.log((probability + softening) / (1 + softening - probability)),
        log_shared_members=np.log1p(shared_members),
        group_center_distance=np.abs(groups.center[first] - groups.center[second]),
        group_focus_distance=np.abs(groups.focus[first] - groups.focus[second]),
        mean_probability_short=short,
        mean_probability_long=long,
        stationary_mean_probability_short=stationary_short,
        stationary_mean_probability_long=stationary_long,
        stationary_time_short=time_short,
        stationary_time_long=time_long,
    )
