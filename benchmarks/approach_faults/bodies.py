"""The true shapes of all that a robot must not touch: people, objects and areas of the floor."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from socialscene_core.common.geometry import Bools, Floats, length
from socialscene_core.common.named_arrays import NamedArrays

# The values of a map's cells.
FREE = 0
LETHAL = 100
UNKNOWN = -1

ABSENT = (1e3, 1e3)  # m. The position of a body that has not yet appeared.


@dataclass
class Bodies(NamedArrays):
    """A row for each body, which is a disc or a box with sides along the room's axes."""

    name: NDArray[np.str_]
    xy: Floats  # (n, 2), m
    half_size: Floats  # (n, 2), m. It is zero for a disc.
    radius: Floats  # m. It is zero for a box.
    reflects: Bools  # Whether laser beams end on it.
    map_value: NDArray[np.int8]  # FREE if no map shows it.

    @classmethod
    def one(
        cls,
        name: str,
        xy: ArrayLike,
        *,
        size: ArrayLike = (0.0, 0.0),
        radius: float = 0.0,
        reflects: bool = True,
        map_value: int = FREE,
    ) -> "Bodies":
        """A box of some `size`, or a disc of some `radius`."""
        return cls(
            name=np.array([name]),
            xy=np.array([xy], float),
            half_size=np.array([size], float) / 2,
            radius=np.array([radius], float),
            reflects=np.array([reflects]),
            map_value=np.array([map_value], np.int8),
        )

    def distances(self, points: Floats) -> Floats:
        """From (..., 2) points to each body's outline, as (..., n). It is negative inside."""
        outside = np.abs(points[..., None, :] - self.xy) - self.half_size  # For each axis.
        depth = np.minimum(np.maximum(outside[..., 0], outside[..., 1]), 0)
        return length(np.maximum(outside, 0)) + depth - self.radius

    @property
    def circles(self) -> Floats:
        """The discs, as rows of x, y and radius."""
        return np.column_stack([self.xy, self.radius])[self.radius > 0]

    @property
    def segments(self) -> Floats:
        """The sides of the boxes: (n, 2 ends, 2)."""
        signs = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
        corners = (self.xy[:, None] + signs * self.half_size[:, None])[self.radius == 0]
        return np.stack([corners, np.roll(corners, -1, axis=1)], axis=2).reshape(-1, 2, 2)
