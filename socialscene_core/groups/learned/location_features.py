"""The features that say where in the room a pair stands. Only a venue's model has them."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Floats, Points, as_points, as_xy
from socialscene_core.common.model_io import ModelFile
from socialscene_core.groups.learned.frame import FrameGraph
from socialscene_core.groups.learned.layout import PairFeatures, feature_names, stack_features

_MAX_WIDTHS = 10.0  # A distance counts as at most this many widths, which avoids underflow.


@dataclass(frozen=True)
class LocationFeatures:
    """Gaussian radial basis functions. Far from all their centers, every feature is zero."""

    spots: Points  # m. The centers: positions at which people stood in the training data.
    width: float  # m. The standard deviation.

    @property
    def names(self) -> tuple[str, ...]:
        return feature_names([f"near_spot_{spot}" for spot in range(len(self.spots))])

    def extract(self, frame: FrameGraph) -> PairFeatures:
        """exp(-distance² / (2 width²)), from each end of each pair to each spot."""
        distances = np.abs(self.spots[:, None] - frame.people.position)
        nearness = np.exp(-0.5 * np.minimum(distances / self.width, _MAX_WIDTHS) ** 2)
        return stack_features([nearness.astype(np.float32).take(frame.graph.edges, axis=1)])

    def to_arrays(self) -> dict[str, Floats]:
        """What a model file stores."""
        return {"spots": as_xy(self.spots), "spot_width": np.array(self.width)}

    @classmethod
    def from_model(cls, model: ModelFile) -> "LocationFeatures | None":
        """None for a model that is not a venue's."""
        if "spots" not in model:
            return None
        width = float(model.array("spot_width"))
        if width <= 0:
            raise model.damaged("'spot_width' is not positive")
        return cls(as_points(model.array("spots", None, 2)), width)
