"""Groups as the dominant sets of an affinity graph (Pavan and Pelillo; Zhang and Hung, 5.1).

Everything here takes a batch of small graphs, padded to one size: the parts of a large crowd, or
the frames of a training set.
"""

import numpy as np

from socialscene_core.common.geometry import Floats, Ints

# The most people in one graph. It keeps time and memory linear in the size of a crowd.
NEIGHBOURHOOD = 32
_NEAREST = 6

_STEPS = 48
# The share of the population, relative to the largest, below which someone has died out.
_EXTINCT = 0.02
# Unequal starting shares decide between two sets that are exactly as good as each other.
_TIE_BREAK = 1e-4


def neighbourhoods(xy: Floats) -> Ints:
    """Rows of `xy`, (graphs, size) and padded with -1, that keep near neighbours together.

    People are linked, nearest first, unless that would make a neighbourhood too large. They are
    taken in order of position, so that the order in which they were listed decides nothing.
    """
    order = np.lexsort(xy.T)
    if len(xy) <= NEIGHBOURHOOD:
        return order[None]
    from scipy.spatial import cKDTree

    distance, nearest = cKDTree(xy[order]).query(xy[order], _NEAREST + 1)
    links = np.argsort(distance, axis=None, kind="stable")
    part_of = [[person] for person in range(len(xy))]
    for a, b in np.column_stack([links // (_NEAREST + 1), nearest.flat[links]]).tolist():
        ours, theirs = part_of[a], part_of[b]
        if ours is not theirs and len(ours) + len(theirs) <= NEIGHBOURHOOD:
            ours += theirs
            for person in theirs:
                part_of[person] = ours
    parts = [part for person, part in enumerate(part_of) if part[0] == person]
    rows = np.full((len(parts), NEIGHBOURHOOD), -1)
    for row, part in zip(rows, parts, strict=True):
        row[: len(part)] = order[part]
    return rows


def dominant_sets(affinity: Floats) -> Floats:
    """1 for the survivors of replicator dynamics, x <- x (Ax) / x'Ax, in each graph; else 0.

    `affinity` is (graphs, size, size), and every graph has an edge. The survivors are the support
    of a local maximum of x'Ax on the simplex.
    """
    size = affinity.shape[1]
    shares = 1 + _TIE_BREAK * np.arange(size, dtype=float)[:, None]
    for step in range(1, _STEPS + 1):
        shares = shares * (affinity @ shares)
        if step % 4 == 0:  # Only the ratios matter, so rescaling just keeps them in range.
            shares /= shares.max(axis=1, keepdims=True)
    return (shares[..., 0] > _EXTINCT).astype(float)


def peel(affinity: Floats, min_cohesion: float) -> tuple[Ints, Floats]:
    """Each node's set, numbered from 0 in its graph or -1, and that set's cohesion or 0.

    Each dominant set is removed before the next is sought. Its cohesion is the mean affinity of
    its pairs, and it counts if that reaches `min_cohesion`. Peeling stops when no pair does.
    """
    set_of, cohesion = np.full(affinity.shape[:2], -1), np.zeros(affinity.shape[:2])
    graphs = np.arange(len(affinity))
    for number in range(affinity.shape[1] // 2):
        unfinished = affinity.max(axis=(1, 2)) >= min_cohesion
        if not unfinished.any():
            break
        graphs, affinity = graphs[unfinished], affinity[unfinished]
        inside = dominant_sets(affinity)
        size = inside.sum(axis=1)
        mean = np.einsum("gi,gij,gj->g", inside, affinity, inside) / np.maximum(size**2 - size, 1)
        graph, node = np.nonzero(inside * (mean >= min_cohesion)[:, None])
        set_of[graphs[graph], node], cohesion[graphs[graph], node] = number, mean[graph]
        affinity *= (1 - inside[:, None]) * (1 - inside[:, :, None])
    return set_of, cohesion
