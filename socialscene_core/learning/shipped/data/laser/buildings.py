"""Random buildings: walls with openings and recesses, and furniture. The origin is the center."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from socialscene_core.learning.shipped.data.laser.furniture import KINDS, SEATING, Piece
from socialscene_core.learning.shipped.data.laser.outlines import Outlines, rectangle
from socialscene_core.learning.shipped.data.laser.scanners import draw
from socialscene_core.simulation.crowd.style import log_uniform

Bounds = tuple[float, float]  # Of a random value. It is uniform, or log-uniform where marked "log".


@dataclass(frozen=True)
class _WallParameters:
    building_length: Bounds = (3.5, 26)  # m, log
    building_width: Bounds = (1.8, 20)  # m, log
    hall_probability: float = 0.16  # That it is a hall, whose furniture is mostly along the walls.
    hall_side: Bounds = (6, 15)  # m
    outdoor_probability: float = 0.15
    missing_outdoors: float = 0.7  # The probability that one of the four walls is missing.
    missing_indoors: float = 0.05
    inner_wall_counts: tuple[int, ...] = (0, 0, 0, 1, 2, 4)  # One is drawn.
    plain_probability: float = 0.25  # That a wall is one section, with no gap or recess.
    section_length: Bounds = (0.06, 4)  # m, log
    recess_stddevs: tuple[float, ...] = (0, 0.02, 0.08, 0.3)  # m. One is drawn for each section.
    gap_probability: float = 0.15  # That a section is an opening.
    curtain_probability: float = 0.15  # That a short section is uneven.
    max_curtain_length: float = 2.0  # m
    fold_spacing: Bounds = (0.04, 0.2)  # m
    fold_stddev: float = 0.05  # m
    new_material_probability: float = 0.4  # That a section differs from the one before.


@dataclass(frozen=True)
class _FurnitureParameters:
    sqrt_density: Bounds = (0.0, 1.3)  # Squared, it is pieces per m². Below 0 there are none.
    max_pieces: Bounds = (15, 130)  # log
    max_seats: Bounds = (3, 25)
    free_probability: Bounds = (0.1, 0.8)  # That a piece stands anywhere, and not along a wall.
    free_probability_in_hall: Bounds = (0.0, 0.15)
    wall_distance: Bounds = (0.03, 0.7)  # m
    wall_yaw_stddev: float = 0.1  # rad
    recorded_fraction: Bounds = (0.0, 0.45)  # Of the pieces, cut from real scans.
    recorded_scale: Bounds = (0.7, 1.4)  # log


_WALLS = _WallParameters()
_FURNITURE = _FurnitureParameters()


class Building:
    """`outlines` has `piece_count` pieces. `furniture` has the positions of all but the walls."""

    def __init__(
        self,
        rng: np.random.Generator,
        recorded_clutter: Sequence[Piece] = (),
        has_seating: bool = False,
    ) -> None:
        self._rng = rng
        self.has_seating = has_seating
        self._pieces: list[Piece] = []
        self.length = log_uniform(rng, *_WALLS.building_length)  # Along x.
        self.width = log_uniform(rng, *_WALLS.building_width)
        self.is_hall = rng.random() < _WALLS.hall_probability
        if self.is_hall:
            self.length, self.width = rng.uniform(*_WALLS.hall_side, 2)
        self._corners = rectangle(self.length, self.width)
        self._add_walls()
        self.furniture: list[complex] = []
        self._add_furniture(recorded_clutter)
        self.piece_count = len(self._pieces)
        self.outlines = Outlines.of(self._pieces)

    def random_position(self, rng: np.random.Generator) -> complex:
        return complex(*rng.uniform(-0.5, 0.5, 2) * (self.length, self.width))

    def _add_walls(self) -> None:
        rng = self._rng
        outdoors = rng.random() < _WALLS.outdoor_probability
        missing_probability = _WALLS.missing_outdoors if outdoors else _WALLS.missing_indoors
        for start, end in pairwise(self._corners):
            if rng.random() > missing_probability:
                self._add_wall(start, end)
        for _ in range(0 if self.is_hall else rng.choice(_WALLS.inner_wall_counts)):
            start = self.random_position(rng)
            self._add_wall(start, start + self.width * rng.uniform(0.3, 1) * 1j ** rng.integers(4))

    def _add_wall(self, start: complex, end: complex) -> None:
        """A row of sections. Each is an opening, a curtain, or flat and perhaps recessed."""
        rng = self._rng
        wall_length = abs(end - start)
        direction = (end - start) / wall_length
        if rng.random() < _WALLS.plain_probability:
            self._pieces.append([np.array([start, end])])
            return
        lines = [[0j]]  # x is along the wall, and y is across it.
        section_start = 0.0
        while section_start < wall_length:
            section_length = log_uniform(rng, *_WALLS.section_length)
            section_end = min(section_start + section_length, wall_length)
            recess = draw(rng, _WALLS.recess_stddevs) * rng.normal()
            short = section_length < _WALLS.max_curtain_length
            if rng.random() < _WALLS.new_material_probability:
                lines.append(lines[-1][-1:])
            if rng.random() < _WALLS.gap_probability:
                lines.append([complex(section_end, recess)])
            elif short and rng.random() < _WALLS.curtain_probability:
                folds = np.arange(section_start, section_end, rng.uniform(*_WALLS.fold_spacing))
                lines[-1] += list(folds + 1j * rng.normal(recess, _WALLS.fold_stddev, len(folds)))
            else:
                lines[-1] += [complex(section_start, recess), complex(section_end, recess)]
            section_start = section_end
        self._pieces += [[start + direction * np.array(line)] for line in lines if len(line) > 1]

    def _add_furniture(self, recorded_clutter: Sequence[Piece]) -> None:
        rng = self._rng
        weights = SEATING if self.has_seating else KINDS
        kinds = list(weights)
        density = max(rng.uniform(*_FURNITURE.sqrt_density), 0) ** 2
        count = min(self.length * self.width * density, log_uniform(rng, *_FURNITURE.max_pieces))
        free_probability = rng.uniform(*_FURNITURE.free_probability)
        if self.is_hall:
            count /= 2
            free_probability = rng.uniform(*_FURNITURE.free_probability_in_hall)
        if self.has_seating:
            count = min(count, rng.uniform(*_FURNITURE.max_seats))
            free_probability = 1.0
        recorded_fraction = rng.uniform(*_FURNITURE.recorded_fraction)
        for kind in rng.choice(len(kinds), int(count), p=rng.dirichlet(list(weights.values()))):
            if recorded_clutter and rng.random() < recorded_fraction:
                scale = log_uniform(rng, *_FURNITURE.recorded_scale)
                piece = [scale * line for line in draw(rng, recorded_clutter)]
            else:
                piece = kinds[kind](rng)
            position, direction = self._random_pose(free=rng.random() < free_probability)
            self.furniture.append(position)
            self._pieces.append([position + direction * line for line in piece])

    def _random_pose(self, free: bool) -> tuple[complex, complex]:
        """A position and a direction, anywhere in the building or along an outer wall."""
        rng = self._rng
        if free:
            return self.random_position(rng), np.exp(2j * np.pi * rng.random())
        side = rng.integers(4)
        along = self._corners[side + 1] - self._corners[side]
        direction = along / abs(along)
        inwards = 1j * direction * rng.uniform(*_FURNITURE.wall_distance)
        position = self._corners[side] + rng.random() * along + inwards
        return position, direction * np.exp(1j * rng.normal(0, _FURNITURE.wall_yaw_stddev))
