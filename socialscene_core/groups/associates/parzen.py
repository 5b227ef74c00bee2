"""A Parzen classifier: each class's density is a sum of Gaussian windows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from socialscene_core.common.geometry import Floats, Ints
from socialscene_core.common.model_io import ModelFile
from socialscene_core.scene import InvolvementLevel


@dataclass(frozen=True)
class Parzen:
    """Window k has the density exp(log_weights[k] - |(x - centers[k]) / widths|² / 2)."""

    widths: Floats  # (inputs,). Standard deviations, which all windows share.
    centers: Floats  # (windows, inputs)
    log_weights: Floats  # (windows,)
    levels: Ints  # (windows,). Each window's class, an `InvolvementLevel`.
    columns: Ints | None = None  # Each input's column among the features. None is all, in order.

    def __call__(self, features: Floats) -> Floats:
        """The (n, 4) probabilities of the involvement levels, for (n, features)."""
        return self.responsibilities(self.select_inputs(features)) @ self._one_hot_levels

    def select_inputs(self, features: Floats) -> Floats:
        """The columns of (n, features) that this classifier reads, as (n, inputs)."""
        return features if self.columns is None else features.take(self.columns, axis=1)

    def responsibilities(self, inputs: Floats) -> Floats:
        """(n, windows): each window's fraction of the total density at each of (n, inputs)."""
        slopes, offsets = self._linear_form
        return softmax(inputs @ slopes + offsets, axis=1)

    @cached_property
    def _linear_form(self) -> tuple[Floats, Floats]:
        """Log-densities as x · slopes + offsets. The term in |x|² is common to all, and cancels."""
        scaled_centers = self.centers / self.widths
        slopes = (scaled_centers / self.widths).T
        offsets = self.log_weights - 0.5 * np.square(scaled_centers).sum(axis=1)
        return slopes, offsets

    @cached_property
    def _one_hot_levels(self) -> Floats:
        return np.eye(len(InvolvementLevel))[self.levels]

    def to_arrays(self, features: Sequence[str]) -> dict[str, ArrayLike]:
        """What a model file stores. `features` names the columns that the classifier is given."""
        names = np.array(features)
        return {
            "associate_features": names if self.columns is None else names[self.columns],
            "associate_widths": self.widths,
            "associate_centers": self.centers,
            "associate_log_weights": self.log_weights,
            "associate_levels": self.levels,
        }

    @classmethod
    def from_model(cls, model: ModelFile, features: Sequence[str]) -> "Parzen":
        """The model's classifier, which finds its inputs among `features` by name."""
        columns = model.feature_columns("associate", features)
        widths = model.array("associate_widths", len(columns))
        centers = model.array("associate_centers", None, len(columns))
        log_weights = model.array("associate_log_weights", len(centers))
        levels = model.array("associate_levels", len(centers))
        has_valid_levels = len(levels) > 0 and np.isin(levels, list(InvolvementLevel)).all()
        if not has_valid_levels or (widths <= 0).any():
            raise model.damaged("its associate classifier has a width or a level out of range")
        return cls(widths, centers, log_weights, levels.astype(np.intp), columns)
