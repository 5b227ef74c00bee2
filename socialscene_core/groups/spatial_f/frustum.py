"""The frustum of attention: how far and how wide people attend, in each cell of a floor.

Equation 7 of Zhang and Hung gives the affinity of two people as exp(-d²/σ₁² - θ²/σ₂²). Here d is
their distance, and θ is the sum of the angles by which each faces away from the other. σ₁ (m) is
the frustum's reach, and σ₂ (rad) is its width.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from socialscene_core.common.geometry import Bools, Floats, Ints, Points, as_points, as_xy
from socialscene_core.common.model_io import ModelFile


@dataclass(frozen=True)
class _Parameters:
    unknown_facing_angle: float = 1.25  # rad. Someone with no yaw faces away from everyone by this.
    padding_distance: float = 1e3  # m. Given to pairs that do not exist, for an affinity of 0.
    lowest_min_cohesion: float = 1e-3  # A model file with a lower `min_cohesion` is damaged.


_PARAMS = _Parameters()


class PairGeometry(NamedTuple):
    """(graphs, size, size) arrays, with an entry for every two people of each graph."""

    distance: Floats  # d, in metres.
    angle: Floats  # θ, in radians.

    @classmethod
    def of(cls, position: Points, facing: Points, is_present: Bools) -> "PairGeometry":
        """From (graphs, size) arrays. `is_present` is false for padding."""
        offset = position[:, None] - position[:, :, None]
        weight = abs(facing)[:, :, None]
        measured_angle = abs(np.angle(offset * facing.conj()[:, :, None]))
        angle = weight * measured_angle + (1 - weight) * _PARAMS.unknown_facing_angle
        is_other = ~np.eye(position.shape[1], dtype=bool)
        is_pair = is_present[:, None] & is_present[:, :, None] & is_other
        distance = np.where(is_pair, abs(offset), _PARAMS.padding_distance)
        return cls(distance, angle + angle.transpose(0, 2, 1))

    def affinity(self, sigmas: Floats) -> Floats:
        """Eq. 7, where a pair takes the mean of its two people's (graphs, size, 2) `sigmas`."""
        reach = _pair_mean(sigmas[..., 0])
        width = _pair_mean(sigmas[..., 1])
        return np.exp(-((self.distance / reach) ** 2) - (self.angle / width) ** 2)


def _pair_mean(values: Floats) -> Floats:
    return (values[:, None] + values[:, :, None]) / 2


@dataclass(frozen=True)
class Frustum:
    """The reach and the width in each trained cell. The defaults, with no cells, are global-F."""

    default_sigmas: tuple[float, float] = (2.5, 2.9)  # (m, rad), outside the trained cells.
    min_cohesion: float = 0.25  # The mean affinity that a group must have.
    cell_size: float = 1.0  # m
    # (cells,), sorted. Each cell's integer coordinates, as x + iy.
    cells: Points = field(default_factory=lambda: np.zeros(0, complex))
    sigmas: Floats = field(default_factory=lambda: np.zeros((0, 2)))  # (cells, 2), in m and rad.

    def cell_at(self, position: Points) -> Points:
        """The coordinates of the cell that holds each position."""
        cell_x = np.floor(position.real / self.cell_size)
        cell_y = np.floor(position.imag / self.cell_size)
        return cell_x + 1j * cell_y

    def row_of(self, cell: Points) -> Ints:
        """The row of each cell in `cells`; `len(cells)` for a cell that was not trained."""
        row = np.searchsorted(self.cells, cell)
        is_trained = np.append(self.cells, np.nan)[row] == cell
        return np.where(is_trained, row, len(self.cells))

    def sigmas_at(self, position: Points) -> Floats:
        """(..., 2): the reach and the width for someone who stands at each position."""
        return np.vstack([self.sigmas, self.default_sigmas])[self.row_of(self.cell_at(position))]

    def to_arrays(self) -> dict[str, ArrayLike]:
        """What a model file stores."""
        return {
            "elsewhere": self.default_sigmas,
            "min_cohesion": self.min_cohesion,
            "cell_size": self.cell_size,
            "cells": as_xy(self.cells).astype(np.int64),
            "sigmas": self.sigmas,
        }

    @classmethod
    def from_model(cls, model: ModelFile) -> "Frustum":
        """The frustum of a spatial-F model."""
        cells = as_points(model.array("cells", None, 2).astype(float))
        sigmas = model.array("sigmas", len(cells), 2)
        default_sigmas = model.array("elsewhere", 2)
        min_cohesion = float(model.array("min_cohesion"))
        cell_size = float(model.array("cell_size"))
        are_positive = (sigmas > 0).all() and (default_sigmas > 0).all() and cell_size > 0
        if not (are_positive and _PARAMS.lowest_min_cohesion <= min_cohesion <= 1):
            raise model.damaged("a sigma, the cell size or the cohesion is out of range")
        order = np.argsort(cells)
        return cls(
            tuple(default_sigmas.tolist()), min_cohesion, cell_size, cells[order], sigmas[order]
        )
