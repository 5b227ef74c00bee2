"""Distances to segments and hulls, and the grid that plans are made on."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, Ints

CELL = 0.1


@dataclass(frozen=True)
class Grid:
    """Cells indexed [x, y], centred on multiples of `CELL` so that plans share them."""

    centers: Floats

    @classmethod
    def around(cls, points: Floats, margin: float) -> "Grid":
        low, high = (points.min(axis=0) - margin) / CELL, (points.max(axis=0) + margin) / CELL
        x, y = (np.arange(np.floor(a), b + 1) * CELL for a, b in zip(low, high, strict=True))
        return cls(np.stack(np.meshgrid(x, y, indexing="ij"), axis=-1))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.centers.shape[:2]

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        return self.centers[0, 0], self.centers[-1, -1]

    def cells(self, points: Floats) -> tuple[Ints, Ints]:
        """The index of the cell under each of (..., 2) points; a border cell for one outside."""
        steps = np.rint((points - self.centers[0, 0]) / CELL)
        x, y = (np.clip(steps[..., i], 0, self.shape[i] - 1).astype(np.intp) for i in (0, 1))
        return x, y

    def patch(self, points: Floats, margin: float) -> tuple[slice, slice]:
        """The cells within `margin` of the box round (n, 2) points."""
        low = (points.min(axis=0) - margin - self.centers[0, 0]) / CELL
        high = (points.max(axis=0) + margin - self.centers[0, 0]) / CELL + 1
        x, y = (slice(max(int(a), 0), max(int(b), 0)) for a, b in zip(low, high, strict=True))
        return x, y

    def holds(self, points: Floats, margin: float = 0.0) -> Bools:
        low, high = self.bounds
        return np.minimum(points - low, high - points).min(axis=-1) >= -margin
