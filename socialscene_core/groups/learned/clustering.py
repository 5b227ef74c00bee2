"""From the chances that pairs are together to groups, and what says how sure each group is."""

import heapq
from collections import defaultdict

import numpy as np

from socialscene_core.common.geometry import Floats, Ints
from socialscene_core.groups.learned.graph import NeighborGraph

GROUP_CUES = 8


def link(graph: NeighborGraph, gains: Floats) -> Ints:
    """Average linkage: merge the best two clusters while their pairs' mean gain is positive.

    Gives each person's group, numbered from 0, or -1. Pairs outside the graph have no say.
    """
    roots = _components(graph.count, graph.ends[:, gains > 0])
    first, second = roots[graph.ends]
    inside = first == second
    disputed = np.zeros(graph.count, bool)
    disputed[first[inside & (gains <= 0)]] = True
    if disputed.any():
        pairs = inside & disputed[first]
        merges = _merges(graph.ends[:, pairs], gains[pairs])
        roots = np.where(disputed[roots], _components(graph.count, merges), roots)
    grouped = np.bincount(roots, minlength=graph.count) > 1
    return np.where(grouped, grouped.cumsum() - 1, -1)[roots]


def _components(count: int, ends: Ints) -> Ints:
    """For each person, the lowest row that the pairs connect them to."""
    parent = list(range(count))
    for a, b in zip(*ends.tolist(), strict=True):
        while a != parent[a]:
            a = parent[a]
        while b != parent[b]:
            b = parent[b]
        if a < b:
            parent[b] = a
        else:
            parent[a] = b
    for row in range(count):
        parent[row] = parent[parent[row]]
    return np.array(parent, np.intp)


def _merges(ends: Ints, gains: Floats) -> Ints:
    """The (2, merges) pairs of people whose clusters are merged."""
    links: dict[int, dict[int, tuple[float, int]]] = defaultdict(dict)
    queue, merges = [], []
    for a, b, gain in zip(*ends.tolist(), gains.tolist(), strict=True):
        links[a][b] = links[b][a] = (gain, 1)
        if gain > 0:
            queue.append((-gain, 1, a, b))
    heapq.heapify(queue)
    while queue:
        _, pairs, a, b = heapq.heappop(queue)
        if b not in links[a] or links[a][b][1] != pairs:
            continue  # One of the two has been merged since this was queued.
        merges.append((a, b))
        del links[a][b], links[b][a]
        for other, (total, pairs) in links.pop(b).items():
            del links[other][b]
            known_total, known_pairs = links[a].get(other, (0.0, 0))
            total, pairs = total + known_total, pairs + known_pairs
            links[a][other] = links[other][a] = (total, pairs)
            if total > 0:
                heapq.heappush(queue, (-total / pairs, pairs, a, other))
    return np.array(merges, np.intp).reshape(-1, 2).T


def group_cues(graph: NeighborGraph, chances: Floats, group_of: Ints) -> tuple[Floats, Floats]:
    """The (groups, GROUP_CUES) evidence that each group is exactly right, and everyone's strength.

    Someone's strength is their mean chance with their group, or their best with anyone.
    """
    groups = group_of[graph.ends]
    inside = (groups == groups[::-1]) & (groups >= 0)
    within, across = chances * inside, chances * ~inside
    mates = graph.total(inside)
    tie = graph.total(within) / np.maximum(mates, 1)
    pull = np.minimum(graph.total(across**4) ** 0.25, 1.0)
    doubt, spread = 1 - tie, graph.total(graph.distance * inside) / np.maximum(mates, 1)
    each = (np.ones(graph.count), doubt, doubt**4, pull, pull**4, graph.total(across), spread)
    sums = np.array([np.bincount(group_of + 1, values, 1)[1:] for values in each])
    size = sums[0]
    cues = [1 / size, *np.log(sums[1:6] + 1e-3), sums[1] / size, sums[6] / size]
    return np.array(cues).T, np.where(group_of >= 0, tie, pull)
