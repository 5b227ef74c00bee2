"""Random buildings as a laser at shin height sees them, for training the leg detector.

Positions, directions and sizes are complex numbers x + iy. The origin is the building's center.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from socialscene_core.common.geometry import Points, as_points, as_xy
from socialscene_core.simulation.crowd.style import log_uniform

Bounds = tuple[float, float]  # Of a random value. It is uniform, or log-uniform where marked "log".


@dataclass(frozen=True)
class _WallParameters:
    building_length: Bounds = (5, 22)  # m
    building_width: Bounds = (1.8, 20)  # m, log
    outdoor_probability: float = 0.15
    missing_outdoors: float = 0.7  # The probability that one of the four walls is missing.
    missing_indoors: float = 0.05
    plain_probability: float = 0.3  # That a wall is one section, with no gap or recess.
    section_length: Bounds = (0.08, 5)  # m, log
    recess_stddevs: tuple[float, ...] = (0, 0, 0.08, 0.3)  # m. One is drawn for each section.
    gap_probability: float = 0.12  # That a section is an opening.
    curtain_probability: float = 0.15  # That a short section is uneven.
    max_curtain_length: float = 2.0  # m
    fold_spacing: Bounds = (0.05, 0.2)  # m
    fold_stddev: float = 0.05  # m


@dataclass(frozen=True)
class _FurnitureParameters:
    sqrt_density: Bounds = (-0.25, 0.9)  # Squared, it is pieces per m². Below 0 there are none.
    free_probability: float = 0.5  # That a piece stands anywhere, and not along a wall.
    free_yaw_range: float = 7.0  # rad. A little over a full turn.
    wall_distance: Bounds = (0.05, 0.6)  # m
    wall_yaw_stddev: float = 0.1  # rad
    box_length: Bounds = (0.2, 2.0)  # m, log
    box_width: Bounds = (0.1, 0.9)  # m, log
    partition_length: Bounds = (0.2, 3.0)  # m, log
    chair_side: Bounds = (0.35, 0.55)  # m
    chair_leg_radius: Bounds = (0.007, 0.025)  # m, log
    table_length: Bounds = (0.6, 1.8)  # m
    table_width: Bounds = (0.5, 0.9)  # m
    table_leg_radius: Bounds = (0.012, 0.04)  # m, log
    max_table_chairs: int = 2
    table_chair_stddev: float = 0.5  # m, from the table's center.
    railing_post_radius: Bounds = (0.008, 0.06)  # m, log
    railing_spacing: Bounds = (10, 30)  # post radii, log
    railing_posts: tuple[int, int] = (4, 12)  # The upper bound is excluded.
    post_radius: Bounds = (0.015, 0.1)  # m, log
    pillar_radius: Bounds = (0.11, 0.45)  # m, log
    pile_objects: tuple[int, int] = (1, 7)  # The upper bound is excluded.
    pile_stddev: float = 0.3  # m, of an object from the pile's center.
    object_vertices: tuple[int, int] = (2, 6)  # The upper bound is excluded.
    object_edge_stddev: Bounds = (0.015, 0.15)  # m, log


_WALLS = _WallParameters()
_FURNITURE = _FurnitureParameters()

_UNIT_SQUARE = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]) / 2


class Building:
    """Walls with openings and recesses, and furniture.

    `segments` is (n, 2 ends, 2), and `circles` is (m, 3): x, y and radius. All are in metres.
    """

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._polylines: list[Points] = []
        self._circles: list[tuple[float, float, float]] = []
        self.length = rng.uniform(*_WALLS.building_length)  # Along x.
        self.width = log_uniform(self._rng, *_WALLS.building_width)
        self._add_walls()
        self._add_furniture()
        ends = [np.stack([line[:-1], line[1:]], axis=1) for line in self._polylines]
        self.segments = as_xy(np.concatenate([np.zeros((0, 2), complex), *ends]))
        self.circles = np.array(self._circles).reshape(-1, 3)

    def _add_walls(self) -> None:
        outdoors = self._rng.random() < _WALLS.outdoor_probability
        missing_probability = _WALLS.missing_outdoors if outdoors else _WALLS.missing_indoors
        for start, end in pairwise(_closed(_rectangle(self.length, self.width))):
            if self._rng.random() > missing_probability:
                self._add_wall(start, end)

    def _add_wall(self, start: complex, end: complex) -> None:
        """A row of sections. Each is an opening, a curtain, or flat and perhaps recessed."""
        rng = self._rng
        wall_length = abs(end - start)
        direction = (end - start) / wall_length
        plain = rng.random() < _WALLS.plain_probability
        vertices = [0j]  # x is along the wall, and y is across it.
        section_start = 0.0
        while section_start < wall_length:
            section_end = wall_length
            recess = 0.0
            if not plain:
                section_length = log_uniform(self._rng, *_WALLS.section_length)
                section_end = min(section_start + section_length, wall_length)
                recess = rng.choice(_WALLS.recess_stddevs) * rng.normal()
            short = section_end - section_start < _WALLS.max_curtain_length
            if not plain and rng.random() < _WALLS.gap_probability:
                self._polylines.append(start + direction * np.array(vertices))
                vertices = []
            elif short and rng.random() < _WALLS.curtain_probability:
                folds = np.arange(section_start, section_end, rng.uniform(*_WALLS.fold_spacing))
                vertices += list(folds + 1j * rng.normal(recess, _WALLS.fold_stddev, len(folds)))
            else:
                vertices += [complex(section_start, recess), complex(section_end, recess)]
            section_start = section_end
        self._polylines.append(start + direction * np.array(vertices))

    def _add_furniture(self) -> None:
        """Each building draws its own mix of furniture, from these Dirichlet weights."""
        weights = {
            self._add_box: 3,
            self._add_chair: 2,
            self._add_table: 1.5,
            self._add_post: 0.8,
            self._add_pillar: 1,
            self._add_railing: 0.4,
            self._add_pile: 3,
            self._add_partition: 1,
        }
        kinds = list(weights)
        probabilities = self._rng.dirichlet(list(weights.values()))
        density = max(self._rng.uniform(*_FURNITURE.sqrt_density), 0) ** 2
        for _ in range(int(self.length * self.width * density)):
            add_piece = kinds[self._rng.choice(len(kinds), p=probabilities)]
            add_piece(*self._random_position_and_direction())

    def _random_position_and_direction(self) -> tuple[complex, complex]:
        """Anywhere in the building, or along one of the two walls that run along x."""
        rng = self._rng
        x, y = rng.uniform(-0.5, 0.5, 2) * (self.length, self.width)
        if rng.random() < _FURNITURE.free_probability:
            yaw = _FURNITURE.free_yaw_range * rng.random()
        else:
            y = np.sign(y) * (self.width / 2 - rng.uniform(*_FURNITURE.wall_distance))
            yaw = rng.normal(0, _FURNITURE.wall_yaw_stddev)
        return complex(x, y), np.exp(1j * yaw)

    def _random_offset(self, stddev: float) -> complex:
        return complex(*self._rng.normal(0, stddev, 2))

    def _add_box(self, position: complex, direction: complex) -> None:
        length = log_uniform(self._rng, *_FURNITURE.box_length)
        width = log_uniform(self._rng, *_FURNITURE.box_width)
        self._polylines.append(position + direction * _closed(_rectangle(length, width)))

    def _add_partition(self, position: complex, direction: complex) -> None:
        length = log_uniform(self._rng, *_FURNITURE.partition_length)
        self._polylines.append(position + direction * np.array([0, length]))

    def _add_chair(self, position: complex, direction: complex) -> None:
        legs = position + direction * _rectangle(*self._rng.uniform(*_FURNITURE.chair_side, 2))
        self._add_circles(legs, log_uniform(self._rng, *_FURNITURE.chair_leg_radius))

    def _add_table(self, position: complex, direction: complex) -> None:
        length = self._rng.uniform(*_FURNITURE.table_length)
        width = self._rng.uniform(*_FURNITURE.table_width)
        legs = position + direction * _rectangle(length, width)
        self._add_circles(legs, log_uniform(self._rng, *_FURNITURE.table_leg_radius))
        for _ in range(self._rng.integers(_FURNITURE.max_table_chairs + 1)):
            offset = self._random_offset(_FURNITURE.table_chair_stddev)
            self._add_chair(position + offset, direction)

    def _add_railing(self, position: complex, direction: complex) -> None:
        """A railing, or a row of bollards."""
        radius = log_uniform(self._rng, *_FURNITURE.railing_post_radius)
        spacing = radius * log_uniform(self._rng, *_FURNITURE.railing_spacing)
        count = self._rng.integers(*_FURNITURE.railing_posts)
        self._add_circles(position + direction * spacing * np.arange(count), radius)

    def _add_post(self, position: complex, direction: complex) -> None:
        self._add_circles(np.array([position]), log_uniform(self._rng, *_FURNITURE.post_radius))

    def _add_pillar(self, position: complex, direction: complex) -> None:
        """A pillar, a bin or a pot."""
        self._add_circles(np.array([position]), log_uniform(self._rng, *_FURNITURE.pillar_radius))

    def _add_pile(self, position: complex, direction: complex) -> None:
        """Bags, plants, cables and wheels: a few small objects, each outlined by a random walk."""
        rng = self._rng
        for _ in range(rng.integers(*_FURNITURE.pile_objects)):
            edge_stddev = log_uniform(self._rng, *_FURNITURE.object_edge_stddev)
            vertex_count = rng.integers(*_FURNITURE.object_vertices)
            edges = as_points(rng.normal(0, edge_stddev, (vertex_count, 2)))
            vertices = self._random_offset(_FURNITURE.pile_stddev) + edges.cumsum()
            self._polylines.append(position + direction * vertices)

    def _add_circles(self, centers: Points, radius: float) -> None:
        self._circles += [(center.real, center.imag, radius) for center in centers]


def _rectangle(length: float, width: float) -> Points:
    """The four corners of a rectangle that is centered on the origin."""
    return as_points(as_xy(_UNIT_SQUARE) * (length, width))


def _closed(corners: Points) -> Points:
    return np.append(corners, corners[0])
