"""The neighbor graph: the pairs of people who are near enough to be classified."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from socialscene_core.common.geometry import Floats, Ints, Points, as_xy
from socialscene_core.common.neighbors import nearest


@dataclass(frozen=True)
class _Parameters:
    max_distance: float = 3.0  # m. The far sides of a wider ring are linked through other members.
    max_neighbors: int = 11  # For each person. It keeps the graph's size linear in the crowd's.
    tolerance: float = 1e-6  # m. Distances that differ by less are equal.
    min_sparse_people: int = 90  # For fewer, dense matrices are faster than SciPy's calls.


_PARAMS = _Parameters()

# Among someone's sorted distances, column 0 is to themselves, and their neighbors come next.
_FIRST_EXCLUDED = _PARAMS.max_neighbors + 1


class NeighborGraph:
    """People are the nodes, and pairs of near neighbors are the edges.

    A (2, pairs) array has a value for each end of each pair, and `[::-1]` swaps the two ends.

    Attributes:
        edges: (2, pairs) rows of people, with the lower row first, and sorted by that row.
        distance: (pairs,) metres between the two.
        axis: (2, pairs) unit vectors from each end towards the other.
        nearest_distance: (people,) metres to the nearest other person, up to `max_distance`.
    """

    def __init__(self, position: Points) -> None:
        self.person_count = len(position)
        self._is_dense = self.person_count < _PARAMS.min_sparse_people
        find_pairs = _pairs_by_matrix if self._is_dense else _pairs_by_tree
        self.edges, self.nearest_distance = find_pairs(position)
        self._flat_edges = self.edges.ravel()

        end_positions = position[self.edges]
        offset = end_positions[::-1] - end_positions
        self.distance: Floats = np.abs(offset[0])
        self.axis: Points = offset / (self.distance + _PARAMS.tolerance)

    def sum_by_person(self, values: NDArray[Any]) -> NDArray[Any]:
        """For each person, the sum over their pairs of (pairs,) values."""
        return np.bincount(self._flat_edges, np.concatenate([values, values]), self.person_count)

    def mean_by_person(self, values: Floats) -> Floats:
        """For each person, the mean over their pairs of (pairs,) values; 0 if they have none."""
        degree = np.bincount(self._flat_edges, minlength=self.person_count)
        return self.sum_by_person(values) / np.maximum(degree, 1)

    def smooth_max_by_person(self, probability: Floats) -> Floats:
        """For each person, the 4-norm of their (pairs,) probabilities, limited to 1."""
        return np.minimum(self.sum_by_person(probability**4) ** 0.25, 1.0)

    def adjacency(self, weights: Floats) -> Any:
        """(pairs,) weights as a symmetric (people, people) matrix, dense or sparse."""
        shape = (self.person_count, self.person_count)
        if self._is_dense:
            matrix = np.zeros(shape)
            matrix[self.edges, self.edges[::-1]] = weights
            return matrix
        entries = (self._flat_edges, self.edges[::-1].ravel())
        return csr_matrix((np.tile(weights, 2), entries), shape=shape)

    def common_neighbors(self, adjacency: Any) -> Floats:
        """For each pair (i, j), the sum over all people k of adjacency[i, k] · adjacency[k, j]."""
        if not self.edges.size:  # For an empty index, SciPy returns a sparse matrix.
            return np.zeros(0)
        return np.asarray((adjacency @ adjacency)[self.edges[0], self.edges[1]]).ravel()


def _pairs_by_matrix(position: Points) -> tuple[Ints, Floats]:
    """The edges and the nearest distances of a small crowd."""
    distances = np.abs(position[:, None] - position)
    sorted_distances = np.sort(distances, axis=1)
    is_near = distances < _search_radius(sorted_distances)[:, None]
    edges = np.array(np.nonzero(is_near & is_near.T))
    nearest_distance = sorted_distances[:, 1:2].min(axis=1, initial=_PARAMS.max_distance)
    return edges.compress(edges[0] < edges[1], axis=1), nearest_distance


def _pairs_by_tree(position: Points) -> tuple[Ints, Floats]:
    """The edges and the nearest distances of a large crowd."""
    xy = as_xy(position)
    distances, neighbors = nearest(xy, xy, _FIRST_EXCLUDED + 1)
    radius = _search_radius(distances)
    is_near = distances < np.minimum(radius[:, None], radius[neighbors])
    is_pair = is_near & (np.arange(len(xy))[:, None] < neighbors)
    edges = np.array([is_pair.nonzero()[0], neighbors[is_pair]])
    return edges, np.minimum(distances[:, 1], _PARAMS.max_distance)


def _search_radius(sorted_distances: Floats) -> Floats:
    """For each person. Two people are a pair if each is within the other's radius.

    The radius ends just short of the nearest excluded neighbor. So neighbors who tie for the last
    place are all left out, and the order in which people are listed has no effect.
    """
    max_radius = _PARAMS.max_distance + _PARAMS.tolerance
    if sorted_distances.shape[1] <= _FIRST_EXCLUDED:
        return np.full(len(sorted_distances), max_radius)
    return np.minimum(sorted_distances[:, _FIRST_EXCLUDED] - _PARAMS.tolerance, max_radius)
