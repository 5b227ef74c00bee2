"""Groups as the dominant sets of an affinity graph (Pavan and Pelillo; Zhang and Hung, 5.1).

The functions take a batch of small graphs, padded to one size: the parts of a large crowd, or the
frames of a training set.
"""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Floats, Ints
from socialscene_core.common.neighbors import nearest


@dataclass(frozen=True)
class _Parameters:
    max_graph_size: int = 32  # people. It keeps time and memory linear in the size of a crowd.
    neighbor_count: int = 6  # A crowd is split along the links to this many nearest neighbors.
    steps: int = 48  # Of the replicator dynamics.
    rescale_period: int = 4  # steps. Only ratios matter, so rescaling just keeps numbers in range.
    min_weight: float = 0.02  # Relative to the largest. A node with less is not in the set.
    tie_break: float = 1e-4  # Initial weights differ by this, to decide between two equal sets.


_PARAMS = _Parameters()

MAX_GRAPH_SIZE = _PARAMS.max_graph_size


def split_into_graphs(xy: Floats) -> Ints:
    """Rows of the (n, 2) `xy`, as (graphs, size) and padded with -1. Neighbors share a graph.

    People are linked, nearest first, unless that would make a graph too large. They are sorted by
    position first, so that the order in which they were listed has no effect.
    """
    order = np.lexsort(xy.T)
    if len(xy) <= MAX_GRAPH_SIZE:
        return order[None]
    distances, neighbors = nearest(xy[order], xy[order], _PARAMS.neighbor_count + 1)
    shortest_first = np.argsort(distances, axis=None, kind="stable")
    people, ranks = np.unravel_index(shortest_first, distances.shape)

    part_of = [[person] for person in range(len(xy))]
    for person, neighbor in zip(people.tolist(), neighbors[people, ranks].tolist(), strict=True):
        part = part_of[person]
        other_part = part_of[neighbor]
        if part is not other_part and len(part) + len(other_part) <= MAX_GRAPH_SIZE:
            part += other_part
            for moved in other_part:
                part_of[moved] = part

    parts = [part for person, part in enumerate(part_of) if part[0] == person]
    rows = np.full((len(parts), MAX_GRAPH_SIZE), -1)
    for graph, part in enumerate(parts):
        rows[graph, : len(part)] = order[part]
    return rows


def dominant_sets(affinity: Floats) -> Floats:
    """(graphs, size): 1 for the nodes of one dominant set in each graph, and 0 for the others.

    `affinity` is (graphs, size, size), and every graph has an edge. The replicator dynamics
    x ← x (A x) / xᵀA x converge to a local maximum of xᵀA x on the simplex. The set is its support.
    """
    size = affinity.shape[1]
    weights = 1 + _PARAMS.tie_break * np.arange(size, dtype=float)[:, None]
    for _ in range(_PARAMS.steps // _PARAMS.rescale_period):
        for _ in range(_PARAMS.rescale_period):
            weights = weights * (affinity @ weights)
        weights /= weights.max(axis=1, keepdims=True)
    return (weights[..., 0] > _PARAMS.min_weight).astype(float)


def peel_dominant_sets(affinity: Floats, min_cohesion: float) -> tuple[Ints, Floats]:
    """(graphs, size): each node's set, from 0 in its graph or -1, and that set's cohesion or 0.

    Each dominant set is removed before the next is sought. Its cohesion is the mean affinity of
    its pairs, and it counts if that reaches `min_cohesion`. Peeling stops when no pair does.
    """
    set_of = np.full(affinity.shape[:2], -1)
    cohesion = np.zeros(affinity.shape[:2])
    graphs = np.arange(len(affinity))
    for set_index in range(affinity.shape[1] // 2):
        is_unfinished = affinity.max(axis=(1, 2)) >= min_cohesion
        if not is_unfinished.any():
            break
        graphs = graphs[is_unfinished]
        affinity = affinity[is_unfinished]
        inside = dominant_sets(affinity)
        size = inside.sum(axis=1)
        affinity_sum = np.einsum("gi,gij,gj->g", inside, affinity, inside)
        mean_affinity = affinity_sum / np.maximum(size**2 - size, 1)
        graph, node = np.nonzero(inside * (mean_affinity >= min_cohesion)[:, None])
        set_of[graphs[graph], node] = set_index
        cohesion[graphs[graph], node] = mean_affinity[graph]
        outside = 1 - inside
        affinity *= outside[:, None] * outside[:, :, None]
    return set_of, cohesion
