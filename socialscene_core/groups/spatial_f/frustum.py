"""The frustum of attention: how far and how wide people attend, in each cell of a floor."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from socialscene_core.common.geometry import Bools, Floats, Ints, Points, as_points
from socialscene_core.common.model_io import ModelFile

# Radians by which someone whose facing is unknown is taken to be turned from anyone else.
_USUAL_TURN = 1.25
# No pair can be a group at this many metres. It stands for the pairs that do not exist.
_APART = 1e3


class PairGeometry(NamedTuple):
    """For each two people of each neighbourhood, (graphs, size, size): eq. 7's d and θ."""

    distance: Floats
    turn: Floats

    @classmethod
    def of(cls, place: Points, facing: Points, present: Bools) -> "PairGeometry":
        """From (graphs, size) arrays. θ sums the angles by which each is turned from the other."""
        offset = place[:, None] - place[:, :, None]
        trust = abs(facing)[:, :, None]
        turn = trust * abs(np.angle(offset * facing.conj()[:, :, None])) + (1 - trust) * _USUAL_TURN
        real = present[:, None] & present[:, :, None] & ~np.eye(place.shape[1], dtype=bool)
        return cls(np.where(real, abs(offset), _APART), turn + turn.transpose(0, 2, 1))

    def affinity(self, sigmas: Floats) -> Floats:
        """Eq. 7, where a pair takes the mean of its two ends in the (graphs, size, 2) `sigmas`."""
        reach, width = ((s[:, None] + s[:, :, None]) / 2 for s in np.moveaxis(sigmas, -1, 0))
        return np.exp(-((self.distance / reach) ** 2) - (self.turn / width) ** 2)


@dataclass(frozen=True)
class Frustum:
    """sigma1 (metres) and sigma2 (radians) for the floor's `cells`, and for `elsewhere`.

    `cells` holds column + i row, sorted, and `sigmas` has a row for each. The defaults, with no
    cells, are global-F.
    """

    elsewhere: tuple[float, float] = (2.5, 2.9)
    min_cohesion: float = 0.25
    cell_size: float = 1.0
    cells: Points = field(default_factory=lambda: np.zeros(0, complex))
    sigmas: Floats = field(default_factory=lambda: np.zeros((0, 2)))

    def cell_at(self, place: Points) -> Points:
        return np.floor(place.real / self.cell_size) + 1j * np.floor(place.imag / self.cell_size)

    def row_at(self, place: Points) -> Ints:
        return self.row_of(self.cell_at(place))

    def row_of(self, cell: Points) -> Ints:
        """The row of each cell; one past the last for a cell that was not trained."""
        row = np.searchsorted(self.cells, cell)
        return np.where(np.append(self.cells, np.nan)[row] == cell, row, len(self.cells))

    def at(self, place: Points) -> Floats:
        """(..., 2): sigma1 and sigma2 for someone who stands at each place."""
        return np.vstack([self.sigmas, self.elsewhere])[self.row_at(place)]

    def arrays(self) -> dict[str, ArrayLike]:
        cells = np.column_stack([self.cells.real, self.cells.imag]).astype(np.int64)
        return vars(self) | {"cells": cells}

    @classmethod
    def read(cls, model: ModelFile) -> "Frustum":
        cells = as_points(model.array("cells", None, 2).astype(float))
        sigmas, elsewhere = model.array("sigmas", len(cells), 2), model.array("elsewhere", 2)
        cohesion, size = float(model.array("min_cohesion")), float(model.array("cell_size"))
        if min(sigmas.min(initial=1), *elsewhere, size) <= 0 or not 1e-3 <= cohesion <= 1:
            raise model.damaged("a sigma, the cell size or the cohesion is out of range")
        order = np.argsort(cells)
        return cls(tuple(elsewhere.tolist()), cohesion, size, cells[order], sigmas[order])
