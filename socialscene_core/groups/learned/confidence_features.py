"""The features from which a network estimates the probability that a group is exactly right."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from socialscene_core.common.geometry import Floats, Ints
from socialscene_core.groups.detector import same_group
from socialscene_core.groups.learned.graph import NeighborGraph

_LOG_OFFSET = 1e-3  # Added to a sum before its logarithm is taken.


class _Features(NamedTuple):
    """Of each group. A sum of fourth powers is dominated by the worst member.

    A member's weakness is 1 minus their mean pair probability within the group. Their outside link
    is a smooth maximum of their pair probabilities with everyone else.
    """

    inverse_size: Floats
    log_weakness_sum: Floats
    log_weakness_fourth_power_sum: Floats
    log_outside_link_sum: Floats
    log_outside_link_fourth_power_sum: Floats
    log_outside_probability_sum: Floats  # Over all pairs of a member and a non-member.
    mean_weakness: Floats
    mean_member_distance: Floats  # m


CONFIDENCE_FEATURES = _Features._fields


def confidence_features(
    graph: NeighborGraph, probability: Floats, group_of: Ints
) -> tuple[Floats, Floats]:
    """The (groups, features) of `CONFIDENCE_FEATURES`, and each person's `Partition.strength`.

    The strength is a member's mean pair probability within their group, and anyone else's best one.
    """
    is_inside = same_group(group_of, graph.edges)
    inside_count = np.maximum(graph.sum_by_person(is_inside), 1)
    inside_link = graph.sum_by_person(probability * is_inside) / inside_count
    member_distance = graph.sum_by_person(graph.distance * is_inside) / inside_count
    outside_probability = probability * ~is_inside
    outside_link = graph.smooth_max_by_person(outside_probability)
    weakness = 1 - inside_link
    bins = group_of + 1  # Bin 0 holds the people who have no group.

    def group_sum(values: Floats) -> NDArray[Any]:
        return np.bincount(bins, values, minlength=1)[1:]

    def log_sum(values: Floats) -> Floats:
        return np.log(group_sum(values) + _LOG_OFFSET)

    size = group_sum(np.ones(graph.person_count))
    features = _Features(
        inverse_size=1 / size,
        log_weakness_sum=log_sum(weakness),
        log_weakness_fourth_power_sum=log_sum(weakness**4),
        log_outside_link_sum=log_sum(outside_link),
        log_outside_link_fourth_power_sum=log_sum(outside_link**4),
        log_outside_probability_sum=log_sum(graph.sum_by_person(outside_probability)),
        mean_weakness=group_sum(weakness) / size,
        mean_member_distance=group_sum(member_distance) / size,
    )
    return np.array(features).T, np.where(group_of >= 0, inside_link, outside_link)
