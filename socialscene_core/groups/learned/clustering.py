"""Forms groups from the probabilities that pairs are together."""

import heapq
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components

from socialscene_core.common.constants import WALKING_SPEED
from socialscene_core.common.geometry import Floats, Ints
from socialscene_core.groups.detector import renumber_groups, same_group
from socialscene_core.groups.learned.frame import FrameGraph
from socialscene_core.groups.learned.graph import NeighborGraph
from socialscene_core.groups.learned.history import PairHistory


@dataclass(frozen=True)
class _Parameters:
    threshold: float = 0.5  # The mean pair probability above which two clusters are merged.
    hysteresis: float = 0.15  # A pair must pass the threshold by this to change its last decision.
    hysteresis_time_constant: float = 3.0  # s. The hysteresis decays with the frame interval.
    # Added to the probability of a pair with unknown yaws. Without yaws, a ring can be the
    # likeliest grouping although none of its pairs reaches the threshold.
    unknown_yaw_bias: float = 0.08
    queue_alignment: float = 0.85  # Two in a queue have this component of facing along their axis.


_PARAMS = _Parameters()


def cluster_with_hysteresis(frame: FrameGraph, probability: Floats, history: PairHistory) -> Ints:
    """Each person's group, or -1. An uncertain pair keeps its decision, which `history` records."""
    edges = frame.graph.edges
    hysteresis = _PARAMS.hysteresis * np.exp(-frame.dt / _PARAMS.hysteresis_time_constant)
    certainty = frame.people.facing_certainty[edges]
    yaw_unknown = 1 - (certainty[0] + certainty[1]) / 2
    scores = (
        probability
        - _PARAMS.threshold
        + hysteresis * history.previous_decision
        + _PARAMS.unknown_yaw_bias * yaw_unknown
    )
    group_of = average_linkage(frame.graph, scores)
    history.previous_decision = np.where(same_group(group_of, edges), 1.0, -1.0)
    return group_of


def split_queue_pairs(frame: FrameGraph, group_of: Ints) -> Ints:
    """Remove the groups of two who stand one behind the other, and face the same way.

    The networks recognize only longer queues.
    """
    graph = frame.graph
    facing_along = (frame.people.usual_facing[graph.edges] * graph.axis[0].conj()).real
    is_aligned = (np.abs(facing_along) > _PARAMS.queue_alignment).all(axis=0)
    in_line = graph.edges[:, is_aligned & (facing_along[0] * facing_along[1] > 0)]
    if not in_line.size:
        return group_of
    is_standing = (np.abs(frame.people.velocity[in_line]) < WALKING_SPEED).all(axis=0)
    queued = in_line[0, is_standing & same_group(group_of, in_line)]
    # Groups are counted from 1 here, so that 0 holds the people who have none.
    sizes = np.bincount(group_of + 1)
    is_kept = np.ones(len(sizes), bool)
    is_kept[0] = False
    queues = group_of[queued] + 1
    is_kept[queues] = sizes[queues] > 2
    return renumber_groups(group_of + 1, is_kept)


def average_linkage(graph: NeighborGraph, scores: Floats) -> Ints:
    """Merge the two clusters whose pairs have the best mean score, while that is positive.

    Returns each person's group, from 0, or -1. Pairs that are not in the graph do not count.
    """
    is_link = scores > 0
    cluster_of = _components(graph.person_count, graph.edges[:, is_link])
    # A component whose pairs are all positive is one cluster. The others need merging in order.
    clusters = cluster_of[graph.edges]
    is_inside = clusters[0] == clusters[1]
    conflicts = clusters[0, is_inside & ~is_link]
    if len(conflicts):
        has_conflict = np.zeros(graph.person_count, bool)
        has_conflict[conflicts] = True
        in_conflict = is_inside & has_conflict[clusters[0]]
        for members in _merge_clusters(graph.edges[:, in_conflict], scores[in_conflict]):
            cluster_of[members] = min(members)
    return renumber_groups(cluster_of, np.bincount(cluster_of) > 1)


def _components(person_count: int, links: Ints) -> Ints:
    """For each person, the lowest row in their connected component. `links` are graph edges."""
    # In most frames everyone is linked to that row directly, which saves the slow call of SciPy.
    lowest = np.arange(person_count)
    np.minimum.at(lowest, links[1], links[0])
    if (lowest[links[0]] == lowest[links[1]]).all():
        return lowest
    row_starts = links[0].searchsorted(np.arange(person_count + 1))
    shape = (person_count, person_count)
    matrix = csr_matrix((np.ones(links.shape[1]), links[1].copy(), row_starts), shape=shape)
    _, component_of = connected_components(matrix, directed=False)
    _, lowest_rows = np.unique(component_of, return_index=True)
    return lowest_rows[component_of]


def _merge_clusters(edges: Ints, scores: Floats) -> list[list[int]]:
    """Average linkage on a sparse graph. Returns the people of each cluster."""
    # between[a][b] is the score sum and the number of the pairs between the clusters a and b.
    # A cluster is named after one of its people.
    between: dict[int, dict[int, tuple[float, int]]] = defaultdict(dict)
    queue = []  # Of (-mean score, number of pairs, a, b), so that the best comes first.
    for a, b, score in zip(*edges.tolist(), scores.tolist(), strict=True):
        between[a][b] = between[b][a] = (score, 1)
        if score > 0:
            queue.append((-score, 1, a, b))
    heapq.heapify(queue)

    members = {person: [person] for person in between}
    while queue:
        _, queued_count, a, b = heapq.heappop(queue)
        if b not in between[a] or between[a][b][1] != queued_count:
            continue  # One of the two clusters has been merged since this entry was queued.
        members[a] += members.pop(b)
        del between[a][b]
        del between[b][a]
        for other, (sum_with_b, count_with_b) in between.pop(b).items():
            del between[other][b]
            sum_with_a, count_with_a = between[a].get(other, (0.0, 0))
            score_sum = sum_with_b + sum_with_a
            count = count_with_b + count_with_a
            between[a][other] = between[other][a] = (score_sum, count)
            if score_sum > 0:
                heapq.heappush(queue, (-score_sum / count, count, a, other))
    return list(members.values())
