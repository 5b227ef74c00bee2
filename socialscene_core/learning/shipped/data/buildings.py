"""Random buildings as a laser at shin height sees them, to fit the leg detector on.

Shapes are drawn as complex numbers, x + iy. The laser starts near the origin.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from socialscene_core.common.geometry import Floats, Points, as_points, as_xy

_SQUARE = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j, 1 + 1j]) / 2


class Building:
    """Walls with doors and recesses, and furniture: `segments` (n, 2, 2) and `circles` (m, 3)."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._lines: list[Points] = []
        self._posts: list[tuple[complex, float]] = []
        self.size = complex(rng.uniform(5, 22), self._spread(1.8, 20))
        corners = _stretched(_SQUARE, self.size)
        outdoors = rng.random() < 0.15
        for start, end in pairwise(corners):
            if rng.random() > (0.7 if outdoors else 0.05):
                self._wall(start, end)
        pieces: list[Callable[[complex, complex], None]] = [
            self._box, self._chair, self._table, self._post, self._round, self._row, self._heap,
            self._partition,
        ]  # fmt: skip
        tastes = rng.dirichlet([3, 2, 1.5, 0.8, 1, 0.4, 3, 1])
        density = max(rng.uniform(-0.25, 0.9), 0) ** 2
        for _ in range(int(self.size.real * self.size.imag * density)):
            pieces[rng.choice(len(pieces), p=tastes)](*self._spot())
        ends = [np.stack([line[:-1], line[1:]], axis=1) for line in self._lines]
        self.segments = as_xy(np.concatenate([np.zeros((0, 2), complex), *ends]))
        self.circles = np.array([(c.real, c.imag, r) for c, r in self._posts]).reshape(-1, 3)

    def _spread(self, least: float, most: float) -> float:
        """A size that is as likely to be small as large, in proportion."""
        return float(least * (most / least) ** self._rng.random())

    def _spot(self) -> tuple[complex, complex]:
        """A place and a direction. Half of all furniture stands along a wall."""
        rng = self._rng
        x, y = rng.uniform(-0.5, 0.5, 2)
        if rng.random() < 0.5:
            return complex(x * self.size.real, y * self.size.imag), np.exp(7j * rng.random())
        inset = np.sign(y) * (self.size.imag / 2 - rng.uniform(0.05, 0.6))
        return complex(x * self.size.real, inset), np.exp(1j * rng.normal(0, 0.1))

    def _wall(self, start: complex, end: complex) -> None:
        """Stretches of wall, set in or out, with gaps, and some as uneven as a curtain."""
        rng, span = self._rng, abs(end - start)
        plain = rng.random() < 0.3
        along, line = 0.0, [0j]
        while along < span:
            stop = span if plain else min(along + self._spread(0.08, 5), span)
            depth = 0 if plain else rng.choice([0, 0, 0.08, 0.3]) * rng.normal()
            if not plain and rng.random() < 0.12:
                self._lines.append(start + (end - start) / span * np.array(line))
                line = []
            elif stop - along < 2 and rng.random() < 0.15:
                folds = np.arange(along, stop, rng.uniform(0.05, 0.2))
                line += list(folds + 1j * rng.normal(depth, 0.05, len(folds)))
            else:
                line += [complex(along, depth), complex(stop, depth)]
            along = stop
        self._lines.append(start + (end - start) / span * np.array(line))

    def _box(self, place: complex, direction: complex) -> None:
        size = complex(self._spread(0.2, 2.0), self._spread(0.1, 0.9))
        self._lines.append(place + direction * _stretched(_SQUARE, size))

    def _partition(self, place: complex, direction: complex) -> None:
        self._lines.append(place + direction * np.array([0, self._spread(0.2, 3.0)]))

    def _chair(self, place: complex, direction: complex) -> None:
        size = complex(*self._rng.uniform(0.35, 0.55, 2))
        self._stand(place + direction * _stretched(_SQUARE[:4], size), self._spread(0.007, 0.025))

    def _table(self, place: complex, direction: complex) -> None:
        size = complex(self._rng.uniform(0.6, 1.8), self._rng.uniform(0.5, 0.9))
        self._stand(place + direction * _stretched(_SQUARE[:4], size), self._spread(0.012, 0.04))
        for _ in range(self._rng.integers(3)):
            self._chair(place + complex(*self._rng.normal(0, 0.5, 2)), direction)

    def _row(self, place: complex, direction: complex) -> None:
        """A railing, or a row of bollards."""
        radius = self._spread(0.008, 0.06)
        pitch = radius * self._spread(10, 30)
        self._stand(place + direction * pitch * np.arange(self._rng.integers(4, 12)), radius)

    def _post(self, place: complex, _: complex) -> None:
        self._stand(np.array([place]), self._spread(0.015, 0.1))

    def _round(self, place: complex, _: complex) -> None:
        """A bin, a pot or a pillar."""
        self._stand(np.array([place]), self._spread(0.11, 0.45))

    def _heap(self, place: complex, direction: complex) -> None:
        """Bags, plants, cables and wheels: a few scraps of no particular shape."""
        rng = self._rng
        for _ in range(rng.integers(1, 7)):
            steps = as_points(rng.normal(0, self._spread(0.015, 0.15), (rng.integers(2, 6), 2)))
            self._lines.append(
                place + direction * (complex(*rng.normal(0, 0.3, 2)) + steps.cumsum())
            )

    def _stand(self, places: Points, radius: float) -> None:
        self._posts += [(place, radius) for place in places]


def leg_outlines(legs: Floats, viewpoint: Floats, rng: np.random.Generator) -> Floats:
    """Outlines for round (n, 3) legs as real lasers report them, (n, sides, 2 ends, 2), about
    each leg's centre: creased, flattened by the width of the beam, and skewed by movement.
    """
    corners = 8
    ring = np.exp(2j * np.pi * (np.arange(corners) + rng.random((len(legs), 1))) / corners)
    ring *= legs[:, 2:] * rng.normal(1.0, 0.1, ring.shape) * rng.uniform(0.6, 1.2, (len(legs), 1))
    flat, skew = rng.uniform(0.1, 1.1, (len(legs), 1)), rng.normal(0, 0.3, (len(legs), 1))
    ray = as_points(legs[:, :2] - viewpoint)
    ring = (flat * ring.real + (skew + 1j) * ring.imag) * np.exp(1j * np.angle(ray))[:, None]
    return as_xy(np.stack([ring, np.roll(ring, 1, axis=1)], axis=2))


def _stretched(shape: Points, size: complex) -> Points:
    return as_points(as_xy(shape) * (size.real, size.imag))
