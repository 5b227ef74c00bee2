"""Distances to segments and hulls, and the grid that plans are made on."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.geometry import Bools, Floats, Ints, length, unit

CELL = 0.1

_COMPASS = unit(np.linspace(0, 2 * np.pi, 64, endpoint=False))


def segment_distance(points: Floats, start: Floats, end: Floats) -> Floats:
    """From points to segments; all three are (..., 2), and broadcast."""
    along, offset = end - start, points - start
    share = (offset * along).sum(axis=-1) / np.maximum((along**2).sum(axis=-1), 1e-12)
    return length(offset - np.clip(share, 0, 1)[..., None] * along)


def hull_distance(points: Floats, corners: Floats) -> Floats:
    """From (..., 2) points to the convex hull of (n, 2) corners: negative inside, never too large.

    It is the widest gap along any of 64 directions, which also serves for two corners or one.
    """
    extent = ((corners - corners[0]) @ _COMPASS.T).max(axis=0)
    return ((points - corners[0]) @ _COMPASS.T - extent).max(axis=-1)


def between(start: Floats, end: Floats, count: int) -> Floats:
    """`count` points along each of (..., 2) segments, as (..., count, 2)."""
    shares = np.linspace(0, 1, count)[:, None]
    return start[..., None, :] + shares * (end - start)[..., None, :]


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
