"""The pairs of people who are near enough to be judged, and sums over them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from socialscene_core.common.geometry import Floats, Ints, Points, as_xy

REACH = 3.0  # Metres. The far sides of a wider ring are linked through those between them.
MOST_NEIGHBOURS = 11
_SPARSE_FROM = 90  # People. Below this, dense matrices are faster.
_TIE = 1e-6


class NeighborGraph:
    """A graph whose size is linear in the crowd's, however tightly that is packed.

    `ends` is (2, pairs). An array of that shape has a value for each end of each pair, and
    `[::-1]` gives the other end's. `along` is the unit vector from each end to the other.
    """

    def __init__(self, at: Points) -> None:
        self.count = len(at)
        self.ends, self.nearest = (_dense if self.count < _SPARSE_FROM else _sparse)(at)
        self._flat_ends = self.ends.ravel()
        self.offset: Points = at[self.ends[::-1]] - at[self.ends]
        self.distance: Floats = np.abs(self.offset[0])
        self.along: Points = self.offset / (self.distance + _TIE)

    def total(self, values: NDArray[Any]) -> NDArray[Any]:
        """For each person, the sum of (2, pairs) values over their own ends."""
        return np.bincount(self._flat_ends, values.ravel(), self.count)

    def mean(self, values: Floats) -> Floats:
        """For each person, the mean over their pairs of a value for each pair; 0 if none."""
        degree = np.bincount(self._flat_ends, minlength=self.count)
        return self.total(np.array([values, values])) / np.maximum(degree, 1)

    def matrix(self, weights: Floats) -> Any:
        """A weight for each pair as a symmetric (people, people) matrix, dense or sparse."""
        if self.count < _SPARSE_FROM:
            matrix = np.zeros((self.count, self.count))
            matrix[self.ends, self.ends[::-1]] = weights
            return matrix
        from scipy.sparse import csr_matrix

        cells = (self._flat_ends, self.ends[::-1].ravel())
        return csr_matrix((np.tile(weights, 2), cells), shape=(self.count, self.count))

    def shared(self, matrix: Any) -> Floats:
        """For each pair i, j: the sum over third parties k of matrix[i, k] * matrix[k, j]."""
        if not self.ends.size:  # SciPy answers an empty index with a matrix.
            return np.zeros(0)
        return np.asarray((matrix @ matrix)[self.ends[0], self.ends[1]]).ravel()


def _horizon(distances: Floats) -> Floats:
    """How far each person's pairs reach. Ties are all left out, so that order cannot matter."""
    if distances.shape[1] <= MOST_NEIGHBOURS + 1:
        return np.full(len(distances), REACH + _TIE)
    return np.minimum(distances[:, MOST_NEIGHBOURS + 1] - _TIE, REACH + _TIE)


def _dense(at: Points) -> tuple[Ints, Floats]:
    distances = np.abs(at[:, None] - at)
    ranked = np.sort(distances, axis=1)
    near = distances < _horizon(ranked)[:, None]
    ends = np.array(np.nonzero(near & near.T))
    return ends[:, ends[0] < ends[1]], ranked[:, 1:2].min(axis=1, initial=REACH)


def _sparse(at: Points) -> tuple[Ints, Floats]:
    from scipy.spatial import cKDTree

    xy = as_xy(at)
    ranked, others = cKDTree(xy).query(xy, MOST_NEIGHBOURS + 2)
    horizon, rows = _horizon(ranked), np.arange(len(at))[:, None]
    near = (ranked < np.minimum(horizon[rows], horizon[others])) & (rows < others)
    return np.array([np.nonzero(near)[0], others[near]]), np.minimum(ranked[:, 1], REACH)
