"""A Parzen classifier: each class's density is a sum of Gaussian windows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from socialscene_core.common.geometry import Floats, Ints
from socialscene_core.common.model_io import ModelFile
from socialscene_core.scene import InvolvementLevel


@dataclass(frozen=True)
class Parzen:
    """Windows, each with a center, a weight and a level. They share a width in each feature."""

    widths: Floats
    centers: Floats
    log_weights: Floats
    levels: Ints

    def __call__(self, features: Floats) -> Floats:
        """The (n, 4) probabilities of the levels, for (n, features)."""
        return self.shares(features) @ self._level_of_window

    def shares(self, features: Floats) -> Floats:
        """(n, windows): each window's share of the density at each point."""
        slopes, offsets = self._linear_form
        logits = features @ slopes + offsets
        density = np.exp(logits - logits.max(axis=1, keepdims=True))
        return density / density.sum(axis=1, keepdims=True)

    @cached_property
    def _linear_form(self) -> tuple[Floats, Floats]:
        """In -|x - c|² / 2, the term |x|² is the same for every window, and cancels."""
        scaled = self.centers / self.widths
        return (scaled / self.widths).T, self.log_weights - 0.5 * np.square(scaled).sum(axis=1)

    @cached_property
    def _level_of_window(self) -> Floats:
        return np.eye(len(InvolvementLevel))[self.levels]

    def arrays(self) -> dict[str, ArrayLike]:
        return {f"associate_{name}": getattr(self, name) for name in self.__dataclass_fields__}

    @classmethod
    def read(cls, model: ModelFile, features: int) -> "Parzen":
        widths = model.array("associate_widths", features)
        centers = model.array("associate_centers", None, features)
        levels = model.array("associate_levels", len(centers))
        if not (len(levels) and widths.min() > 0 and np.isin(levels, list(InvolvementLevel)).all()):
            raise model.damaged("its associate classifier has a width or a level out of range")
        log_weights = model.array("associate_log_weights", len(centers))
        return cls(widths, centers, log_weights, levels.astype(np.intp))
